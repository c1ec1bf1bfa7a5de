"""Past runs as `reportgen history` lists them."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from reportgen.editions import sheets_among
from reportgen.ledger.database import Ledger, has_ledger, open_ledger, run_lock
from reportgen.ledger.deliveries import deliveries_of, standing
from reportgen.ledger.records import Delivery, Run, RunOutcome
from reportgen.ledger.runs import editions_of, files_of, list_runs
from reportgen.ledger.slots import unfinished_slots


class Entry(Struct, frozen=True, kw_only=True):
    """One run. It is `undelivered` if its report was written and somebody still lacks it."""

    run: int
    slot: datetime | None
    started: datetime
    seconds: float | None
    outcome: RunOutcome | Literal["undelivered", "held"]
    error: str | None
    folder: str | None
    deleted: bool
    # All but the clients' sheets, which are only counted.
    files: list[str]
    sheets: int
    deliveries: list[Delivery]


def read_history(home: Path) -> list[Entry]:
    """Every run of a study, oldest first. Nothing is recorded."""
    if not has_ledger(home):
        return []
    with open_ledger(home) as ledger:
        runs, abandoned = list_runs(ledger, home), False
        if any(run.outcome == "running" for run in runs):
            with run_lock(home, wait=False) as abandoned:
                runs = list_runs(ledger, home)
        unfinished = unfinished_slots(ledger)
        return [_entry(ledger, run, unfinished, abandoned) for run in reversed(runs)]


def _entry(
    ledger: Ledger, run: Run, unfinished: dict[datetime, str | None], abandoned: bool
) -> Entry:
    outcome: RunOutcome | Literal["undelivered", "held"] = run.outcome
    error, deliveries = run.error, deliveries_of(ledger, run.id)
    editions = editions_of(ledger, run.id)
    if run.outcome == "running" and abandoned:
        outcome = "interrupted"
    elif run.outcome == "done" and editions[0].held:
        outcome, error = "held", editions[0].alarm
    elif run.outcome == "done" and (deliveries or run.slot in unfinished):
        readers = standing(ledger, run).values()
        if not all(delivery.fine for delivery in readers):
            outcome = "undelivered"
        elif not readers and run.slot and run.slot in unfinished:
            outcome, error = "undelivered", unfinished[run.slot]
    written = run.outcome in ("done", "partial")
    files = files_of(ledger, run.id) if written else {}
    sheets = set(sheets_among(files))
    return Entry(
        run=run.id,
        slot=run.slot,
        started=run.started,
        seconds=run.seconds,
        outcome=outcome,
        error=error,
        folder=str(run.folder) if written else None,
        deleted=written and run.deleted,
        files=[name for name in files if name not in sheets],
        sheets=len(sheets),
        deliveries=deliveries,
    )
