import os
import re
from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import pytest
from invented import homes

import reportgen
from reportgen.study.loading import make_study, revised, study_keys

DATA = '[data]\nsource = "a.csv"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DATA + "tagret = 'p'", 'unknown key "data.tagret". Did you mean "target"?'),
        (DATA + "seed = 3", 'unknown key "data.seed". Did you mean "analysis.seed"?'),
        ("title = 'x'", "data.source is required."),
        (DATA + "[analysis]\ntrials = '3'", "analysis.trials: expected a whole number, got text"),
        (DATA + "[analysis]\ninterval = 90", "analysis.interval: expected a number <= 0.99"),
        (DATA + "[analysis]\nsplit = 'x'", 'analysis.split must be "ordered" or "shuffled", not'),
        (DATA + "[columns.a]\nexpect = 'more'", 'columns.NAME.expect must be "down" or "up"'),
        (DATA + "[report]\nformats = ['doc']", 'report.formats[0] must be "html" or "pdf"'),
        (DATA + "[report]\ncolour = 'red;}'", 'report: colour must look like "#0b5c8a"'),
        ('[data]\nsource = "C:\\Users\\a.csv"', "Write Windows paths in 'single quotes'"),
        ('[data]\nsource = "C:\\temp\\new.csv"', "data.source: a backslash has changed the path"),
        (DATA + 'clients = "new\\buyers.csv"', "data.clients: a backslash has changed the path"),
        ("[data]\nsource = “a.csv”\n", 'curly ("smart") quotes'),
        ('[data]\nsource = "a.csv”', 'curly ("smart") quotes'),
        (DATA + "[analysis]\nas_of = '03/04/2026'", 'must be "today" or a date written like'),
        (DATA + "[analysis]\nas_of = 2026", 'must be "today" or a date written like'),
        (DATA + "[context]\ncollected = 'May'", "must be a year or a date written like"),
        ("[data]\nsource = []", "data.source must be a path, or a list of paths"),
        ("[data]\nsource = ['a.csv', 'sqlite:///b.db']", "not a study or a database"),
        ("[data", "is not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(reportgen.InputError, match=re.escape(message)):
        reportgen.load_study(tmp_path / "study.toml")


def test_paths_start_at_the_file_and_options_win(tmp_path):
    homes(60).rename(columns={"age": "rent"}).to_csv(tmp_path / "a.csv", index=False)
    text = f'\ufeff{DATA}target = "rent"\nexclude = ["rooms"]\n'
    (tmp_path / "study.toml").write_text(text, encoding="utf-8", newline="\r\n")
    results = reportgen.analyze(reportgen.load_study(tmp_path / "study.toml"), target="price")
    assert results.target.name == "price"
    assert [column.name for column in results.data.excluded] == ["rooms"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exlude": ["age"]}, 'unknown setting "exlude". Did you mean "exclude"?'),
        ({"models": {"tree": None}}, '"tree" names a built-in model'),
        ({"clients": [1]}, "clients must be a DataFrame or a path, not list"),
        ({"report": {"logo": "none.png"}}, "report.logo: cannot read"),
    ],
)
def test_a_mistake_in_python_is_named(options, message):
    with pytest.raises(reportgen.InputError, match=re.escape(message)):
        reportgen.analyze(homes(60), **options)


def test_the_manual_lists_exactly_the_keys_there_are():
    manual = (Path(__file__).parents[2] / "docs/study-file.md").read_text(encoding="utf-8")
    documented, table = set(), ""
    for line in manual.splitlines():
        if heading := re.match(r"## (?:`\[(.+)\]`)?", line):
            table = f"{heading[1]}." if heading[1] else ""
        elif row := re.match(r"\| `(\w+)` \|", line):
            documented.add(table + row[1])
    keys = study_keys()
    assert documented == {key for key in keys if not any(k.startswith(f"{key}.") for k in keys)}


@pytest.mark.parametrize(
    "day",
    [
        "2026-03-31",
        "2026/03/31",
        date(2026, 3, 31),
        datetime(2026, 3, 31, 23, tzinfo=UTC),
        pd.Timestamp("2026-03-31 08:00"),
    ],
)
def test_a_date_in_any_form(day):
    given = {"data": {"source": "a.csv"}, "analysis": {"as_of": day}, "context": {"collected": day}}
    study = revised(make_study(given), {})
    assert (study.analysis.as_of, study.context.collected) == ("2026-03-31", date(2026, 3, 31))


def test_today_and_a_year():
    given = {"analysis": {"as_of": "Today"}, "context": {"collected": "2024"}}
    study = reportgen.load_study("a.csv", given)
    assert (study.analysis.as_of, study.context.collected) == ("today", 2024)


@pytest.mark.skipif(os.sep != "/", reason="Windows reads backslashes")
def test_a_windows_path_elsewhere_is_named(tmp_path):
    (tmp_path / "study.toml").write_text("[data]\nsource = 'data\\sales.csv'")
    with pytest.raises(reportgen.InputError, match="backslashes, which only Windows reads"):
        reportgen.analyze(tmp_path / "study.toml")
