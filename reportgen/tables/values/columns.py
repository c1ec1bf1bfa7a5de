"""Give a column its type: number, flag, date, category or place."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from msgspec import Struct, field
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.errors import InputError
from reportgen.results.data import Kind
from reportgen.tables import headings
from reportgen.tables.cells import Cells, Floats, Indices, Mask, recoded
from reportgen.tables.names import quoted
from reportgen.tables.values.addresses import is_address
from reportgen.tables.values.amounts import Measure, feature_mark, find_measure, read_amounts
from reportgen.tables.values.categories import holds_answers, read_answers
from reportgen.tables.values.conventions import Conventions
from reportgen.tables.values.dates import MIN_DATES, Dates, Order, dates_in_format, read_dates
from reportgen.tables.values.day_numbers import dates_from_numbers
from reportgen.tables.values.numerals import Mark, Numerals, read_numerals

# Up to this many distinct values, a column loses nothing by being a category.
FEW_VALUES = 30


class Written(Struct, frozen=True, kw_only=True):
    """How a column's cells were written, so that clients are read alike."""

    measure: Measure | None = None
    mark: Mark | None = None
    order: Order | None = None
    # The words that stood where a number or a date was missing.
    gap_words: frozenset[str] = frozenset()
    # The last digits of a postcode that were cut off.
    cut: int = 0
    postcode: bool = False
    # The part of an address that the labels are, as `addresses.towns` counts it.
    part: int = 0
    # The study's format for dates, and the days that stand for an unknown one.
    format: str | None = None
    gap_days: tuple[float, ...] = ()
    # Only the first number in each cell counts.
    loose: bool = False


class Column(Written, frozen=True):
    """A typed column."""

    name: str
    kind: Kind
    codes: Indices
    # By code: the number, or the position in `labels`. The last entry is for empty cells.
    lookup: Floats | Indices
    labels: NDArray[np.object_] = field(default_factory=lambda: np.empty(0, object))
    # By code: whether the cell says that nothing is known, unlike "Penthouse" among floors.
    blank: Mask | None = None

    @property
    def labelled(self) -> bool:
        """Whether the column holds labels and not numbers."""
        return self.kind in ("category", "place")

    def numbers(self, rows: Indices | slice = slice(None)) -> Floats:
        """These rows as numbers, with NaN for a gap."""
        return np.asarray(self.lookup[self.codes[rows]], np.float64)

    def unknown(self, rows: Indices | slice = slice(None)) -> Mask:
        """Which of these rows give no value."""
        values = self.numbers(rows)
        gaps = values < 0 if self.labelled else np.isnan(values)
        return gaps if self.blank is None else gaps & self.blank[self.codes[rows]]

    def categories(self, rows: Indices | slice = slice(None)) -> pd.Categorical[Any]:
        """These rows as a categorical with none but their own labels."""
        positions = np.asarray(self.lookup[self.codes[rows]], np.int32)
        used = np.bincount(positions + 1, minlength=len(self.labels) + 1)[1:] > 0
        codes = recoded(positions, np.cumsum(used, dtype=np.int32) - 1)
        kind: Any = pd.CategoricalDtype(pd.Index(self.labels[used], dtype="str"))
        return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def valued_column(cells: Cells, conventions: Conventions) -> Column | None:
    """The column as flags, dates or numbers, or None if it holds labels."""
    name = cells.name
    if holds_answers(cells):
        answers = read_answers(cells)
        # Where only the yeses are written down, an empty cell is a no.
        empty = np.nan if (answers == 0).any() else 0.0
        return Column(name, "flag", cells.codes, np.append(answers, empty))
    if dates := conventions.dates.get(name):
        order = conventions.order_of(dates)
        days = dates.values(order)
        return _date_column(cells, days, order, dates.format)
    numerals = conventions.numerals.get(name)
    if numerals is None or _named_as_labels(name):
        return None
    if any(len(before + after) > 5 for before, after in numerals.affixes) and is_address(cells):
        return None
    return _number_column(numerals, conventions)


def told_numbers(cells: Cells, conventions: Conventions) -> Column:
    """A column that the study calls numbers. If most cells say more, their first number counts."""
    column = _amount_column(
        conventions.numerals.get(cells.name) or read_numerals(cells), conventions
    )
    if column is None or cells.share(np.isfinite(column.lookup[:-1])) < 0.5 * cells.share(
        cells.with_digits
    ):
        column = _amount_column(read_numerals(first_only(cells)), conventions)
        column = column and replace(column, loose=True)
    if column is None:
        raise InputError(f'The study calls "{cells.name}" numbers, but it holds none.')
    return column


def first_only(cells: Cells) -> Cells:
    """Each cell cut down to its first number. The distinct values may then repeat."""
    first = r"(?s)^\D*?(-?\d+(?:[.,']\d+|[ \xa0]\d{3}\b)*).*$"
    return Cells(cells.name, cells.codes, pc.replace_substring_regex(cells.text, first, r"\1"))


def first_numbers(cells: Cells) -> Floats:
    """The first number in each distinct cell, with either decimal mark."""
    numerals = read_numerals(first_only(cells))
    return numerals.values(feature_mark(numerals, told=None, of_file=None))


def told_dates(cells: Cells, conventions: Conventions, format: str | None) -> Column:
    """A column that the study calls dates."""
    order = None
    if format:
        days = dates_in_format(cells, format)
    else:
        dates = read_dates(cells)
        if (order := conventions.order_of(dates)) is None and dates.doubtful:
            raise InputError(
                f'"{cells.name}" may have the day or the month first. Give it a format, such as '
                '"%d/%m/%Y", or use --date-order dmy or mdy.'
            )
        days, format = days_or_numbers(dates, order), dates.format
    unread = np.isnan(days) & cells.with_digits
    if not np.isfinite(days).any() or cells.share(unread) > cells.share(np.isfinite(days)):
        example = f", such as {quoted(cells.example(unread))}," if unread.any() else ""
        raise InputError(
            f'The study calls "{cells.name}" dates, but most cells{example} '
            + (f'do not fit "{format}".' if format else 'need a format, such as "%d/%m/%Y".')
        )
    return _date_column(cells, days, order, format)


def _date_column(cells: Cells, days: Floats, order: Order | None, format: str | None) -> Column:
    lookup, gaps = np.append(days, np.nan), _gap_words(cells, days)
    return Column(
        cells.name, "date", cells.codes, lookup, order=order, gap_words=gaps, format=format
    )


def days_or_numbers(dates: Dates, order: Order | None) -> Floats:
    """Each distinct cell's date, be it spelled out or kept as a number."""
    days = dates.values(order)
    if np.isfinite(days).all():
        return days
    numerals = read_numerals(dates.cells)
    numbers = numerals.values(numerals.proven_mark or ".")
    return np.where(np.isnan(days) & numerals.bare, dates_from_numbers(numbers), days)


def _amount_column(numerals: Numerals, conventions: Conventions) -> Column | None:
    cells = numerals.cells
    mark = feature_mark(numerals, told=conventions.told_mark, of_file=conventions.mark)
    measure = find_measure(numerals, mark, money=_is_money(numerals))
    if measure is None:
        return None
    values = _with_open_end(numerals, mark, read_amounts(numerals, mark, measure))
    return Column(
        cells.name,
        "numeric",
        cells.codes,
        np.append(values, np.nan),
        measure=measure,
        mark=mark,
        gap_words=_gap_words(cells, values),
        blank=blank_cells(cells, values),
    )


def _with_open_end(numerals: Numerals, mark: Mark, values: Floats) -> Floats:
    """One unread spelling that several rows have, at the very top, says "or more" in any words."""
    cells, numbers = numerals.cells, numerals.values(mark)
    unread = np.isnan(values) & np.isfinite(numbers)
    if unread.sum() != 1 or np.isfinite(values).sum() <= FEW_VALUES:
        return values
    at, top = int(unread.argmax()), np.nanmax(values)
    alone = not re.search(r"\d", "".join(numerals.affixes[numerals.affix_of[at]]).replace("m2", ""))
    capped = alone and cells.counts[at] > 1 and top <= numbers[at] <= 1.25 * top
    return np.where(unread, numbers, values) if capped else values


def _number_column(numerals: Numerals, conventions: Conventions) -> Column | None:
    """The column as numbers, or None if too few of its cells are numbers of one unit."""
    cells, column = numerals.cells, _amount_column(numerals, conventions)
    if column is None or column.measure is None:
        return None
    values = np.asarray(column.lookup[:-1], np.float64)
    if not column.measure.unit and (days := _as_days(cells, values)) is not None:
        return replace(column, kind="date", lookup=np.append(days, np.nan))
    if not _mostly_numbers(cells, values, column.measure):
        return None
    flag = not column.measure.unit and np.isin(values[np.isfinite(values)], (0, 1)).all()
    return replace(column, kind="flag") if flag else column


def _as_days(cells: Cells, values: Floats) -> Floats | None:
    """The numbers as dates, if the name says so or nothing else would fit a calendar so well."""
    if not _named_as_date(cells.name):
        some = values[:200][values[:200] > 0]
        # 20240131, 202401 and 1130131, or 2024.083: other numbers soon have a thirteenth month.
        packed = ((some > 1e6) & (some < 26e6)).all() or ((some > 197e3) & (some < 21e4)).all()
        twelfths = (
            (some > 1980) & (some < 2100) & (np.abs((12 * some + 0.5) % 1 - 0.5) < 0.05)
        ).all()
        varied = len(np.unique(some % 100 if packed else (some % 1).round(2))) >= 10
        if not (
            varied and (packed or twelfths) and np.isfinite(dates_from_numbers(some)).mean() > 0.95
        ):
            return None
    days = dates_from_numbers(values)
    stated = cells.share(cells.matching(r"[1-9]") if not cells.plain else values > 0)
    return days if cells.share(np.isfinite(days)) >= MIN_DATES * stated > 0 else None


def blank_cells(cells: Cells, values: Floats) -> Mask | None:
    """`Column.blank` for a column of numbers, if it has any cell that is no number."""
    if np.isfinite(values).all():
        return None
    return np.append(cells.missing | cells.with_digits, True)


def _named_as_labels(name: str) -> bool:
    if headings.CODE.within(name) and headings.SORT.within(name):
        return True
    if headings.NOT_PLACE.within(name) or headings.YEAR.within(name):
        return False
    return (
        headings.POSTCODE.within(name)
        or headings.AREA_CODE.covers(name)
        or headings.CODE.within(name)
        or headings.MODEL.covers(name)
    )


def _named_as_date(name: str) -> bool:
    when = headings.DATE.within(name) or headings.EVENT.covers(name)
    return when and not headings.MONEY.within(name)


def _is_money(numerals: Numerals) -> bool:
    name = numerals.cells.name
    other = headings.SORT.within(name) or headings.SIZE.within(name)
    percent = any("%" in after for _, after in numerals.affixes)
    return headings.MONEY.within(name) and not (percent or other)


def _mostly_numbers(cells: Cells, values: Floats, measure: Measure) -> bool:
    known = np.isfinite(values)
    if cells.all_numbers:
        return bool(known.any())
    read = cells.share(known)
    few = known.sum() <= FEW_VALUES
    # "Zone 3" is a label, and so is "020": no amount is written with zeros in front.
    if not read or (few and measure.affix.remark and not measure.affix.currency):
        return False
    # More than a few words around a number are a sentence.
    if len(f"{measure.affix.remark or ''} {measure.affix.unit or ''}".split()) > 3:
        return False
    padded = cells.matching(r"^0\d\d+$")
    if few and padded.any() and not cells.matching(r"^\d\d?$").any():
        return False
    if (
        padded.any()
        and len(pc.unique(pc.utf8_length(cells.text))) == 1
        and len(str(cells.text[0])) > 3
    ):
        return False
    if known.all():
        return True
    other = ~known & ~cells.missing
    numbered = other & cells.with_digits
    worded = other & ~numbered
    if few:
        # With so few values, "Studio" and "5+" are worth more as labels than as gaps.
        slips = 0 if headings.SORT.within(cells.name) else read
        return cells.share(numbered) <= 0.02 * slips and cells.share(worded) <= 0.05 * slips
    stand_ins = worded.sum() <= 5 or cells.share(worded) <= 0.1 * read
    return bool(stand_ins) and cells.share(numbered) <= 0.25 * read


def _gap_words(cells: Cells, values: Floats) -> frozenset[str]:
    if cells.all_numbers or np.isfinite(values).all():
        return frozenset()
    gaps = cells.text.filter(np.isnan(values) & ~cells.with_digits)
    return frozenset(text.casefold() for text in gaps.to_pylist())
