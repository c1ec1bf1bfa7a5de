"""The models that need no learning of their own, and the user's estimators."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from reportgen.pricing.models.base import Asked, Model, Training
from reportgen.pricing.models.encoding import Encoder
from reportgen.pricing.rows import Floats, Matrix, Rows
lazy from reportgen.pricing.libraries import clone


class Median(Model, frozen=True, tag="baseline"):
    """One price for everything."""

    yardstick: ClassVar[bool] = True
    price: float

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        return cls(float(np.median(training.raw.y)))

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        return np.full((1, len(asked.x)), self.price)


class Mean(Median, frozen=True, tag="mean_baseline"):
    """Likewise."""

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        return cls(float(training.raw.y.mean()))


class Curves(Model, frozen=True, tag="linear"):
    """The linear model, which every pricer has."""

    member: ClassVar[bool] = True

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        return cls()

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        return asked.linear[None]


class Custom(Model, frozen=True):
    """A user's scikit-learn regressor. It is code, so no model file can hold it."""

    estimator: Any
    encode: Encoder
    names: tuple[str, ...]

    @classmethod
    def of(cls, estimator: Any, rows: Rows) -> Self:
        """Fit a clone."""
        model = cls(clone(estimator), Encoder.fit(rows, rows.y), rows.layout.names)
        model.estimator.fit(model._frame(rows.x), rows.y)
        return model

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        return np.ravel(self.estimator.predict(self._frame(asked.raw))).astype(float)[None]

    def _frame(self, x: Matrix) -> pd.DataFrame:
        return pd.DataFrame(self.encode(x), columns=list(self.names), dtype=float)
