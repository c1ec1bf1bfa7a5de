"""Find the clients with two facts that do not go together, as when one of them is mistyped.

Each value may be a usual one, so that no other check sees it: a stone of two carats, 4 mm wide.
"""

import numpy as np

from reportgen.pricing.likeness import NormalScale, correlations
from reportgen.pricing.rows import Floats, Index, Matrix, pick
from reportgen.pricing.sales import Sales
from reportgen.pricing.unknowns import Price

# The sales that show what goes together, and the fewest that can.
SAMPLE, FEWEST = 5000, 100
# Two numbers go together if their ranks correlate this well. The closest so many pairs are watched.
LINKED, MOST_PAIRS = 0.8, 50
# A client's pair clashes if it is this many times as far apart as all but a few of the sales' are.
FEW, BEYOND = 0.005, 1.5
# Between exact twins, rounding alone would be a clash. In standard deviations.
LEAST_GAP = 0.5


class Clashes:
    """The pairs of numbers that go together in the sales, and how far apart each may be."""

    def __init__(self, sales: Sales) -> None:
        layout, x = sales.layout, sales.x[:SAMPLE]
        apart = {*layout.timing, *layout.dates, *(layout.coordinates or ())}
        numbers = [c for c, own in enumerate(layout.levels) if own is None and c not in apart]
        self._scales = {c: NormalScale.of(x[:, c]) for c in numbers}
        scores = np.reshape([s(x[:, c]) for c, s in self._scales.items()], (len(numbers), len(x)))
        links = np.triu(correlations(scores), 1)
        linked = np.argwhere(np.abs(links) > LINKED).tolist()
        self._pairs: list[tuple[int, int, float, float]] = []
        for a, b in sorted(linked, key=lambda pair: -abs(links[*pair]))[:MOST_PAIRS]:
            sign = float(np.sign(links[a, b]))
            gaps = np.abs(scores[a] - sign * scores[b])
            if np.isfinite(gaps).sum() >= FEWEST:
                widest = max(BEYOND * float(np.nanquantile(gaps, 1 - FEW)), LEAST_GAP)
                self._pairs.append((numbers[a], numbers[b], sign, widest))

    def find(self, x: Matrix, filled: Matrix, price: Price) -> tuple[Index, Floats]:
        """Each row's worst pair, or -1, and how far the log price moves if either gives way.

        Only the facts in `x` can clash. `filled` has the unknown ones too.
        """
        pairs, moves = np.full((len(x), 2), -1), np.zeros(len(x))
        worst, mended = np.ones(len(x)), np.zeros((len(x), 2))
        for a, b, sign, widest in self._pairs:
            one, other = self._scales[a], self._scales[b]
            first, second = one(x[:, a]), sign * other(x[:, b])
            gaps = np.abs(first - second) / widest
            worse = gaps > worst
            pairs[worse], worst[worse] = (a, b), gaps[worse]
            mended[worse] = np.c_[one.value(second[worse]), other.value(sign * first[worse])]
        if (rows := np.flatnonzero(pairs[:, 0] >= 0)).size:
            given = price(pick(filled, rows))
            for side in (0, 1):
                changed = pick(filled, rows)
                changed[np.arange(len(rows)), pairs[rows, side]] = mended[rows, side]
                moves[rows] = np.maximum(moves[rows], np.abs(np.log(price(changed) / given)))
        return pairs, moves
