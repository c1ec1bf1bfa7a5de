"""What drives the prices: the rise in error, in money, when a feature is shuffled."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np

from reportgen.analysis.evaluation.metrics import Bootstrap
from reportgen.pricing.facts import differing
from reportgen.pricing.rows import Floats, Index, Matrix, Rows, pick
from reportgen.results.models import Importance

# Rows priced over all features, and the bounds for one feature.
BUDGET = 10_000
FEWEST_ROWS, MOST_ROWS = 300, 1000
# On a wider table, only the features with the strongest link to price are shuffled.
MOST_FEATURES = 40
# Enough to share among workers. Each call for prices has a cost of its own.
BATCHES = 4


def permutation_importance(
    test: Rows, price: Callable[[Matrix], Floats], candidates: Sequence[str], pool: Executor
) -> tuple[tuple[Importance, ...], int]:
    """The features, strongest first, and the rows used. Latitude and longitude move together."""
    layout = test.layout
    groups: dict[tuple[str, ...], list[int]] = {
        (name,): [layout.names.index(name)] for name in candidates[:MOST_FEATURES]
    }
    for column in layout.timing:
        groups.pop((layout.names[column],), None)
    if layout.timing:
        groups[layout.names[layout.timing[0]],] = [*layout.timing, layout.day]
    if located := [(layout.names[column],) for column in layout.coordinates or ()]:
        groups = {names: own for names, own in groups.items() if names not in located}
        groups[located[0] + located[1]] = list(layout.coordinates or ())
    for text in layout.texts:
        groups.setdefault((text.name,), []).extend(range(text.first, text.first + text.width))
    count = int(np.clip(BUDGET // len(groups), FEWEST_ROWS, MOST_ROWS))
    random = np.random.default_rng(0)
    # A small test set is used several times over, shuffled differently each time.
    rows = test.take(np.resize(random.permutation(len(test)), count))
    donors, bootstrap = pick(rows.x, random.permutation(count)), Bootstrap(rows.groups)
    blocks, moves = [rows.x], []
    for columns in groups.values():
        # A row that was dealt its own value again, as most are for a rare flag, keeps its price.
        moves.append(np.flatnonzero(differing(donors[:, columns], rows.x[:, columns]).any(axis=1)))
        blocks.append(pick(rows.x, moves[-1]))
        blocks[-1][:, columns] = donors[:, columns][moves[-1]]
    prices = np.concatenate(list(pool.map(price, np.array_split(np.vstack(blocks), BATCHES))))
    usual, *shuffled = np.split(prices, np.cumsum([len(block) for block in blocks[:-1]]))

    def importance(names: tuple[str, ...], moved: Index, prices: Floats) -> Importance:
        rises, actual = np.zeros(count), rows.y[moved]
        rises[moved] = np.abs(prices - actual) - np.abs(usual[moved] - actual)
        noise = float(bootstrap.means(rises).std())
        return Importance(features=names, rise=float(rises.mean()), noise=noise)

    ranked = sorted(map(importance, groups, moves, shuffled, strict=True), key=lambda i: -i.rise)
    return tuple(ranked), min(count, len(test))
