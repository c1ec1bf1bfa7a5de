"""The whole command, and the tree study alone, against the plain script and mljar."""

import json
import re
import statistics
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import reportgen
from benchmarks.bench import TABLES, WORK, heading, report, row, scratch, timed
from reportgen.analysis.tree import depths
from reportgen.pricing import splits
from reportgen.pricing.models.tree import PriceTree
from reportgen.pricing.rows import Layout, Rows
from reportgen.pricing.workers import workers
from reportgen.processes import cores
from reportgen.study.report import Analysis


def mljar_python():
    """mljar pins its own libraries, so it gets an environment of its own."""
    python = WORK / "mljar/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "mljar"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "mljar-supervised"], check=True)
    # Its first import builds caches, which no later run pays for.
    timed(python, "-c", "import supervised")
    return python


def as_csv(path):
    """Both rivals read only commas."""
    if path.suffix == ".csv":
        return path
    copy = scratch() / "table.csv"
    pd.read_csv(path, sep="\t").to_csv(copy, index=False)
    return copy


def tree_study_seconds(path, target):
    """Curves, search and trials on the plain script's columns, rows, depths and split counts."""
    table = pd.read_csv(path)
    y = table.pop(target).astype(str).str.replace("[$,]", "", regex=True).astype(float).to_numpy()
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].astype("category").cat.codes
    x = np.asfortranarray(table.fillna(table.median()).fillna(0), dtype=np.float32)
    rows = Rows(x, y, np.arange(len(y)), Layout(tuple(table), (None,) * x.shape[1]))
    settings, ten = Analysis(), {"count": 10, "limits": (10,)}
    sizes = np.linspace(5, len(y) * 0.8 - 1, 9).astype(int)[:-1]
    start = time.perf_counter()
    with workers(cores()) as pool:
        # As in a report, the complexity curve supplies the learning curves' last size.
        complexity = depths.search(rows, settings, run=pool.map, **ten)
        curves = pool.map(partial(depths.score_sizes, rows, sizes=sizes, seed=1), complexity.splits)
        trials = pool.map(lambda n: depths.trial(rows, x[:1], settings, seed=n, **ten), range(10))
        training = rows.take(splits.shuffled(rows.groups, test_share=0.2, seed=25)[0].train)
        PriceTree(
            training, depth=depths.search(training, settings, run=pool.map, **ten).best, seed=1
        )
        list(curves), list(trials)
    return time.perf_counter() - start


def command(reference):
    mljar, scripts, ratios = mljar_python(), reference / "baseline", []
    report(reference / "data/boston_489.csv", "MEDV")
    heading(
        "Against the plain script and mljar",
        *("table", "reportgen", "plain", "faster (aim)", "mljar", "faster (aim 3)"),
        *("MAE", "mljar's MAE", "ratio", "tree study", "plain's", "faster (aim 7)"),
    )
    for name, (file, target, aim) in TABLES.items():
        path = reference / "data" / file
        runs = [report(path, target) for _ in range(3)]
        ours = statistics.median(timing.seconds for timing, _ in runs)
        results, table = reportgen.load_results(runs[0][1]), as_csv(path)
        mae = next(model.mae for model in results.models if model.id == results.recommended)
        script = [sys.executable, scripts / "plain_report.py", table, target]
        plains = [timed(*script, scratch(), "--jobs", jobs) for jobs in (1, 2)]
        plain = min(timing.seconds for timing in plains)
        phases = [json.loads(timing.output.splitlines()[-1])["seconds"] for timing in plains]
        plain_trees = min(seconds["tree study"] for seconds in phases)
        trees = tree_study_seconds(table, target)
        peer = timed(mljar, scripts / "peer_report.py", "mljar", table, target, scratch())
        peer_mae = float(re.search(r"held-out MAE (\S+)", peer.output)[1])
        ratios.append(mae / peer_mae)
        row(
            *(name, f"{ours:.1f} s", f"{plain:.1f} s", f"{plain / ours:.1f} ({aim})"),
            *(f"{peer.seconds:.1f} s", f"{peer.seconds / ours:.1f}"),
            *(f"{mae:,.5g}", f"{peer_mae:,.5g}", f"{ratios[-1]:.3f}"),
            *(f"{trees:.2f} s", f"{plain_trees:.1f} s", f"{plain_trees / trees:.1f}"),
        )
    print(f"\nGeometric mean of the MAE ratios: {statistics.geometric_mean(ratios):.3f} (aim 0.92)")
