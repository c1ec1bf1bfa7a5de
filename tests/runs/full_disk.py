"""Run a study on a small disk with less and less room. Prints each run's exit status."""

import os
import pickle
import shutil
import sqlite3
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path

from msgspec.structs import replace

from reportgen.cli import main
from reportgen.ledger.history import read_history
from reportgen.runs import pipeline
from reportgen.schedule import tick


def reports(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.iterdir()}


if __name__ == "__main__":
    study, made = map(Path, sys.argv[1:])
    disk, production = study.parent / "output", pickle.loads(made.read_bytes())
    home, out, filler = disk / "sales", disk / "out", disk / "filler"
    pipeline.produce = tick.produce_apart = lambda *arguments, **options: production

    def status(*arguments):
        with redirect_stdout(sys.stderr):
            return main([str(argument) for argument in arguments])

    def ticked(day):
        return status("schedule", "tick", study, "--now", f"2030-01-{day:02}T08:00Z")

    assert (ticked(1), ticked(2), status("run", study, "--out", out)) == (0, 0, 0)
    before = reports(out, home / "latest")
    (edition,) = production.editions
    newer = edition.files | {"report.html": edition.files["report.html"] + b"newer"}
    production = replace(production, editions=(replace(edition, files=newer),))
    needed = sum(map(len, newer.values()))
    for day, room in enumerate((0, 4096, 16384, 65536, needed - 4096), 3):
        filler.unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(disk).free - room))
        print(ticked(day), status("run", study), status("run", study, "--out", out))
        assert reports(out, home / "latest") == before
        assert [run.outcome for run in read_history(home)].count("done") == 2
        with closing(sqlite3.connect(home / "ledger.sqlite")) as ledger:
            assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    filler.unlink()
    print(ticked(day + 1))
    assert len([name for name in os.listdir(home) if name.startswith("2")]) == 1  # noqa: PTH208
