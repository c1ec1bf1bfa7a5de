"""A user's bad days, with real processes, the real analysis and a real mail server."""

import io
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from importlib import import_module

import pandas as pd
import pytest
from invented import dated, homes
from pypdf import PdfReader
from studies import ADMIN, OWNER, latest, write_study

DAILY = {"cron": "0 8 * * *"}
PREPARED_RUN = """
import pickle, sys
from reportgen.cli import main
from reportgen.runs import pipeline
pipeline.produce = lambda *arguments, **options: pickle.load(open(sys.argv[1], "rb"))
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def tick(cli):
    return lambda study, day: cli("schedule", "tick", study, "--now", f"2030-01-{day:02}T08:00Z")


def pages(mail):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(mail.pdf)).pages]


def test_what_changed_is_set_against_what_the_readers_got(cli, tick, server, tmp_path):
    study, frame = write_study(tmp_path, server, schedule=DAILY), homes(300)
    frame.to_csv(tmp_path / "sales.csv", index=False)
    assert [tick(study, day).returncode for day in (1, 2)] == [0, 0]
    frame.assign(price=frame.price * 1.2).to_csv(tmp_path / "sales.csv", index=False)
    assert cli("run", study, "--send", "--dry-run").returncode == 0
    assert cli("run", study, "--exclude", "area,quality", "--format", "html").returncode == 0
    assert json.loads((latest(study) / "results.json").read_bytes())["verdict"] == "avoid"
    assert tick(study, 3).returncode == 0
    first, second = server.inbox
    assert "What changed" not in first.text
    for text in (second.text, " ".join(pages(second))):
        assert "The price changed in 300 rows, where it typically rose 20%." in text
        assert "has not changed" not in text
        assert "verdict changed" not in text


def test_a_week_of_new_rows_and_no_clients(tick, server, tmp_path):
    study, frame = write_study(tmp_path, server, schedule=DAILY), homes(200)
    frame.to_csv(tmp_path / "sales.csv", index=False)
    assert [tick(study, day).returncode for day in (1, 2)] == [0, 0]
    large = homes(200, seed=1).query("area > 160").head(30)
    pd.concat([frame, large]).sample(frac=1, random_state=0).to_csv(
        tmp_path / "sales.csv", index=False
    )
    (tmp_path / "clients.csv").write_text("name,area,rooms\n")
    assert tick(study, 3).returncode == 0
    text = server.inbox[1].text
    assert "30 rows are new" in text
    assert f"Their median of ${round(large.price.median(), -3):,.0f} is" in text
    assert "Their mix differs" in text
    assert "median price rose" not in text
    assert "There are no clients to price this time." in text


def test_a_broken_export_is_held_until_it_is_released(cli, tick, server, tmp_path):
    study = write_study(tmp_path, server, schedule=DAILY, model={"file": "sales.model"})
    frame, model = dated(homes(400)).sort_values("sold"), tmp_path / "sales.model"
    frame.to_csv(tmp_path / "sales.csv", index=False)
    assert [tick(study, day).returncode for day in (1, 2)] == [0, 0]
    good = model.read_bytes()
    frame.head(100).drop(columns="quality").to_csv(tmp_path / "sales.csv", index=False)
    assert [tick(study, day).returncode for day in (3, 3)] == [3, 0]
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [ADMIN]]
    assert model.read_bytes() == good
    findings = ("rows fell from 400 to 100", "latest date went back", "column “quality”")
    assert all(finding in server.inbox[1].text for finding in findings)

    assert cli("send", study).returncode == 0
    released = server.inbox[2]
    assert (released.recipients, model.read_bytes() != good) == ([OWNER], True)
    assert released.message["Subject"] == "Town prices | Check the data"
    assert all(finding in released.text.partition("What changed")[0] for finding in findings)
    assert "The data looks incomplete" in pages(released)[0]
    assert "The table has lost the column “quality”." in released.text


def test_another_run_cannot_take_away_what_is_about_to_be_mailed(
    desk, server, tmp_path, monkeypatch
):
    study, others = write_study(tmp_path, server, keep=1), []
    (tmp_path / "made").write_bytes(pickle.dumps(desk.production))

    def between_writing_and_mailing(published):
        command = [sys.executable, "-c", PREPARED_RUN, "made", "run", study]
        others.append(subprocess.Popen(command, stderr=subprocess.PIPE))
        # It says that it waits, or else it ends.
        others[0].stderr.readline()

    monkeypatch.setattr(
        import_module("reportgen.cli.run"), "_print_report", between_writing_and_mailing
    )
    assert desk("run", study, "--send") == 0
    others[0].communicate(timeout=120)
    assert (others[0].returncode, len(server.to(OWNER))) == (0, 1)


def test_a_rupee_sign_is_printed_in_any_encoding(cli, tmp_path):
    study = write_study(tmp_path, data={"currency": "INR"}, report={"formats": ["html"]})
    done = cli("run", study, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "\\u20b9" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("command", "number"),
    [
        ("run --jobs 1", signal.SIGKILL),
        ("run --jobs 2", signal.SIGTERM),
        ("schedule tick --now 2030-01-02T08:00Z", signal.SIGKILL),
        ("schedule tick --now 2030-01-02T08:00Z", signal.SIGTERM),
    ],
)
def test_a_killed_or_stopped_run_leaves_no_temporary_folder(tick, tmp_path, command, number):
    study, scratch = write_study(tmp_path, schedule=DAILY), tmp_path / "tmp"
    scratch.mkdir()
    tick(study, 1)

    def eventually(condition):
        return any(condition() or time.sleep(0.02) for _ in range(6000))

    arguments = [sys.executable, "-m", "reportgen", *command.split(), study]
    env = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(arguments, env=env, start_new_session=True) as process:
        # The renderer has made the folder for its fonts.
        assert eventually(lambda: any(scratch.glob("*/weasyprint*")) or process.poll() is not None)
        os.killpg(process.pid, number)
    assert eventually(lambda: not any(scratch.iterdir()))
