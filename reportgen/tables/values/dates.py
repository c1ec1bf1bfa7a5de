"""Dates in any common spelling, as days since 1970. Day and month are settled for each column."""

import re
import time
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.tables.cells import Cells, Floats, encode
from reportgen.tables.characters import plain_text
from reportgen.tables.names import words
from reportgen.tables.values.day_numbers import EPOCH, TAIWAN, day_number, from_serial, full_year
from reportgen.tables.values.months import in_figures, month_number

type Order = Literal["dmy", "mdy"]

_FILLER = re.compile(
    r"st|nd|rd|th|er|of|de|del|г|года|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
)
# The time of day and the zone, after a date's last digit.
_TIME = (
    r"(\d)(?:T\d{4,6}|(?i:[T:]|,? +|,? at +| [上下]午 ?| 오[전후] )"
    r"\d\d?(?::\d\d|\.\d\d\.\d\d\.|(?i: ?[ap]m))| [A-Z]{2,4}T$| UTC$).*$"
)
# "Sat Jan 09 00:00:00 EDT 2021" has its year after the time.
_TIME_WITHIN = r"^(\D+ \d\d?|\D*\d\d? [^\x00-@]+) \d\d?:\d\d(?::[\d.]+)?(?: [-+\w:/]+)? (\d{4})$"
# A whole date in figures stays one beside a word, or a time of day in any spelling.
_AMONG_WORDS = (
    r"(?:\D{1,16} )?(\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[-/._]\d\d?[-/._]\d\d?)"
    r"(?:[,.]? \D{0,8}(?:\d\d?[.:h]\d\d.*)?|[^\W\d]\.?|[-+]\d\d:\d\d)?"
)
_QUARTER = (
    r"(?P<year>\d{4})(?:\W?[QTK]|年第|년 )(?P<quarter>[1-4])(?:四半期|季度?|분기)?",
    r"[QTK](?P<quarter>[1-4])\W?(?P<year>\d{4})",
    r"(?P<quarter>[1-4])(?:[QT]|\W{0,2}(?i:[qk][uvw]art|trim)\w*\W+)(?P<year>\d{4}|(?<=Q)\d\d)",
)
# Two runs of digits, a word beside two digits, or the digits of another script.
_MAY_BE_DATE = r"\d\D+\d.*\d|\d\d\D+\d|\d{4}.?[A-Za-z]|[A-Za-z]\W*\d\d|\d{8}|[^\x00-\x7f]"
_YEAR_AND_NUMBER = r"^\d{4}[-/]\d+$|^\d+[-/]\d{4}$"
# The year before the first of each era, in Taiwan and Japan.
_ERAS = {"民國": TAIWAN, "令和": 2018, "R": 2018, "平成": 1988, "H": 1988, "昭和": 1925, "S": 1925}
_IN_ERA = re.compile(rf"({'|'.join(_ERAS)}|(?=1[01]\d\D))(\d{{1,3}}|元)(?=年|([/.])\d\d?\3\d)")
# The part of a column's filled cells that must be dates.
MIN_DATES = 0.9


class Dates(Struct, frozen=True):
    """For each distinct cell, its date with the day first and with the month first, or NaN."""

    cells: Cells
    day_first: Floats
    month_first: Floats
    # Set where only the whole column shows how to read a cell.
    format: str | None = None

    @property
    def doubtful(self) -> bool:
        """Whether the order of day and month changes any date."""
        return bool((np.abs(self.day_first - self.month_first) > 0).any())

    @property
    def conflicting(self) -> bool:
        """Whether some cells prove one order and others the opposite, beyond a slip or two."""
        return min(self._proofs) > 0.05 * max(self._proofs)

    @property
    def _proofs(self) -> tuple[float, float]:
        day, month = np.isfinite(self.day_first), np.isfinite(self.month_first)
        return self.cells.share(day & ~month), self.cells.share(month & ~day)

    @property
    def proven_order(self) -> Order | None:
        """The order that the column's own cells prove."""
        for_day, for_month = self._proofs
        if for_day or for_month:
            return None if self.conflicting else "dmy" if for_day > for_month else "mdy"
        if not self.doubtful:
            return None
        # Nobody writes the month first with dots, and monthly figures fall on the first.
        if self.cells.share(self.cells.matching(r"^\d\d?\. ?\d\d?\.")) > 0.5:
            return "dmy"
        readings: tuple[tuple[Order, Floats], ...] = (
            ("dmy", self.day_first),
            ("mdy", self.month_first),
        )
        for order, days in readings:
            found = np.unique(days[np.isfinite(days)]).astype("datetime64[D]")
            if len(found) > 12 and (found == found.astype("datetime64[M]")).all():
                return order
        return None

    def values(self, order: Order | None) -> Floats:
        """Each cell's date. A cell that only one order can read is read in that one."""
        first, second = self.day_first, self.month_first
        if order == "mdy":
            first, second = second, first
        return np.where(np.isnan(first), second, first)


def read_dates(cells: Cells) -> Dates:
    """Parse every distinct cell, once for each day that timestamps fall on."""
    text = pc.replace_substring_regex(plain_text(cells.text), _TIME_WITHIN, r"\1 \2")
    codes, days = encode(pc.replace_substring_regex(text, _TIME, r"\1"))
    texts = days.to_pylist()
    both = np.array([*map(_readings, texts)], np.float64).reshape(-1, 2)
    if np.isnan(both).all(axis=1).sum() > 0.02 * len(both) and (plain := in_figures(texts)):
        both = np.array([*map(_readings, plain)], np.float64)
    if (format := _year_first(texts)) is not None:
        found = dates_in_format(Cells(cells.name, codes, days), format)[codes]
        return Dates(cells, found, found, format)
    both = both[codes]
    if cells.stored is not None:
        # A workbook's cell that has lost its date format.
        serial = from_serial(cells.stored)[:, None]
        both = np.where(np.isnan(both) & np.isfinite(both).any(), serial, both)
    if (unread := np.isnan(both).all(axis=1)).any():
        # Where "2024-3" runs on to "2024-13" and beyond, it numbers the year's sales.
        numbered = cells.matching(_YEAR_AND_NUMBER)
        if (past := numbered & unread).sum() > 2 or cells.share(past) > 0.02:
            both[numbered] = np.nan
    _undo_half_conversion(cells, both)
    return Dates(cells, both[:, 0], both[:, 1])


def _year_first(texts: list[str]) -> str | None:
    """The format of "24.01.31", if the last figures run through a month and the first do not."""
    found = [m for text in texts if (m := re.fullmatch(r"(\d\d)([-/.])\d\d\2(\d\d)", text))]
    years, days = ({int(m[part]) for m in found} for part in (1, 3))
    if len(found) < MIN_DATES * len(texts) or len(days) < 15 or max(days) not in (28, 29, 30, 31):
        return None
    # Monthly figures are all on the first.
    past = 2001 < 2000 + max(years) <= datetime.now(UTC).year + 1
    return found[0][2].join(("%y", "%m", "%d")) if past and len(years) < len(days) else None


def dates_in_format(cells: Cells, format: str) -> Floats:
    """Each distinct cell's date by a `strptime` format, or NaN where the format does not fit."""
    moment = datetime(2024, 11, 23, tzinfo=UTC)
    try:
        example = moment.strftime(format)
        dated = "24" in example and time.strptime(example, format).tm_year == moment.year
    except ValueError, re.error:
        dated = False
    if not dated:
        raise InputError(
            f'"{cells.name}": the format "{format}" does not describe a date with its year. '
            'Write it like "%d/%m/%Y".'
        )

    def day(text: str) -> float:
        try:
            # A spreadsheet drops the zero in front of 01022024.
            lost_zero = example.isdecimal() and len(text) == len(example) - 1
            found = time.strptime("0" * lost_zero + text, format)
        except ValueError:
            # A workbook's true date is the same date however the sheet shows it.
            stored = re.match(r"\d{4}-\d\d-\d\d", text) if not format.startswith("%Y-") else None
            return _unambiguous(stored[0]) if stored else np.nan
        return day_number(*found[:3])

    return np.array([day(text) for text in plain_text(cells.text).to_pylist()], np.float64)


def _undo_half_conversion(cells: Cells, both: Floats) -> None:
    """A spreadsheet set to the wrong order swaps the dates it can, and leaves the rest as text."""
    left = np.isfinite(both).sum(axis=1) == 1
    if not left.any() or (np.abs(both[:, 0] - both[:, 1]) > 0).any():
        return
    converted = np.flatnonzero(cells.matching(r"^\d{4}-") & np.isfinite(both[:, 0]))
    dates = [date.fromordinal(int(days) + EPOCH) for days in both[converted, 0]]
    # By chance, ten different dates all fall before the 13th once in 10,000 tables.
    if len(set(dates)) >= 10 and max(found.day for found in dates) <= 12:
        both[converted] = [[day_number(found.year, found.day, found.month)] for found in dates]


def find_dates(cells: Cells) -> Dates | None:
    """The column's dates, if a sample of it is dates written as text."""
    if cells.plain or not (sample := cells.sample()).with_digits.any():
        return None
    stated = sample.stated
    if sample.share(sample.matching(_MAY_BE_DATE)) < 0.5 * stated:
        return None
    dates = read_dates(sample)
    read = np.isfinite(dates.values(None))
    found, others = sample.share(read), sample.with_digits & ~read
    # Words such as "unsold", or one filler such as 0000-00-00, stand for gaps among dates.
    filler = others.sum() == 1 and read.sum() > 12
    mostly = filler or found >= MIN_DATES * sample.share(sample.with_digits)
    if not (found and mostly and found >= 0.5 * stated):
        return None
    return dates if sample is cells else read_dates(cells)


@lru_cache(maxsize=65_536)
def _readings(text: str) -> tuple[float, float]:
    if len(text) > 40:
        return np.nan, np.nan
    if found := re.fullmatch(_AMONG_WORDS, text):
        text = found[1].replace("_", "-")
    if found := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?", text):
        first, second, year = int(found[1]), int(found[3]), full_year(found[4])
        return day_number(year, second, first), day_number(year, first, second)
    day = _unambiguous(text)
    return day, day


def _unambiguous(text: str) -> float:
    if found := _IN_ERA.match(text):
        year = _ERAS[found[1] or "民國"] + int(found[2].replace("元", "1"))
        text = f"{year}{text[found.end() :]}"
    if found := (
        re.fullmatch(r"(\d{4})[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)[日일.Z]?", text)
        or re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)", text)
        or re.fullmatch(r"(\d{4})(?:[-/M]|[年년] ?)(\d\d?)[月월]?()", text)
    ):
        return day_number(full_year(found[1]), int(found[2]), int(found[3] or 1))
    if found := re.fullmatch(r"(\d\d?)[-/](\d{4})|(0[1-9]|1[0-2])\.((?:19|20)\d\d)", text):
        return day_number(int(found[2] or found[4]), int(found[1] or found[3]), 1)
    if found := next(filter(None, (re.fullmatch(shape, text) for shape in _QUARTER)), None):
        return day_number(full_year(found["year"]), 3 * int(found["quarter"]) - 2, 1)
    if found := re.fullmatch(r"(\d\d?) (?:thg|tháng) (\d\d?)(?:,| năm) (\d{4})", text):
        return day_number(int(found[3]), int(found[2]), int(found[1]))
    if found := re.fullmatch(r"/Date\((\d{11,13})(?:[-+]\d{4})?\)/", text):
        return float(int(found[1]) // 86_400_000)
    tokens = [
        t for t in re.findall(r"\d+|[^\W\d]+", words(text.lower())) if not _FILLER.fullmatch(t)
    ]
    numbers = [token for token in tokens if token.isascii() and token.isdecimal()]
    months = [int(month) for month in map(month_number, tokens) if month > 0]
    if len(months) != 1 or len(numbers) not in (1, 2) or len(tokens) != len(numbers) + 1:
        return np.nan
    *day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # "5 Mar" and "March 15" have no year, but "Mar-15" is a spreadsheet's March 2015.
    if len(year) not in (2, 4) or (
        not day and len(year) == 2 and not re.search(r"[-'/]\d\d$", text)
    ):
        return np.nan
    return day_number(full_year(year), months[0], int(day[0]) if day else 1)
