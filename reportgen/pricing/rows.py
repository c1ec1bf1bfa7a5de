"""The table as one matrix of numbers, which every model reads."""

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Matrix = NDArray[np.float32]
type Index = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Hashes = NDArray[np.uint64]

# At each end of a feature, this many values may be slips, or this share if that is more.
STRAYS, STRAY_SHARE = 2, 0.001


class Part(msgspec.Struct, frozen=True, dict=True):
    """A fitted part of a pricer: plain data, which a model file can hold."""


class Vocabulary(Part, frozen=True):
    """The words of one column. Each row has the numbers of its words in columns `first` on.

    A word is known by its hash, and spelt out in `words` only if many items share it.
    """

    name: str
    first: int
    width: int
    hashes: Hashes
    words: tuple[str, ...]
    # The year that each word is, if any.
    years: Matrix

    @property
    def slots(self) -> slice:
        """Its columns. A slot that no word fills holds the vocabulary's size."""
        return slice(self.first, self.first + self.width)


class Layout(Part, frozen=True):
    """What the columns are: the features by `names`, then the day of the sale, then the words.

    A category with n `levels` is coded 0 to n-1, n for a gap and n+1 for a value never seen.
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    coordinates: tuple[int, int] | None = None
    dates: tuple[int, ...] = ()
    places: tuple[int, ...] = ()
    # Floor areas and the like, by their names.
    sizes: tuple[int, ...] = ()
    # The features that the day of the sale stands in for, and other dates that keep pace with it.
    timing: tuple[int, ...] = ()
    trailing: tuple[int, ...] = ()
    texts: tuple[Vocabulary, ...] = ()
    # The months in one period of the market index; 0 for a table that can have none.
    months: int = 0

    @property
    def day(self) -> int:
        """The column of days since 1970."""
        return len(self.names)

    @property
    def finest(self) -> list[int]:
        """The places, those with the most labels first."""
        return sorted(self.places, key=lambda column: -len(self.levels[column] or ()))


class Rows(Struct, frozen=True):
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

    @property
    def days(self) -> Floats:
        """When each price was set, or NaN."""
        return self.x[:, self.layout.day].astype(float)

    def take(self, index: Index) -> Rows:
        """These rows, in this order."""
        copies = None if self.copies is None else self.copies[index]
        return Rows(pick(self.x, index), self.y[index], self.groups[index], self.layout, copies)

    def plain(self) -> Rows:
        """The features alone."""
        return replace(self, x=self.x[:, : self.layout.day])

    def distinct(self) -> tuple[Rows, Floats]:
        """Each repeated row once, with a weight in proportion to its copies."""
        alike = self.groups if self.copies is None else self.copies
        first = firsts(alike)
        if len(first) == len(self):
            return self, np.ones(len(self))
        copies = np.bincount(alike)[alike[first]]
        return self.take(first), copies / copies.mean()


def count_of(groups: Index) -> int:
    """How many different groups there are."""
    return int(np.count_nonzero(np.bincount(groups)))


def firsts(groups: Index) -> Index:
    """The position of each group's first row, in order."""
    places, first = np.arange(len(groups)), np.full(groups.max(initial=0) + 1, len(groups))
    np.minimum.at(first, groups, places)
    return np.flatnonzero(first[groups] == places)


def pick(x: Matrix, index: Index) -> Matrix:
    """Select rows and keep each column contiguous."""
    return x.T.take(index, axis=1).T


def middle(values: NDArray[np.floating]) -> Floats:
    """The median along the last axis. NumPy sorts several times faster than it takes a median."""
    ranked, count = np.sort(values), values.shape[-1]
    return np.asarray(ranked[..., [(count - 1) // 2, count // 2]].mean(axis=-1, dtype=float))


def covered(values: NDArray[np.floating]) -> tuple[float, float]:
    """The range of a feature, without a few values that lie further out than it is wide."""
    known = values[~np.isnan(values)]
    if len(known) < 10 * (STRAYS + 1):
        return float(known.min(initial=np.inf)), float(known.max(initial=-np.inf))
    ranked, strays = np.sort(known), max(STRAYS, int(STRAY_SHARE * len(known)))
    low, high = ranked[strays], ranked[-1 - strays]
    near = ranked[(ranked >= 2 * low - high) & (ranked <= 2 * high - low)] if high > low else ranked
    return float(near[0]), float(near[-1])
