"""What names an item, what is free text, and what pricing needs to read a client alike."""

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from reportgen.study.data import Data
from reportgen.tables.cells import from_arrow, from_text
from reportgen.tables.roles.sale_dates import days_of
from reportgen.tables.roles.stray_rows import total_rows
from reportgen.tables.values.conventions import find_conventions
from reportgen.tables.values.forms import Form, read_like
from reportgen.tables.values.keys import item_keys

TITLES = [f"Corvo_Falcon_{n % 23}_{'GT' if n % 2 else 'Base'}_line{n % 31}" for n in range(400)]


def cells(*texts, name="x"):
    return from_text(name, pa.array(texts))


def as_client(form, *texts):
    saved = msgspec.json.decode(msgspec.json.encode(form), type=Form)
    given = cells(*texts, name=form.name)
    return read_like(given, saved, find_conventions([given], Data(source="c")), "c")[0]


def resold(frame, count=60):
    again = frame[:count].assign(sale_date="2024-11-05", price=lambda f: f.price + 17_250)
    return pd.concat([frame, again], ignore_index=True)


@pytest.mark.parametrize("pattern", ["{}", "77{}104", "K-{}", "https://x.example/ad/{}"])
def test_what_keys_items_is_an_id_under_any_name(register, study, pattern):
    numbers = np.random.default_rng(0).choice(np.arange(100_000, 999_999), 400, replace=False)
    table = study(resold(register().assign(x7=[pattern.format(n) for n in numbers])))
    assert (table.item_column, table.items.max() + 1, "x7" in table.kinds) == ("x7", 400, False)
    assert (
        table.item_keys[400]
        == table.item_keys[0]
        == item_keys(cells(pattern.format(numbers[0])))[0]
    )


def test_a_photo_is_no_item(register, study):
    frame = resold(register().assign(x7=[f"https://x.example/{n}.jpg?w=9" for n in range(400)]))
    assert study(frame).key_column is None


def test_the_study_can_name_the_key(register, study):
    frame = register().assign(plot=np.arange(400) % 350 + 1)
    table = study(frame, {"plot": {"kind": "id"}})
    assert (table.key_column, table.items.max() + 1, "plot" in table.kinds) == ("plot", 350, False)


def test_a_count_of_rows_and_a_filler_key_nothing(register, study):
    assert (
        study(register().assign(id=np.random.default_rng(0).permutation(400) * 2 + 1)).item_keys
        is None
    )
    table = study(register().assign(parcel=[f"P{n}77" if n % 9 else "unknown" for n in range(400)]))
    assert (table.key_column, (table.item_keys == 0).sum(), table.items.max()) == (
        "parcel",
        45,
        399,
    )


def test_keys_do_not_depend_on_spelling_or_machine():
    keys = item_keys(
        cells("0526301100", "526301100.0", "12 Elm Rd.", "12 ELM RD", "", "n/a", "13 Elm Rd")
    )
    assert (
        keys[0]
        == keys[1]
        == item_keys(from_arrow("x", pa.array([526301100.0])))[0]
        == 6851998256149772222
    )
    assert keys[2] == keys[3] == 15841757035347113359 != keys[6]
    assert keys[4] == keys[5] == 0


def test_rows_alike_in_all_but_date_and_price_are_one_item(register, study):
    random = np.random.default_rng(0)
    frame = register().assign(
        lot=random.lognormal(7, 1, 400).round(1), built=random.integers(1900, 2020, 400)
    )
    assert study(resold(frame)).items.tolist() == [*range(400), *range(60)]


@pytest.mark.parametrize("rows", [400, 5000])
def test_rows_alike_by_chance_are_not(register, study, rows):
    frame = register(rows)
    frame["lat"] = 50 + pd.factorize(frame.town)[0] / 7
    table = study(frame)
    assert table.items.tolist() == table.groups.tolist()


def test_titles_and_lists_are_texts(register, study):
    random = np.random.default_rng(0)
    extras = ["Pool", "Wifi", "Gym", "Lift", "Sauna", "Patio", "Cellar", "Alarm"]
    lists = [",".join(random.choice(extras, 3, replace=False)) for _ in range(400)]
    frame = register().assign(title=TITLES, extras=lists)
    table = study(frame)
    assert (list(table.texts), table.excluded, "title" in table.kinds) == (
        ["title", "extras"],
        (),
        False,
    )
    assert table.texts["title"][1] == "Corvo Falcon 1 GT line1"
    assert list(study(frame, exclude=["title"]).texts) == ["extras"]
    assert study(frame, features=["title"]).kinds == {"title": "category"}
    assert list(study(register(), {"town": {"kind": "text"}}).texts) == ["town"]


def test_texts_lose_their_contacts_for_clients_too(register, study):
    (form,) = study(register().assign(title=TITLES)).text_forms
    written = "Sunny_flat at 12 Larch Road, call Oriel Pellow +44 20 7946 0958 or a@example.com"
    assert form.labels == ()
    assert as_client(form, written, "").categories().tolist() == ["Sunny flat at , or", np.nan]


def test_a_clients_date_is_read_though_it_is_no_feature(register, study):
    frame = register()
    when = pd.to_datetime(frame.pop("sale_date"))
    table = study(frame.assign(yr_sold=when.dt.year, mo_sold=when.dt.month), features=["area"])
    year, month = table.date_forms
    days = days_of([as_client(year, "2022", "2023", ""), as_client(month, "1", "", "3")])
    assert days.astype("datetime64[D]").astype(str).tolist() == ["2022-01-15", "2023-07-01", "NaT"]
    assert days[0] == table.dates[0]


@pytest.mark.parametrize("filler", ["1900-01-01", "1899-12-30", "1970-01-01", "2099-12-31"])
def test_a_date_that_stands_for_none_is_a_gap(register, study, filler):
    frame = register()
    frame.loc[:39, "sale_date"] = filler
    table = study(frame)
    assert np.isnan(table.dates).tolist() == [True] * 40 + [False] * 360
    assert np.isnan(days_of([as_client(table.date_forms[0], filler)])).all()


def test_packed_dates_need_no_name(register, study):
    frame = register()
    table = study(
        frame.assign(x7=frame.pop("sale_date").str.replace("-", "").astype(int)).drop(
            columns="sale_date", errors="ignore"
        )
    )
    assert (table.date_column, table.dates.tolist()) == ("x7", study(register()).dates.tolist())


@pytest.mark.parametrize("every", [3, 60])
@pytest.mark.parametrize(
    "make",
    [
        lambda f: (100 * (1 - f.price / f.valued)).round(1),
        lambda f: (f.valued / f.price - 1).round(4),
        lambda f: f.valued - f.price,
        lambda f: (f.price / f.area).round(),
        lambda f: (f.price * 0.02).round(),
    ],
)
def test_a_leak_wherever_it_is_filled_in_is_a_leak(register, study, make, every):
    frame = register(3000)
    frame["valued"] = (frame.price * np.random.default_rng(0).uniform(1.1, 1.9, 3000)).round(-2)
    table = study(frame.assign(x7=make(frame).where(frame.index % every == 0, 0)))
    assert [(item.name, item.reason) for item in table.excluded] == [("x7", "leak")]


def test_a_true_ten_million_stays(register, study):
    frame = register()
    frame.loc[:1, "price"] = [10_000_000, 4_350_000]
    assert study(frame).dropped == ()


def test_a_stray_sign_counts_if_the_header_or_the_study_names_it(register, study):
    frame = register().astype({"price": object})
    frame.loc[0, "price"] = "€250000"
    assert (len(study(frame).prices), study(frame).currency) == (399, None)
    assert len(study(frame, currency="EUR").prices) == 400
    for code, rows in (("EUR", 400), ("PLN", 399)):
        table = study(frame.rename(columns={"price": f"price ({code})"}), target=f"price ({code})")
        assert (len(table.prices), table.currency) == (rows, code)


def test_rows_keep_their_place_in_the_file(register, read):
    frame = register()
    frame.loc[1, "price"] = np.nan
    assert read(frame).origins([0, 1]) == [("sales.csv", 2), ("sales.csv", 4)]


@pytest.mark.parametrize(
    ("last", "total"),
    [
        (("Total", "240", "9"), True),
        (("Summe", "", ""), True),
        (("", "240", "9"), True),
        (("Average", "80", "3"), False),
        (("Reforma total", "95", "3"), False),
        (("D", "240", "4"), False),
    ],
)
def test_a_total_among_clients(last, total):
    rows = [("A", "70", "2"), ("B", "80", "3"), ("C", "90", "4"), last]
    assert total_rows([cells(*column) for column in zip(*rows, strict=True)]).tolist() == [
        False
    ] * 3 + [total]
