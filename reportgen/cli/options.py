"""Options that several commands share, and the study that they describe."""

import argparse
from pathlib import Path
lazy import csv

lazy from reportgen.study import Study, load_study
lazy from reportgen.study.data import Data

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def comma_list(text: str) -> list[str]:
    """Split `A,B`. A name that holds a comma goes in double quotes, as in a CSV file."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True)) if name]


def positive(text: str) -> int:
    """Parse a whole number from 1 up."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def _absolute(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _year(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def add_pricing_options(parser: argparse.ArgumentParser, *, saving: bool) -> None:
    """Add the options of the commands that price clients."""
    add = parser.add_argument_group("pricing").add_argument
    add("--as-of", metavar="DATE", help='the valuation date, or "today"; by default the latest')
    add("--sheets", action="store_const", const=True, help="also write a PDF for each client")
    if saving:
        add("--save-model", metavar="FILE", type=_absolute, help="keep the model, for: price")


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that override the study's `[data]` table, each under its key's name."""
    add = parser.add_argument_group("reading the table").add_argument
    add("--target", metavar="COLUMN", help="the price column")
    add("--clients", metavar="FILE", type=_absolute, help="rows to price")
    add("--features", metavar="A,B", type=comma_list, help="use only these columns")
    add("--exclude", metavar="A,B", type=comma_list, help="leave these columns out")
    add("--estimates", metavar="COLUMN", help="an existing valuation to audit")
    add("--split-by", metavar="COLUMN", help="write one report for each value")
    add("--date", metavar="COLUMN", help="when each price was set; by default found by its name")
    add("--collected", metavar="WHEN", type=_year, help="the year or date of an undated table")
    add("--identify", metavar="A,B", type=comma_list, help="columns that name the comparables")
    add("--currency", metavar="CODE", help="such as USD; by default taken from the cells")
    add("--decimal", choices=[".", ","], metavar="MARK", help='the decimal mark: "." or ","')
    add("--date-order", choices=["dmy", "mdy"], help="day or month first, where no date tells")
    add("--encoding", metavar="NAME", help="the text encoding; by default detected")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--query", metavar="SQL", help="the rows to read, where the source is a database URL")


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of every command that writes a report."""
    add = parser.add_argument_group("output").add_argument
    add("--out", metavar="DIR", type=Path, help="write the files directly into this folder")
    add("--format", metavar="html,pdf", type=comma_list, help="what to write; by default both")
    add("--quiet", action="store_true", help="show no progress")


def study_from(options: argparse.Namespace, source: str | Path, *parts: str) -> Study:
    """Load a study file or a table's default study, with the given options on top."""
    given = vars(options)
    data = {key: given.get(key) for key in Data.__struct_fields__ if key != "source"}
    overrides = {
        "data": data,
        "context": {"collected": given.get("collected")},
        "analysis": {"as_of": given.get("as_of")},
        "report": {"formats": given.get("format"), "sheets": given.get("sheets")},
        "model": {"file": given.get("save_model")},
    }
    if parts:
        data["source"] = [source, *parts]
    return load_study(source, overrides)
