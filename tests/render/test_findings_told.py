"""Each finding is told once, in the right place, and agrees with the rest of the report."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from invented import dated, homes
from msgspec.structs import replace
from reading import prose_of

import reportgen
from reportgen.render import notation
from reportgen.render.charts import email_png
from reportgen.render.templates import Templates
from reportgen.results.answers.market import judge_market, scaled_medians
from reportgen.results.answers.quotes import account_of
from reportgen.results.clients import Mispriced
from reportgen.results.data import Doubt
from reportgen.results.models import Span, Suspect


@pytest.fixture(scope="module")
def town():
    frame = dated(homes(700), days=900)
    ground = (frame.area * np.random.default_rng(0).uniform(0.5, 1, len(frame))).round()
    frame = frame.rename(columns={"quality": "district", "area": "living_sqm"})
    return reportgen.analyze(frame.assign(ground_floor_sqm=ground), jobs=1)


def test_the_price_per_size_is_of_the_whole_and_not_of_a_part(town):
    assert town.areas.size_column == "living_sqm"


def test_one_odd_first_median_does_not_shift_the_others(town):
    periods = [replace(p, median_price=2000 * p.level) for p in town.index.periods]
    periods[0] = replace(periods[0], median_price=1000 * periods[0].level, sales=1)
    index = replace(town.index, periods=tuple(periods))
    assert list(scaled_medians(index).values())[1:] == pytest.approx(
        [p.level for p in periods[1:]], rel=0.002
    )
    assert not judge_market(replace(town, index=index)).median_strays
    mixed = (
        replace(p, median_price=p.median_price * (1 + i % 2)) for i, p in enumerate(index.periods)
    )
    assert judge_market(replace(town, index=replace(index, periods=tuple(mixed)))).median_strays


def test_the_mail_gives_no_figure_for_a_move_that_page_one_calls_unclear(town):
    index = replace(town.index, annual_change=0.04, annual_change_span=Span(low=-0.05, high=0.13))
    results = replace(town, index=index)
    assert "Unclear move over a year" in prose_of(results)
    assert Templates(results).get_template("email/facts.j2").module.figures[3][0] == "Unclear"


def test_each_finding_is_explained_once(boston):
    text = prose_of(boston)
    for advice in ("Get recent prices before", "Exclude it before", "Have that price checked"):
        assert text.count(advice) == 1


def test_listed_prices_that_lean_are_told_on_page_one(boston):
    cheap = Mispriced(name="Flat 9", ids={}, price=100, low=80, high=120, listed_price=50, gap=-0.5)

    def cover(over, under):
        summary = replace(
            boston.client_summary, listed=200, over=over, under=under, underpriced=(cheap,)
        )
        return prose_of(replace(boston, client_summary=summary)).partition("Contents")[0]

    assert "Flat 9 is listed 50% below its estimate" in cover(1, 35)
    assert "the prices lean low" in cover(1, 35)
    assert "lean low" not in cover(8, 12)
    assert "is listed" not in cover(0, 0)


@pytest.mark.parametrize(("amount", "contrary"), [(40_000, ("RM",)), (-40_000, ())])
def test_a_reason_against_the_markets_pattern_is_pointed_out(boston, amount, contrary):
    client = boston.clients[0]
    rooms = next(reason for reason in client.contributions if reason.feature == "RM")
    fewer = replace(rooms, amount=amount, value=4.0, typical=6.2)
    client = replace(client, contributions=(fewer,), start=client.price - amount)
    assert account_of(boston, client).contrary == contrary
    told = "for rooms per home runs against" in prose_of(replace(boston, clients=(client,)))
    assert told == bool(contrary)


def test_suspect_prices_are_listed_by_file_and_row(boston):
    listed = tuple(
        Suspect(file=f"part{n % 2}.csv", row=1000 + n, price=5, estimate=400_000) for n in range(12)
    )
    text = prose_of(replace(boston, suspects=replace(boston.suspects, rows=12, listed=listed)))
    assert "part1.csv, 1007 $5 $400,000" in text
    assert "1008" not in text


def test_page_one_says_where_a_doubts_line_goes(boston):
    data = replace(boston.data, doubts=(Doubt(column="plot", reason="amount"),))
    cover = prose_of(replace(boston, data=data)).partition("Contents")[0]
    assert "at the very top of the study file" in cover
    assert 'columns."plot".kind = "number"' in cover


@pytest.mark.parametrize(
    ("values", "words"), [((), "is one of 5 rare values"), (("Old",), "is Old or 4 others")]
)
def test_the_tree_counts_the_labels_that_it_withholds(boston, values, words):
    top = replace(boston.tree.top, threshold=None, values=values, value_count=5)
    assert words in prose_of(replace(boston, tree=replace(boston.tree, top=top)))


@pytest.mark.parametrize(
    ("serious", "words"), [((), "Screening (no dates)"), (("open_doubts",), "Screening (doubt)")]
)
def test_the_overview_names_what_keeps_an_accurate_market_to_screening(serious, words):
    overview = reportgen.load_results(Path(__file__).parents[1] / "stored/results-1-overview.json")
    market = replace(overview.markets[0], verdict="screen", mdape=0.05, serious=serious)
    page = Templates(replace(overview, markets=(market,))).render(
        "overview.html.j2", chart=lambda *_, **__: "", medium="screen", style=""
    )
    assert words in page


def test_a_name_in_capitalised_words_keeps_its_capitals():
    names = ("Bedroom.AbvGr", "Condition.1", "yearOfRegistration", "v1.2")
    expected = ["Bedroom Abv Gr", "Condition 1", "year of registration", "v1.2"]
    assert list(map(notation.as_words, names)) == expected


def test_the_mails_chart_can_be_drawn_in_several_threads_at_once(boston, town):
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(email_png, [boston, town] * 4))
    assert drawn == [email_png(boston), email_png(town)] * 4


@pytest.mark.parametrize(("spread", "words"), [(0, "leans heavily on"), (0.5, "leans most on")])
def test_a_sensitive_fact_leads_only_if_it_is_clearly_first(spread, words):
    random = np.random.default_rng(0)
    poverty, rooms = random.uniform(2, 9, (2, 600)).round(2)
    logs = 12 + (rooms * (1 - spread) - poverty) / 10 + random.normal(0, 0.05, 600)
    frame = pd.DataFrame({"poverty_rate": poverty, "rooms": rooms, "price": np.exp(logs).round()})
    results = reportgen.analyze(frame, context={"collected": 1978}, jobs=1)
    summary = prose_of(results)
    assert f"The model {words} a sensitive fact" in summary
    assert "Estimates reflect the market of 1978" in summary
