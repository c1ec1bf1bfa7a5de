import contextlib
import csv
import io
from datetime import date, timedelta

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from reportgen.study import make_study
from reportgen.tables import read_table

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
PIECES = [
    *"0123456789.,' -+()%/$€ekKMx万億\n\"\x00²½٣１",
    "000",
    " of ",
    "mil",
    "Jan",
    "m²",
    "\u202f",
]
scraps = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=8)


@seeded
@given(
    seed=st.integers(0, 10_000),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    marks=st.sampled_from([",.", ".,", " ,", "\xa0,", "'.", ".", ","]),
    money=st.sampled_from(["{}", "${}", "{} €", "EUR {}", " £{} "]),
    cents=st.booleans(),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    titles=st.lists(st.sampled_from([["Sales, 2024; all"], [], ["Rows", "40"]]), max_size=3),
    order=st.permutations(range(4)),
)
def test_any_dialect_reads_back(
    read, seed, separator, line_end, quoting, marks, money, cents, dates, encoding, titles, order
):
    random = np.random.default_rng(seed)
    prices = (random.uniform(1, 9, 40) * 10.0 ** random.integers(2, 8)).round(2 * cents)
    areas, days = random.uniform(20, 2000, 40).round(1), random.integers(18_000, 20_000, 40)
    towns = random.choice(["Große Wiese", "Mühlviertel; Süd", "St. Mary's, East"], 40)
    spelling = str.maketrans({",": marks[:-1], ".": marks[-1]})
    rows = [["Fläche", "town", "sold", "price"]] + [
        [
            f"{area:,.1f}".translate(spelling),
            town,
            (date(1970, 1, 1) + timedelta(int(day))).strftime(dates),
            money.format(f"{price:,.{2 * cents}f}".translate(spelling)),
        ]
        for area, town, day, price in zip(areas, towns, days, prices, strict=True)
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*titles, *([row[i] for i in order] for row in rows)])
    table = read(text.getvalue().encode(encoding))
    assert table.prices.tolist() == prices.tolist()
    assert table.features["Fläche"].tolist() == areas.tolist()
    assert table.features.town.tolist() == towns.tolist()
    assert table.dates.tolist() == days.tolist()


@seeded
@given(cells=st.lists(scraps, min_size=1, max_size=12))
def test_stray_cells_change_no_other_row(homes, cells):
    stray = pd.DataFrame(dict.fromkeys(homes, cells))
    study = make_study({"data": {"source": "x", "target": "price"}})
    table = read_table(study, frame=pd.concat([homes.astype(str), stray]))
    assert table.prices[:60].tolist() == homes.price.tolist()
    assert (table.prices > 0).all()
    assert not np.isinf(table.features.select_dtypes("number").astype("float32")).any(axis=None)


@seeded
@given(edits=st.lists(st.tuples(st.integers(0, 300), st.integers(0, 30), scraps), max_size=5))
def test_a_damaged_file_is_read_or_refused(homes, read, edits):
    text = homes.to_csv(index=False)
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    with contextlib.suppress(InputError):
        assert read(text).prices[-20:].tolist() == homes.price[-20:].tolist()
