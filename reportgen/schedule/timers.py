"""Set up, show and remove a study's timer, on whichever system this is."""

import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import Protocol

from reportgen.delivery.settings import check_mail, courier_for
from reportgen.runs.publishing import check_folder
from reportgen.schedule import crontab, launchd, slots, systemd, windows
from reportgen.schedule.job import Job, job_for, job_name
from reportgen.study import load_study


class Timer(Protocol):
    """What each system's module offers."""

    def show(self, job: Job) -> str:
        """What `install` would write."""

    def install(self, job: Job) -> str:
        """Set the timer up, and say what the user should know."""

    def remove(self, name: str) -> bool:
        """Take the timer away, and say whether there was one."""


TIMERS: dict[str, Timer] = {
    "systemd": systemd,
    "cron": crontab,
    "launchd": launchd,
    "windows": windows,
}
TOOLS = {"systemd": "systemctl", "cron": "crontab", "launchd": "launchctl", "windows": "schtasks"}


def show_timer(file: Path, system: str | None) -> str:
    """What `install_timer` would set up."""
    job = job_for(load_study(file))
    return TIMERS[system or _usual_system()].show(job)


def install_timer(file: Path, system: str | None) -> str:
    """Have the system tick a study every minute, once its settings are known to be usable."""
    study = load_study(file)
    job, schedule = job_for(study), slots.schedule_of(study)
    check_folder(study.home)
    if study.email and study.email.has_readers:
        check_mail(study)
    elif study.email:
        courier_for(study, Event())
    done = TIMERS[system or _usual_system()].install(job)
    coming = next(slots.slots_after(schedule, datetime.now(UTC)))
    return f"{done}\nThe next run is on {slots.in_words(coming, schedule)}."


def remove_timer(file: Path, system: str | None) -> str:
    """Take a study's timer away, from any system that has it. The study may be gone."""
    name = job_name(file)
    systems = [system] if system else [s for s, tool in TOOLS.items() if shutil.which(tool)]
    removed = [each for each in systems if TIMERS[each].remove(name)]
    return f"Removed {name} from {' and '.join(removed)}." if removed else f"{file} has no timer."


def _usual_system() -> str:
    if native := {"win32": "windows", "darwin": "launchd"}.get(sys.platform):
        return native
    return "systemd" if systemd.is_running() else "cron"
