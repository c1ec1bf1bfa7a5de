"""The pricer as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from reportgen.api import fit
from reportgen.errors import InputError


class PriceRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Fits what `reportgen.fit` does, and keeps it as `pricer_`.

    `X` may hold text, dates and gaps. `settings` are further keywords for `fit`.
    """

    def __init__(
        self,
        *,
        as_of: object = None,
        jobs: int | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.as_of, self.jobs, self.settings = as_of, jobs, settings

    def fit(self, X: Any, y: Any) -> Self:
        """Choose and fit the pricer."""
        frame, prices, target = _frame(X), np.ravel(y), "price"
        if len(prices) != len(frame):
            raise InputError(f"X has {len(frame):,} rows and y has {len(prices):,} prices.")
        while target in (name.casefold() for name in frame.columns):
            target = f"actual {target}"
        self.n_features_in_ = frame.shape[1]
        self._columns = frame.columns
        self.pricer_ = fit(
            frame.assign(**{target: prices}), target=target, jobs=self.jobs, **self.settings or {}
        )
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """One price for each row."""
        check_is_fitted(self)
        frame = _frame(X)
        if not isinstance(X, pd.DataFrame):
            if frame.shape[1] != self.n_features_in_:
                raise InputError(f"X has {frame.shape[1]} columns, and not {self.n_features_in_}.")
            frame.columns = self._columns
        return np.asarray(self.pricer_.quote(frame, as_of=self.as_of)["price"], float)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.positive_only = True
        return tags


def _frame(x: Any) -> pd.DataFrame:
    if isinstance(x, pd.DataFrame):
        return x.rename(columns=str)
    values = x.toarray() if hasattr(x, "toarray") else x
    return pd.DataFrame(values).infer_objects().add_prefix("feature ")
