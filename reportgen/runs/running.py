"""A run from start to end: produce the report, put it in place, and record it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from time import monotonic

from msgspec import Struct, field

from reportgen.editions import PREDICTIONS, RESULTS, Previous, Production, Progress
from reportgen.errors import InputError, PdfUnavailableError, ReportgenError, cause_of
from reportgen.ledger import baselines, folders
from reportgen.ledger.database import Ledger, LedgerError, has_ledger, open_ledger, run_lock
from reportgen.ledger.records import Run
from reportgen.ledger.runs import announce_files, begin_run, finish_run, list_runs, mark_interrupted
from reportgen.results import Overview, from_json
from reportgen.runs import holding
from reportgen.runs.previous import previous_results
from reportgen.runs.publishing import check_folder, publish
from reportgen.staging import STAGING_PREFIX, check_model_file
from reportgen.study import Study
lazy from reportgen.runs.pipeline import produce


class Start(Struct, frozen=True, kw_only=True):
    """When a run began."""

    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    clock: float = field(default_factory=monotonic)

    @property
    def seconds(self) -> float:
        """The time since."""
        return round(monotonic() - self.clock, 2)


class Published(Struct, frozen=True, kw_only=True):
    """A report on disk. Only a study file's runs have a record, and a ledger that holds it."""

    production: Production
    folder: Path
    # What is missing, though the other files were written.
    fault: ReportgenError | None
    # Where the model was saved.
    model: Path | None
    # Why the export looks broken.
    alarm: str | None = None
    run: Run | None = None
    ledger: Ledger | None = None


@contextmanager
def run_study(
    study: Study,
    *,
    out: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress,
) -> Iterator[Published]:
    """Run a study by hand. Nothing is written or locked until the report is ready.

    The lock is then held to the end of the block, so that no other run clears away or replaces
    what the caller is about to mail.
    """
    check_destination(study, out)
    start = Start()
    previous: Previous = {}
    known = study.file is not None and has_ledger(study.home)
    if known:
        with open_ledger(study.home) as ledger:
            previous = previous_results(ledger, study)
    try:
        production = produce(
            study, previous=previous, jobs=jobs, cluster=cluster, progress=progress
        )
    except Exception as error:
        # A study that was never run leaves no folder behind for a mistyped column.
        if known or (study.file and not isinstance(error, InputError)):
            with suppress(LedgerError, OSError), exclusive(study, progress) as ledger:
                run = begin_run(ledger, start.time)
                finish_run(ledger, run, "failed", start.seconds, cause_of(error))
        raise
    if study.file is None:
        with _destination(study, start, out) as folder:
            _write(production, folder)
        if not out:
            folders.point_at_latest(folder)
        holding.keep_model(study, production)
        model = study.model.file if production.model else None
        yield Published(
            production=production, folder=folder, fault=shortfall(production), model=model
        )
        return
    with exclusive(study, progress) as ledger:
        run = begin_run(ledger, start.time)
        with recording_failure(ledger, study, run, start):
            published = publish_run(ledger, study, run, production, previous, start, out)
        yield published


@contextmanager
def exclusive(study: Study, progress: Progress) -> Iterator[Ledger]:
    """The study's ledger, once no other process is running or mailing the study."""
    with run_lock(study.home, wait=False) as free:
        if not free:
            progress("Waiting for another run of this study to finish")
    with run_lock(study.home, wait=True), open_ledger(study.home) as ledger:
        mark_interrupted(ledger)
        yield ledger


def check_destination(study: Study, out: Path | None = None) -> None:
    """Find out before the analysis whether its report could be written."""
    inputs = [*map(Path, study.data.sources), *filter(None, [study.data.clients])]
    if out:
        names = [RESULTS, *(f"report.{ending}" for ending in study.report.formats)]
        check_folder(out, inputs=inputs, names=names + [PREDICTIONS] * bool(study.data.clients))
    if study.file or not out:
        check_folder(study.home)
    if study.model.file:
        check_model_file(study.model.file)


def publish_run(
    ledger: Ledger,
    study: Study,
    run: int,
    production: Production,
    previous: Previous,
    start: Start,
    out: Path | None = None,
) -> Published:
    """Write a run's files and record it as finished. The caller holds the run lock."""
    written = holding.written_editions(study, production, previous)
    with _destination(study, start, out) as folder:
        announce_files(ledger, run, folder, written, own_folder=out is None)
        # Before the files, so that a disk too full for the record costs no earlier report.
        baselines.keep_results(ledger, run, production.editions)
        _write(production, folder)
    fault, saved, waiting = shortfall(production), None, None
    try:
        waiting = holding.keep_model(study, production, held_run=run if written[0].held else None)
        saved = study.model.file if production.model and not waiting else None
    except ReportgenError as unsaved:
        fault = ReportgenError("\n".join(map(str, filter(None, [fault, unsaved]))))
    error = str(fault) if fault else None
    finish_run(ledger, run, "partial" if fault else "done", start.seconds, error, waiting)
    tidy(ledger, study)
    return Published(
        production=production,
        folder=folder,
        fault=fault,
        model=saved,
        alarm=written[0].alarm,
        run=list_runs(ledger, study.home, limit=1)[0],
        ledger=ledger,
    )


@contextmanager
def recording_failure(ledger: Ledger, study: Study, run: int, start: Start) -> Iterator[None]:
    """Record the run as failed if the block raises, as far as the disk allows."""
    try:
        yield
    except Exception as error:
        with suppress(Exception):
            finish_run(ledger, run, "failed", start.seconds, cause_of(error))
            tidy(ledger, study)
        raise


def tidy(ledger: Ledger, study: Study) -> None:
    """Point at the latest run, and drop what is no longer needed. A later run can do it too."""
    with suppress(ledger.Error):
        folders.tidy_folders(ledger, study.home, keep=study.keep, scraps=f"{STAGING_PREFIX}*")
        baselines.forget_old_results(ledger)
        with suppress(OSError):
            holding.drop_outdated_models(ledger, study)


def shortfall(production: Production) -> ReportgenError | None:
    """What is missing from a run whose other files were written."""
    failed = [f'market "{name}" failed: {cause}' for name, cause in production.failures.items()]
    for edition in production.editions:
        if edition.pdf_unavailable:
            return PdfUnavailableError("\n".join([edition.pdf_unavailable, *failed]))
    return ReportgenError("\n".join(failed)) if failed else None


@contextmanager
def _destination(study: Study, start: Start, out: Path | None) -> Iterator[Path]:
    """`out`, or else a new dated folder, which goes again if nothing lands in it."""
    folder = out or folders.make_run_folder(study.home, start.time)
    try:
        yield folder
    finally:
        if not out:
            with suppress(OSError):
                folder.rmdir()


def _write(production: Production, folder: Path) -> None:
    files = {
        str(PurePosixPath(edition.folder, name)): content
        for edition in production.editions
        for name, content in edition.files.items()
    }
    publish(files, folder, retire=_earlier_markets(folder), new_run=True)


def _earlier_markets(folder: Path) -> list[str]:
    """The market folders of the run that wrote here last."""
    try:
        earlier = from_json((folder / RESULTS).read_bytes())
    except OSError, InputError:
        return []
    if not isinstance(earlier, Overview):
        return []
    # The file may have been edited, so its names count only if they are really in the folder.
    present = {path.name for path in folder.iterdir() if path.is_dir() and not path.is_symlink()}
    return [market.folder for market in earlier.markets if market.folder in present]
