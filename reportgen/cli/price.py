"""The `price` command."""

import argparse
import sys
from pathlib import Path

from reportgen.cli.options import Commands, add_pricing_options
from reportgen.cli.progress import showing_progress
from reportgen.errors import InputError, PdfUnavailableError
from reportgen.processes import cores, use_scratch
lazy from reportgen.editions import PREDICTIONS, SHEETS
lazy from reportgen.render.documents import Documents
lazy from reportgen.results.clients import LISTED
lazy from reportgen.runs import enquiry
lazy from reportgen.runs.enquiry import Answer
lazy from reportgen.runs.sheets import draw_sheets
lazy from reportgen.study import load_study


def register(commands: Commands) -> None:
    """Add the command."""
    about = "price one item, or a file of them, with a saved model"
    parser = commands.add_parser("price", help=about, description=about)
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a model file, or a study that names one")
    add("what", metavar="COLUMN=VALUE", nargs="+", help="the item's facts, or one file of clients")
    add("--json", action="store_true", help="print the clients as results.json has them")
    add("--out", metavar="DIR", type=Path, help="write predictions.csv and any sheets here")
    add("--templates", metavar="DIR", type=Path, help="your own templates; by default the model's")
    add("--quiet", action="store_true", help="show no progress")
    add_pricing_options(parser, saving=False)
    parser.set_defaults(command=_price)


def _price(options: argparse.Namespace) -> int:
    model, as_of, templates = _model(options)
    what = _what(options.what)
    folder = options.out.expanduser() if options.out else options.sheets and enquiry.new_folder()
    if folder:
        enquiry.check_destination(folder, [model, *([what] if isinstance(what, Path) else [])])
    answer = enquiry.ask(
        model,
        what,
        as_of=as_of,
        detailed=LISTED if options.json else 1,
        sheets=bool(options.sheets),
        templates=templates,
    )
    if options.json:
        text = enquiry.as_json(answer) + "\n"
    else:
        text = enquiry.in_words(answer, written=bool(folder))
    if answer.lost_templates:
        _note(
            f"the model's templates, {answer.lost_templates}, are not here, so the bundled ones "
            "are used. To name others: --templates DIR"
        )
    if unpriced := len(answer.unpriced):
        _note(
            f"{unpriced:,} of {len(answer.names):,} rows got no price: no model has their market."
        )
    drawn = _sheets(answer, quiet=options.quiet) if options.sheets else None
    if folder:
        enquiry.write(answer, folder, drawn.files if drawn else {})
    print(text, end="")
    if folder:
        sheets = list(drawn.files if drawn else ())
        paths = (folder / name for name in (PREDICTIONS, *([SHEETS] if sheets[1:] else sheets)))
        print("", *paths, sep="\n", file=sys.stderr if options.json else sys.stdout)
    if drawn and drawn.pdf_unavailable:
        raise PdfUnavailableError(drawn.pdf_unavailable)
    return 0


def _sheets(answer: Answer, *, quiet: bool) -> Documents:
    use_scratch()
    with showing_progress(quiet=quiet) as progress:
        drawn = draw_sheets(list(answer.results.values()), jobs=cores(), progress=progress)
    for notice in drawn.notices:
        _note(notice)
    return drawn


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _model(options: argparse.Namespace) -> tuple[Path, str | None, Path | None]:
    """The model file, the valuation date and the templates. A study may give all three."""
    path, templates = options.model.expanduser(), options.templates
    templates = templates and templates.expanduser()
    if templates and not templates.is_dir():
        raise InputError(f"--templates: there is no folder {templates}")
    if path.suffix.lower() != ".toml":
        return path, options.as_of, templates
    study = load_study(path)
    if study.model.file is None:
        raise InputError(
            f'{path} names no model. Add [model] with file = "{path.stem}.model", and run it.'
        )
    as_of = options.as_of or study.analysis.as_of
    return study.model.file, as_of, templates or study.report.templates


def _what(words: list[str]) -> Path | dict[str, str]:
    if len(words) == 1 and ("=" not in words[0] or Path(words[0]).is_file()):
        return Path(words[0]).expanduser()
    facts: dict[str, str] = {}
    name = ""
    for word in words:
        if "=" in word:
            name, _, value = word.partition("=")
            if name in facts:
                raise InputError(f'"{name}" is given twice.')
            facts[name] = value
        elif not facts:
            raise InputError(f'expected COLUMN=VALUE, as in area=80, not "{word}".')
        else:
            # The shell parts area=80 m² and town=New York at the space.
            facts[name] += f" {word}"
    return facts
