"""Whole numbers that measure nothing: ids, and the codes of places."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.tables import headings
from reportgen.tables.cells import Floats, Indices
from reportgen.tables.roles.bearing import Bearing, explained, rough_prices
from reportgen.tables.values.columns import Column

# Map coordinates in metres have seven digits, and few other amounts are exact to more.
LONG = 1e7
# A code has this many values at least, and this many rows for each.
FEWEST_CODES, ROWS_PER_CODE = 5, 8
PLAINLY_CODES = 15
# Places are compact if they account for this share of both coordinates.
COMPACT = 0.8


def is_measured(name: str) -> bool:
    """Whether a name says that its numbers are amounts."""
    kinds = (headings.SIZE, headings.MONEY, headings.QUANTITY, headings.ROOMS, headings.FLOOR)
    return any(kind.within(name) for kind in (*kinds, headings.YEAR, headings.MONTH, headings.AGE))


def id_likeness(column: Column, spread: float, bearing: Bearing) -> Literal["id", "maybe"] | None:
    """Whether numbers stand for something. `spread` is the distinct values for each row."""
    values = _whole(column, bearing.rows)
    if values is None:
        return None
    known = values[values > 0]
    if spread <= 0.25:
        # Ten digits that many rows share, and that say nothing of the price, as a telephone's.
        exact = len(known) > 0 and known.min() >= 100 * LONG and (known % 100 > 0).mean() > 0.8
        idle = exact and not explained(column.codes[bearing.rows], bearing.logs)
        return "id" if idle and not is_measured(column.name) else None
    if len(known) < 10 or np.median(known) < 1e4 or (known % 10 == 0).mean() > 0.5:
        return None
    if headings.SIZE.within(column.name) or headings.QUANTITY.within(column.name):
        return None
    money, long = headings.MONEY.within(column.name), np.median(known) >= LONG
    # Ids rise with time, and so a little with prices. An amount of money follows them closely.
    if bearing.trend(values) > (0 if money else 0.5):
        return None
    if money:
        return "id" if long and headings.NUMBER.within(column.name) else None
    if long or headings.NUMBER.within(column.name) or (np.diff(known) > 0).all():
        return "id"
    low, high = np.quantile(known, [0.01, 0.99], method="nearest")
    if len(f"{low:.0f}") != len(f"{high:.0f}") or bearing.trend(values) > 0.2:
        return None
    # Among so many amounts, some would be equal by chance.
    distinct = len(column.lookup) - 1
    if spread >= 1 and distinct**2 / (2 * (high - low + 1)) > 10:
        return "id"
    # Amounts thin out towards the top, or at both ends. Ids are spread evenly.
    quartiles = np.diff(np.quantile(known, [0.01, 0.25, 0.5, 0.75, 0.99]))
    return "maybe" if quartiles.max() < 1.6 * quartiles.min() or high < 1.2 * low else None


def find_codes(
    columns: Sequence[Column], coordinates: tuple[str, str] | None, bearing: Bearing
) -> dict[str, Literal["place", "category", "maybe"]]:
    """The columns of numbers whose order means nothing, with what they are as far as is clear."""
    found: dict[str, Literal["place", "category", "maybe"]] = {}
    axes = [c.numbers(bearing.rows) for c in columns if c.name in (coordinates or ())]
    for column in columns:
        name = column.name
        placed = headings.LOCATION.covers(name) or headings.shortens_a_place(name)
        sort = headings.SORT.within(name) or headings.NUMBER.within(name)
        if (is_measured(name) and not placed) or (values := _whole(column, bearing.rows)) is None:
            continue
        labels, codes = pd.factorize(values, sort=True)
        if not FEWEST_CODES <= len(codes) <= len(values) / ROWS_PER_CODE or _are_years(codes):
            continue
        compact = bool(axes) and min(explained(labels, axis) for axis in axes) > COMPACT
        if placed and compact:
            found[name] = "place"
        elif placed or sort or compact or (_look_like_codes(codes) and not _is_tally(labels)):
            others = [c for c in columns if c is not column and c.name not in (coordinates or ())]
            rest = bearing.logs - rough_prices(bearing, others, bearing.rows[:0])[0]
            jagged = _is_jagged(labels, rest) and bearing.trend(values) < 0.3
            # Districts are often numbered from the centre outwards, which smooths their prices.
            numbered = _look_like_codes(codes) and explained(labels, rest)
            if placed and not headings.SIZE.within(name) and (jagged or numbered):
                found[name] = "place"
            elif jagged:
                # So many exact numbers of one length, in no order of price, count nothing.
                plain = len(codes) >= PLAINLY_CODES and codes[0] >= 1000 and (codes % 5).any()
                found[name] = "category" if sort or plain else "maybe"
    return found


def _whole(column: Column, rows: Indices) -> Floats | None:
    if column.kind != "numeric" or (column.measure and column.measure.unit):
        return None
    values = column.numbers(rows)
    known = values[np.isfinite(values)]
    return values if len(known) and known.min() >= 0 and not (known % 1).any() else None


def _are_years(codes: Floats) -> bool:
    return bool(((codes > 1800) & (codes < 2100)).mean() > 0.8)


def _is_tally(labels: Indices) -> bool:
    """A count of rare events thins out from its lowest value on, as codes do not."""
    counts = np.bincount(labels[labels >= 0])[:FEWEST_CODES]
    return bool((counts[1:] < 0.7 * counts[:-1]).all())


def _look_like_codes(codes: Floats) -> bool:
    """Codes count up from the start, or have several digits and all about as many."""
    counted = len(codes) >= 8 and codes[0] <= 1 and len(codes) > 0.7 * codes[-1]
    # Five digits may have lost a zero in front.
    reach = 100 if 1e4 < codes[-1] < 1e5 and len(codes) >= PLAINLY_CODES else 10
    return bool(counted or (codes[0] >= 100 and 1000 <= codes[-1] < reach * codes[0]))


def _is_jagged(labels: Indices, values: Floats) -> bool:
    """Whether labels bear on the values, but tell nothing of those of the labels next in order."""
    if not explained(labels, values):
        return False
    known = labels >= 0
    counts = np.bincount(labels[known])
    means = (np.bincount(labels[known], values[known]) / counts)[counts >= 5]
    counts = counts[counts >= 5]
    if len(means) < FEWEST_CODES:
        return False
    # Without any order, the step to a neighbour has twice the variance of the means themselves.
    weights = 1 / (1 / counts[1:] + 1 / counts[:-1])
    steps = np.average(np.diff(means) ** 2, weights=weights)
    noise = values[known].var() * (1 - explained(labels, values)) / weights.mean()
    spread = np.average((means - np.average(means, weights=counts)) ** 2, weights=counts)
    return bool(steps > spread and steps > 2 * noise)
