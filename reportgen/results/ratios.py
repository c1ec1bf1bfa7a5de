"""Ratio studies: whether all items are valued alike."""

from typing import Literal

from reportgen.results.models import Metrics, Span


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


class Estimates(Ratios, frozen=True, kw_only=True):
    """The user's own valuation over all rows that have one, and against ours on test rows."""

    column: str
    test_rows: int
    test_mae: float | None = None
    model_mae: float | None = None
    standing: Literal["tie", "better", "worse"] | None = None
