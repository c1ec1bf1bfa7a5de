"""What every part of the benchmark shares: scratch folders, a stopwatch and a printer."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import psutil

WORK = Path(__file__).parent / ".work"
RUNS = WORK / f"runs-{os.getpid()}"
REPORTGEN = [sys.executable, "-m", "reportgen"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


def scratch():
    """A new folder, so that no run finds anything from an earlier one."""
    RUNS.mkdir(parents=True, exist_ok=True)
    return Path(mkdtemp(dir=RUNS))


def clean():
    shutil.rmtree(RUNS, ignore_errors=True)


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
        raise RuntimeError(f"{command} failed:\n{log.read_text()[-2000:]}")
    return Timing(seconds, peak / 1e6, log.read_text())


def median_seconds(repeats, *command):
    """`scratch` itself, as an argument, stands for a new folder in each run."""
    runs = ([scratch() if word is scratch else word for word in command] for _ in range(repeats))
    return statistics.median(timed(*run).seconds for run in runs)


def by_turns(repeats, table, *command):
    """The median seconds of the report and of a command. Slow spells of the machine hit both."""
    turns = [(report(table), median_seconds(1, *command)) for _ in range(repeats)]
    return [statistics.median(side) for side in zip(*turns, strict=True)]


def report(table, *options, repeats=1):
    """The seconds of the whole command, with default settings."""
    command = [*REPORTGEN, "run", table, "--target", "price", "--out", scratch, *options]
    return median_seconds(repeats, *command)


def stopwatch(function, *arguments, **keywords):
    """The seconds of one call, and its result."""
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


def one_row_ms(pricer, items):
    """The median wait for one item's price, measured as `peer.py` does."""
    return 1000 * statistics.median(stopwatch(pricer.quote, items.iloc[[n]])[0] for n in range(9))


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
