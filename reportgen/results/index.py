"""How the market moved, and how well later sales were priced from earlier ones."""

from typing import Literal

from reportgen.results.models import Span
from reportgen.results.record import Record

Step = Literal["month", "quarter", "year"]
NoIndex = Literal["few_rows", "short_span"]


class Period(Record, frozen=True, kw_only=True):
    """The like-for-like level with its 95% interval. `median_price` is of whatever was sold."""

    start: str
    level: float
    low: float
    high: float
    sales: int
    median_price: float | None


class PriceIndex(Record, frozen=True, kw_only=True):
    """The first period stands at 100.

    `annual_change` is over the last twelve months, or the yearly rate of a shorter table, and
    `change` from the first period to the last.
    """

    step: Step
    periods: tuple[Period, ...]
    annual_change: float
    annual_change_span: Span
    change: float
    change_span: Span
