"""The earlier results that later runs are compared with. They outlive the files."""

import zlib
from collections.abc import Mapping
from datetime import datetime

from reportgen.ledger.database import Ledger
from reportgen.ledger.records import stamp

_SUCCESSFUL = "editions JOIN runs ON id = run WHERE outcome IN ('done', 'partial')"


def keep_results(ledger: Ledger, run: int, results: Mapping[str | None, bytes]) -> None:
    """Store each market's `results.json`."""
    with ledger:
        ledger.executemany(
            "UPDATE editions SET results = ? WHERE run = ? AND market IS ?",
            [(zlib.compress(raw, 1), run, market) for market, raw in results.items()],
        )


def latest_results(ledger: Ledger, *, outside: datetime | None = None) -> dict[str | None, bytes]:
    """Each market's last results, passing over earlier attempts at the slot `outside`."""
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    rows = ledger.execute(
        f"SELECT market, results, max(run) FROM {_SUCCESSFUL} AND results IS NOT NULL "
        "AND (:slot IS NULL OR slot IS NOT :slot) GROUP BY market ORDER BY max(run)",
        {"slot": stamp(outside) if outside else None},
    )
    return {market: zlib.decompress(packed) for market, packed, _ in rows}


def results_of(ledger: Ledger, run: int, market: str | None) -> bytes | None:
    """One edition's results, if they are still kept."""
    row = ledger.execute(
        "SELECT results FROM editions WHERE run = ? AND market IS ?", (run, market)
    ).fetchone()
    return zlib.decompress(row[0]) if row and row[0] else None


def forget_old_results(ledger: Ledger) -> None:
    """Drop the results that no run and no reader's next mail will be compared with."""
    open_runs = "SELECT id FROM runs JOIN slots ON slot = time WHERE state = 'open'"
    latest = set(
        ledger.execute(
            f"SELECT max(run), market FROM {_SUCCESSFUL} AND results IS NOT NULL "
            f"AND run NOT IN ({open_runs}) GROUP BY market"
        )
    )
    served = set(
        ledger.execute(
            "SELECT max(run), market FROM deliveries WHERE kind = 'report' "
            "AND outcome IN ('sent', 'skipped') GROUP BY address, market, outcome"
        )
    )
    # The reader of an overview is told of changes in any of the run's markets.
    whole = {run for run, market in served if market is None}
    whole |= {run for (run,) in ledger.execute(open_runs)}
    kept = set(ledger.execute("SELECT run, market FROM editions WHERE results IS NOT NULL"))
    with ledger:
        ledger.executemany(
            "UPDATE editions SET results = NULL WHERE run = ? AND market IS ?",
            [(run, market) for run, market in kept - latest - served if run not in whole],
        )
