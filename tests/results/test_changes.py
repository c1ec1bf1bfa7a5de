from datetime import UTC, datetime

import pandas as pd
import pytest
from invented import homes, shuffled
from msgspec.structs import replace
from reading import text_of

import reportgen
from reportgen.results import compare
from reportgen.results.changes import Alarm
from reportgen.results.data import Excluded
from reportgen.results.index import Period, PriceIndex
from reportgen.results.models import Span

CLIENTS = homes(2, seed=5).assign(area=[90, 120], name=["North flat", "South flat"])


def run(frame):
    return reportgen.analyze(
        frame, clients=CLIENTS, context={"collected": datetime.now(UTC).date()}
    )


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


def revised(results, **data):
    """The results of another export, with these facts about its data."""
    source = replace(results.data.source, sha256="other")
    target = replace(results.target, count=data.get("rows_used", results.target.count))
    return replace(results, data=replace(results.data, source=source, **data), target=target)


@pytest.mark.parametrize(("factor", "clear"), [(1.09, False), (1.11, True), (0.89, True)])
def test_a_clients_move_is_news_only_beyond_its_wobble(first, factor, clear):
    before = replace(first, clients=tuple(replace(c, wobble=0.05) for c in first.clients))
    now = replace(before, clients=tuple(replace(c, price=c.price * factor) for c in before.clients))
    changes = compare(before, now)
    assert changes.material == clear
    assert ("No client’s price moved" in text_of(replace(now, changes=changes))) != clear


def test_errors_on_different_bases_are_not_compared(first):
    basis = "test" if first.headline.basis != "test" else "cross_validation"
    changes = compare(
        replace(
            first, headline=replace(first.headline, basis=basis, mdape_span=Span(low=0.5, high=0.6))
        ),
        first,
    )
    assert (changes.error_moved, changes.error_comparable, changes.material) == (False,) * 3


@pytest.mark.parametrize(
    ("known", "level", "expected"),
    [
        ("2026-02-10", 121, ("2026-02-01", 0.1, "up")),
        ("2026-02", 99, ("2026-02-01", -0.1, "down")),
        ("2026-02-28", 112.2, ("2026-02-01", 0.02, "unclear")),
        ("2026-04-01", 121, None),
        ("2025-12-31", 121, None),
    ],
)
def test_the_market_moves_within_the_current_index(first, known, level, expected):
    periods = tuple(
        Period(
            start=f"2026-0{n}-01", level=at, low=at / 1.02, high=at * 1.02, sales=9, median_price=1
        )
        for n, at in enumerate((100, 110, 105, level), 1)
    )
    span = Span(low=0, high=1)
    index = PriceIndex(
        step="month",
        periods=periods,
        annual_change=0,
        annual_change_span=span,
        change=0,
        change_span=span,
    )
    changes = compare(revised(first, last_date=known), replace(first, index=index))
    move = changes.market
    assert (move and (move.since, round(move.change, 6), move.direction)) == expected
    assert changes.material == bool(expected and expected[2] != "unclear")


@pytest.mark.parametrize(("rows", "alarm"), [(534, None), (533, Alarm(rows=(800, 533)))])
def test_rows_may_fall_by_a_third(first, rows, alarm):
    assert compare(first, revised(first, rows_used=rows)).alarm == alarm


@pytest.mark.parametrize(
    ("date", "back"), [("2026-05-09", True), ("2026-05", False), ("2025", True)]
)
def test_the_latest_date_may_not_go_back(first, date, back):
    before = replace(first, data=replace(first.data, last_date="2026-05-10"))
    assert bool(compare(before, revised(first, last_date=date)).alarm) == back


@pytest.mark.parametrize(
    ("name", "reason", "alarm", "removed"),
    [
        ("area", None, True, True),
        ("area", "empty", True, False),
        ("area", "excluded", False, False),
        ("age", None, False, True),
    ],
)
def test_only_a_column_that_mattered_and_vanished_is_an_alarm(first, name, reason, alarm, removed):
    slight = (replace(i, rise=0.01 * first.headline.mae, noise=0) for i in first.importance[3:])
    first = replace(first, importance=(*first.importance[:3], *slight))
    features = tuple(feature for feature in first.data.features if feature.name != name)
    excluded = (Excluded(name=name, reason=reason),) if reason else ()
    now = revised(first, features=features, excluded=excluded)
    changes = compare(first, now)
    assert changes.alarm == (Alarm(columns=(name,)) if alarm else None)
    assert changes.columns_removed == compare(now, first).columns_added == (name,) * removed
