"""What moved since the study's previous run."""

from reportgen.results.checks import Verdict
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
    """One client's price in both runs."""

    name: str
    before: float
    now: float


class Drift(Record, frozen=True, kw_only=True):
    """A feature whose distribution shifted; `distance` is the share of rows that moved."""

    feature: str
    distance: float
    median_before: float | None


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
