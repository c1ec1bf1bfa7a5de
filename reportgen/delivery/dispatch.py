"""Mail a run: each edition to its own people, and to none of them twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event

from msgspec import Struct

from reportgen.delivery import news
from reportgen.delivery.letters import Contents, enclosures, plain_letter, sealed, sheets_of
from reportgen.delivery.mailings import (
    Mailing,
    Reach,
    by_last_report,
    mailings_of,
    still_owed,
    with_news,
)
from reportgen.delivery.message import batches, seal
from reportgen.delivery.outcomes import Dispatch, Receipts
from reportgen.delivery.settings import courier_for, email_of
from reportgen.delivery.transport import Envelope
from reportgen.editions import PDF
from reportgen.errors import InputError, did_you_mean
from reportgen.ledger.baselines import stored
from reportgen.ledger.database import Ledger, has_ledger
from reportgen.ledger.deliveries import last_served, standing
from reportgen.ledger.records import Delivery, Run, Written
from reportgen.ledger.runs import editions_of, list_runs
from reportgen.results import Overview
from reportgen.spelling import label_key
from reportgen.study import Study
from reportgen.study.mail import Email

DRAFTS = "drafts"


class _Post(Struct, frozen=True):
    """What every message of one run draws on."""

    ledger: Ledger
    run: Run
    email: Email
    editions: list[Written]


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
        if study.email and study.email.has_readers:
            editions = editions_of(ledger, run.id)
            if not any(PDF in edition.hashes for edition in editions):
                raise InputError("nothing is mailed, because the latest run wrote no PDF.")
        return run
    raise InputError(f"{study.file} has not run yet. Use `reportgen run --send`.")


def deliver(study: Study, ledger: Ledger, run: Run, *, reach: Reach, stop: Event) -> Dispatch:
    """Send the editions that are not held, and record every outcome. The caller holds the lock."""
    post = _Post(ledger, run, email_of(study), editions_of(ledger, run.id))
    known = standing(ledger, run)
    earlier: list[Delivery] = []
    owed: list[tuple[Mailing, list[str]]] = []
    for mailing in mailings_of(post.editions, post.email):
        addresses, settled = still_owed(mailing, known, reach)
        earlier += settled
        if addresses and not mailing.held:
            owed.append((mailing, addresses))
            if mailing.edition:
                enclosures(run, mailing.edition, post.email)
    if not owed:
        return Dispatch(earlier=tuple(earlier))
    courier = courier_for(study, stop)
    new: list[Delivery] = []
    for mailing, addresses in owed:
        if stop.is_set():
            break
        receipts = Receipts(ledger, run.id, mailing.market)
        for envelope in _prepare(post, mailing, addresses, reach, receipts):
            if stop.is_set():
                break
            receipts.message_id = envelope.message_id
            courier.carry(envelope, receipts)
        new += receipts.last.values()
    return Dispatch(new=tuple(new), earlier=tuple(earlier))


def write_drafts(study: Study, ledger: Ledger, run: Run, *, reach: Reach) -> dict[Path, list[str]]:
    """Write each message as an .eml file, and say who would get it. Nothing is sent or recorded.

    They name the recipients, so they stay out of the report's folder, which may be published.
    """
    post = _Post(ledger, run, email_of(study), editions_of(ledger, run.id))
    known, drafts = standing(ledger, run), {}
    for path in (study.home / DRAFTS).rglob("message*.eml"):
        path.unlink()
    for mailing in mailings_of(post.editions, post.email):
        if mailing.edition is None:
            continue
        owed = [] if mailing.held and reach == "due" else still_owed(mailing, known, reach)[0]
        readers = with_news(ledger, run, post.email, mailing, owed, reach)
        envelopes = _reports(post, mailing, readers or mailing.audience.addresses[:1])
        for number, envelope in enumerate(envelopes, 1):
            name = "message.eml" if number == 1 else f"message-{number}.eml"
            path = study.home / DRAFTS / mailing.edition.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(envelope.content)
            drafts[path] = list(envelope.recipients) if readers else []
    return drafts


def _prepare(
    post: _Post, mailing: Mailing, addresses: Sequence[str], reach: Reach, receipts: Receipts
) -> Iterator[Envelope]:
    """The messages for those who should get one, having recorded those who should not."""
    try:
        if mailing.edition is None:
            yield from _absences(post, mailing, addresses, receipts)
            return
        readers = with_news(post.ledger, post.run, post.email, mailing, addresses, reach)
        if (when := post.email.when) != "always":
            receipts([a for a in addresses if a not in readers], "skipped", news.REASONS[when])
        yield from _reports(post, mailing, readers)
    except InputError as error:
        receipts.message_id = None
        receipts([a for a in addresses if a not in receipts.last], "failed", str(error))


def _reports(post: _Post, mailing: Mailing, addresses: Sequence[str]) -> Iterator[Envelope]:
    """Readers who last had different reports get different letters."""
    ledger, run, edition = post.ledger, post.run, mailing.edition
    for since, readers in by_last_report(ledger, run, mailing, addresses).items():
        results = news.retold(ledger, since, run.id, mailing.market)
        if results is None or edition is None:
            raise InputError(f"the results of run {run.id} cannot be read. Run the study again.")
        markets = (
            news.compared_markets(ledger, since, run.id, results)
            if isinstance(results, Overview)
            else []
        )
        shared = post.editions if mailing.market is None else [edition]
        contents = Contents(
            results=results,
            files=enclosures(run, edition, post.email),
            markets=markets,
            sheets=sheets_of(run, shared) if post.email.attach_sheets else (),
            alarm=edition.alarm,
        )
        yield from sealed(contents, post.email, mailing.audience, readers)


def _absences(
    post: _Post, mailing: Mailing, addresses: Sequence[str], receipts: Receipts
) -> Iterator[Envelope]:
    """Tell a market's readers, once, that it has dropped out, and account for the others."""
    ledger, run, name = post.ledger, post.run, mailing.market or ""
    overview = stored(ledger, run.id, None)
    if not isinstance(overview, Overview):
        receipts(addresses, "failed", "this run was not split into markets")
        return
    # A failed market's readers stay owed, for the attempt that succeeds.
    if label_key(name) in {label_key(market.name) for market in overview.failed}:
        return
    small = next((m for m in overview.too_small if label_key(m.name) == label_key(name)), None)
    reports = {a: last_served(ledger, (name, a), run) for a in addresses}
    untold = [
        address
        for address, report in reports.items()
        if report and report == last_served(ledger, (name, address), run, notices=True)
    ]
    others = [address for address in addresses if address not in untold]
    if small:
        receipts(others, "skipped", "the market is too small to model")
    elif any(reports.values()):
        receipts(others, "skipped", "the market is no longer in the table")
    else:
        names = [m.name for m in overview.markets] + [m.name for m in overview.too_small]
        receipts(others, "failed", f'the table has no market "{name}".{did_you_mean(name, names)}')
    for audience, batch in batches(mailing.audience, untold):
        letter = plain_letter(overview, "dropped.txt.j2", market=name, small=small)
        yield seal(letter, post.email, audience, batch)
