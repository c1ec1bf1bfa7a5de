"""An export in several files is one table, however the files are given."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from reportgen.cli import main
from reportgen.errors import InputError
from reportgen.runs.branding import title_of
from reportgen.study import load_study
from reportgen.study.loading import revised
from reportgen.tables import read_table
from reportgen.tables.formats.sources import table_grid

PARTS = ["leeds [a]/sales-9.csv", "leeds [a]/sales-10.csv.gz", "leeds [a]/sales-11.xlsx"]


@pytest.fixture(autouse=True)
def export(homes, tmp_path, monkeypatch):
    """The homes in three formats and column orders, among files that are no part of them."""
    monkeypatch.chdir(tmp_path)
    Path("leeds [a]").mkdir()
    Path(PARTS[0]).write_text("September\n" + homes[:20].to_csv(index=False).replace("\n", ",\n"))
    second = homes[20:40].iloc[:, ::-1].rename(columns=str.upper)
    Path(PARTS[1]).write_bytes(gzip.compress(second.to_csv(index=False, sep=";").encode()))
    homes[40:].to_excel(PARTS[2], index=False)
    for other in ("README.txt", ".DS_Store", "~$sales-11.xlsx", "logo.png", "predictions.csv"):
        Path("leeds [a]", other).write_text("no table")
    shutil.make_archive("leeds", "zip", base_dir="leeds [a]")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (PARTS, "sales"),
        ([Path(part) for part in PARTS], "sales"),
        ("leeds [a]", "leeds [a]"),
        ("leeds [a]/sales-*", "sales"),
        ("leeds [a]/*", "leeds [a]"),
        ("l*/sales*", "sales"),
        ("leeds.zip", "leeds"),
    ],
)
def test_the_parts_are_one_table(homes, source, name):
    study = revised(load_study(source), {})
    table = read_table(study)
    assert table.prices.tolist() == homes.price.tolist()
    assert table.features.astype(object).equals(homes.drop(columns="price").astype(object))
    assert study.name == name
    assert table_grid(study, None).origins([0, 19, 20, 59]) == [
        ("sales-9.csv", 3),
        ("sales-9.csv", 22),
        ("sales-10.csv.gz", 2),
        ("sales-11.xlsx", 21),
    ]


@pytest.mark.parametrize(
    ("files", "title"),
    [
        (["flats_jan.csv", "flats_jun.csv"], "Flats: price report"),
        (["cars2023.csv", "cars2024.csv"], "Cars: price report"),
        (["york/2024-01.csv", "york/2024-02.csv"], "York: price report"),
        (["york/north.csv", "york/south.csv"], "York: price report"),
        (["2023/rents.csv", "2024/rents.csv"], "Rents: price report"),
        (["Downloads/1.csv", "Downloads/2.csv"], "Price report"),
    ],
)
def test_the_title_of_several_files(files, title):
    assert title_of(load_study(files)) == title


def test_inspect_and_init_take_several(homes, capsys):
    assert main(["inspect", *PARTS, "--json"]) == 0
    source = json.loads(capsys.readouterr().out)["data"]["source"]
    assert source["name"] == "sales-9.csv and 2 more files"
    assert main(["init", *PARTS]) == 0
    assert read_table(load_study("sales.toml")).source.sha256 == source["sha256"]
    homes[41:].to_excel(PARTS[2], index=False)
    assert read_table(load_study("sales.toml")).source.sha256 != source["sha256"]


def test_the_clients_and_an_empty_month_add_no_rows(homes):
    homes[:2].drop(columns="price").to_csv("leeds [a]/buyers.csv", index=False)
    for month in (12, 13):
        homes[:0].to_csv(f"leeds [a]/sales-{month}.csv", index=False)
    table = read_table(load_study("leeds [a]", {"data": {"clients": "leeds [a]/buyers.csv"}}))
    assert (len(table.prices), len(table.clients.names)) == (60, 2)


def test_stored_numbers_stay_beside_text_in_another_notation(homes):
    homes[:30].assign(area=1.125).to_parquet("a.parquet")
    homes[30:].assign(area="75,5").to_csv("b.csv", index=False)
    assert read_table(load_study(["a.parquet", "b.csv"])).features.area[29:31].tolist() == [
        1.125,
        75.5,
    ]


def test_other_columns_are_named(homes):
    homes.rename(columns={"rooms": "beds"}).to_csv("leeds [a]/sales-12.csv", index=False)
    message = '"sales-12.csv" does not have the columns of "sales-9.csv": it lacks "rooms" and adds'
    with pytest.raises(InputError, match=message):
        read_table(load_study("leeds [a]"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([*PARTS, PARTS[0]], "count twice"),
        ([PARTS[0], "none.csv"], "cannot read .*none.csv"),
        ("leeds [a]/*.tsv", "no table fits"),
        ("empty", "holds no table"),
    ],
)
def test_what_cannot_be_joined(source, message):
    Path("empty").mkdir()
    with pytest.raises(InputError, match=message):
        read_table(load_study(source))
