"""Fit everything that the report needs, in an order that keeps every worker busy."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from reportgen.analysis.design import Design
from reportgen.analysis.tree.tree_study import TreeStudy
from reportgen.errors import ReportgenError
from reportgen.pricing.basis import Basis
from reportgen.pricing.models.registry import BLEND, MODELS
from reportgen.pricing.pricer import Plan, Pricer
from reportgen.pricing.selection import Attempt, Selection, attempt, log_price_helps, select
from reportgen.study.report import Analysis


@dataclass(frozen=True, kw_only=True)
class Fits:
    """The attempts at each of the design's splits.

    `final` learned from every row. Without it, a dated table still gets a `basis` for its index.
    """

    selection: Selection
    exam: Attempt
    repeats: list[Attempt]
    halves: list[Attempt]
    areas: list[Attempt]
    later: list[Attempt]
    trees: TreeStudy
    final: Pricer | None
    basis: Basis | None


def fit_all(
    design: Design,
    settings: Analysis,
    *,
    custom: Mapping[str, Any],
    final: bool,
    pool: Executor,
    progress: Callable[[str], None],
) -> Fits:
    """Tune and choose on the training rows, then fit the choice to every other split."""
    rows, training = design.rows, design.rows.take(design.split.train)
    progress("Tuning the tree")
    log_price = pool.submit(log_price_helps, training, seed=settings.cv_seed)
    trees = TreeStudy(rows.plain(), design.split, settings, design.effort, pool)

    progress("Comparing models")
    plan = Plan(log_price=log_price.result(), depth=trees.search.best, seed=settings.tree_seed)
    fold = partial(attempt, rows, plan, custom, names=(*MODELS, *custom))
    folds = pool.map(fold, design.folds)
    trees.start()
    selection = select(list(folds), rows.y)

    progress("Testing the best model")
    whole = None
    if final or not np.isnan(rows.days).all():
        names = () if final else ("linear",)
        whole = pool.submit(
            Pricer.fit, design.whole if final else rows, selection.plan, custom, names
        )
    chosen = partial(attempt, rows, selection.plan, custom)
    exam = pool.submit(chosen, design.split, names=[m for m in selection.cv_mae if m != BLEND])
    later, areas, repeats, halves = [
        pool.map(chosen, splits)
        for splits in (design.later, design.areas, design.repeats, design.halves)
    ]
    if failed := exam.result().errors.keys() & selection.plan.weights.keys():
        causes = "; ".join(f"{model}: {exam.result().errors[model]}" for model in sorted(failed))
        raise ReportgenError(f"the recommended model failed on the test rows ({causes})")
    return Fits(
        selection=selection,
        exam=exam.result(),
        repeats=list(repeats),
        halves=list(halves),
        areas=list(areas),
        later=list(later),
        trees=trees,
        final=whole.result() if whole and final else None,
        basis=whole.result().basis if whole else None,
    )
