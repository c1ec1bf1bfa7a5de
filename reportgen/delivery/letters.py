"""Write the letter that carries one edition."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reportgen.delivery.message import Attachment, Audience, Letter, batches, content_id, seal
from reportgen.delivery.transport import Envelope
from reportgen.editions import PDF, PREDICTIONS, digest, sheets_among
from reportgen.errors import InputError
from reportgen.ledger.records import Run, Written
from reportgen.results import Overview, Results
from reportgen.study.mail import Email
lazy from reportgen.render.charts import email_png
lazy from reportgen.render.templates import Templates

MEDIA_TYPES = {PDF: "application/pdf", PREDICTIONS: "text/csv"}
# In bytes of UTF-8. With the date and the ending it stays well below any file system's 255.
MAX_STEM = 120
# Whatever our own server takes, a reader's may refuse more: Outlook stops at 20 MB.
MAX_BYTES = 20_000_000
# Bounds on a part's headers, besides its name, and on the sentence about the sheets.
PART_BYTES, NOTE_BYTES = 300, 2000


class Sheet(Struct, frozen=True, kw_only=True):
    """A client's sheet on disk, and the name that it is attached under."""

    name: str
    path: Path
    sha256: str


class Contents(Struct, frozen=True, kw_only=True):
    """What goes into a letter. An overview also tells what changed in `markets`."""

    results: Results | Overview
    files: dict[str, bytes]
    markets: Sequence[Results] = ()
    sheets: Sequence[Sheet] = ()
    alarm: str | None = None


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
        if digest(files[name]) != edition.hashes[name]:
            raise InputError(
                f"{path} has changed since run {run.id} wrote it, so it is not mailed. "
                "Run the study again."
            )
    return files


def sheets_of(run: Run, editions: Sequence[Written]) -> list[Sheet]:
    """These editions' sheets. Those of several markets have the market in their names."""
    return [
        Sheet(
            name=f"{edition.folder} - " * bool(editions[1:]) + name.rpartition("/")[2],
            path=Path(run.folder or "", edition.folder, name),
            sha256=edition.hashes[name],
        )
        for edition in editions
        for name in sheets_among(edition.hashes)
    ]


def sealed(
    contents: Contents, email: Email, audience: Audience, recipients: Sequence[str]
) -> Iterator[Envelope]:
    """The messages that carry a letter, each with as many sheets as its server will take."""
    sheets = _attachments(contents.sheets)

    @cache
    def letter(count: int) -> Letter:
        return write_letter(contents, email, sheets[:count])

    def within(bare: Envelope, named: Audience, limit: int) -> bytes:
        room = limit - len(bare.content) - NOTE_BYTES
        count = sum(size <= room for size in accumulate(map(_size_in_mail, sheets)))
        return seal(letter(count), email, named, bare.recipients, bare.message_id).content

    for named, batch in batches(audience, recipients):
        envelope = seal(letter(0), email, named, batch)
        if sheets:
            fitted = partial(within, envelope, named)
            envelope = replace(envelope, content=fitted(MAX_BYTES), within=fitted)
        yield envelope


def plain_letter(results: Results | Overview, template: str, **facts: object) -> Letter:
    """A short letter from a template whose first paragraph is the subject."""
    subject, _, text = Templates(results).render(f"email/{template}", **facts).partition("\n\n")
    return Letter(subject=subject, text=text)


def write_letter(contents: Contents, email: Email, sheets: Sequence[Attachment] = ()) -> Letter:
    """Fill in the templates. `sheets` are those of the contents that go along."""
    results = contents.results
    attachments = tuple(
        Attachment(name=_file_name(results, name), media_type=MEDIA_TYPES[name], content=content)
        for name, content in contents.files.items()
    )
    templates, logo = Templates(results), _logo(results)

    def filled(name: str) -> str:
        return templates.render(
            f"email/{name}",
            subject=email.subject,
            chart=f"cid:{content_id('chart')}",
            logo=logo and f"cid:{content_id(logo.name)}",
            attachments=[attachment.name for attachment in attachments],
            sheets=len(sheets),
            sheets_left_out=len(contents.sheets) - len(sheets),
            alarm=contents.alarm,
            compared=contents.markets,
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
        attachments=(*attachments, *sheets),
    )


def _attachments(sheets: Sequence[Sheet]) -> list[Attachment]:
    """As many as any mail could hold. One that was since edited or removed is left out."""
    found, size = [], 0
    for sheet in sheets:
        with suppress(OSError):
            if digest(content := sheet.path.read_bytes()) == sheet.sha256:
                found.append(
                    Attachment(name=sheet.name, media_type=MEDIA_TYPES[PDF], content=content)
                )
                size += len(content)
        if size > MAX_BYTES:
            break
    return found


def _size_in_mail(attachment: Attachment) -> int:
    """Base64 puts 57 bytes on a line of 78, and a name's byte takes at most 5 in its header."""
    lines = len(attachment.content) // 57 + 1
    return 78 * lines + 5 * len(attachment.name.encode()) + PART_BYTES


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
