"""One small chart, built from matplotlib's artists.

It has no `Axes`: their ticks and spines cost more to make than all the rest of a chart. Its labels
become artists only in a PNG, since whatever shows an SVG measures the text itself.
"""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from reportgen.render.fonts import FAMILY, font_file
from reportgen.render.palette import Palette

# Widths in points. None is much wider than a phone, so labels stay legible there.
THIRD, HALF, WIDE = 152, 234, 330
TEXT_SIZE = 8
# By alignment: SVG's name for it, and the share of the text that lies before its anchor.
_ANCHORS = {"left": ("start", 0), "center": ("middle", 0.5), "right": ("end", 1)}

Range = tuple[float, float]
Point = tuple[float, float]


@dataclass(frozen=True)
class Margins:
    """Room around the data, in points."""

    left: float = 30
    right: float = 8
    top: float = 16
    bottom: float = 28


@dataclass(frozen=True)
class Label:
    """A line of text, anchored on its baseline, in points from the bottom left."""

    text: str
    x: float
    y: float
    align: str
    colour: str
    weight: int


@cache
def _advance(character: str, weight: int) -> float | None:
    """A character's width in ems, if the bundled typeface has it."""
    font = get_font(font_file(weight))
    if not font.get_char_index(ord(character)):
        return None
    return font.load_char(ord(character), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def text_width(text: str, weight: int = 600) -> float:
    """How wide a label is, in points. A character of another font is given a whole em."""
    return TEXT_SIZE * sum(_advance(character, weight) or 1 for character in text)


def ticks(low: float, high: float, count: int = 4, *, whole: bool = False) -> list[float]:
    """Round values that enclose the range."""
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) / 20 or 1), high + (abs(high) / 20 or 1)
    locator = MaxNLocator(count, steps=[1, 2, 2.5, 5, 10], integer=whole)
    return [float(value) for value in locator.tick_values(low, high)]


class Plot:
    """Draws in the data's units; offsets and sizes are in points."""

    def __init__(
        self, size: tuple[float, float], x: Range, y: Range, colours: Palette, margins: Margins
    ) -> None:
        self.colours, self.x, self.y = colours, x, y
        self._size, self._margins = size, margins
        self._labels: list[Label] = []
        self._figure = Figure(figsize=(size[0] / 72, size[1] / 72), dpi=72, frameon=False)
        self._points = Affine2D().scale(1 / 72) + self._figure.dpi_scale_trans

    def at(self, x: float, y: float) -> Point:
        """Where a value lies on the page. One beyond the limits is held at the edge."""
        (width, height), edge = self._size, self._margins
        across, up = (
            min(1, max(0, (value - low) / ((high - low) or 1)))
            for value, (low, high) in ((x, self.x), (y, self.y))
        )
        return (
            round(edge.left + across * (width - edge.left - edge.right), 1),
            round(edge.bottom + up * (height - edge.bottom - edge.top), 1),
        )

    def lines(
        self, lines: Sequence[Sequence[Point]], colour: str, width: float = 1.5, **style: Any
    ) -> None:
        """Any number of lines, as one path."""
        self._strokes(
            [[self.at(*point) for point in line] for line in lines], colour, width, **style
        )

    def _strokes(
        self, lines: Sequence[Sequence[Point]], colour: str, width: float, **style: Any
    ) -> None:
        gap = (float("nan"), float("nan"))
        points = [point for line in lines for point in (*line, gap)]
        if points:
            xs, ys = zip(*points, strict=True)
            self._add(Line2D(xs, ys, color=colour, lw=width, snap=False, **style))

    def dots(self, points: Sequence[Point], colour: str, size: float = 4, alpha: float = 1) -> None:
        """Round marks. As the caps of tiny strokes, hundreds of them are still one path."""
        vertices = [(x + step, y) for x, y in (self.at(*p) for p in points) for step in (0, 0.02)]
        if vertices:
            path = Path(vertices, [Path.MOVETO, Path.LINETO] * len(points))
            path.should_simplify = False
            style = {"lw": size, "capstyle": "round", "alpha": alpha, "snap": False}
            self._add(PathPatch(path, fill=False, ec=colour, **style))

    def shapes(self, shapes: Sequence[Sequence[Point]], colour: str, alpha: float = 1) -> None:
        """Filled polygons, as one path."""
        paths = [Path([self.at(*p) for p in (*shape, shape[0])], closed=True) for shape in shapes]
        if paths:
            compound = Path.make_compound_path(*paths)
            self._add(PathPatch(compound, fc=colour, lw=0, alpha=alpha, snap=False))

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
        weight = 600 if bold else 400
        width = text_width(text, weight)
        before = width * _ANCHORS[align][1]
        x = max(before, min(x + offset[0], self._size[0] - width + before))
        if all(_advance(character, weight) for character in text):
            # Text that WeasyPrint has to align costs it a drawing of its own.
            x, align = x - before, "left"
        y += offset[1] - TEXT_SIZE / 3
        colour = colour or self.colours.muted
        self._labels.append(Label(text, x, y, align, colour, weight))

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
        self._strokes([[self.at(left, base), self.at(right, base)], *marks], self.colours.grey, 0.6)
        for value in inside:
            self.label(name(value), (value, base), (0, -9), "center")
        if title:
            self.label(title, ((left + right) / 2, base), (0, -21), "center")

    def svg(self) -> str:
        """The chart with its text as text, and without ids, which would repeat on a page."""
        target = io.StringIO()
        canvas: Any = FigureCanvasSVG(self._figure)
        canvas.print_svg(target, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        unused = r'(?s)<defs>.*?</defs>|<g id=[^>]*>|</g>| xmlns:xlink="[^"]*"|</svg>'
        drawing = re.sub(unused, "", target.getvalue())
        drawing = re.sub(r"\s*\n\s*", " ", drawing[drawing.index("<svg") :])
        labels = "".join(
            f'<text x="{label.x:.1f}" y="{self._size[1] - label.y:.1f}" fill="{label.colour}" '
            f'font-weight="{label.weight}" text-anchor="{_ANCHORS[label.align][0]}">'
            f"{escape(label.text)}</text>"
            for label in self._labels
        )
        font = f"""font-family="'{FAMILY}', sans-serif" font-size="{TEXT_SIZE}\""""
        return f"{drawing}<g {font}>{labels}</g></svg>"

    def png(self, scale: int = 4) -> bytes:
        """The chart with its labels, as a picture on white."""
        for label in self._labels:
            font = FontProperties(size=TEXT_SIZE, fname=font_file(label.weight))
            text = Text(label.x, label.y, label.text, color=label.colour)
            text.set(ha=label.align, font=font, parse_math=False, usetex=False)
            self._add(text)
        target = io.BytesIO()
        self._figure.set_frameon(True)
        self._figure.savefig(target, format="png", dpi=72 * scale, facecolor="white")
        return target.getvalue()

    def _add(self, artist: Any) -> None:
        artist.set(transform=self._points, zorder=len(self._figure.artists))
        self._figure.add_artist(artist)
