"""Which rows are new, against edits whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from invented import dated, homes

import reportgen
from reportgen.runs.turnover import Marks, turnover_of
from reportgen.study import load_study
from reportgen.tables import read_table

RESULTS = reportgen.load_results(Path(__file__).parents[1] / "stored/results-1.json")


def turnover(before, now):
    old, new = (read_table(load_study("sales.csv"), frame=frame) for frame in (before, now))
    return turnover_of(new, Marks.of(new), RESULTS, RESULTS, Marks.of(old).to_bytes())


@pytest.mark.parametrize("seed", range(8))
def test_rows_that_came_went_and_were_repriced_are_told_apart(seed):
    came, went, repriced = np.random.default_rng(seed).integers(1, 80, 3)
    before, added = homes(400, seed=seed), homes(came, seed=seed + 100)
    kept = before.iloc[went:].copy()
    kept.loc[kept.index[:repriced], "price"] *= 0.9
    found = turnover(before, pd.concat([kept, added]).sample(frac=1, random_state=seed))
    assert (found.new.count, found.gone, found.repriced) == (came, went, repriced)
    assert (found.new.median, found.repricing) == pytest.approx((added.price.median(), -0.1))


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame.drop(columns="rooms"),
        lambda frame: frame.assign(floor=np.arange(len(frame)) % 7),
        lambda frame: frame.assign(age=frame.age + 1),
        lambda frame: frame.assign(quality=frame.quality.str.upper()),
        lambda frame: frame[frame.columns[::-1]],
    ],
)
def test_a_changed_column_makes_no_row_new(edit):
    found = turnover(homes(300), edit(pd.concat([homes(300), homes(7, seed=1)])))
    assert (found.new.count, found.gone, found.repriced) == (7, 0, 0)


def test_a_repeated_row_is_new_and_lookalikes_are_not_repriced():
    assert turnover(homes(100), pd.concat([homes(100), homes(100).head(3)])).new.count == 3
    plain = homes(330)[["rooms", "quality", "price"]]
    found = turnover(plain.head(300), plain.tail(300))
    assert (found.new.count, found.gone, found.repriced) == (30, 30, 0)
    dearer = turnover(plain, plain.assign(price=plain.price * 1.2))
    assert (dearer.new, dearer.repriced) == (None, 330)


def test_more_of_the_same_is_seldom_news():
    frames = (homes(340, seed=seed) for seed in range(25))
    found = [turnover(frame.head(300), frame).new for frame in frames]
    assert sum(new.prices != "alike" or bool(new.leans) for new in found) <= 2


def test_new_rows_are_set_against_the_year_before_them():
    frame = dated(homes(900), days=1500).sort_values("sold", ignore_index=True)
    frame.loc[450:, "price"] *= 2
    frame.loc[860:, "quality"] = "Hill"
    new = turnover(frame.head(860), frame).new
    year = frame.head(860)[lambda rows: rows.sold > rows.sold.max() - pd.Timedelta(days=365)]
    assert (new.last_year, new.prices, new.earlier_median) == (True, "alike", year.price.median())
    assert [(lean.feature, lean.value, lean.new) for lean in new.leans] == [("quality", "Hill", 1)]
