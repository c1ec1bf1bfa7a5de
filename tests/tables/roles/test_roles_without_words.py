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
    cells = map(shape.format, drawn(streets.split()), drawn(range(1, 140), 1), frame.town)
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
        [f"0739 879 3{n}" for n in range(10, 25)],
        [f"({n})298-0056x13" for n in range(300, 315)],
        [f"{a} {b}" for a in ("ბესიკ", "შოთა", "ლარისა") for b in ("მესხი", "კოპაძე", "ბერიძე")],
    ],
)
def test_a_few_agents_are_personal(register, study, cells):
    assert left_out(study(register().assign(x7=drawn(cells)))) == {"x7": "personal"}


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
    cars = pd.DataFrame({"x7": (np.datetime64("2024-01-01") - age).astype(str)})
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
