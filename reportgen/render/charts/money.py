"""Charts with money on an axis. Templates supply every word in them."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from reportgen.render import notation
from reportgen.render.charts.plot import (
    HALF,
    THIRD,
    WIDE,
    Margins,
    Plot,
    in_typeface,
    text_width,
    ticks,
    usual_top,
)
from reportgen.render.palette import palette
from reportgen.results import Overview, Results
from reportgen.results.clients import Wobble
from reportgen.results.relationships import Relationship

TALLEST_BAR = 34


def _money(r: Results | Overview) -> Callable[[float], str]:
    """Prices for an axis. A sign that the typeface lacks is left off, as it could show as a box."""
    currency = r.target.currency
    shown = currency if in_typeface(notation.in_currency("1", currency)) else None
    return lambda value: notation.in_currency(notation.compact(value), shown)


def _share(value: float) -> str:
    return f"{notation.significant(round(100 * value, 6))}%"


def _room(labels: Sequence[str]) -> float:
    return max(map(text_width, labels)) + 6


def histogram(
    r: Results | Overview, *, x_title: str, y_title: str, median: str, wide: bool = False
) -> Plot:
    """How many rows have each price."""
    counts, edges = r.target.histogram.counts, r.target.histogram.edges
    heights, colours = (
        ticks(0, max(counts), 3 if wide else 4, whole=True),
        palette(r.presentation.colour),
    )
    margins = Margins(left=_room([notation.compact(height) for height in heights]), top=24)
    plot = Plot(
        (WIDE, 112) if wide else (HALF, 150),
        (edges[0], edges[-1]),
        (0, heights[-1]),
        colours,
        margins,
    )
    plot.y_axis(heights, notation.compact, y_title)
    gap = (edges[1] - edges[0]) * 0.06
    bins = zip(pairwise(edges), counts, strict=True)
    plot.boxes([((a + gap, b - gap), (0, count)) for (a, b), count in bins], colours.accent)
    plot.x_axis(ticks(edges[0], edges[-1], 6), _money(r), x_title)
    middle = r.target.median
    plot.lines([[(middle, 0), (middle, heights[-1])]], colours.ink, 0.8, dashes=(3, 2))
    plot.label(median, (middle, heights[-1]), (3, 4), colour=colours.ink, bold=True)
    return plot


def bars(
    r: Results | Overview,
    rows: Sequence[tuple[str, float, str, bool]],
    *,
    height: float,
    wide: bool = False,
    reach: float = 0,
) -> Plot:
    """Bars from (name, size, figure, highlighted), on a scale that runs to `reach` at least."""
    names = notation.distinct([row[0] for row in rows], 25)
    count, colours = max(len(rows), height / TALLEST_BAR), palette(r.presentation.colour)
    margins = Margins(_room(names), _room([row[2] for row in rows]), top=2, bottom=2)
    least = min(0, *(row[1] for row in rows))
    longest = max(reach, *(row[1] for row in rows)) or (0 if least else 1)
    plot = Plot((WIDE if wide else HALF, height), (least, longest), (count, 0), colours, margins)
    for strong, colour in ((False, colours.grey), (True, colours.accent)):
        chosen = [(i, row[1]) for i, row in enumerate(rows) if bool(row[3]) == strong]
        plot.boxes([((0, size), (i + 0.17, i + 0.83)) for i, size in chosen], colour)
    for i, (name, (_, size, figure, strong)) in enumerate(zip(names, rows, strict=True)):
        plot.label(name, (least, i + 0.5), (-5, 0), "right", colours.ink, bold=strong)
        plot.label(figure, (max(0, size), i + 0.5), (4, 0), colour=colours.ink, bold=strong)
    return plot


def relationship(r: Results, link: Relationship, *, y_title: str) -> Plot:
    """The median price and its quartiles along one feature."""
    feature = next(f for f in r.data.features if f.name == link.feature)
    bands, colours, money = link.bands, palette(r.presentation.colour), _money(r)
    xs = [band.value for band in bands if not isinstance(band.value, str)]
    # One band's wide spread is cut off, rather than left to squash the medians.
    top = min(max(band.upper for band in bands), 2 * max(band.median for band in bands))
    if not xs or feature.kind == "flag":
        names = notation.distinct([notation.feature_value(b.value, feature) for b in bands], 17)
        margins = Margins(left=_room(names), top=4, bottom=16)
        plot = Plot((THIRD, 116), (0, top * 1.05), (0, len(bands)), colours, margins)
        plot.lines(
            [[(0, i + 0.5), (plot.x[1], i + 0.5)] for i in range(len(bands))], colours.rule, 0.5
        )
        spans = [[(b.lower, i + 0.5), (b.upper, i + 0.5)] for i, b in enumerate(bands)]
        plot.lines(spans, colours.tint, 5)
        plot.dots([(band.median, i + 0.5) for i, band in enumerate(bands)], colours.accent, 5)
        for i, name in enumerate(names):
            plot.label(name, (0, i + 0.5), (-4, 0), "right", colours.ink)
        plot.x_axis(ticks(0, top, 3), money, "")
        return plot
    heights = ticks(0, top, 4)
    margins = Margins(left=_room([money(height) for height in heights]), bottom=16)
    marks = ticks(xs[0], xs[-1], 3, whole=feature.whole)
    pad = (xs[-1] - xs[0]) * 0.05 or 1
    plot = Plot((THIRD, 116), (xs[0] - pad, xs[-1] + pad), (0, heights[-1]), colours, margins)
    plot.y_axis(heights, money, y_title)
    plot.band(xs, [b.lower for b in bands], [b.upper for b in bands], colours.accent)
    medians = [(x, band.median) for x, band in zip(xs, bands, strict=True)]
    plot.lines([medians], colours.accent)
    plot.dots(medians, colours.accent, 3.5)
    if feature.kind == "date" or sum(plot.x[0] <= mark <= plot.x[1] for mark in marks) < 2:
        marks = [xs[0], xs[-1]]

    def name_of(value: float) -> str:
        if feature.kind != "date" and abs(value) >= 10_000:
            return notation.compact(value)
        with_unit = notation.feature_value(value, feature)
        return with_unit if len(with_unit) <= 6 else notation.statistic(value, feature)

    plot.x_axis(marks, name_of, "")
    return plot


def scatter(r: Results, *, x_title: str, y_title: str, above: str, below: str, beyond: str) -> Plot:
    """Estimates against actual prices, with the wedge of 10% either way."""
    points = list(zip(r.misses.actual, r.misses.predicted, strict=True))
    # A lone giant would squeeze everything else into a corner; it is only counted.
    marks = ticks(0, usual_top([max(point) for point in points]), 5)
    top, colours, money = marks[-1], palette(r.presentation.colour), _money(r)
    margins = Margins(left=_room([money(mark) for mark in marks]), right=12)
    plot = Plot((HALF, 182), (0, top), (0, top), colours, margins)
    plot.y_axis(marks, money, y_title)
    wedge = [(0, 0), (top / 1.1, top), (top, top), (top, 0.9 * top)]
    plot.shapes([wedge], colours.grey, alpha=0.3)
    plot.lines([[(0, 0), (top, top)]], colours.muted, 0.6)
    shown = [point for point in points if max(point) <= top]
    plot.dots(shown, colours.accent, 3.2 if len(points) < 150 else 2.6, alpha=0.75)
    if len(shown) < len(points):
        plot.label(f"{len(points) - len(shown)} {beyond}", (top, top), (0, 11), "right")
    plot.x_axis(marks, money, x_title)
    plot.label(above, (0, top), (5, -9))
    plot.label(below, (top, 0), (-3, 9), "right")
    return plot


def trials(
    r: Results,
    items: Sequence[Wobble],
    names: Sequence[str],
    *,
    tree: str,
    model: str,
    x_title: str,
    beyond: str = "",
) -> Plot:
    """Each refit's price, as a departure from that item's mean."""
    series = [(item.trials, item.refits) for item in items]
    moves = [[[p * len(ps) / sum(ps) - 1 for p in ps] for ps in pair] for pair in series]
    sizes = [abs(move) for pair in moves for line in pair for move in line]
    reach = max(0.01, min(max(sizes), 3 * usual_top(sizes)))
    marks, colours = ticks(-reach, reach, 6), palette(r.presentation.colour)
    names = notation.distinct(names, 22)
    margins = Margins(left=_room(names) + 4, right=_room([tree, model]) + 6, top=2)
    size = (WIDE, 32 * len(items) + 30)
    plot = Plot(size, (marks[0], marks[-1]), (len(items), 0), colours, margins)
    plot.lines([[(0, 0), (0, len(items))]], colours.grey, 0.6)
    for kind, (name, colour) in enumerate(((tree, colours.muted), (model, colours.accent))):
        lines = [(i + 0.32 + 0.34 * kind, pair[kind]) for i, pair in enumerate(moves)]
        plot.lines([[(marks[0], y), (marks[-1], y)] for y, _ in lines], colours.rule, 0.5)
        shown = [(move, y) for y, line in lines for move in line if abs(move) <= marks[-1]]
        plot.dots(shown, colour, 5, alpha=0.85)
        for y, _ in lines:
            plot.label(name, (marks[-1], y), (6, 0), colour=colour, bold=bool(kind))
    for i, name in enumerate(names):
        plot.label(name, (marks[0], i + 0.5), (-8, 0), "right", colours.ink, bold=True)
    if lost := sum(size > marks[-1] for size in sizes):
        plot.label(f"{lost} {beyond}", (marks[0], len(items)), (-margins.left, -21))
    plot.x_axis(marks, lambda share: "+" * (share > 1e-9) + _share(share), x_title)
    return plot


def trend(r: Results, figure: str, *, y_title: str) -> Plot:
    """One headline figure across runs."""
    runs = r.changes.trend if r.changes else ()
    points = [(float(i), float(getattr(run, figure))) for i, run in enumerate(runs)]
    name = _share if figure == "mdape" else _money(r)
    values = [value for _, value in points]
    heights = ticks(min(values) * 0.97, max(values) * 1.03, 3)
    margins = Margins(left=_room([name(height) for height in heights]), bottom=14)
    colours, last = palette(r.presentation.colour), len(runs) - 1
    x = (-0.04 * last, 1.04 * last)
    plot = Plot((HALF, 84), x, (heights[0], heights[-1]), colours, margins)
    plot.y_axis(heights, name, y_title)
    plot.lines([points], colours.accent)
    plot.dots(points[-1:] if last > 25 else points, colours.accent)
    plot.x_axis([0, last], lambda i: notation.short_day(runs[int(i)].created), "")
    return plot


def markets(r: Overview, *, across: str, x_title: str, y_title: str, beyond: str = "") -> Plot:
    """Each market's median error against its "median_price" or its "rows"."""
    sizes, colours = [getattr(m, across) for m in r.markets], palette(r.presentation.colour)
    marks, heights = (
        ticks(0, usual_top(sizes), 5),
        ticks(0, usual_top([m.mdape for m in r.markets])),
    )
    shown = [m for m in r.markets if getattr(m, across) <= marks[-1] and m.mdape <= heights[-1]]
    plot = Plot((HALF, 150), (0, marks[-1]), (0, heights[-1]), colours, Margins(right=14))
    plot.y_axis(heights, _share, y_title)
    for usable, colour in ((False, colours.grey), (True, colours.accent)):
        chosen = (m for m in shown if (m.verdict == "use") == usable)
        plot.dots([(getattr(m, across), m.mdape) for m in chosen], colour, 4.5)
    if lost := len(r.markets) - len(shown):
        plot.label(f"{lost} {beyond}", (marks[-1], heights[-1]), (0, 11), "right")
    plot.x_axis(marks, notation.compact if across == "rows" else _money(r), x_title)
    return plot
