"""How prices and their ranges fared against what was paid, worked out apart from reportgen."""

from typing import NamedTuple

import numpy as np


class Score(NamedTuple):
    """Medians of the miss, of estimate over price and of the range's width; the share in range."""

    error: float
    ratio: float
    coverage: float
    width: float

    def cells(self):
        return f"{self.error:.1%}", f"{self.ratio:.3f}", f"{self.coverage:.1%}", f"{self.width:.0%}"


COLUMNS = ("error", "estimate over price", "range holds", "its width")


def score(quotes, paid):
    """`quotes` has the columns of predictions.csv."""
    price, low, high = quotes[["price", "low", "high"]].to_numpy(float).T
    paid = np.asarray(paid)
    return Score(
        error=np.median(abs(price / paid - 1)),
        ratio=np.median(price / paid),
        coverage=np.mean((low <= paid) & (paid <= high)),
        width=np.median((high - low) / price),
    )
