"""Price clients whose values are unknown or beyond the table, and say how much doubt that adds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportgen.pricing.models.encoding import Encoder
from reportgen.pricing.rows import Floats, Index, Matrix, Rows, covered

# Rows priced for all clients with unknown values together, and the bounds for one.
BUDGET = 200_000
FEWEST_DONORS, MOST_DONORS = 10, 200
# Donors are the tenth of a sample of rows that is most like the client.
CANDIDATES_PER_DONOR = 10
# Beyond the table a slope may steepen. However far, the range stretches fourfold at most.
STEEPENING, MOST_DRIFT = 1.5, np.log(4)

Price = Callable[[Matrix], Floats]


@dataclass(frozen=True)
class Guesses:
    """Each client's price, with log distances that widen its range.

    `below` and `above` reach the ends of the prices that its unknown values allow. `drift` is how
    far the price would move if the table's trend went on. `shift` is the price over the one that
    the model gives with the unknown cells left as they are.
    """

    price: Floats
    shift: Floats
    below: Floats
    above: Floats
    drift: Floats


def price_clients(
    x: Matrix, unknown: NDArray[np.bool_], rows: Rows, price: Price, *, level: float
) -> Guesses:
    """Fill each client's `unknown` cells from the rows that are like it in the rest."""
    plain = price(x)
    prices, below, above = plain.copy(), np.zeros(len(x)), np.zeros(len(x))
    vague = np.flatnonzero(unknown.any(axis=1))
    if vague.size:
        most = min(MOST_DONORS, max(3 * FEWEST_DONORS, len(rows) // CANDIDATES_PER_DONOR))
        count = min(int(np.clip(BUDGET // len(vague), FEWEST_DONORS, most)), len(rows))
        order = np.random.default_rng(0).permutation(len(rows))
        sample = rows.take(order[: CANDIDATES_PER_DONOR * count])
        shares = [(1 - level) / 2, 0.5, (1 + level) / 2]
        for part in np.array_split(vague, len(vague) * count // 20_000 + 1):
            donors = sample.x[_most_alike(x[part], unknown[part], sample, count)]
            filled = np.where(unknown[part, None], donors, x[part, None])
            tried = price(filled.reshape(-1, x.shape[1])).reshape(len(part), count)
            low, prices[part], high = np.quantile(tried, shares, axis=1, method="weibull")
            below[part], above[part] = np.log(prices[part] / low), np.log(high / prices[part])
    return Guesses(prices, prices / plain, below, above, _drift(x, plain, rows, price))


def _most_alike(x: Matrix, unknown: NDArray[np.bool_], rows: Rows, count: int) -> Index:
    """For each client, the nearest rows by its known features, weighted by their link to price."""
    outcome = np.log(rows.y)
    encode = Encoder.fit(rows, outcome)
    theirs, own = encode(rows.x).astype(float), encode(x).astype(float)
    centre, spread = theirs.mean(axis=0), theirs.std(axis=0) + 1e-30
    theirs, own = ((values - centre) / spread for values in (theirs, own))
    weights = ~unknown * ((outcome - outcome.mean()) @ theirs) ** 2
    distances = weights @ (theirs**2).T - 2 * (weights * own.clip(-10, 10)) @ theirs.T
    return np.argsort(distances, axis=1, kind="stable")[:, :count]


def _drift(x: Matrix, prices: Floats, rows: Rows, price: Price) -> Floats:
    """Take the slope from as far inside the table as the client lies outside it."""
    edge, mirrored, stretch = x.copy(), x.copy(), np.zeros(len(x))
    for column, levels in enumerate(rows.layout.levels):
        if levels is None:
            low, high = covered(rows.x[:, column])
            edge[:, column] = x[:, column].clip(low, high)
            excess = np.nan_to_num(x[:, column] - edge[:, column])
            mirrored[:, column] = (edge[:, column] - excess).clip(low, high)
            stretch = np.maximum(stretch, np.abs(excess) / ((high - low) or np.inf))
    drift, outside = np.zeros(len(x)), np.flatnonzero(stretch)
    if outside.size:
        at_edge = price(edge[outside])
        slope = np.log(at_edge / price(mirrored[outside]))
        trend = (STEEPENING * slope * np.maximum(stretch[outside], 1)).clip(-MOST_DRIFT, MOST_DRIFT)
        # With a stray row or two to go on, the model may have come part of the way itself.
        drift[outside] = trend - np.log(prices[outside] / at_edge)
    return drift
