"""The record of what each recipient was sent."""

from collections.abc import Iterable
from datetime import datetime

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


def last_served(ledger: Ledger, reader: Reader, *, or_skipped: bool) -> int | None:
    """The last run whose report a reader was sent, or was spared as not worth a mail."""
    [(run,)] = ledger.execute(
        "SELECT max(run) FROM deliveries WHERE market IS ? AND address = ? AND kind = 'report' "
        "AND (outcome = 'sent' OR (outcome = 'skipped' AND ?))",
        (*reader, or_skipped),
    )
    return None if run is None else int(run)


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
