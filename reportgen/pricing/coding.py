"""Code a table, and later its clients, as the matrix that a `Layout` describes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from reportgen.pricing import words
from reportgen.pricing.periods import month_of, months_per_period
from reportgen.pricing.rows import Floats, Layout, Matrix, Rows
from reportgen.tables.table import Table

# With more labels than this, a new one is likely, and its words are what is known of it.
MANY_LABELS = 30


def rows_of(table: Table) -> Rows:
    """Code the table. No model is fitted here, so it may precede the splits."""
    names, kinds = tuple(table.kinds), table.kinds
    days = np.full(len(table.prices), np.nan) if table.dates is None else table.dates
    columns = {name: table.features[name].array for name in names} | table.texts

    def of_kind(kind: str) -> tuple[int, ...]:
        return tuple(column for column, name in enumerate(names) if kinds[name] == kind)

    levels = {n: tuple(table.features[n].cat.categories) for n in names if kinds[n] in _LABELLED}
    worded = [n for n in levels if kinds[n] == "category" and _has_words(levels[n])]
    first, texts, slots = len(names) + 1, [], []
    for name in (*table.texts, *worded):
        if learned := words.learn(name, columns[name], table.prices, table.items, first=first):
            texts.append(learned[0])
            slots.append(learned[1])
            first += learned[0].width
    timing = tuple(names.index(form.name) for form in table.date_forms if form.name in kinds)
    north, east = table.coordinates or ("", "")
    layout = Layout(
        names=names,
        levels=tuple(map(levels.get, names)),
        coordinates=(names.index(north), names.index(east)) if table.coordinates else None,
        dates=of_kind("date"),
        places=of_kind("place"),
        sizes=tuple(c for c in of_kind("numeric") if table.is_size(names[c])),
        timing=timing,
        trailing=tuple(
            c for c in of_kind("date") if c not in timing and _trails(columns[names[c]], days)
        ),
        texts=tuple(texts),
        months=months_per_period(days)[0],
    )
    copies = table.groups if table.items.max() < table.groups.max() else None
    return Rows(_matrix(columns, days, slots, layout), table.prices, table.items, layout, copies)


def matrix_of(columns: Mapping[str, Any], days: Floats, layout: Layout) -> Matrix:
    """Code new rows, whose columns are arrays of numbers and categoricals, as of these days."""
    if layout.timing and not np.isnan(days).any():
        # The tree and a user's model read the date where the table has it.
        months = month_of(days)
        when = (
            [days] if layout.timing[0] in layout.dates else [months // 12 + 1970, months % 12 + 1]
        )
        timing = zip(layout.timing, when, strict=False)
        columns = {**columns, **{layout.names[c]: v for c, v in timing if not layout.levels[c]}}
    slots = [words.code(columns[text.name], text) for text in layout.texts]
    return _matrix(columns, days, slots, layout)


def _matrix(
    columns: Mapping[str, Any], days: Floats, slots: list[Matrix], layout: Layout
) -> Matrix:
    width = layout.day + 1 + sum(text.width for text in layout.texts)
    x = np.empty((len(days), width), dtype=np.float32, order="F")
    for column, (name, levels) in enumerate(zip(layout.names, layout.levels, strict=True)):
        if levels is None:
            x[:, column] = np.asarray(columns[name])
            continue
        known = pd.Index(levels).get_indexer(columns[name].categories)
        codes = np.append(np.where(known < 0, len(levels) + 1, known), len(levels))
        x[:, column] = codes[columns[name].codes]
    x[:, layout.day] = days
    for text, coded in zip(layout.texts, slots, strict=True):
        x[:, text.slots] = coded
    return x


_LABELLED = ("category", "place")


def _has_words(labels: tuple[str, ...]) -> bool:
    return len(labels) > MANY_LABELS and sum(" " in label for label in labels) > len(labels) / 2


def _trails(column: Any, days: Floats) -> bool:
    """Whether a date, such as that of listing, varies less when counted from the sale."""
    own = np.asarray(column, float)
    both = ~np.isnan(own + days)
    return bool(both.any() and (own - days)[both].std() < own[both].std())
