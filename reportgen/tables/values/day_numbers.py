"""Days since 1970, from a year, month and day, or from a date that is kept as a number."""

from datetime import UTC, date, datetime

import numpy as np

from reportgen.tables.cells import Floats

EPOCH = date(1970, 1, 1).toordinal()
# The year before Taiwan's first, and how far Thai years are ahead.
TAIWAN, _THAI_YEARS = 1911, 543


def today() -> float:
    """Today as days since 1970."""
    return float(datetime.now(UTC).date().toordinal() - EPOCH)


def full_year(digits: str) -> int:
    """Two digits mean the latest such year that is not far in the future. Thai years are 25xx."""
    if len(digits) == 4:
        return int(digits) - _THAI_YEARS * (2520 <= int(digits) < 2580)
    return 2000 + int(digits) - (100 if 2000 + int(digits) > datetime.now(UTC).year + 10 else 0)


def day_number(year: int, month: int, day: int) -> float:
    """Days since 1970, or NaN for a day that no calendar of sales has."""
    try:
        return float(date(year, month, day).toordinal() - EPOCH) if 1600 <= year < 2200 else np.nan
    except ValueError, OverflowError:
        return np.nan


def dates_from_numbers(numbers: Floats) -> Floats:
    """Dates kept as numbers, else NaN.

    These are 20240131, 202401, 2024.25, Taiwan's 1130131, spreadsheet serials and Unix time.
    """
    days = np.fmin(from_serial(numbers), np.fmin(_from_years(numbers), _from_taiwan(numbers)))
    for tick in (1, 1e3, 1e6, 1e9):
        # From 1990 to 2049: earlier seconds would pass for other things.
        unix = (numbers > 6.4e8 * tick) & (numbers < 2.5e9 * tick)
        days[unix] = numbers[unix] // (86_400 * tick)
    # 20240131120000 has the time of day as well.
    numbers = np.where((numbers > 19e12) & (numbers < 21e12), numbers // 1e6, numbers)
    compact = ((numbers > 19e6) & (numbers < 26e6)) | ((numbers > 19e4) & (numbers < 21e4))
    for index in np.flatnonzero(compact):
        digits = f"{numbers[index]:.0f}"
        days[index] = day_number(full_year(digits[:4]), int(digits[4:6]), int(digits[6:] or 1))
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
            day_number(TAIWAN + number // 10_000, number // 100 % 100, number % 100)
            for number in numbers[chosen].astype(int).tolist()
        ]
    )
    # Some databases write 2024 as 124, which would lie years ahead.
    if (numbers[chosen] > 1e6).any() and (found > today() + 366).mean() < 0.02:
        days[chosen] = found
    return days


def from_serial(numbers: Floats) -> Floats:
    """A spreadsheet's day numbers as days since 1970, else NaN."""
    # From 1950 to 2064. Day 25,569 of a spreadsheet is the first of 1970.
    return np.where((numbers > 18_263) & (numbers < 60_000), np.floor(numbers) - 25_569, np.nan)
