"""Read, analyse, render. Importing this is cheap; the libraries load when a step needs them."""

from reportgen.editions import Previous, Production, Progress
from reportgen.errors import InputError
from reportgen.processes import cores
from reportgen.render.child import renderer
from reportgen.runs.branding import presentation_of
from reportgen.runs.previous import baseline_of
from reportgen.runs.sheets import draw_sheets, with_sheets
from reportgen.runs.single import compared_edition, guide_of, results_of
from reportgen.study import Study
lazy from reportgen.pricing.model_file import packed
lazy from reportgen.runs.markets.executors import pool_for
lazy from reportgen.runs.markets.production import produce_markets
lazy from reportgen.tables import read_table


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
        raise InputError("a cluster shares out markets, so it needs --split-by or data.split_by.")
    progress("Reading the table")
    look = presentation.colour, presentation.paper
    with renderer(study.report.formats, look, apart=jobs > 1) as render:
        if study.data.split_by:
            pool = pool_for(jobs, cluster)
            return produce_markets(study, presentation, previous, pool, render, progress=progress)
        table = read_table(study)
        guide = guide_of(table, study)
        results, pricer = results_of(
            table, study, presentation, jobs=jobs, progress=progress, guide=guide
        )
        progress("Drawing the report")
        model = packed(pricer.members()) if pricer and study.model.file else None
        edition = compared_edition(results, table, render, baseline_of(study, previous, None))
        if study.report.sheets:
            edition = with_sheets(edition, draw_sheets([results], jobs=jobs, progress=progress))
        return Production(editions=(edition,), model=model)
