"""The HTML and the PDF of one report."""

from collections.abc import Collection

from msgspec import Struct

from reportgen.editions import HTML, PDF
from reportgen.errors import PdfUnavailableError
from reportgen.results import Overview, Results
lazy from reportgen.render.html import Pages
lazy from reportgen.render.pdf import to_pdf


class Documents(Struct, frozen=True):
    """The files by name, with what the user should be told."""

    files: dict[str, bytes] = {}
    notices: tuple[str, ...] = ()
    pdf_unavailable: str | None = None


def draw(results: Results | Overview, formats: Collection[str]) -> Documents:
    """Draw the report in this process. Without Pango, the HTML is still drawn."""
    pages = Pages(results)
    files = {HTML: pages.html("screen").encode()} if "html" in formats else {}
    if "pdf" not in formats:
        return Documents(files)
    try:
        files[PDF], notices = to_pdf(pages.html("print"), pages.stylesheet("print"))
    except PdfUnavailableError as error:
        return Documents(files, pdf_unavailable=str(error))
    return Documents(files, notices)
