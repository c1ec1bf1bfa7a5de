"""Roles that the values must show, as neither header nor cell holds a known word."""

import zipfile

import numpy as np
import pandas as pd
import pytest


def drawn(values, seed=0):
    return np.random.default_rng(seed).choice(list(values), 400)


def left_out(table):
    return {item.name: item.reason for item in table.excluded}


@pytest.mark.parametrize(
    ("shape", "streets"),
    [
        ("{0} {1}, {2}", "Husova Šůrova Nerudova Palackého Žižkova Mánesova"),
        ("{0} {1}, {2}", "Καλυβίων Μίχου Σαββάκη Ερμού Αθηνάς Σταδίου"),
        ("бул. {0}, д. {1}, {2}", "Амурский Сосновый Лесной Речной Южный Новый"),
        ("{1} {0} Ganj, {2}", "Saran Lall Babu Gill Deol Bajwa"),
    ],
)
def test_an_address_gives_its_town_alone(register, study, shape, streets):
    frame = register()
    cells = map(
        shape.format, drawn(streets.split()), drawn(range(1, 140), 1), frame.town, strict=True
    )
    table = study(frame.drop(columns="town").assign(x7=[*cells]))
    assert table.features.x7.tolist() == frame.town.tolist()


@pytest.mark.parametrize(
    "make",
    [
        lambda f: drawn(range(10115, 10145)).astype(str) + " " + f.town,
        lambda f: (
            drawn(["Bavaria", "Oceanis", "Hanse", "Dufour", "Catalina"])
            + " "
            + (f.area // 4).astype(str)
        ),
        lambda f: drawn(
            f"{make} {101 + 7 * n}"
            for n, make in enumerate(["Alfa", "Fiat", "Saab", "Lada", "Rover"] * 5)
        ),
        lambda f: drawn(["南 北", "东 南", "西 南", "东 西", "南 西", "东 北"]),
        lambda f: drawn(["정남향", "정동향", "서향", "정서향"]),
    ],
)
def test_postcodes_models_and_aspects_are_not_personal(register, study, make):
    frame = register()
    assert left_out(study(frame.assign(x7=make(frame)))) == {}


@pytest.mark.parametrize(
    "cells",
    [
        [f"{a}.{b}" for a in ("gunn", "kari", "leif") for b in ("haug", "moen", "lie", "vik")],
        [f"0739 879 3{n}" for n in range(10, 25)],
        [f"({n})298-0056x13" for n in range(300, 315)],
        [f"{a} {b}" for a in ("ბესიკ", "შოთა", "ლარისა") for b in ("მესხი", "კოპაძე", "ბერიძე")],
    ],
)
def test_a_few_agents_are_personal(register, study, cells):
    assert left_out(study(register().assign(x7=drawn(cells, 1)))) == {"x7": "personal"}


def test_the_number_beside_a_street_is_personal(register, study):
    streets = drawn(f"{letter * 3}gatan" for letter in "ABCDEFGHIJKLMNOP")
    table = study(register().assign(x7=streets, x8=drawn(range(1, 90), 1)))
    assert left_out(table) == {"x8": "personal"}


@pytest.mark.parametrize(("low", "high"), [(1011, 1239), (1000, 95_000), (5e6, 9e6)])
def test_many_codes_in_no_order_of_price_are_labels(register, study, low, high):
    random, frame, place = np.random.default_rng(1), register(), drawn(range(25), 2)
    frame["price"] = (frame.price * random.lognormal(0, 0.3, 25)[place]).round(-2)
    table = study(frame.assign(x7=random.integers(low, high, 25)[place]))
    assert (table.kinds["x7"], table.doubts) == ("category", ())


def test_the_price_at_a_moving_rate_of_exchange_is_a_leak(register, study):
    frame = register()
    table = study(frame.assign(x7=(frame.price / np.linspace(28, 41, 400)).round()))
    assert left_out(table) == {"x7": "leak"}


@pytest.mark.parametrize("shape", ["{:,.0f} EUR", "€{:.0f}", "{:.0f} zł", "${:,.0f}"])
def test_a_title_loses_the_price_that_it_repeats(register, study, shape):
    frame = register()
    titles = [f"Flat {n} of 75 m2, {shape.format(p)}" for n, p in enumerate(frame.price)]
    assert study(frame.assign(title=titles)).texts["title"][3] == "Flat 3 of 75 m2,"


def test_a_date_that_mileage_falls_with_does_not_date_the_prices(study):
    random = np.random.default_rng(0)
    age = random.integers(100, 5000, 400)
    cars = pd.DataFrame({"x7": (np.datetime64("2024-01-01") - age.astype("m8[D]")).astype(str)})
    cars["x8"] = (40 * age * random.lognormal(0, 0.3, 400)).round(-3)
    cars["price"] = (3e4 * np.exp(-age / 2500) * random.lognormal(0, 0.2, 400)).round(-1)
    assert (study(cars).date_column, study(cars, date="x7").date_column) == (None, "x7")
    assert study(cars.assign(x8=random.permutation(cars.x8))).date_column == "x7"


def test_each_file_may_end_in_a_bare_total(register, read, tmp_path):
    frame = register(105)
    with zipfile.ZipFile(tmp_path / "sales.zip", "w") as export:
        for name, part in (("1", frame[:5]), ("2", frame[5:55]), ("3", frame[55:])):
            export.writestr(
                f"{name}.csv",
                f"{part.to_csv(index=False)},,{part.area.sum()},,{part.price.sum()}\n",
            )
    table = read(tmp_path / "sales.zip")
    assert [(d.reason, d.count) for d in table.dropped] == [("total_row", 3)]
    assert table.prices.tolist() == frame.price.tolist()


@pytest.mark.parametrize("shape", ["{} {} (DNB)", "{} {}, tel. 912 34 567", "{0} {1} og Odd {1}"])
def test_a_name_stays_one_beside_a_firm_a_number_or_a_partner(register, study, shape):
    given, family = drawn(["Gunn", "Kari", "Tor"], 1), drawn(["Haug", "Moen", "Lie"], 2)
    frame = register().assign(x7=[*map(shape.format, given, family, strict=True)])
    assert left_out(study(frame)) == {"x7": "personal"}


def test_agents_who_keep_to_a_town_are_people_and_its_quarters_are_not(register, study):
    frame, second = register(), drawn([0, 1], 1)
    names = ["Gunn Haug", "Kari Moen", "Tor Lie", "Leif Dahl", "Siv Vik", "Odd Aas"]
    names += ["Liv Berg", "Åse Strand", "Rolf Eide", "Unni Bakke"]
    frame["x7"] = np.array(names)[2 * pd.factorize(frame.town)[0] + second]
    assert left_out(study(frame)) == {"x7": "personal"}
    assert left_out(study(frame.assign(price=frame.price * (1 + second / 2)))) == {}


def test_a_column_of_currencies_counts_under_any_name(register, study):
    frame = register()
    home = frame.index % 5 > 0
    mixed = frame.assign(price=frame.price // np.where(home, 1, 25), x7=np.where(home, "Kč", "€"))
    assert (study(mixed).currency, list(study(mixed).prices)) == ("CZK", list(frame.price[home]))
    assert study(frame.assign(fee_currency=mixed.x7)).currency is None


def test_a_path_of_places_gives_its_town(register, study):
    frame = register()
    paths = [
        f"Norte / {t} / Blok Q{chr(65 + n % 26)}{chr(97 + n // 26)}"
        for n, t in enumerate(frame.town)
    ]
    table = study(frame.drop(columns="town").assign(location=paths))
    assert table.features.location.tolist() == frame.town.tolist()


@pytest.mark.parametrize(
    ("spell", "read"),
    [
        (lambda day: day.strftime("%Y%m"), True),
        (lambda day: f"{day.year + 543}{day:%m%d}", True),
        (lambda day: day.strftime("%d%m%Y"), False),
        (lambda day: int(day.timestamp()), False),
    ],
)
def test_dates_as_bare_numbers_are_read_or_doubted(register, study, spell, read):
    frame = register()
    frame["x7"] = [*map(spell, pd.to_datetime(frame.pop("sale_date")))]
    table = study(frame)
    doubts = [(doubt.column, doubt.reason) for doubt in table.doubts]
    assert (table.date_column, doubts) == (("x7", []) if read else (None, [("x7", "date")]))


def test_of_two_dates_with_unknown_names_the_far_older_is_the_building_s(register, study):
    built = (np.datetime64("1950-01-01") + drawn(range(25_000), 1).astype("m8[D]")).astype(str)
    frame = register().rename(columns={"sale_date": "x7"}).assign(x8=built)
    assert study(frame).date_column == "x7"


def test_a_sale_date_may_be_a_bare_year(register, study):
    frame = register()
    table = study(frame.assign(sale_date=frame.sale_date.str[:4]))
    assert (table.date_column, table.dates[0]) == (
        "sale_date",
        np.datetime64("2022-07-01").astype(int),
    )
