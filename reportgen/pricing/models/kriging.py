"""A Gaussian process on what the linear model leaves: like items surprise it in like ways."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist

from reportgen.pricing.models.base import Answer, Asked, Model, Training
from reportgen.pricing.models.distances import Metric, apart, factored, likeness, solved
from reportgen.pricing.rows import Floats, Index, Matrix, middle

# The solve is cubic, so the rows are halved until no tile has more than this.
TILE, MOST_ROWS = 256, 40_000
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
        metric, exact = Metric.fit(training, chosen, surprises)
        points = exact.astype(np.float32)
        noise = metric.noise / training.weights[chosen]
        tiles, planes, cuts = [np.arange(len(chosen))], [], []
        for _ in range(2 ** int(max(0, np.ceil(np.log2(len(chosen) / TILE)))) - 1):
            tile = tiles.pop(0)
            planes.append(_longest_axis(points[tile[:: len(tile) // 300 + 1]]))
            along = points[tile] @ planes[-1]
            cuts.append(float(middle(along)))
            # Rows that lie on the plane fill up the first half.
            first, level = along < cuts[-1], np.flatnonzero(along == cuts[-1])
            first[level[: len(tile) // 2 - first.sum()]] = True
            tiles += [tile[first], tile[~first]]
        loads, nearest = [], []
        for tile in tiles:
            alike = likeness(apart(points[tile]))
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

    def answer(self, asked: Asked, choices: tuple[int, ...]) -> Answer:
        outcome = self.offset + asked.sizes + self.head_start * (asked.linear - asked.sizes)
        points, nearest = self.metric(asked.x), np.empty(len(asked.x))
        for rows, tile in self._tiles(points):
            # Not `apart`, whose rounding varies with a row's place among those asked for.
            alike = likeness(cdist(points[rows], self.points[tile]))
            outcome[rows] += (alike * self.loads[tile]).sum(axis=1)
            nearest[rows] = alike.max(axis=1)
        unexplained = 1 - (nearest / max(self.familiar, 1e-6)) ** 2
        return Answer(outcome[None], self.variance * unexplained.clip(0))

    def _tiles(self, points: Floats) -> Iterator[tuple[Index, slice]]:
        """Some of the points, and the rows of the tile in which they lie."""
        at = np.zeros(len(points), np.intp)
        for _ in range(len(self.cuts).bit_length()):
            at = 2 * at + 1 + (np.einsum("ra,ra->r", points, self.planes[at]) > self.cuts[at])
        order = np.argsort(at, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(at[order])) + 1):
            tile = slice(*self.ends[at[rows[0]] - len(self.cuts) :][:2])
            for part in np.array_split(rows, len(rows) // 2000 + 1):
                yield part, tile


def _longest_axis(points: Matrix) -> Floats:
    """The direction in which the points spread most, as a few power steps find it."""
    centred = points - points.mean(axis=0, dtype=float)
    axis = centred.std(axis=0)
    for _ in range(5):
        axis = centred @ axis @ centred
        axis /= np.linalg.norm(axis) or 1
    return np.asarray(axis)
