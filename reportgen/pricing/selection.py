"""Choose the settings, the blend and the recommended model from the training rows alone."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from reportgen.pricing import splits
from reportgen.pricing.models.base import Answer
from reportgen.pricing.models.registry import BLEND, MODELS
from reportgen.pricing.pricer import Plan, Pricer, fault_of
from reportgen.pricing.rows import Floats, Index, Rows, pick

# Prices are modelled as logarithms unless plain prices do better by more than this: errors
# that grow with the price are the rule, and the trial that decides is a small one.
PLAIN_MARGIN = 0.03
SCALE_TRIAL_ROWS = 1500
BLEND_STEPS = 10
# Each further member must cut the error by this much: trying many weights flatters the best.
BLEND_MARGIN = 0.002


@dataclass(frozen=True)
class Attempt:
    """A pricer of one side of a split, with each model's `answer` for the other side."""

    split: splits.Split
    pricer: Pricer
    answers: dict[str, Answer]
    errors: dict[str, str]

    @cached_property
    def _blended(self) -> tuple[Floats, Floats]:
        return self.pricer.plan.blended(self.answers)

    @property
    def prices(self) -> Floats:
        """The pricer's own prices."""
        return self._blended[0]

    @property
    def doubts(self) -> Floats:
        """Its doubts about them."""
        return self._blended[1]


@dataclass(frozen=True)
class Selection:
    """`prices` are the plan's out-of-fold prices for the training rows at `held_out`."""

    plan: Plan
    recommended: str
    # Empty if one model alone does as well.
    blend: dict[str, float]
    held_out: Index
    prices: Floats
    doubts: Floats
    cv_mae: dict[str, float]
    errors: dict[str, str]
    # The folds' pricers, under the plan.
    pricers: tuple[Pricer, ...]


def attempt(
    rows: Rows,
    plan: Plan,
    custom: Mapping[str, Any],
    split: splits.Split,
    *,
    names: Collection[str] = (),
) -> Attempt:
    """Fit and try the plan's models, or those of these `names`."""
    pricer = Pricer.fit(rows.take(split.train), plan, custom, names)
    asked, answers, errors = pricer.basis.ask(pick(rows.x, split.test)), {}, dict(pricer.errors)
    for name in pricer.models:
        try:
            answers[name] = pricer.answer(name, asked)
        except Exception as error:
            if not names:
                raise
            errors[name] = fault_of(error)
    return Attempt(split, pricer, answers, errors)


def log_price_helps(training: Rows, *, seed: int) -> bool:
    """Cross-validate the linear model on both scales."""
    rows = training.take(splits.sample(training.groups, most=SCALE_TRIAL_ROWS, seed=seed))
    error = {True: 0.0, False: 0.0}
    count = splits.FOLDS if rows.x.size < 10_000 else 2
    for log_price, split in product(error, splits.folds(rows.groups, seed=seed, count=count)):
        plan = Plan(log_price=log_price, depth=1, seed=seed, weights={"linear": 1})
        prices = attempt(rows, plan, {}, split).prices
        error[log_price] += float(np.abs(prices - rows.y[split.test]).sum())
    return error[False] > (1 - PLAIN_MARGIN) * error[True]


def select(folds: Sequence[Attempt], actual: Floats) -> Selection:
    """Decide by the average miss. The folds' splits index `actual`."""
    held_out = np.concatenate([fold.split.test for fold in folds])
    actual = actual[held_out]
    errors = {name: error for fold in folds for name, error in fold.errors.items()}
    models = {name: model for name, model in folds[0].pricer.models.items() if name not in errors}
    answers, settings = {}, {}
    for name, model in models.items():
        path, doubts = map(np.hstack, zip(*(fold.answers[name] for fold in folds), strict=True))
        settings[name] = model.choose(np.abs(path - actual).mean(axis=1))
        answers[name] = Answer(path[None, bisect_right(model.choices, settings[name]) - 1], doubts)
    prices = {name: answer.path[0] for name, answer in answers.items()}
    blend = _blend({name: prices[name] for name in models if models[name].member}, actual)
    plan = replace(folds[0].pricer.plan, weights=blend, settings=settings)
    if blend:
        prices[BLEND] = plan.blended(answers)[0]
    cv_mae = {name: float(np.abs(p - actual).mean()) for name, p in prices.items()}
    rivals = (name for name in cv_mae if not (name in MODELS and MODELS[name].yardstick))
    recommended = min(rivals, key=cv_mae.__getitem__)
    if recommended != BLEND:
        plan = replace(plan, weights={recommended: 1.0})
    return Selection(
        plan=plan,
        recommended=recommended,
        blend=blend,
        held_out=held_out,
        prices=prices[recommended],
        doubts=plan.blended(answers)[1],
        cv_mae=cv_mae,
        errors=errors,
        pricers=tuple(replace(fold.pricer, plan=plan) for fold in folds),
    )


def _blend(prices: dict[str, Floats], actual: Floats) -> dict[str, float]:
    """The best weights, in tenths; none if one model alone does as well."""
    if len(prices) < 2:
        return {}
    steps = product(range(BLEND_STEPS + 1), repeat=len(prices))
    grid = np.array([s for s in steps if sum(s) == BLEND_STEPS]) / BLEND_STEPS
    members = np.array(list(prices.values()))
    error = np.array([np.abs(weights @ members - actual).mean() for weights in grid])
    best = grid[(error * (1 + BLEND_MARGIN * np.count_nonzero(grid, axis=1))).argmin()]
    return {m: float(w) for m, w in zip(prices, best, strict=True) if 0 < w < 1}
