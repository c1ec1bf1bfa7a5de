"""A task in the Windows Task Scheduler."""

import re
import subprocess
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape

from reportgen.errors import InputError
from reportgen.schedule.job import Job, call

# Given as XML, since the plain form of schtasks cuts commands at 261 characters and makes
# tasks that do not start on battery power.
TASK = """\
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions>
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"""


def show(job: Job) -> str:
    """The task's definition."""
    program, *arguments = job.command
    if variable := re.search(r"%[^%\\/]+%", " ".join(job.command)):
        raise InputError(f"Task Scheduler would read {variable[0]} as a variable. Rename it.")
    # python.exe would flash a console window every minute.
    windowless = Path(program).with_name("pythonw.exe")
    return TASK.format(
        program=escape(subprocess.list2cmdline([windowless if windowless.exists() else program])),
        arguments=escape(subprocess.list2cmdline(arguments)),
    )


def install(job: Job) -> str:
    """Register the task, or replace it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.xml")
        path.write_text(f'<?xml version="1.0" encoding="UTF-16"?>\n{show(job)}', encoding="utf-16")
        call("schtasks", "/Create", "/F", "/TN", job.name, "/XML", str(path))
    return f"Installed the task {job.name}. It runs while you are logged on."


def remove(name: str) -> bool:
    """Delete the task, if it is there."""
    if call("schtasks", "/Query", "/TN", name, check=False).returncode:
        return False
    call("schtasks", "/Delete", "/F", "/TN", name)
    return True
