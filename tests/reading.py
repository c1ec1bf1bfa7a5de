"""Read a report as its reader would."""

import html
import re

from reportgen.render.documents import draw


def page_of(results):
    return draw(results, ["html"]).files["report.html"].decode()


def text_of(results):
    """The report's words, on one line."""
    page = re.sub(r"(?s)<(style|svg).*?</\1>", " ", page_of(results))
    page = re.sub(r"</?(b|a)\b[^>]*>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())
