"""Each check is provoked by a table with its fault, and stays quiet on sound ones."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from invented import dated, homes, shuffled
from reading import text_of
from scipy.stats import chi2

import reportgen
from reportgen.analysis.checks.registry import CHECKS
from reportgen.analysis.evaluation.steadiness import chance_factor

CODES = {check.__name__ for check in CHECKS}


def noisier(frame, rows, spread, seed=1):
    factors = np.exp(np.random.default_rng(seed).normal(0, spread, len(frame)))
    return frame.assign(price=frame.price.where(~rows, (frame.price * factors).round()))


def drifting():
    frame = dated(homes(1000))
    age = (frame.sold.max() - frame.sold).dt.days
    # An index follows the level of prices, but not a change in what people pay for.
    return frame.assign(price=(frame.price * (frame.area / 110) ** (-age / 700)).round())


def with_windfalls(share, factor):
    frame = homes(2000)
    lucky = np.random.default_rng(2).random(len(frame)) < share
    return frame.assign(price=frame.price * np.where(lucky, factor, 1))


def with_one_hard_segment():
    frame = homes(1200)
    return noisier(frame, frame.quality == "Vale", 0.4)


def with_unlike_areas():
    frame, random = homes(1200), np.random.default_rng(4)
    district = random.integers(0, 12, len(frame))
    price = (frame.price * np.exp(random.normal(0, 0.5, 12))[district]).round()
    return frame.assign(district=[f"Ward {chr(65 + d)}" for d in district], price=price)


def wide_and_short():
    random = np.random.default_rng(5)
    x = random.normal(size=(220, 12)).round(2)
    price = np.exp(10 + x[:, 0] * x[:, 1] / 2 + x[:, 2] + random.normal(0, 0.3, 220)).round()
    return pd.DataFrame(x, columns=[f"trait_{c}" for c in "abcdefghijkl"]).assign(price=price)


def with_list_prices():
    frame = homes()
    return frame.assign(asking=noisier(frame, frame.price > 0, 0.04).price)


def with_stamp_duty():
    return homes().assign(stamp=lambda frame: (frame.price * 0.035).round(2))


def with_a_sharp_estimate():
    """Most of the price is hidden, and a valuer who sees it has valued a third of the rows."""
    frame = homes(1500, noise=0.2)
    estimate = noisier(frame, frame.price > 0, 0.01).price
    return frame.assign(estimate=estimate.where(frame.index % 3 == 0))


def with_a_tilted_roll():
    frame = homes(1500)
    return frame.assign(roll=(frame.price * (frame.price / frame.price.median()) ** -0.3).round())


def with_unread_dates():
    random = np.random.default_rng(0)
    days = zip(random.integers(1, 13, 600), random.integers(1, 13, 600), strict=True)
    return homes().assign(sold=[f"{a:02}/{b:02}/2026" for a, b in days])


FAULTS = [
    ("large_error", lambda: homes(1500, noise=0.7), {}, "half of its estimates miss by more than"),
    ("open_doubts", with_unread_dates, {}, "and run again. The column “sold”"),
    (
        "better_estimate",
        with_a_sharp_estimate,
        {"estimates": "estimate"},
        "Taken as it stands, “estimate” is typically 0.",
    ),
    (
        "unequal_treatment",
        with_a_tilted_roll,
        {"estimates": "roll"},
        "What matters most Cheap and dear homes are not valued alike",
    ),
    ("weak_model", lambda: shuffled(homes()), {}, "Find columns that say more"),
    ("overfit", wide_and_short, {}, "The tree does better on prices it knows"),
    ("unstable_price", wide_and_short, {}, "happen to be in the table"),
    ("outside_data", homes, {"clients": homes(2).assign(area=[90, 900])}, "Client 2 has a value"),
    (
        "outside_data",
        homes,
        {"clients": homes(1).assign(quality="New")},
        "is not on record, so it counts as unknown",
    ),
    (
        "capped_target",
        lambda: homes().assign(price=lambda frame: frame.price.clip(upper=450_000)),
        {},
        "Prices look capped at 450,000",
    ),
    ("large_rare_errors", lambda: with_windfalls(0.04, 4), {}, "A few misses are very large"),
    ("under_pricing", lambda: with_windfalls(0.2, 2), {}, "short of the actual prices"),
    ("leak", with_stamp_duty, {}, "It was left out"),
    ("leak", lambda: homes().eval("rate = price / area"), {}, "with the help of “area”"),
    ("leak", with_stamp_duty, {"features": ["area", "stamp"]}, "flatter the model"),
    ("repeated_rows", lambda: pd.concat([homes(300)] * 2), {}, "50% of the rows are repeats"),
    (
        "ratio_limits",
        lambda: homes(1500, noise=0.3),
        {"context": {"homes_for_sale": True}},
        "That is outside the accepted range",
    ),
    ("near_price", with_list_prices, {}, "“asking” is already near the price"),
    ("suspect_prices", lambda: with_windfalls(0.003, 100), {}, "prices look wrong. The"),
    ("few_rows", lambda: homes(80), {}, "With 80 distinct rows"),
    ("stale_data", homes, {"context": {"collected": 1999}}, "It was collected in 1999"),
    ("stale_data", lambda: dated(homes(), ending_days_ago=1827), {}, "The data is 5 years old"),
    ("time_drift", drifting, {}, "The error on page one allows for this"),
    ("weak_segment", with_one_hard_segment, {}, "Where “quality” is Vale"),
    ("weak_segment", with_unlike_areas, {}, "much worse in areas it has not seen"),
    (
        "sensitive_feature",
        lambda: homes().rename(columns={"age": "PctBlack"}),
        {},
        "“Pct black” describes people",
    ),
]


@pytest.mark.parametrize(("code", "table", "options", "words"), FAULTS)
def test_a_fault_is_found_and_explained(code, table, options, words):
    results = reportgen.analyze(table(), target="price", **options)
    finding = {finding.code: finding for finding in results.findings}[code]
    assert finding.size is not None
    assert words in text_of(results)
    if finding.severity == "serious":
        assert results.verdict == ("avoid" if code in ("weak_model", "large_error") else "screen")


@pytest.fixture(scope="module", params=[1, 2, 3])
def sound(request):
    """A table to which every check applies, with harmless names that resemble sensitive ones."""
    random = np.random.default_rng(request.param)
    frame = dated(homes(1500, seed=request.param), seed=request.param).assign(
        district=random.choice(["North", "East", "South", "West", "Centre"], 1500),
        terrace=random.integers(0, 2, 1500),
        black=random.integers(0, 2, 1500),
    )
    middling = frame[frame.area.between(80, 160)].head(4)
    clients = middling.drop(columns="price")
    return reportgen.analyze(frame, clients=clients, context={"homes_for_sale": True})


def test_every_check_stays_quiet_on_a_sound_table(sound):
    assert {check.code: check.outcome for check in sound.checks} == dict.fromkeys(CODES, "passed")
    assert (sound.verdict, sound.findings) == ("use", ())


def test_every_check_has_a_provocation():
    assert {fault[0] for fault in FAULTS} == CODES


def test_a_price_list_is_not_taken_for_a_cap():
    frame = homes().assign(price=lambda f: pd.qcut(f.price, 5, labels=False) * 50 + 100)
    assert "capped_target" not in {f.code for f in reportgen.analyze(frame).findings}


def test_checks_that_cannot_run_say_why():
    skipped = {c.code: c.case for c in reportgen.analyze(homes()).checks if c.size is None}
    assert skipped.items() >= {"time_drift": "no_dates", "outside_data": "no_clients"}.items()


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_prices_are_avoided_however_often_rows_repeat(seed):
    frame = pd.concat([shuffled(homes(250, seed=seed), seed)] * 4).sample(frac=1, random_state=0)
    results = reportgen.analyze(frame.reset_index(drop=True))
    assert (results.verdict, results.data.repeated_rows) == ("avoid", 750)


def test_rows_with_identifiers_of_their_own_are_not_called_copies_in_every_column():
    frame = pd.concat([homes(300)] * 2).assign(order_id=[f"A-{n:05}" for n in range(600)])
    results = reportgen.analyze(frame)
    assert (results.check("repeated_rows").severity, results.data.repeated_rows) == ("note", 300)
    assert "300 rows copy another in every column, identifiers aside." in text_of(results)


def test_a_large_error_alone_means_screen():
    results = reportgen.analyze(homes(3000, noise=0.2))
    assert [f.code for f in results.findings if f.severity == "serious"] == []
    assert (results.verdict, results.headline.mdape > 0.1) == ("screen", True)


def test_use_needs_a_known_age_and_says_so():
    undated = reportgen.analyze(homes())
    assert (undated.verdict, undated.answers.summary.obstacles) == ("screen", ("undated",))
    assert "To make it fit for pricing, date the prices" in text_of(undated)
    assert (
        reportgen.analyze(homes(), context={"collected": datetime.now(UTC).year}).verdict == "use"
    )


def test_age_is_counted_to_the_valuation_date():
    frame = dated(homes(), ending_days_ago=1827)
    then = str((frame.sold.max() + pd.Timedelta(days=365)).date())
    check = reportgen.analyze(frame, analysis={"as_of": then}).check("stale_data")
    assert (check.outcome, check.size) == ("passed", 1.0)


@pytest.mark.parametrize("fits", [2, 3, 5, 10, 30])
def test_the_noise_in_a_wobble_is_that_of_chi_square(fits):
    exact = (chi2.ppf(0.95, fits - 1) / (fits - 1)) ** 0.5
    assert chance_factor(fits) == pytest.approx(exact, rel=0.015)


def test_a_check_that_could_not_have_found_the_fault_does_not_pass():
    frame = dated(homes(250, noise=0.4), days=20).drop(columns=["age", "quality"])
    results = reportgen.analyze(frame, context={"homes_for_sale": True})
    assert results.check("time_drift").outcome == "not_applicable"
    assert results.check("under_pricing").outcome != "passed"
    nameless = homes().set_axis(["v1", "v2", "v3", "v4", "price"], axis=1)
    assert reportgen.analyze(nameless).check("sensitive_feature").case == "no_names"


def test_drift_that_the_headline_includes_does_not_count_twice():
    results = reportgen.analyze(drifting())
    assert (results.headline.basis, results.check("time_drift").severity) == ("later_sales", "note")
    assert "time_drift" not in results.answers.summary.obstacles


def test_a_feature_that_beats_the_model_is_noticed():
    """Too few rows have the estimate for the model to learn how far to trust it."""
    frame = homes(1500, noise=0.25)
    estimate = noisier(frame, frame.price > 0, 0.06).price.where(frame.index % 8 == 0)
    results = reportgen.analyze(frame.assign(estimate=estimate), target="price")
    assert results.check("better_estimate").columns == ("estimate",)
    assert "better_estimate" in results.answers.summary.points
