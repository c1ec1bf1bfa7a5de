"""Prices, amounts and dates as other countries' portals and registers write them."""

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from reportgen.spelling import label_key
from reportgen.tables.cells import from_objects
from reportgen.tables.values.dates import find_dates

DAYS = pd.date_range("2022-01-03", periods=60, freq="17D")
NUMBERS = (DAYS - pd.Timestamp(0)).days.tolist()


@pytest.mark.parametrize(
    "shape",
    [
        "&#8377;{:,}",
        "<b>{}</b>",
        "('{} €',)",
        "{}<sup>2</sup>",
        "{}<sup>12</sup>",
        "{} 1)",
        "{}※1",
    ],
)
def test_markup_and_footnotes_add_no_digit_or_sign(homes, read, shape):
    prices = [shape.format(p) if n % 2 else p for n, p in enumerate(homes.price)]
    table = read(homes.assign(price=prices))
    assert table.prices.tolist() == homes.price[table.source_rows].tolist()
    assert len(table.prices) == (30 if "12" in shape else 60)


@pytest.mark.parametrize("shape", ["('{} m²',)", "{} m&sup2;", "{} m<sup>2</sup>"])
def test_a_scraped_area_is_the_one_shown(homes, read, shape):
    table = read(homes.assign(area=[*map(shape.format, homes.area)]))
    assert (table.features.area.tolist(), table.units) == (homes.area.tolist(), {"area": "m²"})


@pytest.mark.parametrize(
    ("home", "foreign", "rate"),
    [
        ("{} DH", "{} €", 10),
        ("S/ {}", "US$ {}", 4),
        ("{} ₾", "{} $", 3),
        ("₡{}", "${}", 1),
        ("{}", "{} €", 4),
        ("{} сум", "{} сом", 10),
    ],
)
def test_an_unlisted_currency_is_not_pooled_with_another(homes, read, home, foreign, rate):
    prices = [
        home.format(p) if n % 5 else foreign.format(p // rate) for n, p in enumerate(homes.price)
    ]
    assert (
        read(homes.assign(price=prices)).prices.tolist()
        == homes.price[homes.index % 5 > 0].tolist()
    )


def test_signs_on_some_prices_of_one_level_lose_no_row(homes, read):
    table = read(homes.assign(price=[p if n % 5 else f"${p}" for n, p in enumerate(homes.price)]))
    assert (table.prices.tolist(), table.currency) == (homes.price.tolist(), "$")


def test_a_lone_sign_is_foreign_until_the_study_names_it(homes, read):
    frame = homes.assign(price=[f"${homes.price[0]}", *homes.price[1:]])
    assert [(d.reason, d.count) for d in read(frame).dropped] == [("other_currency", 1)]
    assert read(frame, currency="USD").prices.tolist() == homes.price.tolist()


@pytest.mark.parametrize("filler", [7_777_777, 99_999_998, 2**31 - 1])
def test_fillers_far_above_the_prices_are_set_aside(homes, read, filler):
    table = read(homes.assign(price=[filler, filler, *homes.price[2:]]))
    assert table.prices.tolist() == homes.price[2:].tolist()


@pytest.mark.parametrize("top", ["150 felett", "yli 150", "أكثر من 150", "150～"])
def test_an_open_end_is_read_in_any_words(homes, read, top):
    table = read(homes.assign(area=[top if a >= 150 else a for a in homes.area]))
    assert table.features.area.tolist() == homes.area.clip(upper=150).tolist()


@pytest.mark.parametrize("language", ["pl", "cs", "hr", "hu", "tr", "el", "he", "th", "vi", "nb"])
@pytest.mark.parametrize("length", ["medium", "long"])
def test_months_are_read_in_any_language(language, length):
    dates = find_dates(from_objects("x", [format_date(day, length, language) for day in DAYS]))
    assert dates.values("dmy").tolist() == NUMBERS


@pytest.mark.parametrize(
    "format",
    [
        "%y.%m.%d",
        "%y/%m/%d",
        "%d.%m.%Y r.",
        "%d/%m/%Y à 14h30",
        "Sold %d %b %Y",
        "%Y-%m-%d+01:00",
        "%d\u200f/%m\u200f/%Y",
        "%d-%b-%y 12.00.00.000000 AM",
    ],
)
def test_a_table_and_its_client_have_the_same_dates(homes, read, format):
    frame = homes.assign(when=[day.strftime(format) for day in DAYS])
    table = read(frame, clients=frame[7:8].drop(columns="price"))
    assert (table.dates.tolist(), table.clients.days.tolist()) == (NUMBERS, NUMBERS[7:8])


def test_one_filler_on_many_rows_leaves_the_dates_dates(homes, read):
    known = homes.index % 4 > 0
    table = read(homes.assign(date=np.where(known, DAYS.strftime("%Y-%m-%d"), "0000-00-00")))
    np.testing.assert_array_equal(table.dates, np.where(known, NUMBERS, np.nan))


def test_a_model_with_its_year_is_no_date():
    cars = [
        f"{name} {year}" for name in ("Maruti", "Nova", "Octavia") for year in range(2001, 2020)
    ]
    assert find_dates(from_objects("x", cars)) is None


def test_a_final_stop_and_wide_letters_make_no_other_label():
    assert label_key("Main St.") == label_key("ＭＡＩＮ　ＳＴ") == label_key("main st")
    assert label_key("1.") != label_key("1")
