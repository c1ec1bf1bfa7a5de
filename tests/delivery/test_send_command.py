import json
import re
import shutil
from base64 import b64encode

import msgspec
import pytest
from mailserver import PASSWORD, USER, Received
from PIL import Image
from studies import OWNER, altered, latest, write_study

from reportgen import load_study
from reportgen.errors import InputError
from reportgen.runs.branding import presentation_of

BOB, NORTH, SOUTH = "bob@example.com", "north@example.com", "south@example.com"
SPLIT = {"split_by": "town"}
MARKETS = {"North": [NORTH], "Süd/Ost": [SOUTH], "Hamlet": [BOB]}


def outcomes(desk, study):
    return [(d["address"], d["outcome"]) for d in desk.history(study)[-1]["deliveries"]]


@pytest.mark.filterwarnings("ignore:Session.login_data:DeprecationWarning")
def test_a_real_run_mails_the_very_pdf_and_leaks_nothing(cli, start_server, tmp_path, monkeypatch):
    server = start_server("starttls", login=True)
    monkeypatch.setenv("THE_PASSWORD", PASSWORD)
    study = write_study(
        tmp_path,
        server,
        title="Häuser <i>& Höfe</i>",
        smtp={"username": USER, "password_env": "THE_PASSWORD"},
        email={"bcc": BOB, "attach_predictions": True},
    )
    done = cli("run", study, "--send")
    assert done.returncode == 0, done.stderr
    (mail,) = server.inbox
    assert (mail.recipients, mail.user, mail.encrypted) == ([OWNER, BOB], USER, True)
    results = json.loads((latest(study) / "results.json").read_bytes())
    stem = f"Häuser-i-Höfe-i-{results['created'][:10]}"
    assert mail.attachments == {
        f"{stem}.pdf": (latest(study) / "report.pdf").read_bytes(),
        f"{stem}-predictions.csv": (latest(study) / "predictions.csv").read_bytes(),
    }
    assert mail.message["Subject"].startswith("Häuser <i>& Höfe</i> | ")
    assert "Elm <b>Row</b>" in mail.text
    assert "Elm &lt;b&gt;Row" in mail.html
    assert "<i>" not in mail.html
    (chart,) = (part for part in mail.message.walk() if part.get_content_type() == "image/png")
    assert f"cid:{chart['Content-ID'].strip('<>')}" in mail.html
    written = [path for path in (tmp_path / "output").rglob("*") if path.is_file()]
    assert PASSWORD not in done.stdout + done.stderr
    assert not any(PASSWORD.encode() in path.read_bytes() for path in written)
    assert [path.name for path in written if OWNER.encode() in path.read_bytes()] == [
        "ledger.sqlite"
    ]


def test_nothing_is_mailed_unless_asked(desk, server, tmp_path):
    assert desk("run", write_study(tmp_path, server, schedule={"cron": "@daily"})) == 0
    assert server.steps == []


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ({"email": {"to": ["nobody"]}}, "is not an address"),
        ({"email": {"markets": {"North": [BOB]}}}, "needs data.split_by"),
        ({"report": {"formats": ["html"]}}, 'must include "pdf"'),
        ({"smtp": {"security": "tls", "ca_file": "sales.csv"}}, "holds no PEM certificate"),
        ({"smtp": {"security": "tls", "username": "u", "password_env": "UNSET"}}, "is not set"),
    ],
)
def test_settings_are_checked_before_the_analysis(desk, server, tmp_path, tables, complaint):
    assert desk("run", write_study(tmp_path, server, **tables), "--send") == 2
    assert complaint in desk.err
    assert (desk.previous, server.steps) == ([], [])


def test_send_reaches_only_those_who_lack_the_report(desk, server, tmp_path):
    study = write_study(tmp_path, server, email={"cc": BOB})
    server.faults[BOB] = ["550 mailbox full"]
    assert desk("run", study, "--send", "--out", "out") == 3
    assert f"{BOB}: refused, the server answered the address with 550 mailbox full" in desk.err
    assert desk.history(study)[-1]["outcome"] == "undelivered"
    assert (desk("send", study), desk("send", study)) == (0, 0)
    assert desk.history(study)[-1]["outcome"] == "done"
    assert desk("send", study, "--again") == 0
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [BOB], [OWNER, BOB]]
    assert {mail.pdf for mail in server.inbox} == {(tmp_path / "out/report.pdf").read_bytes()}


def test_an_unknown_outcome_is_resent_only_with_again(desk, server, tmp_path):
    study = write_study(tmp_path, server)
    server.faults["QUEUED"] = ["drop"]
    assert (desk("run", study, "--send"), desk("send", study)) == (3, 3)
    assert (outcomes(desk, study), len(server.inbox)) == ([(OWNER, "unknown")], 1)
    assert (desk("send", study, "--again"), len(server.inbox)) == (0, 2)


def test_only_a_sound_latest_run_is_mailed(desk, server, tmp_path):
    study = write_study(tmp_path, server)
    assert desk("send", study) == 2
    assert not (tmp_path / "output").exists()
    assert desk("run", study) == 0
    with (latest(study) / "report.pdf").open("ab") as pdf:
        pdf.write(b" ")
    assert desk("send", study) == 2
    assert "has changed since run 1" in desk.err
    assert desk("run", study) == 0
    desk.production = InputError("no rows")
    assert (desk("run", study, "--send"), desk("send", study)) == (2, 2)
    assert "the latest run failed: no rows" in desk.err
    assert server.steps == []


def test_a_dry_run_needs_no_password_connects_to_nothing_and_records_nothing(
    desk, server, tmp_path
):
    login = {"security": "starttls", "username": "u", "password_env": "UNSET"}
    study = write_study(tmp_path, server, smtp=login, email={"subject": "Für Sie"})
    for command in (["run", study, "--send", "--dry-run"], ["send", study, "--dry-run"]):
        assert desk(*command) == 0
        draft = tmp_path / desk.out.splitlines()[-1]
        mail = Received("", [], draft.read_bytes(), False, None)
        assert mail.message["Subject"] == "Für Sie"
        assert mail.pdf == (latest(study) / "report.pdf").read_bytes()
        draft.unlink()
    assert (server.steps, outcomes(desk, study)) == ([], [])


def test_the_users_own_template(desk, production, server, tmp_path):
    template = tmp_path / "own/email/message.txt.j2"
    template.parent.mkdir(parents=True)
    template.write_text("{{ r.absent.name }}")
    look = production.editions[0].results.presentation
    look = msgspec.structs.replace(look, templates=str(tmp_path / "own"))
    desk.production, study = altered(production, presentation=look), write_study(tmp_path, server)
    assert desk("run", study, "--send") == 3
    assert "message.txt.j2" in desk.err
    template.write_text("About {{ r.title }}")
    assert desk("send", study) == 0
    assert [mail.text for mail in server.inbox] == ["About Town prices"]


def test_each_recipient_gets_only_their_own_market(desk, split_production, server, tmp_path):
    desk.production = split_production
    study = write_study(tmp_path, server, data=SPLIT, email={"markets": MARKETS})
    server.faults[SOUTH] = ["451 later"]
    assert (desk("run", study, "--send"), desk("send", study), desk("send", study)) == (3, 0, 0)
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [NORTH], [SOUTH]]
    folders = {edition.market: edition.folder for edition in split_production.editions}
    for mail, market in zip(server.inbox, (None, "North", "Süd/Ost"), strict=True):
        assert mail.pdf == (latest(study) / folders[market] / "report.pdf").read_bytes()
        whole = f"{mail.message['Subject']} {mail.text} {mail.html} {mail.message['To']}"
        named = {town for town in ("North", "Süd/Ost") if town in whole}
        assert named == ({market} if market else {"North", "Süd/Ost"})
        assert ("Elm" in whole) == (market == "North")
        assert re.findall(r"\w+@example.com", whole) == mail.recipients
    assert (BOB, "skipped") in outcomes(desk, study)


def test_a_mistyped_market_is_not_passed_over(desk, split_production, server, tmp_path):
    desk.production = split_production
    study = write_study(tmp_path, server, data=SPLIT, email={"markets": {"Nort": NORTH}})
    assert desk("run", study, "--send") == 3
    assert 'no market "Nort". Did you mean "North"?' in desk.err
    assert [mail.recipients for mail in server.inbox] == [[OWNER]]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_body_fits_a_phone(desk, production, split_production, server, tmp_path):
    from playwright.sync_api import sync_playwright

    results = production.editions[0].results
    client = msgspec.structs.replace(results.clients[0], name="N" * 80, price=1.2e10, high=2e10)
    crowded = altered(production, title="T" * 80, clients=(client,) * 100, client_count=5000)
    for desk.production in (crowded, split_production):
        assert desk("run", write_study(tmp_path, server), "--send") == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 340, "height": 700})
        for mail in server.inbox:
            (chart,) = (p for p in mail.message.walk() if p.get_content_type() == "image/png")
            picture = f"data:image/png;base64,{b64encode(chart.get_content()).decode()}"
            page.set_content(re.sub(r'cid:[^"]+', picture, mail.html))
            assert page.evaluate("document.documentElement.scrollWidth") == 340
            assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
            # Gmail clips a body at about 102 kB.
            assert len(mail.html.encode()) < 50_000
        browser.close()


def test_the_logo_is_in_the_mail(desk, server, tmp_path):
    Image.new("RGB", (30, 10)).save(tmp_path / "logo.png")
    study = write_study(tmp_path, server, report={"logo": "logo.png"})
    desk.production = altered(desk.production, presentation=presentation_of(load_study(study)))
    assert desk("run", study, "--send") == 0
    (mail,) = server.inbox
    (logo,) = (part for part in mail.message.walk() if part.get_filename() == "logo.png")
    assert logo.get_content() == (tmp_path / "logo.png").read_bytes()
    assert f'src="cid:{logo["Content-ID"].strip("<>")}"' in mail.html


def test_a_market_is_found_whatever_its_case(desk, split_production, server, tmp_path):
    desk.production = split_production
    markets = {"NORTH": [NORTH], "north": [BOB], "hamlet": [SOUTH]}
    study = write_study(tmp_path, server, data=SPLIT, email={"markets": markets})
    assert desk("run", study, "--send") == 0
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [NORTH, BOB]]


def test_a_dry_run_names_those_whom_send_would_reach(desk, server, tmp_path):
    study = write_study(tmp_path, server, email={"cc": BOB})
    server.faults[BOB] = ["550 mailbox full"]
    assert (desk("run", study, "--send"), desk("send", study, "--dry-run")) == (3, 0)
    assert f"Would send to {BOB}:" in desk.out
    assert (desk("send", study), desk("send", study, "--dry-run")) == (0, 0)
    assert "Would send to nobody" in desk.out
