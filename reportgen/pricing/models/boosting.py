"""Gradient boosting that starts from the linear model and knows each row's surroundings."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from reportgen.pricing.models.encoding import Encoder, category_means
from reportgen.pricing.models.linear import BLOCK, Linear
from reportgen.pricing.rows import Floats, Index, Matrix, Rows
from reportgen.system import install_line

CHOICES = (10, 25, 50, 80, 120, 180, 250)
# Starting from half of the linear fit keeps its smooth slopes and leaves the trees room to
# correct it.
HEAD_START = 0.5
# A category with fewer rows per value than this would learn its own rows' prices by heart.
SPARSE = 30
STREET, DISTRICT = 6, 30


class Surroundings:
    """Mean outcomes and residuals of the rows nearest on the map, never the row itself."""

    def __init__(self, places: Matrix, outcome: Floats, residuals: Floats) -> None:
        self._known = np.flatnonzero(~np.isnan(places).any(axis=1))
        self._values = np.array([outcome, residuals], dtype=np.float32)[:, self._known]
        self._stretch = np.array([1, np.cos(np.radians(np.median(places[self._known, 0])))])
        self._tree = KDTree(places[self._known] * self._stretch)

    def __call__(self, places: Matrix, *, own: bool) -> Matrix:
        """Four columns. `own` says that these are the rows it was built from."""
        columns = np.full((4, len(places)), np.nan, dtype=np.float32)
        known = np.flatnonzero(~np.isnan(places).any(axis=1))
        for start in range(0, len(known), BLOCK):
            part = known[start : start + BLOCK]
            found = np.asarray(self._tree.query(places[part] * self._stretch, DISTRICT + 1)[1])
            if own:
                itself = found == np.arange(start, start + len(part))[:, None]
                found = np.where(itself.cumsum(axis=1)[:, :-1], found[:, 1:], found[:, :-1])
            near = self._values[:, found[:, :DISTRICT]]
            columns[:, part] = np.vstack([near[:, :, :STREET].mean(axis=2), near.mean(axis=2)])
        return columns.T


class Boosting:
    """LightGBM under a Huber loss, on one thread so that any `--jobs` gives the same trees."""

    def __init__(
        self, rows: Rows, outcome: Floats, weights: Floats, linear: Linear, rounds: int
    ) -> None:
        try:
            import lightgbm
        except OSError:
            raise RuntimeError(f"OpenMP is missing. To get it: {install_line()}") from None

        self._linear, self._layout = linear, rows.layout
        self._encode = Encoder(rows, outcome, fill=False)
        residuals = outcome - linear.fitted
        self._surroundings = None
        if self._layout.coordinates:
            places = rows.x[:, self._layout.coordinates]
            if (~np.isnan(places).any(axis=1)).sum() > 3 * DISTRICT:
                self._surroundings = Surroundings(places, outcome, residuals)
        features = self._features(rows.x, own=True)
        for column, means in self._encode.means.items():
            if len(rows) < SPARSE * np.count_nonzero(means):
                codes = rows.x[:, column].astype(np.intp)
                features[:, column] = _crossed_means(codes, outcome - outcome.mean(), len(means))
        remainder = outcome - HEAD_START * linear.fitted
        self._offset = float(np.median(remainder))
        # In units of the typical residual, so that the settings suit any currency.
        self._unit = float(max(np.median(np.abs(residuals)), 0.05 * outcome.std())) or 1.0
        settings = {
            "objective": "huber",
            "alpha": 1.5,
            "learning_rate": float(np.interp(np.log10(len(rows)), [3, 4.7], [0.08, 0.15])),
            "num_leaves": int(np.clip(len(rows) ** 0.5 / 4, 5, 63)),
            "min_data_in_leaf": int(np.clip(len(rows) // 10, 3, 10)),
            "feature_fraction": min(0.5, 60 / features.shape[1]) if features.shape[1] > 2 else 1,
            "boost_from_average": False,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbose": -1,
        }
        data = lightgbm.Dataset(
            features, (remainder - self._offset) / self._unit, weight=weights, params=settings
        )
        booster = lightgbm.train(settings, data, rounds, keep_training_booster=True)
        self._booster = booster.free_dataset()

    def path(self, x: Matrix, choices: tuple[int, ...] = CHOICES) -> Floats:
        """The outcome after each number of rounds in `choices`."""
        features = np.ascontiguousarray(self._features(x, own=False))
        built = self._booster.current_iteration()
        steps = [
            self._booster.predict(
                features, start_iteration=done, num_iteration=until - done, num_threads=1
            )
            if done < built
            else np.zeros(len(x))
            for done, until in pairwise((0, *choices))
        ]
        start = self._offset + HEAD_START * self._linear.predict(x)
        return np.asarray(start + self._unit * np.cumsum(np.array(steps), axis=0))

    def _features(self, x: Matrix, *, own: bool) -> Matrix:
        parts = [self._encode(x).T]
        if self._surroundings:
            parts.append(self._surroundings(x[:, self._layout.coordinates], own=own).T)
        for column in self._layout.dates:
            parts.append(np.array([x[:, column] % 7, x[:, column] % 365.25 // 7]))
        return np.vstack(parts).T


def _crossed_means(codes: Index, centred: Floats, size: int) -> Floats:
    """Each row's category mean, taken from the other four fifths of the rows."""
    fold = np.random.default_rng(0).integers(5, size=len(codes))
    means = np.array([category_means(codes[fold != f], centred[fold != f], size) for f in range(5)])
    return np.asarray(means[fold, codes])
