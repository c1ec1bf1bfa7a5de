"""The command line: argument parsing and printing only.

Each command's module has `register(commands)` and imports nothing heavy until it runs.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from reportgen.errors import ReportgenError
from reportgen.processes import few_collections, no_idle_threads
from reportgen.version import VERSION

MODULES = ("run", "price", "inspect", "render", "send", "schedule", "history")


def run() -> NoReturn:
    """The `reportgen` command: `main`, without the time that Python spends on its own heap."""
    no_idle_threads()
    with few_collections():
        status = main()
        # Spares the exit one more search of every object.
        gc.freeze()
    raise SystemExit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="reportgen",
        description="Turn a table of prices into a narrative HTML and PDF report.",
        epilog="Start with: reportgen demo",
    )
    parser.add_argument("--version", action="version", version=f"reportgen {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in MODULES:
        import_module(f"reportgen.cli.{name}").register(commands)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected on Windows, the output has an encoding that lacks signs such as ₹.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parser.parse_args(arguments)
    try:
        return int(options.command(options))
    except ReportgenError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        # The reader left, as `head` does. Keep the flush at exit from failing as well.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        return 130
