import numpy as np
import pandas as pd
import pytest
from invented import homes
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import reportgen
from reportgen.pricing.models import distances

QUICK = {"trials": 2}


def sample(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(120, 3))
    return points, np.sin(2 * points[:, 0]) + random.normal(0, 0.2, 120)


@pytest.mark.parametrize("seed", range(3))
def test_the_solve_is_scikit_learns(seed):
    (points, surprises), others = sample(seed), sample(seed + 10)[0]
    factor = distances.factored(distances.likeness(cdist(points, points)), np.full(120, 0.1))
    ours = distances.likeness(cdist(others, points)) @ distances.solved(factor, surprises)
    theirs = GaussianProcessRegressor(Matern(nu=0.5), alpha=0.1, optimizer=None)
    assert ours == pytest.approx(theirs.fit(points, surprises).predict(others), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_slopes_are_those_of_scikit_learns_likelihood(seed):
    points, surprises = sample(seed)
    shape = Matern(np.ones(3), nu=0.5) + WhiteKernel(0.1)
    variance = surprises @ np.linalg.solve(shape(points), surprises) / 120
    process = GaussianProcessRegressor(ConstantKernel(variance, "fixed") * shape, optimizer=None)
    process.fit(points, surprises)
    theirs = process.log_marginal_likelihood(process.kernel_.theta, eval_gradient=True)[1]
    by_axis, by_noise = distances._slopes(points, surprises, np.full(120, 0.1))
    # A length scale is the inverse of a scale.
    assert [*-by_axis, by_noise] == pytest.approx(theirs, abs=0.01)


def on_a_grid(rows, seed):
    """Homes whose place is two columns of metres that no name gives away."""
    u, v = np.random.default_rng(seed + 50).uniform(0, 9000, (2, rows))
    frame = homes(rows, seed=seed).assign(u=u.round(1), v=v.round(1))
    return frame.assign(price=frame.price * np.exp(np.sin(u / 600 + v / 900) / 4))


@pytest.fixture(scope="module")
def mapped():
    return reportgen.fit(on_a_grid(2500, 0), analysis=QUICK)


def test_a_map_is_learned_from_columns_of_any_name(mapped):
    new = on_a_grid(1500, 1)
    quotes = mapped.quote(new.drop(columns="price"))
    assert mapped.plan.weights["kriging"] >= 0.5
    # The noise alone makes an error of 3.4%, and the map one of 17%.
    assert (quotes.price / new.price - 1).abs().median() < 0.05
    assert 0.88 <= new.price.between(quotes.low, quotes.high).mean() <= 0.95


def test_more_area_costs_no_less_in_any_tile(mapped):
    areas = np.linspace(30, 260, 40)
    items = on_a_grid(30, 2).drop(columns=["price", "area"])
    swept = items.merge(pd.DataFrame({"area": areas}), how="cross")
    prices = mapped.quote(swept).price.to_numpy().reshape(30, 40)
    assert (np.diff(prices) >= 0).all()


def test_a_price_is_the_same_alone_in_a_batch_and_from_a_file(mapped, tmp_path):
    items = on_a_grid(200, 3).drop(columns="price")
    mapped.save(tmp_path / "grid.model")
    together, loaded = mapped.quote(items), reportgen.load_pricer(tmp_path / "grid.model")
    pd.testing.assert_frame_equal(loaded.quote(items), together)
    alone = [mapped.quote(items.iloc[[row]]).price.item() for row in range(0, 200, 25)]
    assert alone == pytest.approx(together.price[::25].tolist(), rel=1e-12)


def test_a_number_that_names_a_route_is_learned_and_a_new_route_gets_a_wide_range():
    random = np.random.default_rng(0)
    miles = random.choice(np.arange(200, 3000), 500, replace=False)
    routes = pd.DataFrame({"miles": miles, "own": random.normal(0, 0.25, 500)})
    fares = routes.merge(pd.DataFrame({"season": range(6)}), how="cross")
    fares["load"] = random.uniform(0.5, 1, len(fares)).round(2)
    luck = fares.pop("own") + random.normal(0, 0.03, len(fares))
    fares["price"] = (8 * fares.miles**0.5 * (1 + fares.load / 5) * np.exp(luck)).round(2)
    new = fares.miles.isin(miles[:80])
    known = ~new & (random.random(len(fares)) < 0.1)
    pricer = reportgen.fit(fares[~new & ~known], analysis=QUICK)
    quotes = pricer.quote(fares.drop(columns="price"))
    inside = fares.price.between(quotes.low, quotes.high)
    assert (quotes.price / fares.price - 1)[known].abs().median() < 0.05
    assert inside[known].mean() > 0.87
    assert inside[new].mean() > 0.8
    assert quotes.fsd[new].median() > 2 * quotes.fsd[known].median()


def test_a_table_of_sizes_alone_leaves_nothing_to_measure_and_still_fits():
    results = reportgen.analyze(homes(900)[["area", "price"]], analysis=QUICK)
    errors = {model.id: model.mae for model in results.models}
    assert errors["kriging"] == pytest.approx(errors["linear"], rel=0.03)
