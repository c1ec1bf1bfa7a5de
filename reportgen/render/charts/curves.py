"""The learning and complexity curves."""

from collections.abc import Sequence

from reportgen.render import notation
from reportgen.render.charts.plot import HALF, WIDE, Margins, Plot, text_width, ticks
from reportgen.render.palette import palette
from reportgen.results import Results
from reportgen.results.tree import Curve

# Two labels closer than this, in R², would print over each other.
LABEL_GAP = 0.11


def curve(
    r: Results,
    shown: Curve,
    *,
    x_title: str,
    y_title: str,
    training: str,
    validation: str,
    marks: Sequence[tuple[int, str]] = (),
) -> Plot:
    """Training and validation R² with their spread. With `marks` it is the wide chart by depth."""
    colours, steps = palette(r.presentation.colour), shown.steps
    # One scale for all curves, so that they can be compared by eye.
    every = (*r.tree.learning_curves, r.tree.complexity_curve)
    if min(other.validation[-1] for other in every) < 0.05:
        heights = [-0.5, 0, 0.5, 1]
    elif min(min(other.validation) for other in every) > 0.52:
        heights = [0.5, 0.6, 0.7, 0.8, 0.9, 1]
    else:
        heights = [0, 0.25, 0.5, 0.75, 1]
    floor = heights[0]
    margins = Margins(left=26, right=max(map(text_width, (training, validation))) + 8)
    x = (0.7, steps[-1]) if marks else (0, steps[-1])
    plot = Plot((WIDE, 135) if marks else (HALF, 134), x, (floor, 1), colours, margins)
    plot.y_axis(heights, notation.percent, y_title)
    for place, (depth, name) in enumerate(marks):
        plot.lines([[(depth, floor), (depth, 1)]], colours.ink, 0.6, dashes=(2, 3))
        side = ((4, 10), "left") if place == 0 else ((-4, 21), "right")
        plot.label(name, (depth, floor), *side, colour=colours.ink, bold=place == 0)
    ends = [max(floor, shown.training[-1]), max(floor, shown.validation[-1])]
    push = max(0, LABEL_GAP * (1 - floor) - (ends[0] - ends[1]))
    upper = min(1, ends[0] + push / 2)
    for name, means, spreads, colour, height, dashes in (
        (training, shown.training, shown.training_spread, colours.muted, upper, (3, 1.5)),
        (
            validation,
            shown.validation,
            shown.validation_spread,
            colours.accent,
            ends[1] - (push - (upper - ends[0])),
            (),
        ),
    ):
        pairs = list(zip(means, spreads, strict=True))
        plot.band(steps, [m - s for m, s in pairs], [m + s for m, s in pairs], colour)
        line = list(zip(steps, means, strict=True))
        plot.lines([line], colour, 1.2 if dashes else 1.7, dashes=dashes)
        plot.label(name, (steps[-1], height), (5, 0), colour=colour, bold=not dashes)
    by_depth = [float(step) for step in steps[:: len(steps) // 17 + 1]]
    plot.x_axis(by_depth if marks else ticks(0, steps[-1], whole=True), notation.compact, x_title)
    return plot
