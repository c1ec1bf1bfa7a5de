"""Put a run's files in place, whole or not at all."""

import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from reportgen.editions import FILE_NAMES, RESULTS, SHEET_LIST, sheets_among
from reportgen.errors import InputError, ReportgenError
from reportgen.runs import ownership
from reportgen.staging import check_writable, is_taken, remove_abandoned_staging, stage, staging_in


def check_folder(folder: Path, *, inputs: Iterable[Path] = (), names: Iterable[str] = ()) -> None:
    """Refuse a folder that `publish` could not use, or where it would replace somebody's file.

    `names` are the files that are going to be written there.
    """
    check_writable(folder)
    sources = [path for path in inputs if path.is_file()]
    for path in (folder / name for name in FILE_NAMES):
        if path.is_dir():
            raise InputError(f"cannot write to {folder}: {path} is a folder.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(
                f"the report would replace its own input, {path}. "
                "Rename that file, or choose another --out."
            )
    for path in (folder / name for name in names):
        if is_taken(path) and not ownership.is_report_file(path):
            raise InputError(
                f"{path} was not written by reportgen, and the report would replace it. "
                "Move that file, or choose another --out."
            )


def publish(
    files: Mapping[str, bytes],
    folder: Path,
    *,
    leave: Collection[str] = (),
    retire: Collection[str] = (),
    new_run: bool = False,
) -> None:
    """Write `files`, named by their paths below `folder`, and remove the output that they outdate.

    `leave` names earlier output to keep. `retire` names the market folders of an earlier run.
    An earlier report makes way only for new results.
    Earlier sheets make way for new sheets, and for a `new_run` even if it has none.
    """
    sheets = {name: files[name] for name in sheets_among(files)}
    reports = [name for name in files if name not in sheets]
    check_folder(folder, names=reports)
    rooms = {folder, *((folder / name).parent for name in reports), *(folder / n for n in retire)}
    lists = ownership.sheet_lists(sheets)
    swept = {(folder / name).parent for name in lists} | (rooms if new_run else set())
    files = {**files, **lists}
    current = {folder / name for name in (*files, *leave)}
    staging = staging_in(folder)
    try:
        own_sheets = {path for room in swept for path in ownership.unedited_sheets(room)}
        _check_sheets([folder / name for name in sheets], own_sheets)
        earlier = [
            *(path for room in rooms for path in ownership.report_files(room) if RESULTS in files),
            *own_sheets,
            *(room / SHEET_LIST for room in swept if (room / SHEET_LIST).is_file()),
        ]
        stale = [path for path in earlier if path not in current]
        with ExitStack() as undo:
            _make_folder(staging, undo)
            undo.callback(shutil.rmtree, staging, ignore_errors=True)
            staged = {
                folder / name: stage(content, staging / f"new-{number}")
                for number, (name, content) in enumerate(files.items())
            }
            # Stale files first: where case does not count, one may have a new file's path.
            for number, path in enumerate([*stale, *staged]):
                _swap(path, staged.get(path), staging / f"old-{number}", undo)
            undo.pop_all()
    except OSError as error:
        raise ReportgenError(
            f"cannot write the report to {folder}: {error.strerror or error}. "
            "Earlier files are as they were."
        ) from None
    shutil.rmtree(staging, ignore_errors=True)
    remove_abandoned_staging(folder)
    for room in (*{path.parent for path in own_sheets}, *(folder / name for name in retire)):
        _remove_if_empty(room)


def _check_sheets(paths: Iterable[Path], own: Collection[Path]) -> None:
    for path in paths:
        # Where case does not count, a client's sheet may have been spelled otherwise last time.
        if is_taken(path) and path not in own and not any(map(path.samefile, own)):
            raise InputError(
                f"{path} was edited, or was not written by reportgen, and a new sheet would "
                "replace it. Move that file, or choose another --out."
            )


def _make_folder(path: Path, undo: ExitStack) -> None:
    if not path.is_dir():
        _make_folder(path.parent, undo)
        path.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, path)


def _swap(path: Path, new: Path | None, backup: Path, undo: ExitStack) -> None:
    """Replace `path` with `new`, or remove it, in one step that `undo` can take back."""
    if new is None:
        path.replace(backup)
        undo.callback(backup.replace, path)
    elif path.is_file():
        try:
            backup.hardlink_to(path)
        except OSError:
            shutil.copy2(path, backup)
        # Whoever made the earlier report private meant the next one too.
        with suppress(OSError):
            shutil.copymode(path, new)
        new.replace(path)
        undo.callback(backup.replace, path)
    else:
        _make_folder(path.parent, undo)
        new.replace(path)
        undo.callback(path.unlink)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
