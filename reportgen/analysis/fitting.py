"""Fit everything that the report needs, in an order that keeps every worker busy."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct

from reportgen.analysis.design import Design
from reportgen.analysis.tree.tree_study import TreeStudy
from reportgen.errors import ReportgenError
from reportgen.pricing.attempts import Attempt, Contest, attempt
from reportgen.pricing.basis import Basis
from reportgen.pricing.models.registry import MODELS
from reportgen.pricing.models.tree import Tree
from reportgen.pricing.pricer import Plan, Pricer
from reportgen.pricing.selection import Selection, scale_trial, select
from reportgen.study.report import Analysis


class Fits(Struct, frozen=True, kw_only=True):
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
    contest = partial(Contest, rows, plan, custom, pool=pool)
    rivals, final_round = [*MODELS, *custom], contest(design.split)
    contests = [contest(fold) for fold in design.folds[: design.choosing_folds]]
    # The slowest come last in the report's order.
    for name, fold in product(reversed(rivals), contests):
        fold.enter(plan, [name])
    # A model with no setting to choose need not wait for the folds.
    final_round.enter(plan, [m for m in rivals if m in custom or len(MODELS[m].choices) == 1])
    choosing = [fold.result(rivals) for fold in contests]
    selection = select(choosing, rows.y)

    progress("Testing the best model")
    sound = [name for name in rivals if name not in selection.errors]
    whole = None
    if final:
        whole = pool.submit(Pricer.fit, design.whole, selection.plan, custom)
    elif not np.isnan(rows.days).all():
        whole = pool.submit(lambda: Pricer.begun(rows, selection.plan)[0])
    final_round.enter(selection.plan, sound)
    chosen = partial(attempt, rows, selection.plan, custom)
    later, areas, repeats = [
        pool.map(chosen, splits) for splits in (design.later, design.areas, design.repeats)
    ]
    folds = pool.map(partial(attempt, rows, selection.tried, custom), design.folds[len(choosing) :])
    halves = pool.map(chosen, design.halves)
    # These small fits fill what time the large ones leave a worker.
    trees.start_trials()
    exam = final_round.result(sound)
    if failed := exam.errors.keys() & selection.plan.weights.keys():
        causes = "; ".join(f"{model}: {exam.errors[model]}" for model in sorted(failed))
        raise ReportgenError(f"the recommended model failed on the test rows ({causes})")
    return Fits(
        selection=selection,
        folds=[*(fold.under(selection.tried) for fold in choosing), *folds],
        exam=exam,
        repeats=list(repeats),
        halves=list(halves),
        areas=list(areas),
        later=list(later),
        trees=trees,
        final=whole.result() if whole and final else None,
        basis=whole.result().basis if whole else None,
    )
