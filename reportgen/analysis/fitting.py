"""Fit everything that the report needs, in an order that keeps every worker busy."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from reportgen.analysis.clients import Quotes
from reportgen.analysis.effort import Effort
from reportgen.analysis.evaluation import growth, metrics, model_study, steadiness, stress
from reportgen.analysis.evaluation.holdout import find_suspects
from reportgen.analysis.evidence import Priced
from reportgen.analysis.tree.tree_study import TreeStudy
from reportgen.errors import InputError
from reportgen.pricing import splits
from reportgen.pricing.models.suite import Entrants, Suite
from reportgen.pricing.ranges import Ranges, conformal_rank
from reportgen.pricing.rows import Floats, Index, Matrix, Rows, unseen
from reportgen.pricing.selection import Attempt, log_price_helps, start_selection
from reportgen.pricing.unknowns import Guesses, price_clients
from reportgen.results.models import Growth, Headline, Recipe, Segment, StressTest, Suspects
from reportgen.results.tree import Tree
from reportgen.study.report import Analysis
from reportgen.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Fits:
    """The outcome of all fitting. `trials` and `refits` price the probes, then the clients."""

    split: splits.Split
    test: Rows
    held_out: Priced
    model: model_study.Recommended
    exam: Attempt
    headline: Headline
    growth: Growth
    suspects: Suspects
    ranges: Ranges
    tree: Tree
    probes: Floats
    trials: Floats
    refits: Floats
    forward: StressTest | None
    new_areas: StressTest | None
    weak_segments: tuple[Segment, ...] | None
    quotes: Quotes | None

    @property
    def predicted(self) -> Floats:
        """The recommended model's prices for the test rows."""
        return self.exam.prices[self.model.selection.recommended]


def fit_all(
    table: Table,
    everything: Rows,
    clients: Matrix,
    settings: Analysis,
    effort: Effort,
    *,
    custom: Mapping[str, Any],
    pool: Executor,
    progress: Callable[[str], None],
) -> Fits:
    """Tune and choose on the training rows, then test, then refit for the clients."""
    chosen = splits.sample(everything.groups, most=effort.model_rows, seed=settings.seed)
    rows = everything if len(chosen) == len(everything) else everything.take(chosen)
    split = _holdout(rows.groups, settings)
    training, test = rows.take(split.train), rows.take(split.test)
    entrants, seed = Entrants(settings.tree_seed, custom), settings.cv_seed
    probes = test.take(steadiness.probes(len(test)))
    watched = np.vstack([probes.x, clients])

    progress("Tuning the tree")
    log_price = pool.submit(log_price_helps, training, entrants, seed=seed)
    trees = TreeStudy(rows, split, settings, effort, pool)
    progress("Comparing models")
    recipe = Recipe(log_price=log_price.result(), depth=trees.search.best)
    decide = start_selection(training, entrants, recipe, seed=seed, count=effort.folds, pool=pool)
    trees.start(watched)
    selection = decide()
    model = model_study.Recommended(selection, entrants)

    progress("Testing the best model")
    usual = Priced(split.train[selection.held_out], selection.prices[selection.recommended])
    final = None
    if table.clients:
        unknown = table.clients.missing | unseen(clients, everything.layout)
        price = partial(model.price, model.suite(everything))
        final = pool.submit(
            price_clients, clients, unknown, everything, price, level=settings.interval
        )
    examined = pool.submit(model.examine, rows, split)
    refit = partial(model.refit, rows)
    dates = np.full(len(rows), np.nan) if table.dates is None else table.dates[chosen]
    forward = pool.submit(stress.forward_test, rows, table, dates, usual, refit)
    areas = pool.submit(stress.area_test, rows, table, usual, refit)
    from_halves = pool.map(refit, growth.halves(rows, split, seed=seed))
    calibrated = pool.submit(Ranges, rows.take(usual.index), usual.prices, level=settings.interval)
    if len(np.unique(test.groups)) < model_study.LOTTERY_ROWS:
        folds = list(model_study.repeated_folds(rows, model, watched, seed=seed, pool=pool))
        refits = np.array([fold.watched for fold in folds])
        headline = model_study.pooled_headline(folds)
    else:
        refits = np.array(list(pool.map(partial(model.price, x=watched), selection.suites)))
        prices = examined.result().prices
        headline = metrics.headline(
            test.y, prices[selection.recommended], prices["baseline"], test.groups, basis="test"
        )
    exam, ranges = examined.result(), calibrated.result()
    predicted = exam.prices[selection.recommended]
    tree, trials = trees.finish(exam.suite.tree, training)
    quotes, own = None, slice(len(probes), None)
    if final:
        guesses = final.result()
        repeats = {"trials": trials[:, own], "refits": refits[:, own] * guesses.shift}
        quotes = _quotes(clients, guesses, ranges, exam.suite, settings, **repeats)
    return Fits(
        split=splits.Split(chosen[split.train], chosen[split.test]),
        test=test,
        held_out=Priced(
            chosen[np.append(usual.index, split.test)], np.append(usual.prices, predicted)
        ),
        model=model,
        exam=exam,
        headline=headline,
        growth=growth.measure_growth(test, predicted, list(from_halves)),
        suspects=find_suspects(
            np.append(rows.y[usual.index], test.y), np.append(usual.prices, predicted)
        ),
        ranges=ranges,
        tree=tree,
        probes=probes.y,
        trials=trials,
        refits=refits,
        forward=forward.result(),
        new_areas=areas.result(),
        weak_segments=stress.weak_segments(rows, table, usual),
        quotes=quotes,
    )


def _holdout(groups: Index, settings: Analysis) -> splits.Split:
    if settings.split == "ordered":
        split = splits.ordered(groups, test_share=settings.test_share)
    else:
        (split,) = splits.shuffled(groups, test_share=settings.test_share, seed=settings.seed)
    count = len(np.unique(groups[split.train]))
    if conformal_rank(count, settings.interval) > count:
        raise InputError(
            f"{count} distinct training rows cannot back a {settings.interval:.0%} range. "
            f"Set analysis.interval to {100 * count // (count + 1) / 100} or less."
        )
    return split


def _quotes(
    x: Matrix, guesses: Guesses, ranges: Ranges, suite: Suite, settings: Analysis, **fits: Floats
) -> Quotes:
    prices, cost = guesses.price, settings.underpricing_cost
    reach = np.log(ranges.bounds(x, prices)[1] / prices)
    # The model's own error and the doubt about unknown values are independent.
    below, above = np.hypot(reach, guesses.below), np.hypot(reach, guesses.above)
    low = prices / np.exp(below + np.maximum(-guesses.drift, 0))
    high = prices * np.exp(above + np.maximum(guesses.drift, 0))
    asking = None
    if cost is not None:
        stretch = np.divide(
            above if cost > 1 else below, reach, out=np.ones(len(x)), where=reach > 0
        )
        asking = prices * (ranges.asking(x, prices, cost=cost) / prices) ** stretch
    return Quotes(
        price=prices,
        low=low,
        high=high,
        typical_factor=ranges.typical_factor,
        asking=asking,
        tree=suite.tree.predict(x),
        **fits,
    )
