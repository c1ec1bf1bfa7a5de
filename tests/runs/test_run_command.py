import json
import os
import pty
import subprocess
import sys

import pytest
from msgspec.structs import replace
from studies import altered, latest, write_study

from reportgen.errors import InputError

FILES = {"report.html", "report.pdf", "results.json", "predictions.csv"}


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_bare_table_with_out_leaves_nothing_else(desk, tmp_path):
    write_study(tmp_path)
    before = names(tmp_path)
    assert desk("run", "sales.csv", "--out", "out") == 0
    assert (names(tmp_path) - before, names(tmp_path / "out")) == ({"out"}, FILES)
    assert os.path.join("out", "report.pdf") in desk.out.splitlines()  # noqa: PTH118


def test_the_demo_writes_below_the_current_folder(desk, tmp_path):
    assert desk("demo") == 0
    assert names(tmp_path / "output/boston/latest") == FILES


def test_each_run_has_its_folder_until_keep_is_set(desk, tmp_path):
    study = write_study(tmp_path)
    for _ in range(3):
        assert desk("run", study) == 0
    assert len(list(tmp_path.glob("output/sales/2*/report.pdf"))) == 3
    assert desk("run", write_study(tmp_path, keep=2)) == 0
    history = desk.history(study)
    assert [run["deleted"] for run in history] == [True, True, False, False]
    assert {str(p) for p in tmp_path.glob("output/sales/2*")} == {r["folder"] for r in history[2:]}
    assert str(latest(study).resolve()) == history[-1]["folder"]


def test_the_previous_results_survive_out_and_a_failed_run(desk, production, tmp_path):
    study = write_study(tmp_path)
    desk.production = altered(production, title="First")
    assert desk("run", study, "--out", "out") == 0
    desk.production = InputError("no such column")
    assert desk("run", study, "--out", "out") == 2
    assert json.loads((tmp_path / "out/results.json").read_bytes())["title"] == "First"
    (tmp_path / "out/results.json").unlink()
    desk.production = production
    assert desk("run", study) == 0
    assert [p[None].told.title if p else None for p in desk.previous] == [None, "First", "First"]
    assert [run["outcome"] for run in desk.history(study)] == ["done", "failed", "done"]
    assert desk("history", study) == 0
    assert "no such column" in desk.out


def test_refused_input_leaves_no_folder(desk, tmp_path):
    desk.production = InputError("no such column")
    study = write_study(tmp_path)
    before = names(tmp_path)
    assert (desk("run", study), desk("run", study, "--out", "a/b")) == (2, 2)
    assert desk.history(study) == []
    assert names(tmp_path) == before


def test_an_unusable_out_is_found_before_the_analysis(desk, tmp_path):
    assert desk("run", write_study(tmp_path), "--out", "sales.csv") == 2
    assert desk.previous == []


def test_without_the_pdf_the_rest_is_written_and_nothing_mailed(desk, production, server, tmp_path):
    (edition,) = production.editions
    files = {name: content for name, content in edition.files.items() if name != "report.pdf"}
    edition = replace(edition, files=files, pdf_unavailable="get Pango", notices=("get a font",))
    desk.production, study = replace(production, editions=(edition,)), write_study(tmp_path, server)
    assert desk("run", study, "--send", "--quiet") == 1
    assert desk.err == "note: get a font\nerror: get Pango\n"
    assert names(latest(study)) == FILES - {"report.pdf"}
    assert (desk("send", study), server.steps) == (2, [])


def test_earlier_market_folders_do_not_stay(desk, production, split_production, tmp_path):
    desk.production = split_production
    assert desk("run", "sales.csv", "--out", "out") == 0
    (tmp_path / "out" / split_production.editions[1].folder / "notes.txt").touch()
    desk.production = production
    assert desk("run", "sales.csv", "--out", "out") == 0
    assert [path.name for path in tmp_path.glob("out/*/*")] == ["notes.txt"]
    assert names(tmp_path / "out") == FILES | {split_production.editions[1].folder}


@pytest.mark.parametrize("folder", ["..", "../other", "link"])
def test_an_edited_overview_reaches_nothing_outside(desk, split_production, tmp_path, folder):
    desk.production = split_production
    assert desk("run", "sales.csv", "--out", "out") == 0
    (tmp_path / "other").mkdir()
    (tmp_path / "out/link").symlink_to(tmp_path / "other")
    precious = tmp_path / "out" / folder / "report.pdf"
    precious.touch()
    overview = json.loads((tmp_path / "out/results.json").read_bytes())
    overview["markets"][0]["folder"] = folder
    (tmp_path / "out/results.json").write_text(json.dumps(overview))
    assert desk("run", "sales.csv", "--out", "out") == 0
    assert precious.exists()


def test_progress_is_live_only_on_a_terminal():
    script = (
        "from reportgen.cli.progress import showing_progress\n"
        "with showing_progress(quiet=False) as show: show('Market [/north]')"
    )
    command, env = [sys.executable, "-c", script], os.environ | {"TERM": "xterm"}
    plain = subprocess.run(command, capture_output=True, env=env)
    assert (plain.stdout, plain.stderr) == (b"", b"Market [/north]\n")
    screen, terminal = pty.openpty()
    subprocess.run(command, stderr=terminal, env=env, check=True)
    shown = os.read(screen, 65536)
    os.close(screen), os.close(terminal)
    assert b"Market [/north]" in shown
    assert b"\x1b[" in shown


@pytest.mark.parametrize(("formats", "status"), [("pdf", 2), ("html", 0)])
def test_somebody_elses_report_is_found_before_the_analysis(cli, tmp_path, formats, status):
    study, mine = write_study(tmp_path), tmp_path / "docs/report.pdf"
    mine.parent.mkdir()
    mine.write_bytes(b"%PDF-1.7 the annual report")
    done = cli("run", study, "--out", mine.parent, "--format", formats, "--jobs", 1)
    assert (done.returncode, mine.read_bytes()) == (status, b"%PDF-1.7 the annual report")
    assert ("Reading the table" in done.stderr) == (status == 0)
