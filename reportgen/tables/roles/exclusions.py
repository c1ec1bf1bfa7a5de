"""Which columns describe the item, and why the others do not."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from reportgen.tables import headings
from reportgen.tables.cells import BLANK, Cells, Floats, Indices
from reportgen.tables.names import words
from reportgen.tables.values.columns import Column, is_address, is_place

# Two rows that differ only in these are the same record twice.
IDENTITIES = ("row_number", "identifier", "link")
# When this share of the rows each have a label of their own, the labels group nothing.
MOSTLY_UNIQUE = 0.7
# A label is a few words at most.
MAX_LABEL_LENGTH = 60
# Above this many distinct values for each row, an id or a street names items, not groups.
GROUPING_SHARE = 0.25

_LINK = r"(?i)^(https?://|www\.|/[\w-]+/)|\.(jpe?g|png|webp|html?)$"
_CONTACT = (
    r"^[^@\s]+@[^@\s]+\.\w+$|"
    r"^\+\d[\d ()./-]{8,}$|^\(\d{2,4}\) ?\d{3,5}[- ]\d{4}$|^\d{3}-\d{3}-\d{4}$"
)


def row_groups(columns: Sequence[Cells], rows: int) -> Indices:
    """One number for each distinct row, in order of first appearance."""
    hashes = np.zeros(rows, np.uint64)
    for cells in columns:
        # SplitMix64's mixing steps: among 5 million rows, a collision has odds of one in a million.
        hashes += cells.codes.astype(np.uint64)
        hashes *= np.uint64(0xBF58476D1CE4E5B9)
        hashes ^= hashes >> np.uint64(29)
    return pd.factorize(hashes)[0]


def reason_to_exclude(cells: Cells, column: Column | None, repeats: float) -> str | None:
    """Why no model should see a column, if so. `column` is None for labels.

    `repeats` is how often the table has each of its rows, on average.
    """
    name = cells.name
    if len(cells.distinct) <= 1:
        return None
    spread = len(cells.distinct) * repeats / max(1, int(cells.counts.sum()))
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
    if column is not None:
        return "identifier" if spread > 0.95 and _is_serial(column) else None
    return _text_reason(cells, spread, repeats)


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


def _is_serial(column: Column) -> bool:
    """Long whole numbers of one length, which no two rows share."""
    name = column.name
    if headings.MONEY.within(name) or headings.SIZE.within(name):
        return False
    values = column.numbers()
    values = values[np.isfinite(values)]
    if (column.measure and column.measure.unit) or (values % 1 != 0).any() or values.min() < 1e4:
        return False
    if (values % 10 == 0).mean() > 0.5:
        return False
    # Map coordinates in metres have seven digits.
    return bool(
        (np.diff(values) > 0).all() or (values.min() >= 1e7 and values.max() < 10 * values.min())
    )


def _text_reason(cells: Cells, spread: float, repeats: float) -> str | None:
    name, sample = cells.name, cells.sample()
    stated = sample.share(~sample.matching(BLANK))

    def mostly(pattern: str) -> bool:
        return sample.share(sample.matching(pattern)) > 0.5 * stated

    if mostly(_LINK):
        return "link"
    many = len(cells.distinct) > 12
    # A street that many rows share is a place, even if its name has a number in it.
    if mostly(_CONTACT) or (spread > 0.1 and is_address(cells)):
        return "personal"
    if headings.ADDRESS.within(name) and not headings.AREA_NAME.within(name):
        # Under "address", some portals give the neighbourhood, and registries the street alone.
        if spread > GROUPING_SHARE or (is_address(cells) and not headings.STREET.within(name)):
            return "personal"
    elif (
        many
        and headings.PERSON.within(name)
        and not is_place(name)
        and not headings.NOT_PLACE.within(name)
    ):
        return "personal"
    length = np.average(np.asarray(pc.utf8_length(sample.text)), weights=sample.counts)
    if many and length > MAX_LABEL_LENGTH:
        return "free_text"
    if headings.POSTCODE.within(name):
        return None
    alone = cells.share(cells.counts <= round(repeats))
    meaningful = is_place(name) or headings.MODEL.within(name)
    if not many or alone <= (0.95 if meaningful else MOSTLY_UNIQUE):
        return None
    if re.fullmatch(r"(full )?name", words(name)) and mostly(
        r"^\p{Lu}\pL+( \p{Lu}[\pL.'-]+){1,2}$"
    ):
        return "personal"
    return "free_text" if mostly(r"\s|\p{Han}|\pL{3}.*_.*\pL{3}") else "identifier"
