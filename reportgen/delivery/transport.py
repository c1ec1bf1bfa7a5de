"""Hand one message to the server, and learn what became of it for each recipient."""

import re
import smtplib
import ssl
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Event

from reportgen.delivery.connection import Fault, connect, disguises, expect, refusal
from reportgen.ledger.records import Outcome
from reportgen.study.mail import Smtp

FIRST_WAIT_SECONDS = 1
# The time-out covers one write, so a large message on a slow line must go in pieces.
PIECE_BYTES = 64 * 1024
# Enough for any reply meant for people, Google's with their help links included.
MAX_DETAIL = 400

# Told the addresses, their outcome and its detail. A later call overrules an earlier one.
Record = Callable[[Sequence[str], Outcome, str], None]


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """A finished message, with CRLF line ends, and the addresses to carry it to."""

    sender: str
    recipients: tuple[str, ...]
    content: bytes
    message_id: str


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
            _announce(server, envelope)
            for address in addresses:
                code, text = server.docmd("RCPT", f"TO:<{address}>")
                if code in (250, 251):
                    continue
                fault = refusal("the address", code, text)
                # 421 ends the session, also for the addresses that were accepted.
                if code == 421:
                    raise fault
                note([address], fault.outcome, str(fault))
                candidates.remove(address)
            if not candidates:
                return
            expect("the message", server.docmd("DATA"), 354)
            content = re.sub(rb"(?m)^\.", b"..", envelope.content)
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
        try:
            code, text = server.getreply()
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
                return Fault(
                    "failed",
                    f"the certificate of {server} is not trusted ({error.verify_message}). "
                    "Check smtp.host, or name a private authority in smtp.ca_file",
                )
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

    def _printable(self, detail: str) -> str:
        for secret in disguises(self.smtp, self.password):
            detail = detail.replace(secret, "[hidden]")
        return "".join(c if c.isprintable() else " " for c in detail)[:MAX_DETAIL]


def _announce(server: smtplib.SMTP, envelope: Envelope) -> None:
    size, limit = len(envelope.content), server.esmtp_features.get("size")
    # A limit of 0 means that there is none (RFC 1870).
    if limit and limit.isdecimal() and 0 < int(limit) < size:
        raise Fault(
            "failed",
            f"the message has {size:,} bytes, over the server's size limit of {int(limit):,}",
        )
    declared = "" if limit is None else f" SIZE={size}"
    expect("the sender", server.docmd("MAIL", f"FROM:<{envelope.sender}>{declared}"), 250)
