"""One market's work: from its rows and the study to its results and file bytes."""

import pickle
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace

from reportgen.editions import Baseline, Edition
from reportgen.render.documents import Documents, draw
from reportgen.results import Overview, Results
from reportgen.results.report import Presentation
from reportgen.runs.sheets import draw_sheets, with_sheets
from reportgen.runs.single import compared_edition, results_of
from reportgen.study import Study
from reportgen.tables.guide import Guide
from reportgen.tables.table import Table

# A Dask worker may run several jobs in threads, and the renderer's fonts and log are shared.
_ONE_AT_A_TIME = threading.Lock()


class Job(Struct, frozen=True, kw_only=True):
    """All that a worker needs. It shares no files, so the user's templates travel along."""

    market: str
    folder: str
    table: Table
    study: Study
    presentation: Presentation
    templates: dict[str, bytes]
    guide: Guide | None
    baseline: Baseline | None


def template_files(presentation: Presentation) -> dict[str, bytes]:
    """The user's own templates, by their names within the folder."""
    if presentation.templates is None:
        return {}
    folder = Path(presentation.templates)
    found = (path for pattern in ("*.j2", "*.css") for path in folder.rglob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def run_job(pickled: bytes) -> Edition:
    """Do one job. It comes as bytes so that no scheduler looks inside it."""
    job: Job = pickle.loads(pickled)

    with _ONE_AT_A_TIME, TemporaryDirectory() as folder:
        for name, content in job.templates.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        look = replace(job.presentation, templates=folder if job.templates else None)

        def render(results: Results | Overview) -> Documents:
            return draw(replace(results, presentation=look), job.study.report.formats)

        results, pricer = results_of(
            job.table,
            job.study,
            job.presentation,
            jobs=1,
            progress=lambda _: None,
            guide=job.guide,
            market=job.market,
        )
        edition = replace(
            compared_edition(results, job.table, render, job.baseline),
            market=job.market,
            folder=job.folder,
        )
        if job.study.report.sheets and results.clients:
            drawn = draw_sheets([replace(results, presentation=look)])
            edition = with_sheets(edition, drawn)
    members = pricer.members() if pricer and job.study.model.file else None
    return replace(edition, members=members, clients=results.clients)
