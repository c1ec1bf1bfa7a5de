"""Hand one message to the server, and learn what became of it for each recipient."""

import re
import smtplib
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Event

from msgspec import Struct

from reportgen.delivery.connection import Fault, connect, disguises, expect, refusal
from reportgen.ledger.records import Outcome
from reportgen.study.mail import Smtp

FIRST_WAIT_SECONDS = 1
# The time-out covers one write, so a large message on a slow line must go in pieces.
PIECE_BYTES = 64 * 1024
# Enough for any reply meant for people, Google's with their help links included.
MAX_DETAIL = 400
# RFC 5321 allows the server this long for its answer to the final dot, as it may scan the mail.
HAND_OVER_SECONDS = 600
# OpenSSL's codes for a certificate that breaks RFC 5280, which Python enforces.
STRICT_CODES = range(78, 95)
OUT_OF_DATE_CODES, WRONG_NAME_CODES = (9, 10), (62, 64)

# Told the addresses, their outcome and its detail. A later call overrules an earlier one.
Record = Callable[[Sequence[str], Outcome, str], None]


class Envelope(Struct, frozen=True, kw_only=True):
    """A finished message, with CRLF line ends, and the addresses to carry it to."""

    sender: str
    recipients: tuple[str, ...]
    content: bytes
    message_id: str
    # The same message with fewer sheets, for a server that takes only so many bytes.
    within: Callable[[int], bytes] | None = None


# No `Struct`, as that would print the password.
@dataclass(kw_only=True)
class Courier:
    """Carries the messages of one command to one server. Setting `stop` ends its retries."""

    smtp: Smtp
    password: str | None = field(repr=False)
    stop: Event = field(default_factory=Event)
    # Why the server let no message in. Asking again for each market could lock the account.
    barred: Fault | None = None

    def carry(self, envelope: Envelope, record: Record) -> None:
        """Send, and retry with backoff for those whose fault is temporary."""
        waiting, retries = list(envelope.recipients), 0
        settled: set[str] = set()

        def note(addresses: Sequence[str], outcome: Outcome, detail: str) -> None:
            record(addresses, outcome, self._printable(detail))
            if outcome == "deferred":
                settled.difference_update(addresses)
            else:
                settled.update(addresses)

        if self.barred:
            note(waiting, self.barred.outcome, str(self.barred))
            return
        while True:
            fault = self._attempt(envelope, waiting, note)
            before, waiting = len(waiting), [a for a in waiting if a not in settled]
            # A server that takes only so many recipients at once uses up no retry.
            if waiting and len(waiting) < before and not self.stop.is_set():
                continue
            spent = not waiting or retries == self.smtp.retries
            if spent or self.stop.wait(FIRST_WAIT_SECONDS * 2**retries):
                self.barred = fault
                return
            retries += 1

    def _attempt(self, envelope: Envelope, addresses: list[str], note: Record) -> Fault | None:
        """Connect and send once. Returns the fault if the server let no message in."""
        try:
            with connect(self.smtp, self.password) as server:
                self._transact(server, envelope, addresses, note)
        except (Fault, OSError) as error:
            fault = self._explained(error)
            note(addresses, fault.outcome, str(fault))
            return fault
        return None

    def _transact(
        self, server: smtplib.SMTP, envelope: Envelope, addresses: list[str], note: Record
    ) -> None:
        candidates = list(addresses)
        try:
            content = _announce(server, envelope)
            for address in addresses:
                code, text = server.docmd("RCPT", f"TO:<{address}>")
                if code in (250, 251):
                    continue
                fault = refusal("the address", code, text)
                # 421 ends the session, also for the addresses that were accepted.
                if code == 421:
                    raise fault
                # Old servers say 552 for too many recipients, which RFC 5321 reads as 452.
                note([address], "deferred" if code == 552 else fault.outcome, str(fault))
                candidates.remove(address)
            if not candidates:
                return
            expect("the message", server.docmd("DATA"), 354)
            content = re.sub(rb"(?m)^\.", b"..", content)
            for start in range(0, len(content), PIECE_BYTES):
                server.send(content[start : start + PIECE_BYTES])
        except (Fault, OSError) as error:
            fault = self._explained(error)
            note(candidates, fault.outcome, str(fault))
            return
        self._hand_over(server, candidates, note)

    def _hand_over(self, server: smtplib.SMTP, addresses: list[str], note: Record) -> None:
        """Send the final dot. Before it nobody has the message, and after it anybody may."""
        note(addresses, "unknown", "reportgen was stopped while handing the message over")
        try:
            server.send(b".\r\n")
        except OSError as error:
            note(addresses, "deferred", str(self._explained(error)))
            return
        server.timeout = max(self.smtp.timeout, HAND_OVER_SECONDS)
        try:
            code, text = server.getreply()
        except TimeoutError:
            note(
                addresses, "unknown", f"no answer came within {server.timeout:g} s of the hand-over"
            )
            return
        except OSError as error:
            note(addresses, "unknown", f"after the hand-over, {self._explained(error)}")
            return
        fault = refusal("the message", code, text)
        if 200 <= code < 300:
            note(addresses, "sent", f"{code} {text.decode(errors='replace')}")
        else:
            note(addresses, fault.outcome if 400 <= code < 600 else "unknown", str(fault))

    def _explained(self, error: Fault | OSError) -> Fault:
        server = "{}:{}".format(*self.smtp.endpoint)
        match error:
            case Fault():
                return error
            case ssl.SSLCertVerificationError():
                cause = f"the certificate of {server} is not trusted ({error.verify_message})"
                return Fault("failed", f"{cause}. {self._remedy(error.verify_code)}")
            case TimeoutError():
                return Fault("deferred", f"{server} timed out after {self.smtp.timeout:g} s")
            case ssl.SSLEOFError() | ssl.SSLZeroReturnError() | smtplib.SMTPServerDisconnected():
                return Fault("deferred", f"{server} dropped the connection")
            case ssl.SSLError():
                return Fault(
                    "failed",
                    f"TLS with {server} failed ({error.reason}). "
                    'Port 465 usually takes security = "tls", and port 587 "starttls"',
                )
        return Fault("deferred", f"the connection to {server} failed: {error.strerror or error}")

    def _remedy(self, verify_code: int) -> str:
        if verify_code in STRICT_CODES:
            return (
                "It or its authority's certificate breaks the strict X.509 rules that Python "
                "applies. Issue them again with key usage, critical basic "
                "constraints and key identifiers"
            )
        if verify_code in OUT_OF_DATE_CODES:
            return "Have it renewed, or check this machine's clock"
        if verify_code in WRONG_NAME_CODES:
            return "Set smtp.host to a name that the certificate holds"
        if self.smtp.ca_file:
            return f"The authority in {self.smtp.ca_file.name} did not issue it"
        return "If a private authority issued it, name that in smtp.ca_file"

    def _printable(self, detail: str) -> str:
        for secret in disguises(self.smtp, self.password):
            detail = detail.replace(secret, "[hidden]")
        return "".join(c if c.isprintable() else " " for c in detail)[:MAX_DETAIL]


def _announce(server: smtplib.SMTP, envelope: Envelope) -> bytes:
    """Name the sender, and return the message as this server can take it."""
    content, offered = envelope.content, server.esmtp_features.get("size")
    # A limit of 0 means that there is none (RFC 1870).
    limit = int(offered) if offered and offered.isdecimal() else 0
    if 0 < limit < len(content) and envelope.within:
        content = envelope.within(limit)
    if 0 < limit < (size := len(content)):
        raise Fault(
            "failed", f"the message has {size:,} bytes, over the server's size limit of {limit:,}"
        )
    declared = "" if offered is None else f" SIZE={len(content)}"
    expect("the sender", server.docmd("MAIL", f"FROM:<{envelope.sender}>{declared}"), 250)
    return content
