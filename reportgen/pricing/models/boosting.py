"""Gradient boosting that starts from the linear model and knows each row's surroundings."""

from functools import cached_property
from itertools import pairwise, product
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial import KDTree

from reportgen.pricing.models.base import MOST_KEPT, Asked, Model, Training
from reportgen.pricing.models.booster import Booster
from reportgen.pricing.models.encoding import SPARSE, category_means, encode, means_of
from reportgen.pricing.models.terms import BLOCK
from reportgen.pricing.rows import Floats, Index, Matrix, Part
from reportgen.results.index import YEAR

# The trees start from this share of the linear fit, the larger the more of the outcome it explains.
# That keeps its smooth slopes, and leaves them room to correct it.
HEAD_START = 0.4, 0.95
# No tree may fall with a size, so they can correct that slope only if they start below it.
HELD_BACK = 0.25
# The average miss is in money, so a dear row counts for more: by this power of its estimate.
DEARNESS = 0.5
# Fewer rounds will do if their error is this near to the least. If the last step still gained this
# much, the rounds are doubled.
AS_GOOD, STILL_LEARNING = 0.003, 0.01
STREET, DISTRICT = 6, 16
# A week and a year. Unless one explains this share of what is left, it only makes prices jitter.
CYCLES, CYCLE_SHARE = (7.0, YEAR), 0.01


class Surroundings(Part, frozen=True):
    """Mean outcomes and residuals of the rows nearest on the map, never the row itself."""

    columns: tuple[int, int]
    stretch: Floats
    places: Matrix
    values: Matrix

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        """Keep the rows that have coordinates, if there are enough."""
        if not (columns := training.rows.layout.coordinates):
            return None
        places, outcome = training.rows.x[:, columns], training.outcome
        known = np.flatnonzero(~np.isnan(places).any(axis=1))[:MOST_KEPT]
        if len(known) <= 3 * DISTRICT:
            return None
        values = np.array([outcome, outcome - training.fitted], dtype=np.float32)[:, known]
        stretch = np.array([1, np.cos(np.radians(np.median(places[known, 0])))])
        return cls(columns, stretch, places[known], values)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.places * self.stretch, leafsize=24, balanced_tree=False)

    def __call__(self, x: Matrix, *, own: bool) -> Matrix:
        """Four columns. `own` says that these are the rows it was built from."""
        places = x[:, self.columns]
        columns = np.full((4, len(places)), np.nan, dtype=np.float32)
        known = np.flatnonzero(~np.isnan(places).any(axis=1))
        for start in range(0, len(known), BLOCK):
            part = known[start : start + BLOCK]
            found = np.asarray(self._tree.query(places[part] * self.stretch, DISTRICT + 1)[1])
            if own:
                itself = found == np.arange(start, start + len(part))[:, None]
                found = np.where(itself.cumsum(axis=1)[:, :-1], found[:, 1:], found[:, :-1])
            near = self.values[:, found[:, :DISTRICT]]
            columns[:, part] = np.vstack([near[:, :, :STREET].mean(axis=2), near.mean(axis=2)])
        return columns.T


class Features(Part, frozen=True):
    """What the trees see."""

    used: Index
    means: dict[int, Floats]
    surroundings: Surroundings | None
    # By column of dates: the day from which all count as one, so that a few last sales do not
    # decide every later price.
    dates: dict[int, float]
    # The columns of dates, and the cycles in them, that the prices clearly follow.
    cycles: tuple[tuple[int, float], ...]

    def __call__(self, x: Matrix, linear: Floats, *, own: bool) -> Matrix:
        """Columns with categories as means; the surroundings, the calendar, and `linear`."""
        encoded = encode(x, self.means)
        for column, last in self.dates.items():
            np.minimum(encoded[:, column], last, out=encoded[:, column])
        parts = [encoded.T[self.used]]
        if self.surroundings:
            # Trees cut along their features, and few districts are square to the compass.
            north, east = (x[:, self.surroundings.columns] * self.surroundings.stretch).T
            turned = np.array([north + east, north - east], np.float32)
            parts += [self.surroundings(x, own=own).T, turned]
        parts += [_phase(x[:, column], cycle)[None] for column, cycle in self.cycles]
        return np.vstack([*parts, linear.astype(np.float32)]).T


class Boosting(Model, frozen=True, tag="boosting"):
    """LightGBM under a Huber loss. Its setting is the number of rounds."""

    choices: ClassVar[tuple[int, ...]] = (10, 20, 35, 50, 75, 110, 160)
    member: ClassVar[bool] = True
    features: Features
    head_start: float
    held_back: float
    offset: float
    # The typical residual. The trees work in this unit, so that the settings suit any currency.
    unit: float
    trees: Booster

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        rows, outcome = training.rows, training.outcome
        used = np.flatnonzero(~np.isnan(rows.x).all(axis=0))
        dated = (column for column in rows.layout.dates if column in used)
        dates = {c: float(np.nanquantile(rows.x[:, c], 0.95, method="lower")) for c in dated}
        left = outcome - training.fitted
        cycles = tuple(
            c for c in product(dates, CYCLES) if _follows(left, _phase(rows.x[:, c[0]], c[1]))
        )
        features = Features(
            used, means_of(rows, outcome), Surroundings.fit(training), dates, cycles
        )
        x = features(rows.x, training.fitted - training.sizes, own=True)
        for column, means in features.means.items():
            if len(rows) < SPARSE * np.count_nonzero(means):
                codes = rows.x[:, column].astype(np.intp)
                crossed = _crossed_means(codes, outcome - outcome.mean(), len(means))
                x[:, np.searchsorted(used, column)] = crossed
        miss = float(np.median(np.abs(left)))
        explained = 1 - (miss / (0.6745 * outcome.std() or 1)) ** 2
        head_start = float(np.clip(max(explained, 0) ** 3, *HEAD_START))
        remainder = outcome - head_start * (training.fitted - HELD_BACK * training.sizes)
        offset, unit = float(np.median(remainder)), float(max(miss, 0.05 * outcome.std())) or 1.0
        rising = np.isin(np.arange(x.shape[1]), np.searchsorted(used, training.linear.rising))
        weights = training.weights
        if training.log_price:
            weights = weights * np.exp(DEARNESS * (training.fitted - outcome.mean()).clip(-3, 3))
        trees = Booster.grow(
            x,
            (remainder - offset) / unit,
            weights / weights.mean(),
            most,
            # Even a list of zeros slows the search for splits.
            monotone_constraints=rising.astype(int).tolist() if rising.any() else None,
            **_settings(*x.shape, finer=2 if most > cls.choices[-1] else 1),
        )
        return cls(features, head_start, HELD_BACK, offset, unit, trees)

    @classmethod
    def choose(cls, errors: Floats) -> int:
        if errors[-1] < (1 - STILL_LEARNING) * errors[:-1].min():
            return 2 * cls.choices[-1]
        return cls.choices[int((errors <= (1 + AS_GOOD) * errors.min()).argmax())]

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        x = np.ascontiguousarray(self.features(asked.x, asked.linear - asked.sizes, own=False))
        steps = [self.trees.between(x, done, until) for done, until in pairwise((0, *choices))]
        start = self.offset + self.head_start * (asked.linear - self.held_back * asked.sizes)
        return np.asarray(start + self.unit * np.cumsum(np.array(steps), axis=0))


def _settings(rows: int, features: int, *, finer: int) -> dict[str, Any]:
    """LightGBM's, for a table of this shape. One that was still learning gets `finer` trees."""
    root, digits = rows**0.5, np.log10(rows)
    offered = min(1, np.clip(features / 2, 8, 60) / features)
    return {
        "objective": "huber",
        "alpha": float(np.interp(digits, [3, 4], [1.2, 0.9])),
        "learning_rate": float(np.interp(digits, [3, 4.7], [0.135, 0.24])),
        "num_leaves": int(np.clip(root / 3, 8, 63) * finer),
        "min_data_in_leaf": int(np.clip(root / 6 / finer, 3, 20)),
        "max_bin": int(np.clip(0.6 * root, 63, 127) * finer),
        # A tree of a narrow table needs all its features, so there each split draws its own half.
        "feature_fraction": offered,
        "feature_fraction_bynode": min(1, 0.5 / offered) if features > 2 else 1,
        "bin_construct_sample_cnt": 10_000,
        "boost_from_average": False,
        "feature_pre_filter": False,
        "is_enable_sparse": False,
        "enable_bundle": False,
        "force_col_wise": True,
    }


def _phase(days: Matrix, cycle: float) -> Matrix:
    """The day of the week, or the week of the year."""
    return days % cycle // (1 if cycle == CYCLES[0] else CYCLES[0])


def _follows(left: Floats, phases: Matrix) -> bool:
    """Whether the phases' means differ by four standard errors more than chance has them."""
    known, bound = ~np.isnan(phases), 3 * np.median(np.abs(left))
    left, codes = left[known].clip(-bound, bound), phases[known].astype(np.intp)
    counts, left = np.bincount(codes), left - left.mean()
    groups = np.count_nonzero(counts)
    between = (np.bincount(codes, left) ** 2 / np.maximum(counts, 1)).sum() / (left.var() or 1)
    return bool(between - groups > max(4 * np.sqrt(2 * groups), CYCLE_SHARE * len(left)))


def _crossed_means(codes: Index, centred: Floats, size: int) -> Floats:
    """Each row's category mean, taken from the other four fifths of the rows."""
    fold = np.random.default_rng(0).integers(5, size=len(codes))
    means = np.array([category_means(codes[fold != f], centred[fold != f], size) for f in range(5)])
    return np.asarray(means[fold, codes])
