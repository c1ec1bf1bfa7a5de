"""Columns that look like amounts or dates, and were not read as such."""

import numpy as np
import pyarrow.compute as pc

from reportgen.results.data import Doubt
from reportgen.tables import headings
from reportgen.tables.cells import Cells
from reportgen.tables.roles.bearing import Bearing
from reportgen.tables.roles.codes import is_measured
from reportgen.tables.values.columns import Column, first_numbers
from reportgen.tables.values.dates import dates_in_format
from reportgen.tables.values.day_numbers import dates_from_numbers, today
from reportgen.tables.values.labelled import is_place

# Up to this many bands, such as "50 to 60", serve as well as labels.
FEW_BANDS = 12
FEW_WORDINGS = 4
_STARTS_WITH_AREA = r"(?i)^\D{0,20}\d[\d.,]* ?([mм][²2]|㎡|sq)"
_DATE_SHAPE = (
    r"(^|\s)(\d\d?[-/.]\d\d?[-/.](19|20)\d\d|(1[349]|20)\d\d[-/.]\d\d?[-/.]\d\d?)(\s|$)"
    r"|^\d\d/\d\d/\d\d$|^\d\d?\.? [^\s\d]{3,} (19|20)\d\d\b"
    r"|^\d\d \d\d (19|20)\d\d$|^20\d\d-?W\d\d$"
    # Without marks, and Unix time since 2014.
    r"|^([0-3]?\d[01]\d|0\d|1[0-2])20[0-3]\d$|^1[4-7]\d{8}(\d{3})?$"
)
_ORDERS = (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%d", "%m", "%y"), ("%y", "%m", "%d"))
_FORMATS = [
    "%m%Y",
    *(mark.join(parts) for mark in ("/", "-", ".", " ", "") for parts in _ORDERS),
    *("%m/%d/%y", "%m%d%y", "%m/%y", "%y%m"),
]


def date_doubt(cells: Cells, column: Column | None, *, matters: bool) -> Doubt | None:
    """A doubt about a column that was not read as dates, if it looks like them."""
    name = cells.name
    if len(cells.distinct) < 2:
        return None
    named = headings.CALENDAR.within(name) or headings.EVENT.covers(name)
    named = named and not (headings.MONEY.within(name) or headings.QUANTITY.within(name))
    if column is None:
        if not (sample := cells.sample()).with_digits.any():
            return None
        stated = sample.stated
        shape = r"\d.*\d.*\d.*\d" if named else _DATE_SHAPE
        alike = sample.share(sample.matching(shape) & ~sample.matching("^.{40}")) > stated / 2
    elif column.kind == "numeric":
        values = column.lookup[:2000][np.isfinite(column.lookup[:2000])].astype(float)
        alike = len(values) > 0 and bool(np.median(values) > 2200)
        if len(values) > FEW_BANDS and values.min() > 1970 and (values % 1 > 0).mean() > 0.5:
            alike = alike or values.max() < 1971 + today() / 365
        if alike and not named:
            # A spreadsheet's day numbers or Unix time, if all of them fall in recent years.
            days = dates_from_numbers(values)
            recent = (days > today() - 25 * 365) & (days <= today())
            alike = not is_measured(name) and len(values) > FEW_BANDS and bool(recent.all())
    else:
        return None
    if not alike:
        return None
    return Doubt(column=name, reason="date", matters=matters, format=_likely_format(cells.sample()))


def _likely_format(sample: Cells) -> str | None:
    """The first of the usual formats that reads nearly as many cells as any."""
    few = sample.take(np.flatnonzero(sample.codes >= 0)[:60])
    if np.isfinite(dates_from_numbers(first_numbers(few))).all() and few.plain:
        return None
    days = [dates_in_format(few, format) for format in _FORMATS]
    shares = [few.share(found <= today() + 366) for found in days]
    return _FORMATS[int(np.argmax(shares))] if max(shares) > 0.4 else None


def amount_doubt(cells: Cells, bearing: Bearing) -> Doubt | None:
    """A doubt about a column of labels or text, if its cells are mostly one amount each."""
    name = cells.name
    labels = (headings.MODEL, headings.CODE, headings.SORT, headings.ID)
    # "Area" may name a size as well as a district.
    placed = is_place(name) and not headings.SIZE.within(name)
    if len(cells.distinct) <= FEW_BANDS or placed or any(h.within(name) for h in labels):
        return None
    few = bearing.thinned(1000)
    sample, named = cells.take(few.rows), is_measured(name) and not is_place(name)
    # Without a name to go by, a title or a reference number must not pass for an amount.
    shape = r"^\D{0,20}\d.{0,50}$" if named else r"^([^\s\d]{1,7} |[^\w\s]{0,3})\d\S*( \S+){0,4}$"
    shaped = sample.matching(shape) & ~sample.matching(r"^(19|20)\d\d[-/ ]\S|^0\d")
    if (sized := sample.matching(_STARTS_WITH_AREA)).any():
        # Unlike titles, notes on an area come in a few wordings.
        wordings = pc.replace_substring_regex(sample.text.filter(sized), r"[\d.,]+", "")
        shaped |= sized & (len(pc.unique(wordings)) <= FEW_WORDINGS)
    if sample.share(shaped) <= 0.6 * sample.stated:
        return None
    numbers = np.where(shaped, first_numbers(sample), np.nan)
    if len(np.unique(numbers[np.isfinite(numbers)])) <= FEW_BANDS:
        return None
    if named or few.trend(sample.spread(numbers, np.nan)) > 0.25:
        return Doubt(column=name, reason="amount")
    return None
