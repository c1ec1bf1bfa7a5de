"""Who is to get which edition of a run."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from msgspec import Struct

from reportgen.delivery import news
from reportgen.delivery.message import Audience
from reportgen.editions import PDF
from reportgen.ledger.database import Ledger
from reportgen.ledger.deliveries import Reader, last_served
from reportgen.ledger.records import Delivery, Run, Written
from reportgen.spelling import label_key
from reportgen.study.mail import Email, mailboxes

# due: what a run or a tick may do unasked, which heeds `email.when` and retries no final answer.
# lacking: everyone who is known not to have the report. all: everyone.
Reach = Literal["due", "lacking", "all"]


class Mailing(Struct, frozen=True, kw_only=True):
    """One list of people. A market without a report has no `edition`."""

    market: str | None
    audience: Audience
    edition: Written | None
    held: bool


def mailings_of(written: Sequence[Written], email: Email) -> Iterator[Mailing]:
    """The study's own list, then each market's under the name that the table gives it."""
    editions = {edition.market: edition for edition in written}
    own = Audience(to=mailboxes(email.to), cc=mailboxes(email.cc), bcc=mailboxes(email.bcc))
    audiences: dict[str | None, Audience] = {None: own}
    spelling = {label_key(market): market for market in editions if market}
    for name, people in email.markets.items():
        known = spelling.setdefault(label_key(name), name)
        listed = audiences[known].to if known in audiences else ()
        audiences[known] = Audience(to=listed + mailboxes(people))
    for market, audience in audiences.items():
        edition = editions.get(market)
        if audience.addresses and (edition is None or PDF in edition.hashes):
            held = (edition or editions[None]).held
            yield Mailing(market=market, audience=audience, edition=edition, held=held)


def still_owed(
    mailing: Mailing, known: dict[Reader, Delivery], reach: Reach
) -> tuple[list[str], list[Delivery]]:
    """The addresses still to be served, and where the others stand."""
    stands = {a: known.get((mailing.market, a.lower())) for a in mailing.audience.addresses}
    return (
        [address for address, last in stands.items() if _is_owed(last, reach)],
        [last for last in stands.values() if last and not _is_owed(last, reach)],
    )


def _is_owed(last: Delivery | None, reach: Reach) -> bool:
    if last is None or reach == "all" or last.outcome == "deferred":
        return True
    return reach == "lacking" and last.outcome not in ("sent", "unknown")


def with_news(
    ledger: Ledger, run: Run, email: Email, mailing: Mailing, addresses: Sequence[str], reach: Reach
) -> list[str]:
    """Those whom `email.when` lets the mail reach."""
    if reach != "due" or (when := email.when) == "always":
        return list(addresses)
    is_news = cache(lambda since: news.is_news(ledger, since, run.id, mailing.market, when))
    # A quiet recovery counts, so that a relapse needs attention.
    return [
        address
        for address in addresses
        if is_news(last_served(ledger, (mailing.market, address), run, skipped=when == "attention"))
    ]


def by_last_report(
    ledger: Ledger, run: Run, mailing: Mailing, addresses: Sequence[str]
) -> dict[int | None, list[str]]:
    """The readers, under the run whose report each was last sent."""
    readers: dict[int | None, list[str]] = {}
    for address in addresses:
        readers.setdefault(last_served(ledger, (mailing.market, address), run), []).append(address)
    return readers
