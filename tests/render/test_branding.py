import io

import pytest
from invented import homes
from msgspec.structs import replace
from PIL import Image
from pypdf import PdfReader
from reading import page_of, text_of

import reportgen
from reportgen.render.documents import draw
from reportgen.render.palette import palette


@pytest.fixture
def own(boston, tmp_path):
    """Boston's results with a templates folder that holds these files."""

    def with_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return replace(boston, presentation=replace(boston.presentation, templates=str(tmp_path)))

    return with_files


def test_logo_colour_and_author(tmp_path):
    Image.new("RGB", (300, 80), "green").save(tmp_path / "logo.png")
    look = {"logo": tmp_path / "logo.png", "colour": "#8a1538", "author": "Harbour Valuations"}
    documents = draw(reportgen.analyze(homes(100), report=look), ["html", "pdf"])
    pdf = PdfReader(io.BytesIO(documents.files["report.pdf"]))
    assert [image.image.size for image in pdf.pages[0].images] == [(300, 80)]
    assert pdf.metadata.author == "Harbour Valuations"
    assert b"#8a1538" in documents.files["report.html"]
    assert b"#0b5c8a" not in documents.files["report.html"]


def test_a_pale_colour_is_darkened_until_it_reads():
    red, green, blue = bytes.fromhex(palette("#ffff00").accent[1:])
    luminance = (0.2126 + 0.7152) * ((red / 255 + 0.055) / 1.055) ** 2.4
    assert (green, blue) == (red, 0)
    assert 4.5 <= 1.05 / (luminance + 0.05) < 5
    assert palette("#0b5c8a").accent == "#0b5c8a"


def test_a_section_can_be_replaced_or_extended(own):
    results = own(
        {
            "sections/learning.html.j2": "<p>Ours: {{ r.target.median|money }}</p>",
            "sections/method.html.j2": '{% include "bundled/sections/method.html.j2" %}<p>Signed',
            "custom.css": "h1 { color: teal }",
        }
    )
    text = text_of(results)
    assert "Ours: $439,000" in text
    assert "Depth 1 is too simple" not in text
    assert text.endswith("of correct prices. Signed")
    assert "h1 { color: teal }" in page_of(results)


@pytest.mark.parametrize("fault", ["{{ r.prise }}", "{% if %}", "{{ 1|nope }}", "{{ 1 / 0 }}"])
def test_a_faulty_template_is_located(own, fault):
    with pytest.raises(reportgen.InputError, match=r"data\.html\.j2, line 2: "):
        page_of(own({"sections/data.html.j2": f"<p>\n{fault}"}))


def test_the_pdf_reads_no_file(own, tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    results = own({"sections/data.html.j2": f'<img src="{(tmp_path / "private.png").as_uri()}">'})
    with pytest.raises(reportgen.InputError, match="outside the report"):
        draw(results, ["pdf"])


def test_the_renderers_warnings_reach_the_user(own):
    (notice,) = draw(own({"custom.css": "p { colr: red }"}), ["pdf"]).notices
    assert "colr" in notice
