"""Which columns describe the item, and why the others do not."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from reportgen.tables import headings
from reportgen.tables.cells import BLANK, Cells, Floats, Indices
from reportgen.tables.names import words
from reportgen.tables.roles.bearing import Bearing
from reportgen.tables.roles.people import bears_on_price, names_people
from reportgen.tables.values.addresses import LETTER, SEPARATOR, is_address, is_street
from reportgen.tables.values.columns import Column, first_numbers
from reportgen.tables.values.labelled import holds_postcodes, is_place

# Two rows that differ only in these are the same record twice.
IDENTITIES = ("row_number", "identifier", "link")
# When this share of the rows each have a label of their own, the labels group nothing.
MOSTLY_UNIQUE = 0.7
# A label is a few words at most.
MAX_LABEL_LENGTH = 60
# Above this many distinct values for each row, an id or a street names items, not groups.
GROUPING_SHARE = 0.25
# Names are learned by their words if there are more than this, and this share of rows has its own.
FEW_NAMES, OFTEN_NEW = 50, 0.05

_WORDS = rf"{LETTER}.*\s|\s.*{LETTER}|[㐀-鿿]|{LETTER}{{3}}.*[_,;|].*{LETTER}{{3}}"
_PHRASE = rf"{LETTER}{{2}}(.*[\s_].+[\s_].*{LETTER}|\W?[,;|]\W{{0,2}}{LETTER}{{2}})"
_LINK = r"(?i)^(https?://|www\.|/[\w-]+/)|\.(jpe?g|png|webp|html?)$"
_CONTACT = (
    r"^[^@\s]+@[^@\s]+\.\w+$|"
    r"^\+\d[\d ()./-]{8,}$|^\(\d{2,4}\) ?\d{3,5}[- ]\d{4}$|^\d{3}-\d{3}-\d{4}$"
)
_DIALLED = r"^[+(]*(\d[ ()./-]{0,2}){9,14}(x\d+)?$"


def row_groups(columns: Sequence[Indices]) -> Indices:
    """One number for each distinct row, in order of first appearance."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for codes in columns:
        # SplitMix64's mixing steps: among 5 million rows, a collision has odds of one in a million.
        hashes += codes.astype(np.uint64)
        hashes *= np.uint64(0xBF58476D1CE4E5B9)
        hashes ^= hashes >> np.uint64(29)
    return pd.factorize(hashes)[0]


def count_pairs(groups: Indices) -> float:
    """How many pairs of rows are in one group."""
    counts = np.bincount(groups)
    return float((counts * (counts - 1)).sum() / 2)


def reason_to_exclude(
    cells: Cells, column: Column | None, spread: float, repeats: float, bearing: Bearing
) -> str | None:
    """Why no model should see a column, if so. `column` is None for labels.

    `spread` is the distinct values for each row, and `repeats` is how often the table has each
    of its rows. An "address" or a "free_text" may yet be of use, by its town or its words.
    """
    name = cells.name
    if len(cells.distinct) <= 1:
        return None
    if headings.CONTACT.within(name) and (column is None or column.kind == "numeric"):
        return "personal"
    if column is not None and column.kind != "numeric":
        return None
    if column and column.measure and column.measure.affix.remark and not column.measure.unit:
        # As in "Listing 4711".
        return "identifier" if spread > 0.95 else None
    if column is not None and _is_row_number(name, column.numbers()):
        return "row_number"
    if headings.OWN_ID.covers(name) or (
        names_an_id(name) and spread > GROUPING_SHARE and not is_place(name)
    ):
        return "identifier"
    return None if column else _text_reason(cells, spread, repeats, bearing)


def names_an_id(name: str) -> bool:
    """Whether a name says that its values stand for something, and measure nothing."""
    measured = (headings.SIZE, headings.MONEY, headings.NOT_PLACE, headings.YEAR)
    return headings.ID.within(name) and (
        words(name).endswith(" id") or not any(heading.within(name) for heading in measured)
    )


def _is_row_number(name: str, values: Floats) -> bool:
    if len(values) < 3 or not (values[:100] % 1 == 0).all() or np.isnan(values).any():
        return False
    steps = np.diff(values)
    counting = float((steps == 1).mean())
    if counting > 0.9 and (values.min() <= 1 or values.min() > 2100):
        return not headings.SIZE.within(name)
    # Sorting and filtering scramble a saved index, but leave its values distinct.
    if headings.INDEX.covers(name) or values.min() in (0, 1):
        distinct = len(pd.unique(values)) == len(values) and bool((values % 1 == 0).all())
        if not headings.INDEX.covers(name):
            return (
                distinct
                and bool(np.ptp(values) == len(values) - 1)
                and not headings.SIZE.within(name)
            )
        return counting > 0.5 or (distinct and (name != "x" or bool((steps > 0).all())))
    return False


def _is_address(cells: Cells, bearing: Bearing) -> bool:
    """Unlike the length in a boat's name or the area in a title, a house number sets no price."""
    if not is_address(cells):
        return False
    some = cells.take(bearing.rows)
    return is_address(cells, surely=True) or (
        bearing.trend(some.spread(first_numbers(some), np.nan)) < 0.4
    )


def _text_reason(cells: Cells, spread: float, repeats: float, bearing: Bearing) -> str | None:
    name, sample = cells.name, cells.sample()
    stated = sample.share(~sample.matching(BLANK))

    def mostly(pattern: str) -> bool:
        return sample.share(sample.matching(pattern)) > 0.5 * stated

    if mostly(_LINK):
        return "link"
    if mostly(_CONTACT):
        return "personal"
    # The same digits could be a parcel's, if they seldom return, or those of a census tract.
    dialled = spread <= GROUPING_SHARE and mostly(_DIALLED) and not is_place(name)
    if (
        dialled
        and not names_an_id(name)
        and (mostly(r"^[+(]|^0\d+[ /-]") or not bears_on_price(cells, bearing))
    ):
        return "personal"
    many, prose = len(cells.distinct) > 12, headings.PROSE.within(name)
    # A street that many rows share is a place, even if its name has a number in it.
    if (
        not prose
        and (spread > 0.1 or not headings.STREET.within(name))
        and _is_address(cells, bearing)
    ):
        return "address"
    # Under "address", some portals give the neighbourhood, and registries the street alone.
    fine = spread > GROUPING_SHARE and not prose and not headings.AREA_NAME.within(name)
    if fine and (headings.ADDRESS.within(name) or is_street(cells)):
        return "address"
    if names_people(cells, bearing):
        return "personal"
    of_people = headings.PERSON.within(name) and not is_place(name) and not prose
    if many and of_people and not headings.NOT_PLACE.within(name):
        return "personal"
    length = np.average(np.asarray(pc.utf8_length(sample.text)), weights=sample.counts)
    if many and length > MAX_LABEL_LENGTH:
        return "free_text"
    if not many or holds_postcodes(cells):
        return None
    alone = cells.share(cells.counts <= round(repeats))
    if is_place(name):
        listed = alone > (GROUPING_SHARE if mostly(f",|{SEPARATOR}") else 0.95)
        return None if not listed else "free_text" if mostly(_WORDS) else "identifier"
    # Names of several words, and lists, of which a new row often has one that the table lacks.
    wordy = mostly(_PHRASE) or (headings.MODEL.within(name) and mostly(_WORDS))
    if wordy and len(cells.distinct) > FEW_NAMES and alone > OFTEN_NEW:
        return "free_text"
    if alone <= (0.95 if headings.MODEL.within(name) else MOSTLY_UNIQUE):
        return None
    return "free_text" if mostly(_WORDS) else "identifier"
