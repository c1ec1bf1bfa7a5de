"""Decide `email.when` for each reader, against the last report that they had.

Comparing with the previous run would miss a change that first showed in a run by hand, or in
a run whose mail failed, and a slow creep that never shows between two runs at all.
"""

from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.ledger.baselines import results_of
from reportgen.ledger.database import Ledger
from reportgen.ledger.deliveries import last_served
from reportgen.results import Overview, Results, compare, from_json
from reportgen.results.comparison import lost_markets

When = Literal["changed", "attention"]

REASONS: dict[When, str] = {
    "changed": "nothing material has changed since their last report",
    "attention": "nothing new needs attention",
}


def stored(ledger: Ledger, run: int | None, market: str | None) -> Results | Overview | None:
    """One edition's results, if they are kept and this release can read them."""
    if run is not None and (raw := results_of(ledger, run, market)):
        with suppress(InputError):
            return from_json(raw)
    return None


def retold(
    ledger: Ledger, since: int | None, run: int, market: str | None
) -> Results | Overview | None:
    """One edition's results, with the changes since run `since` if that is given and kept."""
    before, now = stored(ledger, since, market), stored(ledger, run, market)
    if isinstance(before, Results) and isinstance(now, Results):
        return replace(now, changes=compare(before, now))
    if isinstance(before, Overview) and isinstance(now, Overview):
        return replace(now, lost=lost_markets(before, now))
    return now


def compared_markets(
    ledger: Ledger, since: int | None, run: int, overview: Overview
) -> list[Results]:
    """The markets that have an earlier run to be compared with, those needing attention first."""
    found = (retold(ledger, since, run, market.name) for market in overview.markets)
    compared = [each for each in found if isinstance(each, Results) and each.changes]
    return sorted(compared, key=lambda each: not (each.changes and each.changes.attention))


def baseline(ledger: Ledger, market: str | None, address: str, when: When) -> int | None:
    """The run to compare with. A quiet recovery counts, so that a relapse needs attention."""
    return last_served(ledger, (market, address), or_skipped=when == "attention")


def is_news(ledger: Ledger, since: int | None, run: int, market: str | None, when: When) -> bool:
    """Whether an edition is worth a mail to someone who knows run `since`. If in doubt, yes."""
    before, now = stored(ledger, since, market), stored(ledger, run, market)
    if isinstance(before, Results) and isinstance(now, Results):
        changes = compare(before, now)
        return changes.attention if when == "attention" else changes.material
    if isinstance(before, Overview) and isinstance(now, Overview):
        names, lost = [each.name for each in now.markets], lost_markets(before, now)
        failed = {each.name for each in now.failed} - {each.name for each in before.failed}
        return bool(lost or failed) or any(is_news(ledger, since, run, n, when) for n in names)
    return True
