"""Open an SMTP connection that is encrypted, verified and logged in, or not at all."""

import smtplib
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reportgen.errors import InputError
from reportgen.ledger.records import Outcome
from reportgen.study.mail import Smtp

# The goodbye changes nothing, so it is not worth a full time-out.
QUIT_SECONDS = 2
# RFC 4954: a first answer that would make the command longer goes on a line of its own.
MAX_COMMAND = 512


class Fault(Exception):
    """A step of the conversation went wrong, with this outcome for those concerned."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome: Outcome = outcome


def refusal(step: str, code: int, text: bytes) -> Fault:
    """The fault for a reply that is not the one hoped for. Only 5xx is final."""
    words = text.decode(errors="replace")
    answer = f"{code} {words}" if code > 0 else "something that is not SMTP"
    outcome: Outcome = "refused" if 500 <= code < 600 else "deferred"
    return Fault(outcome, f"the server answered {step} with {answer}")


def expect(step: str, reply: tuple[int, bytes], *codes: int) -> None:
    """Raise the fault for any reply but these."""
    if reply[0] not in codes:
        raise refusal(step, *reply)


def tls_context(smtp: Smtp) -> ssl.SSLContext:
    """A context that checks the certificate and its name, against `ca_file` if there is one."""
    try:
        return ssl.create_default_context(cafile=smtp.ca_file)
    except ssl.SSLError:
        raise InputError(f"smtp.ca_file: {smtp.ca_file} holds no PEM certificate.") from None
    except OSError as error:
        raise InputError(f"smtp.ca_file: cannot read {smtp.ca_file}: {error.strerror}.") from None


class _Plain(smtplib.SMTP):
    """Times a reply as a whole. A socket's own time-out starts afresh with every byte."""

    def getreply(self) -> tuple[int, bytes]:
        line, expired = self.sock, threading.Event()

        def hang_up() -> None:
            expired.set()
            with suppress(OSError):
                if line:
                    socket.socket.shutdown(line, socket.SHUT_RDWR)

        if line:
            line.settimeout(self.timeout)
        timer = threading.Timer(self.timeout, hang_up)
        timer.daemon = True
        timer.start()
        try:
            reply = super().getreply()
        except smtplib.SMTPServerDisconnected as error:
            if not (expired.is_set() or isinstance(error.__context__, TimeoutError)):
                raise
            expired.set()
        finally:
            timer.cancel()
        if expired.is_set():
            self.close()
            raise TimeoutError
        return reply


class _Encrypted(_Plain, smtplib.SMTP_SSL):
    """The same, with TLS from the first byte."""


@contextmanager
def connect(smtp: Smtp, password: str | None) -> Iterator[smtplib.SMTP]:
    """Yield a connection that is ready for a message. Raises `Fault` or `OSError`."""
    host, port = smtp.endpoint
    # Left to itself smtplib asks DNS for this machine's name, with no time-out.
    me = "localhost"
    try:
        if smtp.protection == "tls":
            server: _Plain = _Encrypted(
                host, port, me, timeout=smtp.timeout, context=tls_context(smtp)
            )
        else:
            server = _Plain(host, port, me, timeout=smtp.timeout)
    except smtplib.SMTPConnectError as error:
        raise refusal("the connection", error.smtp_code, _as_bytes(error.smtp_error)) from None
    try:
        server.local_hostname = _own_name(server)
        _greet(server)
        if smtp.protection == "starttls":
            _start_tls(server, smtp)
        if smtp.username and password:
            _log_in(server, smtp.auth, smtp.username, password)
        yield server
        server.timeout = min(smtp.timeout, QUIT_SECONDS)
        with suppress(OSError):
            server.quit()
    finally:
        server.close()


def disguises(smtp: Smtp, password: str | None) -> list[str]:
    """Every form in which the password crosses the line, and a server might quote it back."""
    if not (smtp.username and password):
        return []
    user = smtp.username
    return [_plain(user, password), _bearer(user, password), _encoded(password), password]


def _own_name(server: smtplib.SMTP) -> str:
    """This machine's name if it is a full one, else its address, as RFC 5321 asks."""
    name = socket.gethostname()
    if "." in name and name.isascii() and " " not in name:
        return name
    address = server.sock.getsockname()[0] if server.sock else "127.0.0.1"
    return f"[IPv6:{address}]" if ":" in address else f"[{address}]"


def _greet(server: smtplib.SMTP) -> None:
    reply = server.ehlo()
    expect("the greeting", server.helo() if reply[0] >= 500 else reply, 250)


def _start_tls(server: smtplib.SMTP, smtp: Smtp) -> None:
    if not server.has_extn("starttls"):
        raise Fault("failed", "the server does not offer STARTTLS, and nothing is sent unencrypted")
    try:
        server.starttls(context=tls_context(smtp))
    except smtplib.SMTPResponseException as error:
        raise refusal("STARTTLS", error.smtp_code, _as_bytes(error.smtp_error)) from None
    _greet(server)


def _log_in(server: smtplib.SMTP, auth: str, user: str, password: str) -> None:
    """Log in once. `SMTP.login` knows only ASCII, and tries a wrong password several ways."""
    offered = server.esmtp_features.get("auth", "").upper().split()
    if auth == "xoauth2" and "XOAUTH2" in offered:
        # The empty answer fetches the verdict on a bad token.
        mechanism, answers = "XOAUTH2", [_bearer(user, password), ""]
    elif auth == "password" and "PLAIN" in offered:
        mechanism, answers = "PLAIN", [_plain(user, password)]
    elif auth == "password" and "LOGIN" in offered:
        mechanism, answers = "LOGIN", [_encoded(user), _encoded(password)]
    else:
        known = ", ".join(offered) or "none"
        raise Fault("failed", f'the server has no login for auth = "{auth}" (it offers {known})')
    if mechanism != "LOGIN" and len(f"AUTH {mechanism} {answers[0]}\r\n") <= MAX_COMMAND:
        mechanism += f" {answers.pop(0)}"
    reply = server.docmd("AUTH", mechanism)
    for answer in answers:
        if reply[0] == 334:
            reply = server.docmd(answer)
    expect("the login", reply, 235)


def _plain(user: str, password: str) -> str:
    return _encoded(f"\0{user}\0{password}")


def _bearer(user: str, token: str) -> str:
    return _encoded(f"user={user}\1auth=Bearer {token}\1\1")


def _encoded(text: str) -> str:
    return b64encode(text.encode()).decode()


def _as_bytes(text: bytes | str) -> bytes:
    return text.encode() if isinstance(text, str) else text
