"""The terms of the linear model: ramps for a number, indicators for a category."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from reportgen.pricing.models.encoding import encode, means_of, median_of
from reportgen.pricing.rows import Floats, Matrix, Part, Rows

# A category with more values than this gets no terms.
MOST_INDICATORS = 100
# Rows whose terms are held in memory at once, and that place the knots.
BLOCK = 50_000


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
        knots, medians, spans, size = {}, {}, {}, 0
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
            if 1 < width <= most - size:
                spans[column] = size, size + width
                size += width
        return cls(knots, medians, spans, size)

    def blocks(self, x: Matrix) -> Iterator[tuple[slice, Matrix]]:
        """The terms, one to a row, for each block of `x`."""
        for start in range(0, len(x), BLOCK):
            part = slice(start, start + BLOCK)
            terms = np.empty((self.size, len(x[part])), dtype=np.float32)
            for column, (first, stop) in self.spans.items():
                self._fill(terms[first:stop], x[part, column], column)
            yield part, terms

    def rises(self, column: int) -> Floats:
        """Times the slopes, this gives how far a number's curve rises along each of its ramps."""
        first, ramps = self.spans[column][0], len(self.knots[column]) - 1
        rises = np.eye(ramps, self.size, first) / 2
        rises[:, first + ramps] = 2 / (ramps + 1)
        return rises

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
