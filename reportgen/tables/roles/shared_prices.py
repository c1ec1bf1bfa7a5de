"""Find the rows that carry the price of a whole deal: a deed's parcels, or a block sold in bulk.

Rows also share a price by chance, or because like flats are offered alike. Those stay.
"""

from collections.abc import Sequence
from functools import reduce
from math import lgamma

import numpy as np
import pandas as pd
from msgspec import Struct

from reportgen.tables import headings
from reportgen.tables.cells import Cells, Floats, Indices, Mask
from reportgen.tables.roles.bearing import Bearing, rough_prices
from reportgen.tables.roles.exclusions import count_pairs
from reportgen.tables.values.columns import Column

# Items are unlike if one is this much larger than another.
UNLIKE = 1.25
# The rows of one deed have one price, but for a few slips.
ONE_PRICE = 0.9
# Equal prices are deals if they are this many times as frequent as chance makes them.
BEYOND_CHANCE = 5
# So many neighbouring dates show how often prices are equal by chance.
DATES_COMPARED = 8
HABIT_ROWS = 100_000
# A habit's prices are deals' if their logarithms typically exceed an item's worth by this much.
DEARER = 0.15


class _Sales(Struct, frozen=True, kw_only=True):
    """The usable rows. Each array has one entry for each of them."""

    rows: Indices
    prices: Floats
    price: Indices
    # Dates by rank, and 0 throughout where the table has none.
    day: Indices
    place: Indices
    # What tells a row from its copies, and the amount that tells large items from small.
    record: Indices
    size: Floats


def find_shared_prices(
    prices: Floats,
    rows: Indices,
    columns: Sequence[Column],
    *,
    days: Floats | None,
    ids: Sequence[Cells],
    records: Indices,
) -> Mask:
    """Which of all rows have a price that is a deal's. `ids` may hold the deals' numbers."""
    shared, bearing = np.zeros(len(prices), bool), Bearing.of(prices, rows)
    price = _ranks(prices[rows])
    if price.max() + 1 == len(rows):
        return shared
    places = [c for c in columns if c.kind == "place" and len(c.labels) <= len(rows) / 20]
    place = max(places, key=lambda column: len(column.labels), default=None)
    nothing = np.zeros(len(rows), np.int32)
    sales = _Sales(
        rows=rows,
        prices=prices[rows],
        price=price,
        day=nothing if days is None else _ranks(days[rows]) + 1,
        place=place.numbers(rows).astype(np.int32) + 1 if place else nothing,
        record=records[rows].astype(np.int32),
        size=_sizes(columns, bearing, rows),
    )
    deal = _joined(sales.day, price)
    found = _totals(sales, deal, _improbable(sales, deal), columns, bearing)
    for cells in ids:
        if (deed := _deeds(sales, cells, deal)) is not None:
            several = _distinct(deed, sales.record) > 1
            found |= _unlike(sales, deed) | _totals(sales, deed, several, columns, bearing)
    habitual = _habitual(sales, deal, ~found)
    # Without a size, "unlike" rooms or seats may be on one tariff, which is no dearer than others.
    sized = any(c.kind == "numeric" and headings.SIZE.within(c.name) for c in columns)
    if habitual.any() and (
        sized or np.median(_excess(sales, deal, habitual, columns, bearing)[0]) > DEARER
    ):
        found |= habitual
    shared[rows] = found
    return shared


def _ranks(values: Floats) -> Indices:
    return pd.factorize(values, sort=True)[0].astype(np.int32)


def _joined(one: Indices, other: Indices) -> Indices:
    pairs = one.astype(np.int64) * (int(other.max(initial=0)) + 1) + other
    return np.asarray(pd.factorize(pairs)[0], np.int32)


def _distinct(groups: Indices, values: Indices) -> Indices:
    """For each row, how many different values its group has."""
    several = np.flatnonzero(np.bincount(groups)[groups] > 1)
    size = int(values.max()) + 1
    pairs = pd.unique(groups[several].astype(np.int64) * size + values[several])
    counts: Indices = np.bincount(pairs // size, minlength=groups.max() + 1).clip(1)[groups]
    return counts


def _sizes(columns: Sequence[Column], bearing: Bearing, rows: Indices) -> Floats:
    amounts = [c for c in columns if c.kind == "numeric" and not headings.is_coordinate(c.name)]
    sizes = [c for c in amounts if headings.SIZE.within(c.name)]
    sizes = sizes or [c for c in amounts if len(c.lookup) > 20]
    if not sizes:
        return np.ones(len(rows))
    few = bearing.thinned(500)
    return max(sizes, key=lambda c: few.trend(c.numbers(few.rows))).numbers(rows)


def _unlike(sales: _Sales, groups: Indices) -> Mask:
    """Which rows are in a group whose items differ in size."""
    low, high = np.full(groups.max() + 1, np.inf), np.full(groups.max() + 1, -np.inf)
    known = np.flatnonzero(np.isfinite(sales.size))
    if not len(known):
        return np.zeros(len(groups), bool)
    np.minimum.at(low, groups[known], sales.size[known])
    np.maximum.at(high, groups[known], sales.size[known])
    # New cars with 5 and 12 km behind them are alike.
    quartiles = np.quantile(sales.size[known[:: len(known) // 5000 + 1]], [0.25, 0.75])
    result: Mask = ((high > UNLIKE * low) & (high - low > 0.1 * np.ptp(quartiles)))[groups]
    return result


def _deeds(sales: _Sales, cells: Cells, deal: Indices) -> Indices | None:
    """The rows grouped by this id, if rows that share it share their date and price too."""
    if cells.counts.max(initial=0) < 2:
        return None
    codes = cells.codes[sales.rows]
    deed = np.where(codes < 0, len(cells.distinct) + np.arange(len(codes)), codes)
    several = np.bincount(deed)[deed] > 1
    if not several.any() or (_distinct(deed, deal)[several] == 1).mean() < ONE_PRICE:
        return None
    return _joined(deed, deal)


def _improbable(sales: _Sales, deal: Indices) -> Mask:
    """Which rows share their price and date with more items than chance accounts for."""
    count, days, often = len(deal), np.bincount(sales.day), np.bincount(sales.price)
    rows = np.bincount(deal)[deal]
    # A total lies above most prices.
    at = np.flatnonzero((rows > 1) & (sales.prices > np.median(sales.prices[:: count // 5000 + 1])))
    same_day, price = days[sales.day[at]], sales.price[at]
    # Where there are hardly any other days, the neighbouring prices show what is usual.
    alone = same_day > count / 2
    around = np.convolve(often, np.ones(11), "full")[5:-5][price] - often[price]
    elsewhere = same_day * (often[price] - rows[at] + 0.5) / (count - same_day + 1)
    expected = np.where(alone, around / 10 + 0.1, elsewhere)
    possible = (rows[at] - 1 > 3 * expected) & ~(alone & _is_round(sales.prices[at]))
    at, expected = at[possible], expected[possible]
    found = np.zeros(count, bool)
    if len(at):
        others = _distinct(deal[at], sales.record[at]) - 1
        factorials = np.array([lgamma(n + 1) for n in range(others.max() + 1)])
        chance = np.exp(others * np.log(expected) - factorials[others])
        # A pair can never be rare enough, so it must also lie in one place.
        pair = (others == 1) & (_distinct(deal[at], sales.place[at]) == 1) & (chance < 0.005)
        found[at] = (chance * count < 0.05) | (pair & _unlike(sales, deal)[at])
    return found


def _is_round(prices: Floats) -> Mask:
    """Prices such as 450,000 and 19,990, which people choose again and again."""
    step = 10 ** (np.floor(np.log10(prices)) - 2)
    result: Mask = (prices % step == 0) | (-prices % (10 * step) <= step)
    return result


def _totals(
    sales: _Sales, groups: Indices, suspect: Mask, columns: Sequence[Column], bearing: Bearing
) -> Mask:
    """Which suspect rows have a price nearer to their group's worth than to their own."""
    found = np.zeros(len(groups), bool)
    if suspect.any():
        excess, items, noise = _excess(sales, groups, suspect, columns, bearing)
        found[suspect] = excess > np.maximum(0.6 * np.log(items), max(0.5, 2.5 * noise))
    return found


def _excess(
    sales: _Sales, groups: Indices, suspect: Mask, columns: Sequence[Column], bearing: Bearing
) -> tuple[Floats, Floats, float]:
    """Each suspect's log price over its group's mean worth; its group's size; the usual error."""
    honest = ~np.isin(bearing.rows, sales.rows[suspect])
    if honest.sum() >= 20:
        bearing = Bearing(bearing.rows[honest], bearing.logs[honest])
    fitted, own = rough_prices(bearing, columns, sales.rows[suspect])
    noise = 1.48 * float(np.median(np.abs(bearing.logs - fitted)))
    group = pd.factorize(groups[suspect])[0]
    items = np.bincount(group).astype(float)
    excess = np.log(sales.prices[suspect]) - np.log(np.bincount(group, np.exp(own)) / items)[group]
    return excess, items[group], noise


def _habitual(sales: _Sales, deal: Indices, rest: Mask) -> Mask:
    """Unlike items with one price, date and place, if the table has far too many for chance."""
    nothing, span = np.zeros(len(deal), bool), sales.day // DATES_COMPARED
    if not span.any():
        return nothing
    rest = rest & (sales.day > 0)
    # Some stretches of dates show a large table's habit as well as all do.
    some = np.flatnonzero(rest & (span % (len(deal) // HABIT_ROWS + 1) == 0))

    def pairs(*keys: Indices) -> float:
        return count_pairs(reduce(_joined, (key[some] for key in keys)))

    if (equal := pairs(deal)) < 10:
        return nothing
    chance = (pairs(span, sales.price) - equal + 1) / (pairs(span) - pairs(sales.day) + 1)
    # Prices in one place are closer to each other than those of the whole table.
    expected = chance * pairs(sales.day, sales.place) * (2 if sales.place.any() else 1)
    if pairs(deal, sales.place) <= BEYOND_CHANCE * expected + 10:
        return nothing
    local = _joined(deal, sales.place)
    rest = rest & _unlike(sales, local)
    return rest if len(pd.unique(local[rest])) >= 5 else nothing
