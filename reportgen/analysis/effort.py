"""How many rows and splits each step gets. A larger table needs fewer for the same precision."""

from math import ceil

from msgspec import Struct

from reportgen.pricing.splits import FOLDS

# Beyond these sizes the errors and curves are settled far within their noise. Cells are rows
# times features.
MODEL_ROWS, MODEL_CELLS = 150_000, 6_000_000
TREE_ROWS, TREE_CELLS = 15_000, 200_000
# Tables up to this size get the classic study in full: ten splits everywhere.
CLASSIC_ROWS = 1000
SPLITS = 10


class Effort(Struct, frozen=True):
    """The plan for one table."""

    model_rows: int
    tree_rows: int
    search_splits: int
    trial_splits: int
    folds: int


def plan(rows: int, features: int) -> Effort:
    """Keep the number of rows scored about level as tables grow."""
    model_rows = min(rows, MODEL_ROWS, max(5000, MODEL_CELLS // features))
    tree_rows = min(model_rows, TREE_ROWS, max(2500, TREE_CELLS // features))

    # A wide table costs as much as a longer one.
    size = (
        tree_rows * max(1, features / 20) if rows > CLASSIC_ROWS else rows * max(1, features / 100)
    )

    def splits(scored: int, least: int) -> int:
        return min(SPLITS, max(least, ceil(scored / size)))

    return Effort(
        model_rows=model_rows,
        tree_rows=tree_rows,
        search_splits=splits(30_000, 3),
        trial_splits=splits(SPLITS * CLASSIC_ROWS, 1),
        folds=FOLDS if model_rows * max(1, features / 100) < 10_000 else 3,
    )
