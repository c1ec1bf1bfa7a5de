"""What all models of a pricer share: the words' worth, the market, and the linear model."""

from typing import Self

import numpy as np
from msgspec.structs import replace

from reportgen.pricing import words
from reportgen.pricing.market import Market, fit_market, unrest_of
from reportgen.pricing.models.base import Asked, Training
from reportgen.pricing.models.linear import Linear
from reportgen.pricing.periods import periods_of
from reportgen.pricing.rows import Floats, Layout, Mask, Matrix, Part, Rows

# The ridge penalties of words: for the price, and for what the other columns leave of it.
ALONE, BESIDE = 0.5, 4.0
# A size is followed to this multiple of the table's largest, at a slope that has faded a little.
FURTHEST, FADING = 3.0, 0.9
# A column that only behaves like a size is followed this far. A value further out is a likely slip.
CREDIBLE = 1.5
# Sizes are told by their names, or else by this correlation of their logarithm with the price's.
SIZE_LINK = 0.5


class Tail(Part, frozen=True):
    """How the outcome goes on where a size passes the ends of its curve."""

    column: int
    low: float
    high: float
    below: float
    above: float


class Basis(Part, frozen=True, kw_only=True):
    """It prepares rows: the features, the day, and for each text two scores and its year."""

    layout: Layout
    log_price: bool
    alone: tuple[Matrix, ...]
    beside: tuple[Matrix, ...]
    linear: Linear
    tails: tuple[Tail, ...]
    market: Market | None
    # The covariance of the market's levels, by its days.
    covariance: Floats | None

    @classmethod
    def fit(cls, raw: Rows, *, log_price: bool, depth: int, seed: int) -> tuple[Self, Training]:
        """The basis, and the rows as the other models learn from them: at the latest prices."""
        (rows, weights), layout = raw.distinct(), raw.layout
        logs, days = np.log(rows.y), rows.days
        bags = [words.bag(rows.x, text) for text in layout.texts]
        z, alone, beside = _prepared(rows.x, layout), [], []
        for place, bag in enumerate(bags):
            weight, score = words.worth(bag, logs - logs.mean(), rows.groups, ALONE)
            z[:, score_column(layout, place)] = score
            alone.append(weight)
        rows = replace(rows, x=z, layout=prepared_layout(layout))
        periods, first = periods_of(days, layout.months)
        market = covariance = None
        outcome = logs if log_price else rows.y
        if periods.any():
            # The day is left to the trees, which learn where an area goes its own way.
            z[:, layout.day] = np.nan
            linear, fitted = Linear.fit(rows, logs, weights, periods)
            market, covariance = fit_market(
                days, periods, fitted.periods, first=first, months=layout.months
            )
            level = market.level(days)
            outcome = logs - level if log_price else rows.y / np.exp(level)
            linear = replace(linear, centre=float((fitted.periods.levels[periods] - level).mean()))
        if not (periods.any() and log_price):
            linear, fitted = Linear.fit(rows, outcome, weights)
        z[:, layout.day] = days
        own = linear.centre + fitted.curves
        if market is None and not np.isnan(days).all():
            market = _without_index(rows, linear, outcome - own, 1 if log_price else rows.y.mean())
        for place, bag in enumerate(bags):
            left = outcome - own
            bound = 4 * np.median(np.abs(left))
            weight, score = words.worth(bag, left.clip(-bound, bound), rows.groups, BESIDE)
            z[:, score_column(layout, place) + 1] = score
            beside.append(weight)
            own = own + score
        basis = cls(
            layout=layout,
            log_price=log_price,
            alone=tuple(alone),
            beside=tuple(beside),
            linear=linear,
            tails=_tails(rows, logs, linear, log_price),
            market=market,
            covariance=covariance,
        )
        return basis, Training(
            raw=raw.plain(),
            rows=rows,
            outcome=outcome - basis.beyond(z),
            log_price=log_price,
            weights=weights,
            linear=linear,
            fitted=own,
            sizes=linear.of_sizes(z),
            depth=depth,
            seed=seed,
        )

    def prepare(self, x: Matrix) -> Matrix:
        """Rows as the members of the blend see them."""
        z = _prepared(x, self.layout)
        for place, text in enumerate(self.layout.texts):
            bag, column = words.bag(x, text), score_column(self.layout, place)
            z[:, column], z[:, column + 1] = bag @ self.alone[place], bag @ self.beside[place]
        return z

    def ask(self, x: Matrix) -> Asked:
        """Prepare rows for any of the models."""
        z, day = self.prepare(x), self.layout.day
        linear = self.linear.predict(z) + z[:, day + 2 :: 3].sum(axis=1, dtype=float)
        level, later = self.level(x), x[:, day] > (self.market.end if self.market else np.inf)
        return Asked(
            raw=x[:, :day],
            x=z,
            linear=linear,
            sizes=self.linear.of_sizes(z),
            beyond=self.beyond(z),
            level=level,
            carried=np.where(later, level, 1),
        )

    def parts(self, z: Matrix) -> Floats:
        """What each prepared column adds to the linear model's outcome."""
        parts, first = self.linear.parts(z), self.layout.day + 2
        parts[:, first::3] = z[:, first::3]
        for tail in self.tails:
            parts[:, tail.column] += self._past(tail, z)
        return parts

    def level(self, x: Matrix) -> Floats:
        """Prices on each row's day, as a multiple of those at the table's end."""
        if self.market is None:
            return np.ones(len(x))
        return np.exp(self.market.level(x[:, self.layout.day].astype(float)))

    def beyond(self, z: Matrix) -> Floats:
        """What sizes past the ends of their curves add to the outcome."""
        return sum((self._past(tail, z) for tail in self.tails), np.zeros(len(z)))

    def _past(self, tail: Tail, z: Matrix) -> Floats:
        values = z[:, tail.column].astype(float)
        # A size of nothing stands for none, or for not known.
        followed = values > 0
        if tail.column not in self.linear.rising:
            followed = (tail.low / CREDIBLE <= values) & (values <= tail.high * CREDIBLE)
        values = np.where(followed, values, tail.low).clip(
            tail.low / FURTHEST, tail.high * FURTHEST
        )
        scale = np.log if self.log_price else np.asarray
        excess = scale(values) - scale(values.clip(tail.low, tail.high))
        return np.asarray(excess * np.where(excess > 0, tail.above, tail.below))


def score_column(layout: Layout, place: int) -> int:
    """The first of the three prepared columns of the text in this place."""
    return layout.day + 1 + 3 * place


def hidden_columns(unknown: Mask, layout: Layout) -> Mask:
    """Which prepared cells are unknown, given which coded ones are."""
    return unknown[:, [*range(layout.day + 1), *(t.first for t in layout.texts for _ in range(3))]]


def prepared_layout(layout: Layout) -> Layout:
    """The layout of prepared rows."""
    added = ("", *(text.name for text in layout.texts for _ in range(3)))
    levels = (None if c in layout.timing else own for c, own in enumerate(layout.levels))
    others = set(layout.dates) - {*layout.timing, *layout.trailing}
    return Layout(
        names=(*layout.names, *added),
        levels=(*levels, *[None] * len(added)),
        coordinates=layout.coordinates,
        dates=(*sorted(others), layout.day),
        sizes=layout.sizes,
    )


def _prepared(x: Matrix, layout: Layout) -> Matrix:
    day = layout.day
    z = np.full((len(x), score_column(layout, len(layout.texts))), np.nan, np.float32, order="F")
    z[:, : day + 1] = x[:, : day + 1]
    for column in layout.timing:
        z[:, column] = np.nan
    for column in layout.trailing:
        z[:, column] -= x[:, day]
    for place, text in enumerate(layout.texts):
        z[:, score_column(layout, place) + 2] = words.year_in(x, text)
    return z


def _without_index(rows: Rows, linear: Linear, left: Floats, unit: float) -> Market:
    """A flat market, as restless as the date's curve and what is `left` show prices to be."""
    day = rows.layout.dates[-1]
    days = rows.x[:, day].astype(float)
    dated = np.flatnonzero(~np.isnan(days))
    some = dated[:: len(dated) // 5000 + 1]
    levels = (left[some] + linear.parts(rows.x[some])[:, day]) / unit
    return Market.flat(float(np.nanmax(days)), unrest_of(days[some], levels))


def _tails(rows: Rows, logs: Floats, linear: Linear, log_price: bool) -> tuple[Tail, ...]:
    """Each size goes on as its curve does over the outer parts of the table."""
    tails, step, terms = [], len(rows) // 2000 + 1, linear.terms
    for column, knots in terms.knots.items():
        if column not in terms.spans or column >= rows.layout.dates[-1] or len(knots) < 6:
            continue
        # A year or a coordinate spans too little of its own size to be one.
        if knots[0] <= 0 or knots[-1] < 1.5 * knots[0] or column in rows.layout.dates:
            continue
        values = rows.x[::step, column].astype(float)
        known = values > 0
        if column not in linear.rising and not _linked(np.log(values[known]), logs[::step][known]):
            continue
        curve = np.append(0, np.cumsum(terms.rises(column) @ linear.slopes))
        at, middle = (np.log(knots) if log_price else knots).astype(float), len(knots) // 2
        below, above = (
            FADING * float((curve[b] - curve[a]) / (at[b] - at[a]))
            for a, b in ((1, middle), (middle - 1, -2))
        )
        tails.append(Tail(column, float(knots[0]), float(knots[-1]), below, above))
    return tuple(tails)


def _linked(one: Floats, other: Floats) -> bool:
    one, other = one - one.mean(), other - other.mean()
    return bool(one @ other > SIZE_LINK * np.linalg.norm(one) * np.linalg.norm(other))
