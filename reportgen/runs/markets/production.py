"""Read the table once, have each market reported on, and add the overview."""

from msgspec.structs import replace

from reportgen.editions import PREDICTIONS, Edition, Previous, Production, Progress
from reportgen.errors import cause_of
from reportgen.pricing.saved import pack_markets
from reportgen.render.child import Renderer
from reportgen.render.predictions import to_csv
from reportgen.render.templates import Templates
from reportgen.results import Overview
from reportgen.results.comparison import alarm_of, lost_markets
from reportgen.results.dataframes import market_columns
from reportgen.results.report import Presentation
from reportgen.runs.branding import title_of
from reportgen.runs.markets.executors import Pool, run_jobs
from reportgen.runs.markets.folder_names import folder_names
from reportgen.runs.markets.overview import overview_of
from reportgen.runs.markets.task import Job, template_files
from reportgen.runs.previous import baseline_of
from reportgen.runs.sheets import check_sheets
from reportgen.runs.single import edition_of, guide_of
from reportgen.study import Study
from reportgen.study.data import Data
from reportgen.tables import Markets, read_markets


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
    if study.report.sheets:
        check_sheets(len(markets.client_names))
    folders, templates = folder_names(markets.tables), template_files(presentation)
    # Workers get neither the recipients nor the way into the database.
    bare = Study(
        data=Data(source=markets.whole.source.name),
        context=study.context,
        analysis=study.analysis,
        report=study.report,
        model=study.model,
    )
    heading = study.title or title.removesuffix(": price report")
    work = [
        Job(
            market=name,
            folder=folders[name],
            table=table,
            study=replace(bare, title=f"{heading}: {name}"),
            presentation=presentation,
            templates=templates,
            guide=guide_of(table, study),
            baseline=baseline_of(study, previous, name),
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
    if None in previous and isinstance(before := previous[None].told, Overview):
        overview = replace(overview, lost=lost_markets(before, overview))
    if None in previous:
        overview = replace(overview, alarm=alarm_of(previous[None].sound, overview))
    own = edition_of(overview, render)
    notices = Templates(overview).render("overview_notices.txt.j2").strip().splitlines()
    clients = (
        {PREDICTIONS: _predictions(markets, editions, overview)} if markets.client_names else {}
    )
    own = replace(own, files=own.files | clients, notices=(*own.notices, *notices))
    members = {e.market: e.members for e in editions if e.market and e.members}
    model = pack_markets(markets.form, markets.whole.schema, members) if members else None
    plain = (replace(e, clients=(), members=None) for e in editions)
    return Production(editions=(own, *plain), failures=failures, model=model)


def _predictions(markets: Markets, editions: list[Edition], overview: Overview) -> bytes:
    """Every client in the order of their file."""
    priced = {edition.market: iter(edition.clients) for edition in editions}
    records = [next(priced[m]) if m in priced else None for m in markets.client_markets]
    columns = market_columns(markets.client_names, markets.client_markets, records)
    return to_csv(columns, min((m.median_price for m in overview.markets), default=1))
