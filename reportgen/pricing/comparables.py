"""Where a client sits among the rows, and the rows most like it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.pricing.rows import Matrix, Rows
from reportgen.results.clients import Comparable, Position, Value
from reportgen.results.models import Importance
from reportgen.tables.table import Table

COMPARABLES = 3
SHOWN_FEATURES = 5
MATCHED_FEATURES = 12


def shown_features(importance: Sequence[Importance]) -> tuple[str, ...]:
    """The leading features; raw coordinates tell a reader nothing, so they come last."""
    ranked = sorted(importance, key=lambda item: len(item.features) > 1)
    return tuple(name for item in ranked for name in item.features)[:SHOWN_FEATURES]


def value_at(features: pd.DataFrame, name: str, row: int) -> Value:
    """One cell, as JSON can hold it."""
    value = features[name].iloc[row]
    return None if pd.isna(value) else value if isinstance(value, str) else float(value)


def position(table: Table, name: str, value: Value) -> Position:
    """The share of rows below a number (ties count half), or that have a category."""
    column, share, equal = table.features[name], None, 0.0
    if isinstance(value, str):
        share = float((column == value).mean())
    elif value is not None:
        equal = float((column == value).sum() / column.count())
        share = float((column < value).sum() / column.count()) + equal / 2
    return Position(feature=name, value=value, share=share, equal=equal)


def closest(
    table: Table, rows: Rows, client: Matrix, importance: Sequence[Importance]
) -> tuple[Comparable, ...]:
    """The distinct rows nearest to one client, with features weighted by their importance."""
    distance = np.zeros(len(rows))
    floor = 0.02 * max(importance[0].rise, 1e-9)
    for item in importance[:MATCHED_FEATURES]:
        for name in item.features:
            column = rows.layout.names.index(name)
            values, own = rows.x[:, column], client[column]
            if rows.layout.levels[column] is not None:
                gaps = (values != own) * float(own != len(rows.layout.levels[column] or ()))
            elif np.isnan(own):
                continue
            else:
                low, high = np.nanquantile(values[:: len(values) // 50_000 + 1], [0.1, 0.9])
                spread = float(high - low) / 2.5 or float(np.nanmax(values) - np.nanmin(values))
                # A row that lacks the value is taken to be as far off as a random one.
                gaps = np.nan_to_num(np.abs(values - own) / (spread or 1), nan=1.0)
            distance += max(item.rise, floor) * gaps
    nearest: dict[int, int] = {}
    for row in np.argsort(distance, kind="stable"):
        nearest.setdefault(int(rows.groups[row]), int(row))
        if len(nearest) == COMPARABLES:
            break
    return tuple(
        Comparable(
            price=float(rows.y[row]),
            values=tuple(value_at(table.features, n, row) for n in shown_features(importance)),
            identity=_identity(table, row),
        )
        for row in nearest.values()
    )


def _identity(table: Table, row: int) -> str | None:
    if table.identifiers is None:
        return None
    return ", ".join(str(cell) for cell in table.identifiers.iloc[row].dropna() if cell) or None
