"""The dated folders in a study's home: making one, pointing at the latest, deleting old ones."""

import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from reportgen.editions import SHEET_LIST, holds, sheets_among
from reportgen.ledger.database import Ledger
from reportgen.ledger.records import Run
from reportgen.ledger.runs import files_of, list_runs
from reportgen.ledger.slots import unsettled_slots

LATEST = "latest"


def make_run_folder(home: Path, started: datetime) -> Path:
    """Make a new folder named for the time. It is in UTC, so that names sort all year round."""
    name = started.astimezone(UTC).strftime("%Y-%m-%dT%H%M%SZ")
    home.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = home / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def point_at_latest(folder: Path) -> None:
    """Link `latest` to a run's folder, or name it in `latest.txt` where links cannot be made."""
    link = folder.with_name(LATEST)
    if link.exists() and not link.is_symlink():
        return
    draft = folder.with_name(f".{LATEST}-{os.urandom(6).hex()}")
    try:
        draft.symlink_to(folder.name, target_is_directory=True)
        draft.replace(link)
    except OSError:
        # The report is written, and must not count as failed for want of a signpost.
        with suppress(OSError):
            draft.unlink(missing_ok=True)
            link.unlink(missing_ok=True)
            link.with_suffix(".txt").write_text(f"{folder.name}\n", encoding="utf-8")


def tidy_folders(ledger: Ledger, home: Path, *, keep: int | None, scraps: str) -> None:
    """Clear away runs that never finished, and those before the last `keep`.

    `scraps` matches the staging folders that a killed run leaves.
    """
    runs = [run for run in list_runs(ledger, home) if run.folder and not run.deleted]
    written = [run for run in runs if run.outcome in ("done", "partial")]
    own = [run for run in written if run.own_folder]
    if own and own[0].folder and own[0].folder.is_dir():
        point_at_latest(own[0].folder)
    # Partial runs use up no place, so they cannot push the last whole report out.
    whole = [run.id for run in own if run.outcome == "done"]
    first_kept = whole[keep - 1] if keep and len(whole) >= keep else 0
    unfinished = [run for run in runs if run.outcome in ("failed", "interrupted")]
    being_mailed = {slot.time for slot in unsettled_slots(ledger) if slot.state == "open"}
    old = [run for run in own if run.id < first_kept and run.slot not in being_mailed]
    old_ids = {run.id for run in old}
    # A later run may have the same folder: named with --out, or begun in the same second.
    in_use = {run.folder.resolve() for run in written if run.folder and run.id not in old_ids}
    for run in (*unfinished, *old):
        if run.own_folder and run.folder and run.folder.resolve() not in in_use:
            # A file that is open in a viewer on Windows goes next time.
            with suppress(OSError):
                _delete(ledger, run, run.folder, scraps)


def _delete(ledger: Ledger, run: Run, folder: Path, scraps: str) -> None:
    """Remove the run's files unless they were edited, and their folders if those are then empty."""
    files = files_of(ledger, run.id)
    lists = [(folder / name).parent.with_name(SHEET_LIST) for name in sheets_among(files)]
    rooms = {folder / room for name in files for room in Path(name).parents} | {folder}
    links = {room for room in rooms if room.is_symlink()}
    if folder not in links:
        for staging in folder.glob(scraps):
            shutil.rmtree(staging)
        unedited = [folder / name for name in files if holds(folder / name, files[name])]
        for path in (*unedited, *set(lists)):
            if links.isdisjoint(path.parents):
                path.unlink(missing_ok=True)
        for room in sorted(rooms, reverse=True):
            with suppress(OSError):
                room.rmdir()
    with ledger:
        ledger.execute("UPDATE runs SET deleted = 1 WHERE id = ?", (run.id,))
