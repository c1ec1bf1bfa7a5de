"""Client prices, and how much prices move between refits."""

from typing import Literal

from reportgen.results.record import Record

# Clients in `results.json`, and clients that the report treats one by one.
LISTED = 100
DETAILED = 10

Value = float | str | None
Confidence = Literal["high", "medium", "low"]
# The largest forecast standard deviation of each grade but the last, as lenders commonly set them.
GRADES: dict[Confidence, float] = {"high": 0.13, "medium": 0.20}
# The columns of `predictions.csv` before the clients' own ids, after them, and for listed prices.
LEADING = (
    "name",
    "price",
    "low",
    "high",
    "asking_price",
    "tree_price",
    "trial_range",
    "refit_range",
    "outside_data",
    "missing",
)
TRAILING = ("as_of", "fsd", "confidence", "problem")
LISTING = ("listed_price", "gap", "position")


class Contribution(Record, frozen=True, kw_only=True):
    """What one fact adds to a price. `value` is the client's or the comparable's own.

    Only the kinds "column" and "text" have a column's name as their `feature`. "unknown" is how
    the facts that were not given usually are in such items, "own_row" takes out the pull of the
    item's own price, and "earlier_sale" is what its last sale says.
    """

    feature: str
    amount: float
    kind: Literal["column", "text", "location", "time", "unknown", "own_row", "earlier_sale"]
    value: Value = None
    # The typical item's.
    typical: Value = None


class Comparable(Record, frozen=True, kw_only=True):
    """A row of the table, with its values for `Results.shown_features`.

    Its `price` and `adjustments` add up to `adjusted_price`. `words` are those of its text that
    many items share.
    """

    price: float
    values: tuple[Value, ...]
    identity: str | None = None
    date: str | None = None
    distance_km: float | None = None
    adjustments: tuple[Contribution, ...] = ()
    adjusted_price: float | None = None
    same_item: bool = False
    place: str | None = None
    words: str | None = None


class Position(Record, frozen=True, kw_only=True):
    """A client's value, and the share of rows below it (or, for a category, that have it).

    Among numbers, the share of rows that are `equal` to it counts half.
    """

    feature: str
    value: Value
    share: float | None
    equal: float = 0.0


class Client(Record, frozen=True, kw_only=True):
    """One client's price.

    `trials` are the tuned tree's and `refits` the recommended model's, so only a report has them.
    Only the first clients have `facts`, `positions`, `contributions` and `comparables`.
    """

    name: str
    # False if `name` is only its position in the file.
    named: bool = False
    # A digest of its features but the dates, which tells an unnamed client from the next run's.
    fingerprint: str
    ids: dict[str, str] = {}  # noqa: RUF012 (msgspec copies empty defaults)
    as_of: str | None = None
    price: float
    low: float
    high: float
    asking_price: float | None = None
    # The forecast standard deviation: about 68% of log errors are smaller.
    fsd: float | None = None
    confidence: Confidence | None = None
    listed_price: float | None = None
    gap: float | None = None
    position: Literal["under", "within", "over"] | None = None
    tree_price: float | None = None
    trials: tuple[float, ...] = ()
    trial_range: float | None = None
    refits: tuple[float, ...] = ()
    refit_range: float | None = None
    wobble: float = 0.0
    unsteady: bool = False
    outside_data: tuple[str, ...]
    # Two columns whose values do not go together as they do in the table.
    clash: tuple[str, ...] = ()
    missing: tuple[str, ...]
    # The unknown column that would narrow the range most, and about how much of it would go.
    would_help: str | None = None
    would_narrow: float | None = None
    # Cells that could not be read, labels that the table lacks, and any clash, in words.
    problem: str | None = None
    # The client is a row of the table, and was priced without that row.
    own_row: bool = False
    price_rank: float
    facts: dict[str, Value] = {}  # noqa: RUF012
    positions: tuple[Position, ...] = ()
    # The typical item's price on the same day. With the contributions it adds up to `price`.
    start: float | None = None
    contributions: tuple[Contribution, ...] = ()
    comparables: tuple[Comparable, ...] = ()
    # Most comparables needed large adjustments.
    poor_comparables: bool = False

    @property
    def stands(self) -> Literal["above", "below"] | None:
        """Where the price lies if it is over 5% from all of the comparables, once adjusted."""
        prices = [other.adjusted_price or other.price for other in self.comparables] or [self.price]
        if self.price > 1.05 * max(prices):
            return "above"
        return "below" if self.price < 0.95 * min(prices) else None


class Mispriced(Record, frozen=True, kw_only=True):
    """A client whose listed price lies outside its range."""

    name: str
    ids: dict[str, str]
    price: float
    low: float
    high: float
    listed_price: float
    gap: float


class ClientSummary(Record, frozen=True, kw_only=True):
    """All clients, listed or not. `undated` ones are priced as of the valuation date.

    `overpriced` and `underpriced` are the furthest outside their ranges, of `over` and `under`.
    """

    min: float
    median: float
    max: float
    median_width: float
    outside_data: int
    incomplete: int
    undated: int
    # The columns that the clients' file lacks.
    absent: tuple[str, ...] = ()
    problems: int = 0
    own_rows: int = 0
    listed: int = 0
    over: int = 0
    under: int = 0
    overpriced: tuple[Mispriced, ...] = ()
    underpriced: tuple[Mispriced, ...] = ()


class Grade(Record, frozen=True, kw_only=True):
    """How the held-out rows of one grade of confidence were priced."""

    confidence: Confidence
    rows: int
    within_10: float
    mdape: float


class Wobble(Record, frozen=True, kw_only=True):
    """One item's prices across refits: a client, or without clients a test row."""

    name: str | None
    actual: float | None
    wobble: float
    trials: tuple[float, ...]
    refits: tuple[float, ...]


class Steadiness(Record, frozen=True, kw_only=True):
    """`tree` and `model` are the median, over test rows, of standard deviation / mean price."""

    tree: float
    model: float
    refits: int
    unsteady_clients: int
    items: tuple[Wobble, ...]
