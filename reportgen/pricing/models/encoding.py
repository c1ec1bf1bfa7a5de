"""Turn categories and gaps into plain numbers."""

import numpy as np

from reportgen.pricing.rows import Floats, Index, Matrix, Rows

# A category's mean counts as this many rows of the overall mean, so that rare ones stay modest.
PRIOR_ROWS = 5


def category_means(codes: Index, centred: Floats, size: int) -> Floats:
    """Each category's shrunken mean; zero for one that these rows lack."""
    counts = np.bincount(codes, minlength=size)
    return np.asarray(np.bincount(codes, centred, size) / (counts + PRIOR_ROWS))


class Encoder:
    """Replaces each category by its mean outcome and, if asked, each gap by the median."""

    def __init__(self, rows: Rows, outcome: Floats, *, fill: bool = True) -> None:
        centred = outcome - outcome.mean()
        self.means = {
            column: category_means(rows.x[:, column].astype(np.intp), centred, len(levels) + 2)
            for column, levels in enumerate(rows.layout.levels)
            if levels is not None
        }
        self._source = rows.x if fill else None

    def __call__(self, x: Matrix) -> Matrix:
        """Encode a copy of `x`."""
        encoded = np.array(x, order="F")
        for column, means in self.means.items():
            encoded[:, column] = means[x[:, column].astype(np.intp)]
        if self._source is not None:
            for gappy in np.flatnonzero(np.isnan(encoded).any(axis=0)):
                values = encoded[:, gappy]
                values[np.isnan(values)] = median_of(self._source[:, gappy])
        return encoded


def median_of(values: Matrix) -> float:
    """The median of the values that are present, or 0 if none is."""
    present = np.sort(values[~np.isnan(values)])
    if not present.size:
        return 0.0
    return (float(present[(present.size - 1) // 2]) + float(present[present.size // 2])) / 2
