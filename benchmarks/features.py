"""The time of each way to use reportgen, against one report."""

import sys

import reportgen
from benchmarks.bench import (
    REPORTGEN,
    by_turns,
    heading,
    median_seconds,
    one_row_ms,
    report,
    row,
    scratch,
    stopwatch,
)
from benchmarks.tables import chosen

API = """
import sys, pandas, reportgen
results = reportgen.analyze(pandas.read_csv(sys.argv[1]), target="price")
reportgen.write_report(results, sys.argv[2])
"""
MARKETS = {"seattle": "area", "king_county": "zipcode"}


def api(options):
    heading("The Python API against the command", "table", "rows", "command", "API", "ratio")
    repeats = options.repeats or 3
    for table in chosen(options, ["gm_cars", "saratoga_homes", "seattle"]):
        program = [sys.executable, "-c", API, table.path, scratch]
        command, python = by_turns(repeats, table.path, *program)
        row(
            *(table.name, f"{len(table.frame):,}", f"{command:.1f} s", f"{python:.1f} s"),
            f"{python / command:.2f}",
        )


def steps(table, options):
    """Each step's name and seconds. The commands count their imports; the Python calls do not."""
    folder, repeats = scratch(), options.repeats or 3
    model, clients = folder / "sales.model", folder / "clients.csv"
    train, test = table.split()
    items = test.drop(columns="price")
    seconds, pricer = stopwatch(reportgen.fit, train, target="price")
    yield "`fit`", seconds
    yield "`save`", stopwatch(pricer.save, model)[0]
    yield "`load_pricer`", stopwatch(reportgen.load_pricer, model)[0]
    yield "`quote`, one row", one_row_ms(pricer, items) / 1000
    many = items.sample(options.rows or 100_000, replace=True, random_state=0, ignore_index=True)
    yield f"`quote`, {len(many):,} rows", stopwatch(pricer.quote, many)[0]
    price = [*REPORTGEN, "price", model]
    facts = [f"{name}={value}" for name, value in items.iloc[0].dropna().items()]
    yield "`price`, one item", median_seconds(repeats, *price, *facts)
    yield "`price`, one item from five facts", median_seconds(repeats, *price, *facts[:5])
    some = items.head(100)
    some.to_csv(clients, index=False)
    yield f"`price`, {len(some)} rows", median_seconds(repeats, *price, clients, "--out", scratch)
    run = [*REPORTGEN, "run", table.path, "--target", "price", "--clients"]
    for name, command in (("price", price), ("run", run)):
        out = scratch()
        seconds = median_seconds(1, *command, clients, "--sheets", "--out", out)
        yield f"`{name} --sheets`, {len(list(out.glob('sheets/*.pdf')))} sheets", seconds


def features(options):
    for table in chosen(options, ["saratoga_homes", "seattle"]):
        whole = report(table.path, repeats=options.repeats or 3)
        title = f"{table.name}, {len(table.frame):,} rows, whose report takes {whole:.1f} s"
        heading(title, "step", "time", "in reports")
        for step, seconds in steps(table, options):
            row(step, f"{seconds:.3g} s", f"{seconds / whole:.2g}")


def markets(options):
    heading("A report for each market", "table", "markets", "one command", "one each", "share")
    for table in (table for table in chosen(options, ["seattle"]) if table.name in MARKETS):
        # A market of a few rows gets no report, and alone it would be refused.
        column = MARKETS[table.name]
        frame = table.frame.groupby(column).filter(lambda rows: len(rows) >= 50)
        file, apart = scratch() / "sales.csv", []
        frame.to_csv(file, index=False)
        together = report(file, "--split-by", column)
        for _, rows in frame.groupby(column):
            rows.to_csv(file, index=False)
            apart.append(report(file))
        row(
            *(f"{table.name} by {column}", len(apart), f"{together:.0f} s"),
            *(f"{sum(apart):.0f} s", f"{together / sum(apart):.2f}"),
        )
