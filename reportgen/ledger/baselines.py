"""The earlier results that later runs are compared with. They outlive the files."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from reportgen.editions import RESULTS, Edition, market_key
from reportgen.errors import InputError
from reportgen.ledger.database import Ledger
from reportgen.ledger.records import stamp
from reportgen.results import Overview, Results, from_json


class Kept(NamedTuple):
    """An edition of a finished run whose results the ledger still has."""

    run: int
    market: str | None
    slot: str | None
    held: bool


def keep_results(ledger: Ledger, run: int, editions: Iterable[Edition]) -> None:
    """Store each edition's `results.json`, and the marks of its rows."""
    with ledger:
        ledger.executemany(
            "UPDATE editions SET results = ?, marks = ? WHERE run = ? AND market IS ?",
            [(zlib.compress(e.files[RESULTS], 1), e.marks, run, e.market) for e in editions],
        )


def stored(ledger: Ledger, run: int | None, market: str | None) -> Results | Overview | None:
    """One edition's results, however its market was spelled, if they are kept and can be read."""
    query = "SELECT results FROM editions WHERE run = ? AND market IS ?"
    found = ledger.execute(query, (run, market)).fetchone()
    if found is None:
        for (name,) in ledger.execute("SELECT market FROM editions WHERE run = ?", (run,)):
            if market_key(name) == market_key(market):
                found = ledger.execute(query, (run, name)).fetchone()
    # Results that this release cannot read only cost the comparison.
    with suppress(InputError):
        return from_json(zlib.decompress(found[0])) if found and found[0] else None
    return None


def marks_of(ledger: Ledger, run: int, market: str | None) -> bytes | None:
    """The marks of a kept edition's rows."""
    query = "SELECT max(marks) FROM editions WHERE run = ? AND market IS ?"
    marks: bytes | None = ledger.execute(query, (run, market)).fetchone()[0]
    return marks


def choose(
    ledger: Ledger, lists: Collection[str | None], slot: datetime | None
) -> dict[str | None, tuple[Kept | None, Kept]]:
    """By market key: the edition that its readers last got, and the last that counts as sound.

    `lists` are the keys that have readers. A market with none follows the study's own readers,
    or else the last run like this one. Earlier attempts at `slot` are passed over.
    """
    served: defaultdict[tuple[int, str | None], set[str]] = defaultdict(set)
    for run, market, outcome in ledger.execute(
        "SELECT DISTINCT run, market, outcome FROM deliveries WHERE kind = 'report' "
        "AND run IN (SELECT run FROM editions WHERE results IS NOT NULL)"
    ):
        served[run, market_key(market)].add(outcome)
    chosen = {}
    for key, editions in _by_market(ledger).items():
        passed = [e for e in editions if not e.held and not (slot and e.slot == stamp(slot))]
        readers = key if key in lists else None
        if readers in lists:
            told = [e for e in passed if "sent" in served[e.run, readers]]
            sound = [e for e in passed if served[e.run, readers] & {"sent", "skipped"}] or passed
        else:
            told, sound = [e for e in passed if slot and e.slot] or passed, passed
        if sound:
            chosen[key] = told[-1] if told else None, sound[-1]
    return chosen


def forget_old_results(ledger: Ledger) -> None:
    """Drop the results that no run and no reader's next mail will be compared with."""
    open_runs = {
        run
        for (run,) in ledger.execute(
            "SELECT id FROM runs JOIN slots ON slot = time WHERE state = 'open'"
        )
    }
    needed = set(
        ledger.execute(
            "SELECT max(run), market FROM deliveries AS d WHERE kind = 'report' "
            "AND outcome IN ('sent', 'skipped') "
            "AND EXISTS (SELECT 1 FROM editions WHERE run = d.run AND market IS d.market) "
            "GROUP BY address, market, outcome"
        )
    )
    # The reader of an overview is told of changes in any of the run's markets.
    whole = open_runs | {run for run, market in needed if market is None}
    for editions in _by_market(ledger).values():
        settled = [e for e in editions if e.run not in open_runs]
        passed = [e for e in settled if not e.held]
        scheduled = [e for e in passed if e.slot]
        needed |= {(e.run, e.market) for e in (*settled[-1:], *passed[-1:], *scheduled[-1:])}
    kept = set(ledger.execute("SELECT run, market FROM editions WHERE results IS NOT NULL"))
    with ledger:
        ledger.executemany(
            "UPDATE editions SET results = NULL, marks = NULL WHERE run = ? AND market IS ?",
            [(run, market) for run, market in kept - needed if run not in whole],
        )


def _by_market(ledger: Ledger) -> dict[str | None, list[Kept]]:
    found = defaultdict(list)
    for row in ledger.execute(
        "SELECT run, market, slot, held FROM editions JOIN runs ON id = run "
        "WHERE outcome IN ('done', 'partial') AND results IS NOT NULL ORDER BY run"
    ):
        found[market_key(row[1])].append(Kept(*row))
    return found
