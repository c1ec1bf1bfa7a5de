"""The words follow the numbers."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented import dated, homes, shuffled
from msgspec.structs import replace
from reading import page_of, prose_of, text_of

import reportgen
from reportgen.render import notation


def diagnoses(results):
    return [curve.diagnosis for curve in results.tree.learning_curves]


def test_a_rich_pattern_is_underfitted_by_shallow_trees():
    results = reportgen.analyze(homes(4000, noise=0.01))
    assert diagnoses(results) == ["too_simple", "too_simple", "about_right", "about_right"]
    assert "Depth 3 is too simple" in text_of(results)
    assert "Depth 10 is about right" in text_of(results)


def test_a_curve_that_starts_level_is_not_said_to_level_off_there(boston):
    curve = boston.tree.learning_curves[1]

    def told(rows):
        curves = (replace(curve, levels_off_at=rows),)
        return text_of(replace(boston, tree=replace(boston.tree, learning_curves=curves)))

    first = told(curve.steps[0])
    assert "It is level from the start" in first
    assert "levels off at" not in first
    assert "It levels off at about 22 rows" in told(curve.steps[1])


def test_one_noisy_step_is_overfitted_by_deep_trees():
    frame = homes(500)
    noise = np.random.default_rng(1).normal(0, 20, 500)
    results = reportgen.analyze(frame.assign(price=200 + 80 * (frame.area > 120) + noise))
    assert diagnoses(results) == ["about_right", "about_right", "memorising", "memorising"]
    for words in ("Depth 1 is about right", "Depth 10 is memorising", "only flatters the tree"):
        assert words in text_of(results)


def test_noise_is_called_noise():
    results = reportgen.analyze(shuffled(homes(1500)))
    text = text_of(results)
    assert diagnoses(results)[:2] == ["no_signal", "no_signal"]
    for words in ("Do not price homes", "No depth works", "Depth 1 finds no pattern"):
        assert words in text
    assert "Setting a price" not in text


def test_a_wrong_hunch_is_contradicted():
    columns = {"area": {"expect": "down"}, "rooms": {"expect": "up"}, "age": {"expect": "down"}}
    text = text_of(reportgen.analyze(homes(2000), columns=columns))
    assert "Price was expected to fall with “area”, but it rises" in text
    assert "expected to fall with “age”, but the data shows no clear link" in text
    assert "bears out what was expected of “rooms”" in text


def test_nothing_assumes_homes_or_dollars(tmp_path):
    table = homes().set_axis(["carat", "facets", "polish", "cut", "price"], axis=1)
    table.to_csv(tmp_path / "diamonds.csv", index=False)
    text = text_of(reportgen.analyze(tmp_path / "diamonds.csv"))
    assert "600 diamonds" in text
    assert not re.search(r"(?i)\$|boston|home|house|neighbourhood", text)
    assert "Is the data recent enough? Unknown." in text


def test_boston_reads_true(boston):
    text = text_of(boston)
    for words in ("$454,342.94", "$165,340.28", "$409,395", "$69,044.61", "17% of the mean"):
        assert words in text
    assert "Pupils per teacher, at 12, is below the lowest on record, 12.6" in text
    assert "meant for rural Vermont" in text


def test_a_year_and_month_are_not_given_a_day():
    random = np.random.default_rng(0)
    frame = homes().assign(yr_sold=random.integers(2008, 2011, 600))
    assert "The latest price dates from 2010," in text_of(reportgen.analyze(frame))
    frame["mo_sold"] = random.integers(1, 8, 600)
    assert "The latest price dates from July 2010," in text_of(reportgen.analyze(frame))


def test_users_text_stays_text():
    attack = "<script>x</script>{{7*7}}$a$&amp;"
    frame = homes(300).rename(columns={"area": f"a{attack}"})
    frame["quality"] = attack + frame.quality
    frame[f"per{attack}"] = (frame.price / frame[f"a{attack}"]).round()
    results = reportgen.analyze(
        frame,
        target="price",
        clients=frame.head(2).assign(name=attack, quality=attack),
        title=attack,
        context={"place": attack, "used_in": f"{attack}!", "missing": [attack], "item": attack},
        report={"author": attack},
    )
    page = page_of(results)
    assert "<script" not in page
    assert "&amp;lt;" not in page
    assert f"a{attack}" in text_of(results)


def odd_table(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([30, 37, 120, 520]))
    size = random.lognormal(0, 1, rows)
    columns = {
        "size": (size * 10.0 ** random.integers(-3, 8)).round(4),
        "kind": random.choice(list("ABCDEFGH")[: random.integers(2, 9)], rows),
        "garden": random.choice(["yes", "no"], rows, p=[0.1, 0.9]),
        "sparse": np.where(random.random(rows) < 0.15, random.integers(1, 4, rows), np.nan),
        "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        "district": random.choice(["North", "South", "East", "West", None], rows),
    }
    chosen = random.choice(list(columns), random.integers(1, 7), replace=False)
    frame = pd.DataFrame({name: columns[name] for name in chosen})
    price = np.exp(random.normal(0, random.choice([0.02, 0.5]), rows)) * size ** random.random()
    if seed % 4 == 0:
        price = 1.0 + (price > np.quantile(price, random.choice([0.5, 0.85])))
    return frame.assign(price=price * 10.0 ** random.integers(-2, 10))


@pytest.mark.parametrize("seed", range(24))
def test_odd_tables_give_whole_sentences(seed):
    frame = odd_table(seed)
    clients = frame.head([0, 1, 12][seed % 3]).drop(columns="price")
    results = reportgen.analyze(
        frame,
        features=list(frame.columns[:-1]),
        clients=clients if len(clients) else None,
        currency=["USD", None][seed % 2],
        analysis={"underpricing_cost": 2},
    )
    assert reportgen.results.from_json(reportgen.results.to_json(results)) == results
    assert all(0 < client.low <= client.price <= client.high for client in results.clients)
    broken = r"\b(nan|inf|None(?! (found|is))|Undefined)\b"
    broken += r"|[a-z%][.:][A-Z]| [.,;]| 1 rows|\.\.|(?<!R²) –[.,]"
    assert re.findall(rf".{{0,30}}(?:{broken}).{{0,20}}", text_of(results)) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (notation.money(409_395, "USD"), "$409,000"),
        (notation.money(-35.9, "EUR"), "−€35.90"),
        (notation.money(999_700, "CHF"), "CHF 1,000,000"),
        (notation.money(0.04567, None), "0.0457"),
        (notation.money(2.001, "USD"), "$2.00"),
        (notation.money(85, "USD"), "$85"),
        (notation.compact(400_000), "400k"),
        (notation.compact(999_900), "1M"),
        (notation.percent(0.085), "8.5%"),
        (notation.percent(0.1004, near=0.1), "10.04%"),
        (notation.percent(0.997), "99.7%"),
        (notation.listing("abcd", most=3), "a, b and 2 others"),
    ],
)
def test_formats(text, expected):
    assert text == expected


@settings(max_examples=300, derandomize=True, database=None)
@given(st.floats(1e-4, 1e13))
def test_rounded_money_stays_within_half_a_percent(value):
    shown = float(notation.money(value, "USD").removeprefix("$").replace(",", ""))
    assert shown == pytest.approx(value, rel=0.005001)


def test_more_rows_are_asked_for_only_where_they_help():
    frame, random = homes(1500, noise=0.01), np.random.default_rng(0)
    frame["model"] = random.integers(0, 250, 1500)
    frame["price"] *= random.lognormal(0, 0.4, 250)[frame.model]
    sparse = reportgen.analyze(frame)
    assert sparse.growth.gain_span.low > 0.2
    assert "Would more data help? Yes." in text_of(sparse)
    assert "More homes: the last doubling" in text_of(sparse)
    plenty = reportgen.analyze(homes(6000, noise=0.2))
    assert abs(plenty.growth.gain) < 0.02
    assert not re.search(r"help\? (Yes|Probably)|More homes", text_of(plenty))


@pytest.mark.parametrize(
    ("file", "column", "title", "items"),
    [
        ("king_county.csv", "bedrooms", "King County: price report", "600 homes"),
        ("sales_in_dc.csv", "Mileage", "Sales in DC: price report", "600 vehicles"),
        ("export.csv", "rooms", "Price report", "600 homes"),
        ("export.csv", "Schlafzimmer", "Price report", "600 homes"),
        ("export.csv", "speed", "Price report", "600 items"),
    ],
)
def test_a_bare_table_is_named_from_what_it_shows(tmp_path, file, column, title, items):
    homes().rename(columns={"rooms": column}).to_csv(tmp_path / file, index=False)
    results = reportgen.analyze(tmp_path / file)
    assert (results.title, items in text_of(results)) == (title, True)


def test_a_point_off_the_chart_is_counted_and_not_moved(boston):
    misses = replace(boston.misses, actual=(*boston.misses.actual[1:], 5e7))
    assert "1 off the chart" in page_of(replace(boston, misses=misses))
    assert "off the chart" not in page_of(boston)


def test_page_one_says_where_the_model_is_untested_and_which_price_stands_out(boston):
    cover = text_of(boston).partition("Contents")[0]
    assert "It has not been tested in rural Vermont." in cover
    assert re.search(r"Client 3 [^A-Z]* Medium Outside the data", cover)


def test_the_ends_of_a_relationship_are_those_of_the_rows_behind_them():
    frame = homes(1000)
    found = re.search(
        r"from ([\d,]+) where it is ([\d.]+) or less to ([\d,]+) where it is ([\d.]+) or more",
        text_of(reportgen.analyze(frame)),
    )
    cheap, low, dear, high = (float(text.replace(",", "")) for text in found.groups())
    assert frame.price[frame.area <= low].median() == pytest.approx(cheap, rel=0.005)
    assert frame.price[frame.area >= high].median() == pytest.approx(dear, rel=0.005)


@pytest.fixture(scope="module")
def rising():
    frame = dated(homes(1500), days=1000)
    age = (frame.sold.max() - frame.sold).dt.days
    return reportgen.analyze(frame.assign(price=(frame.price * np.exp(-age / 3650)).round()))


def test_page_one_rests_on_later_prices_and_part_two_has_both_figures(rising):
    cover, _, rest = prose_of(rising).partition("Contents")
    later, mixed = (notation.percent(h.mdape) for h in (rising.headline, rising.shuffled))
    assert f"{later} typical error on later prices" in cover
    assert "Like for like, prices rose" in cover
    assert f"Its typical error was {later}" in rest
    assert f"against {mixed} on shuffled rows" in rest


@pytest.mark.parametrize(
    ("valuation", "words"),
    [
        ({"carry": "within", "later_sales": 40}, "also learned from 40 prices set after that date"),
        ({"carry": "carried", "change": 0.03}, "the market is taken to be 3% higher by then"),
        ({"carry": "index", "change": -0.02}, "supplied, the market is 2% lower by then"),
        (
            {"carry": "flat"},
            "5 months after the latest price in the table. The market is held flat",
        ),
        (
            {"carry": "carried", "change": 0.1, "held_from": "2031-03-01"},
            "10% higher by 1 March 2031, and is held flat from then on",
        ),
        ({"carry": "carried", "change": -0.0001}, "taken to be unchanged by then"),
    ],
)
def test_page_one_says_how_the_valuation_date_was_reached(rising, valuation, words):
    asked = replace(rising.valuation, given=True, months_ahead=5, **valuation)
    cover = prose_of(replace(rising, as_of="2031-06-01", valuation=asked)).partition("Contents")[0]
    assert "Estimates are as of 1 June 2031" in cover
    assert words in cover


def test_the_share_of_the_error_is_credited_to_all_suspect_prices(boston):
    suspects = replace(
        boston.suspects,
        rows=414,
        error_share=0.64,
        actual=(1, 2, 3),
        predicted=(9, 9, 9),
        listed=(),
    )
    finding = replace(boston.check("suspect_prices"), outcome="fired", severity="warning", size=414)
    checks = (*boston.checks, finding)
    text = prose_of(replace(boston, suspects=suspects, checks=checks, findings=(finding,)))
    assert "Together, all 414 carry 64% of all the error" in text
