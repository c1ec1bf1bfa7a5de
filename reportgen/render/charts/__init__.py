"""The charts, by the names that templates draw them under."""

from collections.abc import Callable

from reportgen.render.charts import curves, prices
from reportgen.render.charts.plot import Plot
from reportgen.render.templates import Templates
from reportgen.results import Overview, Results

CHARTS: dict[str, Callable[..., Plot]] = {
    "bars": prices.bars,
    "curve": curves.curve,
    "histogram": prices.histogram,
    "markets": prices.markets,
    "quotes": prices.quotes,
    "relationship": prices.relationship,
    "scatter": prices.scatter,
    "trend": prices.trend,
    "trials": prices.trials,
}


def email_png(results: Results | Overview) -> bytes:
    """The one chart of the mail, which `lead_chart.j2` chooses and words."""
    drawn: list[Plot] = []

    def chart(name: str, *arguments: object, alt: str, **words: object) -> str:
        drawn.append(CHARTS[name](results, *arguments, **words))
        return ""

    Templates(results).render("lead_chart.j2", chart=chart)
    return drawn[0].png()
