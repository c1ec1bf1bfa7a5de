"""How the ranges and the asking prices hold on rows that did not shape them."""

import numpy as np

from reportgen.analysis.evaluation.metrics import percentage_errors
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Floats, Rows
from reportgen.results.models import Interval, Third, UnderPricing


def measure_coverage(ranges: Ranges, test: Rows, predicted: Floats) -> Interval:
    """Count the test prices inside their ranges, overall and by third."""
    low, high = ranges.bounds(test.x, predicted)
    inside = (low <= test.y * (1 + 1e-9)) & (test.y <= high * (1 + 1e-9))

    def thirds(key: Floats) -> tuple[Third, ...]:
        cuts = np.searchsorted(np.quantile(key, [1 / 3, 2 / 3]), key)
        return tuple(
            Third(
                low=float(key[part].min()),
                high=float(key[part].max()),
                rows=int(part.sum()),
                coverage=float(inside[part].mean()),
                mdape=float(np.median(percentage_errors(test.y, predicted)[part])),
                too_low=float((predicted < test.y)[part].mean()),
                bias=float((predicted - test.y)[part].mean()),
            )
            for part in (cuts == third for third in np.unique(cuts))
        )

    chance = ranges.level * (1 - ranges.level) * (1 / len(np.unique(test.groups)) + 1 / ranges.rows)
    return Interval(
        level=ranges.level,
        coverage=float(inside.mean()),
        margin=1.96 * chance**0.5,
        median_width=float(np.median((high - low) / predicted)),
        calibration_rows=ranges.rows,
        by_price=thirds(test.y),
        by_estimate=thirds(predicted),
    )


def measure_under_pricing(
    ranges: Ranges, test: Rows, predicted: Floats, cost: float | None
) -> UnderPricing:
    """How often prices fall short and, given a cost, what the asking price saves."""
    short = test.y - predicted
    share = saving = None
    if cost is not None:
        asking_short = test.y - ranges.asking(test.x, predicted, cost=cost)
        before, after = (np.maximum(cost * s, -s).mean() for s in (short, asking_short))
        share, saving = float((asking_short > 0).mean()), float(1 - after / before) if before else 0
    return UnderPricing(
        share=float((short > 0).mean()),
        mean_shortfall=float(short[short > 0].mean()) if (short > 0).any() else None,
        mean_excess=float(-short[short < 0].mean()) if (short < 0).any() else None,
        cost=cost,
        asking_share=share,
        asking_saving=saving,
    )
