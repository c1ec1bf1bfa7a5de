"""How time and memory grow with rows, columns, files and clients."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.bench import REPORTGEN, heading, row, scratch, timed

WORDS = np.array(
    [
        ["tired", "plain", "quiet", "bright", "spacious", "renovated"],
        ["corner", "family", "period", "modern", "garden", "riverside"],
        ["with cellar", "with parking", "with balcony", "with terrace", "with pool", "with views"],
    ],
    dtype=object,
)
# Rows, columns, files and clients.
CASES = (
    (100_000, 21, 1, 0),
    (1_000_000, 21, 1, 0),
    (100_000, 21, 200, 0),
    (5_000, 100, 1, 0),
    (5_000, 1_000, 1, 0),
    (20_000, 21, 1, 0),
    (20_000, 21, 1, 100_000),
)


def invented(rows, columns, seed=0):
    """Sales in a rising market, with a title, two categories and numbers that matter ever less."""
    random = np.random.default_rng(seed)
    area, district = random.lognormal(4.6, 0.4, rows).round(1), random.integers(0, 60, rows)
    kind, days = random.integers(0, 4, rows), np.sort(random.integers(0, 1400, rows))
    words = random.integers(0, 6, (3, rows))
    state, style, extra = np.take_along_axis(WORDS, words, axis=1)
    # The walk makes most titles differ, as real ones do.
    walk = random.integers(5, 5000, rows).astype(str).astype(object)
    frame = {
        "area": area,
        "district": pd.Categorical.from_codes(district, [f"Ward {n}" for n in range(60)]),
        "kind": pd.Categorical.from_codes(kind, ["flat", "terrace", "villa", "loft"]),
        "sold": np.datetime64("2022-01-01") + days.astype("m8[D]"),
        "title": state + " " + style + " home " + extra + ", " + walk + " m from the shops",
    }
    value = 8 + np.log(area) + np.sin(district) / 4 + kind / 10 + random.normal(0, 0.1, rows)
    value += days / 7000 + words.sum(axis=0) / 50
    for n in range(columns - 6):
        trait = frame[f"trait_{n}"] = random.normal(50, 10, rows).round(n % 3)
        value += (trait - 50) / (100 * (n + 1))
    return pd.DataFrame(frame | {"price": np.exp(value).round()})


def write_csv(frame, path):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    pyarrow.csv.write_csv(table.set_column(3, "sold", table["sold"].cast(pa.date32())), path)
    return path


def scale(options):
    heading(
        "Growth, on invented sales with dates and titles",
        *("rows", "columns", "files", "clients", "time", "against the first", "peak memory"),
    )
    first = None
    for rows, columns, files, clients in CASES:
        rows, clients = (min(count, options.rows or count) for count in (rows, clients))
        folder, frame = scratch(), invented(rows, columns)
        parts = np.array_split(np.arange(rows), files)
        arguments = [write_csv(frame.iloc[p], folder / f"{n}.csv") for n, p in enumerate(parts)]
        if clients:
            items = invented(clients, columns, seed=1).drop(columns="price")
            arguments += ["--clients", write_csv(items, folder / "clients.csv")]
        arguments += ["--target", "price", "--out", scratch()]
        timing = timed(*REPORTGEN, "run", *arguments, memory=True)
        first = first or timing.seconds
        row(
            *(f"{count:,}" for count in (rows, columns, files, clients)),
            *(f"{timing.seconds:.1f} s", f"{timing.seconds / first:.1f}"),
            f"{timing.megabytes:,.0f} MB",
        )
