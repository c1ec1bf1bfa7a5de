"""One price on several rows is no row's price, unless like items or chance account for it."""

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.tables.reading import read_markets


def aside(table):
    return sum(item.count for item in table.dropped if item.reason == "shared_price")


def block(frame, flats, **changes):
    """Some flats, sold together on one day at their total."""
    rows = frame.sample(flats, random_state=flats)
    return rows.assign(
        sale_date="2023-05-17", town="Cinderby", price=rows.price.sum() + 150, **changes
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flats", [3, 8, 60])
def test_a_block_is_set_aside_and_nothing_else(register, study, flats, seed):
    frame = register(seed=seed)
    table = study(pd.concat([frame, block(frame, flats)]))
    assert (table.prices.tolist(), aside(table)) == (frame.price.tolist(), flats)


def test_a_block_is_found_without_dates_and_in_each_market(register, study):
    frame = pd.concat([register(), block(register(), 12)])
    assert aside(study(frame.drop(columns="sale_date"))) == 12
    assert aside(study(frame, split_by="town", reader=read_markets).tables["Cinderby"]) == 12


def test_a_block_of_equal_flats_with_their_own_numbers(register, study):
    frame = pd.concat([register(), block(register(), 9, area=70, rooms=2)])
    assert aside(study(frame.assign(parcel=[f"P{n * 37:06}" for n in range(409)]))) == 9


def test_like_flats_at_one_list_price_stay(register, study):
    flats = block(register(), 20, area=[70, 71, 72, 74] * 5, rooms=2).assign(price=289_900)
    assert aside(study(pd.concat([register(), flats.assign(floor=range(20))]))) == 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("days", [7, 10])
def test_round_prices_stay(register, study, seed, days):
    frame = register(3000, seed)
    frame = frame.assign(
        sale_date=frame.sale_date.str[:days], price=(frame.price / 25e3).round() * 25e3
    )
    assert aside(study(frame)) == 0


@pytest.mark.parametrize("numbered", [True, False])
def test_a_house_with_its_garden_plot_is_one_deal(register, study, numbered):
    frame = register().assign(deed=[f"D{n * 13 + 5000}" for n in range(400)])
    plots = frame[::10].assign(area=lambda f: f.area * 9, rooms=0)
    both = pd.concat([frame, plots])
    assert aside(study(both if numbered else both.drop(columns="deed"))) == 80


def test_a_table_of_nothing_but_deals_is_refused(register, study):
    frame = register(80)
    with pytest.raises(InputError, match="160 carry the price of a deal over several rows"):
        study(pd.concat([frame, frame.assign(area=frame.area * 4)]))


@pytest.mark.parametrize(
    ("name", "target", "items", "places"),
    [
        ("boston_489.csv", "MEDV", 489, []),
        ("dc_airbnb.csv", "price", 3723, ["city", "zipcode", "state"]),
        ("ames.txt", "SalePrice", 2930, ["Neighborhood"]),
        ("king_county.csv", "price", 21_613, ["zipcode"]),
        ("diamonds.csv", "price", 53_794, []),
        ("munich_rents.csv", "nm", 2053, ["bez"]),
        ("seattle_sales.csv.gz", "sale_price", 38_251, ["area"]),
        ("used_cars.csv.gz", "price", 15_694, []),
    ],
)
def test_real_tables_lose_no_row_and_raise_no_doubt(shared, read, name, target, items, places):
    table = read(shared / name, target=target)
    assert (table.dropped, table.doubts, np.ptp(table.items) + 1) == ((), (), items)
    assert [name for name, kind in table.kinds.items() if kind == "place"] == places


def test_bookings_on_one_day_s_tariff_stay(study):
    random = np.random.default_rng(0)
    day, suite = random.integers(0, 200, 2000), random.random(2000) < 0.3
    frame = pd.DataFrame(
        {
            "arrival_date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).astype(str),
            "room": np.where(suite, "suite", "double"),
            "lead_time": random.integers(1, 300, 2000),
            "price": (random.uniform(90, 110, 200)[day] * (1 + suite)).round(2),
        }
    )
    assert aside(study(frame)) == 0
