"""Find the row that names the columns, below any titles and above any units."""

import re
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from reportgen.errors import InputError
from reportgen.tables.names import quoted, unique_names

# Whether a cell is a name that the caller expects in the header.
Expected = Callable[[str], bool]

# Titles and notes above a table end well before this row.
HEAD_ROWS = 120
_VALUE = re.compile(r"\W*(?:(?:[A-Z]{1,3}\$|[A-Z]{3} |Rs|Rp|RM|R |kr)\W*)?\d")
# A title or a note fills fewer of the columns than this.
MIN_FILL = 0.6


class Start(NamedTuple):
    """The position of a table's first record, and its header's cells, which may be blank."""

    row: int
    names: list[str]


def find_start(rows: Sequence[Sequence[str]], expected: Expected) -> Start | None:
    """Where the records start. With no header, a column must be expected by its number."""
    if (at := find_header(rows, expected)) is not None:
        return Start(at + 1, list(rows[at]))
    if (at := _first_record(rows)) is None:
        return None
    blank = [""] * max(len(rows[at]), round(median(len(row) for row in rows[at:] if row)))
    return Start(at, blank) if any(map(expected, unique_names(blank))) else None


def _first_record(rows: Sequence[Sequence[str]]) -> int | None:
    fills = [sum(bool(cell.strip()) for cell in row) for row in rows]
    typical = median(filter(None, fills)) if any(fills) else 1
    return next((at for at, fill in enumerate(fills) if fill >= MIN_FILL * typical), None)


def find_header(rows: Sequence[Sequence[str]], expected: Expected) -> int | None:
    """The position of the header among a table's first rows, if it has one."""
    rows = [[cell.strip() for cell in row] for row in rows[:HEAD_ROWS]]
    fills = [sum(map(bool, row)) for row in rows]
    if not any(fills):
        return None
    body = [row for row, fill in zip(rows, fills, strict=True) if fill >= min(2, max(fills))]
    body = body[len(body) // 2 :][:20]
    typical = median(sum(map(bool, row)) for row in body)
    numeric = [
        position
        for position in range(max(map(len, body)))
        if (cells := [row[position] for row in body if any(row[position : position + 1])])
        and 2 * sum(bool(_VALUE.match(cell)) for cell in cells) >= len(cells)
    ]
    candidates: list[int] = []
    for index, row in enumerate(rows):
        if fills[index] < max(min(2, max(fills)), MIN_FILL * typical):
            continue
        cells = [row[position] for position in numeric if any(row[position : position + 1])]
        values = sum(bool(_VALUE.match(cell)) for cell in cells)
        if 2 * values <= len(cells) - bool(numeric) or any(map(expected, filter(None, row))):
            candidates.append(index)
        elif fills[index] >= max(3, typical):
            break

    def rank(index: int) -> tuple[bool, int]:
        names = set(filter(None, rows[index]))
        # With no column of numbers, records look like headers, and the first row is the one.
        return any(map(expected, names)), len(names) if numeric else 0

    return max(candidates, key=rank, default=None)


def no_header(name: str, rows: Sequence[Sequence[str]]) -> InputError:
    """The refusal of a table whose columns have no names."""
    if (at := _first_record(rows)) is None:
        return InputError(f"{name} is empty.")
    amounts = {
        number: len(cell)
        for number, cell in enumerate(rows[at], 1)
        if re.fullmatch(r"\D{0,4}\d[\d.,' ]{0,12}\D{0,6}", cell)
    }
    likely = max(amounts, key=amounts.__getitem__, default=1)
    return InputError(
        f"{name} has no header row: it starts with {quoted(', '.join(rows[at]))}. Add a first row "
        f'that names the columns, or give the price by its place, as in --target "Column {likely}".'
    )
