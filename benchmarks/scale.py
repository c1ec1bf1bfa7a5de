"""How time and memory grow with rows, columns, clients and markets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.bench import heading, report, row, scratch


def invented(rows, columns, seed=0):
    """Sales with a date, two categories, and numbers that matter less and less."""
    random = np.random.default_rng(seed)
    area, district = random.lognormal(4.6, 0.4, rows).round(1), random.integers(0, 60, rows)
    kind, days = random.integers(0, 4, rows), random.integers(0, 700, rows)
    frame = {
        "area": area,
        "district": pd.Categorical.from_codes(district, [f"Ward {n}" for n in range(60)]),
        "kind": pd.Categorical.from_codes(kind, ["flat", "terrace", "villa", "loft"]),
        "sold": np.datetime64("2025-01-01") + days,
    }
    value = 8 + np.log(area) + np.sin(district) / 4 + kind / 10 + random.normal(0, 0.1, rows)
    for n in range(columns - 5):
        trait = frame[f"trait_{n}"] = random.normal(50, 10, rows).round(n % 3)
        value += (trait - 50) / (100 * (n + 1))
    return pd.DataFrame(frame | {"price": np.exp(value).round()})


def write_invented(path, rows, columns, seed=0):
    frame = invented(rows, columns, seed)
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        pyarrow.csv.write_csv(table.set_column(3, "sold", table["sold"].cast(pa.date32())), path)
    return path


def scale(_):
    heading("Growth", "rows", "columns", "clients", "time", "against the first", "peak memory")
    first = None
    for rows, columns, clients in (
        (100_000, 21, 0),
        (1_000_000, 21, 0),
        (1_000_000, 21, 3),
        (5_000_000, 21, 0),
        (5_000, 100, 0),
        (5_000, 1_000, 0),
        (20_000, 21, 10_000),
        (20_000, 21, 100_000),
    ):
        folder, options = scratch(), []
        if clients:
            options = ["--clients", write_invented(folder / "clients.csv", clients, columns, 1)]
        table = write_invented(folder / "sales.csv", rows, columns)
        timing, _ = report(table, "price", *options, memory=True)
        table.unlink()
        first = first or timing.seconds
        row(
            *(f"{count:,}" for count in (rows, columns, clients)),
            *(f"{timing.seconds:.1f} s", f"{timing.seconds / first:.1f}"),
            f"{timing.megabytes:,.0f} MB",
        )


def markets(reference):
    path = reference / "data/king_county.csv"
    together, _ = report(path, "price", "--split-by", "zipcode")
    folder, apart, groups = scratch(), 0, pd.read_csv(path, dtype=str).groupby("zipcode")
    for code, rows in groups:
        rows.to_csv(folder / f"{code}.csv", index=False)
        apart += report(folder / f"{code}.csv", "price")[0].seconds
    heading("King County by zipcode", "markets", "one command", "one each", "share (aim 0.33)")
    row(
        len(groups),
        f"{together.seconds:.0f} s",
        f"{apart:.0f} s",
        f"{together.seconds / apart:.2f}",
    )
