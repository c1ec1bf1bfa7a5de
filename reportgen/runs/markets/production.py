"""Read the table once, have each market reported on, and add the overview."""

from dataclasses import replace

from msgspec import structs

from reportgen.editions import PREDICTIONS, Edition, Previous, Production, Progress
from reportgen.errors import cause_of
from reportgen.render.child import Renderer
from reportgen.render.templates import Templates
from reportgen.results import Overview
from reportgen.results.comparison import lost_markets
from reportgen.results.report import Presentation
from reportgen.runs.branding import title_of
from reportgen.runs.markets.executors import Pool, run_jobs
from reportgen.runs.markets.folder_names import folder_names
from reportgen.runs.markets.overview import all_predictions, overview_of
from reportgen.runs.markets.task import Job, template_files
from reportgen.runs.single import edition_of
from reportgen.spelling import label_key
from reportgen.study import Study
from reportgen.study.data import Data
from reportgen.tables import read_markets


def produce_markets(
    study: Study,
    presentation: Presentation,
    previous: Previous,
    pool: Pool,
    render: Renderer,
    *,
    progress: Progress,
) -> Production:
    """Every market's edition, after the overview's."""
    markets, title = read_markets(study), title_of(study)
    folders, templates = folder_names(markets.tables), template_files(presentation)
    # Workers get neither the recipients nor the way into the database.
    bare = Study(
        data=Data(source=markets.whole.source.name),
        context=study.context,
        analysis=study.analysis,
        report=study.report,
    )
    heading = study.title or title.removesuffix(": price report")
    earlier = {label_key(name): results for name, results in previous.items() if name}
    work = [
        Job(
            market=name,
            folder=folders[name],
            table=table,
            study=structs.replace(bare, title=f"{heading}: {name}"),
            presentation=presentation,
            templates=templates,
            previous=earlier.get(label_key(name)),
        )
        for name, table in sorted(markets.tables.items(), key=lambda item: -len(item[1].prices))
    ]
    editions, failures = [], {}
    progress(f"Reporting on {len(work):,} markets")
    for done, (job, outcome) in enumerate(run_jobs(work, pool), start=1):
        if isinstance(outcome, Edition):
            editions.append(outcome)
        else:
            failures[job.market] = cause_of(outcome)
        if 10 * done // len(work) > 10 * (done - 1) // len(work):
            progress(f"Finished {done:,} of {len(work):,} markets")
    editions.sort(key=lambda edition: edition.folder)
    overview = overview_of(
        markets, editions, sorted(failures), title=title, presentation=presentation
    )
    if isinstance(before := previous.get(None), Overview):
        overview = structs.replace(overview, lost=lost_markets(before, overview))
    own = edition_of(overview, render)
    notices = Templates(overview).render("overview_notices.txt.j2").strip().splitlines()
    clients = {PREDICTIONS: all_predictions(markets, editions)} if markets.client_names else {}
    own = replace(own, files=own.files | clients, notices=(*own.notices, *notices))
    return Production(editions=(own, *editions), failures=failures)
