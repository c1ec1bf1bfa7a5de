import sys

import pytest

from reportgen.errors import InputError
from reportgen.study import make_study
from reportgen.study.mail import Mailbox, mailboxes


def study(folder=None, **tables):
    return make_study({"data": {"source": "x.csv"}} | tables, folder=folder)


def login(folder=None, **source):
    return study(folder, smtp={"host": "example.com", "username": "u"} | source).smtp


@pytest.mark.parametrize(
    ("text", "name", "address"),
    [
        (" o'neil+x@example.com ", "", "o'neil+x@example.com"),
        ('"Doe, \\"J\\"" <j@example.com>', 'Doe, "J"', "j@example.com"),
        ("j@example.com <j@example.com>", "j@example.com", "j@example.com"),
        ("root@localhost", "", "root@localhost"),
        ("Jo <jo@straße.de>", "Jo", "jo@xn--strae-oqa.de"),
    ],
)
def test_addresses(text, name, address):
    assert mailboxes(text) == (Mailbox(name, address),)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("owner", "is not an address"),
        ("", "is not an address"),
        ("a@example..com", "is not an address"),
        ("Jo jo@example.com", "is not an address"),
        ("a@example.com, B <b@example.com>", "holds several addresses"),
        ("a@example.com\nBcc: b@example.com", "holds a line break"),
        ("jörg@example.com", "letters before the @"),
    ],
)
def test_a_bad_address_is_refused_with_its_key(text, complaint):
    with pytest.raises(InputError, match=f'email: in markets."North", .*{complaint}'):
        study(email={"from": "a@example.com", "markets": {"North": [text]}})


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"security": "none", "username": "u", "password_env": "P"}, "login unencrypted"),
        ({"username": "u"}, "username needs password_env"),
        ({"password_env": "P"}, "needs a username"),
        ({"username": "u", "password_env": "P", "password_file": "p"}, "only one of"),
        ({"username": "u", "password_env": "swordfish!"}, "name of an environment variable"),
        ({"username": "u", "password": "swordfish"}, 'unknown key "smtp.password"'),
        ({"host": "example.com:587"}, "with no port"),
    ],
)
def test_unsafe_or_incomplete_server_settings(table, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        study(smtp={"host": "example.com"} | table)
    assert "swordfish" not in str(caught.value)


@pytest.mark.parametrize(
    ("table", "protection", "port"),
    [({}, "starttls", 587), ({"port": 25}, "starttls", 25), ({"port": 465}, "tls", 465)],
)
def test_encryption_is_the_default_on_any_port(table, protection, port):
    smtp = study(smtp={"host": "example.com"} | table).smtp
    assert (smtp.protection, smtp.endpoint) == (protection, ("example.com", port))


def test_each_source_gives_the_password(tmp_path, monkeypatch):
    monkeypatch.setenv("A_PASSWORD", " pä ss ")
    (tmp_path / "secret").write_bytes("\ufeff pä ss \r\nnotes\n".encode())
    sources = {"password_env": "A_PASSWORD", "password_file": "secret"}
    for key, value in (sources | {"password_command": "cat 'secret'"}).items():
        assert login(tmp_path, **{key: value}).read_password("smtp", tmp_path) == " pä ss "


def test_no_shell_sees_the_command():
    assert login(password_command="echo $HOME; ls").read_password("smtp") == "$HOME; ls"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ({"password_env": "NOT_SET_ANYWHERE"}, "NOT_SET_ANYWHERE is not set"),
        ({"password_file": "absent"}, "cannot be read"),
        ({"password_command": "no-such-program"}, "cannot be run"),
        ({"password_command": [sys.executable, "-c", "exit('swordfish')"]}, "status 1"),
    ],
)
def test_a_missing_password_is_explained_without_leaking(source, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        login(**source).read_password("smtp")
    assert "swordfish" not in str(caught.value)
