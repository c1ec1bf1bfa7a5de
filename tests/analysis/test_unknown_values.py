"""A client's range allows for what is not known about it."""

import numpy as np
import pandas as pd
import pytest
from invented import homes

import reportgen
from reportgen import InputError


@pytest.mark.parametrize(
    "unknown",
    [
        {"area": np.nan},
        {"quality": None},
        {"quality": "New Town"},
        {"age": np.nan},
        dict.fromkeys(["area", "rooms", "age", "quality"]),
    ],
)
def test_ranges_still_hold_nine_prices_in_ten(unknown):
    truth = homes(500, seed=1)
    clients = truth.drop(columns="price").assign(name="Lot", **unknown)
    priced = reportgen.analyze(homes(1500), clients=clients, analysis={"trials": 2}).clients
    held = [c.low <= price <= c.high for c, price in zip(priced, truth.price, strict=True)]
    assert 0.86 <= np.mean(held) <= 0.96


def test_a_gap_that_the_table_often_has_keeps_its_meaning():
    frame = homes(1000).assign(garden=np.resize([np.nan, 50, 80], 1000))
    frame.loc[frame.garden.isna(), "price"] /= 2
    (client,) = reportgen.analyze(frame, clients=frame.head(1).drop(columns="price")).clients
    assert (client.missing, client.price) == ((), pytest.approx(frame.price[0], rel=0.12))


def test_the_terminal_names_what_is_missing(cli, tmp_path):
    homes().to_csv(tmp_path / "sales.csv", index=False)
    homes(1).assign(area=None).to_csv(tmp_path / "new.csv", index=False)
    done = cli("run", "sales.csv", "--clients", "new.csv", "--format", "html", cwd=tmp_path)
    assert "). No value for “area”" in done.stdout


def test_the_api_takes_what_pandas_and_numpy_give():
    frame = homes(200).assign(area=lambda f: pd.cut(f.area, 4))
    results = reportgen.analyze(frame, features=frame.columns[:2], analysis={"seed": np.int64(3)})
    assert [(f.name, f.distinct) for f in results.data.features] == [("area", 4), ("rooms", 6)]
    assert results.method.seed == 3
    with pytest.raises(InputError, match="models must be a dict"):
        reportgen.analyze(frame, models=[object()])
