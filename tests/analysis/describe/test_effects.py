import msgspec
import numpy as np
import pandas as pd
import pytest
from markets import ELASTICITY, GARDEN, LEVELS, ROOM, STYLES, YEAR, described, evidence_of, town
from msgspec.structs import replace

from reportgen.analysis.describe.market import describe_market
from reportgen.analysis.describe.terms import curve_of
from reportgen.render.charts import CHARTS
from reportgen.render.templates import Templates
from reportgen.results import Results


def truth(effect):
    if effect.feature == "size":
        return (effect.to / effect.start) ** ELASTICITY - 1
    if effect.feature == "style":
        return np.expm1(STYLES[effect.to] - STYLES[effect.start])
    slope = {"rooms": ROOM, "age": YEAR, "garden": GARDEN}[effect.feature]
    return np.expm1(slope * (effect.to - effect.start))


def effect_of(results, feature):
    return next(effect for effect in results.effects if effect.feature == feature)


def test_known_effects_come_in_round_steps_and_in_money(boston):
    frame = town(3000)
    results = described(boston, evidence_of(frame))
    steps = {e.feature: e.step for e in results.effects}
    assert steps == {"size": 10, "rooms": 1, "age": 1, "garden": None, "style": None}
    assert {e.start for e in results.effects if e.feature == "style"} == {"terrace"}
    for effect in results.effects:
        assert (effect.case, effect.shown) == ("clear", True)
        assert effect.amount == pytest.approx(frame.price.median() * truth(effect), rel=0.2)


@pytest.mark.parametrize(
    ("values", "compared"),
    [
        ([2, 4, 4, 8, 8, 8, 16, 24, 32], (8, 16)),
        ([1, 2, 2, 3, 3, 3, 4, 4, 5], (3, 4)),
        ([25, 100, 100], (25, 100)),
        (range(80, 620, 20), (350, 400)),
        (range(40, 130, 3), (80, 90)),
    ],
)
def test_a_step_is_worth_telling_and_between_sizes_that_exist(values, compared):
    values = np.tile(np.array(values, float), 40)
    curve = curve_of("x", values, np.arange(len(values)), step=None, supple=True)
    assert (curve.start, curve.to) == compared


@pytest.mark.parametrize("trouble", ["none", "slips", "resales"])
def test_intervals_hold_the_truth_as_often_as_they_claim(boston, trouble):
    frame = town(400, noise=0)
    if trouble == "resales":
        frame = pd.concat([frame[:200].assign(id=np.arange(200))] * 4, ignore_index=True)
    evidence = evidence_of(frame)
    results, table = described(boston, evidence), evidence.table
    level = frame.district.map(LEVELS)
    effects, areas = [], []
    for seed in range(60):
        random = np.random.default_rng(seed)
        noise = random.normal(0, 0.1, len(frame))[table.items] + random.normal(0, 0.02, len(frame))
        if trouble == "slips":
            noise += np.log(100) * random.choice([-1, 0, 1], len(frame), p=[0.01, 0.98, 0.01])
        noisy = replace(evidence, restated=table.prices * np.exp(noise))
        found = describe_market(noisy, results.importance, results.relationships)
        effects += [e.low <= e.typical_price * truth(e) <= e.high for e in found.effects]
        areas += [
            a.low <= np.exp(LEVELS[a.area] - level.mean()) <= a.high for a in found.areas.ranked
        ]
    assert len(effects) == len(areas) == 360
    assert 0.91 <= np.mean(effects) <= 0.985
    assert np.mean(areas) >= 0.91


def test_a_kind_agrees_with_plain_least_squares(boston):
    frame = town(2000).drop(columns=["latitude", "longitude"])
    x = pd.get_dummies(frame[["district", "style"]]).drop(columns="style_terrace")
    x = x.assign(
        size=np.log(frame["size"]),
        rooms=frame.rooms,
        age=frame.age,
        garden=frame.garden == "yes",
        day=(frame.sold - frame.sold.min()).dt.days,
    ).astype(float)
    weights, squares, *_ = np.linalg.lstsq(x, np.log(frame.price))
    at = x.columns.get_loc("garden")
    error = (squares[0] / (len(x) - x.shape[1]) * np.linalg.inv(x.T @ x)[at, at]) ** 0.5
    garden = effect_of(described(boston, evidence_of(frame)), "garden")
    assert np.log1p(garden.share) == pytest.approx(weights[at], abs=error / 2)
    low, high = np.log1p(np.array([garden.low, garden.high]) / garden.typical_price)
    assert high - low == pytest.approx(2 * 1.96 * error, rel=0.1)


def test_a_text_that_the_model_leans_on_gets_no_effect(boston):
    evidence = evidence_of(town(300))
    results = described(boston, evidence)
    title = replace(results.importance[0], features=("title",))
    with_text = describe_market(evidence, (title, *results.importance), results.relationships)
    assert with_text.effects == results.effects


def test_twins_share_one_figure(boston):
    frame = town(1000)
    frame["width"] = frame["size"] ** 0.5 * np.random.default_rng(1).normal(1, 0.02, 1000)
    frame["make"] = frame["style"] + np.where(frame.index % 2, " A", " B")
    results = described(boston, evidence_of(frame))
    size = effect_of(results, "size")
    assert size.includes == ("width",)
    assert size.share == pytest.approx(truth(size), rel=0.15)
    assert len({"style", "make"} & {effect.feature for effect in results.effects}) == 1


def test_a_sign_that_only_a_partner_makes_is_not_shown(boston):
    frame = town(1500)
    frame["price"] *= np.exp(-0.07 * frame.rooms)
    rooms = effect_of(described(boston, evidence_of(frame)), "rooms")
    assert (rooms.case, rooms.partner, rooms.shown) == ("tangled", "size", False)


def test_a_kind_that_other_facts_give_away_gets_no_figure(boston):
    random = np.random.default_rng(0)
    diesel, age = random.random(3000) < 0.2, random.integers(1, 9, 3000)
    engine = np.where(diesel, 2000, random.choice([1300, 1400, 1600], 3000))
    engine[:45] = 2000
    fuel = np.where(diesel, "diesel", random.choice(["petrol", "gas"], 3000, p=[0.9, 0.1]))
    value = 9 + 0.8 * (engine == 2000) - 0.6 * diesel - 0.1 * age + random.normal(0, 0.05, 3000)
    cars = pd.DataFrame({"fuel": fuel, "engine": engine, "age": age, "price": np.exp(value)})
    results = described(boston, evidence_of(cars))
    found = effect_of(results, "fuel")
    assert (found.to, found.case, found.partner) == ("diesel", "tangled", "engine")
    shown = {effect.feature for effect in results.effects if effect.shown}
    assert "age" in shown
    assert "fuel" not in shown


def test_an_odd_tail_does_not_tilt_the_typical_item(boston):
    random = np.random.default_rng(0)
    vintage = random.random(4000) < 0.03
    year = np.where(vintage, random.integers(1960, 1990, 4000), random.integers(1994, 2016, 4000))
    value = 8 + np.where(vintage, 1, 0.15 * (year - 2004)) + random.normal(0, 0.2, 4000)
    cars = pd.DataFrame({"built": year, "power": random.integers(50, 200, 4000)})
    cars.loc[:5, "built"] = [1000, 9999, 1, 5000, 1111, 9000]
    built = effect_of(described(boston, evidence_of(cars.assign(price=np.exp(value)))), "built")
    assert (built.step, built.share) == (1, pytest.approx(np.expm1(0.15), rel=0.1))


def test_a_jump_beside_the_step_is_not_charged_to_it(boston):
    random = np.random.default_rng(0)
    carat = random.integers(40, 105, 5000) / 100
    value = 8 + 1.7 * np.log(carat) + 0.2 * (carat >= 0.7) + random.normal(0, 0.05, 5000)
    stones = pd.DataFrame({"carat": carat, "cut": random.choice(["fair", "good"], 5000)})
    found = effect_of(described(boston, evidence_of(stones.assign(price=np.exp(value)))), "carat")
    assert (found.start, found.to) == (0.7, 0.8)
    assert found.low <= found.typical_price * ((0.8 / 0.7) ** 1.7 - 1) <= found.high


def test_a_few_odd_rows_within_the_step_do_not_set_its_worth(boston):
    random = np.random.default_rng(0)
    disk = random.choice([*range(200, 500, 20), *[340] * 8, 345], 5000)
    value = 5 + 0.3 * np.log(disk) + 0.1 * (disk == 345) + random.normal(0, 0.05, 5000)
    boxes = pd.DataFrame({"disk": disk, "make": random.choice(["one", "other"], 5000)})
    found = effect_of(described(boston, evidence_of(boxes.assign(price=np.exp(value)))), "disk")
    assert (found.start, found.to) == (340, 350)
    assert found.share == pytest.approx((350 / 340) ** 0.3 - 1, abs=0.01)


def test_areas_are_ranked_like_for_like(boston):
    frame = town(1500)
    # The cheapest district gets the dearest homes, so medians would rank it wrongly.
    large = frame.district == "Ash"
    frame.loc[large, ["size", "price"]] = (
        frame.loc[large, ["size", "price"]] * [2.5, 2.5**ELASTICITY]
    ).round()
    areas = described(boston, evidence_of(frame)).areas
    assert [area.area for area in areas.ranked] == list(LEVELS)[::-1]
    ash = areas.ranked[-1]
    assert (areas.differ, areas.size_column, ash.side) == (True, "size", "below")
    assert ash.median_price == frame.price[large].median() > areas.ranked[-2].median_price
    assert ash.price_per_size == pytest.approx((frame.price / frame["size"])[large].median())


def test_areas_that_are_alike_are_not_said_to_differ(boston):
    frame = town(1200).drop(columns=["latitude", "longitude"])
    frame["district"] = [f"Ward {n}" for n in np.random.default_rng(5).integers(40, size=1200)]
    assert not described(boston, evidence_of(frame)).areas.differ


def test_areas_differ_although_the_dearest_and_cheapest_are_unsure(boston):
    frame = town(1200).drop(columns=["latitude", "longitude"])
    for first, name, level in ((0, "Heights", 0.4), (10, "Flats", -0.4)):
        few = frame.index[first : first + 10]
        frame.loc[few, "price"] *= np.exp(
            level - frame.district[few].map(LEVELS) + np.resize([-0.6, 0.6], 10)
        )
        frame.loc[few, "district"] = name
    areas = described(boston, evidence_of(frame)).areas
    assert (areas.ranked[0].area, areas.ranked[-1].area) == ("Heights", "Flats")
    assert areas.differ


def test_a_district_number_is_a_place_and_not_an_amount(boston):
    frame = town(900)
    frame["area"] = frame.pop("district").map(
        dict(zip(LEVELS, (7, 12, 13, 40, 41, 88), strict=True))
    )
    results = described(boston, evidence_of(frame))
    assert (results.areas.column, results.areas.ranked[0].area) == ("area", "88")
    assert "area" not in {effect.feature for effect in results.effects}


@pytest.mark.parametrize("seed", range(24))
def test_any_table_gets_figures_that_agree_with_their_cases(boston, seed):
    random = np.random.default_rng(seed)
    frame = town(random.choice([32, 60, 150, 700]), seed=seed, noise=random.choice([0, 0.1, 1]))
    count = len(frame)
    frame["rare"] = np.where(random.random(count) < 0.2, random.integers(1950, 2020, count), 0)
    frame["pair"] = random.choice([-3.5, 8], count)
    frame["copy"] = frame["size"] * 2
    for name in random.choice(frame.columns.drop("price"), 3):
        frame[name] = frame[name].where(random.random(count) < random.choice([0.3, 0.9]))
    if seed % 7 == 0:
        frame["price"] = frame["style"].map({"flat": 100}).fillna(200)
    if seed % 5 == 0:
        frame[["latitude", "longitude"]] = frame[["latitude", "longitude"]].round(seed % 3)
    frame = frame.drop(columns=random.choice(frame.columns.drop("price"), seed % 9))
    frame["listed"] = (frame.price * random.lognormal(0, 0.1, count)).where(frame.index % 4 > 0)
    results = described(boston, evidence_of(frame, miss=0.1 * (seed % 2), estimates="listed"))
    # NaN would come back as null, which the types refuse.
    assert (
        msgspec.json.decode(msgspec.json.encode(results), type=Results).effects == results.effects
    )
    for effect in results.effects:
        assert effect.low <= effect.amount <= effect.high
        assert effect.case == "unclear" or effect.low * effect.high > 0
        assert effect.case == "clear" or not effect.shown

    def chart(name, *arguments, alt, **words):
        return len(CHARTS[name](results, *arguments, **words).svg())

    for section in ("market", "worth", "equity"):
        text = Templates(results).render(f"sections/{section}.html.j2", chart=chart)
        assert not {"None", "nan", "nan%", "inf"} & set(
            text.replace(">", " ").replace("<", " ").split()
        )
