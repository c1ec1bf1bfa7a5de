import random

import pytest
from msgspec.structs import replace

from reportgen.results.answers.quotes import account_of, apportion
from reportgen.results.clients import Comparable, Contribution, Grade


def client_of(boston, **figures):
    plain = {"price": 100_000.0, "low": 80_000.0, "high": 125_000.0, "fsd": 0.12}
    return replace(boston.clients[0], **plain | {"confidence": "high"} | figures)


def test_rounded_amounts_add_up_and_each_stays_within_a_unit():
    chance = random.Random(0)
    for _ in range(300):
        amounts = [chance.choice([0, chance.uniform(-5e4, 5e4)]) for _ in range(8)]
        rounded = apportion(amounts, sum(amounts), 1000)
        assert sum(rounded) == round(sum(amounts), -3)
        assert all(abs(a - b) < 1000 for a, b in zip(amounts, rounded, strict=True))
        assert all(b == 0 for a, b in zip(amounts, rounded, strict=True) if a == 0)


@pytest.mark.parametrize("scale", [0.04, 3, 90, 7e5, 2e10])
def test_a_waterfall_adds_up_at_any_scale(boston, scale):
    chance = random.Random(1)
    for _ in range(50):
        reasons = tuple(
            Contribution(feature=str(n), kind="column", amount=scale * chance.uniform(-0.04, 0.1))
            for n in range(20)
        )
        price = scale + sum(reason.amount for reason in reasons)
        a = account_of(boston, client_of(boston, price=price, start=scale, contributions=reasons))
        printed = [round(step.amount, a.decimals) for step in (a.start, *a.steps)]
        assert sum(printed) == pytest.approx(round(a.price, a.decimals), rel=1e-9)
        assert a.price == pytest.approx(price, rel=0.005)
        assert len(a.steps) <= 8
        assert all(0 <= step.left <= step.left + step.width <= 1 + 1e-9 for step in a.steps)


@pytest.mark.parametrize(
    ("thousands", "case"),
    [
        ((92, 98, 101, 104, 110), "agree"),
        ((70, 98, 101, 104, 130), "scattered"),
        ((99, 114, 116, 118, 120), "higher"),
        ((80, 82, 84, 86, 101), "lower"),
        ((103, 104, 106, 108, 114), "higher"),
        ((101, 101, 102, 104, 110), "agree"),
        ((107, 108, 109, 110, 111), "all_higher"),
        ((80, 82, 84, 86, 90), "all_lower"),
    ],
)
def test_comparables_are_set_against_the_estimate(boston, thousands, case):
    others = tuple(Comparable(price=1000.0 * n, values=()) for n in thousands)
    assert account_of(boston, client_of(boston, comparables=others)).agreement == case


def test_a_sound_model_allows_less_for_a_vague_item_or_a_far_date(boston):
    r = replace(boston, verdict="use", data=replace(boston.data, last_date="2020-06"))

    def allowed(**figures):
        a = account_of(r, client_of(boston, **figures))
        return a.allows, a.because, a.timing

    assert allowed(as_of="2020-06") == ("price", None, None)
    assert allowed(as_of="2020-06", confidence="low") == ("start", None, None)
    assert allowed(as_of="2020-12-01") == ("price", None, "ahead")
    assert allowed(as_of="2019") == ("price", None, "hindsight")
    assert allowed(as_of="2030-01-01") == ("compare", "old", "ahead")


def test_a_grade_with_few_prices_has_no_record_of_its_own(boston):
    few, many = (Grade(confidence="high", rows=n, within_10=1, mdape=0.01) for n in (3, 300))
    assert account_of(replace(boston, grades=(few,)), client_of(boston)).grade is None
    assert account_of(replace(boston, grades=(many,)), client_of(boston)).grade == many
