"""Small tables, each in the shape of a real file that is easy to misread."""

import json
from pathlib import Path

import pytest

from reportgen.cli import main
from reportgen.study import make_study
from reportgen.tables import read_table

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
# These keys say what a whole run must give. The rest can be seen with `inspect`.
OF_A_RUN = {"not_shown", "left_out_or_flagged"}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_is_read_as_it_is_meant(name, capsys):
    expected = EXPECTED[name]
    status = main(["inspect", str(CASES / name), "--target", expected["target"], "--json"])
    out, err = capsys.readouterr()
    if "or_refused" in expected:
        assert (status, expected["or_refused"] in err) == (2, True)
        return
    data, target = json.loads(out).values()
    features = {feature["name"]: feature for feature in data["features"]}

    def of_kind(kind):
        return {column for column, feature in features.items() if feature["kind"] == kind}

    found = {**target, **data, "priced": target["count"]}
    for key in ("priced", "median", "max", "currency", "date_column", "items", "item_column"):
        assert found[key] == pytest.approx(expected.get(key, found[key])), key
    for key in expected.keys() & {"first_date", "last_date"}:
        assert data[key][:7] == expected[key][:7]
    for column, figures in expected.get("numeric", {}).items():
        assert {key: features[column][key] for key in figures} == figures
    assert of_kind("numeric").isdisjoint(expected.get("not_numeric", ()))
    assert of_kind("date").isdisjoint(expected.get("not_dates", ()))
    assert {item["name"] for item in data["excluded"]} >= set(expected.get("left_out", ()))
    assert "needs_place_from" not in expected or expected["needs_place_from"] in of_kind("place")
    assert data["rows_read"] == data["rows_used"] + sum(item["count"] for item in data["dropped"])
    assert data["doubts"] == []


@pytest.mark.parametrize("name", [name for name in EXPECTED if OF_A_RUN & EXPECTED[name].keys()])
def test_a_report_shows_nothing_that_it_should_not(name, tmp_path):
    expected = EXPECTED[name]
    options = ["--target", expected["target"], "--format", "html", "--jobs", "1", "--quiet"]
    assert main(["run", str(CASES / name), *options, "--out", str(tmp_path)]) == 0
    written = [*tmp_path.rglob("results.json"), *tmp_path.rglob("report.html")]
    results = json.loads(written[0].read_text(encoding="utf-8"))
    # A page's own styles and scripts have brackets and quotation marks too.
    page = written[-1].read_text(encoding="utf-8").split("<body")[1].replace("&#39;", "'")
    assert not [text for text in expected["not_shown"] if text in page + json.dumps(results)]
    study = make_study({"data": {"source": str(CASES / name), "target": expected["target"]}})
    assert set(read_table(study).sensitive) >= set(expected.get("left_out_or_flagged", ()))
