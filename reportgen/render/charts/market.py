"""Charts of the market's movement, and of who is valued high or low."""

from collections.abc import Callable, Sequence
from datetime import date

from reportgen.render import notation
from reportgen.render.charts.plot import HALF, WIDE, Margins, Plot, text_width, ticks
from reportgen.render.palette import palette
from reportgen.results import Results
from reportgen.results.answers.market import scaled_medians
from reportgen.results.index import PriceIndex
from reportgen.results.ratios import Ratios

LINE_HEIGHT = 9
MOST_DATES = 6


def index(r: Results, *, y_title: str, level: str, median: str | None, sales: str) -> Plot:
    """The like-for-like level in its band, over the count of each period."""
    assert r.index is not None
    periods, colours = r.index.periods, palette(r.presentation.colour)
    raw = list(scaled_medians(r.index).items()) if median else []
    # A thin period's wide band, or its odd median, is cut off rather than left to squash the line.
    others = sorted([*(v for p in periods for v in (p.low, p.high)), *(v for _, v in raw)])
    low, high = others[len(others) // 20], others[-1 - len(others) // 20]
    values = [v for v in others if 2 * low - high <= v <= 2 * high - low]
    values += [p.level for p in periods]
    heights = ticks(min(values), max(values))
    reach, last = heights[-1] - heights[0], len(periods) - 1
    floor, most = heights[0] - 0.32 * reach, max(p.sales for p in periods)
    margins = Margins(24, max(map(text_width, (level, median or "", sales))) + 8, 18, 16)
    plot = Plot((WIDE, 150), (-0.5, last + 0.5), (floor, heights[-1]), colours, margins)
    plot.y_axis(heights, notation.significant, y_title)
    tops = [floor + 0.24 * reach * p.sales / most for p in periods]
    plot.boxes([((i - 0.4, i + 0.4), (floor, top)) for i, top in enumerate(tops)], colours.grey)
    plot.label(sales, (last + 0.5, floor), (4, 6))
    lows = [max(p.low, heights[0]) for p in periods]
    plot.band(range(last + 1), lows, [p.high for p in periods], colours.accent)
    end = (last + 0.5, periods[-1].level)
    if median and raw:
        plot.lines([[(i, max(v, heights[0])) for i, v in raw]], colours.muted, 0.8, dashes=(3, 2))
        gap = plot.at(*raw[-1])[1] - plot.at(*end)[1]
        plot.label(median, end, (4, max(gap, LINE_HEIGHT) if gap > 0 else min(gap, -LINE_HEIGHT)))
    plot.lines([[(i, p.level) for i, p in enumerate(periods)]], colours.accent)
    plot.label(level, end, (4, 0), colour=colours.accent, bold=True)
    names = _dates(r.index)
    plot.x_axis(list(names), lambda i: names[int(i)], "")
    return plot


def _dates(moves: PriceIndex) -> dict[int, str]:
    """A few periods' names by position: years, if there are enough of them."""
    starts = [date.fromisoformat(p.start) for p in moves.periods]
    names = {i: str(d.year) for i, d in enumerate(starts) if d.month == 1 or moves.step == "year"}
    if len(names) < 3 and moves.step == "quarter":
        names = {i: f"Q{(d.month + 2) // 3} {d.year}" for i, d in enumerate(starts)}
    elif len(names) < 3 and moves.step == "month":
        names = {i: notation.short_day(str(d)).partition(" ")[2] for i, d in enumerate(starts)}
    return dict(list(names.items())[:: -(-len(names) // MOST_DATES)])


def _ratio_plot(r: Results, ratios: Sequence[float], y_title: str, bottom: float) -> Plot:
    heights = ticks(min(0.95, *ratios), max(1.05, *ratios))
    colours, x = palette(r.presentation.colour), (-0.7, len(ratios) - 0.3)
    plot = Plot((HALF, 120), x, (heights[0], heights[-1]), colours, Margins(bottom=bottom))
    plot.y_axis(heights, lambda ratio: f"{notation.significant(100 * ratio)}%", y_title)
    plot.lines([[(x[0], 1), (x[1], 1)]], colours.muted, 0.6)
    return plot


def deciles(r: Results, whose: str, *, x_title: str, y_title: str) -> Plot:
    """The median ratio in each tenth by value, of "ratios" or of "estimates"."""
    study: Ratios = getattr(r, whose)
    points = [(i, tenth.median_ratio) for i, tenth in enumerate(study.by_decile)]
    plot = _ratio_plot(r, [ratio for _, ratio in points], y_title, 28)
    plot.lines([points], plot.colours.accent)
    plot.dots(points, plot.colours.accent)
    prices = [notation.compact(tenth.median_price) for tenth in study.by_decile]
    currency = r.target.currency
    plot.x_axis([0, 3, 6, 9], lambda i: notation.in_currency(prices[int(i)], currency), x_title)
    return plot


def area_ratios(r: Results, whose: str, *, x_title: str, y_title: str) -> Plot:
    """Each area's median ratio in order, with the names of those that are flagged."""
    study: Ratios = getattr(r, whose)
    areas = study.by_area
    plot = _ratio_plot(r, [area.median_ratio for area in areas], y_title, 28)
    for flagged, colour, size in ((False, plot.colours.grey, 3), (True, plot.colours.accent, 5)):
        chosen = [(i, a.median_ratio) for i, a in enumerate(areas) if a.flagged == flagged]
        plot.dots(chosen, colour, size)
    for low in (True, False):
        side = [
            a for a in study.flagged_areas if (a.median_ratio < (study.usual_ratio or 1)) == low
        ]
        if side:
            names = ", ".join(notation.clipped(a.area, 14) for a in side[:3]) + "…" * bool(side[3:])
            at = ((max if low else min)(map(areas.index, side[:3])), side[0].median_ratio)
            align = "left" if low else "right"
            plot.label(names, at, (7 if low else -7, 0), align, plot.colours.ink, bold=True)
    plot.x_axis([], str, x_title)
    return plot


CHARTS: dict[str, Callable[..., Plot]] = {
    "area_ratios": area_ratios,
    "deciles": deciles,
    "index": index,
}
