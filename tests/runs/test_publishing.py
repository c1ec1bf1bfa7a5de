import os
from pathlib import Path

import pytest

from reportgen.errors import InputError, ReportgenError
from reportgen.runs.publishing import STAGING_PREFIX, check_folder, publish

OLD = dict.fromkeys(["report.html", "report.pdf", "results.json", "predictions.csv"], b"old")
OLD |= {"north/report.pdf": b"old", "south/report.pdf": b"old"}
OURS = b'{"document": "report", "schema": 1}'
OLD |= {"results.json": OURS, "south/results.json": OURS}
NEW = dict.fromkeys(["report.html", "results.json", "north/report.pdf", "east/report.pdf"], b"new")


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_outdated_output_goes_and_nothing_else(tmp_path):
    publish(OLD | {"west/report.pdf": b"old", "west/results.json": OURS}, tmp_path)
    mine = {"notes.txt": b"mine", "west/notes.txt": b"mine", "other/report.pdf": b"mine"}
    (tmp_path / "other").mkdir()
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    publish(NEW, tmp_path, leave=["predictions.csv"], retire=["north", "south", "west"])
    folders = dict.fromkeys(["north", "east", "west", "other"], False)
    assert contents(tmp_path) == NEW | mine | folders | {"predictions.csv": b"old"}


@pytest.mark.parametrize("beside", [[], ["results.json"]])
def test_files_that_no_run_wrote_stay(tmp_path, beside):
    mine = dict.fromkeys(["predictions.csv", "report.pdf", *beside], b"mine")
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    publish({"report.html": b"new"}, tmp_path)
    assert contents(tmp_path) == mine | {"report.html": b"new"}


@pytest.mark.parametrize("step", range(1, 8))
@pytest.mark.parametrize("error", [PermissionError(13, "in use"), KeyboardInterrupt()])
def test_a_failure_at_any_swap_restores_the_earlier_report(tmp_path, monkeypatch, step, error):
    publish(OLD, tmp_path)
    before, replace, calls = contents(tmp_path), Path.replace, []

    def failing(self, target):
        calls.append(target)
        if len(calls) == step:
            raise error
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((ReportgenError, KeyboardInterrupt)):
        publish(NEW, tmp_path, retire=["north", "south"])
    assert contents(tmp_path) == before


def test_a_link_is_replaced_and_not_written_through(tmp_path):
    (tmp_path / "precious").write_bytes(b"mine")
    (tmp_path / "report.pdf").symlink_to("precious")
    publish({"report.pdf": b"new"}, tmp_path)
    assert contents(tmp_path) == {"precious": b"mine", "report.pdf": b"new"}


def test_a_private_report_stays_private(tmp_path):
    publish(OLD, tmp_path)
    (tmp_path / "report.html").chmod(0o600)
    publish(NEW, tmp_path)
    assert (tmp_path / "report.html").stat().st_mode & 0o777 == 0o600


def test_only_abandoned_staging_is_cleared(tmp_path):
    for name in ("old", "busy"):
        (tmp_path / f"{STAGING_PREFIX}{name}").mkdir()
    os.utime(tmp_path / f"{STAGING_PREFIX}old", (0, 0))
    publish({"report.pdf": b"new"}, tmp_path)
    assert set(contents(tmp_path)) == {f"{STAGING_PREFIX}busy", "report.pdf"}


def test_unusable_folders(tmp_path):
    clients = tmp_path / "predictions.csv"
    clients.touch()
    with pytest.raises(InputError, match="is not a folder"):
        check_folder(clients / "below")
    with pytest.raises(InputError, match="would replace its own input"):
        check_folder(tmp_path, inputs=[clients])
    (tmp_path / "report.pdf").mkdir()
    with pytest.raises(InputError, match=r"report\.pdf is a folder"):
        check_folder(tmp_path)
