"""Read a report as its reader would."""

import html
import re

from reportgen.render.documents import draw
from reportgen.render.templates import Templates


def page_of(results):
    return draw(results, ["html"]).files["report.html"].decode()


def text_of(results):
    """The report's words, on one line."""
    return _words(re.sub(r"(?s)<(style|svg).*?</\1>", " ", page_of(results)))


def prose_of(results):
    """The same, quickly: without drawing the charts."""
    page = Templates(results).render(
        "report.html.j2", chart=lambda *_, **__: "", medium="screen", style=""
    )
    return _words(page)


def _words(page):
    page = re.sub(r"</?(b|a)\b[^>]*>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())
