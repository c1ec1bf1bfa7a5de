"""The market's level over time: smoothed within the table, and carried a year past its end."""

from itertools import product
from typing import Self

import numpy as np

from reportgen.pricing.models.linear import Levels
from reportgen.pricing.periods import MONTH, SALES_PER_PERIOD, start_of
from reportgen.pricing.rows import Floats, Index, Part
from reportgen.results.index import YEAR
from reportgen.tables.guide import Guide

AHEAD = 12
# The ways in which a market may move, as standard deviations of its log level: steps that nothing
# foretells (a month), a trend (a month, with the months that it lasts), and a season.
WALKS = (0.0005, 0.003, 0.007, 0.02, 0.08)
TRENDS = ((0, 1), (0.003, 96), (0.008, 96), (0.025, 96), (0.005, 18), (0.015, 18))
SEASONS = (0, 0.012, 0.03, 0.12)
HARMONICS = (1, 0.3, 0.1, 0.05)
# A season can be told from a trend once it has come round again.
SEASON_MONTHS = 13
# People price up to half a year ahead.
HORIZON = 6
# A short table is back-tested over this share of its length.
TESTED_SHARE = 0.2
AVERAGED = 6
# However calm the past, a market may drift this much in a year. It is also assumed without one.
LEAST_DRIFT, USUAL_DRIFT = 0.025, 0.06


class Market(Part, frozen=True):
    """Log levels on some days, with 0 at the table's `end`. Past the last, the level holds."""

    end: float
    days: Floats
    levels: Floats
    variances: Floats
    # The level of the rows that have no date.
    undated: float = 0.0
    # The user's own index has taken the place of the forecast.
    guided: bool = False
    # Without an index: the variance that a year adds, going by how far prices moved in the table.
    unrest: float = 0.0
    # With one that is too short to tell a season from a trend: the same, for when it may turn.
    turning: float = 0.0

    @classmethod
    def flat(cls, end: float, unrest: float = 0.0) -> Self:
        """The market of a table that can have no index."""
        return cls(end, np.array([end]), np.zeros(1), np.zeros(1), unrest=unrest)

    def level(self, days: Floats) -> Floats:
        """The log level on each day."""
        return np.where(np.isnan(days), self.undated, np.interp(days, self.days, self.levels))

    def variance(self, days: Floats) -> Floats:
        """How unsure that level is."""
        within = np.interp(days, self.days, self.variances)
        ahead, beyond = (np.maximum(days - day, 0) / YEAR for day in (self.end, self.days[-1]))
        # The level is held from the forecast's end, though its trend may well go on.
        again = 0 if self.guided else self.variances[-1] + self.levels[-1] ** 2
        yearly = max(USUAL_DRIFT**2, again)
        untested = np.maximum(days - self._tested_until, 0) / YEAR
        restless = self.unrest * ahead + self.turning * untested
        least = LEAST_DRIFT**2 * ahead**1.5 + np.minimum(restless, 1)
        return np.asarray(np.nan_to_num(np.maximum(within, least) + yearly * beyond**1.5))

    def untested(self, days: Floats) -> Floats:
        """The part of that variance which comes after the days that a back-test can cover."""
        tested = self.variance(np.minimum(days, self._tested_until))
        return np.maximum(self.variance(days) - tested, 0)

    @property
    def _tested_until(self) -> float:
        return float(self.end + min(HORIZON * MONTH, TESTED_SHARE * (self.end - self.days[0])))

    def following(self, days: Floats, levels: Floats) -> Self:
        """Past the table's end, move as this index of log levels does."""
        own, later = self.days <= self.end, days > self.end
        moves = levels[later] - np.interp(self.end, days, levels)
        return type(self)(
            self.end,
            np.append(self.days[own], days[later]),
            np.append(self.levels[own], moves),
            np.append(self.variances[own], np.full(later.sum(), self.variances[own][-1])),
            self.undated,
            guided=True,
        )


def guided(market: Market | None, guide: Guide | None) -> Market | None:
    """The market that moves with the user's own index, if any, past the table's end."""
    if guide is None:
        return market
    return (market or Market.flat(guide.end)).following(guide.days, guide.levels)


def unrest_of(days: Floats, levels: Floats) -> float:
    """The yearly variance of a random walk that would move as the rows' log `levels` clearly do."""
    quarters = np.searchsorted(np.quantile(days, [0.25, 0.5, 0.75]), days)
    parts = [own for n in range(4) if len(own := levels[quarters == n]) >= SALES_PER_PERIOD]
    if len(parts) < 2:
        return 0.0
    luck = np.mean([own.var() / len(own) for own in parts])
    moved = np.var([own.mean() for own in parts], ddof=1) - 4 * luck
    # A walk varies about its own mean by a sixth of the variance that it gains meanwhile.
    return float(6 * max(moved, 0) * YEAR / max(np.ptp(days), MONTH))


def fit_market(
    days: Floats, periods: Index, measured: Levels, *, first: int, months: int
) -> tuple[Market, Floats]:
    """Smooth the periods' levels. Also gives the covariance of the result, by its days.

    The market is a Gaussian process. Each way of moving is weighted by its likelihood, which is
    how well it would have foretold each period from those before it.
    """
    dated, end = periods > 0, float(np.nanmax(days))
    counts = np.bincount(periods)[1:]
    seen = np.flatnonzero(counts)
    middles = start_of(first + months * np.arange(len(counts))) + months * MONTH / 2
    middles[seen] = np.bincount(periods[dated], days[dated])[1:][seen] / counts[seen]
    knots = np.concatenate([middles, end + MONTH * np.arange(AHEAD + 1)])
    walk, trends, season = _kernels((knots - knots[0]) / MONTH)
    short = end - knots[0] < SEASON_MONTHS * MONTH
    seasons = (0,) if short or months == 12 else SEASONS
    ways = np.array(
        [
            [a**2, *(np.arange(len(trends)) == t), c**2]
            for a, t, c in product(WALKS, range(len(trends)), seasons)
        ]
    )
    parts = np.array([walk, *trends, season])
    y, noise = measured.levels[1:][seen], measured.covariance[1:, 1:][np.ix_(seen, seen)]
    middle = y.mean()
    # The constant leaves the overall level free.
    observed = np.tensordot(ways, parts[:, seen][:, :, seen], 1) + noise + 1
    observed += 1e-8 * np.eye(len(seen))
    scores = _log_likelihoods(observed, y - middle)
    best = np.argsort(-scores, kind="stable")[:AVERAGED]
    weights = np.exp(scores[best] - scores[best[0]])
    weights /= weights.sum()
    priors = np.tensordot(ways[best], parts, 1) + 1
    gains = np.linalg.solve(observed[best], priors[:, seen])
    means = (y - middle) @ gains
    levels = weights @ means
    spread = (
        priors
        - priors[:, :, seen] @ gains
        + (means - levels)[:, :, None] * (means - levels)[:, None]
    )
    # Every level is taken against the average period, which no single period can shift.
    against = np.eye(len(knots))
    against[:, seen] -= 1 / len(seen)
    covariance = against @ np.tensordot(weights, spread, 1) @ against.T
    last = levels[len(middles)]
    undated = 0.0 if dated.all() else float(measured.levels[0] - middle - last)
    turning = unrest_of(days[dated], np.interp(days[dated], knots, levels)) if short else 0.0
    variances = np.diag(covariance).clip(0)
    return Market(end, knots, levels - last, variances, undated, turning=turning), covariance


def _kernels(t: Floats) -> tuple[Floats, list[Floats], Floats]:
    """The covariances of a random walk, of each damped trend, and of a season."""
    earlier, apart = np.minimum.outer(t, t), np.abs(np.subtract.outer(t, t))
    trends = []
    for size, life in TRENDS:
        faded = np.add.outer(np.exp(-t / life), np.exp(-t / life))
        trends.append(size**2 * life * (2 * earlier - life * (1 - faded + np.exp(-apart / life))))
    waves = (w * np.cos(k * np.pi * apart / 6) for k, w in enumerate(HARMONICS, 1))
    return earlier, trends, np.asarray(sum(waves))


def _log_likelihoods(covariances: Floats, y: Floats) -> Floats:
    """Bordered by `y`, one Cholesky factor gives both the determinant and the whitened data."""
    bordered = np.pad(covariances, ((0, 0), (0, 1), (0, 1)), constant_values=1e15)
    bordered[:, -1, :-1] = bordered[:, :-1, -1] = y
    factors = np.linalg.cholesky(bordered)
    scales = np.diagonal(factors, axis1=1, axis2=2)[:, :-1]
    return np.asarray(-np.log(scales).sum(axis=1) - (factors[:, -1, :-1] ** 2).sum(axis=1) / 2)
