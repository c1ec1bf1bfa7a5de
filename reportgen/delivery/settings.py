"""Check that a study can be mailed, without opening a connection."""

from threading import Event

from reportgen.delivery.connection import tls_context
from reportgen.delivery.transport import Courier
from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.study.mail import Email


def email_of(study: Study) -> Email:
    """The `[email]` table of a study that is to be mailed."""
    if study.file is None:
        raise InputError(
            "mailing needs a study file with [email] and [smtp]. `reportgen init` writes one."
        )
    if study.email is None or not study.email.has_readers:
        raise InputError(f"{study.file} names nobody to mail. Add [email] with from and to.")
    return study.email


def check_mail(study: Study, *, dry_run: bool = False) -> None:
    """Refuse, before the analysis, a run whose report could never be mailed."""
    email = email_of(study)
    if "pdf" not in study.report.formats:
        raise InputError('the mail carries the PDF, so the formats must include "pdf".')
    if email.markets and not study.data.split_by:
        raise InputError(f"{study.file}: [email.markets] needs data.split_by.")
    if not dry_run:
        courier_for(study, Event())


def courier_for(study: Study, stop: Event) -> Courier:
    """A courier with the password as it is now. A token may not outlast the analysis."""
    if study.smtp is None:
        raise InputError(f'{study.file} has no [smtp]. Add one with host = "smtp.example.com".')
    if study.smtp.ca_file:
        tls_context(study.smtp)
    password = study.smtp.read_password("smtp", study.file.parent if study.file else None)
    return Courier(smtp=study.smtp, password=password, stop=stop)
