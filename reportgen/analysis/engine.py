"""From a table to its results, and to the pricer that they describe."""

import platform
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.card import card_of
from reportgen.analysis.checks.registry import judge
from reportgen.analysis.clients import price_clients, summarise
from reportgen.analysis.describe import statistics
from reportgen.analysis.describe.market import describe_market
from reportgen.analysis.describe.price_index import describe_index, describe_valuation
from reportgen.analysis.describe.relationships import relate
from reportgen.analysis.design import REPEATS, Design, design_for
from reportgen.analysis.evaluation.assessment import assess
from reportgen.analysis.evaluation.coverage import (
    measure_coverage,
    measure_grades,
    measure_under_pricing,
)
from reportgen.analysis.evaluation.growth import measure_growth
from reportgen.analysis.evaluation.holdout import compare_models, describe_misses, find_suspects
from reportgen.analysis.evaluation.importance import permutation_importance
from reportgen.analysis.evaluation.ratios import study_ratios
from reportgen.analysis.evaluation.single_features import single_features
from reportgen.analysis.evaluation.steadiness import measure_steadiness, probes
from reportgen.analysis.evaluation.untested import untested_error
from reportgen.analysis.evidence import Evidence, Priced
from reportgen.analysis.fitting import fit_all
from reportgen.pricing.market import guided
from reportgen.pricing.periods import day_of, months_per_period, spelled
from reportgen.pricing.pricer import Pricer
from reportgen.pricing.quoting import Experience
from reportgen.pricing.rows import Layout
from reportgen.pricing.sales import Sales
from reportgen.pricing.selection import Selection
from reportgen.pricing.splits import Split
from reportgen.pricing.workers import workers
from reportgen.results.clients import Client
from reportgen.results.models import Importance, Recipe
from reportgen.results.report import Background, Method, Presentation, Results
from reportgen.study import Study
from reportgen.study.report import Analysis, Context
from reportgen.tables.guide import Guide
from reportgen.tables.table import Table
from reportgen.version import VERSION

LIBRARIES = ("scikit-learn", "lightgbm", "pandas", "numpy")
SHOWN_FEATURES = 5
# On a smaller table, threads spend longer waiting for one another than they save.
THREADED_CELLS = 3000


class Request(Struct, frozen=True, kw_only=True):
    """What is wanted of an analysis, beside what the study says."""

    title: str
    presentation: Presentation
    now: datetime
    jobs: int
    progress: Callable[[str], None]
    custom: Mapping[str, Any]
    guide: Guide | None
    # The first so many clients get their reasons and comparables.
    detailed: int
    # Fit the pricer to every row, even if there are no clients.
    keep: bool
    market: str | None = None


def analyse(table: Table, study: Study, request: Request) -> tuple[Results, Pricer | None]:
    """Answer every question that the report asks."""
    settings, asked, guide = study.analysis, table.clients, request.guide
    as_of = None if settings.as_of is None else day_of(settings.as_of)
    with workers(request.jobs if table.features.size > THREADED_CELLS else 1) as pool:
        described = pool.submit(statistics.describe_data, table)
        related = pool.submit(relate, table)
        design = design_for(table, settings)
        layout, test = design.rows.layout, design.rows.take(design.split.test)
        split = Split(*(design.chosen[part] for part in design.split))
        single = pool.submit(single_features, table, split)
        final = request.keep or bool(asked)
        fits = fit_all(
            design,
            settings,
            custom=request.custom,
            final=final,
            pool=pool,
            progress=request.progress,
        )
        request.progress("Explaining the prices")
        selection, predicted = fits.selection, fits.exam.prices
        assessed = pool.submit(assess, table, design, fits, settings)
        compared = pool.submit(compare_models, test, fits.exam, selection)
        growth = pool.submit(measure_growth, test, predicted, [half.prices for half in fits.halves])
        relationships = related.result()
        candidates = [relationship.feature for relationship in relationships]
        importance, importance_rows = permutation_importance(
            test, fits.exam.pricer.price, candidates, pool
        )
        fits.trees.start_curves()
        refitted = [refit.pricer.following(guide) for refit in fits.repeats or fits.folds]
        sample = test.take(probes(len(test)))
        refits = pool.map(lambda pricer: pricer.price(sample.x), refitted)
        found, data, shown = assessed.result(), described.result(), _shown(importance, layout)
        days, basis, held_out = design.everything.days, fits.basis, found.held_out
        market = guided(basis.market if basis else None, guide)
        evidence = Evidence(
            table=table,
            study=study,
            today=request.now.date(),
            test=Priced(split.test, predicted),
            held_out=held_out,
            restated=table.prices / np.exp(market.level(days)) if market else table.prices,
            segments_judged=found.segments is not None,
        )
        studied = pool.submit(study_ratios, evidence)
        account = pool.submit(describe_market, evidence, importance, relationships)
        tree, trials = fits.trees.finish(fits.tuned)
        latest = data.last_date or (spelled(guide.end) if guide else None)
        pricer, clients = None, tuple[Client, ...]()
        if fits.final:
            experience = Experience(
                schema=table.schema,
                ranges=found.ranges,
                sales=Sales.of(table, design.everything, held_out.index, held_out.prices),
                shown=shown,
                latest=latest,
                as_of=settings.as_of,
            )
            pricer = replace(fits.final.following(guide), experience=experience)
        if pricer and asked:
            request.progress("Pricing the clients")
            clients = price_clients(
                pricer,
                asked,
                detailed=request.detailed,
                trees=[fits.tuned, *trials],
                refitted=refitted,
                pool=pool,
            )
        by_trial = np.array([trial.predict(sample.plain().x) for trial in trials])
        steadiness = measure_steadiness(sample.y, by_trial, np.array(list(refits)), clients)
        ratios, estimates = studied.result()
        untested = untested_error(market, found, as_of, asked) if market else None
        results = Results(
            title=request.title,
            created=request.now.isoformat(timespec="seconds"),
            presentation=request.presentation,
            market=request.market,
            verdict="avoid",
            headline=found.headline,
            shuffled=found.shuffled,
            backtest=found.backtest,
            findings=(),
            checks=(),
            data=data,
            target=statistics.describe_target(table),
            context=_background(study.context),
            as_of=latest if as_of is None or market is None else spelled(as_of),
            valuation=describe_valuation(market, as_of, days, untested) if market else None,
            index=describe_index(basis, days, table.prices) if basis else None,
            no_index=None if table.dates is None else months_per_period(days)[1],
            relationships=relationships,
            single_feature=single.result(),
            models=compared.result(),
            recommended=selection.recommended,
            recipe=_recipe(selection),
            misses=describe_misses(test.y, predicted),
            suspects=find_suspects(table, held_out),
            interval=measure_coverage(found.ranges, found.tested),
            grades=measure_grades(found.tested),
            under_pricing=measure_under_pricing(found.tested, settings.underpricing_cost),
            importance=importance,
            ratios=ratios,
            estimates=estimates,
            forward=found.forward,
            new_areas=found.new_areas,
            weak_segments=found.segments or (),
            growth=growth.result(),
            tree=tree,
            shown_features=shown,
            client_count=len(clients),
            client_summary=summarise(clients, asked) if asked else None,
            clients=clients,
            steadiness=steadiness,
            method=_method(settings, design, importance_rows),
            **account.result()._asdict(),
        )
    results = judge(results, evidence)
    return results, replace(pricer, card=card_of(results)) if pricer else None


def _shown(importance: Sequence[Importance], layout: Layout) -> tuple[str, ...]:
    """The leading features, but those that a comparable gives as its date and its distance."""
    apart = {*layout.timing, *(layout.coordinates or ())}
    plain = {name for column, name in enumerate(layout.names) if column not in apart}
    return tuple(n for item in importance for n in item.features if n in plain)[:SHOWN_FEATURES]


def _recipe(selection: Selection) -> Recipe:
    plan = selection.plan
    return Recipe(
        log_price=plan.log_price,
        depth=plan.depth,
        neighbours=plan.settings.get("neighbours"),
        rounds=plan.settings.get("boosting"),
        blend=selection.blend,
    )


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
        folds=effort.folds,
        folds_run=design.choosing_folds,
        repeats=REPEATS if design.repeats else 0,
        tree_rows=min(effort.tree_rows, training_rows + test_rows),
        search_splits=effort.search_splits,
        trial_splits=effort.trial_splits,
        importance_rows=importance_rows,
        versions={"reportgen": VERSION, "Python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    )
