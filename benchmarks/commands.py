"""The other commands, each file format, and the Python API."""

import sqlite3
import statistics
import sys
from contextlib import closing

from benchmarks.bench import REPORTGEN, heading, report, row, scratch, timed
from benchmarks.scale import invented, write_invented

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
API = """
import sys, pandas, reportgen
reportgen.write_report(reportgen.analyze(pandas.read_csv(sys.argv[1])), sys.argv[2])
"""


def study_of(rows):
    folder = scratch()
    write_invented(folder / "sales.csv", rows, 21)
    (folder / "study.toml").write_text(STUDY)
    timed(*REPORTGEN, "run", folder / "study.toml")
    return folder / "study.toml"


def startup(_):
    def median(*command):
        return statistics.median(timed(*command).seconds for _ in range(7))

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
    folder, table, frame = study.parent, study.parent / "sales.csv", invented(rows, 21)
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
        "`run`": report(table, "price")[0],
        "Python: `analyze`, `write_report`": timed(sys.executable, "-c", API, table, scratch()),
        "`render`": timed(*REPORTGEN, "render", latest, "--out", scratch()),
        "`send --dry-run`": timed(*REPORTGEN, "send", study, "--dry-run"),
        **{
            f"`inspect`, {kind}": timed(*REPORTGEN, "inspect", folder / f"sales.{kind}")
            for kind in ("csv", "csv.gz", "parquet", "jsonl", "xlsx")
        },
        "`inspect`, SQLite": timed(*REPORTGEN, "inspect", *database),
    }


def commands(_):
    small, large = times_for(1_000), times_for(50_000)
    heading("Other commands, 21 columns", "command", "1,000 rows", "50,000 rows")
    for name, timing in small.items():
        row(name, f"{timing.seconds:.1f} s", f"{large[name].seconds:.1f} s")
