"""A systemd timer and service of the user's own."""

import getpass
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.schedule.job import Job, call

LINGERING = Path("/var/lib/systemd/linger")


def is_running() -> bool:
    """Whether this user has a systemd manager to talk to. Most containers have none."""
    if shutil.which("systemctl") is None:
        return False
    return call("systemctl", "--user", "show-environment", check=False).returncode == 0


def units(job: Job) -> dict[Path, str]:
    """The two unit files. A oneshot service has no time limit, and never runs twice at once."""
    program, *arguments = job.command
    # systemd refuses quotes and backslashes in the program's own path, however they are escaped.
    if re.search(r"""["'\\$]""", program):
        program, arguments = "/usr/bin/env", [program, *arguments]
    service = (
        f"[Unit]\nDescription=Run what is due for {job.name}\n\n"
        f"[Service]\nType=oneshot\nExecStart={' '.join(map(_quoted, [program, *arguments]))}\n"
    )
    timer = (
        f"[Unit]\nDescription=Tick {job.name} every minute\n\n"
        "[Timer]\nOnCalendar=minutely\nAccuracySec=1s\n\n"
        "[Install]\nWantedBy=timers.target\n"
    )
    return dict(zip(_paths(job.name), (service, timer), strict=True))


def show(job: Job) -> str:
    """The units, each under its path."""
    return "\n".join(f"# {path}\n{text}" for path, text in units(job).items())


def install(job: Job) -> str:
    """Write the units and start the timer."""
    new = [path for path in _paths(job.name) if not path.exists()]
    try:
        for path, text in units(job).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        call("systemctl", "--user", "daemon-reload")
        call("systemctl", "--user", "enable", "--now", f"{job.name}.timer")
    except ReportgenError, OSError:
        for path in new:
            path.unlink(missing_ok=True)
        raise
    done = f"Installed the systemd timer {job.name}.timer."
    if _lingers():
        return done
    # Without lingering the timer stops at logout, and the reports with it.
    with suppress(ReportgenError):
        call("loginctl", "--no-ask-password", "enable-linger")
        return f"{done} Turned lingering on, so that it also runs while you are logged out."
    return (
        f"{done}\nIt stops whenever you log out, until you run: "
        f"sudo loginctl enable-linger {getpass.getuser()}"
    )


def remove(name: str) -> bool:
    """Stop the timer and delete its units, if there are any."""
    paths = [path for path in _paths(name) if path.exists()]
    if paths:
        call("systemctl", "--user", "disable", "--now", f"{name}.timer")
        for path in paths:
            path.unlink()
        call("systemctl", "--user", "daemon-reload")
    return bool(paths)


def _lingers() -> bool:
    return (LINGERING / getpass.getuser()).exists()


def _paths(name: str) -> tuple[Path, Path]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    return folder / f"{name}.service", folder / f"{name}.timer"


def _quoted(word: str) -> str:
    """One word of a command line, as systemd.service(5) reads it: % and $ expand in quotes too."""
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("$", "$$")):
        word = word.replace(special, escaped)
    return f'"{word}"'
