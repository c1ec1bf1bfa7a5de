"""The record of runs and of the files that they wrote."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path, PurePosixPath

from reportgen.ledger.database import Ledger
from reportgen.ledger.records import Run, RunOutcome, Written, stamp


def begin_run(ledger: Ledger, started: datetime, slot: datetime | None = None) -> int:
    """Record that a run is under way, and return its number."""
    with ledger:
        row = ledger.execute(
            "INSERT INTO runs (slot, started, outcome) VALUES (?, ?, 'running')",
            (stamp(slot) if slot else None, stamp(started)),
        )
    return row.lastrowid or 0


def announce_files(
    ledger: Ledger, run: int, folder: Path, editions: Iterable[Written], *, own_folder: bool
) -> None:
    """Record what a run is about to write, so that a killed one can be cleared away."""
    # Only the name of a folder of our own, so that the study's folder can be moved.
    place = folder.name if own_folder else str(folder.resolve())
    with ledger:
        ledger.execute(
            "UPDATE runs SET folder = ?, own_folder = ? WHERE id = ?", (place, own_folder, run)
        )
        for edition in editions:
            ledger.execute(
                "INSERT INTO editions (run, market, folder, alarm, held) VALUES (?, ?, ?, ?, ?)",
                (run, edition.market, edition.folder, edition.alarm, edition.held),
            )
            ledger.executemany(
                "INSERT INTO files VALUES (?, ?, ?)",
                [
                    (run, str(PurePosixPath(edition.folder, name)), sha256)
                    for name, sha256 in edition.hashes.items()
                ],
            )


def finish_run(
    ledger: Ledger,
    run: int,
    outcome: RunOutcome,
    seconds: float | None,
    error: str | None = None,
    held_model: Path | None = None,
) -> None:
    """Record how a run ended."""
    with ledger:
        ledger.execute(
            "UPDATE runs SET outcome = ?, seconds = ?, error = ?, held_model = ? WHERE id = ?",
            (outcome, seconds, error, held_model and str(held_model), run),
        )


def record_release(ledger: Ledger, run: Run) -> None:
    """Record that a run is no longer held. Its slot then needs no alert."""
    with ledger:
        ledger.execute("UPDATE editions SET held = 0 WHERE run = ?", (run.id,))
        ledger.execute("UPDATE runs SET held_model = NULL WHERE id = ?", (run.id,))
        if run.slot and run.outcome == "done":
            ledger.execute(
                "UPDATE slots SET state = 'done', cause = NULL WHERE time = ? AND state != 'open'",
                (stamp(run.slot),),
            )


def mark_interrupted(ledger: Ledger) -> None:
    """Close the runs of dead processes. Only the holder of the run lock can know of those."""
    with ledger:
        ledger.execute("UPDATE runs SET outcome = 'interrupted' WHERE outcome = 'running'")


def list_runs(
    ledger: Ledger, home: Path, *, slot: datetime | None = None, limit: int = -1
) -> list[Run]:
    """The runs, or those of one slot, newest first."""
    rows = ledger.execute(
        "SELECT id, slot, started, seconds, outcome, error, folder, own_folder, deleted, "
        "held_model FROM runs WHERE :slot IS NULL OR slot = :slot ORDER BY id DESC LIMIT :limit",
        {"slot": stamp(slot) if slot else None, "limit": limit},
    )
    return [
        Run(
            id=number,
            slot=datetime.fromisoformat(due) if due else None,
            started=datetime.fromisoformat(started),
            seconds=seconds,
            outcome=outcome,
            error=error,
            folder=home / folder if folder else None,
            own_folder=bool(own),
            deleted=bool(deleted),
            held_model=Path(model) if model else None,
        )
        for number, due, started, seconds, outcome, error, folder, own, deleted, model in rows
    ]


def files_of(ledger: Ledger, run: int) -> dict[str, str]:
    """The SHA-256 of each file of a run, by its path below the run's folder."""
    return dict(
        ledger.execute("SELECT path, sha256 FROM files WHERE run = ? ORDER BY rowid", (run,))
    )


def editions_of(ledger: Ledger, run: int) -> list[Written]:
    """A run's editions, the study's own first."""
    rows = ledger.execute(
        "SELECT market, folder, alarm, held FROM editions WHERE run = ? ORDER BY rowid", (run,)
    ).fetchall()
    hashes: dict[str, dict[str, str]] = {folder: {} for _, folder, _, _ in rows}
    for path, sha256 in files_of(ledger, run).items():
        folder, _, name = path.partition("/")
        if name and folder in hashes:
            hashes[folder][name] = sha256
        else:
            hashes[""][path] = sha256
    return [
        Written(market=market, folder=folder, hashes=hashes[folder], alarm=alarm, held=bool(held))
        for market, folder, alarm, held in rows
    ]
