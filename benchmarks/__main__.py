"""python -m benchmarks REFERENCE [PART...]: print the tables of docs/performance.md."""

import argparse
import compileall
from pathlib import Path

import reportgen
from benchmarks import bench, commands, rivals, scale, soundness

PARTS = {
    "rivals": rivals.command,
    "coverage": soundness.coverage,
    "sampling": soundness.sampling,
    "scale": scale.scale,
    "markets": scale.markets,
    "startup": commands.startup,
    "commands": commands.commands,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("reference", type=Path, help="a folder with data/ and baseline/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    compileall.compile_dir(Path(reportgen.__file__).parent, quiet=1)
    try:
        for part in options.parts or PARTS:
            PARTS[part](options.reference.absolute())
    finally:
        bench.clean()
