"""What a pricer answers: for its own rows, beyond the table, from words, and with its reasons."""

import numpy as np
import pandas as pd
import pytest
from invented import DISTRICTS, dated, homes
from reading import text_of

import reportgen
from reportgen.cli import main

QUICK = {"trials": 2}
ITEM = {"area": 100, "rooms": 3, "age": 20, "quality": "Old Town"}


def fit(frame, **settings):
    return reportgen.fit(frame, analysis=QUICK, **settings)


@pytest.fixture(scope="module")
def pricer():
    return fit(homes(2000))


@pytest.mark.parametrize("columns", [list(ITEM), [*ITEM, "price"], ["listing_id", "area"]])
def test_an_item_does_not_price_itself(columns):
    frame = homes(300).assign(listing_id=[f"L-{n:04}" for n in range(300)])
    doubled = frame.assign(price=frame.price.mask(frame.index == 7, 2 * frame.price))
    (before,), (after,) = (
        fit(table).explain(table.loc[[7], columns]) for table in (frame, doubled)
    )
    assert after.own_row
    assert after.price == pytest.approx(before.price, rel=0.03)
    assert doubled.price[7] not in [other.price for other in after.comparables]
    assert after.position == ("over" if "price" in columns else None)


def test_rows_that_are_alike_by_chance_are_evidence():
    random = np.random.default_rng(0)
    models = homes(200, noise=0.2)
    trims = pd.concat([models] * 3, ignore_index=True)
    pricer = fit(trims.assign(price=(trims.price * random.lognormal(0, 0.02, 600)).round()))
    clients = pricer.explain(models.drop(columns="price"))
    assert not any(client.own_row for client in clients)
    assert np.median(np.abs(np.log([c.price for c in clients] / models.price))) < 0.135


def test_an_earlier_sale_is_evidence_and_is_shown():
    first = dated(homes(900, noise=0.12), days=300, ending_days_ago=500)
    first["parcel_id"] = [f"P{n}" for n in range(900)]
    # Most of what made a home dear for its features is still there when it sells again.
    luck = np.exp(np.random.default_rng(1).normal(0, 0.03, 900))
    again = first.assign(
        sold=first.sold + pd.Timedelta(days=450), price=(first.price * luck).round()
    )
    pricer, new = fit(pd.concat([first, again[:400]])), again[400:]
    known, strangers = (pricer.quote(rows) for rows in (new, new.assign(parcel_id="other")))
    errors = [(quotes.price / new.price - 1).abs().median() for quotes in (known, strangers)]
    assert errors[0] < 0.7 * errors[1]
    (client,) = pricer.explain(new[:1])
    assert (client.comparables[0].same_item, client.comparables[0].price) == (
        True,
        first.price[400],
    )
    assert (client.own_row, client.contributions[-1].kind) == (False, "earlier_sale")


def test_more_floor_area_never_lowers_a_price():
    pricer = fit(homes(500, noise=0.25))
    for other in homes(5, seed=3).drop(columns="price").to_dict("records"):
        prices = pricer.quote(pd.DataFrame(other | {"area": np.arange(20, 400.0)})).price
        assert (np.diff(prices) > -1e-6 * prices[1:]).all()


@pytest.mark.parametrize("known", [[], ["quality"], ["rooms", "age"]])
def test_nor_does_it_when_other_facts_are_unknown(pricer, known):
    for other in homes(4, seed=3)[known].to_dict("index").values():
        prices = pricer.quote(pd.DataFrame(other | {"area": np.arange(45, 195.0, 3)})).price
        assert (np.diff(prices) > 0).all()


def test_facts_that_pick_out_a_product_give_its_price():
    random = np.random.default_rng(0)
    products = pd.DataFrame({"width": random.integers(20, 40, 150)})
    products = products.assign(height=random.permutation(150) + 50, grade=random.normal(size=150))
    sold = products.sample(2500, replace=True, random_state=0)
    sold["age"] = random.uniform(0, 9, 2500).round(2)
    logs = 7 + sold.grade / 3 - sold.age / 30 + random.normal(0, 0.03, 2500)
    sold = sold.assign(price=np.exp(logs).round(), grade=sold.grade.round(2))
    quotes = fit(sold[:2000]).quote(sold[2000:][["width", "height", "age"]])
    # The grade alone spreads prices by 33%, and the noise makes an error of 2%.
    assert (quotes.price / sold.price[2000:] - 1).abs().median() < 0.05


def test_the_date_tells_of_unknown_facts_where_the_mix_drifts():
    frame = dated(homes(3000), days=1500)
    years = (frame.sold - frame.sold.min()).dt.days / 365
    frame["finish"] = (years + np.random.default_rng(5).normal(0, 0.3, 3000)).round(1)
    frame["price"] = (frame.price * np.exp(frame.finish / 5)).round()
    latest = frame[2400:][years[2400:] > 3]
    quotes = fit(frame[:2400]).quote(latest.drop(columns=["price", "finish"]))
    assert (quotes.price / latest.price).median() == pytest.approx(1, abs=0.03)


def test_a_size_that_clearly_lowers_the_price_may():
    frame = homes(800)
    pricer = fit(frame.assign(price=frame.price / frame.area**2 * 1000))
    small, large = pricer.quote(pd.DataFrame(ITEM | {"area": [60, 160]})).price
    assert large < 0.5 * small


def test_the_largest_homes_are_priced_from_the_rest():
    frame = homes(3000, noise=0.08)
    frame[["area", "price"]] *= np.random.default_rng(5).lognormal(0, 0.2, (3000, 1))
    large = frame.area > frame.area.quantile(0.85)
    quotes = fit(frame[~large]).quote(frame[large])
    assert (quotes.outside_data == "area").all()
    assert (quotes.price / frame.price[large]).median() == pytest.approx(1, abs=0.06)
    assert 0.86 <= frame.price[large].between(quotes.low, quotes.high).mean() <= 0.98


def cars(rows, seed, trims):
    random = np.random.default_rng(seed)
    makes = {"Corvo Falcon": 30_000, "Corvo Wren": 9000, "Altair Roamer": 18_000, "Brio One": 6000}
    make, trim = random.choice(list(makes), rows), random.choice(trims, rows)
    sport, year = random.random(rows) < 0.3, random.integers(2008, 2024, rows)
    price = pd.Series(make).map(makes) * 1.5**sport * 1.1 ** (year - 2015.0)
    return pd.DataFrame(
        {
            "title": [
                f"{y} {m} {t} {'Sport ' * int(s)}#{random.integers(10**6)}"
                for y, m, t, s in zip(year, make, trim, sport, strict=True)
            ],
            "mileage": random.integers(5000, 200_000, rows),
            "price": (price * random.lognormal(0, 0.05, rows)).round(-2),
        }
    )


def test_a_new_name_is_priced_like_similar_ones():
    new = cars(300, 1, ["Edition", "Limited"])
    quotes = fit(cars(800, 0, ["Base", "Comfort"])).quote(new)
    assert (quotes.price / new.price - 1).abs().median() < 0.08


def test_a_table_of_titles_alone_is_priced():
    new = cars(300, 1, ["Base"]).drop(columns="mileage")
    quotes = fit(cars(800, 0, ["Base", "Comfort"]).drop(columns="mileage")).quote(new)
    assert (quotes.price / new.price - 1).abs().median() < 0.08


@pytest.mark.parametrize(
    "written", [lambda p: f"{p:,.0f} EUR", lambda p: f"only ${p:.0f}!", lambda p: f"{p / 1000:g}k"]
)
def test_a_price_in_a_title_does_not_leak(written):
    frame = cars(1500, 0, ["Base"])
    frame["price"] = np.random.default_rng(9).integers(30, 200, 1500) * 500
    frame["title"] += " " + frame.price.map(written)
    results = reportgen.analyze(frame, analysis=QUICK)
    assert (results.data.texts, results.verdict) == (("title",), "avoid")
    assert results.headline.gain < 0.05


def test_reasons_add_up_and_recover_known_effects():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 200, 3000).round(1),
            "garage": random.random(3000) < 0.3,
            "age": random.integers(0, 60, 3000),
        }
    )
    frame["price"] = (
        50_000 + 2000 * frame.area + 30_000 * frame.garage + random.normal(0, 5000, 3000)
    )
    (client,) = fit(frame).explain({"area": 160.05, "garage": "yes", "age": 5})
    amounts = {reason.feature: reason.amount for reason in client.contributions}
    assert client.start + sum(amounts.values()) == pytest.approx(client.price, rel=1e-12)
    assert amounts["area"] == pytest.approx(2000 * (160 - frame.area.median()), rel=0.06)
    assert (amounts["garage"], amounts.get("age", 0)) == pytest.approx((30_000, 0), abs=3000)
    for other in client.comparables:
        (sale,) = frame[frame.price == other.price].itertuples()
        adjusted = {own.feature: own.amount for own in other.adjustments}
        assert adjusted.get("area", 0) == pytest.approx(2000 * (160.05 - sale.area), abs=1500)
        assert other.price + sum(adjusted.values()) == pytest.approx(other.adjusted_price)


def test_reasons_add_up_whatever_is_unknown(pricer):
    rows = homes(60, seed=2).drop(columns="price")
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.4)
    for client in pricer.explain(rows):
        total = client.start + sum(reason.amount for reason in client.contributions)
        assert total == pytest.approx(client.price, rel=1e-12)
        assert not set(client.missing) & {reason.feature for reason in client.contributions}


def test_a_price_does_not_depend_on_the_other_clients(pricer):
    rows = homes(30, seed=2).drop(columns="price")
    rows = rows.mask(np.random.default_rng(1).random(rows.shape) < 0.3)
    alone = [pricer.quote(rows[at : at + 1]).price.iloc[0] for at in range(len(rows))]
    assert alone == pytest.approx(pricer.quote(rows).price.tolist(), rel=1e-6)


def test_the_most_telling_missing_fact_is_named(pricer):
    (client,) = pricer.explain({"rooms": 3})
    assert (client.missing, client.would_help) == (("area", "age", "quality"), "area")
    (told,) = pricer.explain({"rooms": 3, "area": 100})
    widths = [np.log(c.high / c.low) for c in (client, told)]
    assert 1 - widths[1] / widths[0] == pytest.approx(client.would_narrow, abs=0.15)
    assert (told.would_help, client.confidence, pricer.explain(ITEM)[0].confidence) == (
        "quality",
        "low",
        "high",
    )


def test_a_known_town_stands_in_for_unknown_coordinates():
    frame, random = homes(2000).rename(columns={"quality": "suburb"}), np.random.default_rng(0)
    frame["latitude"] = 50 + frame.suburb.map(DISTRICTS) + random.uniform(0, 0.05, 2000)
    frame["longitude"] = 4 + random.uniform(0, 0.05, 2000)
    (client,) = fit(frame).explain({"area": 100, "rooms": 3, "age": 20, "suburb": "Vale"})
    assert client.price == pytest.approx(227_000 * DISTRICTS["Vale"], rel=0.04)
    assert (client.contributions[0].feature, client.contributions[0].value) == ("location", "Vale")


@pytest.mark.parametrize("finer", ["coordinates", "postcode"])
def test_what_an_area_adds_to_the_estimate_is_put_down_to_its_location(finer):
    frame, random = homes(2000).rename(columns={"quality": "suburb"}), np.random.default_rng(0)
    within = random.integers(0, 4, 2000)
    frame["price"] *= 1 + 0.15 * within
    if finer == "postcode":
        number = frame.suburb.map(list(DISTRICTS).index)
        frame["postcode"] = (10_100 + 100 * number + within).astype(str)
    else:
        frame["latitude"] = 50 + frame.suburb.map(DISTRICTS) + random.uniform(0, 0.05, 2000)
        frame["longitude"] = 4 + within / 20 + random.uniform(0, 0.02, 2000)
    clients = fit(frame).explain(pd.DataFrame({"area": 100, "suburb": list(DISTRICTS)}))
    prices = np.array([client.price for client in clients])
    worth = [sum(r.amount for r in c.contributions if r.kind == "location") for c in clients]
    assert np.ptp(prices - worth) < 0.15 * np.ptp(prices)


def test_a_quote_for_a_day_beyond_the_test_does_not_claim_its_record(tmp_path, capsys):
    frame = dated(homes(1500))
    fit(frame).save(tmp_path / "m.model")
    for days, warned in ((10, False), (400, True)):
        day = str((frame.sold.max() + pd.Timedelta(days=days)).date())
        facts = [f"{name}={value}" for name, value in ITEM.items()]
        assert main(["price", str(tmp_path / "m.model"), *facts, "--as-of", day]) == 0
        said = " ".join(capsys.readouterr().out.split())
        assert ("ahead, so expect less of this one" in said) == warned


def test_a_comparable_that_is_printed_with_cents_has_its_own(tmp_path, capsys):
    frame = homes(500).assign(price=lambda frame: (frame.price / 5000).round(2))
    pricer = fit(frame, currency="USD")
    pricer.save(tmp_path / "m.model")
    main(["price", str(tmp_path / "m.model"), *(f"{name}={fact}" for name, fact in ITEM.items())])
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("Price "))
    assert line.split()[1:] == [f"${c.price:.2f}" for c in pricer.explain(ITEM)[0].comparables]


def test_comparables_are_restated_in_time_first():
    frame = dated(homes(1500))
    frame["price"] *= np.exp((frame.sold - frame.sold.max()).dt.days / 1500)
    (client,) = fit(frame).explain(ITEM)
    assert len(client.comparables) == 5
    for other in client.comparables:
        days = (frame.sold.max() - pd.Timestamp(other.date)).days
        assert other.adjustments[0].kind == "time"
        assert other.adjustments[0].amount / other.price == pytest.approx(
            np.expm1(days / 1500), abs=0.015
        )
    assert np.mean([o.adjusted_price for o in client.comparables]) == pytest.approx(
        227_000, rel=0.06
    )


def test_planted_mispricings_lead_the_list():
    stock = homes(200, seed=4).assign(name=[f"Lot {n}" for n in range(200)])
    stock.loc[[3, 50, 120], "price"] *= [1.6, 0.6, 1.4]
    summary = reportgen.analyze(homes(1000), clients=stock, analysis=QUICK).client_summary
    assert [client.name for client in summary.overpriced[:2]] == ["Lot 3", "Lot 120"]
    assert (summary.underpriced[0].name, summary.listed) == ("Lot 50", 200)
    assert summary.underpriced[0].gap == pytest.approx(-0.4, abs=0.08)


def test_grades_are_in_order():
    frame = homes(4000, noise=0)
    frame["price"] *= np.exp(np.random.default_rng(0).normal(0, 1, 4000) * (0.04 + frame.age / 300))
    grades = reportgen.analyze(frame, analysis=QUICK).grades
    assert [grade.confidence for grade in grades] == ["high", "medium", "low"]
    assert grades[0].within_10 > grades[1].within_10 > grades[2].within_10


def test_a_cars_name_stands_in_for_its_specifications():
    random = np.random.default_rng(0)
    power = random.lognormal(4.5, 0.4, 250).round()
    kind = random.integers(0, 250, 1500)
    names = np.array([f"Make{n % 12} Series{n // 2} {'LG'[n % 2]}X" for n in range(250)])
    power[1::2] = power[::2] + 5
    frame = pd.DataFrame(
        {"model": names[kind], "power": power[kind], "age": random.integers(0, 15, 1500)}
    )
    frame["price"] = (3 * frame.power**2 * 0.9**frame.age * random.lognormal(0, 0.08, 1500)).round()
    pricer, new = fit(frame[:1200]), frame[1200:]
    for rows in (new, new.assign(model=new.model + " Special")):
        quotes = pricer.quote(rows[["model", "age"]])
        assert (quotes.price / new.price - 1).abs().median() < 0.13
        assert new.price.between(quotes.low, quotes.high).mean() > 0.86


@pytest.mark.parametrize(("monthly", "widest"), [(0, 1.5), (0.12, 9)])
def test_a_short_table_that_moves_fast_widens_the_range_ahead(monthly, widest):
    frame = dated(homes(1600), days=180)
    months = (frame.sold - frame.sold.min()).dt.days / 30
    frame["price"] = (frame.price * np.exp(monthly * months)).round()
    pricer, later = fit(frame[months < 3]), frame[months >= 3]
    quotes = pricer.quote(later.drop(columns="price"))
    assert pricer.results.no_index == "short_span"
    assert later.price.between(quotes.low, quotes.high).mean() > 0.85
    assert quotes.fsd.median() < widest * 0.05


def test_a_fact_that_a_comparable_does_not_list_is_the_clients_own():
    frame = homes(600).assign(rooms=lambda f: f.rooms.mask(f.index == 0, 40))
    (client,) = fit(frame).explain({"area": 100, "rooms": 30, "age": 20, "quality": "Park"})
    for other in client.comparables:
        sale = frame[frame.price == other.price].iloc[0]
        listed = {own.feature: own.value for own in other.adjustments}
        assert client.facts | listed == {name: sale[name] for name in client.facts}


def stones(rows, seed):
    random = np.random.default_rng(seed)
    carat = random.uniform(0.3, 2.5, rows).round(2)
    width = (6.5 * carat ** (1 / 3) * random.normal(1, 0.01, rows)).round(2)
    price = 4000 * carat**1.7 * np.exp(random.normal(0, 0.08, rows))
    return pd.DataFrame({"carat": carat, "width": width, "price": price.round()})


def test_two_facts_that_do_not_go_together_are_named_and_the_range_holds_either_reading():
    pricer, sound = fit(stones(1500, 0)), stones(500, 1)
    assert pricer.quote(sound).problem.fillna("").eq("").all()
    # A stone of half a carat is 5.2 mm wide, and one of two carats 8.2 mm.
    (odd,) = pricer.explain({"carat": 2.0, "width": 5.2})
    assert (odd.clash, odd.confidence) == (("carat", "width"), "low")
    assert odd.problem == '"carat" and "width" do not go together'
    assert odd.low < 1.1 * 4000 * 0.5**1.7
    assert odd.high > 4000 * 2**1.7
    assert pricer.explain({"carat": 2.0})[0].clash == ()
    clients = pd.DataFrame([{"carat": 2.0, "width": 5.2}])
    text = text_of(reportgen.analyze(stones(1500, 0), clients=clients))
    assert "do not go together as they do in other" in text
    assert "Facts clash" in text
