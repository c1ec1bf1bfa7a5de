"""Find the column that says when each price was set, and the one pair of coordinates."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.tables import headings
from reportgen.tables.cells import Floats, Mask
from reportgen.tables.values.columns import Column
from reportgen.tables.values.day_numbers import today
from reportgen.tables.values.months import month_number

# This many dates at each end may be mistyped, if they lie over a year from the rest.
STRAYS, STRAY_DAYS = 2, 400
# Bookings lie in the future as a rule. A few such rows among sales are mistyped.
FUTURE_SHARE = 0.05
MOST_PLACEHOLDERS = 4


class SaleDates(Struct, frozen=True):
    """Each row's date as days since 1970, and the columns that it is made from."""

    columns: tuple[str, ...]
    days: Floats
    # The rows whose date was too far from the others to believe.
    slips: Mask | None = None

    def cleaned(self, column: Column) -> Column:
        """The column, without any date that was taken for a slip of the finger."""
        if column.name != self.columns[0]:
            return column
        lookup = column.lookup.astype(float)
        lookup[column.codes[np.isnan(self.days)]] = np.nan
        return replace(column, lookup=lookup)


def without_placeholders(column: Column) -> Column:
    """A column without the dates that stand for none: a turn of the year, far from the rest."""
    if column.kind != "date":
        return column
    days = np.unique(column.lookup[np.isfinite(column.lookup)])
    calendar = days.astype("datetime64[D]")
    day = np.timedelta64(1, "D")
    turn = (calendar + 2 * day).astype("datetime64[Y]") != (calendar - day).astype("datetime64[Y]")
    if not turn.any() or (~turn).sum() < 3:
        return column
    usual = days[~turn]
    reach = max(5 * 365, 3 * np.diff(usual).max())
    gaps = days[turn & ((days < usual[0] - reach) | (days > usual[-1] + reach))]
    # Where years are written as their first day, each of them is such a turn.
    if len(gaps) > MOST_PLACEHOLDERS:
        return column
    lookup = np.where(np.isin(column.lookup, gaps), np.nan, column.lookup)
    return replace(column, lookup=lookup, gap_days=tuple(gaps.tolist()))


def find_sale_dates(
    columns: Sequence[Column], told: str | None, vouched: Collection[str] = ()
) -> SaleDates | None:
    """The dates of the prices. One that lies years from all the others is a gap.

    `vouched` are the columns whose kind the study sets.
    """
    found = _named(columns, told) if told else _by_name(columns, vouched)
    if found is None or not np.isfinite(found.days).any():
        return found
    known = np.sort(found.days[np.isfinite(found.days)])
    strays = min(STRAYS, (len(known) - 1) // 4)
    first, last = known[strays], known[-1 - strays]
    reach = max(STRAY_DAYS, last - first)
    slips = (found.days < first - 3 * reach) | (found.days > last + reach)
    if (ahead := found.days > today() + STRAY_DAYS).mean() <= FUTURE_SHARE:
        slips |= ahead
    return replace(found, days=np.where(slips, np.nan, found.days), slips=slips)


def _named(columns: Sequence[Column], name: str) -> SaleDates:
    column = next((c for c in columns if c.name == name), None)
    if column and column.kind == "date":
        return SaleDates((name,), column.numbers())
    if column and _within(column, 1900, 2200):
        return _from_year(column, [c for c in columns if headings.MONTH.within(c.name)])
    raise InputError(
        f'--date: "{name}" holds no clear dates or years. To say how to read it, give it '
        'kind = "date" and a format such as "%d.%m.%Y" in the study file, under [columns].'
    )


def _by_name(columns: Sequence[Column], vouched: Collection[str]) -> SaleDates | None:
    """Prefer the sale to the listing, and a whole date to a year."""
    timely = [c for c in columns if not headings.NOT_SALE.within(c.name)]
    # Dates that lie years ahead are deadlines, or count in another calendar.
    dates = [c for c in timely if c.kind == "date" and _has_passed(c)]
    years = [c for c in timely if _names_years(c.name) and _within(c, 1900, 1971 + today() / 365)]
    # A car's "year" is its age. Beside a year of building, "year" can only be the sale's.
    built = any(headings.BUILT.within(c.name) and headings.YEAR.within(c.name) for c in columns)
    for says_when in (
        headings.SALE.within,
        headings.PLAIN_DATE.covers,
        headings.LISTING.within,
        lambda name: built and headings.YEAR.covers(name),
    ):
        if column := next((c for c in dates if says_when(c.name)), None):
            return SaleDates((column.name,), column.numbers())
        if year := next((c for c in years if says_when(c.name)), None):
            months = [c for c in timely if headings.MONTH.within(c.name)]
            months = [c for c in months if says_when(c.name) or headings.MONTH.covers(c.name)]
            return _from_year(year, months)
    dates = [column for column in dates if column.name in vouched] or dates
    # Dates of building lie many years before those of the sales.
    middles = [np.median(c.lookup[np.isfinite(c.lookup)]) for c in dates]
    dates = [c for c, day in zip(dates, middles, strict=True) if day > max(middles) - 5 * 365]
    if len(dates) == 1 and not headings.DEADLINE.within(dates[0].name):
        if dates[0].name not in vouched and _gives_age(dates[0], columns):
            return None
        return SaleDates((dates[0].name,), dates[0].numbers())
    return None


def _names_years(name: str) -> bool:
    of_sale = headings.SALE.within(name) and headings.CALENDAR.within(name)
    return of_sale or headings.YEAR.within(name)


def _gives_age(dates: Column, columns: Sequence[Column]) -> bool:
    """Whether items are more worn the earlier their date, as cars are by their registration."""
    rows = np.arange(0, len(dates.codes), len(dates.codes) // 2000 + 1)
    days = pd.Series(dates.numbers(rows))
    if not days.max() - days.min() > 5 * 365:
        return False
    amounts = (pd.Series(c.numbers(rows)) for c in columns if c.kind == "numeric")
    wear = (a for a in amounts if a.nunique() > 12 and a.median() > 5000 and a.std() > a.mean() / 4)
    # A count that runs with the calendar is no wear.
    return any(-0.97 < days.rank().corr(amount.rank()) < -0.4 for amount in wear)


def _has_passed(column: Column) -> bool:
    days = column.lookup[np.isfinite(column.lookup)]
    return len(days) > 0 and bool(np.median(days) < today() + 5 * 365)


def _within(column: Column, low: float, high: float) -> bool:
    if column.kind != "numeric":
        return False
    values = column.lookup[np.isfinite(column.lookup) & (column.lookup != 0)]
    return len(values) > 0 and float(((values >= low) & (values <= high)).mean()) > 0.9


def _from_year(year: Column, candidates: list[Column]) -> SaleDates:
    columns = [year, *[c for c in candidates if np.isfinite(_months(c)).mean() > 0.5][:1]]
    return SaleDates(tuple(column.name for column in columns), days_of(columns))


def _months(column: Column) -> Floats:
    numbers = column.numbers()
    if column.labelled:
        numbers = np.array([*map(month_number, column.labels), np.nan])[numbers.astype(int)]
    return np.where(np.isin(numbers, range(1, 13)), numbers, np.nan)


def days_of(columns: Sequence[Column]) -> Floats:
    """Days since 1970, from a column of dates, or from one of years and perhaps one of months."""
    if columns[0].kind == "date":
        return columns[0].numbers()
    years = np.floor(columns[0].numbers())
    known = (years >= 1900) & (years < 2200)
    months = _months(columns[1]) if len(columns) > 1 else np.full(len(years), np.nan)
    elapsed = (np.where(known, years, 1970) - 1970) * 12 + np.nan_to_num(months, nan=7) - 1
    days = (
        elapsed.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
    )
    middle = np.minimum(days + np.where(np.isnan(months), 0, 14), today())
    return np.asarray(np.where(known, middle, np.nan))


def find_coordinates(columns: Sequence[Column]) -> tuple[str, str] | None:
    """The names of the latitude and the longitude, if the table has both in degrees."""
    north = [c.name for c in columns if headings.LATITUDE.within(c.name) and _within(c, -90, 90)]
    east = [c.name for c in columns if headings.LONGITUDE.within(c.name) and _within(c, -180, 180)]
    return (north[0], east[0]) if north and east and north[0] != east[0] else None
