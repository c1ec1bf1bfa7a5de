"""From a table to its results."""

import platform
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from importlib.metadata import version
from typing import Any

from reportgen.analysis.checks.registry import judge
from reportgen.analysis.clients import describe_clients
from reportgen.analysis.describe import statistics
from reportgen.analysis.describe.market import describe_market
from reportgen.analysis.describe.relationships import relate
from reportgen.analysis.effort import Effort, plan
from reportgen.analysis.evaluation.coverage import measure_coverage, measure_under_pricing
from reportgen.analysis.evaluation.holdout import compare_models, describe_misses
from reportgen.analysis.evaluation.importance import permutation_importance
from reportgen.analysis.evaluation.model_study import REPEATS
from reportgen.analysis.evaluation.ratios import study_ratios
from reportgen.analysis.evaluation.single_features import single_features
from reportgen.analysis.evaluation.steadiness import measure_steadiness
from reportgen.analysis.evidence import Evidence, Priced
from reportgen.analysis.fitting import Fits, fit_all
from reportgen.pricing import splits
from reportgen.pricing.comparables import shown_features
from reportgen.pricing.rows import matrix_of, rows_of
from reportgen.pricing.workers import workers
from reportgen.results.clients import Client
from reportgen.results.report import Background, Method, Presentation, Results
from reportgen.study import Study
from reportgen.study.report import Analysis, Context
from reportgen.tables.table import Table
from reportgen.version import VERSION

LIBRARIES = ("scikit-learn", "lightgbm", "pandas", "numpy")


def analyse(
    table: Table,
    study: Study,
    *,
    title: str,
    presentation: Presentation,
    now: datetime,
    jobs: int,
    custom: Mapping[str, Any],
    progress: Callable[[str], None],
) -> Results:
    """Answer every question that the report asks."""
    settings = study.analysis
    rows = rows_of(table)
    effort = plan(*rows.x.shape)
    asked = table.clients
    client_x = matrix_of(asked.features, rows.layout) if asked else rows.x[:0]
    with workers(jobs) as pool:
        described = pool.submit(statistics.describe_data, table)
        relationships = relate(table, pool)
        fits = fit_all(
            table, rows, client_x, settings, effort, custom=custom, pool=pool, progress=progress
        )
        progress("Explaining the prices")
        single = pool.submit(single_features, table, fits.split)
        interval = pool.submit(measure_coverage, fits.ranges, fits.test, fits.predicted)
        importance, importance_rows = permutation_importance(
            fits.test,
            partial(fits.model.price, fits.exam.suite),
            [relationship.feature for relationship in relationships],
            pool,
        )
        data, single_feature, coverage = described.result(), single.result(), interval.result()
        test, predicted, selection = fits.test, fits.predicted, fits.model.selection
        cost = settings.underpricing_cost
        under_pricing = measure_under_pricing(fits.ranges, test, predicted, cost)

    clients: tuple[Client, ...] = ()
    summary = None
    if asked and fits.quotes:
        clients, summary = describe_clients(table, rows, asked, client_x, fits.quotes, importance)
    models = compare_models(test, fits.exam.prices, fits.exam.errors, selection)
    misses = describe_misses(test.y, predicted)
    steadiness = measure_steadiness(fits.probes, fits.trials, fits.refits, clients)
    evidence = Evidence(
        table=table,
        study=study,
        today=now.date(),
        test=Priced(fits.split.test, predicted),
        held_out=fits.held_out,
        restated=table.prices,
        segments_judged=fits.weak_segments is not None,
    )
    ratios, estimates = study_ratios(evidence)
    results = Results(
        title=title,
        created=now.isoformat(timespec="seconds"),
        presentation=presentation,
        verdict="avoid",
        headline=fits.headline,
        findings=(),
        checks=(),
        data=data,
        target=statistics.describe_target(table),
        context=_background(study.context),
        relationships=relationships,
        single_feature=single_feature,
        models=models,
        recommended=selection.recommended,
        recipe=selection.recipe,
        misses=misses,
        suspects=fits.suspects,
        interval=coverage,
        under_pricing=under_pricing,
        importance=importance,
        ratios=ratios,
        estimates=estimates,
        forward=fits.forward,
        new_areas=fits.new_areas,
        weak_segments=fits.weak_segments or (),
        growth=fits.growth,
        tree=fits.tree,
        shown_features=shown_features(importance),
        client_count=len(clients),
        client_summary=summary,
        clients=clients,
        steadiness=steadiness,
        method=_method(settings, effort, fits, importance_rows),
    )
    return judge(describe_market(results, evidence), evidence)


def _background(context: Context) -> Background:
    return Background(
        collected=None if context.collected is None else str(context.collected),
        place=context.place,
        used_in=context.used_in,
        missing=context.missing,
        homes_for_sale=context.homes_for_sale,
    )


def _method(settings: Analysis, effort: Effort, fits: Fits, importance_rows: int) -> Method:
    training_rows, test_rows = map(len, fits.split)
    return Method(
        split=settings.split,
        test_share=settings.test_share,
        seed=settings.seed,
        cv_seed=settings.cv_seed,
        tree_seed=settings.tree_seed,
        model_rows=training_rows + test_rows,
        training_rows=training_rows,
        test_rows=test_rows,
        folds=splits.FOLDS,
        folds_run=effort.folds,
        repeats=REPEATS if fits.headline.basis == "cross_validation" else 0,
        tree_rows=min(effort.tree_rows, training_rows + test_rows),
        search_splits=effort.search_splits,
        trial_splits=effort.trial_splits,
        importance_rows=importance_rows,
        versions={"reportgen": VERSION, "Python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    )
