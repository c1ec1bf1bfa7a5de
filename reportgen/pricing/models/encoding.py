"""Turn categories and gaps into plain numbers."""

from collections.abc import Callable
from typing import Self

import numpy as np

from reportgen.pricing.rows import Floats, Index, Matrix, Part, Rows, middle

# A category's mean counts as this many rows of the overall mean, so that rare ones stay modest.
PRIOR_ROWS = 5
# A category with fewer rows per value than this would learn its own rows' prices by heart.
SPARSE = 30


def category_means(codes: Index, centred: Floats, size: int) -> Floats:
    """Each category's shrunken mean; zero for one that these rows lack."""
    counts = np.bincount(codes, minlength=size)
    return np.asarray(np.bincount(codes, centred, size) / (counts + PRIOR_ROWS))


def means_of(rows: Rows, outcome: Floats) -> dict[int, Floats]:
    """`category_means` for each column of categories."""
    centred = outcome - outcome.mean()
    return {
        column: category_means(rows.x[:, column].astype(np.intp), centred, len(levels) + 2)
        for column, levels in enumerate(rows.layout.levels)
        if levels is not None
    }


def encode(
    x: Matrix, means: dict[int, Floats], median: Callable[[int], float] | None = None
) -> Matrix:
    """A copy with each category as its mean and, given the columns' `median`, without gaps."""
    encoded = np.array(x, order="F")
    for column, own in means.items():
        encoded[:, column] = own[x[:, column].astype(np.intp)]
    if median:
        for gappy in np.flatnonzero(np.isnan(encoded).any(axis=0)).tolist():
            values = encoded[:, gappy]
            values[np.isnan(values)] = median(gappy)
    return encoded


class Encoder(Part, frozen=True):
    """Replaces each category by its mean outcome, and each gap by the median."""

    means: dict[int, Floats]
    medians: tuple[float, ...]

    @classmethod
    def fit(cls, rows: Rows, outcome: Floats) -> Self:
        """Learn both from these rows."""
        return cls(means_of(rows, outcome), tuple(map(median_of, rows.x.T)))

    def __call__(self, x: Matrix) -> Matrix:
        """Encode a copy of `x`."""
        return encode(x, self.means, self.medians.__getitem__)


def median_of(values: Matrix) -> float:
    """The median of the values that are present, or of a few thousand of them; 0 if none is."""
    present = values[~np.isnan(values)]
    return float(middle(present[:: len(present) // 4000 + 1])) if present.size else 0.0
