"""The calendar of the market index."""

from datetime import date, datetime

import numpy as np

from reportgen.errors import InputError
from reportgen.pricing.rows import Floats, Index
from reportgen.results.index import YEAR, NoIndex, Step

MONTH = YEAR / 12
STEPS: dict[int, Step] = {1: "month", 3: "quarter", 12: "year"}
# Fewer sales or days than this show noise, and no movement. Any five months have that many days.
FEWEST_SALES, SALES_PER_PERIOD, FEWEST_DAYS = 100, 12, 150
MOST_PERIODS = 200


def month_of(days: Floats) -> Index:
    """Months since January 1970."""
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.intp)


def start_of(months: Index) -> Floats:
    """The first day of each month."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(float)


def months_per_period(days: Floats) -> tuple[int, NoIndex | None]:
    """The shortest period that has sales enough; or 0, and why there is none."""
    known = days[~np.isnan(days)]
    if len(known) and np.ptp(known) < FEWEST_DAYS:
        return 0, "short_span"
    if len(known) >= FEWEST_SALES:
        months = month_of(np.unique(known))
        for step in STEPS:
            used = np.unique(months // step)
            span = int(used[-1] - used[0]) + 1
            # Dates that are only years leave most months empty.
            dense = len(used) > span / 2 and len(known) >= SALES_PER_PERIOD * len(used)
            if (dense or (step == 12 and len(known) >= 5 * len(used))) and 1 < span <= MOST_PERIODS:
                return step, None
    return 0, "few_rows"


def periods_of(days: Floats, months: int) -> tuple[Index, int]:
    """Each row's period, counted from 1 with 0 for no date; and the first period's first month."""
    known, periods = ~np.isnan(days), np.zeros(len(days), np.intp)
    if not (months and known.any()):
        return periods, 0
    numbers = month_of(days[known]) // months
    periods[known] = numbers - numbers.min() + 1
    return periods, int(numbers.min()) * months


def spelled(day: float, like: str = "1970-01-01") -> str | None:
    """A day in ISO form, with no more of it than `like` has."""
    return None if np.isnan(day) else str(np.datetime64(int(np.floor(day)), "D"))[: len(like)]


def day_of(when: object) -> float:
    """A date, an ISO date or "today" as days since 1970. A bare year or month is its middle."""
    text = datetime.now().astimezone().isoformat() if str(when).lower() == "today" else str(when)
    text += {4: "-07-01", 7: "-15"}.get(len(text), "")
    try:
        return float((date.fromisoformat(text[:10]) - date(1970, 1, 1)).days)
    except ValueError:
        raise InputError(f'expected a date such as 2027-03-01, or "today", not "{when}".') from None
