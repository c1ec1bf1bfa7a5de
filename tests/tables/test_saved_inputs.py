import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from reportgen.cli import main
from reportgen.study import load_study
from reportgen.tables import read_table

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_one_table_saved_many_ways(name, capsys):
    expected = EXPECTED[name]
    status = main(["inspect", str(INPUTS / name), "--target", expected["target"], "--json"])
    out, err = capsys.readouterr()
    if "error_mentions" in expected:
        assert status == 2
        assert all(word in err for word in expected["error_mentions"])
        return
    data, target = json.loads(out).values()
    assert data["rows_used"] == expected["rows_used"]
    assert data["rows_read"] == data["rows_used"] + sum(item["count"] for item in data["dropped"])
    assert all(target[key] == expected[key] for key in ("min", "median", "max"))
    features = {feature["name"]: feature for feature in data["features"]}
    assert all(features[column]["max"] == top for column, top in expected["column_max"].items())
    assert {item["name"] for item in data["excluded"]} >= set(expected.get("excluded", ()))
    assert len(features) == expected.get("feature_count", len(features))


@pytest.mark.parametrize(
    ("name", "target", "rows", "median", "excluded", "dated_by"),
    [
        ("boston_489.csv", "MEDV", 489, 438_900, [], None),
        ("dc_airbnb.csv", None, 3723, 115, [], None),
        ("ames.txt", None, 2930, 160_000, ["Order", "PID"], "Yr Sold"),
        ("king_county.csv", None, 21_613, 450_000, ["id"], "date"),
        ("diamonds.csv", None, 53_940, 2401, [], None),
        ("munich_rents.csv", "nm", 2053, 534.3, ["nmqm"], None),
    ],
)
def test_real_tables(shared, read, name, target, rows, median, excluded, dated_by):
    table = read(shared / name, target=target)
    assert (len(table.prices), np.median(table.prices)) == (rows, median)
    assert [item.name for item in table.excluded] == excluded
    assert table.date_column == dated_by


def test_inspect_words_everything_left_out(homes, save, capsys):
    homes = homes.assign(id=range(60), stamp=homes.price * 0.03, price=[1, *homes.price[1:]])
    assert main(["inspect", str(save(homes)), "--currency", "EUR"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "Price: price, in EUR" in text
    assert "59 used of 60 read 1 set aside: a nominal price" in text
    assert "id a row number stamp gives the price away" in text


def test_inspect_loads_no_model_or_chart_library():
    code = "import sys; from reportgen.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "inspect", INPUTS / "clean.csv", "--json"]
    loaded = subprocess.run(command, capture_output=True, check=True).stdout.split()
    assert b"pandas" in loaded
    assert not {b"sklearn", b"matplotlib", b"scipy", b"babel", b"python_calamine"} & set(loaded)


@pytest.mark.parametrize("name", ["odd_names.csv", "chinese_gbk.csv", "leak_per_area.csv"])
def test_init_writes_a_study_that_reads_alike(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = EXPECTED[name]["target"]
    assert main(["init", str(INPUTS / name), "--target", target, "--decimal", "."]) == 0
    path = Path(name).with_suffix(".toml")
    assert load_study(path).data.decimal == "."
    plain = read_table(load_study(path))
    settings = (
        "features",
        "    ",
        "]",
        "[columns",
        "label",
        "expect",
        "item",
        "split",
        "collected",
    )
    lines = path.read_text(encoding="utf-8").splitlines()
    lines = [x[2:] if x[:2] == "# " and x[2:].startswith(settings) else x for x in lines]
    path.write_text("\n".join(lines), encoding="utf-8")
    edited = read_table(load_study(path))
    assert edited.features.equals(plain.features)
    assert list(edited.expects.values()) == ["up"]


def test_init_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("clean.toml").write_text("title = 'mine'")
    assert main(["init", str(INPUTS / "clean.csv")]) == 2
    assert "exists" in capsys.readouterr().err
    assert tomllib.loads(Path("clean.toml").read_text()) == {"title": "mine"}


def test_an_old_excel_file_reads_like_the_clean_one(read):
    old, clean = read(INPUTS.parent / "old_excel.xls"), read(INPUTS / "clean.csv")
    assert old.prices.tolist() == clean.prices.tolist()
    assert old.features.equals(clean.features)
