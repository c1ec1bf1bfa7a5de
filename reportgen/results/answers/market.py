"""How the market moved, and how far its places lie apart."""

from reportgen.results.answers.choice import first
from reportgen.results.answers.record import Gap, MarketState, Moved
from reportgen.results.index import PriceIndex
from reportgen.results.models import Span
from reportgen.results.report import Results

# A market is flat if no larger move than this is likely, either way.
FLAT = 0.03
# A move under this is none to speak of.
STILL = 0.0005
# The plain median is worth drawing if it leaves the index's band in this share of the periods.
STRAYS = 0.25
_PERIODS_A_YEAR = {"month": 12, "quarter": 4, "year": 1}


def judge_market(r: Results) -> MarketState:
    """Answer from the index, the areas and the map."""
    index, ranked = r.index, r.areas.ranked if r.areas and r.areas.differ else ()
    yearly = index and len(index.periods) > _PERIODS_A_YEAR[index.step] + 1
    carried = r.valuation.change if r.valuation else 0
    # The surest examples, since a small area may top the list by luck.
    top = max(ranked, key=lambda area: area.low, default=None)
    bottom = min(ranked, key=lambda area: area.high, default=None)
    breaks = r.geography.level_breaks if r.geography else ()
    return MarketState(
        outlook=first(("year", yearly), ("span", index), otherwise=None),
        moved=_moved(index.annual_change_span if yearly else index.change_span) if index else None,
        moved_in_all=_moved(index.change_span) if index else None,
        median_strays=bool(index and _strays(index)),
        carried=first(("higher", carried >= STILL), ("lower", carried <= -STILL), otherwise="same"),
        dearest=top,
        cheapest=bottom,
        areas_gap=_gap(top.level / bottom.level) if top and bottom else None,
        map=first(
            ("chance", not r.geography.differ),
            ("two_shades", len(breaks) == 1),
            otherwise=_gap(breaks[-1] / breaks[0]),
        )
        if r.geography and breaks
        else None,
    )


def _moved(span: Span) -> Moved:
    return first(
        ("rose", span.low > 0),
        ("fell", span.high < 0),
        ("flat", max(-span.low, span.high) <= FLAT),
        otherwise="unclear",
    )


def _gap(ratio: float) -> Gap:
    return "times" if ratio >= 2 else "share"


def scaled_medians(index: PriceIndex) -> dict[int, float]:
    """The plain medians by period, at the index's average level.

    Set to 100 in the first period, they would all carry that one period's luck.
    """
    known = [(i, p, p.median_price) for i, p in enumerate(index.periods) if p.median_price]
    levels = sum(p.sales * p.level for _, p, _ in known)
    medians = sum(p.sales * median for _, p, median in known)
    return {i: median * levels / medians for i, _, median in known}


def _strays(index: PriceIndex) -> bool:
    medians, periods = scaled_medians(index), index.periods
    outside = sum(not periods[i].low <= value <= periods[i].high for i, value in medians.items())
    return outside > STRAYS * len(medians)
