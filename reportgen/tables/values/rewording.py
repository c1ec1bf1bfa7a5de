"""Features that are numbers once reworded: rooms, floors, and amounts whose unit stands apart."""

import re
from collections import Counter
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.tables import headings
from reportgen.tables.cells import Cells, by_row, from_text, matches
from reportgen.tables.names import words
from reportgen.tables.values.affixes import read_affix
from reportgen.tables.values.vocabulary import UNITS

# A column with more different cells than this counts neither rooms nor floors.
MOST_SPELLINGS = 2000
# The part of the filled cells that must come out as numbers, or as known units.
MOST = 0.9

_ROOMS = {
    r"(studio|bedsit)( flat| apartment)?|1 ?rk|estudio|monolocale|студия": "0",
    r"(\d+) ?(\+|or more)? ?(bed(room)?s?|bd|br|bhk|bath(room)?s?|rooms?)?\+?": r"\1",
}
_OF = r"( ?(/|of|out of|von|из) ?\d+)?"
_FLOORS = {
    rf"(lower ground( floor)?|basement|ug|souterrain){_OF}": "-1",
    rf"(gf?|ground( floor)?|eg|erdgeschoss|rdc|rez-de-chaussée|bajo|terra|parter){_OF}": "0",
    rf"(?:floor )?(\d+)(\+|\.|st|nd|rd|th)? ?(floor|og|etage|stock)?{_OF}": r"\1",
}


def reword(
    columns: list[Cells], *, spare: Collection[str | None], least: float = MOST
) -> tuple[list[str], list[str]]:
    """Reword the columns in place, where at `least` this share of the cells become numbers.

    Returns the names of those that changed, and of those that held only their units.
    """
    changed, used, beside = [], [], _named_as_units(columns)
    for position, cells in enumerate(columns):
        if cells.name in spare:
            continue
        at = beside.get(words(cells.name))
        if cells.plain and at is not None and _holds_units(units := columns[at]):
            parts = (by_row(part.text, part.codes).fill_null("") for part in (cells, units))
            joined = pc.binary_join_element_wise(*parts, pa.scalar(" ", pa.large_string()))
            columns[position] = from_text(cells.name, pc.if_else(cells.codes < 0, None, joined))
            used.append(units.name)
        elif not cells.plain and len(cells.distinct) <= MOST_SPELLINGS:
            columns[position] = _counted(cells, least)
        if columns[position] is not cells:
            changed.append(cells.name)
    return changed, used


def _counted(cells: Cells, least: float) -> Cells:
    name, text = cells.name, cells.text
    rules = (
        _ROOMS if headings.ROOMS.within(name) else _FLOORS if headings.FLOOR.within(name) else {}
    )
    if not rules or headings.SORT.within(name):
        return cells
    for pattern, number in rules.items():
        text = pc.replace_substring_regex(text, f"(?i)^(?:{pattern})$", number)
    counted = cells.share(matches(text, r"^-?\d+([.,]\d+)?$"))
    if counted < least * cells.stated:
        return cells
    return from_text(name, by_row(text, cells.codes))


def _named_as_units(columns: list[Cells]) -> dict[str, int]:
    """The position of each column such as "Lot size units", by the words "lot size"."""
    positions: dict[str, int] = {}
    for position, cells in enumerate(columns):
        if named := re.fullmatch(r"(.+) (units?|uom|einheit)", words(cells.name)):
            positions.setdefault(named[1], position)
    return positions


def _holds_units(cells: Cells) -> bool:
    """Whether most cells are units of one and the same quantity."""
    sample = cells.sample()
    quantities: Counter[str] = Counter()
    for text, count in zip(sample.text.to_pylist(), sample.counts.tolist(), strict=True):
        if (unit := read_affix("", text, money=False).unit) in UNITS:
            quantities[UNITS[unit][0]] += count
    return bool(max(quantities.values(), default=0) >= MOST * sample.counts.sum() > 0)
