"""The `history` command."""

import argparse
from collections.abc import Iterator
from datetime import UTC, tzinfo
from pathlib import Path

lazy import msgspec

from reportgen.cli.options import Commands
lazy from reportgen.errors import InputError
lazy from reportgen.ledger.history import Entry, read_history
lazy from reportgen.study import load_study

ROW = "{:>4}  {:<22}  {:<22}  {:<11}  {:>8}"
INDENT = " " * 6


def register(commands: Commands) -> None:
    """Add the command."""
    about = "list a study's past runs and deliveries"
    parser = commands.add_parser("history", help=about, description=about)
    parser.add_argument("study", metavar="STUDY", type=Path, help="a study file")
    parser.add_argument("--json", action="store_true", help="print a JSON list, oldest run first")
    parser.set_defaults(command=_history)


def _history(options: argparse.Namespace) -> int:
    study = load_study(options.study)
    if study.file is None:
        raise InputError("only the runs of a study file (.toml) are recorded.")
    entries = read_history(study.home)
    if options.json:
        print(msgspec.json.format(msgspec.json.encode(entries)).decode())
    elif not entries:
        print(f"{options.study} has not run yet.")
    else:
        zone = study.schedule.zone if study.schedule else UTC
        print(ROW.format("run", "started", "slot", "outcome", "duration"))
        print("\n".join(line for entry in entries for line in _lines(entry, zone)))
    return 0


def _lines(entry: Entry, zone: tzinfo) -> Iterator[str]:
    started, slot = (
        f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}" if time else "by hand"
        for time in (entry.started, entry.slot)
    )
    duration = "" if entry.seconds is None else f"{entry.seconds:.1f} s"
    yield ROW.format(entry.run, started, slot, entry.outcome, duration).rstrip()
    for line in (entry.error or "").splitlines():
        yield INDENT + line
    if entry.folder:
        names = [name for name in entry.files if "/" not in name]
        if markets := {name.partition("/")[0] for name in entry.files if "/" in name}:
            names.append(f"{len(markets)} market folder{'s' * (len(markets) > 1)}")
        if entry.sheets:
            names.append(f"{entry.sheets:,} sheet{'s' * (entry.sheets > 1)}")
        yield f"{INDENT}{entry.folder}: {'deleted' if entry.deleted else ', '.join(names)}"
    for delivery in entry.deliveries:
        about = "alert" if delivery.kind == "alert" else delivery.market
        line = f"{INDENT}{delivery.outcome:<8}  {delivery.address}" + f" ({about})" * bool(about)
        yield line if delivery.outcome == "sent" else f"{line}: {delivery.detail}"
