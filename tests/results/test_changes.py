import pandas as pd
import pytest
from invented import homes, shuffled
from msgspec.structs import replace
from reading import text_of

import reportgen
from reportgen.results import compare

CLIENTS = homes(2, seed=5).assign(area=[90, 120], name=["North flat", "South flat"])


def run(frame):
    return reportgen.analyze(frame, clients=CLIENTS)


@pytest.fixture(scope="module")
def first():
    return run(homes(800))


def test_the_same_data_is_no_change(first):
    changes = compare(first, run(homes(800)))
    assert (changes.same_data, changes.material, changes.attention) == (True, False, False)
    assert "The source has not changed" in text_of(replace(first, changes=changes))


def test_a_few_more_rows_of_the_same_kind_are_not_material(first):
    changes = compare(first, run(pd.concat([homes(800), homes(3, seed=1)])))
    assert (changes.same_data, changes.drifted, changes.attention) == (False, (), False)


def test_a_moving_market_is_described(first):
    frame = homes(1000, seed=1)
    now = run(frame.assign(price=frame.price * 1.2, age=frame.age + 30))
    changes = compare(first, now)
    assert (changes.material, [drift.feature for drift in changes.drifted]) == (True, ["age"])
    assert [move.now / move.before for move in changes.clients] == pytest.approx(
        [1.2] * 2, rel=0.05
    )
    text = text_of(replace(now, changes=changes))
    for words in ("grew from 800 to 1,000 rows", "the median price rose", "shifted in “age”"):
        assert words in text


def test_a_worse_verdict_calls_for_attention_and_the_trend_grows(first):
    worse = run(shuffled(homes(800)))
    worse = replace(worse, changes=compare(first, worse))
    assert (worse.changes.attention, "weak_model" in worse.changes.new_findings) == (True, True)
    assert "from “Fit for pricing” to “Do not use”" in text_of(worse)
    recovery = compare(worse, first)
    assert (recovery.attention, recovery.material) == (False, True)
    assert [run.verdict for run in recovery.trend] == ["use", "avoid", "use"]


def test_unnamed_clients_are_paired_only_while_they_are_the_same():
    unnamed = CLIENTS.drop(columns="name")
    before = reportgen.analyze(homes(100), clients=unnamed)
    now = reportgen.analyze(homes(100), clients=unnamed.assign(area=[90, 180]))
    changes = compare(before, now)
    assert ([move.name for move in changes.clients], changes.material) == (["Client 1"], True)


def test_prices_in_another_currency_are_not_compared(first):
    changes = compare(first, replace(first, target=replace(first.target, currency="EUR")))
    assert (changes.comparable, changes.clients, len(changes.trend)) == (False, (), 1)
