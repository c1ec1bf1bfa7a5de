"""The first questions that the tuned tree asks, in the table's own terms."""

import numpy as np
from msgspec.structs import replace

from reportgen.pricing.models.tree import Tree
from reportgen.pricing.rows import Index, Rows
from reportgen.results.tree import Node
from reportgen.tables.table import shared_labels

# Eight groups are as many as a page can show legibly.
LEVELS = 3
NAMED_VALUES = 6


def top_splits(tree: Tree, rows: Rows) -> Node:
    """Describe the top of a tree that was fitted to `rows`."""
    encoded = tree.encode(rows.x)

    def describe(node: int, members: Index, level: int) -> Node:
        group = Node(rows=len(members), price=float(tree.price[node]))
        first, second = tree.children[:, node]
        if level == LEVELS or first == node:
            return group
        column = tree.feature[node]
        values, levels = encoded[members, column], rows.layout.levels[column]
        goes_left = values <= tree.threshold[node]
        left = describe(first, members[goes_left], level + 1)
        right = describe(second, members[~goes_left], level + 1)
        group = replace(group, feature=rows.layout.names[column], yes=left, no=right)
        if levels is None:
            # The largest value on the left parts these rows as the midpoint does, and reads better.
            return replace(group, threshold=float(str(values[goes_left].max())))
        codes = rows.x[members, column].astype(np.intp)
        sides = [np.bincount(codes[side]) for side in (goes_left, ~goes_left)]
        flip = np.count_nonzero(sides[1]) < np.count_nonzero(sides[0])
        counts = sides[int(flip)]
        named = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        shown = shared_labels(rows.x[:, column].astype(np.intp), rows.groups, len(levels))
        printable = named[np.append(shown, True)[named]]
        return replace(
            group,
            values=tuple((*levels, None)[code] for code in printable[:NAMED_VALUES]),
            value_count=len(named),
            yes=right if flip else left,
            no=left if flip else right,
        )

    return describe(0, np.arange(len(rows)), 0)
