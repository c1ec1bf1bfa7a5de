"""What may have been misread is said, and the line that is offered settles it."""

import tomllib

import numpy as np
import pandas as pd
import pytest

from reportgen.cli import main
from reportgen.errors import InputError
from reportgen.study import make_study

RANDOM = np.random.default_rng(5)


def coded(frame):
    """Twenty districts, under a name that says nothing."""
    code = np.random.default_rng(2).integers(0, 20, 400)
    level = np.random.default_rng(1).lognormal(0, 0.3, 20)[code]
    return frame.assign(x7=code + 1, price=(frame.price * level).round(-2))


def spelled(frame, format):
    return frame.assign(sale_date=pd.to_datetime(frame.sale_date).dt.strftime(format))


def serial(frame):
    days = (pd.to_datetime(frame.pop("sale_date")) - pd.Timestamp("1899-12-30")).dt.days
    return frame.assign(x7=days)


DOUBTED = [
    (
        lambda f: f.assign(area=[f"{a} / {a - n % 9} / {n % 7}" for n, a in enumerate(f.area)]),
        "area",
        "amount",
        "numeric",
    ),
    (
        lambda f: f.assign(x7=[f"{a}x{n % 9}" for n, a in enumerate(f.pop("area"))]),
        "x7",
        "amount",
        "numeric",
    ),
    (lambda f: spelled(f, "%d%m%Y"), "sale_date", "date", "date"),
    (lambda f: spelled(f, "%d %m %Y"), "sale_date", "date", "date"),
    (lambda f: spelled(f[f.sale_date.str[8:] < "13"], "%d/%m/%Y"), "sale_date", "date", "date"),
    (serial, "x7", "date", "date"),
    (lambda f: f.assign(x7=RANDOM.integers(200_000, 900_000, 400)), "x7", "id", None),
    (coded, "x7", "code", "place"),
]


@pytest.mark.parametrize(("spoil", "column", "reason", "kind"), DOUBTED)
def test_inspect_leads_with_the_line_that_settles_a_doubt(
    register, save, study, capsys, spoil, column, reason, kind
):
    frame = spoil(register())
    assert [(d.column, d.reason, d.matters) for d in study(frame).doubts] == [
        (column, reason, True)
    ]
    assert main(["inspect", str(save(frame))]) == 0
    line = next(x for x in capsys.readouterr().out.split("Price:")[0].splitlines() if "kind =" in x)
    table = study(frame, tomllib.loads(line)["columns"])
    assert (table.doubts, table.kinds.get(column)) == ((), kind)
    if kind == "date":
        true = pd.to_datetime(register().sale_date[frame.index]) - pd.Timestamp(0)
        assert table.dates.tolist() == true.dt.days.tolist()
    if kind == "numeric":
        assert table.features[column].tolist() == register().area.tolist()


@pytest.mark.parametrize(("spoil", "column"), [case[:2] for case in DOUBTED])
def test_any_kind_or_leaving_out_closes_a_doubt(register, study, spoil, column):
    frame = spoil(register())
    assert study(frame, {column: {"kind": "category"}}).doubts == ()
    assert study(frame, exclude=[column]).doubts == study(frame, features=["rooms"]).doubts == ()


def test_init_offers_lines_that_work(register, save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init", str(save(coded(register()).rename(columns={"x7": 'a "b"'})))]) == 0
    offered = ("# columns.", "# identify", "# sheets", "# [model]", "# file")
    lines = (tmp_path / "sales.toml").read_text(encoding="utf-8").splitlines()
    study = make_study(
        tomllib.loads("\n".join(x[2:] if x.startswith(offered) else x for x in lines))
    )
    assert (study.columns['a "b"'].kind, study.report.sheets) == ("place", True)
    assert (study.model.file.name, list(study.data.identify)) == ("sales.model", ["address"])


@pytest.mark.parametrize("seed", range(5))
def test_honest_columns_raise_no_doubt(register, study, seed):
    random = np.random.default_rng(seed)
    frame = register(seed=seed)
    frame = frame.assign(
        a=random.integers(0, 25, 400),
        b=random.lognormal(10, 0.8, 400).round(),
        c=(frame.price * random.lognormal(0, 0.2, 400)).round(),
        d=random.integers(1950, 2020, 400),
        e=frame.area // 8,
        f=random.choice(["0-10", "10-20", "20+"], 400),
        mileage=random.integers(10_000, 99_000, 400),
    )
    table = study(frame)
    assert (table.doubts, table.excluded) == ((), ())


def test_clients_are_read_as_the_study_says(register, study):
    frame = spelled(DOUBTED[0][0](register()), "%d%m%Y")
    kinds = {"area": {"kind": "number"}, "sale_date": {"kind": "date", "format": "%d%m%Y"}}
    clients = frame[:2].assign(area=["80 / 71 / 2", "95"], sale_date=["02011970", "1970-01-05"])
    read = study(frame, kinds, clients=clients).clients.features
    assert (read.area.tolist(), read.sale_date.tolist()) == ([80, 95], [1, 4])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"town": {"kind": "number"}}, "holds none"),
        ({"rooms": {"kind": "date"}}, "need a format"),
        ({"rooms": {"kind": "date", "format": "%d/%m/%Y"}}, "do not fit"),
        ({"rooms": {"format": "%Y"}}, 'needs kind = "date"'),
    ],
)
def test_a_kind_that_cannot_hold_is_refused(register, study, columns, message):
    with pytest.raises(InputError, match=message):
        study(register(), columns)


def test_a_count_of_rare_events_is_no_doubt(register, study):
    frame = register(4000)
    changes = np.random.default_rng(0).geometric(0.45, 4000).clip(max=10) - 1
    frame = frame.assign(changes=changes, price=(frame.price * (1 + changes % 2 / 4)).round())
    assert not study(frame).doubts


def test_months_without_marks_are_doubted_under_any_name(register, study):
    frame = spelled(register(), "%m%Y").rename(columns={"sale_date": "Period"})
    assert [(d.column, d.format) for d in study(frame).doubts] == [("Period", "%m%Y")]
