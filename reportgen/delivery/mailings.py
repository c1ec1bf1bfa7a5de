"""Who is to get which edition of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from reportgen.delivery import news
from reportgen.delivery.message import Audience
from reportgen.editions import PDF
from reportgen.ledger.database import Ledger
from reportgen.ledger.deliveries import Reader
from reportgen.ledger.records import Delivery, Run, Written
from reportgen.ledger.runs import editions_of
from reportgen.spelling import label_key
from reportgen.study.mail import Email, mailboxes

# due: what a run or a tick may do unasked, which heeds `email.when` and retries no final answer.
# lacking: everyone who is known not to have the report. all: everyone.
Reach = Literal["due", "lacking", "all"]


@dataclass(frozen=True, kw_only=True)
class Mailing:
    """One list of people. A market without a report has no `edition`."""

    market: str | None
    audience: Audience
    edition: Written | None


def mailings_of(ledger: Ledger, run: Run, email: Email) -> Iterator[Mailing]:
    """The study's own list, then each market's under the name that the table gives it."""
    editions = {edition.market: edition for edition in editions_of(ledger, run.id)}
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
            yield Mailing(market=market, audience=audience, edition=edition)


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
) -> tuple[list[str], int | None]:
    """Those whom `email.when` lets the mail reach, and the oldest run that any of them knows."""
    if reach != "due" or (when := email.when) == "always":
        return list(addresses), None
    bases = {a: news.baseline(ledger, mailing.market, a, when) for a in addresses}
    is_news = cache(lambda base: news.is_news(ledger, base, run.id, mailing.market, when))
    readers = [address for address in addresses if is_news(bases[address])]
    return readers, min(filter(None, map(bases.get, readers)), default=None)
