"""Find the rows that record one item again: a listing seen each week, or a home sold twice.

Tested on such rows, a model would look better than it is on items that it has not met.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from msgspec.structs import replace
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from reportgen.tables import headings
from reportgen.tables.cells import MISSING, Cells, Indices
from reportgen.tables.limits import MIN_ROWS
from reportgen.tables.roles.casting import Cast
from reportgen.tables.roles.exclusions import count_pairs, names_an_id, row_groups
from reportgen.tables.values.columns import Column

# Fewer returns than this cannot move an error figure, and the split stays scikit-learn's.
NOTABLE_SHARE = 0.02
# Rows of one item agree in most features, though its price, date and days on offer move.
AGREEMENT = 0.5
# Flats at one address share much, but not their size.
SAME_SIZE = 0.7
SAMPLE_ROWS = 5000
# Rows are alike by more than chance if it would account for at most this share of them.
BY_CHANCE = 0.1
_PICTURE = r"(?i)\.(jpe?g|png|webp|gif|avif)\b|[/.](images?|img|photos?|pictures?)[/.]"
_REFERENCE = r"^[\w./-]*\d[\w./-]*\d{3}[\w./-]*$"


def find_keys(
    columns: Sequence[Cells],
    cast: Cast,
    told: Sequence[str],
    lasting: Sequence[Column],
    copies: Indices,
) -> tuple[Cells | None, bool]:
    """The column that names items, and whether some return in rows that are no `copies`."""
    ranked = [(rank, c) for c in columns if (rank := _rank(c, cast, told)) is not None]
    candidates = [(rank, _without_fillers(c)) for rank, c in sorted(ranked, key=lambda r: r[0])]
    for rank, cells in candidates:
        again, before = _returns(cells, copies)
        others = [column for column in lasting if column.name != cells.name]
        if rank == 0 and len(again):
            return cells, True
        if len(again) >= NOTABLE_SHARE * len(copies) and _are_alike(again, before, others):
            return cells, True
    for rank, cells in candidates:
        # A file of clients may number its rows from 1 too.
        counter = cells.plain and pc.min(pc.binary_length(cells.text)).as_py() <= 2
        repeats = len(_returns(cells, copies)[0])
        if rank == 0 or (rank < 5 and not counter and repeats < NOTABLE_SHARE * len(copies)):
            return cells, False
    return None, False


def _rank(cells: Cells, cast: Cast, told: Sequence[str]) -> int | None:
    """How likely a column is to name items, from 0. From 5 on, only returning items prove it."""
    name, role, column = cells.name, cast.roles.get(cells.name), cast.typed.get(cells.name)
    if name in told:
        return 0 if role == "identifier" else None
    if len(cells.distinct) < MIN_ROWS:
        return None
    if headings.ITEM_ID.covers(name) and (role == "identifier" or names_an_id(name)):
        return None if role == "row_number" else 1 if role else 5
    if name in cast.addresses:
        return 2
    # The id of a school, an agent or a model is shared by items that are much alike.
    if headings.OTHERS_ID.within(name):
        return None
    if role == "identifier":
        return 3
    if role == "link":
        sample = cells.sample()
        return None if sample.share(sample.matching(_PICTURE)) > 0.5 else 4
    if column and column.kind == "category" and not names_an_id(name):
        sample = cells.sample()
        return 5 if sample.matching(_REFERENCE).all() and not sample.plain else None
    return 5 if name in cast.maybe_ids else None


def _without_fillers(cells: Cells) -> Cells:
    """The column without what stands for no name: "unknown", 0, or one value on very many rows."""
    counts = cells.counts
    repeated = np.flatnonzero(counts > 1)
    if not len(repeated):
        return cells
    filler = counts > max(20, 20 * np.median(counts))
    few = Cells(cells.name, repeated, cells.distinct.take(repeated))
    filler[repeated] |= few.matching(MISSING + r"|^0+$")
    if not filler.any():
        return cells
    emptied = replace(cells, codes=np.where(cells.spread(filler, False), -1, cells.codes))
    return emptied.take(slice(None))


def _returns(cells: Cells, copies: Indices) -> tuple[Indices, Indices]:
    """The rows whose name an unequal row had before, and those earlier rows."""
    named = np.flatnonzero(cells.codes >= 0)
    if len(named) == len(cells.distinct):
        return named[:0], named[:0]
    first = np.empty(len(cells.distinct), np.intp)
    first[cells.codes[named[::-1]]] = named[::-1]
    again = named[copies[named] != copies[first[cells.codes[named]]]]
    return again, first[cells.codes[again]]


def _are_alike(again: Indices, before: Indices, features: Sequence[Column]) -> bool:
    step = len(again) // SAMPLE_ROWS + 1
    again, before = again[::step], before[::step]
    # Neighbours agree on where they are.
    own = [c for c in features if c.kind != "place" and not headings.is_coordinate(c.name)]
    beyond_chance = []
    for column in own or features:
        agreement = float(np.mean(column.codes[again] == column.codes[before]))
        if headings.SIZE.within(column.name) and agreement < SAME_SIZE:
            return False
        if (chance := _chance(column.codes)) < 1:
            beyond_chance.append((agreement - chance) / (1 - chance))
    return bool(beyond_chance) and float(np.mean(beyond_chance)) >= AGREEMENT


def _chance(codes: Indices) -> float:
    """How often two rows drawn at random agree."""
    return count_pairs(codes + 1) / max(1, len(codes) * (len(codes) - 1) / 2)


def item_groups(names: Cells, copies: Indices) -> Indices:
    """One number for each item, joining the rows that share a name or copy one another."""
    named, distinct = np.flatnonzero(names.codes >= 0), int(copies.max()) + 1
    size = distinct + len(names.distinct)
    ends = copies[named], distinct + names.codes[named]
    links = coo_array((np.ones(len(named), bool), ends), shape=(size, size))
    joined: Indices = connected_components(links, directed=False)[1]
    return pd.factorize(joined[copies])[0]


def twin_groups(lasting: Sequence[Cells], copies: Indices) -> Indices:
    """One number for each item, where no id tells: rows that agree in all `lasting` columns.

    Where a few coarse columns make different items alike by chance, only `copies` are joined.
    """
    columns = sorted(lasting, key=lambda cells: -len(cells.distinct))
    if len(columns) < 2 or len(columns[0].distinct) < MIN_ROWS:
        return copies
    # Twins agree in the finest column, so a share of its values holds whole sets of them.
    rows = np.flatnonzero(columns[0].codes % (len(copies) // (4 * SAMPLE_ROWS) + 1) == 0)
    rows = rows[np.unique(copies[rows], return_index=True)[1]]
    codes = [cells.codes[rows] for cells in columns]
    twins = row_groups(codes)
    if len(rows) - twins.max(initial=0) - 1 < max(3, NOTABLE_SHARE * len(rows)):
        return copies
    # A column that a finer one settles, as a town's latitude does its name, adds no evidence.
    telling: list[Indices] = []
    for own in codes:
        if len(telling) < 12 and all(
            count_pairs(row_groups([t, own])) < 0.9 * count_pairs(t + 1)
            or _chance(t) * len(rows) < 10
            for t in telling
        ):
            telling.append(own)
    expected = np.prod([_chance(own) for own in telling]) * len(rows) ** 2 / 2
    # Were it chance, many more rows would agree in all but the finest column.
    nearly = count_pairs(row_groups(codes[1:]))
    by_chance = max(expected, (nearly - count_pairs(twins)) * 10 * _chance(codes[0]))
    if by_chance > BY_CHANCE * count_pairs(twins):
        return copies
    return row_groups([cells.codes for cells in columns])
