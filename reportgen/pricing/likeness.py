"""Find the sales that are most like a client, in the facts that are known."""

from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct
from scipy.special import ndtri

from reportgen.pricing import words
from reportgen.pricing.basis import Basis, prepared_layout, score_column
from reportgen.pricing.facts import kilometres
from reportgen.pricing.models.encoding import encode, means_of
from reportgen.pricing.rows import Floats, Index, Matrix, Rows
from reportgen.pricing.sales import Sales
from reportgen.results.index import YEAR

# The distances held in memory at once.
CELLS = 1_000_000
# A neighbourhood is as wide as it takes to hold this many sales.
NEIGHBOURHOOD = 60


class NormalScale(Struct, frozen=True):
    """Where a column's values would lie if they were spread like a bell curve."""

    values: Floats
    scores: Floats

    @classmethod
    def of(cls, sample: Matrix) -> Self:
        """Rank these values."""
        values, counts = np.unique(sample[~np.isnan(sample)].astype(float), return_counts=True)
        if not values.size:
            return cls(np.zeros(1), np.zeros(1))
        return cls(values, ndtri((np.cumsum(counts) - counts / 2) / counts.sum()))

    def __call__(self, values: Matrix) -> Floats:
        """The score of each value."""
        return np.interp(values, self.values, self.scores)

    def value(self, scores: Floats) -> Floats:
        """The value at each score."""
        return np.interp(scores, self.scores, self.values)


def correlations(scores: Floats) -> Floats:
    """Between each two lines of normal scores. A gap counts as the middle."""
    units = np.nan_to_num(scores)
    units /= np.linalg.norm(units, axis=1, keepdims=True) + 1e-9
    return np.asarray(units @ units.T)


class Likeness:
    """Distances are in units of log price: each feature's weight times how far apart it is.

    Numbers are apart by their normal scores, labels by their mean prices and by not being the
    same, and texts by the words that they do not share.
    """

    def __init__(self, basis: Basis, sales: Sales) -> None:
        self.basis, self.sales, self.layout = basis, sales, prepared_layout(basis.layout)
        self.z = basis.prepare(sales.x)
        self.restated = np.log(sales.estimates / basis.level(sales.x))
        self.means = means_of(Rows(self.z, sales.y, sales.groups, self.layout), self.restated)
        self._scales = [NormalScale.of(own) for own in encode(self.z[:2000], self.means).T]
        self._scores = self._scored(self.z)
        self._bags = [words.bag(sales.x, text, unit=True) for text in basis.layout.texts]

    def _scored(self, z: Matrix) -> Floats:
        encoded = encode(z, self.means)
        return np.nan_to_num([scale(encoded[:, c]) for c, scale in enumerate(self._scales)])

    @cached_property
    def _map(self) -> tuple[Floats, Floats, float]:
        """The middle of the map, the sales' places from there, and a neighbourhood's width."""
        places = kilometres(self.sales.x, self.layout).astype(float)
        middle = np.nanmedian(places, axis=0)
        places = np.nan_to_num(places - middle, nan=1000)
        apart = np.linalg.norm(places[:25, None] - places[None, :5000], axis=2)
        share = min(NEIGHBOURHOOD / len(places), 0.2)
        return middle, places.T, max(0.1, float(np.median(np.quantile(apart, share, axis=1))))

    @cached_property
    def links(self) -> Floats:
        """How closely the ranks of each two prepared columns go together, from 0 to 1."""
        return np.abs(correlations(self._scores[:, :2000]))

    def nearest(
        self,
        x: Matrix,
        weights: Floats,
        *,
        count: int,
        among: int,
        barred: Index,
        nearness: float,
        recency: float = 0.0,
    ) -> tuple[Index, Floats]:
        """The nearest of the first `among` sales, and their squared distances.

        `weights` are by prepared column, `nearness` is for a neighbourhood's width and `recency`
        for a year. No client gets a sale of the group that is `barred` to it.
        """
        basis, sales, z = self.basis, self.sales, self.basis.prepare(x)
        among, used = min(among, len(sales.y)), np.flatnonzero(weights)
        ours = [self._scores[used, :among] * weights[used, None]]
        theirs = [self._scored(z)[used] * weights[used, None]]
        if nearness and self.layout.coordinates:
            middle, places, width = self._map
            ours.append(places[:, :among] * nearness / width)
            theirs.append(np.nan_to_num(kilometres(x, self.layout) - middle).T * nearness / width)
        if recency and basis.market:
            for side, days in ((ours, sales.days[:among]), (theirs, x[:, basis.layout.day])):
                years = np.nan_to_num((days.astype(float) - basis.market.end) / YEAR, nan=-2)
                side.append(recency * np.minimum(years, 0)[None])
        pool, asked = np.vstack(ours), np.vstack(theirs).T
        # Rows that tie are told apart by their order, and not by rounding.
        lengths = (pool**2).sum(axis=0) + 1e-8 * np.arange(among) / among
        texts = [
            (words.bag(x, text, unit=True), self._bags[place][:among].T.tocsr(), 4 * weight)
            for place, text in enumerate(basis.layout.texts)
            if (weight := (weights[score_column(basis.layout, place) :][:3] ** 2).sum())
        ]
        count, step = min(count, among - 1), max(1, CELLS // among)
        found, squares = np.empty((len(x), count), np.intp), np.empty((len(x), count))
        for start in range(0, len(x), step):
            part = slice(start, start + step)
            apart = (-2 * asked[part]) @ pool
            apart += lengths
            for column in (c for c in used.tolist() if c in self.means):
                np.add(
                    apart,
                    weights[column] ** 2,
                    apart,
                    where=z[part, column, None] != self.z[:among, column],
                )
            for own, others, weight in texts:
                apart += weight * (1 - (own[part] @ others).toarray())
            if (barred[part] >= 0).any():
                apart[barred[part, None] == sales.groups[:among]] = 1e9
            near = np.argpartition(apart, count - 1, axis=1)[:, :count]
            apart = np.take_along_axis(apart, near, 1)
            order = np.argsort(apart, axis=1)
            found[part], squares[part] = (np.take_along_axis(a, order, 1) for a in (near, apart))
        return found, (squares + (asked**2).sum(axis=1)[:, None]).clip(0)
