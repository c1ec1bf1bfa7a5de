"""Client prices, and how much prices move between refits."""

from typing import Literal

from reportgen.results.record import Record

# Clients in `results.json`, and clients that the report treats one by one.
LISTED = 100
DETAILED = 10

Value = float | str | None


class Comparable(Record, frozen=True, kw_only=True):
    """A row of the table, with its values for `Results.shown_features`."""

    price: float
    values: tuple[Value, ...]
    identity: str | None = None


class Position(Record, frozen=True, kw_only=True):
    """A client's value, and the share of rows below it (or, for a category, that have it).

    Among numbers, the share of rows that are `equal` to it counts half.
    """

    feature: str
    value: Value
    share: float | None
    equal: float = 0.0


class Client(Record, frozen=True, kw_only=True):
    """One client's price. `trials` are the tuned tree's; `refits` the recommended model's."""

    name: str
    # A digest of its features but the dates, which tells an unnamed client from the next run's.
    fingerprint: str
    price: float
    low: float
    high: float
    asking_price: float | None = None
    tree_price: float
    trials: tuple[float, ...]
    trial_range: float
    refits: tuple[float, ...]
    refit_range: float
    wobble: float
    unsteady: bool
    outside_data: tuple[str, ...]
    missing: tuple[str, ...]
    price_rank: float
    positions: tuple[Position, ...] = ()
    comparables: tuple[Comparable, ...] = ()

    @property
    def stands(self) -> Literal["above", "below"] | None:
        """Where the price lies if it is over 5% from all of the comparables."""
        prices = [other.price for other in self.comparables] or [self.price]
        if self.price > 1.05 * max(prices):
            return "above"
        return "below" if self.price < 0.95 * min(prices) else None


class ClientSummary(Record, frozen=True, kw_only=True):
    """All clients, listed or not. `undated` ones are priced as of the table's latest date."""

    min: float
    median: float
    max: float
    median_width: float
    outside_data: int
    incomplete: int
    undated: int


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
