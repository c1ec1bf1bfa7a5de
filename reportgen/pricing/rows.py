"""The table as one matrix of numbers, which every model reads."""

from dataclasses import dataclass
from typing import TypeAlias

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.tables.table import Table

Floats: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float32]
Index: TypeAlias = NDArray[np.intp]

# At each end of a feature, this many values may be slips.
STRAYS = 2


class Part(msgspec.Struct, frozen=True, dict=True):
    """A fitted part of a pricer: plain data, which a model file can hold."""


class Layout(Part, frozen=True):
    """What the columns are.

    A category with n `levels` is coded 0 to n-1, n for a gap and n+1 for a value never seen.
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    coordinates: tuple[int, int] | None = None
    dates: tuple[int, ...] = ()


@dataclass(frozen=True)
class Rows:
    """Features (stored by column), prices, and the group that joins the rows of one item.

    `copies` joins only the rows that are alike in everything, if that differs.
    """

    x: Matrix
    y: Floats
    groups: Index
    layout: Layout
    copies: Index | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, index: Index) -> "Rows":
        """These rows, in this order."""
        copies = None if self.copies is None else self.copies[index]
        return Rows(pick(self.x, index), self.y[index], self.groups[index], self.layout, copies)

    def distinct(self) -> tuple["Rows", Floats]:
        """Each repeated row once, with a weight in proportion to its copies."""
        alike = self.groups if self.copies is None else self.copies
        _, first, copies = np.unique(alike, return_index=True, return_counts=True)
        if len(first) == len(self):
            return self, np.ones(len(self))
        return self.take(first), copies / copies.mean()


def pick(x: Matrix, index: Index) -> Matrix:
    """Select rows and keep each column contiguous."""
    return x.T.take(index, axis=1).T


def unseen(x: Matrix, layout: Layout) -> NDArray[np.bool_]:
    """The cells that hold a category which the table lacks."""
    codes = [np.nan if levels is None else len(levels) + 1 for levels in layout.levels]
    return np.asarray(x == np.array(codes))


def rows_of(table: Table) -> Rows:
    """Code the table. Nothing here learns from prices, so it may precede the splits."""
    names = tuple(table.kinds)
    layout = Layout(
        names=names,
        levels=tuple(
            tuple(table.features[name].cat.categories) if kind in ("category", "place") else None
            for name, kind in table.kinds.items()
        ),
        coordinates=(
            (names.index(table.coordinates[0]), names.index(table.coordinates[1]))
            if table.coordinates
            else None
        ),
        dates=tuple(i for i, name in enumerate(names) if table.kinds[name] == "date"),
    )
    copies = table.groups if table.item_column else None
    return Rows(matrix_of(table.features, layout), table.prices, table.items, layout, copies)


def matrix_of(features: pd.DataFrame, layout: Layout) -> Matrix:
    """Code a frame of features, the clients' too, in the table's terms."""
    x = np.empty((len(features), len(layout.names)), dtype=np.float32, order="F")
    for column, (name, levels) in enumerate(zip(layout.names, layout.levels, strict=True)):
        if levels is None:
            x[:, column] = features[name].to_numpy()
            continue
        known = pd.Index(levels).get_indexer(features[name].cat.categories)
        codes = np.append(np.where(known < 0, len(levels) + 1, known), len(levels))
        x[:, column] = codes[features[name].cat.codes.to_numpy()]
    return x


def covered(values: NDArray[np.floating]) -> tuple[float, float]:
    """The range of a feature, without a value or two that lie further out than it is wide."""
    known = values[~np.isnan(values)]
    if len(known) < 10 * (STRAYS + 1):
        return float(known.min(initial=np.inf)), float(known.max(initial=-np.inf))
    ends = [*range(STRAYS + 1), *range(-STRAYS - 1, 0)]
    outer = np.partition(known, ends)[ends]
    low, high = outer[STRAYS], outer[STRAYS + 1]
    near = outer[(outer >= 2 * low - high) & (outer <= 2 * high - low)] if high > low else outer
    return float(near[0]), float(near[-1])
