"""Find the rows that record one item again: a listing seen each week, or a home sold twice.

Tested on such rows, a model would look better than it is on items that it has not met.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from reportgen.tables import headings
from reportgen.tables.cells import Cells, Indices
from reportgen.tables.limits import MIN_ROWS
from reportgen.tables.roles.exclusions import names_an_id
from reportgen.tables.values.columns import Column

# Fewer returns than this cannot move an error figure, and the split stays scikit-learn's.
NOTABLE_SHARE = 0.02
# Rows of one item agree in most features, though its price, date and days on offer move.
AGREEMENT = 0.5
# Flats at one address share much, but not their size.
SAME_SIZE = 0.7
SAMPLE_ROWS = 5000


def find_item_column(
    columns: Sequence[Cells], roles: Mapping[str, str], typed: Sequence[Column], copies: Indices
) -> Cells | None:
    """The id, link or address whose repeats are the same item in rows that are no `copies`."""
    for cells in columns:
        if _may_name_items(cells, roles.get(cells.name)):
            lasting = [c for c in typed if c.kind != "date" and c.name != cells.name]
            if lasting and _repeats_alike(cells, lasting, copies):
                return cells
    return None


def find_key_column(columns: Sequence[Cells], roles: Mapping[str, str]) -> Cells | None:
    """The id or address that names items in a table where hardly any returns."""
    for cells in columns:
        named = int(cells.counts.sum()) if roles.get(cells.name) != "row_number" else 0
        if _may_name_items(cells, roles.get(cells.name)) and named:
            if named - len(cells.distinct) < NOTABLE_SHARE * named:
                return cells
    return None


def item_groups(names: Cells, copies: Indices) -> Indices:
    """One number for each item, joining the rows that share a name or copy one another."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    named, distinct = np.flatnonzero(names.codes >= 0), int(copies.max()) + 1
    size = distinct + len(names.distinct)
    ends = copies[named], distinct + names.codes[named]
    links = coo_array((np.ones(len(named), bool), ends), shape=(size, size))
    joined: Indices = connected_components(links, directed=False)[1]
    return pd.factorize(joined[copies])[0]


def _may_name_items(cells: Cells, role: str | None) -> bool:
    name = cells.name
    address = role == "personal" and headings.ADDRESS.within(name)
    own = headings.ITEM_ID.covers(name) and (role == "identifier" or names_an_id(name))
    return len(cells.distinct) >= MIN_ROWS and (address or own or role == "link")


def _repeats_alike(cells: Cells, features: Sequence[Column], copies: Indices) -> bool:
    named = np.flatnonzero(cells.codes >= 0)
    if len(named) - len(cells.distinct) < NOTABLE_SHARE * len(copies):
        return False
    first = np.empty(len(cells.distinct), np.intp)
    first[cells.codes[named[::-1]]] = named[::-1]
    again = named[copies[named] != copies[first[cells.codes[named]]]]
    if len(again) < NOTABLE_SHARE * len(copies):
        return False
    again = again[:: len(again) // SAMPLE_ROWS + 1]
    before = first[cells.codes[again]]
    beyond_chance = []
    for column in features:
        agreement = float(np.mean(column.codes[again] == column.codes[before]))
        if headings.SIZE.within(column.name) and agreement < SAME_SIZE:
            return False
        chance = float(((np.bincount(column.codes + 1) / len(column.codes)) ** 2).sum())
        if chance < 1:
            beyond_chance.append((agreement - chance) / (1 - chance))
    return bool(beyond_chance) and float(np.mean(beyond_chance)) >= AGREEMENT
