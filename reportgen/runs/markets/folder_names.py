"""A folder name for each market that stays inside the output folder and is its alone."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# Well inside every file system's limit of 255 bytes, at four bytes to a character.
LONGEST = 50
# Devices on Windows, and names that the run's own files could take.
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)( *\..*)?|.*\.(html|pdf|json|csv|eml)")


def folder_names(markets: Iterable[str]) -> dict[str, str]:
    """The name itself where that is safe; otherwise its safe part and a digest of the whole.

    Only digests follow a "~", so no market can be named like another's folder.
    """
    safe = {market: _safe(market) for market in markets}
    # macOS and Windows do not tell "North" from "north".
    uses = Counter(_folded(name) for market, name in safe.items() if name == market)
    return {
        market: name
        if name == market and uses[_folded(name)] == 1
        else f"{name}~{hashlib.sha256(market.encode(errors='replace')).hexdigest()[:12]}"
        for market, name in safe.items()
    }


def _safe(market: str) -> str:
    kept = (c if unicodedata.category(c)[0] in "LNM" or c in " .,'&()+_" else "-" for c in market)
    name = "".join(kept)[:LONGEST].strip(" .-") or "market"
    return name.replace(".", "-") + "_" if _RESERVED.fullmatch(_folded(name)) else name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
