"""The overview of a study that is split into markets."""

from reportgen.results.changes import Alarm
from reportgen.results.checks import Verdict
from reportgen.results.data import Source, Target
from reportgen.results.models import USABLE_ERROR
from reportgen.results.ratios import Equity
from reportgen.results.record import Record
from reportgen.results.report import Document


class Market(Record, frozen=True, kw_only=True):
    """One market's line in the overview."""

    name: str
    folder: str
    rows: int
    verdict: Verdict
    mae: float
    mdape: float
    gain: float
    median_price: float
    currency: str | None
    clients: int
    serious: tuple[str, ...]
    # Of the model, and of the user's own estimates.
    ratios: Equity | None = None
    estimates: Equity | None = None

    @property
    def too_rough(self) -> bool:
        """Whether the typical error alone rules out pricing."""
        return self.mdape > USABLE_ERROR


class Unmodelled(Record, frozen=True, kw_only=True):
    """A market with no report."""

    name: str
    rows: int


class Overview(Document, frozen=True, kw_only=True, tag="overview"):
    """The markets of a split study, from the smallest median error to the largest."""

    source: Source
    column: str
    target: Target
    markets: tuple[Market, ...]
    too_small: tuple[Unmodelled, ...]
    failed: tuple[Unmodelled, ...]
    # The markets that had a report in the previous run, and have none in this one.
    lost: tuple[str, ...] = ()
    # The signs that the whole table is a broken export.
    alarm: Alarm | None = None
    unassigned_rows: int
    client_count: int
    unpriced_clients: int

    @property
    def mixed_currencies(self) -> bool:
        """Whether the markets' prices are in different currencies, and so cannot be ranked."""
        return len({market.currency for market in self.markets}) > 1
