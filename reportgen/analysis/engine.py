"""From a table to its results."""

import platform
from collections.abc import Callable, Mapping
from datetime import datetime
from importlib.metadata import version
from typing import Any

import numpy as np

from reportgen.analysis.checks.registry import judge
from reportgen.analysis.clients import describe_clients, quotes_of
from reportgen.analysis.describe import statistics
from reportgen.analysis.describe.market import describe_market
from reportgen.analysis.describe.relationships import relate
from reportgen.analysis.design import REPEATS, Design, design_for
from reportgen.analysis.evaluation import stress
from reportgen.analysis.evaluation.coverage import measure_coverage, measure_under_pricing
from reportgen.analysis.evaluation.growth import measure_growth
from reportgen.analysis.evaluation.holdout import (
    compare_models,
    describe_misses,
    find_suspects,
    pooled_headline,
)
from reportgen.analysis.evaluation.importance import permutation_importance
from reportgen.analysis.evaluation.ratios import study_ratios
from reportgen.analysis.evaluation.single_features import single_features
from reportgen.analysis.evaluation.steadiness import measure_steadiness, probes
from reportgen.analysis.evidence import Evidence, Priced
from reportgen.analysis.fitting import fit_all
from reportgen.pricing import splits
from reportgen.pricing.comparables import shown_features
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import matrix_of, unseen
from reportgen.pricing.unknowns import price_clients
from reportgen.pricing.workers import workers
from reportgen.results.clients import Client
from reportgen.results.models import Recipe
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
    settings, asked = study.analysis, table.clients
    design = design_for(table, settings)
    rows, everything = design.rows, design.everything
    test = rows.take(design.split.test)
    split = splits.Split(*(design.chosen[part] for part in design.split))
    client_x = matrix_of(asked.features, rows.layout) if asked else rows.x[:0]
    with workers(jobs) as pool:
        described = pool.submit(statistics.describe_data, table)
        relationships = relate(table, pool)
        fits = fit_all(
            design, settings, custom=custom, final=bool(asked), pool=pool, progress=progress
        )
        progress("Explaining the prices")
        selection, predicted = fits.selection, fits.exam.prices
        usual = Priced(selection.held_out, selection.prices)
        single = pool.submit(single_features, table, split)
        ranges = Ranges(rows.take(usual.index), usual.prices, level=settings.interval)
        candidates = [relationship.feature for relationship in relationships]
        importance, importance_rows = permutation_importance(
            test, fits.exam.pricer.price, candidates, pool
        )
        data, single_feature = described.result(), single.result()
        coverage = measure_coverage(ranges, test, predicted)
        under_pricing = measure_under_pricing(ranges, test, predicted, settings.underpricing_cost)
        tree, tuned, trial_trees = fits.trees.finish()
        sample = test.take(probes(len(test)))
        watched, own = np.vstack([sample.x, client_x]), slice(len(sample), None)
        refitted = [repeat.pricer for repeat in fits.repeats] or selection.pricers
        refits = np.array(list(pool.map(lambda pricer: pricer.price(watched), refitted)))
        trials = np.array([trial.predict(watched) for trial in trial_trees])

    clients: tuple[Client, ...] = ()
    summary = forward = new_areas = None
    if asked and fits.final:
        unknown = asked.missing | unseen(client_x, rows.layout)
        guesses = price_clients(
            client_x, unknown, everything, fits.final.price, level=settings.interval
        )
        quotes = quotes_of(
            client_x,
            guesses,
            ranges,
            settings,
            tree=tuned.predict(client_x),
            trials=trials[:, own],
            refits=refits[:, own] * guesses.shift,
        )
        clients, summary = describe_clients(table, everything, asked, client_x, quotes, importance)
    if fits.later and table.dates is not None:
        later = Priced(fits.later[0].split.test, fits.later[0].prices)
        since = statistics.iso_date(table, table.dates[design.chosen[later.index]].min())
        forward = stress.stress_test(
            rows, later, usual, stress.FORWARD_RATIO, column=table.date_column, since=since
        )
    if fits.areas:
        apart = Priced(fits.areas[0].split.test, fits.areas[0].prices)
        new_areas = stress.stress_test(
            rows, apart, usual, stress.AREA_RATIO, column=design.area_column, since=None
        )
    held_out = Priced(
        design.chosen[np.append(usual.index, design.split.test)], np.append(usual.prices, predicted)
    )
    segments = stress.weak_segments(rows, table, usual)
    headline = pooled_headline(
        rows, fits.repeats or [fits.exam], "cross_validation" if fits.repeats else "test"
    )
    models = compare_models(test, fits.exam, selection)
    misses = describe_misses(test.y, predicted)
    steadiness = measure_steadiness(sample.y, trials, refits, clients)
    evidence = Evidence(
        table=table,
        study=study,
        today=now.date(),
        test=Priced(split.test, predicted),
        held_out=held_out,
        restated=table.prices,
        segments_judged=segments is not None,
    )
    ratios, estimates = study_ratios(evidence)
    results = Results(
        title=title,
        created=now.isoformat(timespec="seconds"),
        presentation=presentation,
        verdict="avoid",
        headline=headline,
        findings=(),
        checks=(),
        data=data,
        target=statistics.describe_target(table),
        context=_background(study.context),
        relationships=relationships,
        single_feature=single_feature,
        models=models,
        recommended=selection.recommended,
        recipe=Recipe(
            log_price=selection.plan.log_price,
            depth=selection.plan.depth,
            neighbours=selection.plan.settings.get("neighbours"),
            rounds=selection.plan.settings.get("boosting"),
            blend=selection.blend,
        ),
        misses=misses,
        suspects=find_suspects(table.prices[held_out.index], held_out.prices),
        interval=coverage,
        under_pricing=under_pricing,
        importance=importance,
        ratios=ratios,
        estimates=estimates,
        forward=forward,
        new_areas=new_areas,
        weak_segments=segments or (),
        growth=measure_growth(test, predicted, [half.prices for half in fits.halves]),
        tree=tree,
        shown_features=shown_features(importance),
        client_count=len(clients),
        client_summary=summary,
        clients=clients,
        steadiness=steadiness,
        method=_method(settings, design, importance_rows),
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


def _method(settings: Analysis, design: Design, importance_rows: int) -> Method:
    (training_rows, test_rows), effort = map(len, design.split), design.effort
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
        repeats=REPEATS if design.repeats else 0,
        tree_rows=min(effort.tree_rows, training_rows + test_rows),
        search_splits=effort.search_splits,
        trial_splits=effort.trial_splits,
        importance_rows=importance_rows,
        versions={"reportgen": VERSION, "Python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    )
