"""A line in the user's crontab."""

import os
import shlex

from reportgen.errors import InputError, ReportgenError
from reportgen.schedule.job import Job, call, complaint

# Vixie cron and its descendants cut a longer command short, or refuse the whole table.
MAX_COMMAND_BYTES = 990


def show(job: Job) -> str:
    """The line, marked with the job's name in a comment that the shell skips."""
    command = f"{' '.join(map(_quoted, job.command))} # {job.name}"
    if len(os.fsencode(command)) > MAX_COMMAND_BYTES:
        raise InputError("the study's path is too long for a crontab line. Move the study.")
    return f"* * * * * {command}\n"


def install(job: Job) -> str:
    """Add the line, or bring it up to date. Every other line stays as it is."""
    _write([*_others(_read(), job.name), os.fsencode(show(job)).rstrip(b"\n")])
    return f"Installed the crontab line {job.name}."


def remove(name: str) -> bool:
    """Take the line out, if it is there."""
    lines = _read()
    others = _others(lines, name)
    if others != lines:
        _write(others)
    return others != lines


def _read() -> list[bytes]:
    done = call("crontab", "-l", check=False)
    # Taking any other failure for an empty table would overwrite the user's own lines.
    # BusyBox words the missing table as a missing file.
    said = complaint(done).lower()
    if done.returncode and "no crontab" not in said and "no such file" not in said:
        raise ReportgenError(f"cannot read your crontab: {complaint(done)}")
    if done.returncode or not done.stdout:
        return []
    return done.stdout.removesuffix(b"\n").split(b"\n")


def _others(lines: list[bytes], name: str) -> list[bytes]:
    return [line for line in lines if not line.rstrip().endswith(f"# {name}".encode())]


def _write(lines: list[bytes]) -> None:
    call("crontab", "-", stdin=b"".join(line + b"\n" for line in lines))


def _quoted(word: str) -> str:
    """Quote for the shell, and keep cron from reading % as the end of the command.

    Escaping the % outside the quotes is right whether or not this cron removes the backslash.
    """
    return "\\%".join(
        shlex.quote(part).replace("\\", "\\''") if part else "" for part in word.split("%")
    )
