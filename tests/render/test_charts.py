"""Axes, labels and pictures."""

import io
import os
import random
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from invented import homes
from msgspec.structs import replace
from PIL import Image
from reading import prose_of

import reportgen
from reportgen.analysis.describe.statistics import describe_target
from reportgen.render import notation
from reportgen.render.charts import CHARTS, email_png
from reportgen.render.charts.plot import Margins, Plot, text_width, ticks, usual_top
from reportgen.render.documents import draw
from reportgen.render.palette import palette
from reportgen.results.answers.description import is_year
from reportgen.study import make_study
from reportgen.tables import read_table

HEBREW = "שכונה"


def test_ticks_are_round_and_enclose_the_range():
    draws = random.Random(0)
    for _ in range(2000):
        scale, count = 10 ** draws.uniform(-4, 12), draws.randint(2, 6)
        low, high = sorted(scale * draws.uniform(-1, 1) for _ in range(2))
        marks = ticks(low, high, count)
        assert marks[0] <= low < marks[1]
        assert marks[-2] < high <= marks[-1]
        assert len(marks) <= count + 2
        assert {f"{b - a:.3e}"[:3] for a, b in pairwise(marks)} <= {"1.0", "2.0", "2.5", "5.0"}
    assert ticks(0, 2, 5, whole=True) == [0, 1, 2]
    assert ticks(0, 10, 4, whole=True) == [0, 5, 10]


def test_the_names_along_an_axis_never_touch():
    for width in (120, 200, 400):
        plot = Plot((width, 100), (0, 20), (0, 1), palette("#0b5c8a"), Margins())
        plot.x_axis([0, 5, 10, 15, 20], lambda value: f"AED {value}M", "")
        for one, other in pairwise(plot.labels):
            assert other.x - one.x > (text_width(one.text, 400) + text_width(other.text, 400)) / 2
        assert len(plot.labels) == {120: 3, 200: 5, 400: 5}[width]


def test_a_heavy_tail_does_not_squeeze_the_histogram():
    prices = np.random.default_rng(0).lognormal(15, 1.6, 2000)
    frame = homes(2000).assign(price=prices.round())
    table = read_table(make_study({"data": {"source": "x"}}), frame=frame)
    found = describe_target(table).histogram
    assert max(found.counts) < len(prices) / 3
    assert found.beyond == (prices > found.edges[-1] + 1).sum() < 0.1 * len(prices)


def test_outliers_do_not_set_the_scale():
    assert usual_top([*range(100, 200), *[9000] * 8]) == 199
    assert usual_top([100, 150, 290]) == 290


def test_shortened_labels_still_differ():
    rooms = [f"Private room in {kind}" for kind in ("home", "hostel", "rental unit")]
    assert notation.distinct([*rooms, "Entire home"], 17) == [
        "…home",
        "…hostel",
        "…rental unit",
        "Entire home",
    ]
    draws = random.Random(0)
    for _ in range(2000):
        parts = ["a", "b", " a", " long", "x" * 12, " 房间"]
        names = list({"N" + "".join(draws.choices(parts, k=draws.randint(0, 7))) for _ in range(8)})
        short = notation.distinct(names, 17)
        assert len(set(short)) == len(names), names
        assert max(map(len, short)) <= 17


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("max_power", "max power"),
        ("yearOfRegistration", "year of registration"),
        ("powerPS", "power PS"),
        ("Gr.Liv.Area", "Gr Liv Area"),
        ("kWh per m2", "kWh per m2"),
        ("pm2.5", "pm2.5"),
        ("_", "_"),
    ],
)
def test_names_become_words(column, words):
    assert notation.as_words(column) == words


@pytest.fixture(scope="module")
def odd():
    """Hebrew labels, a label that one home has, a slip among years, and a single day."""
    frame = homes(300).assign(built=lambda f: 2020 - f.age, sold="2024-06-29").drop(columns="age")
    frame["quality"] = frame.quality.replace({"Hill": HEBREW})
    frame.loc[0, ["built", "quality"]] = 9999, "Mrs Olsen's"
    return reportgen.analyze(frame, currency="ILS")


def test_a_slip_does_not_unmake_a_year(odd):
    built = next(feature for feature in odd.data.features if feature.name == "built")
    assert is_year(built)
    assert not re.search(r"\b1,9\d\d or ", prose_of(odd))


def test_one_day_is_not_a_span(odd):
    data = replace(odd.data, first_date="2024-06-29", last_date="2024-06-29")
    assert "DataFrame, 29 June 2024 For" in prose_of(replace(odd, data=data))


def test_a_label_of_one_item_is_not_charted():
    frame = homes(200).assign(seller=["Mrs Olsen"] + ["Agency"] * 199)
    results = reportgen.analyze(frame, features=["area", "seller"])
    link = next(link for link in results.relationships if link.feature == "seller")
    assert [band.value for band in link.bands] == ["Agency"]


def test_the_mails_picture_has_no_sign_that_the_typeface_lacks(odd):
    words = dict.fromkeys(("x_title", "y_title", "above", "below", "beyond"), "")
    assert not any("₪" in label.text for label in CHARTS["scatter"](odd, **words).labels)
    picture = Image.open(io.BytesIO(email_png(odd)))
    assert picture.size == (936, 728)
    # The values on the left axis are drawn.
    assert (np.asarray(picture.convert("L"))[100:600, :70] < 128).any()


@pytest.fixture(scope="module")
def pdf(odd, tmp_path_factory):
    path = tmp_path_factory.mktemp("pdf") / "report.pdf"
    path.write_bytes(draw(odd, ["pdf"]).files["report.pdf"])
    return path


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_hebrew_runs_from_right_to_left_in_the_pdfs_charts(pdf):
    """The reader puts letters in order by their places, so a label drawn backwards reads so."""
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, check=True).stdout.decode()
    chart = text.partition("Price differs by")[2].partition("Numeric features")[0]
    assert HEBREW in chart
    assert HEBREW[::-1] not in text


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not installed")
def test_the_pdf_is_valid_pdf_ua(pdf):
    command = ["verapdf", "--flavour", "ua1", "--format", "text", pdf]
    assert subprocess.run(command, capture_output=True).stdout.startswith(b"PASS")


def test_a_damaged_or_closed_cache_changes_nothing(cli, tmp_path):
    stored = Path(__file__).parents[1] / "stored/results-1.json"

    def page(cache):
        settings = os.environ | {"XDG_CACHE_HOME": str(cache)}
        done = cli("render", stored, "--format", "html", "--out", tmp_path / "out", env=settings)
        assert done.returncode == 0, done.stderr
        return (tmp_path / "out/report.html").read_bytes()

    first = page(tmp_path / "cache")
    for number, path in enumerate((tmp_path / "cache").glob("reportgen/*")):
        path.write_bytes(path.read_bytes()[: 10 * number])
    (tmp_path / "file").touch()
    assert page(tmp_path / "cache") == page(tmp_path / "file") == first
