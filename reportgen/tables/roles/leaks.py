"""Find the columns that were worked out from the price.

A leak obeys an equation, up to rounding, in most rows. A strong honest predictor never does,
so nothing here goes by correlation alone.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from reportgen.results.data import Excluded
from reportgen.tables import headings
from reportgen.tables.cells import Floats, Indices, Mask
from reportgen.tables.names import words
from reportgen.tables.roles.bearing import drawn
from reportgen.tables.values.columns import Column
from reportgen.tables.values.prices import header_currency

SAMPLE_ROWS = 1000
# Fewer rows, or fewer different prices, can obey an equation by chance.
MIN_ROWS, MIN_PRICES = 20, 10
# How close, in what share of the rows: rounded nearly everywhere, or exact in half.
FITS = ((0.01, 0.85), (0.0005, 0.5))
# The most terms that a total is taken apart into, as in rent, charges, tax and insurance.
MAX_TERMS = 5
MAX_RATES = 12
MAX_DATES = 3
# Columns of money that are tried in pairs.
MAX_AMOUNTS = 30
# So many amounts are tried as the base of a discount, if their logs are this near the price's.
MAX_BASES, MAX_ADJUSTMENT = 3, 1.5
# A commission or a premium is charged on the price even if its rate varies by this much.
CHARGE_SLACK = 0.15


def find_leaks(
    prices: Floats,
    rows: Indices,
    columns: Sequence[Column],
    *,
    target: str,
    aids: Sequence[Column] = (),
) -> list[Excluded]:
    """The leaks among `columns`. `aids` may complete an equation, and are never named as leaks."""
    every, rows = rows, drawn(rows, SAMPLE_ROWS)
    price = prices[rows]
    in_time = [rows[np.argsort(c.numbers(rows))] for c in columns if c.kind == "date"][:MAX_DATES]
    leaks = [
        Excluded(name=c.name, reason="leak")
        for c in columns
        if _leaks_alone(price, c, rows) or any(_converts(prices[at], c, at) for at in in_time)
    ]
    alone = {leak.name for leak in leaks}
    leaks += _midpoints(price, [c for c in columns if c.name not in alone], rows)
    found = {leak.name for leak in leaks}
    numeric = [c for c in (*columns, *aids) if c.kind == "numeric" and c.name not in found]
    names, spared = [c.name for c in numeric], {c.name for c in aids}
    if len(numeric) > 1 and len(rows) >= MIN_ROWS:
        values = np.array([column.numbers(rows) for column in numeric])
        for terms in (*_products(price, values, names), *_sums(price, values)):
            suspects = [names[term] for term in terms]
            if found.isdisjoint(suspects) and not spared.issuperset(suspects):
                name = max((s for s in suspects if s not in spared), key=_suspicion)
                via = ", ".join(other for other in suspects if other != name)
                leaks.append(Excluded(name=name, reason="leak", via=via))
                found.add(name)
    bases = sorted(numeric, key=lambda column: _distance(price, column.numbers(rows)))[:MAX_BASES]
    for column in numeric:
        if column.name not in found | spared:
            filled = _filled(column, rows, every)
            others = [c for c in numeric if c is not column and c.name not in found]
            # The equations above have been tried on a column that is nearly always filled.
            sparse = len(filled) < len(rows) / 2 or not np.isin(filled[:50], rows).all()
            leak = _adjusts(prices[filled], column, filled, [b for b in bases if b is not column])
            if sparse and not leak:
                leak = _leaks_where_filled(prices[filled], column, filled, others)
            if leak:
                leaks.append(leak)
                found.add(column.name)
    # The other half of the equation may be missing from the file, or be in words.
    leaks += [
        Excluded(name=column.name, reason="leak")
        for column in columns
        if column.name not in found
        and (_named_as_unit_price(column, rows, target) or _has_few_rates(price, column, rows))
    ]
    return leaks + _disguises(leaks, columns, rows)


def _filled(column: Column, sample: Indices, rows: Indices) -> Indices:
    """Some rows where the column is neither blank nor 0, from all `rows` if the sample has few."""
    filled = sample[np.abs(column.numbers(sample)) > 0]
    if len(filled) >= 5 * MIN_ROWS or len(sample) == len(rows):
        return filled
    return drawn(rows[np.abs(column.numbers(rows)) > 0], SAMPLE_ROWS)


def _distance(price: Floats, values: Floats) -> float:
    gaps = np.abs(np.log(price) - _logs(values))
    return float(np.nanmedian(gaps)) if np.isfinite(gaps).any() else np.inf


def _adjusts(
    price: Floats, column: Column, rows: Indices, bases: Sequence[Column]
) -> Excluded | None:
    """A discount or a premium: the gap between the price and an amount, or its share of either."""
    values = column.numbers(rows)
    if len(np.unique(values)) < MIN_PRICES:
        return None
    size = np.abs(values)
    step = next(
        (s for s in (1, 0.1, 0.01) if np.allclose(size / s, (size / s).round(), 0, 1e-6)), 0
    )
    slack = np.minimum(0.5 * step / size, 0.1)
    for base in bases:
        amount = base.numbers(rows)
        if _distance(price, amount) > MAX_ADJUSTMENT:
            continue
        gap = np.log(np.where(price == amount, np.nan, np.abs(price - amount))) - np.log(size)
        for log_ratio in (gap, gap - _logs(amount), gap - np.log(price)):
            # The unit is the price's, a share or a percentage, and never any other.
            off = np.minimum(np.abs(log_ratio), np.abs(log_ratio + np.log(100))) - slack
            if any(_holds(off <= near, np.isfinite(off), share, price) for near, share in FITS):
                # A list price is the price plus the discount too, but it is known beforehand.
                smaller = np.nanmedian(size) < np.nanmedian(amount)
                return Excluded(name=column.name, reason="leak", via=base.name) if smaller else None
    return None


def _leaks_where_filled(
    price: Floats, column: Column, rows: Indices, others: Sequence[Column]
) -> Excluded | None:
    """A column that is mostly blank or 0, and elsewhere the price, alone or over another."""
    if len(rows) < MIN_ROWS:
        return None
    if _leaks_alone(price, column, rows):
        return Excluded(name=column.name, reason="leak")
    rest = np.log(price) - _logs(column.numbers(rows))
    for other in others[:MAX_AMOUNTS]:
        if _is_steady(rest - _logs(other.numbers(rows)), price):
            return Excluded(name=column.name, reason="leak", via=other.name)
    return None


def _disguises(leaks: list[Excluded], columns: Sequence[Column], rows: Indices) -> list[Excluded]:
    """The columns that restate a leak, as its logarithm does."""
    numeric = {c.name: c.numbers(rows) for c in columns if c.kind == "numeric"}
    caught = [numeric.pop(leak.name) for leak in leaks if leak.name in numeric]

    def restates(values: Floats, leak: Floats) -> bool:
        known = np.isfinite(values + leak)
        return bool(known.sum() >= MIN_ROWS) and _is_monotone(leak[known], values[known])

    return [
        Excluded(name=name, reason="leak")
        for name, values in numeric.items()
        if any(restates(values, leak) for leak in caught)
    ]


def _midpoints(price: Floats, columns: Sequence[Column], rows: Indices) -> list[Excluded]:
    """Two amounts that the price lies halfway between, such as the ends of a range."""
    amounts = [c for c in columns if c.kind == "numeric" and headings.MONEY.within(c.name)]
    for one, other in combinations(amounts[:MAX_AMOUNTS], 2):
        middle = (one.numbers(rows) + other.numbers(rows)) / 2
        if _is_steady(np.log(price) - _logs(middle), price):
            pair = one.name, other.name
            return [Excluded(name=a, reason="leak", via=b) for a, b in (pair, pair[::-1])]
    return []


def _suspicion(name: str) -> int:
    derived = headings.PER_AREA.within(name) or headings.DERIVED.within(name)
    derived = derived or (("/" in name or "%" in name) and not headings.SIZE.within(name))
    return 2 if derived else headings.PRICE.within(name) or -headings.SIZE.within(name)


def _named_as_unit_price(column: Column, rows: Indices, target: str) -> bool:
    # Beside "median price", a "median price per m2" is no other price.
    own_words = [word for word in words(column.name).split() if word not in words(target).split()]
    name = " ".join(own_words)
    if column.kind != "numeric" or headings.OTHER_PRICE.within(name):
        return False
    if headings.UNIT_PRICE.within(column.name):
        return True
    # "EUR per m2" says nothing else that it could be.
    bare = " ".join(word for word in own_words if not header_currency(word))
    priced = headings.PRICE.within(column.name) or headings.PER_AREA.covers(bare)
    # A figure that many rows share is an area's average.
    own = len(np.unique(column.codes[rows])) > len(rows) / 4
    return priced and headings.PER_AREA.within(column.name) and own


def _leaks_alone(price: Floats, column: Column, rows: Indices) -> bool:
    if column.kind in ("date", "place"):
        return False
    values = column.numbers(rows)
    known = values >= 0 if column.labelled else np.isfinite(values)
    if known.sum() < MIN_ROWS:
        return False
    if headings.PRICE.within(column.name) and _is_band(price[known], values[known]):
        return True
    if column.kind != "numeric":
        return False
    log_ratio = np.log(price) - _logs(values)
    slack = 2 * _rounding(values, 25) if headings.MONEY.within(column.name) else 0.0
    return (
        _is_steady(log_ratio, price, slack)
        or (headings.CHARGE.within(column.name) and _is_steady(log_ratio, price, CHARGE_SLACK))
        or _is_monotone(price[known], values[known])
    )


def _converts(price: Floats, column: Column, rows: Indices) -> bool:
    """Whether the column is the price at the day's rate of exchange. `rows` are in time order."""
    if column.kind != "numeric":
        return False
    # Like items follow each other in a panel, and keep any ratio.
    moved = np.abs(np.diff(np.log(price))) > 0.1
    drift = np.abs(np.diff(np.log(price) - _logs(column.numbers(rows))))[moved]
    return _holds(drift <= FITS[0][0], np.isfinite(drift), FITS[0][1], price[1:][moved])


def _has_few_rates(price: Floats, column: Column, rows: Indices) -> bool:
    """Whether a few exact ratios cover nearly every row, as a tax with a rate for each region."""
    if column.kind != "numeric":
        return False
    values = column.numbers(rows)
    if headings.MONEY.within(column.name) and np.isfinite(values).any():
        # A fee may have a minimum and a cap.
        values = np.where((values > np.nanmin(values)) & (values < np.nanmax(values)), values, 0)
    rounded = (np.log(price) - _logs(values)).round(3)
    known = np.isfinite(rounded)
    rates, counts = np.unique(rounded[known], return_counts=True)
    common = np.argsort(-counts, kind="stable")[:MAX_RATES]
    if counts[common].sum() < FITS[0][1] * known.sum():
        return False
    real = [rate for rate in rates[common] if len(np.unique(price[rounded == rate])) >= 5]
    return _holds(np.isin(rounded, real), known, FITS[0][1], price)


def _logs(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _is_steady(log_ratio: Floats, price: Floats, slack: Floats | float = 0.0) -> bool:
    """Whether a ratio is the same in most rows, while the price is not."""
    known = np.isfinite(log_ratio)
    if known.sum() < MIN_ROWS:
        return False
    off = np.abs(log_ratio - np.median(log_ratio[known])) - slack
    return any(_holds(off <= tolerance, known, share, price) for tolerance, share in FITS)


def _holds(obeys: Mask, known: Mask, share: float, price: Floats) -> bool:
    if obeys.sum() < max(MIN_ROWS, share * known.sum()):
        return False
    low, high = np.quantile(price[obeys], [0.1, 0.9])
    return len(np.unique(price[obeys])) >= MIN_PRICES and bool(high > 1.1 * low)


def _is_monotone(price: Floats, values: Floats) -> bool:
    """Whether the column only ever rises, or falls, with the price, as its log or a tax does."""
    order = np.lexsort((values, price))
    steps, same_price = np.diff(values[order]), np.diff(price[order]) == 0
    rises, falls = (steps[~same_price] > 0).sum(), (steps[~same_price] < 0).sum()
    against = min(rises, falls) + np.count_nonzero(steps[same_price])
    return bool(max(rises, falls) >= MIN_ROWS and against <= 0.02 * max(rises, falls))


def _is_band(price: Floats, values: Floats) -> bool:
    """Whether each value covers a stretch of prices of its own."""
    bands = len(np.unique(values))
    changes = np.count_nonzero(np.diff(values[np.lexsort((values, price))]))
    return bool(1 < bands <= len(values) / 5 and changes <= 1.5 * (bands - 1))


def _products(price: Floats, values: Floats, names: list[str]) -> Iterator[tuple[int, ...]]:
    """The pairs whose product or quotient is the price, the likelier leak first."""
    logs, log_price = _logs(values), np.log(price)
    # If price / a is b or 1 / b, the two move together from any row to the next. One product of
    # matrices of signs compares every pair so, whatever their gaps and outliers.
    order = np.random.default_rng(0).permutation(len(price))[:400]
    rest, moves = (
        np.nan_to_num(np.sign(np.diff(x[:, order]))).astype(np.float32)
        for x in (log_price - logs, logs)
    )
    agreement = (rest @ moves.T) / (np.abs(rest) @ np.abs(moves).T + 2)
    np.fill_diagonal(agreement, 0)
    for a, scores in enumerate(agreement):
        close = np.flatnonzero(np.abs(scores) > 0.7)
        for b in close[np.argsort(-np.abs(scores[close]), kind="stable")][:4].tolist():
            sign = np.sign(scores[b])
            slack = sum(
                _rounding(values[i], 5) for i in (a, b) if headings.PER_AREA.within(names[i])
            )
            if _is_steady(log_price - logs[a] - sign * logs[b], price, slack):
                yield (b, a) if sign > 0 and _is_rate(logs[b], logs[a], log_price) else (a, b)


def _is_rate(one: Floats, other: Floats, price: Floats) -> bool:
    """A rate has more values than a count of rooms, and follows the price less than an area."""
    variety = len(np.unique(one)) / len(np.unique(other))
    if not 0.25 < variety < 4:
        return variety > 1
    return _closeness(price, one) < _closeness(price, other)


def _rounding(values: Floats, smallest: float) -> Floats | float:
    """How far rounding to whole numbers may have moved each value, as a share of it."""
    return 0.5 / np.fmax(values, smallest) if (np.nan_to_num(values) % 1 == 0).all() else 0.0


def _closeness(price: Floats, values: Floats) -> float:
    known = np.isfinite(values)
    x, y = values[known] - values[known].mean(), price[known] - price[known].mean()
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or 1))


def _sums(price: Floats, values: Floats) -> Iterator[tuple[int, ...]]:
    """The columns that add up to the price, with signs, the largest first."""
    price, values = price[:: len(price) // 400 + 1], values[:, :: len(price) // 400 + 1]
    amounts = np.nan_to_num(values)

    def misfit(rest: Floats) -> Floats:
        # The root keeps a few wild rows from deciding.
        result: Floats = np.sqrt(np.abs(rest) / price).clip(max=2).mean(axis=-1)
        return result

    starts = misfit(price - amounts)
    for start in np.argsort(starts, kind="stable")[:3].tolist():
        terms, rest, known = [start], price - amounts[start], np.isfinite(values[start])
        while len(terms) < MAX_TERMS and starts[start] < 1:
            fits = np.array([misfit(rest - amounts), misfit(rest + amounts)])
            fits[:, terms] = np.inf
            added, term = np.unravel_index(fits.argmin(), fits.shape)
            if fits.min() >= misfit(rest):
                break
            terms.append(int(term))
            rest = rest + (amounts[term] if added else -amounts[term])
            # Each term may have been rounded to a whole amount.
            near = np.abs(rest) <= np.minimum(len(terms), 0.003 * price)
            if _holds(near & known, known, 0.5, price):
                yield tuple(terms)
                break
