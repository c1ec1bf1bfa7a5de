import os
from pathlib import Path

import pytest

from reportgen.errors import InputError, ReportgenError
from reportgen.runs.publishing import check_folder, publish
from reportgen.staging import STAGING_PREFIX

STORED = Path(__file__).parents[1] / "stored"
PAGE, PDF = b'<meta name="generator" content="reportgen">', (STORED / "report.pdf").read_bytes()
OURS = b'{"document": "report", "schema": 1}'
OLD = {"report.html": PAGE, "report.pdf": PDF, "predictions.csv": b"name,price,low,high\r\n"}
OLD |= {"north/report.pdf": PDF, "south/report.pdf": PDF}
OLD |= {"results.json": OURS, "south/results.json": OURS}
NEW = dict.fromkeys(["report.html", "results.json", "north/report.pdf", "east/report.pdf"], b"new")
SHEETS = {f"{room}sheets/{name}.pdf": name.encode() for room in ("", "south/") for name in "abc"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_outdated_output_goes_and_nothing_else(tmp_path):
    publish(OLD | {"west/report.pdf": PDF, "west/results.json": OURS}, tmp_path)
    mine = {"notes.txt": b"mine", "west/notes.txt": b"mine", "other/report.pdf": b"mine"}
    (tmp_path / "other").mkdir()
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    publish(NEW, tmp_path, leave=["predictions.csv"], retire=["north", "south", "west"])
    folders = dict.fromkeys(["north", "east", "west", "other"], False)
    assert contents(tmp_path) == NEW | mine | folders | {"predictions.csv": OLD["predictions.csv"]}


@pytest.mark.parametrize("beside", [[], ["results.json"]])
def test_files_that_no_run_wrote_stay(tmp_path, beside):
    mine = dict.fromkeys(["predictions.csv", "report.pdf", *beside], b"mine")
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    publish({"report.html": b"new"}, tmp_path)
    assert contents(tmp_path) == mine | {"report.html": b"new"}


@pytest.mark.parametrize("name", [*OLD])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_somebody_elses_file_is_never_replaced(tmp_path, name, after_a_run):
    if after_a_run:
        publish(OLD, tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"%PDF-1.7 /ObjStm stream name,price mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="was not written by reportgen"):
        publish(OLD, tmp_path)
    assert contents(tmp_path) == before


def test_somebody_elses_file_beside_our_results_is_not_removed(tmp_path):
    publish(OLD, tmp_path)
    (tmp_path / "report.pdf").write_bytes(b"mine")
    publish({"results.json": OURS}, tmp_path, new_run=True)
    assert (tmp_path / "report.pdf").read_bytes() == b"mine"
    assert not (tmp_path / "report.html").exists()


def test_prices_alone_take_no_report_away(tmp_path):
    publish(OLD, tmp_path)
    before = contents(tmp_path)
    publish({"predictions.csv": b"new"}, tmp_path)
    assert contents(tmp_path) == before | {"predictions.csv": b"new"}


def test_only_our_own_unedited_sheets_go(tmp_path):
    publish(OLD | SHEETS, tmp_path)
    mine = {"sheets/b.pdf": b"signed", "sheets/mine.pdf": b"mine"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    for name in mine:
        with pytest.raises(InputError, match="was edited, or was not written by reportgen"):
            publish(OLD | {name: b"new"}, tmp_path)
    publish(
        {"results.json": OURS, "sheets/a.pdf": b"new"}, tmp_path, retire=["south"], new_run=True
    )
    left = {name: content for name, content in contents(tmp_path).items() if "sheets/" in name}
    assert (left, (tmp_path / "south").exists()) == (mine | {"sheets/a.pdf": b"new"}, False)


def test_sheets_outlast_a_redrawing_and_not_a_new_run(tmp_path):
    publish(OLD | SHEETS, tmp_path)
    before = contents(tmp_path)
    publish(OLD, tmp_path)
    assert contents(tmp_path) == before
    publish(OLD, tmp_path, new_run=True)
    assert set(contents(tmp_path)) == {*OLD, "north", "south"}


def test_a_market_may_be_called_sheets(tmp_path):
    files = {"sheets/results.json": OURS, "sheets/report.pdf": PDF, "sheets/sheets/a.pdf": b"a"}
    publish(files, tmp_path, new_run=True)
    publish({"results.json": OURS}, tmp_path, retire=["sheets"], new_run=True)
    assert contents(tmp_path) == {"results.json": OURS}


@pytest.mark.parametrize("step", range(1, 17))
@pytest.mark.parametrize("error", [PermissionError(13, "in use"), KeyboardInterrupt()])
def test_a_failure_at_any_swap_restores_the_earlier_report(tmp_path, monkeypatch, step, error):
    publish(OLD | SHEETS, tmp_path)
    before, replace, calls = contents(tmp_path), Path.replace, []

    def failing(self, target):
        calls.append(target)
        if len(calls) == step:
            raise error
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises((ReportgenError, KeyboardInterrupt)):
        publish(NEW | {"sheets/a.pdf": b"new"}, tmp_path, retire=["north", "south"], new_run=True)
    assert contents(tmp_path) == before


def test_a_link_is_replaced_and_not_written_through(tmp_path):
    (tmp_path / "precious").write_bytes(PDF)
    (tmp_path / "report.pdf").symlink_to("precious")
    publish({"report.pdf": b"new"}, tmp_path)
    assert contents(tmp_path) == {"precious": PDF, "report.pdf": b"new"}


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
