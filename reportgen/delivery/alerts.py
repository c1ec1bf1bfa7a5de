"""Tell `email.on_failure`, and nobody else, that a slot was given up or a report is held."""

from threading import Event

lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from reportgen.delivery.message import Audience, Letter, batches, seal
from reportgen.delivery.outcomes import Dispatch, Receipts
from reportgen.delivery.settings import courier_for
from reportgen.errors import InputError
from reportgen.ledger.database import Ledger
from reportgen.ledger.deliveries import standing
from reportgen.ledger.records import Run
from reportgen.ledger.runs import editions_of
from reportgen.study import Study
from reportgen.study.mail import mailboxes


def send_alert(
    study: Study, ledger: Ledger, run: Run, stop: Event, *, cause: str, when: str, attempts: int = 1
) -> Dispatch:
    """Mail the cause to each address that has not had its one alert for this run or its slot."""
    if study.email is None:
        return Dispatch()
    audience, known = Audience(to=mailboxes(study.email.on_failure)), standing(ledger, run, "alert")
    told = {address for (_, address), last in known.items() if last.outcome != "deferred"}
    owed = [address for address in audience.addresses if address.lower() not in told]
    if not owed:
        return Dispatch()
    reached = sum(delivery.outcome == "sent" for delivery in standing(ledger, run).values())
    folder = run.folder if run.outcome in ("done", "partial") else None
    held = folder is not None and editions_of(ledger, run.id)[0].held
    letter = _letter(
        study=study,
        cause=cause,
        when=when,
        attempts=attempts,
        folder=folder,
        reached=reached,
        held=held,
    )
    receipts = Receipts(ledger, run.id, kind="alert")
    try:
        courier = courier_for(study, stop)
    except InputError as error:
        # A password that is out of reach now may be back by the next try.
        receipts(owed, "deferred", str(error))
    else:
        for named, batch in batches(audience, owed):
            envelope = seal(letter, study.email, named, batch)
            receipts.message_id = envelope.message_id
            courier.carry(envelope, receipts)
    return Dispatch(new=tuple(receipts.last.values()))


def _letter(**facts: object) -> Letter:
    """Only the built-in templates, since a broken one of the user's may be the failure."""
    templates = Environment(
        loader=PackageLoader("reportgen.templates", "email"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    subject, _, text = templates.get_template("alert.txt.j2").render(facts).partition("\n\n")
    return Letter(subject=subject, text=text)
