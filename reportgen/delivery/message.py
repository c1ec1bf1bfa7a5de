"""Turn a letter into the bytes of a mail."""

import re
from collections.abc import Iterator, Sequence
from email.header import Header
from email.mime.application import MIMEApplication
from email.mime.base import MIMEBase
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.policy import compat32
from email.utils import formataddr, formatdate, make_msgid
from urllib.parse import quote

from msgspec import Struct

from reportgen.delivery.transport import Envelope
from reportgen.study.mail import Email, Mailbox, mailboxes

# Longer subjects are cut by mail programs anyway, and one long word must fit a header's line.
MAX_SUBJECT = 250
# Amazon SES refuses a message with more, for all of them.
MAX_RECIPIENTS = 50
# RFC 2047's limit on a line that holds encoded words.
LINE = 76


class Attachment(Struct, frozen=True, kw_only=True):
    """A file or a picture, under the name that the reader sees."""

    name: str
    media_type: str
    content: bytes


def content_id(name: str) -> str:
    """What follows `cid:` where the HTML shows the picture of this name."""
    return f"{name.partition('.')[0]}@reportgen"


class Letter(Struct, frozen=True, kw_only=True):
    """What a mail says. The `pictures` show within the HTML."""

    subject: str
    text: str
    html: str | None = None
    pictures: tuple[Attachment, ...] = ()
    attachments: tuple[Attachment, ...] = ()


class Audience(Struct, frozen=True, kw_only=True):
    """Those whom one mail is for."""

    to: tuple[Mailbox, ...]
    cc: tuple[Mailbox, ...] = ()
    bcc: tuple[Mailbox, ...] = ()

    @property
    def addresses(self) -> list[str]:
        """Each address once, however often and in whatever case it is listed."""
        unique: dict[str, str] = {}
        for mailbox in (*self.to, *self.cc, *self.bcc):
            unique.setdefault(mailbox.address.lower(), mailbox.address)
        return list(unique.values())

    def among(self, addresses: Sequence[str]) -> Audience:
        """Only these people, each in the first list that has them."""
        wanted = dict.fromkeys(map(str.lower, addresses), True)
        to, cc, bcc = (
            tuple(person for person in people if wanted.pop(person.address.lower(), False))
            for people in (self.to, self.cc, self.bcc)
        )
        return Audience(to=to, cc=cc, bcc=bcc)


def batches(audience: Audience, recipients: Sequence[str]) -> Iterator[tuple[Audience, list[str]]]:
    """The recipients of each message, with those whom its headers name.

    A server may count the headers too, so a long list's messages name only their own people.
    """
    for start in range(0, len(recipients), MAX_RECIPIENTS):
        batch = list(recipients[start : start + MAX_RECIPIENTS])
        yield audience.among(batch) if audience.addresses[MAX_RECIPIENTS:] else audience, batch


def seal(
    letter: Letter,
    email: Email,
    audience: Audience,
    recipients: Sequence[str],
    message_id: str | None = None,
) -> Envelope:
    """Address a letter to the whole audience, for carrying to `recipients` among them.

    This uses the older MIME classes on purpose. `EmailMessage` decodes text that looks like an
    encoded word, and some Python releases then write a line break hidden in it into the header.
    """
    (sender,) = mailboxes(email.sender)
    message = _body(letter)
    message["From"] = _listed([sender])
    message["To"] = _listed(audience.to) or "undisclosed-recipients:;"
    for name, people in (("Cc", audience.cc), ("Reply-To", mailboxes(email.reply_to))):
        if people:
            message[name] = _listed(people)
    message["Subject"] = _subject(letter.subject)
    message["Date"] = formatdate(localtime=True)
    message_id = message_id or make_msgid(domain=sender.address.rpartition("@")[2])
    message["Message-ID"] = message_id
    # Keeps out-of-office replies away (RFC 3834).
    message["Auto-Submitted"] = "auto-generated"
    # Headers are folded above. Folding them again could split a name or an id.
    content = message.as_bytes(policy=compat32.clone(linesep="\r\n", max_line_length=998))
    return Envelope(
        sender=sender.address, recipients=tuple(recipients), content=content, message_id=message_id
    )


def _listed(people: Sequence[Mailbox]) -> str:
    return ",\n ".join(map(_named, people))


def _named(person: Mailbox) -> str:
    if person.name.isascii() and "=?" not in person.name:
        return formataddr((person.name, person.address))
    # Room is left for the longest header name that comes before it.
    name = Header(person.name, "utf-8", header_name="Reply-To").encode(maxlinelen=LINE)
    return f"{name}\n <{person.address}>"


def _subject(text: str) -> str:
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
    if len(line) > MAX_SUBJECT:
        line = line[: MAX_SUBJECT - 1] + "…"
    if line.isascii() and "=?" not in line:
        return line
    return Header(line, "utf-8", header_name="Subject").encode(maxlinelen=LINE)


def _body(letter: Letter) -> MIMEBase:
    body: MIMEBase = MIMEText(letter.text, "plain", "utf-8")
    if letter.html:
        page: MIMEBase = MIMEText(letter.html, "html", "utf-8")
        if letter.pictures:
            pictures = (_part(picture, "inline") for picture in letter.pictures)
            page = MIMEMultipart("related", _subparts=[page, *pictures], type="text/html")
        body = MIMEMultipart("alternative", _subparts=[body, page])
    if letter.attachments:
        files = (_part(attachment, "attachment") for attachment in letter.attachments)
        body = MIMEMultipart("mixed", _subparts=[body, *files])
    return body


def _part(attachment: Attachment, disposition: str) -> MIMEBase:
    part = MIMEApplication(attachment.content)
    part.replace_header("Content-Type", attachment.media_type)
    part["Content-Disposition"] = f"{disposition};\n {_file_name(attachment.name)}"
    if disposition == "inline":
        part["Content-ID"] = f"<{content_id(attachment.name)}>"
    return part


def _file_name(name: str) -> str:
    """The parameter that names a file, in RFC 2231's pieces unless it is short and plain."""
    if re.fullmatch(r"[\w .-]{1,64}", name, re.ASCII):
        return f'filename="{name}"'
    # Some readers decode each piece alone, so no character is split.
    pieces = ["utf-8''"]
    for character in (quote(each, safe="") for each in name):
        if len(pieces[-1] + character) > 58:
            pieces.append("")
        pieces[-1] += character
    return ";\n ".join(f"filename*{number}*={piece}" for number, piece in enumerate(pieces))
