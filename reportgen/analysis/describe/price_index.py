"""The pricer's market as a published index, and the valuation date against it."""

from typing import Literal

import numpy as np

from reportgen.pricing.basis import Basis
from reportgen.pricing.market import AHEAD, Market
from reportgen.pricing.periods import MONTH, STEPS, month_of, periods_of, spelled, start_of
from reportgen.pricing.rows import Floats
from reportgen.results.index import YEAR, Period, PriceIndex, Untested, Valuation
from reportgen.results.models import Span

Z = 1.96


def describe_index(basis: Basis, days: Floats, prices: Floats) -> PriceIndex | None:
    """The level of each period, with the sales and the median price of all rows in it."""
    market, covariance, months = basis.market, basis.covariance, basis.layout.months
    if market is None or covariance is None:
        return None
    count = len(market.days) - AHEAD - 1
    middles, levels = market.days[:count], market.levels[:count] - market.levels[0]
    starts = month_of(middles) // months * months
    periods, first = periods_of(days, months)
    order = np.argsort(periods, kind="stable")
    numbers = (starts - first) // months + 1
    lows, highs = (np.searchsorted(periods[order], numbers, side) for side in ("left", "right"))
    margins = Z * np.sqrt(market.variances[:count])

    def move(since: float, power: float = 1) -> tuple[float, Span]:
        weights = np.eye(count)[-1] - [np.interp(since, middles, row) for row in np.eye(count)]
        size = weights @ levels
        margin = Z * np.sqrt(max(0, weights @ covariance[:count, :count] @ weights))
        change, low, high = np.expm1(power * (size + np.array([0, -margin, margin]))).tolist()
        return change, Span(low=low, high=high)

    year = min(YEAR, middles[-1] - middles[0])
    annual, whole = move(middles[-1] - year, YEAR / year), move(middles[0])
    return PriceIndex(
        step=STEPS[months],
        periods=tuple(
            Period(
                start=spelled(start) or "",
                level=float(100 * np.exp(level)),
                low=float(100 * np.exp(level - margin)),
                high=float(100 * np.exp(level + margin)),
                sales=int(high - low),
                median_price=float(np.median(prices[order[low:high]])) if high > low else None,
            )
            for start, level, margin, low, high in zip(
                start_of(starts), levels, margins, lows, highs, strict=True
            )
        ),
        annual_change=annual[0],
        annual_change_span=annual[1],
        change=whole[0],
        change_span=whole[1],
    )


def describe_valuation(
    market: Market, as_of: float | None, days: Floats, untested: Untested | None
) -> Valuation:
    """How prices get from the table's end to the valuation date."""
    day, last = market.end if as_of is None else as_of, market.days[-1]
    ahead = max(0.0, day - market.end)
    moved: Literal["index", "carried"] = "index" if market.guided else "carried"
    return Valuation(
        given=as_of is not None,
        carry="within" if not ahead else "flat" if last <= market.end else moved,
        months_ahead=ahead / MONTH,
        change=float(np.expm1(market.level(np.array([day]))[0])),
        held_from=spelled(last) if market.end < last < day else None,
        later_sales=int((days > day).sum()),
        untested=untested,
    )
