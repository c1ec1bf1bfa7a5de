"""The index, the valuation date and the back-test, on invented markets whose path is known."""

import numpy as np
import pandas as pd
import pytest
from invented import homes
from reading import text_of

import reportgen
from reportgen import InputError
from reportgen.analysis.describe.price_index import describe_index
from reportgen.analysis.evaluation.coverage import Ranged, measure_under_pricing
from reportgen.pricing.basis import Basis
from reportgen.pricing.coding import matrix_of, rows_of
from reportgen.pricing.pricer import Plan, Pricer
from reportgen.render.templates import Templates
from reportgen.study import make_study
from reportgen.tables import read_table

START, QUICK = pd.Timestamp("2021-01-01"), {"trials": 2}
# The log level after so many years.
PATHS = {
    "rising": lambda t: 0.12 * t,
    "falling": lambda t: -0.1 * t,
    "flat": lambda t: 0 * t,
    "turning": lambda t: -0.12 * abs(t - 2),
    "seasonal": lambda t: 0.05 * np.sin(2 * np.pi * t),
}


def market(path, rows=2500, *, years=(0, 3), seed=0, mix=False):
    frame = homes(rows, seed=seed, noise=0.08)
    t = np.random.default_rng(seed + 50).uniform(*years, rows)
    if mix:
        # Ever larger homes come up for sale.
        order = np.argsort(frame.area + np.random.default_rng(seed).normal(0, 40, rows))
        t[order] = np.sort(t)
    sold = START + pd.to_timedelta((t * 365.25).astype(int), unit="D")
    return frame.assign(sold=sold, price=(frame.price * np.exp(PATHS[path](t))).round())


def test_six_months_that_are_dated_by_their_first_days_get_an_index():
    frame = market("rising", 900, years=(0, 0.49))
    frame["sold"] = frame.sold.dt.strftime("%Y-%m-01")
    assert len(reportgen.analyze(frame, analysis=QUICK).index.periods) == 6


def test_a_short_tables_ranges_allow_for_its_trend_being_a_season_that_ends():
    frame = market("flat", 4000, years=(0, 1))
    t = (frame.sold - START).dt.days / 365.25
    frame["price"] *= np.exp(0.6 * np.maximum(0.5 - t, 0))
    later = frame[(t > 0.7) & (t < 0.9)]
    quotes = reportgen.fit(frame[t < 0.5], analysis=QUICK).quote(later.drop(columns="price"))
    assert later.price.between(quotes.low, quotes.high).mean() > 0.8


def index_of(frame):
    rows = rows_of(read_table(make_study({"data": {"source": "x"}}), frame=frame))
    return describe_index(Basis.fit(rows, log_price=True, depth=1, seed=0)[0], rows.days, rows.y)


@pytest.mark.parametrize(
    ("path", "options"),
    [*((path, {}) for path in PATHS), ("flat", {"mix": True}), ("rising", {"rows": 250})],
)
def test_the_index_holds_the_truth_within_its_uncertainty(path, options):
    held = []
    for seed in range(6):
        index = index_of(market(path, seed=seed, **options))
        half = {"month": 15, "quarter": 45}[index.step]
        truth = PATHS[path](
            np.array([(pd.Timestamp(p.start) - START).days + half for p in index.periods]) / 365.25
        )
        low, level, high = np.log([[p.low, p.level, p.high] for p in index.periods]).T
        truth += (level - truth).mean()
        held += list((low <= truth) & (truth <= high))
        assert np.abs(level - truth).max() < 0.04
    assert np.mean(held) >= 0.88


def test_a_change_of_mix_moves_the_median_and_not_the_index():
    index = index_of(market("flat", mix=True))
    assert index.periods[-1].median_price > 2 * index.periods[0].median_price
    assert abs(index.change) < 0.015
    assert index.change_span.low <= 0 <= index.change_span.high


def test_a_date_of_listing_does_not_take_the_trend_from_the_index():
    frame = market("rising")
    waited = pd.to_timedelta(np.random.default_rng(0).integers(5, 90, len(frame)), unit="D")
    index = index_of(frame.assign(listed=frame.sold - waited))
    assert index.annual_change == pytest.approx(np.expm1(0.12), abs=0.015)


@pytest.mark.parametrize(
    ("options", "why"),
    [({"rows": 80}, "few_rows"), ({"rows": 500, "years": (0, 0.2)}, "short_span")],
)
def test_a_thin_or_short_table_has_no_index(options, why):
    results = reportgen.analyze(market("rising", **options), analysis=QUICK)
    assert (results.index, results.no_index, results.backtest) == (None, why, None)
    assert results.as_of == results.data.last_date


@pytest.mark.parametrize("path", PATHS)
def test_later_sales_get_the_error_that_page_one_states(path):
    pricer, later = (
        reportgen.fit(market(path), analysis=QUICK),
        market(path, years=(3, 3.5), seed=1),
    )
    quotes, stated = pricer.quote(later), pricer.results.headline
    ratios = quotes.price / later.price
    assert stated.basis == "later_sales"
    assert ratios.median() == pytest.approx(1, abs=0.015)
    # The noise alone is 5.4%. A turn inside the back-test may make page one the more cautious.
    assert (ratios - 1).abs().median() < min(0.062, 1.1 * stated.mdape)
    assert 0.87 <= later.price.between(quotes.low, quotes.high).mean() <= 0.97
    assert not quotes.outside_data.str.contains("sold").any()


@pytest.fixture(scope="module")
def rising():
    return reportgen.fit(market("rising"), analysis=QUICK)


ITEM = {"area": 100, "rooms": 3, "age": 20, "quality": "Old Town"}


def test_a_price_is_carried_for_a_year_and_its_range_keeps_growing(rising):
    dates = ["2022-01-01", None, "2024-07-01", "2025-01-02", "2028-01-01"]
    quotes = pd.concat([rising.quote(ITEM, as_of=date) for date in dates])
    truth = 227_000 * np.exp(0.12 * np.array([1, 3, 3.5, 4, 4]))
    assert quotes.price.tolist() == pytest.approx(truth, rel=0.04)
    assert quotes.price.iloc[3] == pytest.approx(quotes.price.iloc[4], rel=0.005)
    assert (np.diff((quotes.high / quotes.low)[1:]) > 0).all()
    assert quotes.as_of.iloc[1] == rising.results.data.last_date


@pytest.mark.parametrize("reduced", [0, 0.45])
def test_the_range_of_a_tariff_grows_with_time_and_stays_in_proportion(reduced):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(1, 4, 3000) for name in ("zone", "grade")})
    frame["sold"] = START + pd.to_timedelta(random.integers(0, 90, 3000), unit="D")
    frame["price"] = 100 * frame.zone * frame.grade + 7
    frame["price"] *= np.where((frame.price > 900) & (random.random(3000) < reduced), 0.9, 1)
    quote = reportgen.fit(frame, analysis=QUICK).quote({"zone": 2, "grade": 2}, as_of="2022-04-01")
    # A year's drift of 6% alone makes a 90% range reach 10% either way.
    assert 1.09 < quote.high[0] / quote.price[0] < 1.3
    assert 0.05 < quote.fsd[0] < 0.15


def weekly_list(weeks, changes):
    """Purchases from a price list, of whose lines this share changes each week."""
    random = np.random.default_rng(0)
    steps = random.normal(0, 0.1, (weeks, 4)) * (random.random((weeks, 4)) < changes)
    prices = (np.array([2, 3, 5, 8]) * np.exp(steps)).round(2)
    week, brand = random.integers(0, weeks, 80 * weeks), random.integers(0, 4, 80 * weeks)
    frame = pd.DataFrame({"brand": np.array(list("ABCD"))[brand], "price": prices[week, brand]})
    return frame.assign(sold=START + pd.to_timedelta(7 * week, "D"), age=random.random(len(week)))


def test_a_short_tables_ranges_hold_the_next_weeks_and_not_only_its_own():
    frame = weekly_list(24, changes=0.6)
    past = frame.sold < START + pd.Timedelta(weeks=18)
    pricer = reportgen.fit(frame[past], analysis=QUICK)
    quotes = pricer.quote(frame[~past].drop(columns="price"))
    assert pricer.results.backtest is None
    assert pricer.results.check("time_drift").outcome == "fired"
    assert frame.price[~past].between(quotes.low, quotes.high).mean() > 0.8
    assert "errors on the latest prices" in text_of(pricer.results)


def test_a_floats_rounding_is_not_counted_as_a_price_too_low_or_too_high():
    actual, off = np.full(4, 1.86), np.array([-1e-15, 1e-15, 0, -0.5])
    quoted = actual + off
    tested = Ranged(actual, quoted, np.arange(4), np.ones(4), np.zeros(4), quoted)
    found = measure_under_pricing(tested, cost=2)
    assert (found.share, found.asking_share, found.mean_excess) == (0.25, 0.25, None)
    assert found.mean_shortfall == pytest.approx(0.5)


def test_an_exact_price_asks_for_no_further_fact():
    frame = weekly_list(12, changes=0).drop(columns="sold")
    (client,) = reportgen.fit(frame, analysis=QUICK).explain({"brand": "B", "age": 0.5})
    assert (client.price, client.would_help) == (pytest.approx(3), None)


def test_page_one_says_where_its_error_does_not_hold():
    frame = market("flat", 4000, years=(0, 1))
    t = (frame.sold - START).dt.days / 365.25
    frame["price"] *= np.exp(0.6 * np.maximum(0.5 - t, 0))

    def told(clients, **analysis):
        results = reportgen.analyze(frame[t < 0.5], clients=clients, analysis=QUICK | analysis)
        words = Templates(results).get_template("summary.j2").module
        return results, f"{words.valuation()} {words.basis()}"

    later = frame[(t > 0.8) & (t < 0.9)]
    results, text = told(later.drop(columns="price"))
    real = np.median(np.abs([client.price for client in results.clients] / later.price - 1))
    untested = results.valuation.untested
    assert abs(untested.mdape - real) < abs(results.headline.mdape - real) / 2
    assert (untested.clients, round(untested.months_ahead)) == (len(later), 4)
    assert text.startswith("Each client is priced as of its own date.")
    assert "The clients’ dates lie typically about 4 months after the latest price" in text
    assert f"a larger error there: roughly {untested.mdape:.0%}, and perhaps more. A table" in text
    assert "The valuation date lies about 6 months after" in told(None, as_of="2022-01-01")[1]
    soon = frame[(t > 0.5) & (t < 0.55)].drop(columns="price")
    results, text = told(soon.assign(sold=soon.sold.where(soon.rooms > 3)))
    assert results.valuation.untested is None
    assert "the latest date in the table. A client with a date of its own" in text


def test_a_model_is_not_called_fit_for_dates_on_which_it_misses_by_more_than_the_limit():
    frame = market("flat", 5000, years=(0, 4))
    t = (frame.sold - START).dt.days / 365.25
    frame["price"] *= np.exp(-0.35 * t)
    soon, late = frame[t.between(2, 2.3)].head(30), frame[t > 3.7].head(30)

    def judged(*parts, as_of="2023-01-01"):
        clients = pd.concat(parts) if parts else None
        results = reportgen.analyze(
            frame[t < 2],
            clients=clients.drop(columns="price") if parts else None,
            analysis=QUICK | {"as_of": as_of},
        )
        prices = np.array([client.price for client in results.clients])
        missed = np.median(abs(prices / clients.price - 1)) if parts else None
        return results, missed

    results, missed = judged(soon, late.head(5))
    assert (results.verdict, missed < 0.1) == ("use", True)
    results, missed = judged(soon.head(5), late)
    assert (results.verdict, missed > 0.1) == ("screen", True)
    words = Templates(results).get_template("summary.j2").module
    assert "months old on the clients’ dates, when the typical error is" in words.verdict_sentence()
    assert judged(as_of="2024-11-01")[0].answers.summary.obstacles == ("stale_data",)


def test_a_day_within_the_table_gets_the_range_that_holds_there():
    def jolted(frame):
        """Each quarter has a level that nothing foretells."""
        jolts = np.random.default_rng(0).normal(0, 0.15, 13)
        return frame.assign(price=frame.price * np.exp(jolts[(frame.sold - START).dt.days // 91]))

    pricer = reportgen.fit(jolted(market("flat", 4000)), analysis=QUICK)
    others = jolted(market("flat", years=(0, 2.8), seed=1))
    quotes = pricer.quote(others)
    assert 0.87 <= others.price.between(quotes.low, quotes.high).mean() <= 0.93
    latest = pricer.quote(others.drop(columns="sold"))
    assert (
        np.log(latest.high / latest.low).median() > 1.1 * np.log(quotes.high / quotes.low).median()
    )


def test_a_clients_own_date_wins(rising):
    own = rising.quote(ITEM | {"sold": "2022-01-01"}, as_of="2024-07-01")
    assert own.price[0] == rising.quote(ITEM, as_of="2022-01-01").price[0]
    with pytest.raises(InputError, match="expected a date"):
        rising.quote(ITEM, as_of="spring")


def test_no_later_price_shapes_the_back_test():
    frame = market("flat")
    last = frame.sold >= "2023-07-01"
    jumped = frame.assign(price=frame.price.mask(last, frame.price * 1.3))
    cuts = reportgen.analyze(jumped, analysis=QUICK).backtest.cuts
    assert (cuts[-1].since, cuts[-1].rows) == ("2023-07-01", last.sum())
    assert [cut.bias for cut in cuts] == pytest.approx([0, 0, 1 / 1.3 - 1], abs=0.025)


def test_a_past_roll_is_valued_as_of_its_date():
    frame = market("rising", 800)
    results = reportgen.analyze(frame, analysis=QUICK | {"as_of": "2023-01-01"})
    assert (results.as_of, results.valuation.carry) == ("2023-01-01", "within")
    assert results.valuation.later_sales == (frame.sold > "2023-01-01").sum()


@pytest.mark.parametrize(
    "text",
    [
        "date,level\n2023-12-31,200\n2025-12-31,300\n2026-12-31,300\n",
        "Quarter;HPI\n2023 Q4;200,0\n2024 Q1;200,0\n2024 Q2;250,5\n2025 Q4;300,0\n2026 Q1;300,0\n",
    ],
)
def test_the_users_index_carries_prices_further(tmp_path, text):
    (tmp_path / "hpi.csv").write_text(text)
    settings = QUICK | {"index": tmp_path / "hpi.csv", "as_of": "2026-02-01"}
    pricer = reportgen.fit(market("flat", 800), analysis=settings)
    now, then = (pricer.quote(ITEM, as_of=date).price[0] for date in ("2026-02-01", "2023-12-31"))
    assert now / then == pytest.approx(1.5, rel=0.02)
    assert (pricer.results.valuation.carry, pricer.results.valuation.held_from) == ("index", None)


def test_an_index_that_starts_too_late_is_refused(tmp_path):
    (tmp_path / "hpi.csv").write_text("date,level\n2026-01-31,200\n2026-02-28,201\n")
    with pytest.raises(InputError, match=r"must reach back to 202[34]-"):
        reportgen.analyze(market("flat", 300), analysis={"index": tmp_path / "hpi.csv"})
    with pytest.raises(InputError, match=r"context\.collected"):
        reportgen.analyze(homes(100), analysis={"index": tmp_path / "hpi.csv"})


def test_resales_that_went_dearer_are_within_the_ranges():
    def with_resales(seed):
        frame = market("flat", 1500, years=(0, 1), seed=seed).drop(columns="sold")
        frame["parcel_id"] = [f"P{seed}-{number}" for number in range(len(frame))]
        again = frame.head(400)
        return pd.concat(
            [frame, again.assign(price=again.price * 1.35, age=again.age + 1)], ignore_index=True
        )

    pricer, new = reportgen.fit(with_resales(0), analysis=QUICK), with_resales(1)
    quotes, ratios = pricer.quote(new), pricer.results.ratios
    assert pricer.results.data.items == 1500
    assert 0.87 <= new.price.between(quotes.low, quotes.high).mean() <= 0.93
    span = ratios.spans["median_ratio"]
    assert span.low < ratios.median_ratio < span.high


def test_a_recommended_tree_follows_the_valuation_date_too():
    rows = rows_of(
        read_table(make_study({"data": {"source": "x"}}), frame=market("rising")[["sold", "price"]])
    )
    pricer = Pricer.fit(rows, Plan(log_price=True, depth=2, seed=0, weights={"tree": 1}), {})
    days = rows.days.max() + np.array([-1000, 0, 365])
    early, now, later = pricer.price(matrix_of({"sold": np.full(3, days[1])}, days, rows.layout))
    assert early < 0.85 * now
    assert later / now == pytest.approx(np.exp(pricer.basis.market.level(days[2:])[0]))
    assert later > 1.03 * now
