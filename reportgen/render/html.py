"""The report as HTML: one self-contained page, or the source of the PDF."""

import base64
import re
from functools import cache
from typing import Any, Literal

from markupsafe import Markup

from reportgen.render.charts import CHARTS
from reportgen.render.charts.plot import Plot
from reportgen.render.fonts import FAMILY, STYLES, font_file
from reportgen.render.palette import palette
from reportgen.render.templates import Templates, jinja
from reportgen.results import Overview, Results

_NOT_HTML = (".txt.j2", ".toml.j2", ".css.j2")

Medium = Literal["screen", "print"]


@cache
def _web_fonts() -> Markup:
    return Markup("").join(
        Markup(
            f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};src:url(data:font/woff2;'
            f"base64,{base64.b64encode(font_file(weight, 'woff2').read_bytes()).decode()})}}"
        )
        for weight in STYLES
    )


def warm_up(colour: str, paper: str) -> str:
    """Compile the report's templates ahead of the results. Gives this look's CSS for print."""
    _web_fonts()
    bundled = jinja(None, escaped=True)
    for name in bundled.list_templates(["j2"]):
        if not name.startswith(("email/", "overview")) and not name.endswith(_NOT_HTML):
            bundled.get_template(name)
    style = jinja(None, escaped=False).get_template("report.css.j2")
    return style.render(
        r={"presentation": {"paper": paper}}, colours=palette(colour), medium="print"
    )


class Pages:
    """Both versions of one report. They share their charts, which are drawn once."""

    def __init__(self, results: Results | Overview) -> None:
        self._results, self._templates = results, Templates(results)
        self._drawn: dict[str, Plot] = {}

    def stylesheet(self, medium: Medium) -> str:
        """The CSS for one medium."""
        return self._templates.render("report.css.j2", medium=medium)

    def html(self, medium: Medium) -> str:
        """For the screen the page holds its CSS and fonts; for print they are passed apart."""

        def chart(name: str, *arguments: Any, alt: str, **words: Any) -> Markup:
            plot = self._plot(name, unescaped(arguments), unescaped(words))
            if medium == "print":
                return printed(plot, alt)
            return Markup('<svg role="img" aria-label="{}"').format(alt) + Markup(plot.svg()[4:])

        name = "report.html.j2" if isinstance(self._results, Results) else "overview.html.j2"
        style = _web_fonts() + Markup(self.stylesheet(medium)) if medium == "screen" else ""
        page = self._templates.render(name, chart=chart, medium=medium, style=style)
        return page if medium == "screen" else without_trailing_spaces(page)

    def _plot(self, name: str, arguments: Any, words: Any) -> Plot:
        key = repr((name, arguments, words))
        if key not in self._drawn:
            self._drawn[key] = CHARTS[name](self._results, *arguments, **words)
        return self._drawn[key]


def printed(plot: Plot, alt: str) -> Markup:
    """The drawing, with its labels laid over it as the page's own text.

    WeasyPrint sets the text of an SVG letter by letter, which turns Arabic around.
    """
    (width, height), image = plot.size, Markup('<img alt="{}" src="{}">')
    labels = Markup("").join(
        Markup('<span class="{}" style="left:{:.2%};top:{:.2%};color:{}">{}</span>').format(
            label.align + " bold" * label.bold,
            label.x / width,
            label.y / height,
            label.colour,
            label.text,
        )
        for label in plot.labels
    )
    return Markup('<div class="plot">{}{}</div>').format(image.format(alt, plot.drawing), labels)


def without_trailing_spaces(page: str) -> str:
    """Move each space that ends a run of text to the next run, or drop it at a block's end.

    WeasyPrint breaks a line after its first word if all but such a space would fit on it.
    """
    page = re.sub(r"(?<![ \n])[ \n]+(</(?:p|li|td|th|span)>)", r"\1", page)
    return re.sub(r"(?<![ \n])[ \n]+(</?(?:b|a)\b[^>]*>)", r"\1 ", page)


def unescaped(value: Any) -> Any:
    """Undo the template's escaping, since a chart measures its text and then escapes it."""
    if isinstance(value, Markup):
        return value.unescape()
    if isinstance(value, dict):
        return {key: unescaped(item) for key, item in value.items()}
    return [unescaped(item) for item in value] if isinstance(value, list | tuple) else value
