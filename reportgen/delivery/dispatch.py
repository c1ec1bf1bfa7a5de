"""Mail a run: each edition to its own people, and to none of them twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Event, Lock
from typing import Literal

from reportgen.delivery import news
from reportgen.delivery.letters import enclosures, write_letter
from reportgen.delivery.message import Audience, seal
from reportgen.delivery.outcomes import Dispatch, Receipts
from reportgen.delivery.settings import courier_for, email_of
from reportgen.delivery.transport import Envelope
from reportgen.editions import PDF
from reportgen.errors import InputError, did_you_mean
from reportgen.ledger.database import Ledger, has_ledger
from reportgen.ledger.deliveries import standing
from reportgen.ledger.records import Delivery, Run, Written
from reportgen.ledger.runs import editions_of, list_runs
from reportgen.results import Overview
from reportgen.study import Study
from reportgen.study.mail import Email, mailboxes

# due: what a run or a tick may do unasked, which heeds `email.when` and retries no final answer.
# lacking: everyone who is known not to have the report. all: everyone.
Reach = Literal["due", "lacking", "all"]

DRAFTS = "drafts"
# Studies are ticked in threads, and matplotlib's settings are global.
_DRAWING = Lock()


@dataclass(frozen=True, kw_only=True)
class Mailing:
    """One list of people. A market without a report has no `edition`."""

    market: str | None
    audience: Audience
    edition: Written | None


def require_runs(study: Study) -> None:
    """Refuse a study that has nothing to mail, before a ledger is made for it."""
    if not has_ledger(study.home):
        raise InputError(f"{study.file} has not run yet. Use `reportgen run --send`.")


def latest_run(ledger: Ledger, study: Study) -> Run:
    """The run that `send` mails. An older report never stands in for a failed one."""
    for run in list_runs(ledger, study.home, limit=1):
        if run.outcome not in ("done", "partial"):
            ending = f"failed: {run.error}" if run.error else "was interrupted."
            raise InputError(f"nothing is mailed, because the latest run {ending}")
        if not any(PDF in edition.hashes for edition in editions_of(ledger, run.id)):
            raise InputError("nothing is mailed, because the latest run wrote no PDF.")
        return run
    raise InputError(f"{study.file} has not run yet. Use `reportgen run --send`.")


def deliver(study: Study, ledger: Ledger, run: Run, *, reach: Reach, stop: Event) -> Dispatch:
    """Send a run's editions, and record every outcome. The caller holds the run lock."""
    email, known = email_of(study), standing(ledger, run)
    earlier: list[Delivery] = []
    owed: list[tuple[Mailing, list[str]]] = []
    for mailing in _mailings(ledger, run, email):
        stands = {a: known.get((mailing.market, a.lower())) for a in mailing.audience.addresses}
        addresses = [address for address, last in stands.items() if _is_owed(last, reach)]
        earlier += [last for last in stands.values() if last and not _is_owed(last, reach)]
        if addresses:
            owed.append((mailing, addresses))
            if mailing.edition:
                enclosures(run, mailing.edition, email)
    if not owed:
        return Dispatch(earlier=tuple(earlier))
    courier = courier_for(study, stop)
    new: list[Delivery] = []
    for mailing, addresses in owed:
        if stop.is_set():
            break
        receipts = Receipts(ledger, run.id, mailing.market)
        if mailing.edition is None:
            _account_for_absence(ledger, run, mailing, addresses, receipts)
        elif envelope := _prepare(ledger, run, email, mailing, addresses, reach, receipts):
            receipts.message_id = envelope.message_id
            courier.carry(envelope, receipts)
        new += receipts.last.values()
    return Dispatch(new=tuple(new), earlier=tuple(earlier))


def write_drafts(study: Study, ledger: Ledger, run: Run) -> dict[Path, Envelope]:
    """Write each message as an .eml file. Nothing is sent or recorded.

    They name the recipients, so they stay out of the report's folder, which may be published.
    """
    email, drafts = email_of(study), {}
    for path in (study.home / DRAFTS).rglob("message.eml"):
        path.unlink()
    for mailing in _mailings(ledger, run, email):
        if mailing.edition:
            envelope = _envelope(ledger, run, email, mailing, mailing.audience.addresses, None)
            path = study.home / DRAFTS / mailing.edition.folder / "message.eml"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(envelope.content)
            drafts[path] = envelope
    return drafts


def _mailings(ledger: Ledger, run: Run, email: Email) -> Iterator[Mailing]:
    editions = {edition.market: edition for edition in editions_of(ledger, run.id)}
    own = Audience(to=mailboxes(email.to), cc=mailboxes(email.cc), bcc=mailboxes(email.bcc))
    audiences: dict[str | None, Audience] = {None: own}
    audiences |= {name: Audience(to=mailboxes(people)) for name, people in email.markets.items()}
    for market, audience in audiences.items():
        edition = editions.get(market)
        if audience.addresses and (edition is None or PDF in edition.hashes):
            yield Mailing(market=market, audience=audience, edition=edition)


def _is_owed(last: Delivery | None, reach: Reach) -> bool:
    if last is None or reach == "all" or last.outcome == "deferred":
        return True
    return reach == "lacking" and last.outcome not in ("sent", "unknown")


def _account_for_absence(
    ledger: Ledger, run: Run, mailing: Mailing, addresses: Sequence[str], receipts: Receipts
) -> None:
    overview, name = news.stored(ledger, run.id, None), mailing.market or ""
    if not isinstance(overview, Overview):
        receipts(addresses, "failed", "this run was not split into markets")
    elif any(market.name == name for market in overview.too_small):
        receipts(addresses, "skipped", "the market is too small to model")
    # A failed market's readers stay owed, for the attempt that succeeds.
    elif not any(market.name == name for market in overview.failed):
        names = [m.name for m in overview.markets] + [m.name for m in overview.too_small]
        detail = f'the table has no market "{name}".{did_you_mean(name, names)}'
        receipts(addresses, "failed", detail)


def _prepare(
    ledger: Ledger,
    run: Run,
    email: Email,
    mailing: Mailing,
    addresses: Sequence[str],
    reach: Reach,
    receipts: Receipts,
) -> Envelope | None:
    """The message for those who should get it, having recorded those who should not."""
    since = None
    if reach == "due" and (when := email.when) != "always":
        bases = {a: news.baseline(ledger, mailing.market, a, when) for a in addresses}
        is_news = cache(lambda base: news.is_news(ledger, base, run.id, mailing.market, when))
        receipts([a for a in addresses if not is_news(bases[a])], "skipped", news.REASONS[when])
        addresses = [address for address in addresses if is_news(bases[address])]
        since = min(filter(None, (bases[address] for address in addresses)), default=None)
    if not addresses:
        return None
    try:
        return _envelope(ledger, run, email, mailing, addresses, since)
    except InputError as error:
        receipts(addresses, "failed", str(error))
        return None


def _envelope(
    ledger: Ledger,
    run: Run,
    email: Email,
    mailing: Mailing,
    addresses: Sequence[str],
    since: int | None,
) -> Envelope:
    """Write and address the letter. With `since`, it tells what changed since that run."""
    results = news.retold(ledger, since, run.id, mailing.market)
    if results is None or mailing.edition is None:
        raise InputError(f"the results of run {run.id} cannot be read. Run the study again.")
    markets = (
        news.compared_markets(ledger, since, run.id, results)
        if isinstance(results, Overview)
        else []
    )
    with _DRAWING:
        letter = write_letter(results, enclosures(run, mailing.edition, email), email, markets)
    return seal(letter, email, mailing.audience, addresses)
