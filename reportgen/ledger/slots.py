"""The record of a schedule's start and of the slots taken up since."""

from datetime import datetime

from reportgen.ledger.database import Ledger
from reportgen.ledger.records import Slot, stamp


def schedule_start(ledger: Ledger, rule: str) -> datetime | None:
    """When this rule was first ticked, unless another has been in force since."""
    row = ledger.execute("SELECT start FROM schedule WHERE rule = ?", (rule,)).fetchone()
    return datetime.fromisoformat(row[0]) if row else None


def start_schedule(ledger: Ledger, rule: str, now: datetime) -> None:
    """Record that slots count from now on."""
    with ledger:
        ledger.execute("INSERT OR REPLACE INTO schedule VALUES (1, ?, ?)", (rule, stamp(now)))


def last_slot(ledger: Ledger, *, until: datetime | None = None) -> datetime | None:
    """The latest slot taken up, or the latest not after `until`."""
    query = "SELECT max(time) FROM slots" + (" WHERE time <= ?" if until else "")
    [(time,)] = ledger.execute(query, (stamp(until),) if until else ())
    return datetime.fromisoformat(time) if time else None


def unsettled_slots(ledger: Ledger) -> list[Slot]:
    """The slots that still need a run, a mail or an alert, oldest first."""
    rows = ledger.execute(
        "SELECT time, state, attempts, failures, next_try, cause FROM slots "
        "WHERE state IN ('open', 'alerting') ORDER BY time"
    )
    return [
        Slot(
            time=datetime.fromisoformat(time),
            state=state,
            attempts=attempts,
            failures=failures,
            next_try=datetime.fromisoformat(next_try),
            cause=cause,
        )
        for time, state, attempts, failures, next_try, cause in rows
    ]


def unfinished_slots(ledger: Ledger) -> dict[datetime, str | None]:
    """The slots that are not done, each with the cause of its last failure."""
    rows = ledger.execute("SELECT time, cause FROM slots WHERE state != 'done'")
    return {datetime.fromisoformat(time): cause for time, cause in rows}


def save_slot(ledger: Ledger, slot: Slot) -> Slot:
    """Record a slot as it stands, and return it."""
    counts = (slot.attempts, slot.failures)
    with ledger:
        ledger.execute(
            "INSERT OR REPLACE INTO slots VALUES (?, ?, ?, ?, ?, ?)",
            (stamp(slot.time), slot.state, *counts, stamp(slot.next_try), slot.cause),
        )
    return slot
