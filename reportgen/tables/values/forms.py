"""How a column was read, as plain data, so that new cells are read alike without the table."""

from typing import Literal

import numpy as np

from reportgen.errors import InputError
from reportgen.results.data import Kind
from reportgen.tables.cells import Cells, Floats, Indices, Mask
from reportgen.tables.names import quoted
from reportgen.tables.values.addresses import towns
from reportgen.tables.values.amounts import MAX_MAGNITUDE, feature_mark, read_amounts
from reportgen.tables.values.categories import read_answers, read_labels
from reportgen.tables.values.columns import (
    Column,
    Written,
    blank_cells,
    days_or_numbers,
    first_only,
)
from reportgen.tables.values.conventions import Conventions
from reportgen.tables.values.dates import dates_in_format, read_dates
from reportgen.tables.values.numerals import read_numerals
from reportgen.tables.values.texts import text_column

# Where the table has more blanks than this, the models have learned what a blank means.
USUAL_BLANKS = 0.05
# What spreadsheets and databases show for an empty date: the days around 1 January 1900.
ZERO_DAYS = (-25_569, -25_568, -25_567)


class Form(Written, frozen=True, kw_only=True):
    """A `Column` without its rows."""

    name: str
    kind: Kind | Literal["text"]
    labels: tuple[str, ...] = ()
    # What an empty cell stands for, if for anything.
    empty: float | None = None
    often_blank: bool = False
    reworded: bool = False

    @property
    def labelled(self) -> bool:
        """Whether the column holds labels and not numbers."""
        return self.kind in ("category", "place", "text")


def form_of(column: Column, rows: Indices | slice, *, reworded: bool = False) -> Form:
    """The form of a column, with the labels of these rows alone."""
    empty = np.nan if column.labelled else float(column.lookup[-1])
    return Form(
        name=column.name,
        kind=column.kind,
        labels=tuple(column.categories(rows).categories) if column.labelled else (),
        empty=None if np.isnan(empty) else empty,
        often_blank=bool(column.unknown(rows).mean() >= USUAL_BLANKS),
        reworded=reworded,
        **{key: getattr(column, key) for key in Written.__struct_fields__},
    )


def read_labels_like(cells: Cells, like: Form) -> Column:
    """New labels, in the table's spelling where it has them."""
    if like.kind == "text":
        return text_column(cells)
    if like.part:
        cells = towns(cells, like.part, like.labels)
    positions, labels = read_labels(cells, postcode=like.postcode, known=like.labels, cut=like.cut)
    return Column(like.name, like.kind, cells.codes, np.append(positions, np.int32(-1)), labels)


def read_like(
    cells: Cells, like: Form, conventions: Conventions, source: str
) -> tuple[Column, Mask]:
    """New cells as the table's column, and which of the distinct ones could not be read."""
    if like.labelled or like.kind == "text":
        return read_labels_like(cells, like), np.zeros(len(cells.distinct), bool)
    if like.kind == "date":
        values = _days(cells, like, conventions, source)
    elif like.kind == "flag" or like.measure is None:
        values = read_answers(cells)
        if like.measure is not None:
            # The table may have had only 0 and 1 in a column that counts.
            values = np.where(np.isnan(values), _amounts(cells, like, conventions), values)
    else:
        values = _amounts(first_only(cells) if like.loose else cells, like, conventions)
    unread = np.isnan(values) & ~cells.missing
    for index in np.flatnonzero(unread).tolist():
        unread[index] = str(cells.text[index]).casefold() not in like.gap_words
    if like.kind == "date":
        values = np.where(np.isin(values, (*like.gap_days, *ZERO_DAYS)), np.nan, values)
    lookup = np.append(values, np.nan if like.empty is None else like.empty)
    blank = blank_cells(cells, values)
    return Column(like.name, like.kind, cells.codes, lookup, blank=blank), unread


def _amounts(cells: Cells, like: Form, conventions: Conventions) -> Floats:
    assert like.measure is not None
    parsed, measure = conventions.numerals.get(cells.name), like.measure
    numerals = parsed if parsed and parsed.cells is cells else read_numerals(cells)
    if cells.all_numbers and not (measure.unit or measure.affix.remark):
        return np.where(np.abs(numerals.with_point) > MAX_MAGNITUDE, np.nan, numerals.with_point)
    told = numerals.proven_mark or conventions.told_mark
    mark = feature_mark(numerals, told=told, of_file=conventions.mark or like.mark)
    values = read_amounts(numerals, mark, measure)
    if told is None and numerals.doubtful.any():
        # A few rows prove little, but the table shows whether "1.200" is near 1 or near 1,200.
        other = read_amounts(numerals, "," if mark == "." else ".", measure)
        fits = [
            ((v >= measure.low) & (v <= measure.high))[numerals.doubtful].sum()
            for v in (values, other)
        ]
        if fits[1] > fits[0]:
            return other
    # A share is 0.54 in one file and 54% in another. The table's values tell which was meant.
    percent = np.array(["%" in after for _, after in numerals.affixes])[numerals.affix_of]
    factor = {"%": np.where(numerals.bare, 100, np.nan), None: np.where(percent, 0.01, np.nan)}
    rescaled = (numerals.values(mark) * factor.get(measure.unit, np.nan)).round(10)
    fitting = np.isnan(values) & (rescaled >= measure.low) & (rescaled <= measure.high)
    return np.where(fitting, rescaled, values)


def _days(cells: Cells, like: Form, conventions: Conventions, source: str) -> Floats:
    if like.format:
        # Anyone may write 2024-01-31, whatever the table does.
        days, iso = dates_in_format(cells, like.format), dates_in_format(cells, "%Y-%m-%d")
        return np.where(np.isnan(days), iso, days)
    dates = conventions.dates.get(cells.name) or read_dates(cells)
    order = conventions.order_of(dates) or like.order
    if order is None and dates.doubtful:
        example = cells.example(np.abs(dates.day_first - dates.month_first) > 0)
        raise InputError(
            f'{source}: {quoted(example)} under "{cells.name}" may have the day or the month '
            "first. Use --date-order dmy or mdy, or write dates as 2024-01-31."
        )
    return days_or_numbers(dates, order)
