"""Stand-ins for the cells that name items, so that a model can know an item without its name."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.tables.cells import Cells, matches

# Any whole number of this many digits fits 64 bits.
_WHOLE = r"^[0-9]{1,18}$"
# As Python strings, a million keys would take 100 MB.
_AT_ONCE = 50_000


def item_keys(cells: Cells) -> NDArray[np.uint64]:
    """A hash for each row, 0 where the cell is blank, and the same on every machine.

    Case, spacing, punctuation and the zeros in front that a spreadsheet drops do not count.
    """
    if cells.all_numbers and cells.stored is not None:
        numbers = np.abs(cells.stored)
        if numbers.max(initial=0) < 2**53 and not (numbers % 1).any():
            return cells.spread(pd.util.hash_array(numbers.astype(np.int64)), 0)
    text = cells.text
    blank = np.zeros(len(text), bool)
    if not (whole := matches(text, _WHOLE)).all():
        blank = cells.missing.copy()
        text = pc.replace_substring_regex(pc.utf8_lower(text), r"\.0$|[^\pL\pN/]+", "")
        blank |= np.asarray(pc.equal(text, ""))
        whole = matches(text, _WHOLE)
    hashes = np.zeros(len(text), np.uint64)
    hashes[whole] = pd.util.hash_array(np.asarray(text.filter(whole).cast("int64")))
    others = np.flatnonzero(~whole)
    for some in np.array_split(others, len(others) // _AT_ONCE + 1):
        hashes[some] = pd.util.hash_array(np.asarray(text.take(some), object), categorize=False)
    return cells.spread(np.where(blank, np.uint64(0), hashes), 0)
