"""Mail a run: each edition to its own people, and to none of them twice."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event, Lock

from reportgen.delivery import news
from reportgen.delivery.letters import enclosures, write_letter
from reportgen.delivery.mailings import Mailing, Reach, mailings_of, still_owed, with_news
from reportgen.delivery.message import seal
from reportgen.delivery.outcomes import Dispatch, Receipts
from reportgen.delivery.settings import courier_for, email_of
from reportgen.delivery.transport import Envelope
from reportgen.editions import PDF
from reportgen.errors import InputError, did_you_mean
from reportgen.ledger.database import Ledger, has_ledger
from reportgen.ledger.deliveries import standing
from reportgen.ledger.records import Delivery, Run
from reportgen.ledger.runs import editions_of, list_runs
from reportgen.results import Overview
from reportgen.spelling import label_key
from reportgen.study import Study
from reportgen.study.mail import Email

DRAFTS = "drafts"
# Studies are ticked in threads, and matplotlib's settings are global.
_DRAWING = Lock()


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
    for mailing in mailings_of(ledger, run, email):
        addresses, settled = still_owed(mailing, known, reach)
        earlier += settled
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


def write_drafts(study: Study, ledger: Ledger, run: Run, *, reach: Reach) -> dict[Path, list[str]]:
    """Write each message as an .eml file, and say who would get it. Nothing is sent or recorded.

    They name the recipients, so they stay out of the report's folder, which may be published.
    """
    email, known, drafts = email_of(study), standing(ledger, run), {}
    for path in (study.home / DRAFTS).rglob("message.eml"):
        path.unlink()
    for mailing in mailings_of(ledger, run, email):
        if mailing.edition:
            owed = still_owed(mailing, known, reach)[0]
            addresses, since = with_news(ledger, run, email, mailing, owed, reach)
            envelope = _envelope(ledger, run, email, mailing, addresses, since)
            path = study.home / DRAFTS / mailing.edition.folder / "message.eml"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(envelope.content)
            drafts[path] = addresses
    return drafts


def _account_for_absence(
    ledger: Ledger, run: Run, mailing: Mailing, addresses: Sequence[str], receipts: Receipts
) -> None:
    overview, name = news.stored(ledger, run.id, None), mailing.market or ""
    if not isinstance(overview, Overview):
        receipts(addresses, "failed", "this run was not split into markets")
    elif label_key(name) in {label_key(market.name) for market in overview.too_small}:
        receipts(addresses, "skipped", "the market is too small to model")
    # A failed market's readers stay owed, for the attempt that succeeds.
    elif label_key(name) not in {label_key(market.name) for market in overview.failed}:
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
    readers, since = with_news(ledger, run, email, mailing, addresses, reach)
    if email.when != "always":
        receipts([a for a in addresses if a not in readers], "skipped", news.REASONS[email.when])
    if not readers:
        return None
    try:
        return _envelope(ledger, run, email, mailing, readers, since)
    except InputError as error:
        receipts(readers, "failed", str(error))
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
