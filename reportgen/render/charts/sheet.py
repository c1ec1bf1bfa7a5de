"""The two small charts of a client's sheet."""

from collections.abc import Callable, Sequence

from reportgen.render import notation
from reportgen.render.charts.maps import draw_map
from reportgen.render.charts.plot import Margins, Plot, ticks
from reportgen.render.palette import palette
from reportgen.results import Results

# The width of a sheet's narrow column, in points.
SIDE = 164


def spot(r: Results, marker: tuple[float, float], legend: Sequence[str]) -> Plot:
    """The map of price levels, with the client on it."""
    assert r.geography is not None
    colours = palette(r.presentation.colour)
    return draw_map(r.geography, colours, "level", legend, size=(SIDE, 130), marker=marker)


def levels(r: Results) -> Plot:
    """The like-for-like change since the first period, in its band."""
    assert r.index is not None
    periods, colours = r.index.periods, palette(r.presentation.colour)
    changes, last = [p.level - 100 for p in periods], len(periods) - 1
    # A market that hardly moved must not look as if it had.
    low, high = min(changes) - 1, max(4, *changes) + 1
    heights = [height for height in ticks(low, high) if low <= height <= high]
    margins = Margins(left=26, right=2, top=4, bottom=13)
    plot = Plot((SIDE, 56), (0, last), (low, high), colours, margins)
    plot.y_axis(heights, lambda change: "+" * (change > 0) + f"{notation.significant(change)}%", "")
    lows, highs = [p.low - 100 for p in periods], [p.high - 100 for p in periods]
    plot.band(range(last + 1), lows, highs, colours.accent)
    plot.lines([list(enumerate(changes))], colours.accent)
    for place, align in ((0, "left"), (last, "right")):
        start = periods[place].start[: 4 if r.index.step == "year" else 7]
        plot.label(notation.day(start), (place, low), (0, -8), align)
    return plot


CHARTS: dict[str, Callable[..., Plot]] = {"levels": levels, "spot": spot}
