"""One report: a table becomes results, and results become files."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import replace
lazy import numpy as np

from reportgen.editions import PREDICTIONS, RESULTS, Baseline, Edition, Progress
from reportgen.errors import InputError
from reportgen.render.child import Renderer
from reportgen.render.predictions import to_csv
from reportgen.results import Overview, Results, to_json
from reportgen.results.clients import LISTED
from reportgen.results.dataframes import prediction_columns
from reportgen.results.report import Presentation
from reportgen.results.storage import listed
from reportgen.runs.branding import title_of
from reportgen.runs.previous import with_changes
from reportgen.runs.sheets import check_sheets
from reportgen.study import Study
lazy from reportgen.analysis.engine import Request, analyse
lazy from reportgen.pricing.periods import day_of
lazy from reportgen.pricing.pricer import Pricer
lazy from reportgen.tables.guide import Guide, read_guide
lazy from reportgen.tables.table import Table


def guide_of(table: Table, study: Study) -> Guide | None:
    """The study's own price index, if it names one."""
    if study.analysis.index is None:
        return None
    collected = study.context.collected
    if table.dates is None and collected is None:
        raise InputError("analysis.index needs dated rows, or context.collected, to start from.")
    end = day_of(collected) if table.dates is None else float(np.nanmax(table.dates))
    return read_guide(study.analysis.index, study.data, end)


def results_of(
    table: Table,
    study: Study,
    presentation: Presentation,
    *,
    jobs: int,
    progress: Progress,
    guide: Guide | None,
    market: str | None = None,
    models: Mapping[str, Any] | None = None,
    detailed: int = LISTED,
    keep: bool = False,
) -> tuple[Results, Pricer | None]:
    """Analyse a table as of now. There is a pricer if there are clients, or it is to be kept."""
    if table.clients and study.report.sheets:
        detailed = len(table.clients.names)
        check_sheets(detailed)
    request = Request(
        title=title_of(study),
        presentation=presentation,
        now=datetime.now().astimezone(),
        jobs=jobs,
        progress=progress,
        custom=models or {},
        guide=guide,
        detailed=detailed,
        keep=keep or study.model.file is not None,
        market=market,
    )
    return analyse(table, study, request)


def compared_edition(
    results: Results, table: Table, render: Renderer, baseline: Baseline | None
) -> Edition:
    """Draw the report with what changed. Only a run that is recorded has a `baseline`."""
    if baseline is None:
        return edition_of(results, render)
    results, marks = with_changes(results, table, baseline)
    return replace(edition_of(results, render), marks=marks)


def edition_of(results: Results | Overview, render: Renderer) -> Edition:
    """Draw the report."""
    files: dict[str, bytes] = {}
    failures = []
    if isinstance(results, Results):
        if results.clients and len(results.clients) == results.client_count:
            files[PREDICTIONS] = to_csv(prediction_columns(results.clients), results.target.median)
        failures = [f'model "{m.id}" failed: {m.error}' for m in results.models if m.error]
        results = listed(results)
    drawn = render(results)
    return Edition(
        results=results,
        files=drawn.files | {RESULTS: to_json(results)} | files,
        notices=(*failures, *drawn.notices),
        pdf_unavailable=drawn.pdf_unavailable,
    )
