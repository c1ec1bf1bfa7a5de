"""Set a report against the last one that each reader had, and decide `email.when` by that.

Comparing with the previous run would miss a change that first showed in a run by hand, or in
a run whose mail failed, and a slow creep that never shows between two runs at all.
"""

from typing import Literal

from msgspec.structs import replace

from reportgen.ledger.baselines import stored
from reportgen.ledger.database import Ledger
from reportgen.results import Overview, Results, compare
from reportgen.results.changes import Changes
from reportgen.results.comparison import lost_markets, snapshot

When = Literal["changed", "attention"]

REASONS: dict[When, str] = {
    "changed": "nothing material has changed since their last report",
    "attention": "nothing new needs attention",
}


def retold(
    ledger: Ledger, since: int | None, run: int, market: str | None
) -> Results | Overview | None:
    """One edition's results for a reader who knows run `since`, or for a first reader."""
    before, now = stored(ledger, since, market), stored(ledger, run, market)
    if isinstance(before, Results) and isinstance(now, Results):
        return replace(now, changes=_changes(before, now))
    if isinstance(before, Overview) and isinstance(now, Overview):
        return replace(now, lost=lost_markets(before, now))
    if since is None and now is not None:
        return replace(now, changes=None) if isinstance(now, Results) else replace(now, lost=())
    return now


def compared_markets(
    ledger: Ledger, since: int | None, run: int, overview: Overview
) -> list[Results]:
    """The markets that have an earlier run to be compared with, those needing attention first."""
    found = (retold(ledger, since, run, market.name) for market in overview.markets)
    compared = [each for each in found if isinstance(each, Results) and each.changes]
    return sorted(compared, key=lambda each: not (each.changes and each.changes.attention))


def is_news(ledger: Ledger, since: int | None, run: int, market: str | None, when: When) -> bool:
    """Whether an edition is worth a mail to someone who knows run `since`. If in doubt, yes."""
    before, now = stored(ledger, since, market), stored(ledger, run, market)
    if isinstance(before, Results) and isinstance(now, Results):
        changes = _changes(before, now)
        return changes.attention if when == "attention" else changes.material
    if isinstance(before, Overview) and isinstance(now, Overview):
        names, lost = [each.name for each in now.markets], lost_markets(before, now)
        failed = {each.name for each in now.failed} - {each.name for each in before.failed}
        return bool(lost or failed) or any(is_news(ledger, since, run, n, when) for n in names)
    return True


def _changes(before: Results, now: Results) -> Changes:
    """Only the run itself had the table, so only its own comparison knows the new rows."""
    own = now.changes
    return own if own and own.previous == snapshot(before) else compare(before, now)
