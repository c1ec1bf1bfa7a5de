"""Harder tests than a random split: later dates, unseen areas, and each category on its own."""

import numpy as np

from reportgen.analysis.evaluation.metrics import percentage_errors
from reportgen.analysis.evidence import Priced
from reportgen.pricing.rows import Index, Rows, count_of, firsts
from reportgen.pricing.splits import Split, sample
from reportgen.results.models import USABLE_ERROR, Segment, StressTest
from reportgen.tables.table import Table

HELD_SHARE = 0.2
# Fewer rows than this on either side prove nothing.
FEWEST_ROWS = 20
FEWEST_AREAS = 3
# Later rows are always a little harder, and unseen areas clearly so.
FORWARD_RATIO, AREA_RATIO = 1.2, 1.5
# A segment is weak at this multiple of the others' median error, unless it is still usable.
WEAK_SEGMENT = 1.75


def later_split(rows: Rows) -> list[Split]:
    """The past against the latest fifth, where the dates allow no back-test."""
    dates = rows.days
    known = np.unique(dates[~np.isnan(dates)], return_counts=True)
    if len(known[0]) < 2:
        return []
    later = 1 - np.cumsum(known[1])[:-1] / known[1].sum()
    since = known[0][1 + np.abs(later - HELD_SHARE).argmin()]
    return _telling(rows, Split(np.flatnonzero(dates < since), np.flatnonzero(dates >= since)))


def area_split(rows: Rows, table: Table, *, most: int) -> tuple[str | None, list[Split]]:
    """The column of areas, and a split that holds whole areas out: about a fifth of the rows.

    It learns from `most` rows, as do the folds whose errors it is set against.
    """
    column, areas = _areas(rows, table)
    counts = np.bincount(areas[areas >= 0])
    if np.count_nonzero(counts) < FEWEST_AREAS:
        return None, []
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts))
    order = order[counts[order] <= len(rows) / 2]
    held = order[: np.searchsorted(np.cumsum(counts[order]), HELD_SHARE * len(rows)) + 1]
    is_held = np.isin(areas, held)
    return column, [
        Split(train[sample(rows.groups[train], most=most, seed=0)], test)
        for train, test in _telling(rows, Split(np.flatnonzero(~is_held), np.flatnonzero(is_held)))
    ]


def _telling(rows: Rows, split: Split) -> list[Split]:
    train, test = (count_of(rows.groups[part]) for part in split)
    return [split] if train >= test >= FEWEST_ROWS else []


def _areas(rows: Rows, table: Table) -> tuple[str | None, Index]:
    """Each row's area, or -1: from the place column with the most even spread, or a map grid."""
    best: tuple[float, str | None, Index] = 0.0, None, np.full(len(rows), -1)
    for column, name in enumerate(rows.layout.names):
        if table.kinds[name] == "place":
            codes, gap = rows.x[:, column].astype(np.intp), len(rows.layout.levels[column] or ())
            counts = np.bincount(codes, minlength=gap + 1)[:gap]
            # An area of a few rows is a street, and holding it out tests nothing.
            sizeable = counts[counts >= FEWEST_ROWS / 2] / len(rows)
            spread = float(-(sizeable * np.log(sizeable)).sum())
            if len(sizeable) >= FEWEST_AREAS and spread > best[0]:
                best = spread, name, np.where(codes == gap, -1, codes)
    if best[1] is not None or rows.layout.coordinates is None:
        return best[1:]
    places = rows.x[:, rows.layout.coordinates]
    known = ~np.isnan(places).any(axis=1)
    if known.any():
        cuts = np.quantile(places[known], [0.2, 0.4, 0.6, 0.8], axis=0)
        north, east = (np.searchsorted(cuts[:, i], places[known, i]) for i in (0, 1))
        best[2][known] = 5 * north + east
    return best[1:]


def stress_test(
    rows: Rows, hard: Priced, usual: Priced, limit: float, *, column: str | None, since: str | None
) -> StressTest:
    """Set the prices of a hard test against those of the usual one."""
    test = count_of(rows.groups[hard.index])
    prices = np.full(len(rows), np.nan)
    prices[hard.index] = hard.prices
    # Compare on the same rows where there are enough, so that hard rows are not taken for drift.
    shared = np.isin(usual.index, hard.index)
    paired = count_of(rows.groups[usual.index[shared]]) >= FEWEST_ROWS
    if paired:
        usual = Priced(usual.index[shared], usual.prices[shared])
    index = usual.index if paired else hard.index
    actual, stressed = rows.y[index], prices[index]
    now, then = (
        np.abs(np.log(stressed / actual)),
        np.abs(np.log(usual.prices / rows.y[usual.index])),
    )
    distinct = count_of(rows.groups[usual.index])
    variance = (now - then).var() / distinct if paired else now.var() / test + then.var() / distinct
    error = float(np.median(percentage_errors(actual, stressed)))
    usual_error = float(np.median(percentage_errors(rows.y[usual.index], usual.prices)))
    ratio = error / max(usual_error, 1e-4)
    # Three standard errors, since the luck of the one refit is not in the variance.
    beyond_noise = bool(now.mean() - then.mean() > 3 * variance**0.5)
    return StressTest(
        column=column,
        since=since,
        rows=len(actual),
        mae=float(np.abs(stressed - actual).mean()),
        mdape=error,
        usual_mdape=usual_error,
        drift=float(np.median(stressed / actual) - 1),
        ratio=ratio,
        limit=limit,
        beyond_noise=beyond_noise,
        failed=beyond_noise and ratio > limit,
    )


def weak_segments(rows: Rows, table: Table, usual: Priced) -> tuple[Segment, ...] | None:
    """Categories priced much worse than the rest, worst first; null if none could be judged."""
    first = firsts(rows.groups[usual.index])
    index = usual.index[first]
    errors = percentage_errors(rows.y[index], usual.prices[first])
    order = np.argsort(errors, kind="stable")
    index, errors = index[order], errors[order]
    found, judged = [], False
    for column, name in enumerate(rows.layout.names):
        levels = ("no", "yes") if table.kinds[name] == "flag" else rows.layout.levels[column]
        if levels is None:
            continue
        codes = np.nan_to_num(rows.x[index, column], nan=len(levels)).astype(np.intp)
        counts = np.bincount(codes, minlength=len(levels))[: len(levels)]
        sizeable = (counts >= max(30, 0.02 * len(index))) & (counts <= len(index) - 30)
        for code in np.flatnonzero(sizeable):
            if table.kinds[name] != "flag" and not table.shows(name, levels[code]):
                continue
            judged, own = True, errors[codes == code]
            error, others = float(np.median(own)), float(np.median(errors[codes != code]))
            # The median's lower bound at three standard errors, since many segments are tried.
            surely = own[max(0, int(len(own) / 2 - 1.5 * len(own) ** 0.5))]
            if error > max(USABLE_ERROR, WEAK_SEGMENT * others) and surely > 1.4 * others:
                found.append(
                    Segment(
                        column=name,
                        value=levels[code],
                        rows=len(own),
                        mdape=error,
                        usual_mdape=others,
                    )
                )
    return tuple(sorted(found, key=lambda segment: -segment.mdape)[:10]) if judged else None
