"""A launchd agent of the user's own, on macOS."""

import os
import plistlib
from pathlib import Path

from reportgen.errors import ReportgenError
from reportgen.schedule.job import Job, call


def show(job: Job) -> str:
    """The agent's property list. launchd never starts it while it still runs."""
    agent = {
        "Label": job.name,
        "ProgramArguments": list(job.program),
        "EnvironmentVariables": job.variables,
        "StartInterval": 60,
        "RunAtLoad": True,
        "StandardErrorPath": str(Path.home() / "Library/Logs" / f"{job.name}.log"),
    }
    return plistlib.dumps(agent).decode()


def install(job: Job) -> str:
    """Write the agent and load it."""
    remove(job.name)
    path = _path(job.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(show(job), encoding="utf-8")
    try:
        call("launchctl", "bootstrap", f"gui/{os.getuid()}", str(path))
    except ReportgenError:
        path.unlink()
        raise
    return f"Installed the launchd agent {job.name}. It runs while you are logged in."


def remove(name: str) -> bool:
    """Unload the agent and delete it, if it is there."""
    if not _path(name).exists():
        return False
    call("launchctl", "bootout", f"gui/{os.getuid()}/{name}", check=False)
    _path(name).unlink()
    return True


def _path(name: str) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{name}.plist"
