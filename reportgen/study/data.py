"""The `[data]` table: where the rows come from and how to read them."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from reportgen.study.secrets import WithPassword


def split_pattern(source: str) -> tuple[Path, str]:
    """The folder that a pattern starts in, and the rest. A path that exists is no pattern."""
    path = Path(source)
    if "://" in source or os.path.lexists(path):
        return path, ""
    for folder in reversed(path.parents):
        step = folder / path.relative_to(folder).parts[0]
        if re.search(r"[*?[]", step.name) and not os.path.lexists(step):
            return folder, path.relative_to(folder).as_posix()
    return path, ""


def unreadable(path: Path, error: OSError) -> str:
    """Why a file could not be read, with the slip in its path if there is a likely one."""
    message = f"cannot read {path}: {error.strerror}"
    if isinstance(error, FileNotFoundError) and os.sep == "/" and "\\" in str(path):
        return f"{message}. The path has backslashes, which only Windows reads: write / instead."
    if isinstance(error, FileNotFoundError) and path.name.endswith(("“", "”", "’")):
        return f'{message}. The path has curly ("smart") quotes: type straight ones.'
    return message


class Data(WithPassword, frozen=True, kw_only=True):
    """The table to study. The password, if any, is the database's."""

    source: str
    query: str | None = None
    target: str | None = None
    features: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    clients: Path | None = None
    estimates: str | None = None
    split_by: str | None = None
    date: str | None = None
    identify: tuple[str, ...] = ()
    currency: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    nominal_share: Annotated[float, Meta(ge=0, lt=1)] = 0.01
    # The rest of a list given as `source`. Not a key of the file.
    other_sources: tuple[str, ...] = ()

    @property
    def sources(self) -> tuple[str, ...]:
        """Every file, folder or pattern that the table is read from, or its URL."""
        return (self.source, *self.other_sources)

    @property
    def name(self) -> str:
        """The stem of the table's file. For several, the start of their names, or their folder."""
        path, pattern = split_pattern(self.source)
        if not pattern and not self.other_sources:
            return (path.resolve().name or "table") if path.is_dir() else path.stem
        stems = [re.split(r"[*?[]", Path(source).stem)[0] for source in self.sources]
        shared = "".join(_shared_start(stems))
        # "sales_jan" and "sales_jun" share "sales_j", and "sales-2023" and "sales-2024" a "202".
        if pattern or len(set(stems)) == 1:
            shared += " "
        shared = re.sub(r"(?<=[\W_])[^\W_]*$|\d+$", "", shared).strip(" ._-(")
        if re.search(r"[^\W\d_]{2}", shared):
            return shared
        folders = [split_pattern(source) for source in self.sources]
        common = _shared_start([(p if rest else p.parent).parts for p, rest in folders])
        return Path(*common).name or "table"

    def __post_init__(self) -> None:
        super().__post_init__()
        scheme, is_url, address = self.source.partition("://")
        if not is_url or scheme.lower().startswith("sqlite"):
            return
        # The URL's last part names the study and its folder, so it must hold no password.
        if "password=" in address.lower():
            raise ValueError("give the password through password_env, not as a URL parameter")
        if "/" not in address.rpartition("@")[2].rstrip("/"):
            raise ValueError("source must name the database, as in postgresql://user@host/sales")


def _shared_start(rows: Sequence[Sequence[str]]) -> list[str]:
    steps = takewhile(lambda step: len(set(step)) == 1, zip(*rows, strict=False))
    return [step[0] for step in steps]
