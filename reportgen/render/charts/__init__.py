"""The charts, by the names that templates draw them under."""

from collections.abc import Callable

from reportgen.render.charts import curves, maps, market, money
from reportgen.render.charts.plot import Plot
from reportgen.render.templates import Templates
from reportgen.results import Overview, Results

CHARTS: dict[str, Callable[..., Plot]] = {
    "bars": money.bars,
    "curve": curves.curve,
    "histogram": money.histogram,
    "markets": money.markets,
    "relationship": money.relationship,
    "scatter": money.scatter,
    "trend": money.trend,
    "trials": money.trials,
    **maps.CHARTS,
    **market.CHARTS,
}


def email_png(results: Results | Overview) -> bytes:
    """The one chart of the mail, which `lead_chart.j2` chooses and words."""
    drawn: list[Plot] = []

    def chart(name: str, *arguments: object, alt: str, **words: object) -> str:
        drawn.append(CHARTS[name](results, *arguments, **words))
        return ""

    Templates(results).render("lead_chart.j2", chart=chart)
    return drawn[0].png()
