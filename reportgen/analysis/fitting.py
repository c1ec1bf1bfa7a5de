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
from reportgen.pricing.models.tree import Tree
from reportgen.pricing.pricer import Plan, Pricer
from reportgen.pricing.selection import Attempt, Selection, attempt, scale_trial, select
from reportgen.study.report import Analysis


@dataclass(frozen=True, kw_only=True)
class Fits:
    """The attempts at each of the design's splits.

    `final` learned from every row. Without it, a dated table still gets a `basis` for its index.
    """

    selection: Selection
    folds: list[Attempt]
    exam: Attempt
    repeats: list[Attempt]
    halves: list[Attempt]
    areas: list[Attempt]
    later: list[Attempt]
    trees: TreeStudy
    final: Pricer | None
    basis: Basis | None

    @property
    def tuned(self) -> Tree:
        """The tree of the tuned depth, which the exam fitted to the training rows."""
        tree = self.exam.pricer.models["tree"]
        assert isinstance(tree, Tree)
        return tree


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
    logs_won = scale_trial(training, seed=settings.cv_seed, pool=pool)
    trees = TreeStudy(rows.plain(), design.split, settings, design.effort, pool)

    progress("Comparing models")
    plan = Plan(log_price=logs_won(), depth=trees.search.best, seed=settings.tree_seed)
    fold = partial(attempt, rows, plan, custom, names=(*MODELS, *custom))
    queued = pool.map(fold, design.folds[: design.choosing_folds])
    trees.start()
    choosing = list(queued)
    selection = select(choosing, rows.y)

    progress("Testing the best model")
    whole = None
    if final or not np.isnan(rows.days).all():
        names = () if final else ("linear",)
        whole = pool.submit(
            Pricer.fit, design.whole if final else rows, selection.plan, custom, names
        )
    chosen = partial(attempt, rows, selection.plan, custom)
    exam = pool.submit(chosen, design.split, names=[m for m in selection.cv_mae if m != BLEND])
    later, areas, repeats = [
        pool.map(chosen, splits) for splits in (design.later, design.areas, design.repeats)
    ]
    folds = pool.map(partial(attempt, rows, selection.tried, custom), design.folds[len(choosing) :])
    halves = pool.map(chosen, design.halves)
    if failed := exam.result().errors.keys() & selection.plan.weights.keys():
        causes = "; ".join(f"{model}: {exam.result().errors[model]}" for model in sorted(failed))
        raise ReportgenError(f"the recommended model failed on the test rows ({causes})")
    return Fits(
        selection=selection,
        folds=[*(fold.under(selection.tried) for fold in choosing), *folds],
        exam=exam.result(),
        repeats=list(repeats),
        halves=list(halves),
        areas=list(areas),
        later=list(later),
        trees=trees,
        final=whole.result() if whole and final else None,
        basis=whole.result().basis if whole else None,
    )
