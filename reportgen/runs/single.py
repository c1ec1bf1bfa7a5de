"""One report: a table becomes results, and results become files."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from reportgen.editions import PREDICTIONS, RESULTS, Edition, Progress
from reportgen.render.child import Renderer
from reportgen.render.predictions import prediction_rows, to_csv
from reportgen.results import Overview, Results, compare, to_json
from reportgen.results.report import Presentation
from reportgen.results.storage import listed
from reportgen.runs.branding import title_of
from reportgen.study import Study

if TYPE_CHECKING:
    from reportgen.tables.table import Table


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
