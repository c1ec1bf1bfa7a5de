"""Choose the settings, the blend and the recommended model from the training rows alone."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product

import numpy as np
from msgspec.structs import replace

from reportgen.pricing import splits
from reportgen.pricing.models import boosting, nearest
from reportgen.pricing.models.suite import BASELINES, BLENDED, Entrants, Suite, blended
from reportgen.pricing.rows import Floats, Index, Rows, pick
from reportgen.results.models import Recipe

# Prices are modelled as logarithms unless plain prices do better by more than this: errors
# that grow with the price are the rule, and the trial that decides is a small one.
PLAIN_MARGIN = 0.03
SCALE_TRIAL_ROWS = 1500
BLEND_STEPS = 10
# Trying many weights on the same rows flatters the best of them by about this much.
BLEND_MARGIN = 0.002


@dataclass(frozen=True)
class Attempt:
    """One suite's prices for its held-out rows, and the error of each model that failed."""

    suite: Suite
    prices: dict[str, Floats]
    errors: dict[str, str]


@dataclass(frozen=True)
class Selection:
    """`prices` are each model's out-of-fold prices for the training rows at `held_out`."""

    recipe: Recipe
    recommended: str
    held_out: Index
    prices: dict[str, Floats]
    cv_mae: dict[str, float]
    errors: dict[str, str]
    suites: tuple[Suite, ...]


def attempt(
    rows: Rows, split: splits.Split, models: Sequence[str], entrants: Entrants, recipe: Recipe
) -> Attempt:
    """Fit and try each model. One that fails takes no other down with it."""
    suite = Suite(rows.take(split.train), entrants, log_price=recipe.log_price)
    asked, prices, errors = pick(rows.x, split.test), {}, {}
    for model in models:
        try:
            prices[model] = suite.path(model, asked, recipe)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200]
            errors[model] = f"{type(error).__name__}: {cause}"
    return Attempt(suite, prices, errors)


def log_price_helps(training: Rows, entrants: Entrants, *, seed: int) -> bool:
    """Cross-validate the linear model on both scales."""
    rows = training.take(splits.sample(training.groups, most=SCALE_TRIAL_ROWS, seed=seed))
    error = {True: 0.0, False: 0.0}
    count = splits.FOLDS if rows.x.size < 10_000 else 2
    for log_price, split in product(error, splits.folds(rows.groups, seed=seed, count=count)):
        suite = Suite(rows.take(split.train), entrants, log_price=log_price)
        recipe = Recipe(log_price=log_price, depth=1)
        prices = suite.predict("linear", pick(rows.x, split.test), recipe)
        error[log_price] += float(np.abs(prices - rows.y[split.test]).sum())
    return error[False] > (1 - PLAIN_MARGIN) * error[True]


def start_selection(
    training: Rows, entrants: Entrants, recipe: Recipe, *, seed: int, count: int, pool: Executor
) -> Callable[[], Selection]:
    """Queue the folds, and return the call that waits for them and decides."""
    models = (*BASELINES, "tree", *BLENDED, *entrants.custom)
    folds = splits.folds(training.groups, seed=seed, count=count)
    attempts = pool.map(lambda fold: attempt(training, fold, models, entrants, recipe), folds)
    held_out = np.concatenate([fold.test for fold in folds])
    return lambda: _decide(list(attempts), held_out, training.y[held_out], recipe)


def _decide(attempts: list[Attempt], held_out: Index, actual: Floats, recipe: Recipe) -> Selection:
    errors = {model: error for a in attempts for model, error in a.errors.items()}
    prices, best = {}, {}
    for model in attempts[0].prices:
        if model not in errors:
            path = np.hstack([a.prices[model] for a in attempts])
            best[model] = int(np.abs(path - actual).mean(axis=1).argmin())
            prices[model] = path[best[model]]
    recipe = replace(
        recipe,
        neighbours=nearest.CHOICES[best["neighbours"]] if "neighbours" in best else None,
        rounds=boosting.CHOICES[best["boosting"]] if "boosting" in best else None,
        blend=_blend({m: prices[m] for m in BLENDED if m in prices}, actual),
    )
    if recipe.blend:
        prices["blend"] = blended(recipe.blend, prices)
    cv_mae = {model: float(np.abs(p - actual).mean()) for model, p in prices.items()}
    return Selection(
        recipe=recipe,
        recommended=min((m for m in cv_mae if m not in BASELINES), key=cv_mae.__getitem__),
        held_out=held_out,
        prices=prices,
        cv_mae=cv_mae,
        errors=errors,
        suites=tuple(a.suite for a in attempts),
    )


def _blend(prices: dict[str, Floats], actual: Floats) -> dict[str, float]:
    """The best weights, in tenths; none if one model alone does as well."""
    if len(prices) < 2:
        return {}
    steps = product(range(BLEND_STEPS + 1), repeat=len(prices))
    grid = np.array([s for s in steps if sum(s) == BLEND_STEPS]) / BLEND_STEPS
    members = np.array(list(prices.values()))
    error = np.array([np.abs(weights @ members - actual).mean() for weights in grid])
    if error.min() >= (1 - BLEND_MARGIN) * error[grid.max(axis=1) == 1].min():
        return {}
    return {m: float(w) for m, w in zip(prices, grid[error.argmin()], strict=True) if w}
