"""Ratio studies: whether all items are valued alike."""

from typing import Literal

from reportgen.results.models import Metrics, Span
from reportgen.results.record import Record

# How the cheapest tenth is valued against the dearest. "scatter" is a gap that the size of the
# misses may make on its own, and "unclear" one that too few rows leave open.
Tilt = Literal["even", "unclear", "scatter", "slight", "serious"]


class Stratum(Record, frozen=True, kw_only=True):
    """Part of the rows. It is `flagged` if valued unlike the rest, by much and beyond noise."""

    rows: int
    median_ratio: float
    cod: float
    prd: float
    flagged: bool


class AreaRatios(Stratum, frozen=True, kw_only=True):
    """One area's ratios."""

    area: str


class DecileRatios(Stratum, frozen=True, kw_only=True):
    """One tenth of the rows by value, from 1, the cheapest."""

    decile: int
    median_price: float


class Ratios(Metrics, frozen=True, kw_only=True):
    """A ratio study. `outside` names the figures past the assessors' ranges, for homes only."""

    rows: int
    median_ratio: float
    cod: float
    prd: float
    prb: float | None
    outside: tuple[str, ...] | None = None
    # Each figure's 95% interval, where the rows are the model's test rows.
    spans: dict[str, Span] = {}  # noqa: RUF012 (msgspec copies empty defaults)
    # How many ratios are extreme and, if any are, the same study without them.
    outliers: int | None = None
    trimmed: Ratios | None = None
    # The fields below are of every row that was held out, or that has an estimate.
    by_decile: tuple[DecileRatios, ...] = ()
    tilt: Tilt | None = None
    area_column: str | None = None
    # From the lowest ratio to the highest. Of very many, both ends and all that are flagged.
    by_area: tuple[AreaRatios, ...] = ()
    areas_tested: int = 0
    # The median ratio of the middle area, which the others are held against.
    usual_ratio: float | None = None
    # The median ratio of all these rows, and the standard error of its logarithm.
    level: float | None = None
    level_noise: float | None = None

    @property
    def judged(self) -> Ratios:
        """The study that the assessors' ranges apply to: the one without extreme ratios."""
        return self.trimmed or self

    @property
    def flagged_areas(self) -> tuple[AreaRatios, ...]:
        """The areas that are valued unlike the rest, the furthest out first."""
        usual = self.usual_ratio or 1
        flagged = (area for area in self.by_area if area.flagged)
        return tuple(
            sorted(flagged, key=lambda a: min(a.median_ratio / usual, usual / a.median_ratio))
        )


class Estimates(Ratios, frozen=True, kw_only=True):
    """The user's own valuation over all rows that have one, and against ours on test rows."""

    column: str
    test_rows: int
    test_mae: float | None = None
    model_mae: float | None = None
    standing: Literal["tie", "better", "worse"] | None = None


class Equity(Record, frozen=True, kw_only=True):
    """A market's ratio study in the overview. It is `flagged` if unlike the other markets'."""

    median_ratio: float
    flagged: bool
    tilt: Tilt | None
    flagged_areas: tuple[str, ...]
