"""Ridge regression on piecewise-linear curves, refitted so that outliers count for less."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from reportgen.pricing.models.encoding import (
    PRIOR_ROWS,
    category_means,
    encode,
    means_of,
    median_of,
)
from reportgen.pricing.rows import Floats, Index, Matrix, Part, Rows

# The solve is cubic in the number of terms. Past this, the weakest features are left out.
MOST_TERMS = 600
# A category with more values than this gets a shrunken mean residual for each, not a term.
MOST_INDICATORS = 100
# Rows whose terms are held in memory at once, and that place the knots.
BLOCK = 50_000
PENALTIES = np.logspace(-2, 5, 22)
# Residuals beyond this many median residuals count in proportion, not by their square.
HUBER = 1.5


class Terms(Part, frozen=True):
    """The basis: ramps between quantiles for a number, indicators for a category.

    Ramps are flat past the ends, so one absurd value cannot carry a price with it.
    """

    knots: dict[int, Matrix]
    medians: dict[int, float]
    # By column: where its terms start and stop.
    spans: dict[int, tuple[int, int]]
    size: int

    @classmethod
    def fit(cls, rows: Rows, outcome: Floats, most: int) -> Self:
        """Place the knots. Of too many terms, those of the weakest columns are left out."""
        step = len(rows) // BLOCK + 1
        sample = rows.take(np.arange(0, len(rows), step))
        pieces = int(np.clip(len(rows) ** (1 / 3) / 3, 3, 10))
        even = np.linspace(0, 1, pieces + 1)
        with_tails = np.array([0.001, 0.02, *even[1:-1], 0.98, 0.999])
        knots, medians, spans, size = {}, {}, {}, 1
        for column in _by_relevance(sample, outcome[::step]):
            values, levels = sample.x[:, column], rows.layout.levels[column]
            if levels is not None:
                width = len(levels) + 1 if len(levels) <= MOST_INDICATORS else 0
            elif (present := np.sort(values[~np.isnan(values)])).size:
                # Every later row is priced at the last date, which a few rows must not decide.
                shares = even if column in rows.layout.dates else with_tails
                knots[column] = np.unique(
                    present[(shares * (present.size - 1)).round().astype(int)]
                )
                medians[column] = float(present[present.size // 2])
                width = len(knots[column]) + (present.size < values.size)
            else:
                continue
            if 0 < width <= most - size:
                spans[column] = size, size + width
                size += width
        return cls(knots, medians, spans, size)

    def blocks(self, x: Matrix) -> Iterator[tuple[slice, Matrix]]:
        """The terms, one to a row, for each block of `x`."""
        for start in range(0, len(x), BLOCK):
            part = slice(start, start + BLOCK)
            terms = np.empty((self.size, len(x[part])), dtype=np.float32)
            # Large, so that the penalty leaves the intercept alone.
            terms[0] = 10
            for column, (first, stop) in self.spans.items():
                self._fill(terms[first:stop], x[part, column], column)
            yield part, terms

    def _fill(self, terms: Matrix, values: Matrix, column: int) -> None:
        if column not in self.knots:
            np.equal(np.arange(len(terms), dtype=np.float32)[:, None], values, out=terms)
            return
        knots, gaps = self.knots[column], np.isnan(values)
        ramps = terms[: len(knots) - 1]
        filled = np.where(gaps, self.medians[column], values)
        starts, ends = knots[:-1, None], knots[1:, None]
        np.minimum(np.maximum(filled, starts, out=ramps), ends, out=ramps)
        ramps -= starts
        ramps /= 2 * (ends - starts)
        ramps -= 0.25
        # Their sum is a term too, which makes a steady slope cheaper than a wiggle.
        terms[len(ramps)] = ramps.sum(axis=0) * (4 / len(knots))
        terms[len(knots) :] = gaps


def _by_relevance(rows: Rows, outcome: Floats) -> list[int]:
    encoded = encode(rows.x, means_of(rows, outcome), lambda c: median_of(rows.x[:, c])).astype(
        float
    )
    encoded -= encoded.mean(axis=0)
    links = np.abs(outcome @ encoded) / (np.linalg.norm(encoded, axis=0) + 1e-30)
    return list(map(int, np.argsort(-links, kind="stable")))


class Linear(Part, frozen=True):
    """The regularised linear model. Generalised cross-validation sets its penalty."""

    centre: float
    terms: Terms
    slopes: Floats
    # For the categories with too many values to have terms.
    effects: dict[int, Floats]

    @classmethod
    def fit(
        cls,
        rows: Rows,
        outcome: Floats,
        weights: Floats,
        *,
        most_terms: int = MOST_TERMS,
        robust: bool = True,
    ) -> tuple[Self, Floats]:
        """The model, and what it says of each row without that row's pull on a rare category."""
        centre = float(outcome.mean())
        centred = outcome - centre
        terms = Terms.fit(rows, centred, most_terms)
        crowded = {
            column: (rows.x[:, column].astype(np.intp), len(levels) + 2)
            for column, levels in enumerate(rows.layout.levels)
            if levels is not None and len(levels) > MOST_INDICATORS
        }
        own = {column: np.zeros(size) for column, (_, size) in crowded.items()}
        held = list(terms.blocks(rows.x)) if len(rows) <= 3 * BLOCK else None
        effects, trust = np.zeros(len(rows)), weights
        for _ in range(4 if crowded else 1 + robust):
            slopes = _ridge(iter(held or terms.blocks(rows.x)), centred - effects, trust)
            curves = _curves(slopes, iter(held or terms.blocks(rows.x)))
            for column, (codes, size) in crowded.items():
                effects -= own[column][codes]
                own[column] = category_means(codes, centred - curves - effects, size)
                effects += own[column][codes]
            residuals = centred - curves - effects
            if robust and (bound := HUBER * np.median(np.abs(residuals))):
                trust = weights * bound / np.maximum(np.abs(residuals), bound)
        fitted = outcome - residuals
        for codes, _ in crowded.values():
            fitted -= residuals / (np.bincount(codes)[codes] + PRIOR_ROWS - 1)
        return cls(centre, terms, slopes, own), fitted

    def predict(self, x: Matrix) -> Floats:
        """The outcome for each row."""
        predicted = self.centre + _curves(self.slopes, self.terms.blocks(x))
        for column, effects in self.effects.items():
            predicted += effects[x[:, column].astype(np.intp)]
        return predicted

    def influence(self, x: Matrix) -> Floats:
        """How far each column moves the prediction across these rows: a standard deviation."""
        x = x[:: len(x) // 2000 + 1]
        _, terms = next(self.terms.blocks(x))
        spread = np.zeros(x.shape[1])
        for column, (first, stop) in self.terms.spans.items():
            spread[column] = (self.slopes[first:stop] @ terms[first:stop]).std()
        for column, effects in self.effects.items():
            codes: Index = x[:, column].astype(np.intp)
            spread[column] = effects[codes].std()
        return spread


def _curves(slopes: Floats, blocks: Iterator[tuple[slice, Matrix]]) -> Floats:
    # Not a BLAS product, whose rounding varies with a row's place in the block.
    return np.concatenate([np.einsum("t,tr->r", slopes, terms) for _, terms in blocks])


def _ridge(blocks: Iterator[tuple[slice, Matrix]], outcome: Floats, weights: Floats) -> Floats:
    roots = np.sqrt(weights)
    scaled = outcome * roots
    gram: Floats = np.zeros(1)
    moments: Floats = np.zeros(1)
    for part, terms in blocks:
        weighted = terms * roots[part].astype(np.float32)
        gram = gram + weighted @ weighted.T
        moments = moments + weighted @ scaled[part].astype(np.float32)
    values, vectors = np.linalg.eigh(gram)
    values, loads = values.clip(0), vectors.T @ moments
    # The floor stays above the rounding error of single-precision sums.
    penalties = np.maximum(PENALTIES, 1e-5 * len(outcome))
    inverse = 1 / (values + penalties[:, None])
    left = scaled @ scaled - ((2 * inverse - values * inverse**2) * loads**2).sum(axis=1)
    # Charging 1.2 for each degree of freedom offsets the criterion's taste for overfitting.
    freedom = np.maximum(len(outcome) - 1.2 * (values * inverse).sum(axis=1), 1e-6)
    best = np.argmin(np.maximum(left, 1e-6 * (scaled @ scaled)) / freedom**2)
    return np.asarray(vectors @ (loads * inverse[best]))
