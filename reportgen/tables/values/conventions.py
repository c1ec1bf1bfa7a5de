"""How a file writes numbers and dates, for the columns whose own cells leave it open."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.study.data import Data
from reportgen.tables import headings
from reportgen.tables.cells import Cells
from reportgen.tables.names import words
from reportgen.tables.values.dates import Dates, Order, find_dates
from reportgen.tables.values.numerals import Mark, Numerals, may_hold_numbers, read_numerals


class Conventions(Struct, frozen=True):
    """The columns that may hold numbers or dates, parsed both ways, and what they agree on."""

    numerals: dict[str, Numerals]
    dates: dict[str, Dates]
    mark: Mark | None
    order: Order | None
    told_mark: Mark | None
    told_order: Order | None

    def order_of(self, dates: Dates) -> Order | None:
        """The order of day and month: by a column's cells, the study, then the other columns."""
        order = dates.proven_order or self.told_order
        return order or (None if dates.conflicting else self.order)


def find_conventions(columns: Sequence[Cells], data: Data) -> Conventions:
    """Parse each column once, and collect what its cells prove."""
    numerals, dates = {}, {}
    for cells in columns:
        if dated := find_dates(cells):
            dates[cells.name] = dated
        elif may_hold_numbers(cells):
            numerals[cells.name] = read_numerals(cells)
    dates = {name: found for name, found in dates.items() if not _numbers_sales(found, dates)}
    mark = _agreed(found.proven_mark for found in numerals.values() if _speaks_for_file(found))
    order = _agreed(found.proven_order for found in dates.values())
    # Wherever the comma is the decimal mark, the day comes before the month.
    order = order or ("dmy" if (data.decimal or mark) == "," else None)
    return Conventions(numerals, dates, mark, order, data.decimal, data.date_order)


def _numbers_sales(found: Dates, dates: Mapping[str, Dates]) -> bool:
    """Whether "2024-3" is the year's third sale: by its name, or as no whole date lies in March."""
    cells = found.cells
    if cells.share(cells.matching(r"^\d{4}[-/][1-9]\d?$")) < 0.9:
        return False
    months = _months(found)
    agreement = [
        (_months(other) == months).mean() for other in dates.values() if other is not found
    ]
    named = re.search(r"\b(id|no|nr|num|number|ref)\b", words(cells.name))
    return bool(named) or bool(cells.matching(r"\D\d$").any() and max(agreement, default=1) < 0.5)


def _months(dates: Dates) -> NDArray[np.datetime64]:
    return dates.cells.spread(dates.values(None), np.nan).astype("datetime64[D]").astype("M8[M]")


def _speaks_for_file(numerals: Numerals) -> bool:
    """Coordinates have a point in any language, and "1.6 TDI" or "1,2" in a list is no number."""
    cells = numerals.cells
    if cells.all_numbers and not cells.pointed:
        return False
    if headings.is_coordinate(cells.name):
        return False
    # Nor do a few odd cells among whole numbers speak for other columns.
    rows = int(cells.counts.sum())
    if numerals.marked_rows < min(rows / 5, max(3, rows / 100)):
        return False
    return len(numerals.affixes) <= 8 and cells.share(np.isfinite(numerals.values("."))) > 0.5


def _agreed[T](answers: Iterable[T | None]) -> T | None:
    """The answer of at least twice as many columns as gave the other."""
    votes = Counter(answer for answer in answers if answer is not None)
    return next((answer for answer, count in votes.items() if 3 * count >= 2 * votes.total()), None)
