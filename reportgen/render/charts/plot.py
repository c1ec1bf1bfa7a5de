"""One small chart: lines, dots and shapes that matplotlib draws, and the labels beside them.

On a page the labels are the page's own text, which any script, font and screen reader can use.
"""

import base64
import io
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from html import escape
from math import ceil, floor, log10
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from msgspec import Struct
lazy from matplotlib.backends.backend_agg import RendererAgg
lazy from matplotlib.image import imsave

from reportgen.render.fonts import FAMILY, font_file
from reportgen.render.palette import Palette

# Widths in points. None is much wider than a phone, so labels stay legible there.
THIRD, HALF, WIDE = 152, 234, 330
TEXT_SIZE = 8
# By alignment: SVG's name for it, and the share of the text that lies before its anchor.
_ANCHORS = {"left": ("start", 0), "center": ("middle", 0.5), "right": ("end", 1)}

Range = tuple[float, float]
Point = tuple[float, float]


class Margins(Struct, frozen=True):
    """Room around the data, in points."""

    left: float = 30
    right: float = 8
    top: float = 16
    bottom: float = 28


class Label(Struct, frozen=True):
    """A line of text, anchored on its baseline, in points from the top left."""

    text: str
    x: float
    y: float
    align: str
    colour: str
    bold: bool


class _Mark(Struct, frozen=True):
    """A path in points from the bottom left: stroked this wide, or else filled."""

    path: Path
    colour: str
    alpha: float = 1
    width: float = 0
    dashes: Sequence[float] = ()
    rounded: bool = False


@cache
def _advance(character: str, weight: int) -> float | None:
    """A character's width in ems, if the bundled typeface has it."""
    font = get_font(font_file(weight))
    if not font.get_char_index(ord(character)):
        return None
    return font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def in_typeface(text: str) -> bool:
    """Whether the bundled typeface has every character."""
    return all(_advance(character, 400) is not None for character in text)


def text_width(text: str, weight: int = 600) -> float:
    """How wide a label is, in points. A character of another font is given a generous guess."""
    return TEXT_SIZE * sum(_advance(c, weight) or (1 if c >= "\u2e80" else 0.66) for c in text)


def usual_top(values: Sequence[float]) -> float:
    """The largest value that is no outlier: a chart that ends here leaves room for the rest."""
    ordered = sorted(values)
    lower, upper = ordered[len(ordered) // 4], ordered[3 * (len(ordered) - 1) // 4]
    fence = max(upper + 3 * (upper - lower), 2 * upper)
    return max(value for value in ordered if value <= fence or not fence)


def ticks(low: float, high: float, count: int = 4, *, whole: bool = False) -> list[float]:
    """Round values that enclose the range, about `count` steps apart."""
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) / 20 or 1), high + (abs(high) / 20 or 1)
    least = max((high - low) / count, whole)
    steps = (factor * 10.0 ** floor(log10(least)) for factor in (1, 2, 2.5, 5, 10))
    step = next(s for s in steps if s >= least * (1 - 1e-9) and not (whole and s % 1))
    return [n * step for n in range(floor(low / step + 1e-9), ceil(high / step - 1e-9) + 1)]


class Plot:
    """Draws in the data's units; offsets and sizes are in points."""

    def __init__(
        self, size: tuple[float, float], x: Range, y: Range, colours: Palette, margins: Margins
    ) -> None:
        self.colours, self.x, self.y = colours, x, y
        self.size, self._margins = size, margins
        self.labels: list[Label] = []
        self._marks: list[_Mark] = []

    def at(self, x: float, y: float) -> Point:
        """Where a value lies on the page. One beyond the limits is held at the edge."""
        (width, height), edge = self.size, self._margins
        across, up = (
            min(1, max(0, (value - low) / ((high - low) or 1)))
            for value, (low, high) in ((x, self.x), (y, self.y))
        )
        return (
            round(edge.left + across * (width - edge.left - edge.right), 1),
            round(edge.bottom + up * (height - edge.bottom - edge.top), 1),
        )

    def lines(
        self,
        lines: Sequence[Sequence[Point]],
        colour: str,
        width: float = 1.5,
        *,
        dashes: Sequence[float] = (),
    ) -> None:
        """Any number of lines. `dashes` are lengths on and off, in widths of the line."""
        runs = [[self.at(*point) for point in line] for line in lines]
        self._draw(runs, colour, width=width, dashes=[length * width for length in dashes])

    def dots(self, points: Sequence[Point], colour: str, size: float = 4, alpha: float = 1) -> None:
        """Round marks. As the caps of tiny strokes, hundreds of them are still one path."""
        strokes = [[(x, y), (x + 0.02, y)] for x, y in (self.at(*point) for point in points)]
        self._draw(strokes, colour, alpha=alpha, width=size, rounded=True)

    def shapes(self, shapes: Sequence[Sequence[Point]], colour: str, alpha: float = 1) -> None:
        """Filled polygons."""
        corners = [[self.at(*point) for point in shape] for shape in shapes]
        self._draw(corners, colour, alpha=alpha)

    def boxes(self, boxes: Sequence[tuple[Range, Range]], colour: str) -> None:
        """Rectangles, each given by its x and y range."""
        self.shapes([[(a, c), (b, c), (b, d), (a, d)] for (a, b), (c, d) in boxes], colour)

    def band(
        self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], colour: str
    ) -> None:
        """The area between two lines."""
        edge = [*zip(xs, lows, strict=True), *reversed([*zip(xs, highs, strict=True)])]
        self.shapes([edge], colour, alpha=0.2)

    def label(
        self,
        text: str,
        at: Point,
        offset: Point = (0, 0),
        align: str = "left",
        colour: str | None = None,
        *,
        bold: bool = False,
    ) -> None:
        """Text, centred on the point's height and kept inside the picture."""
        x, y = self.at(*at)
        width = text_width(text, 600 if bold else 400)
        before = width * _ANCHORS[align][1]
        x = max(before, min(x + offset[0], self.size[0] - width + before))
        y = self.size[1] - (y + offset[1] - TEXT_SIZE / 3)
        colour = colour or self.colours.muted
        self.labels.append(Label(text, x, y, align, colour, bold))

    def y_axis(self, values: Sequence[float], name: Callable[[float], str], title: str) -> None:
        """Grid lines with their values, and the axis's title set level above them."""
        left, right = self.x
        self.lines([[(left, value), (right, value)] for value in values], self.colours.rule, 0.5)
        for value in values:
            self.label(name(value), (left, value), (-4, 0), "right")
        if title:
            self.label(title, (left, self.y[1]), (-self._margins.left, self._margins.top - 5))

    def x_axis(self, values: Sequence[float], name: Callable[[float], str], title: str) -> None:
        """The base line with its values, and the title below."""
        (left, right), base = self.x, self.y[0]
        inside = [value for value in values if left <= value <= right]
        marks = [[(x, y), (x, y - 2.5)] for x, y in (self.at(value, base) for value in inside)]
        line = [self.at(left, base), self.at(right, base)]
        self._draw([line, *marks], self.colours.grey, width=0.6)
        places = [self.at(value, base)[0] for value in inside]
        widths = [text_width(name(value), 400) for value in inside]
        step = 1
        # Where the names would touch, only every second or third is written.
        while any(
            abs(places[i + step] - places[i]) < (widths[i] + widths[i + step]) / 2 + 4
            for i in range(0, len(inside) - step, step)
        ):
            step += 1
        for value in inside[::step]:
            self.label(name(value), (value, base), (0, -9), "center")
        if title:
            self.label(title, ((left + right) / 2, base), (0, -21), "center")

    @cached_property
    def drawing(self) -> str:
        """The chart without its labels, as the data URL of an SVG."""
        target = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        renderer: Any = RendererSVG(*self.size, target, metadata=unsigned)  # type: ignore[no-untyped-call]
        self._paint(renderer, 1)
        renderer.finalize()
        return f"data:image/svg+xml;base64,{base64.b64encode(target.getvalue().encode()).decode()}"

    def svg(self) -> str:
        """The drawing under its labels, for a browser."""
        width, height = self.size
        texts = "".join(
            f'<text x="{label.x:.1f}" y="{label.y:.1f}" fill="{label.colour}" '
            f'font-weight="{600 if label.bold else 400}" text-anchor="{_ANCHORS[label.align][0]}">'
            f"{escape(label.text)}</text>"
            for label in self.labels
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}pt" height="{height:g}pt" '
            f"""viewBox="0 0 {width:g} {height:g}" font-family="'{FAMILY}', sans-serif" """
            f'font-size="{TEXT_SIZE}"><image width="{width:g}" height="{height:g}" '
            f'href="{self.drawing}"/>{texts}</svg>'
        )

    def png(self, scale: int = 4) -> bytes:
        """The chart as a picture on white, with this many pixels to the point."""
        width, height = (round(scale * side) for side in self.size)
        renderer: Any = RendererAgg(width, height, 72 * scale)  # type: ignore[no-untyped-call]
        renderer.draw_path(
            _pen(renderer, "white"),
            Path.unit_rectangle(),
            Affine2D().scale(width, height),
            to_rgba("white"),
        )
        self._paint(renderer, scale)
        for label in self.labels:
            font = _font(600 if label.bold else 400)
            length = renderer.get_text_width_height_descent(label.text, font, False)[0]
            x = scale * label.x - length * _ANCHORS[label.align][1]
            renderer.draw_text(
                _pen(renderer, label.colour), x, scale * label.y, label.text, font, 0
            )
        target = io.BytesIO()
        imsave(target, renderer.buffer_rgba(), format="png")
        return target.getvalue()

    def _draw(self, runs: Sequence[Sequence[Point]], colour: str, **style: Any) -> None:
        """One path through each run of points on the page."""
        if points := [point for run in runs for point in run]:
            codes = [Path.LINETO if at else Path.MOVETO for run in runs for at in range(len(run))]
            path = Path(points, codes)
            path.should_simplify = False
            self._marks.append(_Mark(path, colour, **style))

    def _paint(self, renderer: RendererBase, scale: float) -> None:
        for mark in self._marks:
            pen = _pen(renderer, mark.colour, mark.alpha, mark.width)
            pen.set_capstyle("round" if mark.rounded else "butt")
            pen.set_dashes(0, mark.dashes or None)
            fill = None if mark.width else to_rgba(mark.colour, mark.alpha)
            renderer.draw_path(pen, mark.path, Affine2D().scale(scale), fill)


def _pen(renderer: RendererBase, colour: str, alpha: float = 1, width: float = 0) -> Any:
    pen = renderer.new_gc()
    pen.set_foreground(to_rgba(colour, alpha))
    pen.set_linewidth(width)
    pen.set_snap(False)
    return pen


@cache
def _font(weight: int) -> FontProperties:
    """The bundled typeface, with matplotlib's own for the signs and scripts that it lacks."""
    fontManager.addfont(font_file(weight))
    return FontProperties(family=[FAMILY, "DejaVu Sans"], weight=weight, size=TEXT_SIZE)
