"""Conformal price ranges and asking prices."""

from math import ceil
from statistics import NormalDist
from typing import Self

import numpy as np
from msgspec.structs import replace

from reportgen.pricing.models.linear import Linear
from reportgen.pricing.periods import MONTH
from reportgen.pricing.rows import Floats, Index, Layout, Matrix, Part, Rows, count_of

DIFFICULTY_TERMS = 200
# With fewer residuals than this, which items are hard cannot be told from luck.
DIFFICULTY_ROWS = 150
# The share of a bell curve within one standard deviation.
ONE_SD = 0.6827


def conformal_rank(count: int, level: float) -> int:
    """Which score, counted from the smallest, covers a new one with this probability."""
    return ceil((count + 1) * level - 1e-9)


def conformal_score(scores: Floats, groups: Index, level: float) -> float:
    """The score at that rank. Every row counts, but an item's rows are only one draw."""
    count = count_of(groups)
    at = ceil(min(conformal_rank(count, level) / count, 1) * len(scores) - 1e-9) - 1
    return float(np.partition(scores, at)[at])


class Ranges(Part, frozen=True, kw_only=True):
    """Ranges in proportion to the price, stretched by how hard each item is to price.

    A score is a log error over its expected size. The three multiples of that size give the
    range, the forecast standard deviation and the asking price.
    """

    level: float
    cost: float | None
    difficulty: Linear | None
    # The mean square root of the errors, and the size of an item of usual difficulty.
    typical: float
    unit: float = 1.0
    rows: int = 0
    reach: float = 1.0
    deviation: float = 1.0
    lean: float | None = None
    # Where later sales set those three: what they are for a day well within the table.
    within: tuple[float, float, float] | None = None

    @classmethod
    def fit(
        cls, held_out: Rows, predicted: Floats, doubts: Floats, *, level: float, cost: float | None
    ) -> tuple[Self, Floats]:
        """Learn which items are hard. Also gives each row's size, without its own pull on that.

        `doubts` are the variances that the pricer adds, which those sizes leave out.
        """
        errors = np.log(held_out.y / predicted)
        # Square roots, so that one wild miss does not brand its whole category as hard.
        roots = np.sqrt(np.abs(errors))
        ranges = cls(level=level, cost=cost, difficulty=None, typical=float(roots.mean()) or 1.0)
        sizes = np.ones(len(errors))
        if count_of(held_out.groups) >= DIFFICULTY_ROWS:
            old = held_out.layout
            layout = Layout((*old.names, ""), (*old.levels, None), dates=old.dates)
            x = _with_price(held_out.x[:, : old.day], predicted)
            # An item's rows share their luck, so together they count as one.
            weights = 1 / np.bincount(held_out.groups)[held_out.groups]
            rows = replace(held_out, x=x, layout=layout)
            model, fitted = Linear.fit(
                rows, roots, weights, most_terms=DIFFICULTY_TERMS, robust=False
            )
            ranges = replace(ranges, difficulty=model)
            sizes = ranges._relative(model.centre + fitted.curves)
        usual, far = (
            conformal_score(np.abs(errors) / sizes, held_out.groups, at) for at in (ONE_SD, level)
        )
        # Under a tariff most errors are nil. A reach of thousands of those would blow up any doubt.
        unit = max(usual, far / (2 * NormalDist().inv_cdf((1 + level) / 2)), 1e-6)
        sizes = unit * sizes
        scores = errors / np.sqrt(sizes**2 + doubts)
        return replace(ranges, unit=unit).calibrated(scores, held_out.groups), sizes

    def calibrated(self, scores: Floats, groups: Index) -> Self:
        """The same ranges, set to hold these scores."""
        cost = self.cost
        return replace(
            self,
            rows=len(scores),
            reach=conformal_score(np.abs(scores), groups, self.level),
            deviation=conformal_score(np.abs(scores), groups, ONE_SD),
            lean=None if cost is None else conformal_score(scores, groups, cost / (1 + cost)),
        )

    def for_later(self, scores: Floats, groups: Index) -> Self:
        """The ranges that hold these later sales' scores, and stay as they are within the table."""
        return replace(self.calibrated(scores, groups), within=self._multiples)

    @property
    def _multiples(self) -> tuple[float, float, float]:
        return self.reach, self.deviation, self.lean or 0.0

    def multiples(self, left: Floats) -> Floats:
        """The reach, deviation and lean for rows with this many days `left` to the table's end."""
        later, within = np.array([self._multiples, self.within or self._multiples])[:, :, None]
        return np.asarray(later + (within - later) * np.nan_to_num(left / MONTH).clip(0, 1))

    def sizes(self, features: Matrix, prices: Floats, variance: Floats | float = 0.0) -> Floats:
        """Each row's expected log error, with the market's and the pricer's `variance` on top."""
        relative = np.ones(len(prices))
        if self.difficulty:
            relative = self._relative(self.difficulty.predict(_with_price(features, prices)))
        return np.sqrt((self.unit * relative) ** 2 + variance)

    def _relative(self, roots: Floats) -> Floats:
        return np.square(np.clip(roots / self.typical, 0.6, 2))


def _with_price(x: Matrix, prices: Floats) -> Matrix:
    return np.vstack([x.T, np.log(prices).astype(np.float32)]).T
