import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import described, evidence_of, town

import reportgen
from reportgen.analysis.describe.places import areas_of
from reportgen.analysis.evaluation.equity import across_markets, with_equity
from reportgen.analysis.evaluation.ratios import ratio_study, study_ratios, study_test_rows
from reportgen.render.templates import Templates


@pytest.fixture(scope="module")
def table():
    frame = town(2400).drop(columns=["latitude", "longitude"])
    frame["district"] = [f"Ward {n}" for n in np.random.default_rng(5).integers(60, size=2400)]
    return evidence_of(frame).table


def audit(table, estimates):
    study = ratio_study(table.prices, estimates, homes=False)
    return with_equity(study, table, areas_of(table), np.arange(len(estimates)), estimates)


def noise(table, seed=0, size=0.1):
    return np.random.default_rng(seed).lognormal(0, size, len(table.prices))


def text_of(results, section):
    page = Templates(results).render(f"sections/{section}.html.j2", chart=lambda *a, **k: "")
    return " ".join(re.sub("<[^>]+>", " ", page).split())


def test_planted_areas_are_flagged_with_their_own_figures(table):
    wards, planted = table.features.district.to_numpy(), {"Ward 3", "Ward 14", "Ward 15"}
    estimates = table.prices * noise(table) * np.where(np.isin(wards, [*planted]), 0.72, 1)
    study = audit(table, estimates)
    assert {area.area for area in study.flagged_areas} == planted
    for area in study.by_area:
        own = ratio_study(
            table.prices[wards == area.area], estimates[wards == area.area], homes=False
        )
        assert (area.rows, area.median_ratio, area.cod, area.prd) == pytest.approx(
            (own.rows, own.median_ratio, own.cod, own.prd)
        )


@pytest.mark.parametrize("size", [0.1, 0.3])
def test_sound_estimates_raise_few_alarms(table, size):
    studies = [audit(table, 0.8 * table.prices * noise(table, seed, size)) for seed in range(100)]
    assert sum(bool(study.flagged_areas) for study in studies) <= 5
    assert sum(any(tenth.flagged for tenth in study.by_decile) for study in studies) <= 5
    assert sum(study.tilt in ("slight", "serious") for study in studies) <= 5


@pytest.mark.parametrize(
    ("power", "tilt"), [(1, "even"), (0.95, "slight"), (0.8, "serious"), (1.2, "serious")]
)
def test_a_tilt_is_graded(table, power, tilt):
    middle = np.median(table.prices)
    study = audit(table, middle * (table.prices / middle) ** power * noise(table, size=0.03))
    assert study.tilt == tilt
    assert [tenth.rows for tenth in study.by_decile] == [240] * 10
    assert study.by_decile[0].flagged or tilt != "serious"


def test_extreme_ratios_are_trimmed_and_the_untrimmed_figures_stay():
    random = np.random.default_rng(0)
    actual = random.lognormal(12, 0.4, 200)
    estimates = actual * random.uniform(0.9, 1.1, 200)
    estimates[:4] *= [10, 3, 0.2, 1.15]
    study = study_test_rows(actual, estimates, np.arange(200), homes=True)
    assert (study.rows, study.outliers, study.trimmed.rows) == (200, 3, 197)
    assert study.cod == ratio_study(actual, estimates, homes=True).cod
    assert study.judged.cod == ratio_study(actual[3:], estimates[3:], homes=True).cod
    estimates[:40] *= 10
    assert study_test_rows(actual, estimates, np.arange(200), homes=True).outliers == 20


def test_a_market_valued_unlike_the_others_is_flagged(table):
    scales = (1, 1.02, 0.72, 0.99)
    studies = [
        audit(table, scale * table.prices * noise(table, i)) for i, scale in enumerate(scales)
    ]
    lines = across_markets([*studies, None])
    assert [line and line.flagged for line in lines] == [False, False, True, False, None]


def test_the_overview_names_a_market_that_is_under_valued(cli, tmp_path):
    frame = town(360)[["size", "age", "district", "price"]].query("district < 'D'")
    scale = np.where(frame.district == "Birch", 0.72, 1)
    frame["listed"] = frame.price * scale * np.random.default_rng(0).lognormal(0, 0.05, len(frame))
    frame.to_csv(tmp_path / "town.csv", index=False)
    options = "--target price --estimates listed --split-by district --format html --jobs 1"
    done = cli("run", tmp_path / "town.csv", *options.split(), "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert re.search(r"Out of line with the rest: Birch at 7[123]%\.", page)


def test_the_page_names_the_areas_and_the_tilt(boston):
    frame = town(900)
    frame["listed"] = 3.6 * frame.price**0.9 * np.where(frame.district == "Ash", 1.4, 1)
    frame["listed"] *= np.random.default_rng(0).lognormal(0, 0.05, 900)
    results = described(boston, evidence_of(frame, estimates="listed"))
    text, ash = text_of(results, "equity"), results.estimates.by_area[-1]
    assert f"but Ash at {100 * ash.median_ratio:.0f}%" in text
    assert "cheap and dear alike? No. It puts the cheapest tenth" in text


def test_results_of_the_first_release_get_the_plain_ratio_study():
    results = reportgen.load_results(Path(__file__).parents[2] / "stored" / "results-1.json")
    assert text_of(results, "market") == text_of(results, "worth") == ""
    assert f"{results.ratios.prd:.3f}" in text_of(results, "ratios")


def test_three_zipcodes_of_king_county(shared):
    frame = pd.read_csv(shared / "king_county.csv", usecols=["price", "zipcode", "sqft_living"])
    scale = np.where(frame.zipcode.isin([98002, 98039, 98118]), 0.72, 1)
    frame["assessed"] = (
        frame.price * scale * np.random.default_rng(0).lognormal(0, 0.12, len(frame))
    )
    study = study_ratios(evidence_of(frame, estimates="assessed"))[1]
    assert sorted(area.area for area in study.flagged_areas) == ["98002", "98039", "98118"]
