"""Tell `email.on_failure`, and nobody else, that a scheduled slot was given up."""

from threading import Event

from reportgen.delivery.message import Audience, Letter, seal
from reportgen.delivery.outcomes import Dispatch, Receipts
from reportgen.delivery.settings import courier_for
from reportgen.errors import InputError
from reportgen.ledger.database import Ledger
from reportgen.ledger.deliveries import standing
from reportgen.ledger.records import Slot
from reportgen.ledger.runs import list_runs
from reportgen.study import Study
from reportgen.study.mail import mailboxes


def send_alert(study: Study, ledger: Ledger, slot: Slot, when: str, stop: Event) -> Dispatch:
    """Mail the cause to each address that has not had its one alert for this slot."""
    if study.email is None:
        return Dispatch()
    (run,) = list_runs(ledger, study.home, slot=slot.time, limit=1)
    audience, known = Audience(to=mailboxes(study.email.on_failure)), standing(ledger, run, "alert")
    told = {address for (_, address), last in known.items() if last.outcome != "deferred"}
    owed = [address for address in audience.addresses if address.lower() not in told]
    if not owed:
        return Dispatch()
    reached = sum(delivery.outcome == "sent" for delivery in standing(ledger, run).values())
    folder = run.folder if run.outcome in ("done", "partial") else None
    letter = _letter(study=study, slot=slot, when=when, folder=folder, reached=reached)
    envelope = seal(letter, study.email, audience, owed)
    receipts = Receipts(ledger, run.id, kind="alert")
    receipts.message_id = envelope.message_id
    try:
        courier_for(study, stop).carry(envelope, receipts)
    except InputError as error:
        # A password that is out of reach now may be back by the next try.
        receipts(owed, "deferred", str(error))
    return Dispatch(new=tuple(receipts.last.values()))


def _letter(**facts: object) -> Letter:
    """Only the built-in templates, since a broken one of the user's may be the failure."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("reportgen.templates", "email"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    subject, _, text = templates.get_template("alert.txt.j2").render(facts).partition("\n\n")
    return Letter(subject=subject, text=text)
