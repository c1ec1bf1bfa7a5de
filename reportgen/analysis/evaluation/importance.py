"""What drives the prices: the rise in error, in money, when a feature is shuffled."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np

from reportgen.analysis.evaluation.metrics import Bootstrap
from reportgen.pricing.rows import Floats, Matrix, Rows, pick
from reportgen.results.models import Importance

# Rows priced over all features, and the bounds for one feature.
BUDGET = 10_000
FEWEST_ROWS, MOST_ROWS = 300, 1000
# On a wider table, only the features with the strongest link to price are shuffled.
MOST_FEATURES = 40


def permutation_importance(
    test: Rows, price: Callable[[Matrix], Floats], candidates: Sequence[str], pool: Executor
) -> tuple[tuple[Importance, ...], int]:
    """The features, strongest first, and the rows used. Latitude and longitude move together."""
    layout = test.layout
    chosen = {layout.names.index(name) for name in candidates[:MOST_FEATURES]}
    sets = [(column,) for column in sorted(chosen - set(layout.coordinates or ()))]
    groups: list[tuple[int, ...]] = [*sets, *([layout.coordinates] if layout.coordinates else [])]
    count = int(np.clip(BUDGET // len(groups), FEWEST_ROWS, MOST_ROWS))
    random = np.random.default_rng(0)
    # A small test set is used several times over, shuffled differently each time.
    rows = test.take(np.resize(random.permutation(len(test)), count))
    donors = pick(rows.x, random.permutation(count))
    usual, bootstrap = np.abs(price(rows.x) - rows.y), Bootstrap(rows.groups)

    def shuffle(columns: tuple[int, ...]) -> Importance:
        x = rows.x.copy(order="F")
        x[:, columns] = donors[:, columns]
        # A row that was dealt its own value again, as most are for a rare flag, keeps its price.
        moved = np.flatnonzero((x[:, columns] != rows.x[:, columns]).any(axis=1))
        rises = np.zeros(count)
        if moved.size:
            rises[moved] = np.abs(price(pick(x, moved)) - rows.y[moved]) - usual[moved]
        return Importance(
            features=tuple(layout.names[column] for column in columns),
            rise=float(rises.mean()),
            noise=float(bootstrap.means(rises).std()),
        )

    ranked = sorted(pool.map(shuffle, groups), key=lambda importance: -importance.rise)
    return tuple(ranked), min(count, len(test))
