"""Measure reportgen, and print the figures as Markdown tables.

The folder REPORTGEN_TABLES may hold the tables that no package has (see tables.py). The folder
REPORTGEN_PEERS may hold the environments mljar/ and autogluon/; otherwise they are installed
under benchmarks/.work when first needed, which takes several GB.
"""

import argparse
import compileall
import traceback
from pathlib import Path

import reportgen
from benchmarks import bench, commands, features, later, peers, quality, scale, tables

PARTS = {
    "speed": peers.speed,
    "mljar": peers.mljar,
    "api": features.api,
    "accuracy": peers.accuracy,
    "later": later.later,
    "further": later.further,
    "index": later.index,
    "unknowns": quality.unknowns,
    "largest": quality.largest,
    "comparables": quality.comparables,
    "coverage": quality.coverage,
    "scale": scale.scale,
    "features": features.features,
    "markets": features.markets,
    "startup": commands.startup,
    "commands": commands.commands,
}


def table_names(text):
    halves = {"tuning": tables.TUNING, "untouched": tables.UNTOUCHED}
    names = [name for word in text.split(",") for name in halves.get(word, [word])]
    for name in names:
        if name not in tables.SOURCES and not Path(name).is_file():
            known = ", ".join([*halves, *tables.SOURCES])
            raise argparse.ArgumentTypeError(f"{name} is no file, and none of {known}")
    return names


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    add(
        "--tables",
        type=table_names,
        metavar="A,B",
        help="names, tuning, untouched, or CSV files with the column price and perhaps date",
    )
    add("--repeats", type=int, metavar="N", help="runs of a timing, seeds, or patterns of blanks")
    add("--rows", type=int, metavar="N", help="cut every table to N rows, for a quick trial")
    add("--cuts", metavar="YYYY-MM,...", help="where `later` cuts a dated table")
    for peer in peers.PACKAGES:
        add(f"--{peer}", type=Path, metavar="JSON", help=f"reuse figures, as in .work/{peer}.json")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    compileall.compile_dir(Path(reportgen.__file__).parent, quiet=1)
    failed = []
    for part in options.parts or PARTS:
        try:
            PARTS[part](options)
        except Exception:
            traceback.print_exc()
            failed.append(part)
        finally:
            bench.clean()
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
