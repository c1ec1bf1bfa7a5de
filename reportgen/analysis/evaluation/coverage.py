"""How the ranges and the asking prices hold on rows that did not shape them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from reportgen.analysis.evaluation.metrics import CLOSE, percentage_errors
from reportgen.pricing.accounts import grades_of
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Floats, Index, Mask, count_of
from reportgen.results.clients import GRADES, Grade
from reportgen.results.models import Interval, Third, UnderPricing


class Ranged(Struct, frozen=True):
    """Held-out rows, with all that each would have been quoted. A range is `factor` either way."""

    actual: Floats
    predicted: Floats
    groups: Index
    factor: Floats
    fsd: Floats
    asking: Floats

    @classmethod
    def of(
        cls, actual: Floats, predicted: Floats, groups: Index, sizes: Floats, ranges: Ranges
    ) -> Self:
        """The quotes for rows of these sizes."""
        asking = predicted * np.exp((ranges.lean or 0) * sizes)
        return cls(
            actual,
            predicted,
            groups,
            np.exp(ranges.reach * sizes),
            ranges.deviation * sizes,
            asking,
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """All of their rows."""
        return cls(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))

    @property
    def inside(self) -> Mask:
        """Which prices their ranges hold."""
        return np.asarray(
            np.abs(np.log(self.actual / self.predicted)) <= np.log(self.factor) + 1e-9
        )

    def shortfalls(self, quoted: Floats) -> Floats:
        """How far these fall below the prices. A float's rounding is no miss."""
        short = self.actual - quoted
        return np.where(np.abs(short) > 1e-9 * self.actual, short, 0)


def measure_grades(tested: Ranged) -> tuple[Grade, ...]:
    """How near the estimates of each grade came."""
    grades, errors = (
        np.array(grades_of(tested.fsd)),
        percentage_errors(tested.actual, tested.predicted),
    )
    return tuple(
        Grade(
            confidence=name,
            rows=len(own),
            within_10=float((own <= CLOSE).mean()),
            mdape=float(np.median(own)),
        )
        for name in (*GRADES, "low")
        if len(own := errors[grades == name])
    )


def measure_coverage(ranges: Ranges, tested: Ranged) -> Interval:
    """Count the prices inside their ranges, overall and by third."""
    actual, predicted, inside = tested.actual, tested.predicted, tested.inside
    too_low = tested.shortfalls(predicted) > 0

    def thirds(key: Floats) -> tuple[Third, ...]:
        cuts = np.searchsorted(np.quantile(key, [1 / 3, 2 / 3]), key)
        return tuple(
            Third(
                low=float(key[part].min()),
                high=float(key[part].max()),
                rows=int(part.sum()),
                coverage=float(inside[part].mean()),
                mdape=float(np.median(percentage_errors(actual, predicted)[part])),
                too_low=float(too_low[part].mean()),
                bias=float((predicted - actual)[part].mean()),
            )
            for part in (cuts == third for third in np.unique(cuts))
        )

    chance = ranges.level * (1 - ranges.level) * (1 / count_of(tested.groups) + 1 / ranges.rows)
    return Interval(
        level=ranges.level,
        coverage=float(inside.mean()),
        margin=1.96 * chance**0.5,
        median_width=float(np.median(tested.factor - 1 / tested.factor)),
        calibration_rows=ranges.rows,
        rows=len(actual),
        by_price=thirds(actual),
        by_estimate=thirds(predicted),
    )


def measure_under_pricing(tested: Ranged, cost: float | None) -> UnderPricing:
    """How often prices fall short and, given a cost, what the asking price saves."""
    short = tested.shortfalls(tested.predicted)
    share = saving = None
    if cost is not None:
        asking_short = tested.shortfalls(tested.asking)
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
