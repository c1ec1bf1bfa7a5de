"""The one thing that makes a price: in a fold, in the report, and later from a file."""

from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
from msgspec import Struct

from reportgen.errors import cause_of
from reportgen.pricing.models.base import Asked, Model, Training
from reportgen.pricing.models.linear import BLOCK, Linear
from reportgen.pricing.models.registry import MODELS
from reportgen.pricing.models.simple import Custom
from reportgen.pricing.rows import Floats, Matrix, Part, Rows


class Plan(Struct, frozen=True, kw_only=True):
    """How to fit a pricer. The price is the mean of the models in `weights`."""

    log_price: bool
    depth: int
    seed: int
    weights: dict[str, float] = {}
    # Each model's setting. One that is not here gives a price for every choice.
    settings: dict[str, int] = {}


class Pricer(Part, frozen=True, kw_only=True):
    """Fitted models. One that failed is in `errors`, and takes no other down with it."""

    plan: Plan
    linear: Linear
    models: dict[str, Model]
    errors: dict[str, str]
    bounds: tuple[float, float]

    @classmethod
    def fit(
        cls, raw: Rows, plan: Plan, custom: Mapping[str, Any], names: Collection[str] = ()
    ) -> Self:
        """Fit the models of these `names`, by default those that make the price."""
        rows, weights = raw.distinct()
        outcome = np.log(rows.y) if plan.log_price else rows.y
        linear, fitted = Linear.fit(rows, outcome, weights)
        training = Training(
            raw=raw,
            rows=rows,
            outcome=outcome,
            weights=weights,
            linear=linear,
            fitted=fitted,
            depth=plan.depth,
            seed=plan.seed,
        )
        models: dict[str, Model] = {}
        errors = {}
        for name in names or plan.weights:
            try:
                if name in custom:
                    models[name] = Custom.of(custom[name], raw)
                else:
                    most = plan.settings.get(name, max(MODELS[name].choices))
                    models[name] = MODELS[name].fit(training, most)
            except Exception as error:
                if not names:
                    raise
                errors[name] = fault_of(error)
        bounds = float(raw.y.min() / 2), float(raw.y.max() * 2)
        return cls(plan=plan, linear=linear, models=models, errors=errors, bounds=bounds)

    def price(self, x: Matrix) -> Floats:
        """One price for each row."""
        prices = []
        for start in range(0, len(x), BLOCK):
            asked = self.ask(x[start : start + BLOCK])
            prices.append(sum(w * self.path(m, asked)[0] for m, w in self.plan.weights.items()))
        return np.concatenate(prices)

    def ask(self, x: Matrix) -> Asked:
        """Prepare rows for any of the models."""
        return Asked(raw=x, x=x, linear=self.linear.predict(x))

    def path(self, name: str, asked: Asked) -> Floats:
        """One model's prices, with a line for each setting that the plan leaves open."""
        model, settings = self.models[name], self.plan.settings
        prices = model.path(asked, (settings[name],) if name in settings else model.choices)
        if model.member and self.plan.log_price:
            prices = np.exp(prices)
        if prices.shape[1] != len(asked.x) or not np.isfinite(prices).all():
            raise ValueError("it did not give one finite price for each row")
        return np.asarray(prices.clip(*self.bounds))


def fault_of(error: Exception) -> str:
    """Why a model failed, on one line."""
    return cause_of(error).strip().partition("\n")[0][:200]
