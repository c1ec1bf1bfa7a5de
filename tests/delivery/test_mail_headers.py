from email import message_from_bytes
from email.header import decode_header, make_header

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mailserver import Received

from reportgen.delivery.message import Attachment, Audience, Letter, seal
from reportgen.study.mail import Email, mailboxes

EMAIL = Email(sender="Évaluations <reports@example.com>", to="a@example.com", reply_to="r@x.org")
HEADERS = {"Content-Type", "MIME-Version", "From", "To", "Reply-To", "Subject", "Date"}
HEADERS |= {"Message-ID", "Auto-Submitted", "Content-Transfer-Encoding"}


def sealed(letter, **people):
    audience = Audience(**{"to": ()} | {key: mailboxes(value) for key, value in people.items()})
    envelope = seal(letter, EMAIL, audience, audience.addresses)
    return Received(envelope.sender, list(envelope.recipients), envelope.content, False, None)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text(max_size=400))
@example("x\r\nBcc: other@example.com")
@example("=?utf-8?q?x=0D=0ABcc:_other@example.com?=")
@example("x\u2028Bcc: other@example.com\x85To: b@example.com")
def test_no_subject_adds_a_header_or_breaks_the_line_rules(subject):
    mail = sealed(Letter(subject=subject, text="body"), to="a@example.com")
    assert sorted(mail.message.keys()) == sorted(HEADERS)
    assert mail.text == "body"
    assert mail.content.isascii()
    lines = mail.content.split(b"\r\n")
    assert all(len(line) <= 998 and b"\n" not in line and b"\r" not in line for line in lines)


@pytest.mark.parametrize(
    "subject", ["東京の住宅価格 " * 12 + "終", "أسعار", "=?utf-8?q?a?=", "a " * 99 + "b"]
)
def test_a_subject_arrives_as_written(subject):
    assert sealed(Letter(subject=subject, text="")).message["Subject"] == subject


@pytest.mark.parametrize(
    "name", ["Doe, Jane", 'J. "Jo" (HQ)', "Müller, Jürgen", "=?utf-8?q?a?=", "山田 太郎"]
)
def test_a_name_stays_one_person(name):
    mail = sealed(Letter(subject="", text=""), to=(f"{name} <j@example.com>", "b@example.com"))
    people = [(a.display_name, a.addr_spec) for a in mail.message["To"].addresses]
    assert people == [(name, "j@example.com"), ("", "b@example.com")]


@pytest.mark.parametrize("name", ["Müller, Jürgen " * 7 + "x", "山田 太郎" * 24, "😀" * 120])
def test_long_encoded_names_are_folded(name):
    attachment = Attachment(name=f"{name}.pdf", media_type="application/pdf", content=b"x")
    letter = Letter(subject="", text="", attachments=(attachment,))
    mail = sealed(letter, to=f"{name} <j@example.com>")
    lines = [line for line in mail.content.split(b"\r\n") if b"=?" in line or b"filename" in line]
    assert max(map(len, lines)) <= 76
    # The newer parser puts a space between encoded words, against RFC 2047.
    header = make_header(decode_header(message_from_bytes(mail.content)["To"]))
    assert str(header) == f"{name} <j@example.com>"
    assert list(mail.attachments) == [f"{name}.pdf"]


def test_bcc_is_only_on_the_envelope_and_nobody_is_there_twice():
    mail = sealed(Letter(subject="", text=""), cc="c@x.org", bcc=("hid@x.org", "C@X.org"))
    assert mail.recipients == ["c@x.org", "hid@x.org"]
    assert b"hid@" not in mail.content
    assert (mail.message["Cc"], mail.message["Reply-To"]) == ("c@x.org", "r@x.org")


def test_attachments_keep_their_bytes_and_names():
    files = {"東京-2030.pdf": bytes(range(256)), "a.csv": "é\r\n.\n".encode()}
    attachments = tuple(
        Attachment(name=n, media_type="text/csv", content=c) for n, c in files.items()
    )
    assert sealed(Letter(subject="", text="", attachments=attachments)).attachments == files
