"""What the ledger's rows are read into."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

# partial: some report was written, but a market failed or there is no PDF.
RunOutcome = Literal["running", "done", "partial", "failed", "interrupted"]
# deferred: worth another try. refused: the server's final no. failed: any other lasting fault.
Outcome = Literal["sent", "skipped", "unknown", "deferred", "refused", "failed"]
Kind = Literal["report", "alert"]
# alerting: given up, and `on_failure` has yet to hear of it.
SlotState = Literal["open", "done", "alerting", "failed"]


def stamp(moment: datetime | None = None) -> str:
    """A moment, by default this one, as the ledger writes it."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="seconds")


class Run(Struct, frozen=True, kw_only=True):
    """One pass from table to files. `own_folder` is false for a folder named with --out."""

    id: int
    slot: datetime | None
    started: datetime
    seconds: float | None
    outcome: RunOutcome
    error: str | None
    folder: Path | None
    own_folder: bool
    deleted: bool
    # The file that this run's model replaces once it is released.
    held_model: Path | None = None


class Written(Struct, frozen=True, kw_only=True):
    """One edition of a run: its folder below the run's, and each file's SHA-256 by name."""

    market: str | None
    folder: str
    hashes: dict[str, str]
    # Why its export looks broken, in words. That stays when it is no longer held.
    alarm: str | None = None
    held: bool = False


class Delivery(Struct, frozen=True, kw_only=True):
    """What became of one message for one recipient."""

    kind: Kind = "report"
    market: str | None = None
    address: str
    outcome: Outcome
    detail: str = ""
    time: datetime
    message_id: str | None = None

    @property
    def fine(self) -> bool:
        """Whether nobody needs to look into it."""
        return self.outcome in ("sent", "skipped")


class Slot(Struct, frozen=True, kw_only=True):
    """One time that the schedule named. Attempts beyond `failures` were cut short or succeeded."""

    time: datetime
    state: SlotState = "open"
    attempts: int = 0
    failures: int = 0
    next_try: datetime
    cause: str | None = None
