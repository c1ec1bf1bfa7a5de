"""k nearest neighbours over all features, each weighted by how much it moves the price."""

import numpy as np
from scipy.spatial import KDTree

from reportgen.pricing.models.encoding import Encoder
from reportgen.pricing.rows import Floats, Matrix, Rows

CHOICES = (1, 2, 3, 5, 8, 12, 20, 30)
# A k-d tree slows sharply with each dimension, so wider tables keep their main axes only.
AXES = 8
# Among more points than this, nearly nearest neighbours do as well and are far quicker to find.
EXACT_POINTS = 10_000
# Outliers are pulled in to this many standard deviations' worth of the middle of the data.
REACH = 4


class Nearest:
    """Rows with equal features count as one point, so row order cannot decide among them."""

    def __init__(self, rows: Rows, outcome: Floats, weights: Floats, influence: Floats) -> None:
        self._encode = Encoder(rows, outcome)
        encoded = self._encode(rows.x)
        sample = encoded[:: len(rows) // 5000 + 1].astype(float)
        low, high = np.quantile(sample, [0.01, 0.99], axis=0)
        spread = sample.clip(low, high).std(axis=0)
        self._bounds = low - REACH * spread, high + REACH * spread
        self._centre = np.median(sample, axis=0)
        scale = np.sqrt(influence) / np.where(spread > 0, spread, np.inf)
        self._axes = np.diag(scale)
        if len(scale) > AXES:
            scaled = (sample.clip(*self._bounds) - self._centre) * scale
            self._axes = scale[:, None] * np.linalg.eigh(np.cov(scaled.T))[1][:, -AXES:]
        points = self._place(encoded)
        keys = np.einsum("ra,a->r", points, np.random.default_rng(0).random(points.shape[1]))
        _, first, members = np.unique(keys, return_index=True, return_inverse=True)
        self._tree = KDTree(points[first], balanced_tree=False)
        self._counts = np.bincount(members, weights)
        self._sums = np.bincount(members, weights * outcome)

    def path(self, x: Matrix, choices: tuple[int, ...] = CHOICES) -> Floats:
        """The mean outcome of the k nearest rows, for each k in `choices`."""
        reach = list(range(1, min(max(choices), len(self._counts)) + 1))
        slack = 1 if len(self._counts) > EXACT_POINTS else 0
        found = self._tree.query(self._place(self._encode(x)), k=reach, eps=slack)[1]
        counts = self._counts[found]
        means, nearer = self._sums[found] / counts, np.cumsum(counts, axis=1) - counts
        places = (np.clip(k - nearer, 0, counts) for k in choices)
        return np.array([(means * taken).sum(axis=1) / taken.sum(axis=1) for taken in places])

    def _place(self, encoded: Matrix) -> Floats:
        centred = encoded.clip(*self._bounds) - self._centre
        return np.asarray(np.einsum("rc,ca->ra", centred, self._axes))
