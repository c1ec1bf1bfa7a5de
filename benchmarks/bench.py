"""What every part of the benchmark shares: the tables, a stopwatch and a printer."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import psutil

WORK = Path(__file__).parent / ".work"
REPORTGEN = [sys.executable, "-m", "reportgen"]
# File, target, and the aim against the plain script.
TABLES = {
    "Boston": ("boston_489.csv", "MEDV", 2),
    "DC rentals": ("dc_airbnb.csv", "price", 3),
    "Ames": ("ames.txt", "SalePrice", 3),
    "King County": ("king_county.csv", "price", 5),
    "Diamonds": ("diamonds.csv", "price", 5),
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


def scratch():
    """A new folder, so that no run finds anything from an earlier one."""
    (WORK / "runs").mkdir(parents=True, exist_ok=True)
    return Path(mkdtemp(dir=WORK / "runs"))


def clean():
    shutil.rmtree(WORK / "runs", ignore_errors=True)


def timed(*command, memory=False):
    """Time a whole process. With `memory`, also sample what it and its children hold."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    log, peak = scratch() / "log", 0
    with log.open("w") as sink:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)), stdout=sink, stderr=subprocess.STDOUT, env=environment
        )
        while memory and process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.Error:
                continue
            time.sleep(0.05)
        process.wait()
        seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{log.read_text()[-2000:]}")
    return Timing(seconds, peak / 1e6, log.read_text())


def report(table, target, *options, memory=False):
    """Time the whole command, with default settings; also give its output folder."""
    out = scratch()
    arguments = ["run", table, "--target", target, "--out", out, *options]
    return timed(*REPORTGEN, *arguments, memory=memory), out


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
