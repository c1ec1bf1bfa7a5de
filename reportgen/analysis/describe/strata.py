"""Rows in groups: the areas of a table, and each group's level with its uncertainty."""

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace
from scipy.special import stdtrit

from reportgen.pricing.rows import Floats, Index, middle
from reportgen.tables.table import Table

# Fewer different items than this say too little about an area, or a kind, to print a figure.
FEWEST_ITEMS = 10
# Huber's constant, times the factor that makes a median deviation a standard one.
BEND = 1.345 * 1.4826
# Keeps exact prices, which leave no deviation, from dividing by zero.
TINY = 1e-6


class Labels(Struct, frozen=True):
    """A column's labels. `codes` has one for each row, and `len(names)` where there is none."""

    column: str
    codes: Index
    names: list[str]


class Levels(Struct, frozen=True):
    """By group: an average that outliers barely move, its standard error, and the counts."""

    level: Floats
    noise: Floats
    median: Floats
    rows: Index
    items: Index

    def take(self, groups: Index) -> Levels:
        """These groups, in this order."""
        return Levels(*(values[groups] for values in astuple(self)))

    def widened(self, variance: Floats) -> Levels:
        """With a further, independent doubt."""
        return replace(self, noise=np.sqrt(self.noise**2 + variance))

    def margin(self, alarms: float = 0.05) -> Floats:
        """How far chance takes a level, either way, in all but this share of tables."""
        return np.asarray(self.noise * stdtrit(np.maximum(self.items - 1, 1), 1 - alarms / 2))


def labels_of(table: Table, column: str) -> Labels:
    """A category's or a place's labels."""
    values = table.features[column].cat
    codes, names = values.codes.to_numpy().astype(np.intp), values.categories.tolist()
    return Labels(column, np.where(codes < 0, len(names), codes), names)


def some_items(items: Index, most: int) -> Index:
    """The positions of about `most` rows, taken item by item."""
    if len(items) <= most:
        return np.arange(len(items))
    draws = np.random.default_rng(0).random(items.max() + 1)[items]
    return np.flatnonzero(draws <= np.partition(draws, most)[most])


def medians(values: Floats, codes: Index, count: int) -> Floats:
    """The median of each of `count` groups, or NaN for an empty one."""
    order = np.argsort(values)
    # Small integers sort in linear time.
    order = order[np.argsort(codes[order].astype(np.min_scalar_type(count)), kind="stable")]
    ranked, sizes = np.append(values[order], np.nan), np.bincount(codes, minlength=count)
    starts = np.cumsum(sizes) - sizes
    halfway = (ranked[starts + (sizes - 1) // 2] + ranked[starts + sizes // 2]) / 2
    return np.asarray(np.where(sizes > 0, halfway, np.nan))


def clusters(codes: Index, items: Index) -> tuple[Index, Index]:
    """Join the rows of one item in one group: each row's cluster, and each cluster's group."""
    group = np.zeros(items.max(initial=0) + 1, dtype=np.intp)
    group[items] = codes
    if (group[items] == codes).all():
        present = np.bincount(items) > 0
        return (np.cumsum(present) - 1)[items], group[present]
    pairs, members = np.unique(codes * len(group) + items, return_inverse=True)
    return members, pairs // len(group)


def softened(misses: Floats, bend: float) -> tuple[Floats, Floats]:
    """Misses that level off past `bend` (the pseudo-Huber score), and the slope at each."""
    shrink = 1 / np.sqrt(1 + (misses / bend) ** 2)
    return misses * shrink, shrink * shrink * shrink


def levels(values: Floats, codes: Index, count: int, items: Index) -> Levels:
    """Each group's level. The rows of one item count as one piece of evidence."""

    def total(addends: Floats) -> Floats:
        return np.bincount(codes, addends, count).astype(float)

    median, rows = medians(values, codes, count), np.bincount(codes, minlength=count)
    misses = values - median[codes]
    # A group's own median is no miss.
    sizes = np.abs(misses[misses != 0])
    bend = max(BEND * float(middle(sizes)), TINY) if sizes.size else TINY
    pulls, slopes = softened(misses, bend)
    weight = np.maximum(total(slopes), 0.3 * np.maximum(rows, 1))
    level = median + total(pulls) / weight
    pulls = softened(values - level[codes], bend)[0]
    members, group = clusters(codes, items)
    distinct = np.bincount(group, minlength=count)
    squares = np.bincount(group, np.bincount(members, pulls) ** 2, count)
    own = squares * distinct / np.maximum(distinct - 1, 1) / weight**2
    # A small group that happens to be quiet is no surer than the groups are on the whole.
    usual = (pulls @ pulls) / len(pulls) / slopes.mean() ** 2 / np.maximum(rows, 1)
    return Levels(level, np.sqrt(np.maximum(own, usual)), median, rows, distinct)
