"""Price clients over the values that the table has for what they do not give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reportgen.analysis.rows import Floats, Matrix, Rows

# Rows priced for all such clients together, and the bounds for one.
BUDGET = 200_000
FEWEST_DONORS, MOST_DONORS = 10, 200


@dataclass(frozen=True)
class Guesses:
    """Each client's middle price, and the log distance to either end of the prices tried.

    `shift` is that price over the one that the model gives with the cells left as they are.
    """

    price: Floats
    shift: Floats
    below: Floats
    above: Floats


def price_with_unknowns(
    x: Matrix,
    unknown: NDArray[np.bool_],
    rows: Rows,
    price: Callable[[Matrix], Floats],
    *,
    level: float,
) -> Guesses:
    """Fill each client's `unknown` cells from donor rows that span the table's prices."""
    plain = price(x)
    prices, below, above = plain.copy(), np.zeros(len(x)), np.zeros(len(x))
    vague = np.flatnonzero(unknown.any(axis=1))
    if vague.size:
        count = int(np.clip(BUDGET // len(vague), FEWEST_DONORS, MOST_DONORS))
        places = ((np.arange(count) + 0.5) / count * len(rows)).astype(np.intp)
        donors = rows.x[np.argsort(rows.y, kind="stable")[places]]
        shares = [(1 - level) / 2, 0.5, (1 + level) / 2]
        for part in np.array_split(vague, len(vague) * count // 20_000 + 1):
            filled = np.where(unknown[part, None], donors, x[part, None])
            tried = price(filled.reshape(-1, x.shape[1])).reshape(len(part), count)
            low, prices[part], high = np.quantile(tried, shares, axis=1, method="hazen")
            below[part], above[part] = np.log(prices[part] / low), np.log(high / prices[part])
    return Guesses(prices, prices / plain, below, above)
