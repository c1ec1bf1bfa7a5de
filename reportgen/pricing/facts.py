"""The facts of an item as a reader counts them: a location is one, and so is a title."""

from typing import Literal

import numpy as np
from msgspec import Struct

from reportgen.pricing.basis import score_column
from reportgen.pricing.rows import Layout, Mask, Matrix
from reportgen.results.clients import Value

EARTH_KM = 6371.0


class Fact(Struct, frozen=True):
    """Its `columns` in the coded rows, and in the `prepared` ones."""

    name: str
    kind: Literal["column", "text", "location"]
    columns: list[int]
    prepared: list[int]


def facts_of(layout: Layout) -> list[Fact]:
    """Every fact but the date."""
    located = [*layout.places, *(layout.coordinates or ())]
    facts = {
        name: Fact(name, "column", [column], [column])
        for column, name in enumerate(layout.names)
        if column not in layout.timing and column not in located
    }
    for place, text in enumerate(layout.texts):
        fact = facts.setdefault(text.name, Fact(text.name, "text", [], []))
        fact.columns.extend(range(text.first, text.first + text.width))
        fact.prepared.extend(score_column(layout, place) + step for step in range(3))
    return [Fact("location", "location", located, located)] * bool(located) + [*facts.values()]


def blanks(x: Matrix, layout: Layout) -> Mask:
    """Which of the features have no value."""
    gaps = [np.nan if levels is None else len(levels) for levels in layout.levels]
    return np.asarray(np.isnan(x[:, : layout.day]) | (x[:, : layout.day] == np.array(gaps)))


def unseen(x: Matrix, layout: Layout) -> Mask:
    """Which of the features have a label that the table lacks."""
    codes = [np.nan if levels is None else len(levels) + 1 for levels in layout.levels]
    return np.asarray(x[:, : layout.day] == np.array(codes))


def differing(one: Matrix, other: Matrix) -> Mask:
    """Which cells differ. Two gaps are alike."""
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))


def value_of(row: Matrix, column: int, layout: Layout) -> Value:
    """One coded cell, as JSON can hold it."""
    if (levels := layout.levels[column]) is not None:
        return levels[int(row[column])] if row[column] < len(levels) else None
    # By way of text, 75.4 stays 75.4.
    return None if np.isnan(row[column]) else float(str(row[column]))


def kilometres(x: Matrix, layout: Layout) -> Matrix:
    """Each row's place in space, so that near rows are their distance apart."""
    north, east = np.radians(x[:, layout.coordinates].T.astype(float))
    flat = np.cos(north)
    return np.asarray(
        EARTH_KM * np.array([flat * np.cos(east), flat * np.sin(east), np.sin(north)]).T
    )
