"""k nearest neighbours over all features, each weighted by how much it moves the price."""

from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy.spatial import KDTree

from reportgen.pricing.models.base import MOST_KEPT, Asked, Model, Training
from reportgen.pricing.models.encoding import Encoder
from reportgen.pricing.rows import Floats, Index, Matrix, Part

# A k-d tree slows sharply with each dimension, so wider tables keep their main axes only.
AXES = 8
# Among more points than this, nearly nearest neighbours do as well and are far quicker to find.
EXACT_POINTS = 10_000
# Outliers are pulled in to this many standard deviations' worth of the middle of the data.
REACH = 4


class Space(Part, frozen=True):
    """Where rows lie, so that those that are near are priced alike."""

    encode: Encoder
    low: Floats
    high: Floats
    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Stretch each feature by how much it moves the linear model."""
        rows = training.rows
        encode = Encoder.fit(rows, training.outcome)
        sample = encode(rows.x[:: len(rows) // 5000 + 1]).astype(float)
        low, high = np.quantile(sample, [0.01, 0.99], axis=0)
        spread = sample.clip(low, high).std(axis=0)
        low, high, centre = low - REACH * spread, high + REACH * spread, np.median(sample, axis=0)
        scale = np.sqrt(training.linear.influence(rows.x)) / np.where(spread > 0, spread, np.inf)
        # Sizes do not choose the neighbours. The linear model allows for them.
        scale[list(training.linear.rising)] = 0
        axes = np.diag(scale)[:, (scale > 0) | (np.arange(len(scale)) == 0)]
        if axes.shape[1] > AXES:
            scaled = (sample.clip(low, high) - centre) * scale
            axes = scale[:, None] * np.linalg.eigh(np.cov(scaled.T))[1][:, -AXES:]
        return cls(encode, low, high, centre, axes)

    def __call__(self, x: Matrix) -> Floats:
        """Each row's point."""
        centred = self.encode(x).clip(self.low, self.high) - self.centre
        return np.asarray(np.einsum("rc,ca->ra", centred, self.axes))


class Nearest(Model, frozen=True, tag="neighbours"):
    """Rows with equal features count as one point, so row order cannot decide among them."""

    choices: ClassVar[tuple[int, ...]] = (1, 2, 3, 5, 8, 12, 20, 30)
    member: ClassVar[bool] = True
    space: Space
    points: Floats
    counts: Floats
    sums: Floats

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        space = Space.fit(training)
        x, weights = training.rows.x[:MOST_KEPT], training.weights[:MOST_KEPT]
        points, outcome = space(x), (training.outcome - training.sizes)[:MOST_KEPT]
        points, members = _distinct(points)
        counts, sums = (np.bincount(members, w) for w in (weights, weights * outcome))
        return cls(space, points, counts.astype(float), sums.astype(float))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        reach = list(range(1, min(max(choices), len(self.counts)) + 1))
        slack = 1 if len(self.counts) > EXACT_POINTS else 0
        points, members = _distinct(self.space(asked.x))
        found = self._tree.query(points, k=reach, eps=slack)[1]
        counts = self.counts[found]
        means, nearer = self.sums[found] / counts, np.cumsum(counts, axis=1) - counts
        places = (np.clip(k - nearer, 0, counts) for k in choices)
        near = np.array([(means * taken).sum(axis=1) / taken.sum(axis=1) for taken in places])
        return np.asarray(near[:, members] + asked.sizes)


def _distinct(points: Floats) -> tuple[Floats, Index]:
    """The points that differ, and which of them each row is."""
    keys = np.einsum("ra,a->r", points, np.random.default_rng(0).random(points.shape[1]))
    _, first, members = np.unique(keys, return_index=True, return_inverse=True)
    return points[first], members
