"""The fast paths give what the stock calls give."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented import homes
from scipy import stats
from scipy.stats import spearmanr
from sklearn import metrics, model_selection
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen.analysis import effort
from reportgen.analysis.evaluation.ratios import study_test_rows
from reportgen.analysis.evaluation.single_features import neighbour_means
from reportgen.pricing import splits
from reportgen.pricing.rows import Layout, Rows

SEARCH = model_selection.ShuffleSplit(10, test_size=0.2, random_state=0)
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def study():
    """One feature, so that no tie between features can part a cut tree from a shallow one."""
    random = np.random.default_rng(3)
    size = random.uniform(1, 9, 400).astype(np.float32).astype(float)
    frame = pd.DataFrame(
        {"size": size, "price": 900 + 300 * np.sin(size) + random.normal(0, 60, 400)}
    )
    clients = pd.DataFrame({"size": [2.0, 7.5]})
    parts = model_selection.train_test_split(
        frame[["size"]], frame.price, test_size=0.2, random_state=25
    )
    return reportgen.analyze(frame, clients=clients), frame, clients, *parts


def tuned(x, y):
    grid = {"max_depth": list(range(1, 11))}
    tree = DecisionTreeRegressor(random_state=1)
    return model_selection.GridSearchCV(tree, grid, scoring="r2", cv=SEARCH).fit(x, y)


def test_search_and_test_errors(study):
    results, _, clients, x_train, x_test, y_train, y_test = study
    search = tuned(x_train, y_train)
    assert results.tree.tuned_depth == search.best_params_["max_depth"]
    assert [c.tree_price for c in results.clients] == pytest.approx(search.predict(clients))
    tree, predicted = next(m for m in results.models if m.id == "tree"), search.predict(x_test)
    assert tree.mae == pytest.approx(metrics.mean_absolute_error(y_test, predicted))
    assert tree.mse == pytest.approx(metrics.mean_squared_error(y_test, predicted))
    assert tree.r2 == pytest.approx(metrics.r2_score(y_test, predicted))
    assert tree.bias == pytest.approx(np.mean(predicted - y_test))
    assert tree.mdape == pytest.approx(np.median(np.abs(predicted / y_test - 1)))


def test_a_trial_of_one_split_is_the_best_tree_on_the_rows_that_it_left_out(study, monkeypatch):
    _, frame, clients, *_ = study
    monkeypatch.setattr(effort, "CLASSIC_ROWS", 40)
    results = reportgen.analyze(frame, clients=clients)
    assert results.method.trial_splits == 1
    for seed, depth in enumerate(results.tree.trial_depths):
        x, x_left, y, y_left = model_selection.train_test_split(
            frame[["size"]], frame.price, test_size=0.2, random_state=seed
        )
        trees = [DecisionTreeRegressor(max_depth=d).fit(x, y) for d in range(1, 11)]
        best = max(trees, key=lambda tree: tree.score(x_left, y_left))
        assert depth == best.max_depth
        assert [c.trials[seed] for c in results.clients] == pytest.approx(best.predict(clients))


def test_curves(study):
    results, _, _, x, _, y, _ = study
    tree = DecisionTreeRegressor(random_state=1)
    training, validation = model_selection.validation_curve(
        tree, x, y, param_name="max_depth", param_range=range(1, 11), cv=SEARCH
    )
    curve = results.tree.complexity_curve
    assert curve.training == pytest.approx(training.mean(axis=1))
    assert curve.validation == pytest.approx(validation.mean(axis=1))
    assert curve.validation_spread == pytest.approx(validation.std(axis=1))
    assert [curve.depth for curve in results.tree.learning_curves] == [1, 3, 6, 10]
    for curve in results.tree.learning_curves:
        _, training, validation = model_selection.learning_curve(
            tree.set_params(max_depth=curve.depth), x, y, train_sizes=curve.steps, cv=SEARCH
        )
        assert curve.training == pytest.approx(training.mean(axis=1))
        assert curve.validation == pytest.approx(validation.mean(axis=1))


@pytest.mark.parametrize("seed", [0, 9])
def test_trials(study, seed):
    results, frame, clients, *_ = study
    part, _ = model_selection.train_test_split(frame, test_size=0.2, random_state=seed)
    search = tuned(part[["size"]], part.price)
    assert results.tree.trial_depths[seed] == search.best_params_["max_depth"]
    assert [c.trials[seed] for c in results.clients] == pytest.approx(search.predict(clients))


def test_neighbours_without_ties(study):
    results, _, _, x_train, x_test, y_train, y_test = study
    predicted = KNeighborsRegressor(5).fit(x_train, y_train).predict(x_test)
    expected = metrics.mean_absolute_error(y_test, predicted)
    assert results.single_feature[0].mae == pytest.approx(expected)


def test_search_goes_deeper_only_from_the_edge(boston):
    size = np.arange(1.0, 3001)
    exact = reportgen.analyze(
        pd.DataFrame({"size": size**0.5, "price": 500 + size + size % 2}), features=["size"]
    )
    assert exact.tree.tuned_depth >= 10
    assert exact.tree.complexity_curve.steps[-1] > exact.tree.tuned_depth
    assert boston.tree.complexity_curve.steps[-1] == 10


def test_statistics_and_correlations():
    frame = homes(300)
    frame.loc[::7, "area"] = np.nan
    results = reportgen.analyze(frame)
    area = next(f for f in results.data.features if f.name == "area")
    expected = frame.area.agg(["min", "max", "mean", "median", "std"]).tolist()
    assert [area.min, area.max, area.mean, area.median, area.std] == pytest.approx(expected)
    assert area.missing == frame.area.isna().sum()
    for link in results.relationships:
        if link.feature != "quality":
            rho = spearmanr(frame[link.feature], frame.price, nan_policy="omit").statistic
            assert link.correlation == pytest.approx(rho, abs=1e-12)


@quick
@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(1, 999)), min_size=5, max_size=40),
    st.integers(-3, 15),
)
def test_tied_neighbours_share_their_places(rows, asked):
    distances = [abs(value - asked) for value, _ in rows]
    radius = sorted(distances)[4]
    inside = [price for (_, price), d in zip(rows, distances, strict=True) if d < radius]
    tied = [price for (_, price), d in zip(rows, distances, strict=True) if d == radius]
    expected = (sum(inside) + (5 - len(inside)) * Fraction(sum(tied), len(tied))) / 5
    known, prices = np.array(rows, dtype=float).T
    # In tenths, so that floating point would break the ties if it were allowed to.
    found = neighbour_means(known / 10, prices, np.array([asked / 10]))
    assert found[0] == pytest.approx(float(expected))


@quick
@given(st.integers(30, 300), st.integers(0, 1000))
def test_splits_are_scikit_learns_without_repeats(count, seed):
    rows = np.arange(count)
    (split,) = splits.shuffled(rows, test_share=0.2, seed=seed)
    train, test = model_selection.train_test_split(rows, test_size=0.2, random_state=seed)
    assert (split.train.tolist(), split.test.tolist()) == (train.tolist(), test.tolist())
    stock = model_selection.KFold(5, shuffle=True, random_state=seed).split(rows)
    ours = splits.folds(rows, seed=seed)
    assert [fold.test.tolist() for fold in ours] == [test.tolist() for _, test in stock]


@quick
@given(st.lists(st.integers(0, 40), max_size=200), st.integers(0, 1000))
def test_repeats_never_straddle_a_split(extra, seed):
    groups = np.random.default_rng(seed).permutation([*range(10), *extra])
    for train, test in (
        *splits.shuffled(groups, test_share=0.2, seed=seed, count=2),
        *splits.folds(groups, seed=seed),
        splits.ordered(groups, test_share=0.2),
    ):
        assert sorted([*train, *test]) == list(range(len(groups)))
        assert len(test) > 0
        assert not set(groups[train]) & set(groups[test])


def test_ratio_intervals_match_scipys_bootstrap():
    random = np.random.default_rng(0)
    actual = random.lognormal(12, 0.5, 5000)
    predicted = actual**0.9 * 3.3 * random.lognormal(0, 0.1, 5000)
    test = Rows(np.empty((5000, 0)), actual, np.arange(5000), Layout((), ()))

    def figures(a, p):
        m = np.median(p / a)
        slope = stats.linregress(np.log2((p / m + a) / 2), (p / a - m) / m).slope
        return m, 100 * np.abs(p / a - m).mean() / m, (p / a).mean() * a.sum() / p.sum(), slope

    theirs = stats.bootstrap(
        (actual, predicted), figures, paired=True, n_resamples=500, method="percentile", rng=0
    )
    ours = study_test_rows(actual, predicted, test.groups, homes=False).spans.values()
    for span, low, high in zip(ours, *theirs.confidence_interval, strict=True):
        assert (span.low, span.high) == pytest.approx((low, high), abs=0.2 * (high - low))
