"""The sales that a pricer keeps: as comparables, as guides to unknown facts, and to know again."""

from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from reportgen.pricing.rows import (
    Floats,
    Hashes,
    Index,
    Layout,
    Mask,
    Matrix,
    Part,
    Rows,
    covered,
    pick,
)
from reportgen.tables.table import Table, shared_labels

# An item's row is an earlier sale if it is this much older than the client, and else the client.
EARLIER_DAYS = 90
# Where more rows than this are alike by chance, being alike does not make two rows one item.
COINCIDENCE = 0.05
# How much of an item's surprise lasts to its next sale, until the table's own resales say more.
USUAL_LASTING, PRIOR_PAIRS = 0.3, 30


class Sales(Part, frozen=True, kw_only=True):
    """Rows in a random order, each with its `estimate` by a pricer that had not seen its item."""

    layout: Layout
    x: Matrix
    y: Floats
    estimates: Floats
    groups: Index
    keys: Hashes | None
    identities: tuple[str, ...] | None
    # By column of labels: which of them may be printed.
    printable: dict[int, Mask]
    # The range that each feature covers in the whole table.
    low: Floats
    high: Floats
    lasting: float

    @classmethod
    def of(cls, table: Table, everything: Rows, index: Index, estimates: Floats) -> Self:
        """Keep the rows at these positions."""
        order = np.random.default_rng(0).permutation(len(index))
        index, estimates, layout = index[order], estimates[order], everything.layout
        rows, identities = everything.take(index), None
        named = () if table.identifiers is None else table.identifiers.columns
        if table.identifiers is not None:
            cells = table.identifiers.iloc[index].to_numpy(object)
            identities = tuple(", ".join(filter(None, row)) for row in cells)
        low, high = (
            np.array([covered(column) for column in everything.plain().x.T]).reshape(-1, 2).T
        )
        return cls(
            layout=layout,
            x=rows.x,
            y=rows.y,
            estimates=estimates,
            groups=pd.factorize(rows.groups)[0],
            keys=None if table.item_keys is None else table.item_keys[index],
            identities=identities,
            printable={
                column: shared_labels(
                    everything.x[:, column].astype(np.intp), everything.groups, len(levels)
                )
                | (layout.names[column] in named)
                for column, levels in enumerate(layout.levels)
                if levels is not None
            },
            low=low.copy(),
            high=high.copy(),
            lasting=_lasting(rows, np.log(rows.y / estimates)),
        )

    @property
    def days(self) -> Matrix:
        """When each price was set."""
        return self.x[:, self.layout.day]

    @cached_property
    def _digests(self) -> Hashes:
        return digests(self.x, self.layout)

    @cached_property
    def _telling(self) -> bool:
        """Whether rows that are alike in all features are as a rule one item."""
        order = np.lexsort((self.y, self.days, self._digests))
        others = np.diff(self.groups[order]) != 0
        if self.keys is None:
            # Without ids, what shows two items is two prices at one time: a model's trims, say.
            others |= (np.diff(self.y[order]) != 0) & ~(np.diff(self.days[order]) > EARLIER_DAYS)
        return bool((others & (np.diff(self._digests[order]) == 0)).mean() <= COINCIDENCE)

    def recognise(self, x: Matrix, keys: Hashes, listed: Floats) -> tuple[Index, Index]:
        """For each client, the row that it is and its item's last earlier sale; or -1."""
        own, earlier = np.full((2, len(x)), -1)
        keyed = (keys != 0) & (self.keys is not None)
        for by_key in np.unique(keyed).tolist():
            asked = np.flatnonzero(keyed == by_key)
            ours = self.keys if by_key and self.keys is not None else self._digests
            theirs = keys[asked] if by_key else digests(pick(x, asked), self.layout)
            rows = np.flatnonzero(pd.Index(ours).isin(theirs))
            if not rows.size:
                continue
            rows = rows[np.lexsort((self.days[rows], ours[rows]))]
            starts, stops = (
                np.searchsorted(ours[rows], theirs, side) for side in ("left", "right")
            )
            for at in np.flatnonzero(stops > starts).tolist():
                client, alike = asked[at], rows[starts[at] : stops[at]]
                day = float(x[client, self.layout.day])
                own[client], earlier[client] = self._among(alike, day, listed[client], by_key)
        return own, earlier

    def _among(self, rows: Index, day: float, listed: float, by_key: bool) -> tuple[int, int]:
        at_price = rows[np.abs(self.y[rows] - listed) <= 1e-6 * listed]
        one_item = by_key or (self._telling and np.ptp(self.groups[rows]) == 0)
        rows = rows if one_item else at_price
        before = day - self.days[rows]
        same = rows[~(before > EARLIER_DAYS)]
        # The same price long before is no proof, where the item has a row of now.
        at_price = np.intersect1d(at_price, same) if same.size else at_price
        own = next((int(found[0]) for found in (at_price, same) if found.size), -1)
        sold = rows[(before > EARLIER_DAYS) & (own < 0 or self.y[rows] != self.y[own])]
        return own, int(sold[-1]) if one_item and sold.size else -1


def digests(x: Matrix, layout: Layout) -> Hashes:
    """One number for each row's lasting features."""
    found = np.zeros(len(x), np.uint64)
    for column in sorted(set(range(x.shape[1])) - {layout.day, *layout.timing, *layout.trailing}):
        cells = np.where(np.isnan(x[:, column]), np.float32("inf"), x[:, column] + np.float32(0))
        found = (found + cells.view(np.uint32)) * np.uint64(0xBF58476D1CE4E5B9)
        found ^= found >> np.uint64(29)
    return found


def _lasting(rows: Rows, surprises: Floats) -> float:
    """The slope of an item's surprise on that of its sale before."""
    order = np.lexsort((rows.days, rows.groups))
    bound = 3 * np.median(np.abs(surprises))
    surprises, groups = surprises[order].clip(-bound, bound), rows.groups[order]
    again = (np.diff(groups) == 0) & (np.diff(rows.days[order]) > EARLIER_DAYS)
    first, second, prior = (
        surprises[:-1][again],
        surprises[1:][again],
        PRIOR_PAIRS * surprises.var(),
    )
    return float(
        np.clip((first @ second + USUAL_LASTING * prior) / (first @ first + prior + 1e-30), 0, 1)
    )
