"""Column names: tidied, made unique, and matched regardless of case and spacing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from reportgen.errors import InputError, did_you_mean
from reportgen.tables.characters import mended

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+")
NAMES_LISTED = 12


def tidy(text: str) -> str:
    """Text on one line, with single spaces, composed accents and no control characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=16_384)
def fold(name: str) -> str:
    """What stays of a name when case and spacing do not count."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", tidy(mended(name))).casefold())


@lru_cache(maxsize=16_384)
def words(name: str) -> str:
    """A name as lower-case words without Latin accents: "yrBuilt_é" is "yr built e"."""
    plain = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", name))
    return " ".join(_WORD_BREAK.sub(" ", unicodedata.normalize("NFC", plain)).casefold().split())


def unique_names(header: Iterable[str]) -> list[str]:
    """Name blank headers by their position, and number the later of two alike."""
    given = [tidy(mended(cell)) for cell in header]
    names: dict[str, None] = {}
    taken = set(given)
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"Column {position}"
        copy = 1
        while name in names or (name != cell and name in taken):
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)


def match_columns(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that `wanted` may mean, under the strictest comparison that finds any."""
    if wanted in names:
        return [wanted]
    for key in (fold, lambda name: words(name).replace(" ", "")):
        sought = key(wanted)
        if found := [name for name in names if sought and key(name) == sought]:
            return found
    return []


def find_column(wanted: str, names: Sequence[str], *, source: str, option: str) -> str:
    """The table's own spelling of the column that `option` names."""
    found = match_columns(wanted, names)
    if len(found) > 1:
        raise InputError(
            f'"{wanted}" could mean {listed(found)} in {source}. Spell it exactly in {option}.'
        )
    if not found:
        hint = did_you_mean(wanted, names) or f" Its columns are {listed(names)}."
        raise InputError(f'{source} has no column "{wanted}", which {option} names.{hint}')
    return found[0]


def quoted(text: str) -> str:
    """A cell or a name as a message shows it."""
    text = tidy(text)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted."""
    more = f" and {len(names) - NAMES_LISTED:,} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(map(quoted, names[:NAMES_LISTED])) + more
