"""A study and its ledger as release 0.1.0 left them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from mailserver import server, start_server

from reportgen.ledger.database import open_ledger
from reportgen.ledger.history import read_history

__all__ = ["server", "start_server"]

STORED = Path(__file__).parents[1] / "stored"
OWNER, BOB = "owner@example.com", "bob@example.com"


def test_every_row_outlasts_the_migration(tmp_path):
    for name in ("ledger.sqlite", "old.sqlite"):
        shutil.copy(STORED / "ledger-1.sqlite", tmp_path / name)
    with open_ledger(tmp_path) as new, closing(sqlite3.connect(tmp_path / "old.sqlite")) as old:
        for table in ("runs", "editions", "files", "deliveries", "schedule", "slots"):
            rows = old.execute(f"SELECT * FROM {table}").fetchall()
            assert [row[: len(rows[0])] for row in new.execute(f"SELECT * FROM {table}")] == rows


def test_the_schedule_carries_on_and_mails_no_slot_twice(cli, server, tmp_path):
    home, study = tmp_path / "output/sales", tmp_path / "sales.toml"
    home.mkdir(parents=True)
    shutil.copy(STORED / "ledger-1.sqlite", home / "ledger.sqlite")
    shutil.copy(STORED / "clients.csv", tmp_path)
    study.write_text((STORED / "sales.toml").read_text().replace("2525", str(server.port)))
    history = read_history(home)
    assert [run.outcome for run in history] == ["done", "undelivered"]
    Path(history[1].folder).mkdir()
    shutil.copy(STORED / "report.pdf", history[1].folder)

    def tick(when):
        done = cli("schedule", "tick", study, "--now", f"2030-01-{when}Z")
        assert done.returncode == 0, done.stderr
        return [mail.recipients for mail in server.inbox]

    assert tick("14T08:00") == []
    assert tick("14T08:05") == tick("14T09:00") == [[BOB]]
    assert server.inbox[0].pdf == (STORED / "report.pdf").read_bytes()
    assert "grew from 140 to 160 rows" in server.inbox[0].text
    added = "2026-11-20,North,100,3,230000\n2026-11-21,South,100,3,300000\n"
    (tmp_path / "sales.csv").write_text((STORED / "sales.csv").read_text() + added)
    assert tick("21T08:00") == tick("21T08:05") == [[BOB], [OWNER, BOB]]
    assert "Two rows are new, at a median price of £265,000." in server.inbox[1].text
