"""The `render` command."""

import argparse
import sys
from pathlib import Path

from reportgen.cli.options import Commands, add_output_options
from reportgen.errors import PdfUnavailableError


def register(commands: Commands) -> None:
    """Add the command."""
    about = "draw a report again from its results.json, without the data"
    parser = commands.add_parser("render", help=about, description=about)
    parser.add_argument("results", metavar="RESULTS", type=Path, help="a results.json")
    parser.add_argument(
        "--templates", metavar="DIR", type=Path, help="use this folder of your own templates"
    )
    add_output_options(parser)
    parser.set_defaults(command=_render)


def _render(options: argparse.Namespace) -> int:
    from msgspec.structs import replace

    from reportgen.api import load_results, write_edition

    results = load_results(options.results)
    if options.templates:
        look = replace(results.presentation, templates=str(options.templates.absolute()))
        results = replace(results, presentation=look)
    folder = options.out or (
        options.results if options.results.is_dir() else options.results.parent
    )
    edition = write_edition(results, folder.expanduser(), options.format or ("html", "pdf"))
    for notice in edition.notices:
        print(f"note: {notice}", file=sys.stderr)
    for name in edition.files:
        print(folder / name)
    if edition.pdf_unavailable:
        raise PdfUnavailableError(edition.pdf_unavailable)
    return 0
