"""How large a table may be. Each limit lies well above real use."""

from reportgen.errors import InputError

# Five million rows of a registry's export take about 1 GB.
MAX_BYTES = 4_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 1_000_000_000
# A spreadsheet's cell holds 32,767 characters; a parcel's outline as text can hold far more.
MAX_CELL_BYTES = 1_000_000
# Below this, a fifth held out for testing is fewer than six prices.
MIN_ROWS = 30


def check_bytes(name: str, size: int) -> None:
    """Refuse a file that is, or unpacks to, more than the limit."""
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_BYTES / 1e9:g} GB of data, which is the limit. "
            "Export fewer rows or columns."
        )


def check_shape(name: str, *, rows: int = 0, columns: int = 0) -> None:
    """Refuse a table that is too long or too wide."""
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"{name} has more than {limit:,} {what}, which is the limit. Export fewer {what}."
            )


def cell_too_long(name: str) -> InputError:
    """The refusal of a cell past the limit."""
    return InputError(
        f"{name} has a cell of more than {MAX_CELL_BYTES:,} bytes, which is the limit. "
        "Look for a quotation mark that is never closed, or remove the column."
    )
