"""`predictions.csv`: one line for each client."""

import csv
import io
from collections.abc import Mapping, Sequence

from reportgen.render.notation import places_for
from reportgen.results.dataframes import Cell

SHARES = ("fsd", "gap")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(columns: Mapping[str, Sequence[Cell]], typical_price: float) -> bytes:
    """UTF-8, marked as such when it holds anything that Excel would otherwise garble."""

    def written(key: str) -> list[str]:
        places = 4 if key in SHARES else max(2, places_for(typical_price))
        return [
            ""
            if cell is None
            else as_text(cell)
            if isinstance(cell, str)
            else f"{cell:z.{places}f}"
            for cell in columns[key]
        ]

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, columns))
    writer.writerows(zip(*map(written, columns), strict=True))
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
