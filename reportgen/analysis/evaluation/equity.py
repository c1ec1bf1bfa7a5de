"""Whether some areas, or cheap or dear items, are valued unlike the rest."""

from collections.abc import Sequence
from math import log
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.analysis.describe.strata import (
    FEWEST_ITEMS,
    Labels,
    Levels,
    levels,
    medians,
    some_items,
)
from reportgen.pricing.rows import Floats, Index, middle
from reportgen.results.ratios import AreaRatios, DecileRatios, Equity, Ratios, Tilt
from reportgen.tables.table import Table

# The IAAO's standard wants each stratum's level within 5% of the whole's.
OUT_OF_LINE = 0.05
# The share of sound valuations in which chance may flag any area; likewise any tenth.
FALSE_ALARMS = 0.05
# Gaps between the median ratios of the cheapest and the dearest tenth.
SLIGHT_TILT, SERIOUS_TILT = log(1.05), log(1.10)
# A median is about this much noisier than a mean.
MEDIAN_NOISE = 1.25
TENTHS = 10
MOST_AREAS, RERANKED_ROWS = 200, 15_000


def with_equity[Studied: Ratios](
    study: Studied, table: Table, areas: Labels | None, rows: Index, estimates: Floats
) -> Studied:
    """The study with its figures by value and by area, from the estimates for these rows."""
    rows, estimates = rows[estimates > 0], estimates[estimates > 0]
    if not len(rows):
        return study
    actual, items = table.prices[rows], table.items[rows]
    logs = np.log(estimates / actual)
    whole = levels(logs, np.zeros(len(rows), dtype=np.intp), 1, items)
    level = float(middle(estimates / actual))
    study = replace(study, level=level, level_noise=MEDIAN_NOISE * float(whole.noise[0]))
    if whole.items[0] >= TENTHS * FEWEST_ITEMS:
        study = _by_decile(study, actual, estimates, logs, items)
    if areas is None:
        return study
    codes, count = areas.codes[rows], len(areas.names) + 1
    found = levels(logs, codes, count, items)
    tested = [
        code
        for code in np.argsort(found.median[:-1], kind="stable")
        if found.items[code] >= FEWEST_ITEMS and table.shows(areas.column, areas.names[code])
    ]
    if len(tested) < 2:
        return study
    usual, flags = stand_apart(found.take(np.array(tested)))
    figures, half = _figures(actual, estimates, codes, count), MOST_AREAS // 2
    ends = {*tested[:half], *tested[-half:]}
    by_area = tuple(
        AreaRatios(area=areas.names[code], flagged=flagged, **figures[code])
        for code, flagged in zip(tested, flags.tolist(), strict=True)
        if flagged or code in ends
    )
    return replace(
        study,
        area_column=areas.column,
        by_area=by_area,
        areas_tested=len(tested),
        usual_ratio=usual,
    )


def across_markets(studies: Sequence[Ratios | None]) -> list[Equity | None]:
    """Each market's equity in brief. Here the markets are the areas, held against each other."""
    known = {i: study for i, study in enumerate(studies) if study and study.level}
    lines: list[Equity | None] = [None] * len(studies)
    if not known:
        return lines
    logs = np.log([study.level or 1 for study in known.values()])
    noise = np.array([study.level_noise for study in known.values()])
    rows = np.array([study.rows for study in known.values()])
    flags = stand_apart(Levels(logs, noise, logs, rows, rows))[1] & (rows >= FEWEST_ITEMS)
    for (i, study), flagged in zip(known.items(), flags.tolist(), strict=True):
        lines[i] = Equity(
            median_ratio=study.level or 1,
            flagged=flagged,
            tilt=study.tilt,
            flagged_areas=tuple(area.area for area in study.flagged_areas),
        )
    return lines


def stand_apart(found: Levels) -> tuple[float, NDArray[np.bool_]]:
    """The middle group's median ratio, and the groups whose log ratios are out of line with it.

    The middle group is the yardstick because a few odd groups would drag an overall median along.
    """
    order = np.argsort(found.median, kind="stable")
    usual = order[np.searchsorted(np.cumsum(found.rows[order]), found.rows.sum() / 2)]
    margin = found.widened(found.noise[usual] ** 2).margin(FALSE_ALARMS / len(order))
    sure = np.abs(found.level - found.level[usual]) > margin
    large = np.abs(np.expm1(found.median - found.median[usual])) > OUT_OF_LINE
    return float(np.exp(found.median[usual])), sure & large


def _by_decile[Studied: Ratios](
    study: Studied, actual: Floats, estimates: Floats, logs: Floats, items: Index
) -> Studied:
    """Rank on the mean of price and estimate, as PRB does.

    Ranked on price, noise alone makes the cheap look over-valued; on the estimate, under-valued;
    and on their mean, either, by less. So only what shows under all three rankings is sure.
    """
    codes = _tenths(estimates / (study.level or 1) + actual)
    if not np.bincount(codes, minlength=TENTHS).all():
        return study
    found = levels(logs, codes, TENTHS, items)
    some = some_items(items, RERANKED_ROWS)
    others = [
        levels(logs[some], _tenths(values[some]), TENTHS, items[some])
        for values in (actual, estimates)
    ]
    usual, flags = stand_apart(found)
    side = np.sign(found.median - log(usual))
    for other in others:
        flags &= side * (other.level - np.nanmedian(other.level)) > other.margin(
            FALSE_ALARMS / TENTHS
        )
    figures, prices = _figures(actual, estimates, codes, TENTHS), medians(actual, codes, TENTHS)
    by_decile = tuple(
        DecileRatios(decile=i + 1, median_price=float(prices[i]), flagged=flagged, **figures[i])
        for i, flagged in enumerate(flags.tolist())
    )
    return replace(study, by_decile=by_decile, tilt=_tilt(found, others))


def _tenths(values: Floats) -> Index:
    """Equal values share a tenth, so a tenth can be empty."""
    ranked = np.sort(values)
    return np.searchsorted(ranked[len(values) * np.arange(1, TENTHS) // TENTHS], values, "right")


def _tilt(found: Levels, others: list[Levels]) -> Tilt:
    gap = float(found.median[0] - found.median[-1])

    def beyond_noise(ranking: Levels) -> bool:
        ends = np.flatnonzero(ranking.rows)[[0, -1]]
        cheap, dear = ranking.level[ends]
        return bool(np.sign(gap) * (cheap - dear) > np.hypot(*ranking.margin()[ends]))

    if abs(gap) < SLIGHT_TILT or not beyond_noise(found):
        most = abs(gap) + np.hypot(*found.margin()[[0, -1]])
        return "even" if most < SERIOUS_TILT else "unclear"
    if not all(map(beyond_noise, others)):
        return "scatter" if abs(gap) > SERIOUS_TILT else "even"
    return "serious" if abs(gap) > SERIOUS_TILT else "slight"


def _figures(actual: Floats, estimates: Floats, codes: Index, count: int) -> list[dict[str, Any]]:
    """Each group's rows, median ratio, COD and PRD."""
    ratios, rows = estimates / actual, np.bincount(codes, minlength=count)
    median = medians(ratios, codes, count)
    strays, summed, prices, values = (
        np.bincount(codes, addends, count) / np.maximum(rows, 1)
        for addends in (np.abs(ratios / median[codes] - 1), ratios, actual, estimates)
    )
    prd = summed * prices / np.where(rows, values, 1)
    columns = (column.tolist() for column in (rows, median, 100 * strays, prd))
    names = ("rows", "median_ratio", "cod", "prd")
    return [dict(zip(names, line, strict=True)) for line in zip(*columns, strict=True)]
