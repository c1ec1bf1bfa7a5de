"""Find the row that names the columns, below any titles and above any units."""

import re
from collections.abc import Callable, Sequence
from statistics import median

from reportgen.errors import InputError
from reportgen.tables.names import quoted

# Whether a cell is a name that the caller expects in the header.
Expected = Callable[[str], bool]

# Titles and notes above a table end well before this row.
HEAD_ROWS = 120
_VALUE = re.compile(r"\W*(?:(?:[A-Z]{1,3}\$|[A-Z]{3} |Rs|Rp|RM|R |kr)\W*)?\d")
# A title or a note fills fewer of the columns than this.
MIN_FILL = 0.6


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
    first = next((row for row in rows if any(cell.strip() for cell in row)), None)
    if first is None:
        return InputError(f"{name} is empty.")
    return InputError(
        f"{name} has no header row: it starts with {quoted(', '.join(first))}. "
        "Add a first row that names the columns."
    )
