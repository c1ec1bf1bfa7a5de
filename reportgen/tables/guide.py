"""The user's own price index: a file of dates and levels."""

import re
from pathlib import Path

import numpy as np
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.study.data import Data
from reportgen.tables.cells import Cells, Floats
from reportgen.tables.formats.files import read_file
from reportgen.tables.names import listed
from reportgen.tables.values.conventions import Conventions, find_conventions
from reportgen.tables.values.day_numbers import dates_from_numbers

_QUARTER = re.compile(r"(?i)(\d{4})\W*[QTK]([1-4])|[QTK]([1-4])\W*(\d{4})")


class Guide(Struct, frozen=True):
    """Log levels by day, and the day that the table's own prices reach to."""

    days: Floats
    levels: Floats
    end: float


def read_guide(path: Path, data: Data, end: float) -> Guide:
    """Read the index, which must have begun by the table's `end`."""
    grid = read_file(path, lambda cell: False)
    conventions = find_conventions(grid.columns, data)
    dated = ((cells, _days(cells, conventions)) for cells in grid.columns)
    when, days = next((pair for pair in dated if np.isfinite(pair[1]).mean() > 0.5), (None, None))
    numbers = {
        name: found.cells.spread(found.values(found.proven_mark or conventions.mark or "."), np.nan)
        for name, found in conventions.numerals.items()
        if found.cells is not when
    }
    if days is None or len(numbers) != 1:
        raise InputError(
            f"analysis.index: {path.name} must have one column of clear dates and one of levels, "
            f"and has {listed(grid.names)}. Write dates as 2026-03-31, 2026-03 or 2026 Q1."
        )
    (levels,) = numbers.values()
    known = np.isfinite(days) & (levels > 0)
    order = np.argsort(days[known])
    days, levels = days[known][order], levels[known][order]
    if len(days) < 2 or not np.diff(days).all():
        raise InputError(f"analysis.index: {path.name} must have one level for each of its dates.")
    step = float(np.median(np.diff(days)))
    starts = days.astype("datetime64[D]")
    if (starts == starts.astype("datetime64[M]")).all():
        # A period is named by its first day, and its level is that of its middle.
        days = days + step / 2
    if days[0] > end + step:
        latest = np.datetime64(int(end), "D")
        raise InputError(
            f"analysis.index: {path.name} must reach back to {latest}, the table's end."
        )
    return Guide(days, np.log(levels), end)


def _days(cells: Cells, conventions: Conventions) -> Floats:
    texts = cells.text.to_pylist()
    if (quarters := [_QUARTER.fullmatch(text) for text in texts]) and any(quarters):
        starts = [q and f"{q[1] or q[4]}-{3 * int(q[2] or q[3]) - 2:02}-01" for q in quarters]
    elif all(re.fullmatch(r"(19|20)\d\d", text) for text in texts):
        starts = [f"{year}-01-01" for year in texts]
    elif dates := conventions.dates.get(cells.name):
        order = conventions.order_of(dates)
        return cells.spread(
            np.where(bool(order) or not dates.doubtful, dates.values(order), np.nan), np.nan
        )
    elif numerals := conventions.numerals.get(cells.name):
        return cells.spread(dates_from_numbers(numerals.values(".")), np.nan)
    else:
        return np.full(len(cells.codes), np.nan)
    days = np.array(starts, "datetime64[D]")
    return cells.spread(np.where(np.isnat(days), np.nan, days.astype(float)), np.nan)
