"""Write beside a file and swap, so that nobody sees half of it: for reports and for models."""

import errno
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from reportgen.errors import InputError, ReportgenError

MODEL_MEMBER = b"reportgen-model.json"
STAGING_PREFIX = ".reportgen-staging-"
# Staging takes seconds, so a staging folder this old was left by a killed process.
ABANDONED_AFTER_SECONDS = 3600


def staging_in(folder: Path) -> Path:
    """A new name for a folder to write in first."""
    return folder / f"{STAGING_PREFIX}{os.urandom(6).hex()}"


def stage(content: bytes, path: Path) -> Path:
    """Write a file through to the disk."""
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        # A full disk may only show here, and a power cut must not leave an empty report.
        os.fsync(file.fileno())
    return path


def remove_abandoned_staging(folder: Path) -> None:
    """Clear away what killed processes left."""
    for path in folder.glob(f"{STAGING_PREFIX}*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(path)


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in."""
    nearest = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
    if not nearest.is_dir():
        raise InputError(f"cannot write to {folder}: {nearest} is not a folder.")
    try:
        # Permissions alone do not tell, for root or on a network share.
        (trial := staging_in(nearest)).mkdir()
        trial.rmdir()
    except OSError as error:
        fault = ReportgenError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
        raise fault(f"cannot write in {nearest}: {error.strerror}.") from None


def is_taken(path: Path) -> bool:
    """Whether writing here would lose something."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def is_model(path: Path) -> bool:
    """Whether a file is a zip that begins as a model does. A model cut short counts too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(30 + len(MODEL_MEMBER))
    name_length = int.from_bytes(header[26:28], "little")
    return (header[:4], name_length, header[30:]) == (b"PK\3\4", len(MODEL_MEMBER), MODEL_MEMBER)


def check_model_file(path: Path) -> None:
    """Refuse a place where the model could not be saved, or would replace something else."""
    check_writable(path.resolve().parent)
    if is_taken(path) and not is_model(path):
        raise InputError(
            f"{path} is not a reportgen model, and saving the model would replace it. "
            "Move it, or choose another file."
        )


def save_model(content: bytes, path: Path) -> None:
    """Replace the model in one step. It holds sales, so a new one is for its owner alone."""
    check_model_file(path)
    # Whoever reads the model by the name that a link leads to must get the new one too.
    path = path.resolve()
    staging = staging_in(path.parent)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staging.mkdir(mode=0o700)
        new = stage(content, staging / "new")
        new.chmod(path.stat().st_mode & 0o777 if path.exists() else 0o600)
        if path.exists() and hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(new, -1, path.stat().st_gid)
        new.replace(path)
    except OSError as error:
        raise ReportgenError(
            f"cannot save the model as {path}: {error.strerror or error}."
        ) from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    remove_abandoned_staging(path.parent)
