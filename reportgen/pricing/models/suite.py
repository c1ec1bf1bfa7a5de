"""Fit any of the competing models to one set of rows, and price with them in money."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from reportgen.pricing.models import boosting, nearest
from reportgen.pricing.models.encoding import Encoder
from reportgen.pricing.models.linear import BLOCK, Linear
from reportgen.pricing.models.tree import PriceTree
from reportgen.pricing.rows import Floats, Matrix, Rows
from reportgen.results.models import Recipe

BASELINES = ("baseline", "mean_baseline")
BLENDED = ("linear", "neighbours", "boosting")
BUILT_IN = (*BASELINES, "tree", *BLENDED, "blend")

# Prices for some rows under a recipe, one line for each setting that the recipe leaves open.
Path = Callable[[Matrix, Recipe], Floats]


@dataclass(frozen=True)
class Entrants:
    """What the models need beyond rows and a recipe."""

    tree_seed: int
    custom: Mapping[str, Any]


class Suite:
    """The models of one set of rows. Each is fitted when it is first asked for."""

    tree: PriceTree

    def __init__(self, rows: Rows, entrants: Entrants, *, log_price: bool) -> None:
        self._rows, self._entrants, self._log = rows, entrants, log_price
        self._distinct, self._weights = rows.distinct()
        self._outcome = np.log(self._distinct.y) if log_price else self._distinct.y
        self._bounds = rows.y.min() / 2, rows.y.max() * 2
        self._linear: Linear | None = None
        self._paths: dict[str, Path] = {}

    def predict(self, model: str, x: Matrix, recipe: Recipe) -> Floats:
        """One price for each row, under a recipe that has every setting."""
        if model == "blend":
            return blended(recipe.blend, {m: self.predict(m, x, recipe) for m in recipe.blend})
        blocks = range(0, len(x), BLOCK)
        return np.concatenate([self.path(model, x[i : i + BLOCK], recipe)[0] for i in blocks])

    def path(self, model: str, x: Matrix, recipe: Recipe) -> Floats:
        """Prices for each setting still to be tuned."""
        if model not in self._paths:
            self._paths[model] = self._fit(model, recipe)
        prices = np.atleast_2d(self._paths[model](x, recipe))
        if prices.shape[1] != len(x) or not np.isfinite(prices).all():
            raise ValueError("it did not give one finite price for each row")
        return np.asarray(prices.clip(*self._bounds))

    def _fit(self, model: str, recipe: Recipe) -> Path:
        rows = self._rows
        if model in BASELINES:
            price = np.median(rows.y) if model == "baseline" else rows.y.mean()
            return lambda x, _: np.full(len(x), price)
        if model == "tree":
            tree = self.tree = PriceTree(rows, depth=recipe.depth, seed=self._entrants.tree_seed)
            return lambda x, _: tree.predict(x)
        if model in BLENDED:
            path = self._fit_scaled(model, recipe)
            return (lambda x, r: np.exp(path(x, r))) if self._log else path
        encode, names = Encoder(rows, rows.y), list(rows.layout.names)
        custom = clone(self._entrants.custom[model])
        custom.fit(pd.DataFrame(encode(rows.x), columns=names, dtype=float), rows.y)
        return lambda x, _: np.ravel(
            custom.predict(pd.DataFrame(encode(x), columns=names, dtype=float))
        ).astype(float)

    def _fit_scaled(self, model: str, recipe: Recipe) -> Path:
        training = self._distinct, self._outcome, self._weights
        linear = self._linear = self._linear or Linear(*training)
        if model == "neighbours":
            near = nearest.Nearest(*training, linear.influence(self._distinct.x))
            return lambda x, r: near.path(x, (r.neighbours,) if r.neighbours else nearest.CHOICES)
        if model == "boosting":
            trees = boosting.Boosting(*training, linear, recipe.rounds or max(boosting.CHOICES))
            return lambda x, r: trees.path(x, (r.rounds,) if r.rounds else boosting.CHOICES)
        return lambda x, _: linear.predict(x)


def blended(weights: Mapping[str, float], prices: Mapping[str, Floats]) -> Floats:
    """The weighted mean of the members' prices."""
    return np.asarray(sum(weight * prices[model] for model, weight in weights.items()))
