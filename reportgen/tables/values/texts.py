"""Free text, cleaned so that its words can be learned from."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.tables.cells import MISSING, Cells, encode, matches
from reportgen.tables.values.addresses import CAPITAL, IN_PROSE, LETTER
from reportgen.tables.values.columns import Column
from reportgen.tables.values.vocabulary import CURRENCIES

# Links, mail addresses and telephone numbers, which sellers put into descriptions.
_CONTACTS = (
    r"(https?://|www\.)\S+|[^\s@]+@[^\s@]+\.\w+"
    r"|(\+|\b0)\d[\d ()/-]{7,}\d|\(?\b\d{3}\)?[ -]\d{3}-\d{4}\b"
)
_PERSON = (
    r"\b(Mrs?|Ms|Herrn?|Frau|Mme|Sra?|[Cc]ontact|[Cc]all|[Aa]sk for|[Ll]isted by|[Aa]gent|"
    rf"Ansprechpartner)[.:]?( {CAPITAL}{LETTER}+){{1,2}}"
)
# A title often repeats the price, which a new item does not have yet.
_SUM = r"\d+([.,' \xa0]\d{3})*([.,]\d+)?"
_SIGNS = "[$£¥₠-₿]"
_WORDS = "|".join(word for word in CURRENCIES if word.isalpha() and word not in ("r", "ft"))
_MONEY = (
    rf"({_SIGNS}|\b(Rs\.?|Rp|USD|EUR|CHF|AED)) ?{_SUM}([kKmM]\b)?"
    rf"|{_SUM} ?({_SIGNS}|万[元円]?$|万[元円])"
    rf"|\d+([.,' \xa0]?\d{{3}})+ ?(?i:{_WORDS})($|[\s.,])"
)
# Each step copies the text.
_AT_ONCE = 100_000


def text_column(cells: Cells) -> Column:
    """Each cell as one label, with single spaces and no contacts, addresses or sums of money."""
    starts = range(0, len(cells.text), _AT_ONCE)
    parts = [_cleaned(cells.text[start : start + _AT_ONCE]) for start in starts]
    positions, labels = encode(pa.chunked_array(parts, pa.large_string()))
    del parts
    pa.default_memory_pool().release_unused()
    lookup = np.append(positions, np.int32(-1))
    # Kept in Arrow, a million titles take a third of the memory.
    names: Any = pd.array(labels, dtype="str")
    return Column(cells.name, "category", cells.codes, lookup, names)


def _cleaned(text: pa.Array) -> pa.Array:
    blank = matches(text, MISSING)
    text = pc.replace_substring(text, "_", " ")
    text = pc.replace_substring_regex(text, f"{_CONTACTS}|{_PERSON}|{IN_PROSE}|{_MONEY}", " ")
    text = pc.replace_substring_regex(text, r"[\s\pZ\p{Cc}]{2,}|[\p{Cc}\xa0]", " ")
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.or_(pc.equal(text, ""), blank), None, text)
