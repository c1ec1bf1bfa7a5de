import msgspec
import numpy as np
import pandas as pd
import pytest
from invented import DISTRICTS, dated, homes
from reading import text_of
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

import reportgen
from reportgen.analysis import design, effort, fitting
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Layout, Rows


def timeless(results):
    return msgspec.structs.replace(results, created="")


def model(results, name):
    return next(model for model in results.models if model.id == name)


def test_any_number_of_jobs_gives_the_same_figures():
    frame = dated(homes(1500))
    one, three = (reportgen.analyze(frame, clients=frame.head(3), jobs=n) for n in (1, 3))
    assert timeless(one) == timeless(three)


def test_the_test_rows_choose_nothing():
    frame = homes(700)
    _, test = train_test_split(np.arange(700), test_size=0.2, random_state=25)
    spoiled = frame.copy()
    spoiled.loc[test, "price"] = frame.price.to_numpy()[test[::-1]]
    honest, other = (
        reportgen.analyze(table, context={"collected": pd.Timestamp.now().date()})
        for table in (frame, spoiled)
    )
    assert (honest.recommended, honest.recipe) == (other.recommended, other.recipe)
    assert [m.cv_mae for m in honest.models] == [m.cv_mae for m in other.models]
    assert honest.tree.complexity_curve == other.tree.complexity_curve
    assert (honest.verdict, other.verdict) == ("use", "avoid")


def test_the_best_model_comes_close_to_the_noise():
    results = reportgen.analyze(homes(3000, noise=0.05))
    # The median of |N(0, 0.05)| is the least error that any model can have.
    assert 0.9 < results.headline.mdape / (0.6745 * 0.05) < 1.2
    assert model(results, "tree").standing == "worse"
    assert [item.features for item in results.importance][::3] == [("area",), ("age",)]


def test_plain_prices_are_kept_where_effects_add_up():
    random = np.random.default_rng(0)
    a, b = random.uniform(0, 100, (2, 800)).round(1)
    frame = pd.DataFrame({"a": a, "b": b, "price": 20 + a + b + random.normal(0, 4, 800)})
    assert not reportgen.analyze(frame, features=["a", "b"]).recipe.log_price
    assert reportgen.analyze(homes(800)).recipe.log_price


def test_location_and_crowded_categories_are_used():
    random = np.random.default_rng(0)
    frame = homes(4000).assign(
        latitude=random.uniform(50, 51, 4000), longitude=random.uniform(4, 5, 4000)
    )
    make = random.integers(0, 300, 4000)
    lift = np.sin(9 * frame.latitude + 7 * frame.longitude) / 4 + random.normal(0, 0.3, 300)[make]
    frame = frame.assign(model=[f"Type {m}" for m in make], price=frame.price * np.exp(lift))
    results = reportgen.analyze(frame)
    assert results.headline.mdape < 0.1
    leading = {item.features for item in results.importance[:4]}
    assert leading >= {("latitude", "longitude"), ("model",)}


def test_ranges_cover_new_prices_and_widen_with_price_and_difficulty():
    def market(rows, seed):
        frame = homes(rows, seed=seed, noise=0.03)
        extra = np.random.default_rng(seed + 100).normal(0, 0.15, rows) * (frame.age > 50)
        return frame.assign(price=frame.price * np.exp(extra))

    new = market(4000, 1)
    results = reportgen.analyze(market(2500, 0), clients=new, analysis={"underpricing_cost": 3})
    quotes = pd.DataFrame(map(msgspec.structs.asdict, results.clients))
    assert 0.88 <= new.price.between(quotes.low, quotes.high).mean() <= 0.93
    assert (new.price > quotes.asking_price).mean() == pytest.approx(0.25, abs=0.04)
    width, dear = quotes.high - quotes.low, quotes.price > quotes.price.median()
    assert width[new.age > 55].mean() > 2 * width[new.age < 45].mean()
    assert width[dear].mean() > 1.4 * width[~dear].mean()


def test_the_range_is_the_conformal_rank_and_no_quantile():
    errors = np.linspace(0.01, 0.3, 30) * np.tile([1, -1], 15)
    x = np.zeros((30, 2), dtype=np.float32)
    rows = Rows(x, 100 * np.exp(errors), np.arange(30), Layout(("a",), (None,)))
    ranges, sizes = Ranges.fit(rows, np.full(30, 100.0), np.zeros(30), level=0.9, cost=None)
    # The 28th smallest of 30, since ceil(31 * 0.9) = 28.
    assert ranges.reach * sizes == pytest.approx(0.28)


def test_a_level_that_the_rows_cannot_back_is_refused():
    with pytest.raises(reportgen.InputError, match=r"analysis\.interval to 0\.96 or less"):
        reportgen.analyze(homes(40), analysis={"interval": 0.99})


def test_a_small_test_set_gives_way_to_cross_validation():
    small, large = reportgen.analyze(homes(495)), reportgen.analyze(homes(500))
    assert (small.headline.basis, small.headline.rows) == ("cross_validation", 495)
    assert small.headline.mae_span.low < small.headline.mae < small.headline.mae_span.high
    assert (large.headline.basis, large.headline.rows) == ("test", 100)
    assert large.headline.mae == model(large, large.recommended).mae


class Broken(BaseEstimator):
    def fit(self, x, y):
        raise ValueError("<no luck>")


def test_users_models_compete_and_may_fail():
    random = np.random.default_rng(0)
    x = random.uniform(1, 9, (600, 3)).round(2)
    frame = pd.DataFrame(x, columns=list("abc"))
    frame["price"] = 100 + x @ [30, 20, 10] + random.normal(0, 0.5, 600)
    entered = {"least squares": LinearRegression(), "broken": Broken()}
    results = reportgen.analyze(frame, features=list("abc"), models=entered)
    train, test = train_test_split(frame, test_size=0.2, random_state=25)
    stock = LinearRegression().fit(train[list("abc")], train.price).predict(test[list("abc")])
    assert results.recommended == "least squares"
    assert results.headline.mae == pytest.approx(np.abs(stock - test.price).mean(), rel=1e-4)
    assert (model(results, "broken").standing, model(results, "broken").mae) == ("failed", None)
    assert "Failed: ValueError: <no luck>" in text_of(results)
    assert not hasattr(entered["least squares"], "coef_")


def test_an_existing_valuation_is_audited_and_never_learned_from():
    frame = homes(800)
    listed = frame.price * np.exp(np.random.default_rng(9).normal(0.1, 0.1, 800))
    frame["listed"] = listed.round().where(frame.index % 10 > 0)
    results = reportgen.analyze(frame, target="price", estimates="listed")
    audit, known = results.estimates, frame.dropna()
    assert (audit.column, audit.rows, audit.standing) == ("listed", 720, "worse")
    assert audit.mae == pytest.approx((known.listed - known.price).abs().mean())
    assert audit.median_ratio == pytest.approx((known.listed / known.price).median())
    assert results.models == reportgen.analyze(frame.drop(columns="listed")).models
    assert "the model is better" in text_of(results)


def test_a_client_without_a_date_is_priced_as_of_the_latest():
    frame = dated(homes(800))
    frame["price"] *= np.exp((frame.sold - frame.sold.max()).dt.days / 1500)
    client = frame.head(1).drop(columns=["price", "sold"])
    undated = reportgen.analyze(frame, clients=client)
    latest = reportgen.analyze(frame, clients=client.assign(sold=frame.sold.max()))
    assert undated.clients[0].price == latest.clients[0].price
    assert "has no date, and is priced as of" in text_of(undated)
    assert "has no date" not in text_of(latest)


def test_comparables_are_near_and_unnamed_unless_asked():
    frame = homes(2000).assign(listing_id=[f"L-{n:05}" for n in range(2000)])
    client = pd.DataFrame([{"area": 100, "rooms": 3, "age": 20, "quality": "Park"}])
    results = reportgen.analyze(frame, clients=client)
    assert results.clients[0].price == pytest.approx(227_000 * DISTRICTS["Park"], rel=0.04)
    for other in results.clients[0].comparables:
        values = dict(zip(results.shown_features, other.values, strict=True))
        assert (values["quality"], abs(values["area"] - 100) < 10) == ("Park", True)
        assert other.price in frame.price[frame.area == values["area"]].tolist()
    assert "L-0" not in text_of(results)
    assert "L-0" in text_of(reportgen.analyze(frame, clients=client, identify=["listing_id"]))


def test_sampling_is_declared_and_spares_the_statistics(monkeypatch):
    monkeypatch.setattr(effort, "MODEL_ROWS", 1500)
    monkeypatch.setattr(effort, "TREE_ROWS", 1000)
    frame = homes(4000)
    results = reportgen.analyze(frame, clients=frame.head(1))
    assert (results.method.model_rows, results.method.tree_rows) == (1500, 1000)
    assert results.target.mean == pytest.approx(frame.price.mean())
    assert "a seeded sample of 1,500 of the 4,000 rows" in text_of(results)


def test_folds_that_fit_only_the_choice_give_what_those_that_try_everything_do(monkeypatch):
    frame = homes(1200)
    every = reportgen.analyze(frame)
    monkeypatch.setattr(design, "CHOOSING_ITEMS", 150)
    # The choice is held still, so that all else can be compared.
    chosen, select = [], fitting.select

    def same_choice(folds, actual):
        chosen.append(chosen[0] if chosen else select(folds, actual))
        return chosen[0]

    monkeypatch.setattr(fitting, "select", same_choice)
    one = reportgen.analyze(frame)
    monkeypatch.setattr(design, "CHOOSING_ITEMS", 5000)
    five = reportgen.analyze(frame)
    assert (one.method.folds_run, five.method.folds_run) == (1, 5)
    assert "(on one of the folds)" in text_of(one)
    assert one.interval.calibration_rows == 960
    assert one.interval.median_width == pytest.approx(five.interval.median_width)
    assert one.steadiness.model == pytest.approx(five.steadiness.model)
    assert one.headline.mae == pytest.approx(every.headline.mae, rel=0.05)


def test_copies_of_few_items_do_not_spare_a_fold(monkeypatch):
    monkeypatch.setattr(design, "CHOOSING_ITEMS", 150)
    assert reportgen.analyze(pd.concat([homes(150)] * 8)).method.folds_run == 5
