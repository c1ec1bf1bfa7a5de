"""Postcodes too fine to learn from, cut back to the districts that they lie in."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.tables.cells import Indices

# Codes are too fine if this share of the rows have one that at most one other row has,
# and are cut until no more than the second share do.
TOO_FINE, COARSE_ENOUGH = 0.6, 0.2
# British, Canadian and Dutch codes, whose first part is the district.
_TWO_PARTS = re.compile(r"([A-Z]{1,2}\d[A-Z\d]?)\d[A-Z]{2}|([A-Z]\d[A-Z])\d[A-Z]\d|(\d{4})[A-Z]{2}")
_MOST_DIGITS_CUT = 5


def district(code: str, digits: int) -> str:
    """LS17 for "LS17 8AB"; for a number, 981xx with two `digits` cut. Otherwise the code itself."""
    bare = re.sub(r"[ -]", "", code).upper()
    if found := _TWO_PARTS.fullmatch(bare):
        return found[found.lastindex or 0]
    return bare[:-digits] + "x" * digits if bare.isdecimal() and 0 < digits < len(bare) else code


def digits_to_cut(codes: Sequence[str], rows: Indices) -> int:
    """What to pass to `district`, or 0 if the codes serve as they are."""

    def lonely(labels: Sequence[str]) -> float:
        sizes: Counter[str] = Counter()
        for label, count in zip(labels, rows.tolist(), strict=True):
            sizes[label] += count
        return sum(size for size in sizes.values() if size <= 2) / max(1, sizes.total())

    if lonely(codes) < TOO_FINE:
        return 0
    for digits in range(1, _MOST_DIGITS_CUT):
        if lonely([district(code, digits) for code in codes]) <= COARSE_ENOUGH:
            return digits
    return _MOST_DIGITS_CUT if max(map(len, codes)) > 6 else 2
