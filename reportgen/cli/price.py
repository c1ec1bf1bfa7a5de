"""The `price` command."""

import argparse
import sys
from pathlib import Path

from reportgen.cli.options import Commands, add_pricing_options
from reportgen.errors import InputError


def register(commands: Commands) -> None:
    """Add the command."""
    about = "price one item, or a file of them, with a saved model"
    parser = commands.add_parser("price", help=about, description=about)
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a model file, or a study that names one")
    add("what", metavar="COLUMN=VALUE", nargs="+", help="the item's facts, or one file of clients")
    add("--json", action="store_true", help="print the clients as results.json has them")
    add("--out", metavar="DIR", type=Path, help="write predictions.csv and any sheets here")
    add_pricing_options(parser, saving=False)
    parser.set_defaults(command=_price)


def _price(options: argparse.Namespace) -> int:
    import msgspec

    from reportgen.results.clients import LISTED
    from reportgen.runs import enquiry

    model, as_of = _model(options)
    what = _what(options.what)
    everyone = options.sheets or options.json
    answer = enquiry.ask(model, what, as_of=as_of, detailed=sys.maxsize if everyone else 1)
    if options.json:
        print(msgspec.json.format(msgspec.json.encode(answer.records)).decode())
    else:
        print(enquiry.in_words(answer, written=bool(options.out), most=LISTED), end="")
    if options.out:
        inputs = [model, *([what] if isinstance(what, Path) else [])]
        paths = enquiry.write(answer, options.out.expanduser(), inputs)
        print(*paths, sep="\n", file=sys.stderr if options.json else sys.stdout)
    return 0


def _model(options: argparse.Namespace) -> tuple[Path, str | None]:
    path = options.model.expanduser()
    if path.suffix.lower() != ".toml":
        return path, options.as_of
    from reportgen.study import load_study

    study = load_study(path)
    if study.model.file is None:
        raise InputError(
            f'{path} names no model. Add [model] with file = "{path.stem}.model", and run it.'
        )
    return study.model.file, options.as_of or study.analysis.as_of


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
