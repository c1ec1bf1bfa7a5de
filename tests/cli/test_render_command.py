import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import reportgen

STORED = sorted((Path(__file__).parents[1] / "stored").glob("results-*.json"))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def test_a_report_is_drawn_again_without_data_or_scikit_learn(boston, tmp_path):
    reportgen.write_report(boston, tmp_path / "first", formats=["html"])
    command = [sys.executable, "-X", "importtime", "-m", "reportgen", "render"]
    command += [tmp_path / "first/results.json", "--out", tmp_path / "again"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "weasyprint" in imported
    assert not {"sklearn", "pandas"} & imported
    for name in ("report.html", "results.json", "predictions.csv"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


def test_results_are_strict_json_with_the_public_names(boston, tmp_path):
    reportgen.write_report(boston, tmp_path, formats=["html"])
    stored = json.loads((tmp_path / "results.json").read_text(), parse_constant=pytest.fail)
    assert reportgen.load_results(tmp_path) == boston
    assert (stored["schema"], stored["estimates"], stored["changes"]) == (1, None, None)
    for part, names in [
        (stored["data"], "rows_read rows_used dropped features excluded"),
        (stored["data"]["features"][0], "name kind missing min max mean median"),
        (stored["target"], "name count min max mean median std"),
        (stored["single_feature"][0], "feature mae mse rmse r2"),
        (stored["models"][0], "id mae mse rmse r2 mdape within_10 bias"),
        (stored["tree"], "tuned_depth simplest_depth"),
        (stored["clients"][0], "name price low high tree_price trials trial_range outside_data"),
        (stored["interval"], "level coverage"),
        (stored["findings"][0], "code severity"),
    ]:
        assert part.keys() >= set(names.split())


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_results_of_every_format_still_open_whole(path, tmp_path):
    reportgen.write_report(reportgen.load_results(path), tmp_path, formats=["html"])
    again = dict(leaves(json.loads((tmp_path / "results.json").read_bytes())))
    assert again.items() >= dict(leaves(json.loads(path.read_bytes()))).items()


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "not a results.json"), ('{"schema": 1}', "not a results"), ('{"schema": 9}', "Upgrade")],
)
def test_other_files_are_refused(cli, tmp_path, content, message):
    (tmp_path / "results.json").write_text(content)
    done = cli("render", tmp_path / "results.json")
    assert (done.returncode, message in done.stderr, done.stderr.count("\n")) == (2, True, 1)


def test_without_pango_the_rest_is_written(cli, tmp_path):
    # What WeasyPrint does when it cannot load its libraries.
    (tmp_path / "weasyprint.py").write_text("print('-----')\nraise OSError('no libpango')")
    done = cli("demo", "--out", tmp_path / "out", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert (done.returncode, written) == (1, {"report.html", "results.json", "predictions.csv"})
    assert "the PDF needs Pango" in done.stderr
    assert "pango" in done.stderr.rpartition("To get it:")[2]
    assert "-----" not in done.stdout + done.stderr
