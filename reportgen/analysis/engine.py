"""From a table to its results."""

import platform
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from importlib.metadata import version
from typing import Any

from reportgen.analysis import data_checks, model_checks, outcomes, splits, statistics
from reportgen.analysis.clients import describe_clients
from reportgen.analysis.comparables import shown_features
from reportgen.analysis.comparison import compare_models, describe_misses
from reportgen.analysis.effort import Effort, plan
from reportgen.analysis.fitting import Fits, fit_all
from reportgen.analysis.importance import permutation_importance
from reportgen.analysis.intervals import measure_coverage, measure_under_pricing
from reportgen.analysis.model_study import REPEATS
from reportgen.analysis.neighbours import single_features
from reportgen.analysis.ratios import audit_estimates, study_test_rows
from reportgen.analysis.relationships import relate
from reportgen.analysis.rows import matrix_of, rows_of
from reportgen.analysis.steadiness import measure_steadiness
from reportgen.analysis.workers import workers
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
    settings, homes = study.analysis, study.context.homes_for_sale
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
        ratios = study_test_rows(test, predicted, homes=homes)

    clients: tuple[Client, ...] = ()
    summary = estimates = None
    if asked and fits.quotes:
        clients, summary = describe_clients(table, rows, asked, client_x, fits.quotes, importance)
    if table.estimates is not None:
        column = next((c.name for c in table.excluded if c.reason == "estimates"), "")
        theirs = table.prices, table.estimates, table.items
        estimates = audit_estimates(*theirs, fits.split.test, predicted, column=column, homes=homes)
    models = compare_models(test, fits.exam.prices, fits.exam.errors, selection)
    best = next(model for model in models if model.id == selection.recommended)
    misses = describe_misses(test.y, predicted)
    steadiness = measure_steadiness(fits.probes, fits.trials, fits.refits, clients)
    checks = (
        model_checks.check_weak_model(fits.headline),
        data_checks.check_leak(table),
        data_checks.check_near_price(table),
        data_checks.check_stale_data(study.context.collected, data, now.date()),
        model_checks.check_time_drift(fits.forward, has_dates=table.dates is not None),
        data_checks.check_few_rows(data),
        data_checks.check_sensitive_feature(data),
        model_checks.check_outside_data(clients),
        model_checks.check_unstable_price(steadiness, len(clients)),
        data_checks.check_capped_target(table.prices),
        model_checks.check_under_pricing(test, predicted),
        model_checks.check_suspect_prices(fits.suspects),
        model_checks.check_large_rare_errors(best, misses),
        model_checks.check_weak_segment(fits.weak_segments, fits.new_areas),
        model_checks.check_ratio_limits(ratios),
        data_checks.check_repeated_rows(data),
        model_checks.check_overfit(fits.tree, selection.recommended),
    )
    return Results(
        title=title,
        created=now.isoformat(timespec="seconds"),
        presentation=presentation,
        verdict=outcomes.verdict(fits.headline, checks),
        headline=fits.headline,
        findings=outcomes.findings(checks),
        checks=checks,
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
