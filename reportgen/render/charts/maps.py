"""Maps in squares, drawn from the table's own coordinates."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Literal

from reportgen.render import notation
from reportgen.render.charts.plot import HALF, Margins, Plot, Point, Range, text_width, ticks
from reportgen.render.palette import Palette, palette
from reportgen.results import Results
from reportgen.results.market import Geography

# Sizes in points.
LEGEND, SWATCH, LARGEST_SQUARE = 26, 27, 18
MOST_NAMES = 9


def draw_map(
    geography: Geography,
    colours: Palette,
    figure: Literal["level", "error"],
    legend: Sequence[str],
    *,
    size: tuple[float, float] = (HALF, 215),
    marker: tuple[float, float] | None = None,
) -> Plot:
    """Shade each square by its figure. `legend` words the breaks between the shades.

    `marker` is a latitude and a longitude. One that lies off the map is not drawn.
    """
    cells = geography.cells
    west, south = min(c.x for c in cells), min(c.y for c in cells)
    across, up = max(c.x for c in cells) + 1 - west, max(c.y for c in cells) + 1 - south
    side = min(size[0] / across, (size[1] - LEGEND) / up, LARGEST_SQUARE)
    width, height = size[0], up * side + LEGEND
    plot = Plot((width, height), (0, width), (0, height), colours, Margins(0, 0, 0, 0))

    def at(x: float, y: float) -> Point:
        return (width - across * side) / 2 + (x - west) * side, LEGEND + (y - south) * side

    breaks = geography.level_breaks if figure == "level" else geography.error_breaks
    shades = _shades(colours, len(breaks) + 1)
    squares: list[list[tuple[Range, Range]]] = [
        [((i * SWATCH, (i + 1) * SWATCH), (11, 17))] for i in range(len(shades))
    ]
    for cell in cells:
        if (value := getattr(cell, figure)) is not None:
            x, y = at(cell.x, cell.y)
            squares[bisect_right(breaks, value)].append(((x, x + side), (y, y + side)))
    for shade, boxes in zip(shades, squares, strict=True):
        plot.boxes(boxes, shade)
    for i, text in enumerate(legend, 1):
        plot.label(text, (i * SWATCH, 5), align="center")
    _scale(plot, side / geography.cell_km, width - len(shades) * SWATCH)
    spot = at(*geography.locate(*marker)) if marker else None
    if spot and not (0 <= spot[0] <= width and LEGEND - 4 <= spot[1] <= height):
        spot = None
    _names(plot, [(p.name, at(p.x + 0.5, p.y + 0.5)) for p in geography.places], spot)
    for colour, across_dot in ((colours.ink, 11), ("#ffffff", 8.5), (colours.ink, 4.5)):
        plot.dots([spot] if spot else [], colour, across_dot)
    return plot


def _shades(colours: Palette, count: int) -> list[str]:
    """From a wash of the accent to nearly black, in steps that stay apart in greyscale."""
    accent = bytes.fromhex(colours.accent[1:])
    shares = [0.87 - 1.22 * i / max(1, count - 1) for i in range(count)]
    return [
        "#" + bytes(round(c + (255 - c if share > 0 else c) * share) for c in accent).hex()
        for share in shares
    ]


def _scale(plot: Plot, points_per_km: float, room: float) -> None:
    km = ticks(0, min(60, 0.7 * room) / points_per_km, 2)[1]
    right = plot.x[1] - 1
    left = right - km * points_per_km
    plot.lines([[(left, 16), (left, 12), (right, 12), (right, 16)]], plot.colours.muted, 0.7)
    plot.label(f"{notation.significant(km)} km", ((left + right) / 2, 5), align="center")


def _names(plot: Plot, places: Sequence[tuple[str, Point]], marker: Point | None) -> None:
    """Name the first few places that have room, each on a pale patch."""
    taken = [(*marker, 6.0)] if marker else []
    patches = []
    for name, (x, y) in places:
        text = notation.clipped(name, 18)
        half = text_width(text, 400) / 2 + 1.5
        centre = min(max(x, half), plot.x[1] - half)
        if any(abs(centre - a) < half + b + 8 and abs(y - c) < 22 for a, c, b in taken):
            continue
        taken.append((centre, y, half))
        left, right = centre - half, centre + half
        patches.append([(left, y - 4.5), (right, y - 4.5), (right, y + 4.5), (left, y + 4.5)])
        plot.label(text, (centre, y), align="center", colour=plot.colours.ink)
        if len(patches) == MOST_NAMES:
            break
    plot.shapes(patches, "#ffffff", alpha=0.8)


def market_map(
    r: Results,
    figure: Literal["level", "error"],
    legend: Sequence[str],
    *,
    marker: tuple[float, float] | None = None,
) -> Plot:
    """The report's map of price levels or of errors."""
    assert r.geography is not None
    return draw_map(r.geography, palette(r.presentation.colour), figure, legend, marker=marker)


CHARTS: dict[str, Callable[..., Plot]] = {"map": market_map}
