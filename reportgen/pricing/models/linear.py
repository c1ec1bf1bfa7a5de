"""Ridge regression on piecewise-linear curves, refitted so that outliers count for less."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.pricing.models.encoding import PRIOR_ROWS, category_means
from reportgen.pricing.models.terms import BLOCK, MOST_INDICATORS, Terms
from reportgen.pricing.rows import Floats, Index, Matrix, Part, Rows

# The solve is cubic in the number of terms. Past this, the weakest features are left out.
MOST_TERMS = 600
PENALTIES = np.logspace(-2, 5, 22)
# The passes that only find the outliers have this penalty for each term per row.
ROUGH = 10
# Residuals beyond this many median residuals count in proportion, not by their square.
HUBER = 1.5
# Among more rows than this, none pulls the fit towards itself by much.
PULLING_ROWS, SCOUTED_ROWS = 3000, 8000
# A size may lower the price if its curve falls by this many standard errors.
CLEAR_FALL = 4

Blocks = Iterable[tuple[slice, Matrix]]


class Levels(Struct, frozen=True):
    """The outcome of one and the same item in each period, and the covariance of those."""

    levels: Floats
    covariance: Floats


class Fitted(Struct, frozen=True):
    """What a fit says of its own rows. `curves` leaves out the level, and each row's own pull."""

    curves: Floats
    periods: Levels


class Linear(Part, frozen=True):
    """The regularised linear model. Generalised cross-validation sets its penalty."""

    centre: float
    terms: Terms
    slopes: Floats
    # For the categories with too many values to have terms: a shrunken mean residual for each.
    effects: dict[int, Floats]
    # The sizes whose curves never fall.
    rising: tuple[int, ...]

    @classmethod
    def fit(
        cls,
        rows: Rows,
        outcome: Floats,
        weights: Floats,
        periods: Index | None = None,
        *,
        most_terms: int = MOST_TERMS,
        robust: bool = True,
    ) -> tuple[Self, Fitted]:
        """Each period has a level of its own, so only differences within periods set the curves."""
        periods = np.zeros(len(rows), np.intp) if periods is None else periods
        mean, count = float(outcome.mean()), int(periods.max()) + 1
        centred = outcome - mean
        terms = Terms.fit(rows, centred, most_terms)
        crowded = {
            column: (rows.x[:, column].astype(np.intp), len(levels) + 2)
            for column, levels in enumerate(rows.layout.levels)
            if levels is not None and len(levels) > MOST_INDICATORS
        }
        own = {column: np.zeros(size) for column, (_, size) in crowded.items()}
        held = list(terms.blocks(rows.x)) if len(rows) <= 3 * BLOCK else None
        sizes = {c: terms.rises(c) for c in rows.layout.sizes if c in terms.spans}
        effects, trust, bound = np.zeros(len(rows)), weights, 0.0
        for remaining in reversed(range(3 if crowded else 1 + robust)):
            # The passes before the last only find the outliers, for which a sample will do.
            step = len(rows) // SCOUTED_ROWS + 1 if remaining else 1
            blocks = held if held and step == 1 else terms.blocks(rows.x[::step])
            ridge = _Ridge(
                blocks, (centred - effects)[::step], trust[::step], periods[::step], count
            )
            slopes, rising = (ridge.rough(), ()) if remaining else ridge.kept_rising(sizes)
            curves, levels = _curves(slopes, held or terms.blocks(rows.x)), ridge.levels(slopes)
            left = centred - curves - levels[periods]
            for column, (codes, size) in crowded.items():
                effects -= own[column][codes]
                own[column] = category_means(codes, left - effects, size)
                effects += own[column][codes]
            residuals, used = left - effects, trust
            if robust and (bound := HUBER * float(np.median(np.abs(residuals)))):
                trust = weights * bound / np.maximum(np.abs(residuals), bound)
        pull = np.zeros(len(rows))
        if held and len(rows) <= PULLING_ROWS:
            leverage = (used * ridge.leverage(held[0][1], periods)).clip(0, 0.7)
            pull += leverage / (1 - leverage)
        for codes, _ in crowded.values():
            pull += 1 / (np.bincount(codes)[codes] + PRIOR_ROWS - 1)
        # The variance of a Huber mean, on which the levels rest.
        unpulled, bound = residuals * (1 + pull), bound or np.inf
        inside = max(0.3, float((np.abs(unpulled) <= bound).mean()))
        variance = (unpulled.clip(-bound, bound) ** 2).mean() / inside**2
        covariance = variance * ridge.level_covariance(np.bincount(periods))
        fitted = Fitted(curves + effects - residuals * pull, Levels(levels + mean, covariance))
        return cls(mean + float(levels[periods].mean()), terms, slopes, own, rising), fitted

    def predict(self, x: Matrix) -> Floats:
        """The outcome for each row."""
        predicted = self.centre + _curves(self.slopes, self.terms.blocks(x))
        for column, effects in self.effects.items():
            predicted += effects[x[:, column].astype(np.intp)]
        return predicted

    def parts(self, x: Matrix) -> Floats:
        """What each column adds to each row's outcome."""
        parts = np.zeros(x.shape)
        for rows, terms in self.terms.blocks(x):
            for column, (first, stop) in self.terms.spans.items():
                parts[rows, column] = self.slopes[first:stop] @ terms[first:stop]
        for column, effects in self.effects.items():
            parts[:, column] = effects[x[:, column].astype(np.intp)]
        return parts

    def of_sizes(self, x: Matrix) -> Floats:
        """The part of each row's outcome that the rising sizes make."""
        spans, slopes, size = {}, [np.empty(0)], 0
        for column in self.rising:
            first, stop = self.terms.spans[column]
            spans[column], size = (size, size + stop - first), size + stop - first
            slopes.append(self.slopes[first:stop])
        terms = replace(self.terms, spans=spans, size=size)
        return _curves(np.concatenate(slopes), terms.blocks(x))

    def influence(self, x: Matrix) -> Floats:
        """How far each column moves the prediction across these rows: a standard deviation."""
        return np.asarray(self.parts(x[:: len(x) // 2000 + 1]).std(axis=0))


def _curves(slopes: Floats, blocks: Blocks) -> Floats:
    # Not a BLAS product, whose rounding varies with a row's place in the block.
    return np.concatenate([np.einsum("t,tr->r", slopes, terms) for _, terms in blocks])


class _Ridge:
    """One weighted solve, on terms and outcomes less their periods' means."""

    def __init__(
        self, blocks: Blocks, outcome: Floats, weights: Floats, periods: Index, count: int
    ) -> None:
        totals = np.bincount(periods, weights, count) + 1e-30
        self._outcomes = np.bincount(periods, weights * outcome, count) / totals
        roots = np.sqrt(weights)
        scaled = (outcome - self._outcomes[periods]) * roots
        gram: Floats = np.zeros(1)
        moments: Floats = np.zeros(1)
        sums: Floats = np.zeros(1)
        for part, terms in blocks:
            root = roots[part].astype(np.float32)
            weighted = terms * root
            gram = gram + weighted @ weighted.T
            moments = moments + weighted @ scaled[part].astype(np.float32)
            sums = sums + weighted @ (root[:, None] * (periods[part, None] == np.arange(count)))
        self._means = sums / totals
        self._gram, self._moments = gram - self._means @ sums.T, moments
        self._rows, self._squares = len(outcome), scaled @ scaled
        # The floor keeps columns that move together from getting steep slopes that cancel, which
        # a slip in one of them would lay bare.
        self._least = 1e-4 * len(outcome)

    def rough(self) -> Floats:
        """Slopes under a fixed penalty, which spares the search for the best."""
        penalty = max(self._least, ROUGH * len(self._gram) / self._rows)
        stiffened = self._gram + penalty * np.eye(len(self._gram))
        return np.asarray(np.linalg.solve(stiffened, self._moments))

    def _tune(self) -> None:
        values, vectors = np.linalg.eigh(self._gram)
        values, loads = values.clip(0), vectors.T @ self._moments
        inverse = 1 / (values + np.maximum(PENALTIES, self._least)[:, None])
        left = self._squares - ((2 * inverse - values * inverse**2) * loads**2).sum(axis=1)
        left = np.maximum(left, 1e-6 * self._squares)
        # Charging 1.2 for each degree of freedom offsets the criterion's taste for overfitting.
        used = len(self._outcomes) + 1.2 * (values * inverse).sum(axis=1)
        freedom = np.maximum(self._rows - used, 1e-6)
        best = np.argmin(left / freedom**2)
        self._root = vectors * np.sqrt(inverse[best])
        self._slopes = vectors @ (loads * inverse[best])
        self._variance = left[best] / max(freedom[best], 1)

    def kept_rising(self, sizes: dict[int, Floats]) -> tuple[Floats, tuple[int, ...]]:
        """The best slopes under which no size's curve falls, but for those that clearly do."""
        self._tune()
        slopes = self._slopes
        rising = {c: rises for c, rises in sizes.items() if not self._falls(rises[1:-1])}
        rises = np.vstack([np.empty((0, len(slopes))), *rising.values()])
        level = np.zeros(len(rises), bool)
        while (falling := ~level & (rises @ slopes < 0)).any():
            level |= falling
            tied = rises[level] @ self._root
            slopes = (
                self._slopes - self._root @ np.linalg.lstsq(tied, rises[level] @ self._slopes)[0]
            )
        return slopes, tuple(rising)

    def _falls(self, rises: Floats) -> bool:
        fall = rises[rises @ self._slopes < 0].sum(axis=0)
        error = np.sqrt(self._variance) * np.linalg.norm(fall @ self._root)
        return bool(fall @ self._slopes < -CLEAR_FALL * error)

    def levels(self, slopes: Floats) -> Floats:
        """What the curves leave of each period's mean outcome."""
        return np.asarray(self._outcomes - slopes @ self._means)

    def leverage(self, terms: Matrix, periods: Index) -> Floats:
        """The part that each row's own outcome has in its fitted value, at a weight of 1."""
        centred = terms - self._means.astype(np.float32).take(periods, axis=1)
        return np.asarray(np.square(self._root.T.astype(np.float32) @ centred).sum(axis=0))

    def level_covariance(self, counts: Index) -> Floats:
        """For a variance of 1: the luck of each period's rows, and the doubt about their mix."""
        mix = self._root.T @ (self._means - (self._means @ counts / counts.sum())[:, None])
        return np.asarray(np.diag(1 / np.maximum(counts, 1)) + mix.T @ mix)
