"""The `inspect` and `init` commands."""

import argparse
import json
import re
import sys
from pathlib import Path

lazy import msgspec

from reportgen.cli.options import Commands, add_data_options, study_from
from reportgen.errors import InputError
lazy from reportgen.analysis.describe.statistics import describe_data, describe_target
lazy from reportgen.tables import read_markets, read_table
lazy from reportgen.tables.wording import inspection, study_file


def register(commands: Commands) -> None:
    """Add the commands."""
    about = "show how a table is read, without fitting a model"
    inspect = commands.add_parser("inspect", help=about, description=about)
    inspect.add_argument(
        "source", metavar="SOURCE", nargs="+", help="a table or its parts, or a study's .toml file"
    )
    inspect.add_argument("--json", action="store_true", help="print the figures as JSON")
    inspect.set_defaults(command=_inspect)
    add_data_options(inspect)

    about = "write a study file for a table into the current folder"
    init = commands.add_parser("init", help=about, description=about)
    init.add_argument(
        "source", metavar="TABLE", nargs="+", help="a table or its parts, or a database URL"
    )
    init.set_defaults(command=_init)
    add_data_options(init)


def _inspect(options: argparse.Namespace) -> int:
    study = study_from(options, *options.source)
    markets = read_markets(study) if study.data.split_by else None
    table = markets.whole if markets else read_table(study)
    data, target = describe_data(table), describe_target(table)
    if options.json:
        figures = msgspec.json.encode({"data": data, "target": target})
        sys.stdout.buffer.write(msgspec.json.format(figures) + b"\n")
        return 0
    print(inspection(table, data, target, markets), end="")
    return 0


def _init(options: argparse.Namespace) -> int:
    if options.source[0].lower().endswith(".toml"):
        raise InputError(f"{options.source[0]} is a study already. Give init a table.")
    study = study_from(options, *options.source)
    table = read_table(study)
    name = table.source.name if "://" in study.data.source else study.name
    # "sales.csv.gz" and a database "sales.db" both make sales.toml.
    wrapped = "://" in study.data.source or study.data.source.endswith(".gz")
    path = Path(f"{Path(name).stem if wrapped else name}.toml")
    text = study_file(table, study.data, path)
    if study.data.other_sources:
        parts = json.dumps([Path(part).as_posix() for part in options.source], ensure_ascii=False)
        text = re.sub(r"(?m)^source = .*$", lambda _: f"source = {parts}", text, count=1)
    try:
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already, and is left as it is.") from None
    print(path)
    return 0
