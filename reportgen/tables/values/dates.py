"""Dates in any common spelling, as days since 1970. Day and month are settled for each column."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.tables.cells import MISSING, Cells, Floats, encode
from reportgen.tables.characters import plain_text
from reportgen.tables.names import words

Order: TypeAlias = Literal["dmy", "mdy"]

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = (
    "jan january januar janner janv janvier ene enero janeiro gen "
    "gennaio januari sty янв январь января",
    "feb february februar fev fevr fevrier febrero fevereiro febbraio "
    "februari lut фев февр февраль февраля",
    "mar march marz mrz maerz mars marzo marco maart mrt мар март марта",
    "apr april avr avril abr abril aprile kwi апр апрель апреля",
    "may mai mayo maio mag maggio mei maj май мая",
    "jun june juni juin junio junho giu giugno cze июн июнь июня",
    "jul july juli juil juillet julio julho lug luglio lip июл июль июля",
    "aug august aout ago agosto augustus augusti sie авг август августа",
    "sep sept september septembre septiembre set setembro settembre wrz сен сент сентябрь сентября",
    "oct october okt oktober octobre octubre out outubro ott ottobre paz окт октябрь октября",
    "nov november novembre noviembre novembro lis ноя нояб ноябрь ноября",
    "dec december dez dezember decembre dic diciembre dezembro dicembre gru дек декабрь декабря",
)
_MONTH_OF = {name: month for month, names in enumerate(_MONTHS, 1) for name in names.split()}
_FILLER = re.compile(
    r"st|nd|rd|th|er|of|de|del|г|года|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
)
# The time of day and the zone, after a date's last digit.
_TIME = r"(\d)(?:T\d{4,6}|(?i:[T:]|,? +|,? at +)\d\d?(?::\d\d|(?i: ?[ap]m))| [A-Z]{2,4}T$| UTC$).*$"
# "Sat Jan 09 00:00:00 EDT 2021" has its year after the time.
_TIME_WITHIN = r"^(\D+ \d\d?|\D*\d\d? \pL+) \d\d?:\d\d(?::[\d.]+)?(?: [-+\w:/]+)? (\d{4})$"
_YEAR_AND_NUMBER = r"^\d{4}[-/]\d+$|^\d+[-/]\d{4}$"
# The year before the first of each era, in Taiwan and Japan.
_ERAS = {"民國": 1911, "令和": 2018, "R": 2018, "平成": 1988, "H": 1988, "昭和": 1925, "S": 1925}
_IN_ERA = re.compile(rf"({'|'.join(_ERAS)}|(?=1[01]\d\D))(\d{{1,3}}|元)(?=年|([/.])\d\d?\3\d)")
_THAI_YEARS = 543
# The part of a column's filled cells that must be dates.
MIN_DATES = 0.9


def today() -> float:
    """Today as days since 1970."""
    return float(datetime.now(UTC).date().toordinal() - _EPOCH)


@dataclass(frozen=True)
class Dates:
    """For each distinct cell, its date with the day first and with the month first, or NaN."""

    cells: Cells
    day_first: Floats
    month_first: Floats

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
    both = np.array([_readings(text) for text in days.to_pylist()], np.float64).reshape(-1, 2)[
        codes
    ]
    if cells.stored is not None:
        # A workbook's cell that has lost its date format.
        serial = _from_serial(cells.stored)[:, None]
        both = np.where(np.isnan(both) & np.isfinite(both).any(), serial, both)
    if (unread := np.isnan(both).all(axis=1)).any():
        # Where "2024-3" runs on to "2024-13" and beyond, it numbers the year's sales.
        numbered = cells.matching(_YEAR_AND_NUMBER)
        if (past := numbered & unread).sum() > 2 or cells.share(past) > 0.02:
            both[numbered] = np.nan
    _undo_half_conversion(cells, both)
    return Dates(cells, both[:, 0], both[:, 1])


def dates_in_format(cells: Cells, format: str) -> Floats:
    """Each distinct cell's date by a `strptime` format, or NaN where the format does not fit."""
    moment = datetime(2024, 11, 23, tzinfo=UTC)
    try:
        example = moment.strftime(format)
        dated = time.strptime(example, format).tm_year == moment.year
    except (ValueError, re.error):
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
        return _day(*found[:3])

    return np.array([day(text) for text in plain_text(cells.text).to_pylist()], np.float64)


def _undo_half_conversion(cells: Cells, both: Floats) -> None:
    """A spreadsheet set to the wrong order swaps the dates it can, and leaves the rest as text."""
    left = np.isfinite(both).sum(axis=1) == 1
    if not left.any() or (np.abs(both[:, 0] - both[:, 1]) > 0).any():
        return
    converted = np.flatnonzero(cells.matching(r"^\d{4}-") & np.isfinite(both[:, 0]))
    dates = [date.fromordinal(int(days) + _EPOCH) for days in both[converted, 0]]
    # By chance, ten different dates all fall before the 13th once in 10,000 tables.
    if len(set(dates)) >= 10 and max(found.day for found in dates) <= 12:
        both[converted] = [[_day(found.year, found.day, found.month)] for found in dates]


def holds_dates(cells: Cells) -> bool:
    """Whether a sample of the column is dates written as text."""
    if cells.plain:
        return False
    sample = cells.sample()
    if not sample.matching(r"\p{Nd}\P{Nd}|\P{Nd}\p{Nd}").any():
        return False
    stated = sample.share(~sample.matching(MISSING))
    if (
        sample.share(sample.matching(r"\p{Nd}.*\p{Nd}.*\p{Nd}")) < 0.5 * stated
        and not sample.matching(r"\pL{3}\W+\d\d$").any()
    ):
        return False
    found = sample.share(np.isfinite(read_dates(sample).values(None)))
    # Words such as "unsold" stand for gaps, as long as dates are the rule.
    numbered = sample.share(sample.matching(r"\p{Nd}"))
    return found > 0 and found >= MIN_DATES * numbered and found >= 0.5 * stated


def dates_from_numbers(numbers: Floats) -> Floats:
    """Dates kept as numbers, else NaN.

    These are 20240131, 202401, 2024.25, Taiwan's 1130131, spreadsheet serials and Unix time.
    """
    days = np.fmin(_from_serial(numbers), np.fmin(_from_years(numbers), _from_taiwan(numbers)))
    for tick in (1, 1e3, 1e6, 1e9):
        # From 1990 to 2049: earlier seconds would pass for other things.
        unix = (numbers > 6.4e8 * tick) & (numbers < 2.5e9 * tick)
        days[unix] = numbers[unix] // (86_400 * tick)
    compact = ((numbers > 19e6) & (numbers < 26e6)) | ((numbers > 19e4) & (numbers < 21e4))
    for index in np.flatnonzero(compact):
        digits = f"{numbers[index]:.0f}"
        days[index] = _day(_year(digits[:4]), int(digits[4:6]), int(digits[6:] or 1))
    return days


def _from_years(numbers: Floats) -> Floats:
    """Years with a fraction. Whole years alone are no dates, and 2024.3 may be a quarter."""
    days = np.full(len(numbers), np.nan)
    chosen = (numbers >= 1900) & (numbers < 2100)
    years, parts = np.divmod(numbers[chosen], 1)
    hundredths = (100 * parts).round(6)
    if np.isin(hundredths, (0, 10, 20, 30, 40)).all():
        return days
    # 2024.01 to 2024.12 count the months themselves.
    twelfths = hundredths - 1 if np.isin(hundredths, range(1, 13)).all() else 12 * parts
    if (np.abs(twelfths - twelfths.round()) < 0.05).all():
        months = (12 * (years - 1970) + twelfths.round()).astype(int).astype("datetime64[M]")
        days[chosen] = months.astype("datetime64[D]").astype(np.float64)
    else:
        starts = (years - 1970).astype(int).astype("datetime64[Y]").astype("datetime64[D]")
        days[chosen] = starts.astype(np.float64) + np.floor(parts * (365 + (years % 4 == 0)))
    return days


def _from_taiwan(numbers: Floats) -> Floats:
    """Years from 1912, then month and day. With six digits alone, the year could be any era's."""
    days = np.full(len(numbers), np.nan)
    chosen = np.flatnonzero((numbers > 3e5) & (numbers < 1.5e6) & (numbers == np.floor(numbers)))
    found = np.array(
        [
            _day(_ERAS["民國"] + number // 10_000, number // 100 % 100, number % 100)
            for number in numbers[chosen].astype(int).tolist()
        ]
    )
    # Some databases write 2024 as 124, which would lie years ahead.
    if (numbers[chosen] > 1e6).any() and (found > today() + 366).mean() < 0.02:
        days[chosen] = found
    return days


def _from_serial(numbers: Floats) -> Floats:
    # From 1950 to 2064. Day 25,569 of a spreadsheet is the first of 1970.
    return np.where((numbers > 18_263) & (numbers < 60_000), np.floor(numbers) - 25_569, np.nan)


@lru_cache(maxsize=65_536)
def _readings(text: str) -> tuple[float, float]:
    if len(text) > 40:
        return np.nan, np.nan
    if found := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?", text):
        first, second, year = int(found[1]), int(found[3]), _year(found[4])
        return _day(year, second, first), _day(year, first, second)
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
        return _day(_year(found[1]), int(found[2]), int(found[3] or 1))
    if found := re.fullmatch(r"(\d\d?)[-/](\d{4})|(0[1-9]|1[0-2])\.((?:19|20)\d\d)", text):
        return _day(int(found[2] or found[4]), int(found[1] or found[3]), 1)
    if found := re.fullmatch(
        r"(\d{4})(?:\W?Q|年第)([1-4])(?:四半期|季度)?|Q([1-4])\W?(\d{4})", text
    ):
        return _day(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 1)
    tokens = [
        t for t in re.findall(r"\d+|[^\W\d]+", words(text.lower())) if not _FILLER.fullmatch(t)
    ]
    numbers = [token for token in tokens if token.isascii() and token.isdecimal()]
    months = [_MONTH_OF[token] for token in tokens if token in _MONTH_OF]
    if len(months) != 1 or len(numbers) not in (1, 2) or len(tokens) != len(numbers) + 1:
        return np.nan
    *day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # "5 Mar" and "March 15" have no year, but "Mar-15" is a spreadsheet's March 2015.
    if len(year) not in (2, 4) or (
        not day and len(year) == 2 and not re.search(r"[-'/]\d\d$", text)
    ):
        return np.nan
    return _day(_year(year), months[0], int(day[0]) if day else 1)


def _year(digits: str) -> int:
    """Two digits mean the latest such year that is not far in the future. Thai years are 25xx."""
    if len(digits) == 4:
        return int(digits) - _THAI_YEARS * (2520 <= int(digits) < 2580)
    return 2000 + int(digits) - (100 if 2000 + int(digits) > datetime.now(UTC).year + 10 else 0)


def _day(year: int, month: int, day: int) -> float:
    try:
        return float(date(year, month, day).toordinal() - _EPOCH) if 1600 <= year < 2200 else np.nan
    except (ValueError, OverflowError):
        return np.nan


def month_number(name: str) -> float:
    """The month that a name stands for, from 1, or NaN."""
    return float(_MONTH_OF.get(words(name), np.nan))
