"""The `data` and `target` objects: how the table was read and what it holds."""

from typing import Literal

from reportgen.results.record import Record

Kind = Literal["numeric", "flag", "date", "category", "place"]


class Dropped(Record, frozen=True, kw_only=True):
    """Rows set aside for one reason. `templates/reasons.j2` words each reason."""

    reason: str
    count: int


class Excluded(Record, frozen=True, kw_only=True):
    """A column that no model sees. `via` is the column that a leak gives the price away with."""

    name: str
    reason: str
    via: str | None = None


class Doubt(Record, frozen=True, kw_only=True):
    """A column that looks like an amount, a date, an id or a code, and was not read as one.

    It `matters` if it is in use under a doubtful kind, or is left out though it might bear on
    the prices or on the table's age. `templates/reasons.j2` words each reason.
    """

    column: str
    reason: Literal["amount", "date", "id", "code"]
    matters: bool = True
    # For dates, the `strptime` format that reads most of them.
    format: str | None = None


class Source(Record, frozen=True, kw_only=True):
    """Where the rows came from, without folders or credentials, and how they were decoded."""

    name: str
    sha256: str
    encoding: str | None = None
    sheet: str | None = None


class Share(Record, frozen=True, kw_only=True):
    """One value of a category, and the part of the rows that have it."""

    value: str
    share: float


class Feature(Record, frozen=True, kw_only=True):
    """One feature's statistics. Dates count days from 1970; flags are 0 or 1."""

    name: str
    label: str
    kind: Kind
    unit: str | None
    missing: int
    distinct: int
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    median: float | None = None
    std: float | None = None
    whole: bool = False
    quantiles: tuple[float, ...] = ()
    shares: tuple[Share, ...] = ()


class DataSummary(Record, frozen=True, kw_only=True):
    """`rows_read` is `rows_used` plus every count in `dropped`."""

    source: Source
    rows_read: int
    rows_used: int
    repeated_rows: int
    dropped: tuple[Dropped, ...]
    features: tuple[Feature, ...]
    excluded: tuple[Excluded, ...]
    date_column: str | None
    first_date: str | None
    last_date: str | None
    # How many different items the rows record, and the column that shows some of them to return.
    items: int | None = None
    item_column: str | None = None
    # Dates that lie years from all the others, and were taken for slips.
    stray_dates: int = 0
    doubts: tuple[Doubt, ...] = ()
    # The columns of free text whose words the models learn from.
    texts: tuple[str, ...] = ()


class Histogram(Record, frozen=True, kw_only=True):
    """Counts between `edges`, and the rows too far out to draw."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]
    beyond: int


class Target(Record, frozen=True, kw_only=True):
    """The price column's statistics."""

    name: str
    label: str
    currency: str | None
    count: int
    min: float
    max: float
    mean: float
    median: float
    std: float
    lower_quartile: float
    upper_quartile: float
    histogram: Histogram
    # What the prices count in where their header gives a scale, such as "10,000 yuan".
    unit: str | None = None
