"""What a broken export holds back, and what releases it, with reports made beforehand."""

import io
import zipfile

import pytest
from msgspec.structs import replace
from studies import ADMIN, OWNER, with_rows, write_study

NORTH, SOUTH = "north@example.com", "south@example.com"
DAILY, MODEL = {"cron": "0 8 * * *"}, {"file": "models/sales.model"}


def tick(desk, study, day):
    return desk("schedule", "tick", study, "--now", f"2090-01-{day:02}T08:00Z")


def with_model(production, text):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as model:
        model.writestr("reportgen-model.json", text)
    return replace(production, model=content.getvalue())


def test_a_run_by_hand_is_held_every_time_until_it_is_released(desk, production, server, tmp_path):
    study = write_study(tmp_path, server)
    assert desk("run", study, "--send") == 0
    desk.production = with_rows(production, 39)
    # So that `run && send` releases nothing unseen.
    assert desk("run", study) == 3
    assert desk("run", study, "--dry-run") == 3
    assert "Would send to nobody" in desk.out
    assert (desk("run", study, "--send"), desk("send", study, "--dry-run")) == (3, 0)
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [ADMIN]]
    assert server.inbox[1].message["Subject"].startswith("Held: Town prices")
    assert [run["outcome"] for run in desk.history(study)] == ["done", "held", "held", "held"]
    assert (desk("send", study), desk("run", study, "--send")) == (0, 0)
    assert ["Check the data" in mail.html for mail in server.to(OWNER)] == [False, True, False]


def test_with_nothing_to_hold_there_is_only_a_warning(desk, production, tmp_path):
    study = write_study(tmp_path)
    assert desk("run", study) == 0
    desk.production = with_rows(production, 20)
    for warned in (True, False):
        assert desk("run", study) == 0
        assert ("warning: The data looks incomplete" in desk.err) == warned


def test_a_mended_export_is_set_against_the_last_good_one(desk, production, server, tmp_path):
    study, statuses = write_study(tmp_path, server, schedule=DAILY), []
    for day, rows in enumerate((60, 60, 20, 20, 61), 1):
        desk.production = with_rows(production, rows)
        statuses.append(tick(desk, study, day))
    assert statuses == [0, 0, 3, 3, 0]
    assert "grew from 60 to 61 rows" in server.to(OWNER)[1].text


def test_a_report_that_was_no_news_still_sets_the_standard(desk, production, server, tmp_path):
    study, statuses = write_study(tmp_path, server, email={"when": "attention"}), []
    for rows in (60, 200, 100):
        desk.production = with_rows(production, rows)
        statuses.append(desk("run", study, "--send"))
    assert (statuses, len(server.to(OWNER))) == ([0, 0, 3], 1)


def test_first_readers_are_guarded_and_told_of_no_trial_run(desk, production, server, tmp_path):
    study = write_study(tmp_path, server)
    assert desk("run", study) == 0
    desk.production = with_rows(production, 20)
    assert desk("run", study, "--send") == 3
    assert desk.previous[-1][None].told is None


@pytest.mark.parametrize(("broken", "mailed"), [("North", [SOUTH]), (None, [])])
def test_one_markets_export_holds_that_market(
    desk, split_production, server, tmp_path, broken, mailed
):
    markets = {"North": NORTH, "Süd/Ost": SOUTH}
    study = write_study(tmp_path, server, data={"split_by": "town"}, email={"markets": markets})
    desk.production = split_production
    assert desk("run", study, "--send") == 0
    server.inbox.clear()
    desk.production = with_rows(split_production, 30, broken)
    assert desk("run", study, "--send") == 3
    assert [mail.recipients[0] for mail in server.inbox] == [ADMIN, *mailed]
    assert desk("send", study) == 0
    assert [len(server.to(reader)) for reader in (OWNER, NORTH, SOUTH)] == [1, 1, 1]
    assert "to 30" in server.to(OWNER)[0].text
    assert "incomplete" not in server.to(SOUTH)[0].text


def test_the_model_is_private_replaced_whole_and_never_mailed(desk, production, server, tmp_path):
    study = write_study(tmp_path, server, model=MODEL, schedule=DAILY)
    file, first = tmp_path / MODEL["file"], with_model(production, "first")
    desk.production = first
    assert desk("run", study, "--send") == 0
    assert (MODEL["file"] in desk.out.splitlines(), file.stat().st_mode & 0o777) == (True, 0o600)
    file.chmod(0o640)
    desk.production = with_model(production, "second")
    with file.open("rb") as reader:
        assert (tick(desk, study, 1), tick(desk, study, 2)) == (0, 0)
        assert reader.read() == first.model
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (desk.production.model, 0o640)
    assert list(file.parent.iterdir()) == [file]
    assert [len(mail.attachments) for mail in server.inbox] == [1, 1]


@pytest.mark.parametrize("name", ["sales.csv", "other.zip", "sales.csv/below", "."])
def test_the_model_replaces_nothing_else(desk, tmp_path, name):
    study = write_study(tmp_path)
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("reportgen-model.json.txt", "")
    assert (desk("run", study, "--save-model", name), desk.previous) == (2, [])


def test_a_held_model_waits_also_where_nobody_is_mailed(desk, production, tmp_path):
    study, file = write_study(tmp_path, model=MODEL), tmp_path / MODEL["file"]
    desk.production = good = with_model(production, "good")
    assert (desk("run", study), desk("send", study)) == (0, 2)
    for text in ("cut", "cut again"):
        desk.production = with_model(with_rows(production, 20), text)
        assert (desk("run", study), file.read_bytes()) == (3, good.model)
    (waiting,) = tmp_path.glob("output/sales/.*.model")
    assert waiting.stat().st_mode & 0o777 == 0o600
    assert (desk("send", study), file.read_bytes()) == (0, desk.production.model)
    assert not waiting.exists()
