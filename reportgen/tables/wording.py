"""Fill the templates of `inspect` and `init` with what reading found."""

import json
import re
from datetime import date, timedelta
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from reportgen.results.data import DataSummary, Target
from reportgen.study.data import Data
from reportgen.tables.reading import Markets
from reportgen.tables.table import Table
from reportgen.terminal import aligned

# The options that a study file must repeat to read the table the same way.
_KEPT_KEYS = (
    "query",
    "sheet",
    "encoding",
    "decimal",
    "date_order",
    "date",
    "estimates",
    "split_by",
)


def inspection(table: Table, data: DataSummary, target: Target, markets: Markets | None) -> str:
    """How the table was read, as text for a terminal."""
    return _render("inspect.txt.j2", table=table, data=data, target=target, markets=markets)


def study_file(table: Table, data: Data, path: Path) -> str:
    """A commented study, to be saved as `path` in the current folder. It holds no password."""
    source, had_password = _nearby(Path(data.source)), 0
    if "://" in data.source:
        source, had_password = re.subn(r"(?<=://)([^:/@]*):[^@]*(?=@)", r"\1", data.source)
    return _render(
        "study.toml.j2",
        table=table,
        data=data,
        path=path,
        source=source,
        had_password=had_password,
        clients=_nearby(data.clients) if data.clients else None,
        kept={key: value for key in _KEPT_KEYS if (value := getattr(data, key)) is not None},
    )


def _nearby(path: Path) -> str:
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _render(name: str, **facts: object) -> str:
    templates = Environment(
        loader=PackageLoader("reportgen.templates", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"number": _number, "day": _day, "aligned": aligned, "toml": _toml}
    return templates.get_template(name).render(facts)


def _number(value: float) -> str:
    if abs(value) >= 1e15 or 0 < abs(value) < 1:
        return f"{value:.4g}"
    return f"{value:,.2f}".rstrip("0").removesuffix(".")


def _day(days: float) -> str:
    return (date(1970, 1, 1) + timedelta(days=days)).isoformat()


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
