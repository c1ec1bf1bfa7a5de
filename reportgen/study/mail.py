"""The `[email]` and `[smtp]` tables."""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
lazy import idna

from reportgen.spelling import label_key
from reportgen.study.secrets import WithPassword
from reportgen.study.section import Section

Addresses = str | tuple[str, ...]

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
_ADDRESS = rf"{_ATOM}(\.{_ATOM})*@{_LABEL}(\.{_LABEL})*"
_HOST = r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9A-Fa-f]*(:[0-9A-Fa-f.]*){2,7}"
# RFC 5321's limit on an address. An encoded name of this length still fits a header's line.
MAX_ADDRESS, MAX_NAME = 254, 120
USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class Mailbox(Struct, frozen=True):
    """A name in any script, and an address in ASCII."""

    name: str
    address: str


def mailboxes(addresses: Addresses) -> tuple[Mailbox, ...]:
    """Parse one or more of `jane@example.com` and `Doe, Jane <jane@example.com>`."""
    return tuple(map(_mailbox, (addresses,) if isinstance(addresses, str) else addresses))


def _mailbox(text: str) -> Mailbox:
    # The standard parser would read "Doe, Jane <...>" as two people.
    named = re.fullmatch(r"([^<>]*)<([^<>]*)>", text.strip())
    name, address = (named[1].strip(), named[2].strip()) if named else ("", text.strip())
    if re.search(r"[\x00-\x1f\x7f\x85\u2028\u2029]", text):
        raise ValueError(f"{text!r} holds a line break or another control character")
    if re.search(r"@.*[,;].*@", text):
        raise ValueError(f'"{text}" holds several addresses. Write a list: ["one", "another"]')
    local, _, domain = address.rpartition("@")
    if not local.isascii():
        raise ValueError(f'"{text}" has letters before the @ that many mail servers refuse')
    address = f"{local}@{_ascii_domain(domain)}"
    if not re.fullmatch(_ADDRESS, address) or len(address) > MAX_ADDRESS:
        raise ValueError(f'"{text}" is not an address like "Jane Doe <jane@example.com>"')
    if len(name) > MAX_NAME:
        raise ValueError(f"the name of {address} is longer than {MAX_NAME} characters")
    if quoted := re.fullmatch(r'"(.*)"', name):
        name = re.sub(r"\\(.)", r"\1", quoted[1])
    return Mailbox(name, address)


def _ascii_domain(domain: str) -> str:
    if domain.isascii():
        return domain
    # Python's own codec turns straße.de into strasse.de, which is someone else's.
    try:
        return idna.encode(domain, uts46=True).decode()
    except UnicodeError:
        return domain


class Email(Section, frozen=True, kw_only=True):
    """Who gets the report, and when."""

    sender: str = field(name="from")
    to: Addresses = ()
    cc: Addresses = ()
    bcc: Addresses = ()
    reply_to: Addresses = ()
    subject: str | None = None
    attach_predictions: bool = False
    attach_sheets: bool = False
    when: Literal["always", "changed", "attention"] = "always"
    on_failure: Addresses = ()
    markets: dict[str, Addresses] = {}  # noqa: RUF012 (msgspec copies empty defaults)

    def __post_init__(self) -> None:
        lists: dict[str, Addresses] = {"from": self.sender}
        lists |= {key: getattr(self, key) for key in ("to", "cc", "bcc", "reply_to", "on_failure")}
        lists |= {f'markets."{name}"': people for name, people in self.markets.items()}
        for key, addresses in lists.items():
            try:
                mailboxes(addresses)
            except ValueError as error:
                raise ValueError(f"in {key}, {error}") from None
        if not (self.has_readers or self.on_failure):
            raise ValueError('nobody would get the report. Add to = ["name@example.com"]')
        if self.subject and self.subject.splitlines() != [self.subject]:
            raise ValueError("subject must be one line")

    @property
    def lists(self) -> set[str | None]:
        """The key of each market that has readers, and None if the study has its own."""
        markets = {label_key(name) for name, people in self.markets.items() if people}
        return {*markets, None} if self.to or self.cc or self.bcc else {*markets}

    @property
    def has_readers(self) -> bool:
        """Whether anyone gets reports, and not only word of failures."""
        return bool(self.lists)


class Smtp(WithPassword, frozen=True, kw_only=True):
    """The server that carries it."""

    host: str
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] | None = None
    ca_file: Path | None = None
    username: str | None = None
    auth: Literal["password", "xoauth2"] = "password"
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 30
    retries: Annotated[int, Meta(ge=0, le=10)] = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(_HOST, self.host):
            raise ValueError('host must be a bare name like "smtp.example.com", with no port')
        if self.protection == "none" and (self.username or self.has_password):
            raise ValueError(
                'security = "none" would send the login unencrypted. '
                'Use "starttls" or "tls", or remove the username and password'
            )
        if self.username and not self.has_password:
            raise ValueError("username needs password_env, password_file or password_command")
        if not self.username and (self.has_password or self.auth == "xoauth2"):
            raise ValueError("a password or token needs a username")

    @property
    def protection(self) -> Literal["starttls", "tls", "none"]:
        """`security`, or else the kind of encryption that is usual on the port."""
        return self.security or ("tls" if self.port == USUAL_PORTS["tls"] else "starttls")

    @property
    def endpoint(self) -> tuple[str, int]:
        """The host, and `port` or else the usual one."""
        return self.host, self.port or USUAL_PORTS[self.protection]
