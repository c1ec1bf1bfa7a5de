"""From several cut-off dates, fit on the past and price the months that follow."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.evaluation.coverage import Ranged
from reportgen.analysis.evaluation.metrics import percentage_errors
from reportgen.analysis.evidence import Priced
from reportgen.pricing.attempts import Attempt
from reportgen.pricing.market import HORIZON, TESTED_SHARE
from reportgen.pricing.periods import MONTH, month_of, spelled, start_of
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Floats, Index, Mask, Rows, count_of, pick
from reportgen.pricing.splits import Split
from reportgen.results.index import Backtest, Cut, Horizon

# A thin table gets more cuts, until it has this many later sales.
CUTS, MOST_CUTS, ENOUGH_SALES = 3, 6, 400
FEWEST_SALES = 50
# From less of the table than this, a fit says little about one from all of it.
LEAST_PAST = 0.35


def horizon_of(rows: Rows) -> int:
    """The months that are priced from each cut: whole periods of the index."""
    step, span = rows.layout.months, (np.nanmax(rows.days) - np.nanmin(rows.days)) / MONTH
    return step * max(1, int(min(HORIZON, TESTED_SHARE * span + 0.5)) // step)


def cuts(rows: Rows) -> list[Split]:
    """The splits, earliest first. An item that the past holds is not priced again."""
    if not (step := rows.layout.months):
        return []
    days, months = rows.days, horizon_of(rows)
    # A last period that has barely begun goes with the one before.
    end = (month_of(np.nanmax(days, keepdims=True) - step * MONTH / 4) // step + 1) * step
    edges = np.append(np.inf, start_of(end - months * np.arange(1, MOST_CUTS + 1)))
    splits: list[Split] = []
    for until, since in pairwise(edges):
        past, later = np.flatnonzero(days < since), np.flatnonzero((days >= since) & (days < until))
        enough = len(splits) >= CUTS and sum(len(split.test) for split in splits) >= ENOUGH_SALES
        if enough or len(past) < max(FEWEST_SALES, LEAST_PAST * len(rows)):
            break
        later = later[~np.isin(rows.groups[later], rows.groups[past])]
        splits[:0] = [Split(past, later)] * bool(later.size)
    tested = sum(count_of(rows.groups[split.test]) for split in splits)
    return splits if tested >= FEWEST_SALES else []


def backtest(
    rows: Rows, attempts: Sequence[Attempt], ranges: Ranges, known: Floats
) -> tuple[Backtest, Ranges, Ranged]:
    """The figures, the ranges that hold later sales, and each cut's sales with their ranges.

    `known` has the size of each row whose error shaped `ranges`, and NaN for the others. A cut's
    ranges are calibrated on the other cuts.
    """
    later = Priced.of(attempts)
    index, prices = later.index, later.prices
    which = np.repeat(np.arange(len(attempts)), [len(attempt.split.test) for attempt in attempts])
    actual, days, groups = rows.y[index], rows.days[index], rows.groups[index]
    sizes = ranges.sizes(pick(rows.plain().x, index), prices)
    sizes = np.where(np.isnan(known[index]), sizes, known[index])
    flat, ahead, starts = prices.copy(), np.zeros(len(index), np.intp), []
    for number, attempt in enumerate(attempts):
        own, market, step = which == number, attempt.pricer.basis.market, rows.layout.months
        assert market is not None
        # What allows for days that are not tested has no part in the test.
        unsure = replace(market, turning=0).variance(days[own]) + attempt.doubts
        sizes[own] = np.sqrt(sizes[own] ** 2 + unsure)
        flat[own] /= np.exp(market.level(days[own]))
        starts.append(month_of(days[own]).min(keepdims=True) // step * step)
        ahead[own] = ((month_of(days[own]) - starts[-1]) // step + 1) * step
    ahead = np.minimum(ahead, horizon_of(rows))
    scores = np.log(actual / prices) / sizes
    parts = []
    for own in (which == number for number in range(len(attempts))):
        enough = np.count_nonzero(~own) >= FEWEST_SALES
        others = ranges.calibrated(scores[~own], groups[~own]) if enough else ranges
        parts.append(Ranged.of(actual[own], prices[own], groups[own], sizes[own], others))
    ranged = Ranged.joined(parts)

    def figures(chosen: Mask | Index) -> dict[str, Any]:
        return {
            "rows": len(actual[chosen]),
            "mdape": float(np.median(percentage_errors(actual, prices)[chosen])),
            "bias": float(np.median((prices / actual)[chosen]) - 1),
            "coverage": float(ranged.inside[chosen].mean()),
        }

    summary = Backtest(
        months=horizon_of(rows),
        flat_mdape=float(np.median(percentage_errors(actual, flat))),
        cuts=tuple(
            Cut(since=spelled(start_of(start)[0]) or "", **figures(which == number))
            for number, start in enumerate(starts)
        ),
        horizons=tuple(Horizon(months=m, **figures(ahead == m)) for m in np.unique(ahead).tolist()),
        **figures(np.arange(len(index))),
    )
    return summary, ranges.for_later(scores, groups), ranged
