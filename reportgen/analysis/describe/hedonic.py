"""A robust regression of log price within places, which holds other things equal."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array
from scipy.special import stdtrit

from reportgen.analysis.describe.strata import BEND, TINY, softened
from reportgen.analysis.describe.terms import Kinds, Term
from reportgen.pricing.rows import Floats, Index, middle

# A column is dropped if those before it leave less than this share of its variation. A kind
# needs more than the bends of a curve do, as it gets a figure of its own.
OWN_SHARE, OWN_SHARE_OF_KIND = 1e-5, 0.05
MOST_ROUNDS = 30
# About the mean slope of the softened misses, which makes each round nearly a Newton step.
SLOPE = 0.7


class Hedonic(Struct, frozen=True, dict=True):
    """The fit. A dropped column has no weight and no influence."""

    terms: list[Term]
    spans: list[slice]
    # The fitted rows, their softened misses, and their columns, one under the other.
    rows: Index
    misses: Floats
    design: Floats
    kept: Index
    weights: Floats
    # An item's pull on the weights is `inverse` times its column of `scores`.
    inverse: Floats
    scores: Floats

    def part(self, rows: Index) -> Floats:
        """What the features and the date add to each row's log price."""
        parts = zip(self.terms, self.spans, strict=True)
        return sum((t.part(rows, self.weights[span]) for t, span in parts), np.zeros(len(rows)))

    def variances(self, contrasts: Floats) -> Floats:
        """The variance of each row of `contrasts` times the weights."""
        turned = contrasts[:, self.kept] @ self.inverse
        return np.asarray(((turned @ (self.scores @ self.scores.T)) * turned).sum(axis=1))

    def margins(self, contrasts: Floats, alarms: list[float]) -> Floats:
        """How far chance takes each, at each rate of `alarms`; further if it rests on few items."""
        squares = (contrasts[:, self.kept] @ self.inverse @ self.scores) ** 2
        variance = squares.sum(axis=1)
        fourth = np.maximum(np.einsum("ij,ij->i", squares, squares), 1e-300)
        freedom = np.maximum(1.5 * variance**2 / fourth, 2)
        return np.asarray(stdtrit(freedom, 1 - np.c_[alarms] / 2) * np.sqrt(variance))

    @cached_property
    def _gram(self) -> Floats:
        return np.linalg.inv(self.inverse).astype(float)

    def stand_in(self, contrast: Floats, share: float) -> Term | None:
        """If other terms give away this share of a contrast, the one that does most to it."""
        contrast = contrast[self.kept]
        weights = self.inverse @ contrast
        alone, others = 0.0, []
        for term, span in zip(self.terms, self.spans, strict=True):
            own = np.flatnonzero((span.start <= self.kept) & (self.kept < span.stop))
            block = self._gram[np.ix_(own, own)]
            if contrast[own].any():
                alone = float(contrast[own] @ np.linalg.solve(block, contrast[own]))
            else:
                others.append((weights[own] @ block @ weights[own], term))
        if not others or alone > (1 - share) * (contrast @ weights):
            return None
        return max(others, key=lambda other: other[0])[1]


def sums(columns: Floats, codes: Index, count: int) -> Floats:
    """Each column's total in each group."""
    size = len(codes)
    members = csr_array((np.ones(size), codes, np.arange(size + 1)), shape=(size, count))
    return np.asarray(columns @ members)


def within(columns: Floats, places: Index, weights: Floats | None = None) -> Floats:
    """Each column less its mean in the row's place."""
    totals = np.maximum(np.bincount(places, weights), 1e-12)
    means = sums(columns if weights is None else columns * weights, places, len(totals)) / totals
    return np.asarray(columns - means.take(places, axis=1))


def fit(terms: list[Term], rows: Index, prices: Floats, places: Index, items: Index) -> Hedonic:
    """Fit the log `prices` of these rows. Each place has a level of its own."""
    blocks = [term.columns(rows) for term in terms]
    ends = np.cumsum([0, *map(len, blocks)]).tolist()
    design = np.vstack([np.empty((0, len(rows))), *blocks])
    x = within(design, places)
    gram = x @ x.T
    least = [
        OWN_SHARE_OF_KIND if isinstance(term, Kinds) else OWN_SHARE
        for term, block in zip(terms, blocks, strict=True)
        for _ in block
    ]
    kept = _independent(gram, least)
    x, inverse = x[kept], np.linalg.inv(gram[np.ix_(kept, kept)])
    sizes = np.maximum(np.bincount(places), 1)
    weights, misses = np.zeros(len(kept)), prices.copy()
    # The first round is least squares.
    pulls, bend = prices, np.inf
    for _ in range(MOST_ROUNDS):
        change = inverse @ (x @ pulls)
        move = change @ x + (np.bincount(places, pulls) / sizes)[places]
        weights, misses = weights + change, misses - move
        bend = max(BEND * float(middle(np.abs(misses))), TINY)
        pulls, slopes = softened(misses, bend)
        pulls /= SLOPE
        if move @ move < (0.002 * bend) ** 2 * len(rows):
            break
    x = within(x, places, slopes)
    leaning = x * np.sqrt(slopes)
    spare = max(len(rows) - len(kept) - int(places.max()) - 1, 1)
    scores = x * (SLOPE * pulls * (len(rows) / spare) ** 0.5)
    distinct, members = np.unique(items, return_inverse=True)
    everything = np.zeros(len(design))
    everything[kept] = weights
    return Hedonic(
        terms=terms,
        spans=list(map(slice, ends[:-1], ends[1:], strict=True)),
        rows=rows,
        misses=pulls,
        design=design,
        kept=kept,
        weights=everything,
        inverse=np.linalg.inv(leaning @ leaning.T).astype(float),
        scores=scores if len(distinct) == len(rows) else sums(scores, members, len(distinct)),
    )


def _independent(gram: Floats, least: list[float]) -> Index:
    """The columns that keep their share of variation, by a Cholesky factoring that skips."""
    factor, kept = np.zeros_like(gram), []
    for column, share in enumerate(least):
        left = gram[column] - factor[:, column] @ factor
        if left[column] > max(share * gram[column, column], 1e-9):
            factor[column] = left / left[column] ** 0.5
            kept.append(column)
    return np.array(kept, dtype=np.intp)
