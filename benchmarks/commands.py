"""Start-up, the other commands, and each file format."""

import sqlite3
import sys
from contextlib import closing
from functools import partial

from benchmarks.bench import REPORTGEN, heading, median_seconds, row, scratch, timed
from benchmarks.scale import invented, write_csv

STUDY = """
[data]
source = "sales.csv"
[email]
from = "reports@example.com"
to = ["owner@example.com"]
[smtp]
host = "127.0.0.1"
security = "none"
[schedule]
cron = "0 0 29 2 *"
"""


def study_of(rows):
    folder = scratch()
    write_csv(invented(rows, 21), folder / "sales.csv")
    (folder / "study.toml").write_text(STUDY)
    timed(*REPORTGEN, "run", folder / "study.toml")
    return folder / "study.toml"


def startup(options):
    median = partial(median_seconds, options.repeats or 7)
    study, imports = study_of(500), median(sys.executable, "-c", "import pandas, sklearn")
    heading(
        f"Against importing pandas and scikit-learn, {imports:.2f} s", "command", "time", "share"
    )
    for name, arguments in {
        "`--help`": ["--help"],
        "idle `schedule tick`": ["schedule", "tick", study],
        "`history`": ["history", study],
    }.items():
        seconds = median(*REPORTGEN, *arguments)
        row(name, f"{seconds:.3f} s", f"{seconds / imports:.1%}")


def times_for(rows):
    study = study_of(rows)
    folder, frame = study.parent, invented(rows, 21)
    frame.to_parquet(folder / "sales.parquet")
    frame.to_csv(
        folder / "sales.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1}
    )
    frame.to_json(folder / "sales.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_excel(folder / "sales.xlsx", index=False)
    with closing(sqlite3.connect(folder / "sales.db")) as database:
        frame.to_sql("sales", database, index=False)
    latest = folder / "output/study/latest/results.json"
    database = [f"sqlite:///{folder / 'sales.db'}", "--query", "SELECT * FROM sales"]
    return {
        "`render`": timed(*REPORTGEN, "render", latest, "--out", scratch()),
        "`send --dry-run`": timed(*REPORTGEN, "send", study, "--dry-run"),
        **{
            f"`inspect`, {kind}": timed(*REPORTGEN, "inspect", folder / f"sales.{kind}")
            for kind in ("csv", "csv.gz", "parquet", "jsonl", "xlsx")
        },
        "`inspect`, SQLite": timed(*REPORTGEN, "inspect", *database),
    }


def commands(options):
    sizes = [min(rows, options.rows or rows) for rows in (1_000, 50_000)]
    small, large = map(times_for, sizes)
    heading("Other commands, 21 columns", "command", *(f"{rows:,} rows" for rows in sizes))
    for name, timing in small.items():
        row(name, f"{timing.seconds:.1f} s", f"{large[name].seconds:.1f} s")
