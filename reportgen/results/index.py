"""How the market moved, and how well later sales were priced from earlier ones."""

from typing import Literal

from reportgen.results.models import Span
from reportgen.results.record import Record

Step = Literal["month", "quarter", "year"]
NoIndex = Literal["few_rows", "short_span"]
# In days.
YEAR = 365.25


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


class Later(Record, frozen=True, kw_only=True):
    """The errors on some later sales. `bias` is the median of estimate / price - 1."""

    rows: int
    mdape: float
    bias: float
    coverage: float


class Cut(Later, frozen=True, kw_only=True):
    """The sales from `since` on, priced from those before."""

    since: str


class Horizon(Later, frozen=True, kw_only=True):
    """The sales that were up to this many months after a cut, and after the horizon before."""

    months: int


class Backtest(Later, frozen=True, kw_only=True):
    """From each cut, the next `months` were priced. `flat_mdape` is without carrying the market."""

    months: int
    flat_mdape: float
    cuts: tuple[Cut, ...]
    horizons: tuple[Horizon, ...]


class Untested(Record, frozen=True, kw_only=True):
    """Estimates for days past those that the headline error covers, and the error to expect.

    The figures are for the middle one of the `clients` that lie so far ahead. Without clients,
    they are for the valuation date.
    """

    clients: int
    months_ahead: float
    # None if it is much like the headline's.
    mdape: float | None
    # The table is too short to tell a trend from a season.
    short: bool


class Valuation(Record, frozen=True, kw_only=True):
    """How the valuation date stands to the table.

    It is "within" the table, or past its end and "carried" by the table's own history, moved by
    the user's "index", or held "flat": from the end, or from `held_from` on.
    """

    # The date was asked for, and is not merely the table's latest.
    given: bool
    carry: Literal["within", "carried", "index", "flat"]
    months_ahead: float
    # The move of the market from the table's end that prices allow for.
    change: float
    held_from: str | None
    # The sales after the valuation date, which the model used all the same.
    later_sales: int
    untested: Untested | None = None
