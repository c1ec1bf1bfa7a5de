"""Would more rows help the recommended model? The last doubling is the best guide to the next."""

import numpy as np

from reportgen.analysis.evaluation import metrics
from reportgen.pricing import splits
from reportgen.pricing.rows import Floats, Rows
from reportgen.results.models import Growth

# Below this, which half was drawn matters, so both are tried.
LUCKY_ROWS = 2000


def halves(rows: Rows, split: splits.Split, *, seed: int) -> list[splits.Split]:
    """The split again, with half of its training rows."""
    (parts,) = splits.shuffled(rows.groups[split.train], test_share=0.5, seed=seed)
    tried = parts if len(split.train) < LUCKY_ROWS else parts[:1]
    return [splits.Split(split.train[part], split.test) for part in tried]


def measure_growth(test: Rows, predicted: Floats, from_halves: list[Floats]) -> Growth:
    """Set the test errors from all training rows against those from half."""
    misses, former = np.abs(predicted - test.y), np.abs(np.array(from_halves) - test.y).mean(axis=0)
    return Growth(
        half_mae=float(former.mean()),
        gain=metrics.gain(misses, former),
        gain_span=metrics.Bootstrap(test.groups).gain_span(misses, former),
    )
