"""Read, analyse, render. Importing this is cheap; the libraries load when a step needs them."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from reportgen.branding import presentation_of, title_of
from reportgen.editions import PREDICTIONS, RESULTS, Edition, Previous, Production, Progress
from reportgen.errors import InputError
from reportgen.render.predictions import prediction_rows, to_csv
from reportgen.render.worker import Renderer, renderer
from reportgen.results import Overview, Results, compare, to_json
from reportgen.results.report import Presentation
from reportgen.results.storage import listed
from reportgen.study import Study

if TYPE_CHECKING:
    from reportgen.tables.table import Table


def produce(
    study: Study,
    *,
    previous: Previous | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress,
) -> Production:
    """Make every file of one run, in memory."""
    presentation, jobs, previous = presentation_of(study), jobs or cores(), previous or {}
    if cluster and not study.data.split_by:
        raise InputError("--cluster shares out markets, so it needs --split-by COLUMN")
    progress("Reading the table")
    with renderer(study.report.formats, apart=jobs > 1) as render:
        if study.data.split_by:
            from reportgen.markets.executors import pool_for
            from reportgen.markets.production import produce_markets

            pool = pool_for(jobs, cluster)
            return produce_markets(study, presentation, previous, pool, render, progress=progress)
        from reportgen.tables import read_table

        table = read_table(study)
        results = results_of(table, study, presentation, jobs=jobs, progress=progress)
        progress("Drawing the report")
        return Production(editions=(edition_of(results, render, previous.get(None)),))


def results_of(
    table: "Table",
    study: Study,
    presentation: Presentation,
    *,
    jobs: int,
    progress: Progress,
    models: Mapping[str, Any] | None = None,
) -> Results:
    """Analyse a table as of now."""
    from reportgen.analysis.engine import analyse

    return analyse(
        table,
        study,
        title=title_of(study),
        presentation=presentation,
        now=datetime.now().astimezone(),
        jobs=jobs,
        custom=models or {},
        progress=progress,
    )


def edition_of(
    results: Results | Overview, render: Renderer, previous: Results | Overview | None = None
) -> Edition:
    """Draw the report, set against the previous run's if there was one."""
    files: dict[str, bytes] = {}
    failures = []
    if isinstance(results, Results):
        if isinstance(previous, Results):
            results = replace(results, changes=compare(previous, results))
        if results.clients and len(results.clients) == results.client_count:
            rows = prediction_rows(results)
            files[PREDICTIONS] = to_csv(rows, list(rows[0]))
        failures = [f'model "{m.id}" failed: {m.error}' for m in results.models if m.error]
        results = listed(results)
    drawn = render(results)
    return Edition(
        results=results,
        files=drawn.files | {RESULTS: to_json(results)} | files,
        notices=(*failures, *drawn.notices),
        pdf_unavailable=drawn.pdf_unavailable,
    )


def cores() -> int:
    """The processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
