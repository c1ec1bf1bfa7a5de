"""Who gets which letter: long lists, readers who missed one, lost markets, and sheets."""

import random

import pytest
from msgspec.structs import replace
from studies import OWNER, altered, latest, with_rows, write_study

from reportgen.results.clients import Mispriced
from reportgen.results.overview import Unmodelled

BOB, NORTH = "bob@example.com", "north@example.com"
SPLIT = {"split_by": "town"}


def with_sheets(production, count, size=100):
    def sheets(edition):
        draw = random.Random(edition.market)
        files = {f"sheets/Ünit {n}.pdf": draw.randbytes(size) for n in range(count)}
        return replace(edition, files=edition.files | files)

    own, *markets = production.editions
    return replace(production, editions=(own, *map(sheets, markets)) if markets else (sheets(own),))


def sheets_in(mail):
    return {name: content for name, content in mail.attachments.items() if "Ünit" in name}


def test_a_long_list_goes_in_fifties_and_nobody_gets_two(desk, server, tmp_path):
    people = [f"reader{n}@example.com" for n in range(120)]
    study = write_study(tmp_path, server, email={"to": people[:70], "bcc": people[60:]})
    server.faults["DATA"] = [lambda: None, "451 later"]
    assert (desk("run", study, "--send"), desk("send", study), desk("send", study)) == (3, 0, 0)
    assert [len(mail.recipients) for mail in server.inbox] == [50, 20, 50]
    assert sorted(a for mail in server.inbox for a in mail.recipients) == sorted(people)
    for mail in server.inbox:
        named = [person.addr_spec for person in mail.message["To"].addresses]
        assert named == [address for address in mail.recipients if address in people[:70]]


def test_each_reader_is_told_what_changed_since_their_own_last(desk, production, server, tmp_path):
    study = write_study(tmp_path, server, email={"cc": BOB})
    assert desk("run", study, "--send") == 0
    desk.production, server.faults[BOB] = with_rows(production, 70), ["550 mailbox full"]
    assert desk("run", study, "--send") == 3
    desk.production = with_rows(production, 80)
    assert desk("run", write_study(tmp_path, server, email={"cc": [BOB, NORTH]}), "--send") == 0
    assert "grew from 70 to 80" in server.to(OWNER)[-1].text
    assert "grew from 60 to 80" in server.to(BOB)[-1].text
    assert "What changed" not in server.to(NORTH)[-1].text


@pytest.mark.parametrize(
    ("too_small", "words"), [((), "dropped out"), ((Unmodelled(name="North", rows=9),), "9 usable")]
)
def test_a_markets_readers_hear_once_that_it_dropped_out(
    desk, split_production, server, tmp_path, too_small, words
):
    email = {"markets": {"NORTH": NORTH}, "when": "changed"}
    study = write_study(tmp_path, server, data=SPLIT, email=email, schedule={"cron": "@daily"})
    others = tuple(m for m in split_production.editions[0].results.markets if m.name != "North")
    lost = altered(split_production, markets=others, too_small=too_small)
    lost = replace(lost, editions=tuple(e for e in lost.editions if e.market != "North"))
    back = with_rows(split_production, 80, "North")
    for day, desk.production in enumerate([split_production] * 2 + [lost] * 3 + [back], 1):
        assert desk("schedule", "tick", study, "--now", f"2090-01-0{day}T00:00Z") == 0
    _, notice, report = server.to(NORTH)
    assert notice.message["Subject"] == "Town prices | No report for NORTH"
    assert (words in notice.text, "Süd" in notice.text, notice.attachments) == (True, False, {})
    assert "grew from 60 to 80" in report.text


def test_sheets_are_counted_and_mailed_only_when_asked(desk, production, server, tmp_path):
    desk.production, study = with_sheets(production, 12), write_study(tmp_path, server)
    assert desk("run", study, "--send") == 0
    assert ("sheets (12 sheets)" in desk.out, "Ünit" in desk.out) == (True, False)
    assert desk("history", study) == 0
    assert (desk.out.count("12 sheets"), "market" in desk.out) == (1, False)
    assert desk("run", write_study(tmp_path, server, email={"attach_sheets": True}), "--send") == 0
    written = {path.name: path.read_bytes() for path in (latest(study) / "sheets").iterdir()}
    assert [sheets_in(mail) for mail in server.inbox] == [{}, written]
    assert "All 12 clients’ sheets are attached" in server.inbox[1].text


def test_sheets_fill_the_servers_limit_and_no_more(desk, production, start_server, tmp_path):
    server = start_server(data_size_limit=1_000_000)
    desk.production = with_sheets(production, 40, size=30_000)
    assert desk("run", write_study(tmp_path, server, email={"attach_sheets": True}), "--send") == 0
    (mail,) = server.inbox
    assert 940_000 < len(mail.content) <= 1_000_000
    for body in (mail.text, mail.html):
        assert f"{40 - len(sheets_in(mail))} sheets were left out" in body


def test_a_markets_readers_get_only_its_sheets(desk, split_production, server, tmp_path):
    email = {"attach_sheets": True, "markets": {"North": NORTH}}
    study = write_study(tmp_path, server, data=SPLIT, email=email)
    desk.production = with_sheets(split_production, 2)
    assert desk("run", study, "--send") == 0
    own, north = map(sheets_in, server.inbox)
    assert north == {p.name: p.read_bytes() for p in (latest(study) / "North/sheets").iterdir()}
    assert (len(own), own["North - Ünit 0.pdf"]) == (4, north["Ünit 0.pdf"])


def test_keep_leaves_what_was_edited(desk, split_production, tmp_path):
    study = write_study(tmp_path, keep=1, data=SPLIT)
    desk.production = with_sheets(split_production, 2)
    assert desk("run", study) == 0
    first = latest(study).resolve()
    edited = {first / "report.pdf", first / "North/sheets/Ünit 1.pdf"}
    for path in edited:
        path.write_bytes(path.read_bytes() + b"signed")
    assert desk("run", study) == 0
    second = latest(study).resolve()
    assert desk("run", study) == 0
    assert set(first.rglob("*")) == edited | {first / "North", first / "North/sheets"}
    assert not second.exists()


def test_render_leaves_the_sheets_alone(desk, production, tmp_path):
    desk.production = with_sheets(production, 2)
    assert desk("run", "sales.csv", "--out", "out") == 0
    before = set(tmp_path.rglob("*"))
    assert (desk("render", "out", "--format", "html"), set(tmp_path.rglob("*"))) == (0, before)
    desk.production = production
    assert desk("run", "sales.csv", "--out", "out") == 0
    assert not list(tmp_path.rglob("*sheets*"))


def test_the_mail_names_the_first_mispriced_clients(desk, production, server, tmp_path):
    def listed(name, gap):
        estimate = {"price": 200_000, "low": 180_000, "high": 220_000}
        return Mispriced(name=name, ids={}, **estimate, listed_price=200_000 * (1 + gap), gap=gap)

    summary = replace(
        production.editions[0].results.client_summary,
        overpriced=tuple(listed(f"Dear {n}", 0.5) for n in range(5)),
        underpriced=(listed("Cheap <b>", -0.25),),
    )
    desk.production = altered(production, client_summary=summary, as_of="2026-03-01")
    assert desk("run", write_study(tmp_path, server), "--send") == 0
    (mail,) = server.inbox
    assert "Cheap <b>: listed at $150,000, 25% below the estimate of $200,000" in mail.text
    for body in (mail.text, mail.html):
        assert (body.count("50% above"), "Prices as of 1 March 2026" in body) == (3, True)
