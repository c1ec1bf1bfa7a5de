"""Real processes, the real analysis and a real mail server."""

import itertools
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from studies import ADMIN, OWNER, latest, write_study

from reportgen.ledger.history import read_history

DAILY = {"cron": "0 8 * * *"}
START, DUE = "2030-01-01T09:00Z", "2030-01-02T08:00Z"
COMMAND = [sys.executable, "-m", "reportgen", "schedule"]


def tick(study, now):
    return subprocess.Popen([*COMMAND, "tick", study, "--now", now])


def history(study):
    return read_history(latest(study).parent)


def wait_until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def hanging_study(folder, server, **schedule):
    """A study whose analysis hangs, as its table is a pipe that never ends."""
    study = write_study(folder, server, schedule=DAILY | schedule)
    (folder / "sales.csv").unlink()
    os.mkfifo(folder / "sales.csv")
    return study


def reader_of(fifo):
    """Wait until the analysis has opened the pipe, and return its other end."""

    def opened():
        try:
            return open(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0)  # noqa: PTH123
        except OSError:
            return None

    return wait_until(opened)


def is_abandoned(pipe):
    try:
        pipe.write(b" ")
    except BrokenPipeError:
        return True
    return False


def test_eight_racing_ticks_after_a_week_give_one_run_and_one_mail(server, tmp_path):
    study = write_study(tmp_path, server, schedule=DAILY)
    for now in (START, "2030-01-09T12:00Z"):
        racing = [tick(study, now) for _ in range(8)]
        assert [process.wait(300) for process in racing] == [0] * 8
    (run,), (mail,) = history(study), server.inbox
    assert (run.slot, run.outcome) == (datetime(2030, 1, 9, 8, tzinfo=UTC), "done")
    assert mail.pdf == (latest(study) / "report.pdf").read_bytes()


def test_one_mail_on_each_clock_change_night_from_fresh_data(server, tmp_path):
    nights = {"30 2 * * *": "2030-03-10T05:00Z", "30 1 * * *": "2030-11-03T04:00Z"}
    for count, (cron, midnight) in enumerate(nights.items(), 1):
        study = write_study(
            tmp_path, server, schedule={"cron": cron, "timezone": "America/New_York"}
        )
        table = tmp_path / "sales.csv"
        table.write_text("".join(table.read_text().splitlines(keepends=True)[: 41 + 10 * count]))
        for step in range(9):
            now = datetime.fromisoformat(midnight) + timedelta(minutes=30 * step)
            assert tick(study, now.isoformat()).wait(300) == 0
        assert len(server.inbox) == count
    assert [f"{run.slot:%m-%d %H:%M}" for run in history(study)] == ["03-10 07:00", "11-03 05:30"]
    results = json.loads((latest(study) / "results.json").read_bytes())
    assert (results["changes"]["previous"]["rows"], results["data"]["rows_used"]) == (50, 60)
    assert ["What changed" in mail.html for mail in server.inbox] == [False, True]


def test_sigkill_before_every_lasting_effect(production, server, tmp_path):
    study = write_study(tmp_path, server, schedule=DAILY, keep=1)
    (tmp_path / "made").write_bytes(pickle.dumps(production))
    command = [
        sys.executable,
        Path(__file__).with_name("killed_ticks.py"),
        study,
        tmp_path / "made",
    ]
    lost = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as ticks:

        def ticked(day, die_at=0):
            print(
                f"{date(2030, 1, 1) + timedelta(day)}T08:00Z", die_at, file=ticks.stdin, flush=True
            )
            return int(ticks.stdout.readline())

        assert (ticked(-1), ticked(0)) == (0, 0)
        for moment in itertools.count(1):
            server.inbox.clear()
            if ticked(moment, die_at=moment) != -signal.SIGKILL:
                break
            status = ticked(moment)
            assert ticked(moment) == 0
            run = history(study)[-1]
            (outcome,) = (d.outcome for d in run.deliveries if d.kind == "report")
            assert (outcome, status, len(server.to(ADMIN))) in [("sent", 0, 0), ("unknown", 3, 1)]
            if len(server.to(OWNER)) != 1:
                lost.append((outcome, len(server.to(OWNER))))
            assert (latest(study) / "report.pdf").read_bytes().startswith(b"%PDF")
            assert len(list(tmp_path.glob("output/sales/2*/*"))) == 4
    assert moment > 20
    # Between recording the hand-over and sending the final dot. The alert tells of it.
    assert lost == [("unknown", 0)]


def test_a_killed_tick_takes_its_analysis_along_and_the_next_one_finishes(server, tmp_path):
    study = hanging_study(tmp_path, server)
    tick(study, START).wait()
    with tick(study, DUE) as process, reader_of(tmp_path / "sales.csv") as pipe:
        process.kill()
        wait_until(lambda: is_abandoned(pipe))
    (tmp_path / "sales.csv").unlink()
    assert tick(write_study(tmp_path, server, schedule=DAILY), DUE).wait(300) == 0
    assert [run.outcome for run in history(study)] == ["interrupted", "done"]
    assert [mail.recipients for mail in server.inbox] == [[OWNER]]


def test_a_hung_run_is_timed_out(server, tmp_path):
    study = hanging_study(tmp_path, server, timeout_minutes=0.02, retries=0)
    assert [tick(study, now).wait(300) for now in (START, DUE, DUE)] == [0, 1, 0]
    (alert,) = server.inbox
    assert alert.recipients == [ADMIN]
    assert "timed out" in alert.text


def test_serve_stops_cleanly_in_the_middle_of_a_run(server, tmp_path):
    study = hanging_study(tmp_path, server)
    tick(study, "2020-01-01T00:00Z").wait()
    command = [*COMMAND, "serve", tmp_path / "absent.toml", study]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as serving,
        reader_of(tmp_path / "sales.csv") as pipe,
    ):
        serving.terminate()
        assert serving.wait(60) == 0
        wait_until(lambda: is_abandoned(pipe))
        assert "Traceback" not in serving.stderr.read()
    assert ([run.outcome for run in history(study)], server.inbox) == (["interrupted"], [])


def test_an_idle_tick_and_the_history_import_nothing_heavy(tmp_path, server):
    study = write_study(tmp_path, server, schedule=DAILY)
    tick(study, START).wait()
    for command in (["schedule", "tick", study, "--now", START], ["history", study], ["--help"]):
        arguments = [sys.executable, "-X", "importtime", "-m", "reportgen", *command]
        log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "reportgen.cli" in loaded
        assert not loaded & {"numpy", "jinja2", "rich", "smtplib", "ssl", "multiprocessing"}
