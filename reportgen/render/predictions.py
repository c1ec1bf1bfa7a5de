"""`predictions.csv`: one line for each client."""

import csv
import io
from collections.abc import Iterable, Sequence

from reportgen.render.notation import places_for
from reportgen.results import Results

COLUMNS = ("name", "price", "low", "high", "asking_price", "tree_price", "trial_range")
NOTES = ("refit_range", "outside_data", "missing")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def prediction_rows(results: Results) -> list[dict[str, str]]:
    """Each client's cells, the prices as plain numbers."""
    places = max(2, places_for(results.target.median))

    def cell(value: str | float | tuple[str, ...]) -> str:
        if isinstance(value, int | float):
            return f"{value:.{places}f}"
        return as_text(value if isinstance(value, str) else "; ".join(value))

    return [
        {key: cell(value) for key in COLUMNS + NOTES if (value := getattr(client, key)) is not None}
        for client in results.clients
    ]


def to_csv(rows: Iterable[dict[str, str]], columns: Sequence[str]) -> bytes:
    """UTF-8, marked as such when it holds anything that Excel would otherwise garble."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
