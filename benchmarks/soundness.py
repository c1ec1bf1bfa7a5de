"""Whether the ranges hold over many splits, and whether the shortcuts change a conclusion."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np

import reportgen
from benchmarks.bench import TABLES, heading, row, scratch
from benchmarks.scale import write_invented
from reportgen.analysis import effort
from reportgen.processes import cores

SEEDS = 20


def covered(job):
    path, target, seed = job
    # The trials play no part in the ranges.
    settings = {"seed": seed, "trials": 2}
    interval = reportgen.analyze(path, target=target, analysis=settings, jobs=1).interval
    return [interval.coverage, *(t.coverage for t in interval.by_price + interval.by_estimate)]


def coverage(reference):
    title = f"Coverage of the 90% range, mean of {SEEDS} seeds"
    heading(title, "table", "all (aim 88-93%)", "by third of price", "by third of estimate")
    tables = TABLES | {"Munich rents": ("munich_rents.csv", "nm", None)}
    with ProcessPoolExecutor(cores(), mp_context=get_context("spawn")) as pool:
        for name, (file, target, _) in tables.items():
            jobs = [(reference / "data" / file, target, seed) for seed in range(SEEDS)]
            shares = [f"{share:.1%}" for share in np.mean(list(pool.map(covered, jobs)), axis=0)]
            row(name, shares[0], ", ".join(shares[1:4]), ", ".join(shares[4:]))


def in_full(rows, features):
    return effort.Effort(
        model_rows=rows, tree_rows=rows, search_splits=10, trial_splits=10, folds=5
    )


def sampling(reference):
    heading(
        "Default effort / every row, ten splits and five folds",
        *("table", "verdict", "typical error", "tuned depth", "its R²", "tree's wobble"),
        "same diagnoses",
    )
    cases = {name: (reference / "data" / f, t) for name, (f, t, _) in list(TABLES.items())[2:]}
    cases["Invented, 200,000 rows"] = write_invented(scratch() / "t.parquet", 200_000, 6), "price"
    for name, (path, target) in cases.items():
        pair = [reportgen.analyze(path, target=target, analysis={"trials": 4})]
        with patch("reportgen.analysis.engine.plan", in_full):
            pair.append(reportgen.analyze(path, target=target, analysis={"trials": 4}))
        figures = [
            (
                *(r.verdict, f"{r.headline.mdape:.1%}", r.tree.tuned_depth),
                *(f"{max(r.tree.complexity_curve.validation):.3f}", f"{r.steadiness.tree:.1%}"),
            )
            for r in pair
        ]
        curves = zip(*(r.tree.learning_curves for r in pair), strict=True)
        same = sum(a.diagnosis == b.diagnosis for a, b in curves)
        row(name, *(f"{a} / {b}" for a, b in zip(*figures, strict=True)), f"{same} of 4")
