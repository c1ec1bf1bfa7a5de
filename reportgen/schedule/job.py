"""The command that a system timer runs every minute for one study."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from msgspec import Struct

from reportgen.errors import InputError, ReportgenError
from reportgen.schedule.slots import schedule_of
from reportgen.study import Study
from reportgen.study.data import Data
from reportgen.study.secrets import WithPassword
from reportgen.system import MAC_LIBRARY_PATH

# All that cron puts on PATH; systemd and launchd add little.
TIMER_PATH = "/usr/bin:/bin"
# systemctl can wait for ever on a session bus that does not answer.
SYSTEM_TIMEOUT_SECONDS = 60


class Job(Struct, frozen=True, kw_only=True):
    """`name` is safe in any file name, and the same for the same study file."""

    name: str
    program: tuple[str, ...]
    # What the program needs of the shell's environment, which a timer lacks.
    variables: dict[str, str]

    @property
    def command(self) -> tuple[str, ...]:
        """The program with its variables, as one command."""
        settings = [f"{name}={value}" for name, value in self.variables.items()]
        return ("/usr/bin/env", *settings, *self.program) if settings else self.program


def job_name(file: Path) -> str:
    """Name the timer of a study file, which need not exist any more."""
    stem = re.sub(r"[^a-z0-9]+", "-", file.stem.lower()).strip("-")[:40] or "study"
    return f"reportgen-{stem}-{hashlib.sha256(bytes(file.resolve())).hexdigest()[:8]}"


def job_for(study: Study) -> Job:
    """The job that ticks a study. Refuses a password that the job could not reach."""
    schedule_of(study)
    file, folders = Path(study.file or ""), []
    for table in Study.__struct_fields__:
        if isinstance(section := getattr(study, table), WithPassword):
            _refuse_variable(section, table, file)
            folders += _program_folder(section, table, file)
    # -P keeps a folder named reportgen in the timer's working directory from being imported.
    program = (sys.executable, "-P", "-m", "reportgen", "schedule", "tick", "--quiet", str(file))
    variables = {
        "PATH": ":".join([*folders, TIMER_PATH]) if folders else "",
        MAC_LIBRARY_PATH: os.environ.get(MAC_LIBRARY_PATH, ""),
    }
    needed = {name: value for name, value in variables.items() if value and os.name != "nt"}
    job = Job(name=job_name(file), program=program, variables=needed)
    for word in job.command:
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", word):
            raise InputError(f"a timer cannot hold the path {word!r}. Rename it.")
    return job


def call(
    *command: str, stdin: bytes = b"", check: bool = True
) -> subprocess.CompletedProcess[bytes]:
    """Run one of the system's own tools."""
    try:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            timeout=SYSTEM_TIMEOUT_SECONDS,
            env=os.environ | {"LC_ALL": "C"},
        )
    except FileNotFoundError:
        raise ReportgenError(
            f"{command[0]} is not installed. Choose another --system, "
            "or run `reportgen schedule serve`."
        ) from None
    except subprocess.TimeoutExpired:
        raise ReportgenError(f"{command[0]} did not answer.") from None
    if check and done.returncode:
        raise ReportgenError(f"`{' '.join(command)}` failed: {complaint(done)}")
    return done


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """What a tool said when it failed."""
    return (done.stderr or done.stdout).decode(errors="replace").strip()


def _refuse_variable(section: WithPassword, table: str, file: Path) -> None:
    variable = section.password_env
    # PostgreSQL's client reads this one without being told to.
    postgres = isinstance(section, Data) and re.match(
        r"postgres[^:]*://(?![^/]*:[^/]*@)", section.source
    )
    if postgres and not section.has_password and "PGPASSWORD" in os.environ:
        variable = "PGPASSWORD"
    if variable:
        raise InputError(
            f"{file}: a timer does not see this shell's {variable}. "
            f"In [{table}], use one of these instead:\n"
            f'  password_file = "~/.config/reportgen/{table}-password"\n'
            f'  password_command = ["pass", "show", "{table}"]'
        )


def _program_folder(section: WithPassword, table: str, file: Path) -> list[str]:
    """The folder to put on the timer's PATH so that it finds the same password program."""
    if not section.password_command:
        return []
    program = section.password_arguments[0]
    if Path(program).name != program:
        return []
    found = shutil.which(program)
    if found is None:
        raise InputError(f"{file}: {table}.password_command: {program} is not installed.")
    usual = found == shutil.which(program, path=TIMER_PATH)
    return [] if usual else [str(Path(found).absolute().parent)]
