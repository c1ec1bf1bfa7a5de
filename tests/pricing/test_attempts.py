import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import dated, homes
from sklearn.dummy import DummyRegressor

from reportgen.pricing import splits
from reportgen.pricing.attempts import Contest, attempt
from reportgen.pricing.coding import rows_of
from reportgen.pricing.models.registry import MODELS
from reportgen.pricing.pricer import Plan
from reportgen.pricing.rows import count_of, firsts
from reportgen.pricing.workers import workers
from reportgen.study import make_study
from reportgen.tables import read_table

OPEN = Plan(log_price=True, depth=4, seed=0)
CHOSEN = Plan(
    log_price=True,
    depth=4,
    seed=0,
    weights={"neighbours": 0.2, "kriging": 0.3, "boosting": 0.5},
    settings={"neighbours": 5, "kriging": 0, "boosting": 35},
)
MEETING = threading.Barrier(2)


class Broken(DummyRegressor):
    def fit(self, x, y):
        raise ValueError("no good\nand more")


class Meeting(DummyRegressor):
    def fit(self, x, y):
        MEETING.wait(timeout=60)
        return super().fit(x, y)


@pytest.fixture(scope="module")
def rows():
    return rows_of(read_table(make_study({"data": {"source": "x"}}), frame=dated(homes(300))))


@pytest.fixture(scope="module")
def split(rows):
    return splits.shuffled(rows.groups, test_share=0.2, seed=0)[0]


@pytest.mark.parametrize("jobs", [1, 3])
def test_models_that_enter_before_the_choice_price_as_the_chosen_pricer_does(rows, split, jobs):
    with workers(jobs) as pool:
        alone = attempt(rows, CHOSEN, {}, split)
        contest = Contest(rows, OPEN, {}, split, pool)
        contest.enter(OPEN, ["tree", "kriging"])
        contest.enter(CHOSEN, ["neighbours", "kriging", "boosting"])
        together = contest.result(["tree", *CHOSEN.weights])
        assert together.prices.tolist() == alone.prices.tolist()
        assert together.doubts.tolist() == alone.doubts.tolist()
        assert together.pricer.price(rows.x).tolist() == alone.pricer.price(rows.x).tolist()


def test_a_model_that_fails_stops_no_other(rows, split):
    with workers(2) as pool:
        contest = Contest(rows, OPEN, {"broken": Broken()}, split, pool)
        contest.enter(OPEN, ["broken", *MODELS])
        found = contest.result(["broken", *MODELS])
    assert list(found.answers) == list(MODELS)
    assert list(found.errors) == ["broken"]
    assert found.errors["broken"].endswith("no good")


def test_the_models_of_one_split_are_fitted_side_by_side(rows, split):
    rivals = {"one": Meeting(), "other": Meeting()}
    with workers(2) as pool:
        contest = Contest(rows, OPEN, rivals, split, pool)
        contest.enter(OPEN, rivals)
        assert list(contest.result(rivals).answers) == ["one", "other"]


@given(st.lists(st.integers(0, 30), max_size=60))
def test_items_are_counted_and_found_as_by_sorting(numbers):
    groups = np.array(numbers, np.intp)
    distinct, first = np.unique(groups, return_index=True)
    assert count_of(groups) == len(distinct)
    assert firsts(groups).tolist() == sorted(first)
