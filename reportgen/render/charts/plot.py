"""One small chart: lines, dots, shapes and labels, written as SVG."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from math import ceil, floor, log10

from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

from reportgen.render.fonts import FAMILY, STYLES, font_file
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
    """A line of text, anchored on its baseline, in points from the top left."""

    text: str
    x: float
    y: float
    align: str
    colour: str
    bold: bool


@cache
def _advances(weight: int) -> dict[str, float]:
    """The width, in ems, of each character that the bundled typeface has."""
    with TTFont(font_file(weight)) as font:
        widths, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): widths[glyph][0] / em for code, glyph in font.getBestCmap().items()}


def in_typeface(text: str) -> bool:
    """Whether the bundled typeface has every character."""
    return all(character in _advances(400) for character in text)


def text_width(text: str, weight: int = 600) -> float:
    """How wide a label is, in points. A character of another font is given a generous guess."""
    known = _advances(weight)
    return TEXT_SIZE * sum(known.get(c, 1 if c >= "\u2e80" else 0.66) for c in text)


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
        self._paths: list[str] = []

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
        pattern = " ".join(f"{length * width:g}" for length in dashes) or "none"
        style = f'{_stroke(colour, width)} stroke-linejoin="round" stroke-dasharray="{pattern}"'
        self._draw([[self.at(*point) for point in line] for line in lines], style)

    def dots(self, points: Sequence[Point], colour: str, size: float = 4, alpha: float = 1) -> None:
        """Round marks. As the caps of tiny strokes, hundreds of them are still one path."""
        strokes = [[(x, y), (x + 0.02, y)] for x, y in (self.at(*point) for point in points)]
        style = f'{_stroke(colour, size)} stroke-linecap="round" stroke-opacity="{alpha}"'
        self._draw(strokes, style)

    def shapes(self, shapes: Sequence[Sequence[Point]], colour: str, alpha: float = 1) -> None:
        """Filled polygons."""
        corners = [[self.at(*point) for point in shape] for shape in shapes]
        self._draw(corners, f'fill="{colour}" fill-opacity="{alpha}"')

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
        self._draw([line, *marks], _stroke(self.colours.grey, 0.6))
        for value in inside:
            self.label(name(value), (value, base), (0, -9), "center")
        if title:
            self.label(title, ((left + right) / 2, base), (0, -21), "center")

    def svg(self, *, labelled: bool = True) -> str:
        """The chart, with its labels as text."""
        width, height = self.size
        texts = (
            f'<text x="{label.x:.1f}" y="{label.y:.1f}" fill="{label.colour}" '
            f'font-weight="{600 if label.bold else 400}" text-anchor="{_ANCHORS[label.align][0]}">'
            f"{escape(label.text)}</text>"
            for label in self.labels
            if labelled
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}pt" height="{height:g}pt" '
            f'viewBox="0 0 {width:g} {height:g}" font-size="{TEXT_SIZE}" '
            f"""font-family="'{FAMILY}', sans-serif">{"".join((*self._paths, *texts))}</svg>"""
        )

    def png(self, scale: int = 4) -> bytes:
        """The chart as a picture on white, with this many pixels to the point."""
        from resvg_py import svg_to_bytes

        fonts = [str(font_file(weight)) for weight in STYLES]
        return svg_to_bytes(self.svg(), background="white", dpi=72, zoom=scale, font_files=fonts)

    def _draw(self, runs: Sequence[Sequence[Point]], style: str) -> None:
        """One path through each run of points on the page."""
        top = self.size[1]
        steps = "".join("M" + "L".join(f"{x:g} {top - y:g}" for x, y in run) for run in runs if run)
        if steps:
            self._paths.append(f'<path d="{steps}" {style}/>')


def _stroke(colour: str, width: float) -> str:
    return f'fill="none" stroke="{colour}" stroke-width="{width:g}"'
