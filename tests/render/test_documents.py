"""The PDF as a PDF reader sees it, and the HTML as a browser does."""

import io
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from invented import dated, homes
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

import reportgen
from reportgen.render.documents import draw
from reportgen.results import compare


def crowded():
    """Eighty columns with long names, ten clients, huge prices and an earlier run."""
    random = np.random.default_rng(0)
    extra = {
        f"a_very_long_column_name_from_some_registry_export_{n}": random.normal(size=400).round(2)
        if n % 2
        else random.choice(["A rather long category value, as portals have", "Short"], 400)
        for n in range(75)
    }
    frame = pd.concat([dated(homes(400)), pd.DataFrame(extra)], axis=1)
    frame["price"] *= 20_000
    clients = frame.head(10).assign(name=[f"Client-with-one-unbroken-name-{n}" for n in range(10)])
    results = reportgen.analyze(frame, clients=clients, currency="IDR", report={"paper": "Letter"})
    return replace(results, changes=compare(results, results))


@pytest.fixture(scope="module", params=["boston", "crowded"])
def drawn(request, boston):
    results = boston if request.param == "boston" else crowded()
    return results, draw(results, ["html", "pdf"]), 12 if request.param == "boston" else 18


def test_the_pdf_is_complete_and_draws_no_warning(drawn):
    results, documents, most_pages = drawn
    assert documents.notices == ()
    assert all(len(content) < 1_000_000 for content in documents.files.values())
    pdf = PdfReader(io.BytesIO(documents.files["report.pdf"]))
    pages = [page.extract_text() for page in pdf.pages]
    assert 8 <= len(pages) <= most_pages
    assert f"Page 3 of {len(pages)}" in pages[2]
    assert results.title in pages[2]
    assert pdf.metadata.title == results.title
    assert "/StructTreeRoot" in pdf.trailer["/Root"]
    chapters = {entry.title: entry for entry in pdf.outline if not isinstance(entry, list)}
    page = pdf.get_destination_page_number(chapters[list(chapters)[-1]]) + 1
    assert re.search(rf"Method[ .]+{page}\b", " ".join(pages[:3]))


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="pdftoppm is not installed")
def test_no_page_is_clipped_or_half_empty(drawn, tmp_path):
    command = ["pdftoppm", "-gray", "-r", "40", "-", tmp_path / "page"]
    subprocess.run(command, input=drawn[1].files["report.pdf"], check=True)
    pages = [np.asarray(Image.open(path)) < 250 for path in sorted(tmp_path.iterdir())]
    for ink in pages:
        assert not ink[:, -int(0.07 * ink.shape[1]) :].any()
    for ink in pages[:-1]:
        assert ink[int(0.6 * len(ink)) : int(0.92 * len(ink))].any()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("width", [375, 1400])
def test_the_page_fits_and_fetches_nothing(drawn, tmp_path, width):
    path = tmp_path / "report.html"
    path.write_bytes(drawn[1].files["report.html"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        facts = page.evaluate("""async () => ({
            width: document.documentElement.scrollWidth,
            font: (await document.fonts.load('1em "Source Sans 3"')).length,
            scripts: document.scripts.length,
            charts: [...document.querySelectorAll("svg")].map(e => e.ariaLabel),
            ids: [...document.querySelectorAll("[id]")].map(e => "#" + e.id),
            links: [...document.querySelectorAll("nav a")].map(e => e.hash),
        })""")
        browser.close()
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert (facts["width"], facts["font"], facts["scripts"]) == (width, 1, 0)
    assert len(facts["charts"]) > 10
    assert all(facts["charts"])
    assert facts["ids"] == facts["links"]


def in_other_scripts():
    return homes(200).set_axis(["Площадь", "Pièces", "房龄", "区域", "price"], axis=1)


def test_other_scripts_come_out_right():
    fonts = subprocess.run(["fc-list", ":lang=zh"], capture_output=True, check=True).stdout
    if not fonts:
        pytest.skip("no Chinese font is installed")
    documents = draw(reportgen.analyze(in_other_scripts()), ["html", "pdf"])
    pdf = PdfReader(io.BytesIO(documents.files["report.pdf"]))
    text = "".join(page.extract_text() for page in pdf.pages)
    charts = "".join(re.findall(r"<svg.*?</svg>", documents.files["report.html"].decode()))
    assert documents.notices == ()
    for name in ("Площадь", "Pièces", "区域"):
        assert name in text
        assert name in charts


def test_a_missing_font_is_named(cli, tmp_path):
    in_other_scripts().to_csv(tmp_path / "flats.csv", index=False)
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    fontless = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    done = cli("run", tmp_path / "flats.csv", "--out", tmp_path / "out", env=fontless)
    assert done.returncode == 0
    assert "Install Noto Sans CJK" in done.stderr


def test_ten_thousand_clients_do_not_bloat_the_report(tmp_path):
    clients = homes(10_000, seed=1).assign(name=["=1+1", *map("Lot {}".format, range(9999))])
    results = reportgen.analyze(homes(), clients=clients)
    reportgen.write_report(results, tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert predictions.name.tolist() == ["'=1+1", *clients.name[1:]]
    assert np.median(np.abs(predictions.price / clients.price - 1)) < 0.06
    assert len(PdfReader(tmp_path / "report.pdf").pages) <= 12
    stored = reportgen.load_results(tmp_path)
    assert (len(stored.clients), stored.client_count) == (100, 10_000)
    assert (tmp_path / "results.json").stat().st_size < 1_000_000
    reportgen.write_report(stored, tmp_path, formats=["html"])
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 10_000
