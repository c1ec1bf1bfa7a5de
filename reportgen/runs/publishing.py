"""Put a run's files in place, whole or not at all."""

import errno
import os
import shutil
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from reportgen.editions import FILE_NAMES, RESULTS
from reportgen.errors import InputError, ReportgenError

STAGING_PREFIX = ".reportgen-staging-"
# Staging takes seconds, so a staging folder this old was left by a killed process.
ABANDONED_AFTER_SECONDS = 3600


def check_folder(folder: Path, *, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that `publish` could not use, or where it would replace an input."""
    nearest = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is not a folder.")
    try:
        # Permissions alone do not tell, for root or on a network share.
        (trial := _staging_in(nearest)).mkdir()
        trial.rmdir()
    except OSError as error:
        fault = ReportgenError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
        raise fault(f"cannot write in {nearest}: {error.strerror}.") from None
    sources = [path for path in inputs if path.is_file()]
    for path in (folder / name for name in FILE_NAMES):
        if path.is_dir():
            raise InputError(f"cannot write to {folder}: {path} is a folder.")
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(
                f"the report would replace its own input, {path}. "
                "Rename that file, or choose another --out."
            )


def publish(
    files: Mapping[str, bytes],
    folder: Path,
    *,
    leave: Collection[str] = (),
    retire: Collection[str] = (),
) -> None:
    """Write `files`, named `NAME` or `MARKET/NAME`, and remove the output that they outdate.

    `leave` names earlier output to keep. `retire` names the market folders of an earlier run.
    """
    check_folder(folder)
    rooms = {folder, *((folder / name).parent for name in files), *(folder / n for n in retire)}
    current = {folder / name for name in (*files, *leave)}
    staging = _staging_in(folder)
    try:
        stale = [path for room in rooms for path in _earlier_output(room) if path not in current]
        with ExitStack() as undo:
            _make_folder(staging, undo)
            undo.callback(shutil.rmtree, staging, ignore_errors=True)
            staged = {
                folder / name: _stage(content, staging / f"new-{number}")
                for number, (name, content) in enumerate(files.items())
            }
            for number, path in enumerate([*staged, *stale]):
                _swap(path, staged.get(path), staging / f"old-{number}", undo)
            undo.pop_all()
    except OSError as error:
        raise ReportgenError(
            f"cannot write the report to {folder}: {error.strerror or error}. "
            "Earlier files are as they were."
        ) from None
    shutil.rmtree(staging, ignore_errors=True)
    _remove_abandoned_staging(folder)
    for name in retire:
        _remove_if_empty(folder / name)


def _staging_in(folder: Path) -> Path:
    return folder / f"{STAGING_PREFIX}{os.urandom(6).hex()}"


def _earlier_output(room: Path) -> list[Path]:
    """A report.pdf or predictions.csv with no results of ours beside it is somebody else's."""
    if not (room / RESULTS).is_file():
        return []
    with (room / RESULTS).open("rb") as file:
        ours = b'"schema"' in (start := file.read(100)) and b'"document"' in start
    return [room / name for name in FILE_NAMES if ours and (room / name).is_file()]


def _make_folder(path: Path, undo: ExitStack) -> None:
    if not path.is_dir():
        _make_folder(path.parent, undo)
        path.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, path)


def _stage(content: bytes, path: Path) -> Path:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        # A full disk may only show here, and a power cut must not leave an empty report.
        os.fsync(file.fileno())
    return path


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


def _remove_abandoned_staging(folder: Path) -> None:
    for path in folder.glob(f"{STAGING_PREFIX}*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(path)
