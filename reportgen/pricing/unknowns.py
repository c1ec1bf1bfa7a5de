"""Price clients whose facts are partly unknown, and say how much doubt that adds.

The unknown facts are taken, in turn, from the sales most like the client in the known ones. A
regression of the sales' estimates on the known facts says which of those tell of the unknown, and
corrects for how each such donor still differs from the client.
"""

from collections.abc import Callable

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.pricing import words
from reportgen.pricing.basis import ALONE, hidden_columns, score_column
from reportgen.pricing.facts import differing
from reportgen.pricing.likeness import Likeness
from reportgen.pricing.models.encoding import PRIOR_ROWS, encode
from reportgen.pricing.models.terms import MOST_INDICATORS, Terms
from reportgen.pricing.rows import Floats, Index, Mask, Matrix, Rows

POOL, MOST_TERMS = 20_000, 500
# The more the unknown facts matter, the more donors it takes to average their luck out.
FEWEST_DONORS, MOST_DONORS = 10, 40
# The donors' own spread is at least this share of the doubt, and that of all sales the rest.
LOCAL = 0.6
# In choosing donors, a fact's own effect on the price counts this much beside what it implies.
OWN_EFFECT = 0.05
# A donor nearer than this, as a share of the usual error's square, is as good as the client's twin.
TWIN = 0.02
# A size does not choose the donors, so that more of it never costs less, unless it goes this
# closely with an unknown fact, as a stone's weight does with its width.
ALL_BUT_GIVES = 0.95
# The clients priced at once.
BATCH = 1000

Price = Callable[[Matrix], Floats]


class Guesses(Struct, frozen=True):
    """For each client: its price, the variance of its log that the unknown facts add, a typical
    donor's facts in their place, and the prepared column that would take most of that away."""

    prices: Floats
    variances: Floats
    filled: Matrix
    helpful: Index
    relief: Floats


class Guesser:
    """Holds the sums from which the regression on any set of known facts follows at once."""

    def __init__(self, likeness: Likeness, price: Price, error: float) -> None:
        self._likeness, self._price, self._error = likeness, price, error
        layout, sales = likeness.layout, likeness.sales
        levels = (own if len(own or ()) <= MOST_INDICATORS else None for own in layout.levels)
        layout = replace(layout, levels=tuple(levels))
        self._crowded = {c: m for c, m in likeness.means.items() if layout.levels[c] is None}
        z, outcome = self._design(likeness.z[:POOL]), likeness.restated[:POOL]
        outcome = outcome - outcome.mean()
        # A sale's own price has shaped its words' worth and its label's mean. A client's has not.
        logs, plain = np.log(sales.y[:POOL]), likeness.basis.layout
        for place, text in enumerate(plain.texts):
            bag = words.bag(sales.x[:POOL], text)
            scores = words.worth(bag, logs - logs.mean(), sales.groups[:POOL], ALONE)[1]
            z[:, score_column(plain, place)] = scores
        for column in self._crowded:
            codes = likeness.z[:, column].astype(np.intp)
            others = (np.bincount(codes)[codes] + PRIOR_ROWS - 1)[:POOL]
            z[:, column] += (z[:, column] - outcome) / others
        self._terms = Terms.fit(Rows(z, outcome, sales.groups, layout), outcome, MOST_TERMS)
        self._pool = next(self._terms.blocks(z))[1]
        centred = self._pool - self._pool.mean(axis=1, keepdims=True)
        self._gram = ((centred @ centred.T).astype(float) + np.eye(len(centred))) / len(z)
        self._moments = centred @ outcome / len(z)
        self._all = np.linalg.solve(self._gram, self._moments)
        self._columns = np.zeros(self._terms.size, np.intp)
        for column, (first, stop) in self._terms.spans.items():
            self._columns[first:stop] = column

    def _design(self, z: Matrix) -> Matrix:
        z = encode(z, self._crowded)
        day = self._likeness.basis.layout.day
        z[:, day + 2 :: 3] = np.nan
        return z

    def guess(self, x: Matrix, unknown: Mask, barred: Index) -> Guesses:
        """`unknown` marks the coded cells to fill, and `barred` is each client's own item."""
        count = len(x)
        found = Guesses(
            np.empty(count), np.empty(count), x.copy(), np.full(count, -1), np.zeros(count)
        )
        patterns, members = np.unique(np.packbits(unknown, axis=1), axis=0, return_inverse=True)
        order = np.argsort(members, kind="stable")
        for rows in np.split(order, np.searchsorted(members[order], np.arange(1, len(patterns)))):
            for start in range(0, len(rows), BATCH):
                part = rows[start : start + BATCH]
                self._fill(found, part, x[part], unknown[part[0]], barred[part])
        return found

    def implied(self, z: Matrix, hidden: Mask) -> Floats:
        """What each known prepared column adds to the log price by what it says of the unknown."""
        parts, terms = np.zeros(z.shape), next(self._terms.blocks(self._design(z)))[1]
        patterns, members = np.unique(hidden, axis=0, return_inverse=True)
        for number in np.flatnonzero(patterns.any(axis=1)):
            known, rows = ~patterns[number][self._columns], np.flatnonzero(members == number)
            slopes = np.linalg.solve(self._gram[np.ix_(known, known)], self._moments[known])
            owners = self._columns[known, None] == np.arange(z.shape[1])
            parts[rows] = (terms[np.ix_(known, rows)].T * (slopes - self._all[known])) @ owners
        return parts

    def _fill(self, found: Guesses, rows: Index, x: Matrix, unknown: Mask, barred: Index) -> None:
        likeness, gram = self._likeness, self._gram
        layout = likeness.basis.layout
        hidden = hidden_columns(unknown[None], layout)[0]
        known = ~hidden[self._columns]
        sides = np.column_stack([self._moments[known], gram[np.ix_(known, ~known)]])
        solved = np.linalg.solve(gram[np.ix_(known, known)], sides)
        slopes = np.zeros(len(known))
        slopes[known] = solved[:, 0]
        lost = max(0.0, float((self._all - slopes) @ self._moments))
        implied = slopes - self._all * known
        donors, shares, strange = self._donors(x, hidden, barred, slopes, implied, lost)
        filled = np.where(unknown, likeness.sales.x[donors], x[:, None])
        for column in (c for c in layout.trailing if unknown[c]):
            filled[:, :, column] += x[:, layout.day, None] - likeness.sales.days[donors]
        logs = np.log(self._price(filled.reshape(-1, x.shape[1]))).reshape(donors.shape)
        terms = next(self._terms.blocks(self._design(likeness.basis.prepare(x))))[1]
        theirs = np.einsum("t,tr->r", implied.astype(np.float32), self._pool)[donors]
        tried = logs + np.einsum("t,tr->r", implied, terms)[:, None] - theirs
        middle = (shares * tried).sum(axis=1, keepdims=True)
        # Donors of another kind count for less, as in a median.
        for _ in range(5):
            trust = shares / np.maximum(np.abs(tried - middle), self._error)
            middle = np.average(tried, 1, trust, keepdims=True)
        freedom = np.maximum(1 - (shares**2).sum(axis=1), 0.5)
        spread = (shares * (tried - middle) ** 2).sum(axis=1) / freedom
        general = (1 - LOCAL) * strange
        found.prices[rows] = np.exp(middle[:, 0])
        found.variances[rows] = (1 - general) * spread + general * lost
        # A distant donor's facts may hit the price by luck, and make an item that is like no other.
        fitting = shares / np.maximum(np.abs(logs - middle), self._error / 2)
        found.filled[rows] = filled[np.arange(len(x)), fitting.argmax(axis=1)]
        # What is left of the unknown terms, and of the outcome, once the known are allowed for.
        left = gram[np.ix_(~known, ~known)] - sides[:, 1:].T @ solved[:, 1:]
        links, owners = (
            self._moments[~known] - sides[:, 1:].T @ solved[:, 0],
            self._owners()[~known],
        )
        gains = {
            owner: links[own] @ np.linalg.solve(left[np.ix_(own, own)], links[own])
            for owner, own in ((owner, owners == owner) for owner in np.unique(owners).tolist())
        }
        if gains and lost:
            facts, theirs = np.array(list(gains)), likeness.z[:, list(gains)][donors]
            # Where all donors agree, the known facts give this one away.
            told = np.where(differing(theirs, theirs[:, :1]).any(axis=1), list(gains.values()), 0)
            found.helpful[rows] = facts[told.argmax(axis=1)]
            found.relief[rows] = np.minimum(1, told.max(axis=1) / lost)

    def _donors(
        self, x: Matrix, hidden: Mask, barred: Index, slopes: Floats, implied: Floats, lost: float
    ) -> tuple[Index, Floats, Floats]:
        """Each client's donors, their shares, and how far these are from being its twins."""
        likeness, error = self._likeness, self._error
        within = self._gram * (self._columns[:, None] == self._columns)
        told = implied * (within @ implied) + OWN_EFFECT * slopes * (within @ slopes)
        weights = np.sqrt(np.bincount(self._columns, told, len(hidden)).clip(0))
        for size in likeness.basis.linear.rising:
            weights[size] *= (likeness.links[size, hidden] > ALL_BUT_GIVES).any()
        coordinates = likeness.layout.coordinates
        donors, squares = likeness.nearest(
            x,
            weights,
            count=1 + int(np.clip(3 * MOST_DONORS * lost / error**2, FEWEST_DONORS, MOST_DONORS)),
            among=POOL,
            barred=barred,
            nearness=0.3 * error if coordinates and not hidden[coordinates[0]] else 0,
        )
        # The shares fall to nothing at the last donor, so that none enters with a jolt.
        squares, last = squares[:, :-1], squares[:, -1:]
        apart = squares + TWIN * error**2
        shares = (last - squares + 1e-7) / apart
        shares /= shares.sum(axis=1, keepdims=True)
        return donors[:, :-1], shares, (shares * squares / apart).sum(axis=1)

    def _owners(self) -> Index:
        """For each term, the first prepared column of what a user would give with it."""
        layout, owners = self._likeness.basis.layout, self._columns.copy()
        if layout.coordinates:
            owners[owners == layout.coordinates[1]] = layout.coordinates[0]
        for place in range(len(layout.texts)):
            first = score_column(layout, place)
            owners[(owners > first) & (owners < first + 3)] = first
        return owners
