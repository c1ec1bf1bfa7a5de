"""Rows of cells, lined up for a terminal."""

from collections.abc import Sequence
from itertools import starmap, zip_longest

from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]], left: int | None = None) -> str:
    """The first `left` columns, or all, are flush left. A Chinese character is two letters wide."""
    widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if left is None or place < left else gap + cell

    return "\n".join("  ".join(starmap(padded, enumerate(row))).rstrip() for row in rows)
