"""Stand-ins for the cells that name items, so that a model can know an item without its name."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.tables.cells import MISSING, Cells, matches

# Any whole number of this many digits fits 64 bits.
_WHOLE = r"^[0-9]{1,18}$"


def item_keys(cells: Cells) -> NDArray[np.uint64]:
    """A hash for each row, 0 where the cell is blank, and the same on every machine.

    Case, spacing, punctuation and the zeros in front that a spreadsheet drops do not count.
    """
    text = cells.text
    if cells.all_numbers and cells.stored is not None and np.abs(cells.stored).max() < 2**53:
        # As text, a long float would have an exponent.
        whole = (cells.stored % 1 == 0).all()
        text = pc.cast(cells.stored.astype(np.int64), text.type) if whole else text
    blank = np.zeros(len(text), bool)
    if not (whole := matches(text, _WHOLE)).all():
        blank = matches(text, MISSING)
        text = pc.replace_substring_regex(pc.utf8_lower(text), r"\.0$|[^\pL\pN/]+", "")
        blank |= np.asarray(pc.equal(text, ""))
        whole = matches(text, _WHOLE)
    hashes = np.zeros(len(text), np.uint64)
    hashes[whole] = pd.util.hash_array(np.asarray(text.filter(whole).cast("int64")))
    others = np.asarray(text.filter(~whole), object)
    hashes[~whole] = pd.util.hash_array(others, categorize=False)
    return cells.spread(np.where(blank, np.uint64(0), hashes), 0)
