"""reportgen side by side with the plain script, mljar and AutoGluon."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from statistics import geometric_mean, median

import reportgen
from benchmarks.bench import (
    WORK,
    by_turns,
    heading,
    median_seconds,
    one_row_ms,
    report,
    row,
    scratch,
    timed,
)
from benchmarks.tables import TUNING, UNTOUCHED, chosen

HERE = Path(__file__).parent
# The newest Python that each installs on, what to install, and what to import.
PACKAGES = {
    "mljar": ("python3.14", "mljar-supervised==1.3.2", "supervised"),
    "autogluon": (
        "python3.13",
        "autogluon.tabular[fastai,lightgbm,catboost,xgboost]==1.6.3",
        "autogluon.tabular",
    ),
}
TURNS = {"mljar": 3, "autogluon": 1}
SMALL = ["boston", "saratoga_homes", "ames", "dc_rentals"]
LARGE = ["king_county", "seattle", "diamonds", "hourly_pay"]


@cache
def python_of(peer):
    """Each peer pins its own libraries, so it gets an environment of its own."""
    base, package, module = PACKAGES[peer]
    folder = Path(os.environ.get("REPORTGEN_PEERS", WORK), peer)
    python = folder / "bin/python"
    if not python.exists():
        subprocess.run([base, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", package], check=True, stdout=sys.stderr)
    # The first import builds caches, which no later run pays for.
    timed(python, "-c", f"import {module}")
    return python


def stored(path):
    return json.loads(path.read_text()) if path and path.exists() else {}


def run_of(peer, table):
    """The figures of one run, with the seconds of its whole process."""
    run = timed(python_of(peer), HERE / "peer.py", peer, table.path, scratch())
    line = next(line for line in run.output.splitlines() if line.startswith('{"rows"'))
    figures = json.loads(line)
    return figures | {"seconds": run.seconds - figures["probing"]}


def side_by_side(peer, table, options):
    """The table's label, which says if the peer's figures are stored ones; those; our seconds."""
    theirs = stored(getattr(options, peer)).get(table.name)
    if theirs and theirs["rows"] == len(table.frame):
        return f"{table.name} (stored)", theirs, report(table.path, repeats=options.repeats or 3)
    turns = range(options.repeats or TURNS[peer])
    runs, ours = zip(*[(run_of(peer, table), report(table.path)) for _ in turns], strict=True)
    theirs = {key: median(run[key] for run in runs) for key in runs[0]}
    file = WORK / f"{peer}.json"
    file.write_text(json.dumps(stored(file) | {table.name: theirs}, indent=1))
    return table.name, theirs, median(ours)


def speed(options):
    heading("Against the plain script", "table", "rows", "dated", "reportgen", "plain", "faster")
    for table in chosen(options, SMALL + LARGE):
        script = [sys.executable, HERE / "plain.py", table.path, scratch, "--jobs"]
        jobs = min((1, 2), key=lambda jobs: median_seconds(1, *script, jobs))
        ours, plain = by_turns(options.repeats or 3, table.path, *script, jobs)
        row(
            *(table.name, f"{len(table.frame):,}", "yes" if table.date else "no"),
            *(f"{ours:.1f} s", f"{plain:.1f} s", f"{plain / ours:.1f}"),
        )


def against(peer, title, tables, options):
    """Both times are of whole processes. The MAE is on the peer's own test rows."""
    heading(
        title,
        *("table", "rows", "MAE", "theirs", "ratio", "time", "theirs", "faster"),
        *("one row", "theirs"),
    )
    errors, speeds = [], []
    for table in tables:
        label, theirs, seconds = side_by_side(peer, table, options)
        train, test = table.split()
        pricer, items = reportgen.fit(train, target="price"), test.drop(columns="price")
        mae = abs(pricer.quote(items)["price"].to_numpy() - test["price"].to_numpy()).mean()
        errors.append(mae / theirs["mae"])
        speeds.append(theirs["seconds"] / seconds)
        row(
            *(label, f"{len(table.frame):,}", f"{mae:,.6g}", f"{theirs['mae']:,.6g}"),
            *(f"{errors[-1]:.3f}", f"{seconds:.1f} s", f"{theirs['seconds']:.1f} s"),
            *(f"{speeds[-1]:.1f}", f"{one_row_ms(pricer, items):.0f} ms"),
            f"{theirs['one_row_ms']:.0f} ms",
        )
    error, faster = f"{geometric_mean(errors):.3f}", f"{geometric_mean(speeds):.1f}"
    row("geometric mean", "", "", "", error, "", "", faster, "", "")


def mljar(options):
    usual = ["boston", "ames", "dc_rentals", "king_county", "diamonds"]
    against("mljar", "Against mljar", chosen(options, usual), options)


def accuracy(options):
    groups = {}
    for table in chosen(options, TUNING | UNTOUCHED):
        half = "the untouched half" if table.name in UNTOUCHED else "other tables"
        groups.setdefault("the tuning half" if table.name in TUNING else half, []).append(table)
    for group, tables in groups.items():
        against("autogluon", f"Against AutoGluon, on {group}", tables, options)
