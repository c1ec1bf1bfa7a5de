"""Choose the settings, the blend and the recommended model from the training rows alone."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.pricing import splits
from reportgen.pricing.attempts import Attempt, attempt
from reportgen.pricing.models.registry import BLEND, MODELS
from reportgen.pricing.pricer import Plan
from reportgen.pricing.rows import Floats, Rows

# Prices are modelled as logarithms unless plain prices do better by more than this: errors
# that grow with the price are the rule, and the trial that decides is a small one.
PLAIN_MARGIN = 0.03
SCALE_TRIAL_ROWS = 1500
BLEND_STEPS = 10
# Each further member must cut the error by this much: trying many weights flatters the best.
BLEND_MARGIN = 0.002


class Selection(Struct, frozen=True):
    """The plan, and the figures that it was chosen by."""

    plan: Plan
    # The plan as the folds tried it: a setting may be chosen beyond the last that was.
    tried: Plan
    recommended: str
    # Empty if one model alone does as well.
    blend: dict[str, float]
    cv_mae: dict[str, float]
    errors: dict[str, str]


def scale_trial(training: Rows, *, seed: int, pool: Executor) -> Callable[[], bool]:
    """Queue a cross-validation of the linear model on both scales. The call says if logs won."""
    rows = training.take(splits.sample(training.groups, most=SCALE_TRIAL_ROWS, seed=seed))
    count = splits.FOLDS if rows.x.size < 10_000 else 2
    folds = splits.folds(rows.groups, seed=seed, count=count)

    def error(log_price: bool, split: splits.Split) -> float:
        plan = Plan(log_price=log_price, depth=1, seed=seed, weights={"linear": 1})
        return float(np.abs(attempt(rows, plan, {}, split).prices - rows.y[split.test]).sum())

    plain, logs = (pool.map(partial(error, log_price), folds) for log_price in (False, True))
    return lambda: sum(plain) > (1 - PLAIN_MARGIN) * sum(logs)


def select(folds: Sequence[Attempt], actual: Floats) -> Selection:
    """Decide by the average miss. The folds' splits index `actual`."""
    actual = actual[np.concatenate([fold.split.test for fold in folds])]
    errors = {name: error for fold in folds for name, error in fold.errors.items()}
    models = {name: model for name, model in folds[0].pricer.models.items() if name not in errors}
    prices, settings, tried = {}, {}, {}
    for name, model in models.items():
        path = np.hstack([fold.answers[name].path for fold in folds])
        settings[name] = model.choose(np.abs(path - actual).mean(axis=1))
        tried[name] = min(settings[name], model.choices[-1])
        prices[name] = path[model.choices.index(tried[name])]
    blend = _blend({name: prices[name] for name in models if models[name].member}, actual)
    if blend:
        prices[BLEND] = np.asarray(sum(weight * prices[name] for name, weight in blend.items()))
    cv_mae = {name: float(np.abs(p - actual).mean()) for name, p in prices.items()}
    rivals = (name for name in cv_mae if not (name in MODELS and MODELS[name].yardstick))
    recommended = min(rivals, key=cv_mae.__getitem__)
    plan = replace(
        folds[0].pricer.plan, weights=blend if recommended == BLEND else {recommended: 1.0}
    )
    return Selection(
        plan=replace(plan, settings=settings),
        tried=replace(plan, settings=tried),
        recommended=recommended,
        blend=blend,
        cv_mae=cv_mae,
        errors=errors,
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
