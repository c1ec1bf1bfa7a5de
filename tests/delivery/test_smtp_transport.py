import socket
import subprocess
import time
from base64 import b64encode
from threading import Event

import pytest
import trustme
from mailserver import PASSWORD, TOKEN, USER

from reportgen.delivery import transport
from reportgen.delivery.transport import Courier, Envelope
from reportgen.study import make_study

# aiosmtpd warns about its own attribute on every login.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data:DeprecationWarning")

ANN, BOB, CAT = "ann@example.com", "bob@example.com", "cat@example.com"
CONTENT = b"Subject: x\r\n\r\n.\r\n..two\r\nend\r\n"


class Waits(Event):
    """Notes each backoff, and does not sit through it."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)
        return False


def courier_to(server, password=None, **settings):
    login = {"username": USER, "password_env": "UNUSED"} if password else {}
    table = {k: v for k, v in (server.settings | login | settings).items() if v is not None}
    smtp = make_study({"data": {"source": "x.csv"}, "smtp": table}).smtp
    return Courier(smtp=smtp, password=password, stop=Waits())


def carry(courier, recipients=(ANN,), content=CONTENT):
    outcomes = {}

    def record(addresses, outcome, detail):
        outcomes.update(dict.fromkeys(addresses, f"{outcome}: {detail}"))

    envelope = Envelope(sender=USER, recipients=recipients, content=content, message_id="<1@x>")
    courier.carry(envelope, record)
    return outcomes


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("unoffered", ["PLAIN", "LOGIN"])
def test_logs_in_over_verified_tls(start_server, security, unoffered):
    server = start_server(security, login=True, auth_exclude_mechanism=[unoffered])
    assert carry(courier_to(server, PASSWORD)) == {ANN: "sent: 250 queued"}
    (mail,) = server.inbox
    assert (mail.encrypted, mail.user, mail.content) == (True, USER, CONTENT)


@pytest.mark.parametrize(("token", "outcome"), [(TOKEN, "sent"), ("expired", "refused")])
def test_xoauth2(start_server, token, outcome):
    server = start_server("starttls", login=True)
    assert carry(courier_to(server, token, auth="xoauth2"))[ANN].startswith(outcome)
    assert len(server.inbox) == (outcome == "sent")


def test_a_wrong_password_is_tried_once_however_many_messages_follow(start_server):
    server = start_server("starttls", login=True)
    courier = courier_to(server, "wrong")
    for _ in range(3):
        assert carry(courier)[ANN].startswith("refused: the server answered the login with 535")
    assert server.steps.count("AUTH") == 1


def test_a_password_that_the_server_quotes_is_hidden(start_server):
    server = start_server("starttls")
    encoded = b64encode(f"\0{USER}\0swordfish".encode()).decode()
    server.faults["AUTH"] = [f"535 swordfish \x1b[2J {encoded}"]
    assert carry(courier_to(server, "swordfish"))[ANN].endswith("535 [hidden]  [2J [hidden]")


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("flaw", ["unknown authority", "other name"])
def test_a_bad_certificate_gets_no_password_and_no_retry(start_server, security, flaw):
    server = start_server(security, name="127.0.0.1" if "authority" in flaw else "example.com")
    courier = courier_to(server, PASSWORD, **({"ca_file": None} if "authority" in flaw else {}))
    assert carry(courier)[ANN].startswith("failed: the certificate of 127.0.0.1")
    assert not {"AUTH", "MAIL"} & set(server.steps)
    assert courier.stop.seconds == []


def test_never_falls_back_to_plain_text(server):
    outcome = carry(courier_to(server, PASSWORD, security=None))[ANN]
    assert outcome.startswith("failed: the server does not offer STARTTLS")
    assert server.steps == ["CONNECT", "EHLO"]


def test_a_refused_starttls_is_no_fallback_either(start_server):
    server = start_server("starttls")
    server.faults["STARTTLS"] = ["554 not today"]
    assert carry(courier_to(server, PASSWORD))[ANN].startswith("refused")
    assert server.steps[-1] == "STARTTLS"


def test_tls_to_a_plain_port_names_the_setting(server):
    assert 'port 587 "starttls"' in carry(courier_to(server, security="tls"))[ANN]


STEPS = ["CONNECT", "EHLO", "STARTTLS", "AUTH", "MAIL", "RCPT", "DATA"]


@pytest.mark.parametrize(
    ("step", "fault"),
    [(step, "451 later") for step in [*STEPS, "MESSAGE"]]
    + [(step, "drop") for step in [*STEPS, "BODY"]]
    + [(step, "stall") for step in STEPS],
)
def test_a_temporary_fault_is_retried_and_one_mail_arrives(start_server, step, fault):
    server = start_server("starttls", login=True)
    server.faults[step] = [fault]
    courier = courier_to(server, PASSWORD, timeout=0.5 if fault == "stall" else 30)
    # Large enough that the sender is still writing when the line drops in the body.
    content = CONTENT + (b"x" * 900 + b"\r\n") * (12_000 if step == "BODY" else 0)
    assert carry(courier, content=content) == {ANN: "sent: 250 queued"}
    assert (len(server.inbox), courier.stop.seconds[0]) == (1, 1)


@pytest.mark.parametrize("step", ["CONNECT", "MAIL", "RCPT", "DATA", "MESSAGE"])
def test_a_permanent_fault_is_never_retried(server, step):
    server.faults[step] = ["554 no"]
    outcome = carry(courier_to(server))[ANN]
    assert outcome.startswith("refused")
    assert outcome.endswith("554 no")
    assert (server.inbox, server.steps.count("CONNECT")) == ([], 1)


def test_retries_back_off_and_end(server):
    server.faults["MAIL"] = ["451 later"] * 9
    courier = courier_to(server)
    assert carry(courier)[ANN] == "deferred: the server answered the sender with 451 later"
    assert (courier.stop.seconds, server.steps.count("MAIL")) == ([1, 2, 4], 4)


@pytest.mark.parametrize("fault", ["drop", "stall", "gibberish"])
def test_no_answer_to_the_final_dot_is_unknown_and_not_resent(server, fault, monkeypatch):
    monkeypatch.setattr(transport, "HAND_OVER_SECONDS", 0)
    server.faults["QUEUED"] = [fault]
    assert carry(courier_to(server, timeout=0.5))[ANN].startswith("unknown")
    assert len(server.inbox) == 1


@pytest.mark.parametrize("fault", ["drop", "stall", "500 what"])
def test_a_bad_goodbye_changes_nothing(server, fault):
    server.faults["QUIT"] = [fault]
    assert carry(courier_to(server, timeout=0.5)) == {ANN: "sent: 250 queued"}
    assert len(server.inbox) == 1


def test_a_reply_that_never_ends_times_out(server):
    server.faults["EHLO"] = ["trickle"]
    assert carry(courier_to(server, timeout=0.3, retries=0))[ANN].endswith("timed out after 0.3 s")


def test_each_recipient_has_their_own_outcome(server):
    server.faults[BOB], server.faults[CAT] = ["550 who?"] * 2, ["452 too many"]
    outcomes = carry(courier_to(server), (ANN, BOB, CAT))
    assert [outcomes[a].split(":")[0] for a in (ANN, BOB, CAT)] == ["sent", "refused", "sent"]
    assert [mail.recipients for mail in server.inbox] == [[ANN], [CAT]]


def test_421_takes_back_the_addresses_accepted_before(server):
    server.faults[BOB] = ["421 closing"]
    carry(courier_to(server), (ANN, BOB))
    assert [mail.recipients for mail in server.inbox] == [[ANN, BOB]]


def test_the_size_limit_is_respected_before_sending(start_server):
    server = start_server(data_size_limit=10)
    assert carry(courier_to(server))[ANN].endswith("over the server's size limit of 10")
    assert "MAIL" not in server.steps


def test_nothing_is_handed_over_unless_that_can_be_recorded(server):
    def record(addresses, outcome, detail):
        raise RuntimeError("the ledger is full")

    envelope = Envelope(sender=USER, recipients=(ANN,), content=CONTENT, message_id="<1@x>")
    with pytest.raises(RuntimeError):
        courier_to(server).carry(envelope, record)
    assert carry(courier_to(server), (BOB,))[BOB].startswith("sent")
    assert server.to(ANN) == []


def test_a_closed_port_is_temporary(server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = carry(courier_to(server, port=unused.getsockname()[1]))[ANN]
    assert outcome.startswith("deferred: the connection to 127.0.0.1")


def test_a_slow_answer_to_the_final_dot_is_waited_for(server):
    server.faults["QUEUED"] = [lambda: time.sleep(1.5)]
    assert carry(courier_to(server, timeout=0.5)) == {ANN: "sent: 250 queued"}


def test_552_to_an_address_is_temporary_and_to_the_message_final(server):
    server.faults[BOB] = ["552 too many recipients"]
    assert set(carry(courier_to(server), (ANN, BOB)).values()) == {"sent: 250 queued"}
    assert [mail.recipients for mail in server.inbox] == [[ANN], [BOB]]
    server.faults["MESSAGE"] = ["552 too large"]
    assert carry(courier_to(server))[ANN].startswith("refused")


def test_a_plain_authority_under_strict_rules_is_named_as_the_cause(start_server, tmp_path):
    """An authority as `openssl req -x509` makes it, which has no key usage."""
    key, pem = tmp_path / "key.pem", tmp_path / "ca.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Office"]
    subprocess.run([*command, "-keyout", key, "-out", pem], check=True, capture_output=True)
    server = start_server(
        "starttls", authority=trustme.CA.from_pem(pem.read_bytes(), key.read_bytes())
    )
    outcome = carry(courier_to(server))[ANN]
    assert "does not include key usage extension" in outcome
    assert ("X.509" in outcome, "ca_file" in outcome, server.inbox) == (True, False, [])
