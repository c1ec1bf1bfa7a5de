"""An item that the table records again and again must not flatter the model."""

import numpy as np
import pandas as pd
import pytest
from invented import homes

import reportgen


def listed_weekly(names):
    once = homes(150, noise=0.2)
    weeks = [
        once.assign(
            price=(once.price * 0.997**week).round(),
            date=pd.Timestamp.now().normalize() - pd.Timedelta(weeks=10 - week),
            **{column: [pattern.format(n + 1000) for n in range(150)] for column, pattern in names},
        )
        for week in range(8)
    ]
    return pd.concat(weeks, ignore_index=True)


@pytest.mark.parametrize(
    "name",
    [
        ("listing_id", "{}"),
        ("Ref", "HV{}"),
        ("url", "https://x.example/{}"),
        ("address", "{} Elm Rd"),
    ],
)
def test_errors_and_ranges_are_those_for_new_items(name):
    new = homes(400, seed=1, noise=0.2)
    results = reportgen.analyze(listed_weekly([name]), clients=new, analysis={"trials": 2})
    prices = np.array([(c.low, c.price, c.high) for c in results.clients]).T
    assert (results.data.items, results.data.item_column) == (150, name[0])
    assert results.headline.mdape == pytest.approx(np.median(abs(prices[1] / new.price - 1)), 0.3)
    assert 0.83 <= new.price.between(prices[0], prices[2]).mean() <= 0.97


@pytest.mark.parametrize("column", ["host_id", "parcel_id"])
def test_an_id_that_unlike_rows_share_joins_nothing(column):
    frame = homes().assign(**{column: np.random.default_rng(0).integers(1000, 1300, 600)})
    assert reportgen.analyze(frame, analysis={"trials": 2}).data.items == 600


@pytest.mark.parametrize(("column", "pattern"), [("address", "{} Elm Road"), ("school_id", "{}")])
def test_neighbours_are_not_one_item(column, pattern):
    frame, site = homes(), np.arange(600) % 40
    shared = {name: site * n % 37 for n, name in enumerate(["age", "lifts", "storeys", "bins"], 1)}
    frame = frame.assign(**shared, **{column: [pattern.format(n + 1) for n in site]})
    assert reportgen.analyze(frame, analysis={"trials": 2}).data.items == 600
