"""A client's range allows for what is not known about it."""

import numpy as np
import pandas as pd
import pytest
from invented import homes

import reportgen
from reportgen import InputError
from reportgen.tables.clients import clients_in, read_clients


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
    # The areas are spread evenly, and a normal 90% range holds 95% of such a spread.
    assert 0.86 <= np.mean(held) <= 0.97


def test_unknown_facts_come_from_a_like_item_and_so_add_no_doubt_of_their_own():
    random, places = np.random.default_rng(0), np.repeat(np.arange(150), 8)
    let = (random.random(150)[places] + random.normal(0, 0.03, 1200)).clip(0, 1).round(3)
    frame = pd.DataFrame(
        {
            "district": [f"Ward {chr(65 + n // 26)}{chr(97 + n % 26)}" for n in places],
            "let": let,
            "owned": 1 - let,
            "traffic": random.lognormal(3, 1, 150)[places],
            "price": 1e5 * random.lognormal(0, 0.8, 150)[places] * random.lognormal(0, 0.1, 1200),
        }
    )
    frame["traffic"] *= random.lognormal(0, 0.3, 1200)
    frame["price"] *= frame.traffic
    new, pricer = frame[::8], reportgen.fit(frame.drop(frame.index[::8]), analysis={"trials": 2})
    schema = pricer.experience.schema
    typed = read_clients(clients_in(new[["district", "let"]], schema, every_row=True), schema)
    owned = pricer.quoter.quote(typed).filled[:, pricer.basis.layout.names.index("owned")]
    assert (abs(owned - new.owned) < 0.2).mean() > 0.98


def test_no_fact_is_asked_for_that_the_known_ones_give_away():
    random, frame = np.random.default_rng(0), homes(1500)
    frame["saab"] = (frame.quality != "Harbour") & (random.random(1500) < 0.5)
    frame["price"] *= np.where(frame.saab, 2, 1)
    asked = pd.DataFrame({"area": 100, "quality": ["Harbour", "Old Town"]})
    harbour, other = reportgen.fit(frame, analysis={"trials": 2}).explain(asked)
    assert other.would_help == "saab" != harbour.would_help


def test_a_sparse_client_gets_comparables_that_are_ordinary_in_the_rest():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"make": random.choice(list("ABCD"), 800), "power": random.lognormal(4.5, 0.5, 800).round()}
    )
    frame["price"] = frame.make.map(ord) * frame.power * random.lognormal(0, 0.03, 800)
    pricer = reportgen.fit(frame, analysis={"trials": 2})
    for client in pricer.explain(pd.DataFrame({"make": list("ABCD")})):
        usual = frame.price[frame.make == client.facts["make"]].median()
        assert [other.price for other in client.comparables] == pytest.approx([usual] * 5, rel=0.3)


def test_a_few_absurd_years_do_not_stretch_the_data():
    frame = homes(6000)
    frame.loc[:4, "age"] = [900, 1500, 3000, 5000, 9999]
    asked = homes(2, seed=1).drop(columns="price").assign(age=[30, 300])
    usual, odd = reportgen.fit(frame, analysis={"trials": 2}).explain(asked)
    assert ("age" in usual.outside_data, "age" in odd.outside_data) == (False, True)


def test_a_label_is_only_suggested_for_a_likely_slip():
    frame = homes(200).replace({"Old Town": "Al Waheda"})
    asked = pd.DataFrame({"area": 80, "quality": ["Al Wahida", "Al Garhoud"]})
    slip, other = reportgen.fit(frame, analysis={"trials": 2}).quote(asked).problem
    assert slip.endswith('Did you mean "Al Waheda"?')
    assert "Did you mean" not in other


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


def test_an_unknown_value_is_taken_from_rows_like_the_client():
    frame = homes(1500)
    frame["rooms"] = (frame.area / 30).round()
    frame["price"] = homes(1500).price / homes(1500).price.mean() * 1000 + 5000 * frame.rooms
    small = frame[frame.rooms == 2].head(20)
    priced = reportgen.analyze(frame, clients=small.assign(rooms=np.nan)).clients
    assert np.median([c.price for c in priced]) == pytest.approx(small.price.median(), rel=0.15)


def test_a_range_follows_the_trend_beyond_the_table_despite_a_stray_row():
    frame = homes(1000)
    frame.loc[0, "area"] = 9999
    clients = pd.DataFrame({"area": [300, 150], "rooms": 3, "age": 20, "quality": "Old Town"})
    large, usual = reportgen.analyze(frame, clients=clients).clients
    assert (large.outside_data, usual.outside_data) == (("area",), ())
    assert large.low < 2000 * 300 + 9000 * 3 < large.high
    assert usual.high / usual.low < 1.3


def test_a_mistyped_dimension_is_not_followed_out_of_the_table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(4, 9, 1200), "cut": rng.choice(["Fair", "Ideal"], 1200)})
    frame["price"] = 20 * frame.x**3 * rng.lognormal(0, 0.05, 1200)
    pricer = reportgen.fit(frame, analysis={"trials": 2})
    edge, larger, slip = pricer.quote(pd.DataFrame({"x": [9, 11, 58.9], "cut": "Fair"})).price
    assert larger == pytest.approx(20 * 11**3, rel=0.12)
    assert slip == pytest.approx(edge, rel=0.05)
