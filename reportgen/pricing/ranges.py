"""Conformal price ranges and asking prices."""

import dataclasses
from math import ceil

import numpy as np
from msgspec.structs import replace

from reportgen.pricing import splits
from reportgen.pricing.models.linear import Linear
from reportgen.pricing.rows import Floats, Matrix, Rows, pick

DIFFICULTY_TERMS = 80
# With fewer residuals than this, which items are hard cannot be told from luck.
DIFFICULTY_ROWS = 150


def conformal_rank(count: int, level: float) -> int:
    """Which score, counted from the smallest, covers a new one with this probability."""
    return ceil((count + 1) * level - 1e-9)


class Ranges:
    """Ranges in proportion to the price, stretched by how hard each item is to price.

    The score is the log error over its expected size. That size is cross-fitted, so no
    calibration row is judged by a model that has seen its error.
    """

    def __init__(self, held_out: Rows, predicted: Floats, *, level: float) -> None:
        first = np.sort(np.unique(held_out.groups, return_index=True)[1])
        rows, predicted = held_out.take(first), predicted[first]
        errors = np.log(rows.y / predicted)
        # Square roots, so that one wild miss does not brand its whole category as hard.
        roots = np.sqrt(np.abs(errors))
        self._typical = float(roots.mean()) or 1.0
        self._difficulty: list[Linear] = []
        sizes = np.full(len(rows), self._typical**2)
        if len(rows) >= DIFFICULTY_ROWS:
            layout = replace(rows.layout, levels=(*rows.layout.levels, None))
            rows = dataclasses.replace(rows, x=_with_price(rows.x, predicted), layout=layout)
            for train, test in splits.folds(rows.groups, seed=0):
                model, _ = Linear.fit(
                    rows.take(train),
                    roots[train],
                    np.ones(len(train)),
                    most_terms=DIFFICULTY_TERMS,
                    robust=False,
                )
                self._difficulty.append(model)
                sizes[test] = self._size(model.predict(pick(rows.x, test)))
        self.level, self.rows = level, len(rows)
        self._scores = np.sort(errors / sizes)
        self._reach = np.sort(np.abs(self._scores))[self._index(level)]
        self.typical_factor = float(np.exp(self._reach * np.median(sizes)))

    def bounds(self, x: Matrix, prices: Floats) -> tuple[Floats, Floats]:
        """The low and high end for each row."""
        factor = np.exp(self._reach * self._sizes(x, prices))
        return prices / factor, prices * factor

    def asking(self, x: Matrix, prices: Floats, *, cost: float) -> Floats:
        """The price that costs least when too low hurts `cost` times as much as too high."""
        score = self._scores[self._index(cost / (1 + cost))]
        return np.asarray(prices * np.exp(score * self._sizes(x, prices)))

    def _index(self, level: float) -> int:
        return min(conformal_rank(self.rows, level), self.rows) - 1

    def _sizes(self, x: Matrix, prices: Floats) -> Floats:
        if not self._difficulty:
            return np.full(len(x), self._typical**2)
        x = _with_price(x, prices)
        return self._size(np.mean([model.predict(x) for model in self._difficulty], axis=0))

    def _size(self, roots: Floats) -> Floats:
        return np.square(np.clip(roots, 0.6 * self._typical, 2 * self._typical))


def _with_price(x: Matrix, prices: Floats) -> Matrix:
    return np.vstack([x.T, np.log(prices).astype(np.float32)]).T
