"""Hold back the mail and the model of a run whose export looks broken, and release them."""

from pathlib import Path

from reportgen.editions import Previous, Production, digest
from reportgen.errors import HeldError, ReportgenError
from reportgen.ledger.database import Ledger
from reportgen.ledger.records import Run, Written
from reportgen.ledger.runs import editions_of, list_runs, record_release
from reportgen.results.comparison import alarm_of
from reportgen.runs.previous import baseline_of
from reportgen.staging import is_taken, save_model
from reportgen.study import Study
lazy from reportgen.render.templates import Templates


def written_editions(study: Study, production: Production, previous: Previous) -> list[Written]:
    """The editions as the ledger records them, each with its alarm and whether it is held.

    An alarm about the whole table holds every market. One market's holds it and the overview.
    """
    alarms = {
        edition.market: alarm
        for edition in production.editions
        if (baseline := baseline_of(study, previous, edition.market))
        if (alarm := alarm_of(baseline.sound, edition.results))
    }
    # Where the owner alone sees the report, the finding at its top is all that is needed.
    guarded = bool(study.schedule or study.model.file or (study.email and study.email.has_readers))
    written = []
    for edition in production.editions:
        own = {m: alarm for m, alarm in alarms.items() if edition.market in (None, m)}
        words = None
        if own:
            template = Templates(edition.results)
            words = template.render(
                "email/alarms.txt.j2", alarms=own, market=edition.market
            ).strip()
        written.append(
            Written(
                market=edition.market,
                folder=edition.folder,
                hashes={name: digest(content) for name, content in edition.files.items()},
                alarm=words,
                held=guarded and bool(own or None in alarms),
            )
        )
    return written


def keep_model(study: Study, production: Production, *, held_run: int | None = None) -> Path | None:
    """Save the model, unless a held run's would replace another. Then say where it is due."""
    if production.model is None or (file := study.model.file) is None:
        return None
    if held_run is not None and is_taken(file):
        save_model(production.model, _waiting(study, held_run))
        return file.absolute()
    save_model(production.model, file)
    return None


def hold_on(ledger: Ledger, study: Study, run: Run) -> HeldError | None:
    """Why a run is held, if it is."""
    own = editions_of(ledger, run.id)[0]
    if not own.held:
        return None
    model = f" {run.held_model} stays as it was." if run.held_model else ""
    return HeldError(
        f"run {run.id} is held. {own.alarm}\n"
        f"If the data is right, release it with `reportgen send {study.file}`.{model}"
    )


def release(ledger: Ledger, study: Study, run: Run) -> None:
    """Take a held run's table for sound, and put its model in place."""
    if run.held_model:
        try:
            model = _waiting(study, run.id).read_bytes()
        except OSError as error:
            raise ReportgenError(
                f"cannot read {error.filename}: {error.strerror}. Run the study again."
            ) from None
        save_model(model, run.held_model)
    record_release(ledger, run)
    _waiting(study, run.id).unlink(missing_ok=True)


def drop_outdated_models(ledger: Ledger, study: Study) -> None:
    """Only the latest run can be released, so only its model needs to wait."""
    latest = [_waiting(study, run.id) for run in list_runs(ledger, study.home, limit=1)]
    for path in set(study.home.glob(".held-*.model")).difference(latest):
        path.unlink()


def _waiting(study: Study, run: int) -> Path:
    return study.home / f".held-{run}.model"
