"""Postcodes too fine to learn from, cut back to the districts that they lie in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from reportgen.tables.cells import Indices

# Codes are too fine if this share of the rows have one that at most one other row has,
# and are cut until no more than the second share do.
TOO_FINE, COARSE_ENOUGH = 0.6, 0.2
_OUTWARD = r"([A-Z]{1,2}\d[A-Z\d]?)"
# British codes and sectors, and Canadian, Dutch and Irish codes. The first part is the district.
_TWO_PARTS = re.compile(
    rf"{_OUTWARD}(?:\d[A-Z]{{2}}|/\d)|([A-Z]\d[A-Z])\d[A-Z]\d|(\d{{4}})[A-Z]{{2}}"
    r"|([A-Z]\d[\dW])[A-Z\d]{4}"
)
_SECTOR = re.compile(rf"{_OUTWARD} \d")
_MOST_DIGITS_CUT = 5


def compact(code: str) -> str:
    """A code without spacing. The sector "LS1 1" stays apart from the district "LS11"."""
    code = code.upper()
    if code[-2:-1] == " " and _SECTOR.fullmatch(code):
        return code.replace(" ", "/")
    return code.replace(" ", "").replace("-", "")


def wider_codes(code: str, digits: int) -> Iterator[str]:
    """What a table may have for a client's code, if not the code itself."""
    yield district(code, digits)
    if (bare := compact(code)).isdecimal():
        # The first part of a code given alone, and the ZIP code within ZIP+4.
        yield bare + "x" * digits
        if len(bare) == 9:
            yield district(bare[:5], digits)


def district(code: str, digits: int) -> str:
    """LS17 for "LS17 8AB"; for a number, 981xx with two `digits` cut. Otherwise the code itself."""
    bare = compact(code)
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
    # Brazilian and Portuguese codes have their district before the hyphen.
    least = 3 if re.fullmatch(r"\d{4,5}-\d{3}", codes[len(codes) // 2]) else 1
    for digits in range(least, _MOST_DIGITS_CUT):
        if lonely([district(code, digits) for code in codes]) <= COARSE_ENOUGH:
            return digits
    return _MOST_DIGITS_CUT if max(map(len, codes)) > 6 else 2
