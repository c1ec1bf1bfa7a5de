"""Write the letter that carries one edition."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from reportgen.delivery.message import Attachment, Letter, content_id
from reportgen.editions import PDF, PREDICTIONS
from reportgen.errors import InputError
from reportgen.ledger.records import Run, Written
from reportgen.results import Overview, Results
from reportgen.study.mail import Email

MEDIA_TYPES = {PDF: "application/pdf", PREDICTIONS: "text/csv"}
# In bytes of UTF-8. With the date and the ending it stays well below any file system's 255.
MAX_STEM = 120


def enclosures(run: Run, edition: Written, email: Email) -> dict[str, bytes]:
    """The files to attach, which must be the very ones that the run wrote."""
    names = [PDF, PREDICTIONS] if email.attach_predictions else [PDF]
    files = {}
    for name in (name for name in names if name in edition.hashes):
        path = Path(run.folder or "", edition.folder, name)
        try:
            files[name] = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"cannot read {path}: {error.strerror}. Run the study again."
            ) from None
        if hashlib.sha256(files[name]).hexdigest() != edition.hashes[name]:
            raise InputError(
                f"{path} has changed since run {run.id} wrote it, so it is not mailed. "
                "Run the study again."
            )
    return files


def write_letter(
    results: Results | Overview,
    files: dict[str, bytes],
    email: Email,
    markets: Sequence[Results] = (),
) -> Letter:
    """Fill in the templates. An overview also tells what changed in `markets`."""
    from reportgen.render.charts import email_png
    from reportgen.render.templates import Templates

    attachments = tuple(
        Attachment(name=_file_name(results, name), media_type=MEDIA_TYPES[name], content=content)
        for name, content in files.items()
    )
    templates, logo = Templates(results), _logo(results)

    def filled(name: str) -> str:
        return templates.render(
            f"email/{name}",
            subject=email.subject,
            chart=f"cid:{content_id('chart')}",
            logo=logo and f"cid:{content_id(logo.name)}",
            attachments=[attachment.name for attachment in attachments],
            compared=markets,
            is_overview=isinstance(results, Overview),
        )

    html = filled("message.html.j2")
    pictures = [logo] if logo and content_id(logo.name) in html else []
    if content_id("chart") in html:
        chart = Attachment(name="chart.png", media_type="image/png", content=email_png(results))
        pictures.append(chart)
    return Letter(
        subject=filled("subject.txt.j2"),
        text=filled("message.txt.j2"),
        html=html,
        pictures=tuple(pictures),
        attachments=attachments,
    )


def _logo(results: Results | Overview) -> Attachment | None:
    """The study's logo, unless it is an SVG, which Gmail does not show."""
    found = re.fullmatch(r"data:image/(png|jpeg);base64,(.*)", results.presentation.logo or "")
    if found is None:
        return None
    kind, content = found[1], base64.b64decode(found[2])
    return Attachment(name=f"logo.{kind}", media_type=f"image/{kind}", content=content)


def _file_name(results: Results | Overview, name: str) -> str:
    """Such as Boston-home-prices-2030-01-07.pdf, in the title's own script."""
    printable = "".join(c if c.isprintable() else " " for c in results.title)
    stem = re.sub(r"[^0-9A-Za-z\u00c0-\u1fff\u3040-\U0003ffff]+", "-", printable).strip("-")
    stem = stem.encode()[:MAX_STEM].decode(errors="ignore") or "report"
    return f"{stem}-{results.created[:10]}{'.pdf' if name == PDF else f'-{name}'}"
