"""What moved since the report that the readers last got."""

from typing import Literal

from reportgen.results.checks import Verdict
from reportgen.results.models import Span
from reportgen.results.record import Record


class Snapshot(Record, frozen=True, kw_only=True):
    """One run's headline figures."""

    created: str
    rows: int
    median_price: float
    mae: float
    mdape: float
    verdict: Verdict


class Move(Record, frozen=True, kw_only=True):
    """One client's price in both runs. A `clear` move is larger than the price's wobble."""

    name: str
    before: float
    now: float
    clear: bool = True


class Drift(Record, frozen=True, kw_only=True):
    """A feature whose distribution shifted; `distance` is the share of rows that moved."""

    feature: str
    distance: float
    median_before: float | None


class Lean(Record, frozen=True, kw_only=True):
    """How the new rows differ in one feature: in the share that has `value`, or else in median."""

    feature: str
    value: str | None
    new: float
    earlier: float


class NewRows(Record, frozen=True, kw_only=True):
    """The rows that the earlier report lacked, against earlier ones: the `last_year`'s, or all."""

    count: int
    median: float
    lower_quartile: float
    upper_quartile: float
    earlier_median: float
    last_year: bool
    prices: Literal["higher", "lower", "alike", "too_few"]
    # None where there are too few rows to tell.
    leans: tuple[Lean, ...] | None


class Turnover(Record, frozen=True, kw_only=True):
    """Which rows came, went or took another price. `repricing` is the median change of those."""

    new: NewRows | None
    gone: int = 0
    repriced: int = 0
    repricing: float = 0.0


class MarketMove(Record, frozen=True, kw_only=True):
    """The like-for-like change between two periods of the current index, named by their starts."""

    since: str
    until: str
    change: float
    span: Span
    direction: Literal["up", "down", "unclear"]


class Alarm(Record, frozen=True, kw_only=True):
    """Signs of a broken export. Each pair is the value in the last sound table, and then now."""

    rows: tuple[int, int] | None = None
    last_date: tuple[str, str] | None = None
    # Columns that mattered, and are gone or have lost their values.
    columns: tuple[str, ...] = ()


class Changes(Record, frozen=True, kw_only=True):
    """`material`: a reader would care. `attention`: a worse verdict, or a new warning."""

    previous: Snapshot
    same_data: bool
    # False when the price column or its currency changed, so that money cannot be compared.
    comparable: bool
    error_moved: bool
    clients: tuple[Move, ...]
    drifted: tuple[Drift, ...]
    new_findings: tuple[str, ...]
    cleared_findings: tuple[str, ...]
    material: bool
    attention: bool
    trend: tuple[Snapshot, ...]
    alarm: Alarm | None = None
    # None where the earlier report's rows are not known.
    turnover: Turnover | None = None
    market: MarketMove | None = None
    # Whether the whole table's median moved, and no new or repriced rows tell that story.
    median_moved: bool = True
    # False when the two errors were measured in different ways.
    error_comparable: bool = True
    columns_added: tuple[str, ...] = ()
    columns_removed: tuple[str, ...] = ()
    # Columns that are in both tables, and that the model has taken up or put aside.
    now_used: tuple[str, ...] = ()
    now_unused: tuple[str, ...] = ()
    clients_gone: bool = False
