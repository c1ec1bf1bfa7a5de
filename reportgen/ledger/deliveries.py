"""The record of what each recipient was sent."""

from collections.abc import Iterable
from contextlib import closing
from datetime import datetime

from reportgen.editions import market_key
from reportgen.ledger.database import Ledger
from reportgen.ledger.records import Delivery, Kind, Run, stamp

# A recipient of one market's report, the address in lower case.
Reader = tuple[str | None, str]

_COLUMNS = "kind, market, address, outcome, detail, time, message_id"


def record_deliveries(ledger: Ledger, run: int, deliveries: Iterable[Delivery]) -> None:
    """Record outcomes. A later one for the same message and address replaces the earlier."""
    with ledger:
        ledger.executemany(
            f"INSERT OR REPLACE INTO deliveries (run, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (run, d.kind, d.market, d.address, d.outcome, d.detail, stamp(d.time), d.message_id)
                for d in deliveries
            ],
        )


def deliveries_of(ledger: Ledger, run: int) -> list[Delivery]:
    """Every outcome recorded for a run, oldest first."""
    return _select(ledger, "run = ?", run)


def standing(ledger: Ledger, run: Run, kind: Kind = "report") -> dict[Reader, Delivery]:
    """Where each recipient stands with a run. All attempts at one slot count as one report."""
    slot = stamp(run.slot) if run.slot else None
    condition = "kind = ? AND run IN (SELECT id FROM runs WHERE id = ? OR slot = ?)"
    found = _select(ledger, condition, kind, run.id, slot)
    # A later failure cannot take back a message that arrived, or that may have.
    found.sort(key=lambda delivery: (delivery.outcome == "sent", delivery.outcome == "unknown"))
    return {(delivery.market, delivery.address.lower()): delivery for delivery in found}


def last_served(
    ledger: Ledger, reader: Reader, before: Run, *, skipped: bool = False, notices: bool = False
) -> int | None:
    """The last run, before this one and its slot, whose report a reader was sent.

    `skipped` also counts a report that they were spared, and `notices` word that there was none.
    """
    market, address = reader
    rows = ledger.execute(
        "SELECT run, market FROM deliveries AS d JOIN runs ON id = run "
        "WHERE address = ? AND kind = 'report' AND run < ? AND coalesce(slot != ?, 1) "
        "AND (d.outcome = 'sent' OR (d.outcome = 'skipped' AND ?)) "
        "AND (? OR EXISTS (SELECT 1 FROM editions WHERE run = d.run AND market IS d.market)) "
        "ORDER BY run DESC",
        (address, before.id, before.slot and stamp(before.slot), skipped, notices),
    )
    with closing(rows):
        return next((run for run, name in rows if market_key(name) == market_key(market)), None)


def _select(ledger: Ledger, condition: str, *values: object) -> list[Delivery]:
    rows = ledger.execute(
        f"SELECT {_COLUMNS} FROM deliveries WHERE {condition} ORDER BY rowid", values
    )
    return [
        Delivery(
            kind=kind,
            market=market,
            address=address,
            outcome=outcome,
            detail=detail,
            time=datetime.fromisoformat(time),
            message_id=message_id,
        )
        for kind, market, address, outcome, detail, time, message_id in rows
    ]
