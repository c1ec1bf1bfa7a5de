"""A Gaussian process on what the linear model leaves: like items surprise it in like ways."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist

from reportgen.pricing.models.base import Asked, Model, Training
from reportgen.pricing.models.distances import Metric, factored, likeness, solved
from reportgen.pricing.rows import Floats, Index, Matrix

# The solve is cubic, so the rows are halved until no tile has more than this.
TILE, MOST_ROWS = 400, 40_000
# The share of the linear fit that is taken as given, but for that of sizes, which all is.
HEAD_START = 0.7
# A surprise counts up to this many median surprises.
WILD = 6
# The errors on which the ranges rest say little of an item that is further from all others than
# this share of the rows.
FAMILIAR = 0.9


class Kriging(Model, frozen=True, tag="kriging"):
    """Plane n parts tile n into tiles 2n + 1 and 2n + 2. The last tiles' rows end at `ends`."""

    member: ClassVar[bool] = True
    metric: Metric
    planes: Floats
    cuts: Floats
    ends: Index
    points: Matrix
    loads: Floats
    offset: float
    head_start: float
    # The surprises' variance, and the likeness of the nearest row down to which items are familiar.
    variance: float
    familiar: float

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        chosen = np.random.default_rng(0).permutation(len(training.rows))[:MOST_ROWS]
        fitted = training.fitted[chosen]
        left = training.outcome[chosen] - fitted
        bound = WILD * np.median(np.abs(left))
        surprises = left.clip(-bound, bound) + (1 - HEAD_START) * (fitted - training.sizes[chosen])
        offset = float(surprises.mean())
        surprises -= offset
        metric = Metric.fit(training, chosen, surprises)
        points = metric(training.rows.x[chosen]).astype(np.float32)
        noise = metric.noise / training.weights[chosen]
        tiles, planes, cuts = [np.arange(len(chosen))], [], []
        for _ in range(2 ** int(max(0, np.ceil(np.log2(len(chosen) / TILE)))) - 1):
            tile = tiles.pop(0)
            planes.append(_longest_axis(points[tile[:: len(tile) // 300 + 1]]))
            along = points[tile] @ planes[-1]
            order = np.argsort(along, kind="stable")
            cuts.append(along[order[len(tile) // 2 - 1 :][:2]].mean())
            tiles += np.split(tile[order], [len(tile) // 2])
        loads, nearest = [], []
        for tile in tiles:
            alike = likeness(cdist(points[tile], points[tile]))
            loads.append(solved(factored(alike, noise[tile]), surprises[tile]))
            np.fill_diagonal(alike, 0)
            nearest.append(alike.max(axis=1))
        return cls(
            metric,
            np.reshape(planes, (len(cuts), points.shape[1])),
            np.array(cuts),
            np.cumsum([0, *map(len, tiles)]),
            points[np.concatenate(tiles)],
            np.concatenate(loads),
            offset,
            HEAD_START,
            float(surprises.var()),
            float(np.quantile(np.concatenate(nearest), 1 - FAMILIAR)),
        )

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        outcome = self.offset + asked.sizes + self.head_start * (asked.linear - asked.sizes)
        for rows, alike, loads in self._compared(asked):
            outcome[rows] += (alike * loads).sum(axis=1)
        return np.asarray(outcome[None])

    def doubt(self, asked: Asked) -> Floats:
        nearest = np.empty(len(asked.x))
        for rows, alike, _ in self._compared(asked):
            nearest[rows] = alike.max(axis=1)
        unexplained = 1 - (nearest / max(self.familiar, 1e-6)) ** 2
        return np.asarray(self.variance * unexplained.clip(0))

    def _compared(self, asked: Asked) -> Iterator[tuple[Index, Matrix, Floats]]:
        """Some of the rows, their likeness to the rows of the tile they lie in, and its loads."""
        points, at = self.metric(asked.x), np.zeros(len(asked.x), np.intp)
        for _ in range(len(self.cuts).bit_length()):
            at = 2 * at + 1 + (np.einsum("ra,ra->r", points, self.planes[at]) > self.cuts[at])
        order = np.argsort(at, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(at[order])) + 1):
            own = slice(*self.ends[at[rows[0]] - len(self.cuts) :][:2])
            for part in np.array_split(rows, len(rows) // 2000 + 1):
                yield part, likeness(cdist(points[part], self.points[own])), self.loads[own]


def _longest_axis(points: Matrix) -> Floats:
    """The direction in which the points spread most, as a few power steps find it."""
    centred = points - points.mean(axis=0, dtype=float)
    axis = centred.std(axis=0)
    for _ in range(5):
        axis = centred @ axis @ centred
        axis /= np.linalg.norm(axis) or 1
    return np.asarray(axis)
