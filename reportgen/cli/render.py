"""The `render` command."""

import argparse
import sys
from pathlib import Path

lazy from msgspec.structs import replace

from reportgen.cli.options import Commands, add_output_options
from reportgen.cli.progress import print_notices
from reportgen.errors import PdfUnavailableError
lazy from reportgen.api import load_results, write_edition
lazy from reportgen.editions import RESULTS, Edition
lazy from reportgen.results import Overview, Results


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
    results = load_results(options.results)
    origin = options.results if options.results.is_dir() else options.results.parent
    folder = (options.out or origin).expanduser()
    editions = [_redraw(results, origin, folder, options)]
    print(*(folder / name for name in editions[0].files), sep="\n")
    # The overview links to each market's report. Its names count only if such folders exist.
    rooms = {path.parent.name for path in origin.glob(f"*/{RESULTS}")}
    for market in results.markets if isinstance(results, Overview) else ():
        if market.folder not in rooms:
            print(f'note: {origin} has no results of market "{market.name}".', file=sys.stderr)
            continue
        room = origin / market.folder
        editions.append(_redraw(load_results(room), room, folder / market.folder, options))
        print(folder / market.folder)
    print_notices(editions)
    if editions[0].pdf_unavailable:
        raise PdfUnavailableError(editions[0].pdf_unavailable)
    return 0


def _redraw(
    results: Results | Overview, origin: Path, folder: Path, options: argparse.Namespace
) -> Edition:
    if options.templates:
        look = replace(results.presentation, templates=str(options.templates.absolute()))
        results = replace(results, presentation=look)
    return write_edition(results, folder, options.format or ("html", "pdf"), origin)
