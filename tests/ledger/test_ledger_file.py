import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from reportgen.editions import digest
from reportgen.ledger import database
from reportgen.ledger.database import LedgerError, open_ledger, run_lock
from reportgen.ledger.folders import make_run_folder, tidy_folders
from reportgen.ledger.history import read_history
from reportgen.ledger.records import Written
from reportgen.ledger.runs import announce_files, begin_run, finish_run

NOW = datetime(2030, 1, 7, 8, tzinfo=UTC)
HOLD = """
import sys, pathlib
from reportgen.ledger.database import run_lock
with run_lock(pathlib.Path(sys.argv[1]), wait=False) as held:
    print(held, flush=True)
    sys.stdin.read()
"""


def add_run(ledger, home, outcome="done", out=None):
    run, folder = begin_run(ledger, NOW), out or make_run_folder(home, NOW)
    editions = [
        Written(market=m, folder=m or "", hashes={"report.pdf": digest(b"")}) for m in (None, "n")
    ]
    announce_files(ledger, run, folder, editions, own_folder=out is None)
    (folder / "n").mkdir(parents=True, exist_ok=True)
    for path in (folder / "report.pdf", folder / "n/report.pdf"):
        path.touch()
    finish_run(ledger, run, outcome, 1.0)
    return folder


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    path = tmp_path / database.FILE_NAME
    with closing(sqlite3.connect(path)) as newer:
        newer.execute(f"PRAGMA user_version = {database.FORMAT + 1}")
    before = path.read_bytes()
    with pytest.raises(LedgerError, match=r"written by a newer reportgen .* Upgrade"):
        read_history(tmp_path)
    assert path.read_bytes() == before


def test_a_damaged_ledger_is_explained(tmp_path):
    (tmp_path / database.FILE_NAME).write_text("not a database, " * 20)
    with pytest.raises(LedgerError, match="move it away"):
        read_history(tmp_path)


def test_a_killed_holder_frees_the_lock_and_its_run_shows_as_interrupted(tmp_path):
    with open_ledger(tmp_path) as ledger:
        begin_run(ledger, NOW)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], **pipes) as holder:
        assert holder.stdout.readline() == "True\n"
        with run_lock(tmp_path, wait=False) as held:
            assert not held
        assert read_history(tmp_path)[0].outcome == "running"
        holder.kill()
    assert read_history(tmp_path)[0].outcome == "interrupted"


def test_without_keep_only_unfinished_runs_are_cleared(tmp_path):
    with open_ledger(tmp_path) as ledger:
        made = [add_run(ledger, tmp_path, o) for o in ("done", "done", "interrupted")]
        tidy_folders(ledger, tmp_path, keep=None, scraps=".staging-*")
    assert [folder.exists() for folder in made] == [True, True, False]
    assert (tmp_path / "latest").resolve() == made[1]


def test_keep_deletes_only_what_the_ledger_made(tmp_path):
    stranger = make_run_folder(tmp_path, NOW)
    (stranger / "report.pdf").touch()
    with open_ledger(tmp_path) as ledger:
        out = add_run(ledger, tmp_path, out=tmp_path / "mine")
        old, annotated, adopted, whole = (add_run(ledger, tmp_path) for _ in range(4))
        add_run(ledger, tmp_path, out=adopted)
        partial = add_run(ledger, tmp_path, "partial")
        (annotated / "notes.txt").touch()
        tidy_folders(ledger, tmp_path, keep=1, scraps=".staging-*")
    assert not old.exists()
    assert [path.name for path in annotated.iterdir()] == ["notes.txt"]
    assert all((f / "report.pdf").exists() for f in (stranger, out, adopted, whole, partial))
    assert [entry.run for entry in read_history(tmp_path) if entry.deleted] == [2, 3]


def test_a_failed_run_does_not_take_the_next_one_of_its_second_along(tmp_path):
    with open_ledger(tmp_path) as ledger:
        shutil.rmtree(failed := add_run(ledger, tmp_path, "failed"))
        assert add_run(ledger, tmp_path) == failed
        tidy_folders(ledger, tmp_path, keep=None, scraps=".staging-*")
    assert (failed / "report.pdf").exists()


def test_a_moved_study_finds_its_runs(tmp_path):
    with open_ledger(tmp_path / "here") as ledger:
        name = add_run(ledger, tmp_path / "here").name
    (tmp_path / "here").rename(tmp_path / "there")
    assert read_history(tmp_path / "there")[0].folder == str(tmp_path / "there" / name)
