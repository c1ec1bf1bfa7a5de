"""Free text, cleaned so that its words can be learned from."""

import numpy as np
import pyarrow.compute as pc

from reportgen.tables.cells import MISSING, Cells, encode
from reportgen.tables.values.addresses import CAPITAL, IN_PROSE, LETTER
from reportgen.tables.values.columns import Column

# Links, mail addresses and telephone numbers, which sellers put into descriptions.
_CONTACTS = (
    r"(https?://|www\.)\S+|[^\s@]+@[^\s@]+\.\w+"
    r"|(\+|\b0)\d[\d ()/-]{7,}\d|\(?\b\d{3}\)?[ -]\d{3}-\d{4}\b"
)
_PERSON = (
    r"\b(Mrs?|Ms|Herrn?|Frau|Mme|Sra?|[Cc]ontact|[Cc]all|[Aa]sk for|[Ll]isted by|[Aa]gent|"
    rf"Ansprechpartner)[.:]?( {CAPITAL}{LETTER}+){{1,2}}"
)


def text_column(cells: Cells) -> Column:
    """Each cell as one label, with single spaces between its words and no contacts or addresses."""
    text = pc.replace_substring(cells.text, "_", " ")
    text = pc.replace_substring_regex(text, f"{_CONTACTS}|{_PERSON}|{IN_PROSE}", " ")
    text = pc.replace_substring_regex(text, r"[\s\pZ\p{Cc}]{2,}|[\p{Cc}\xa0]", " ")
    text = pc.utf8_trim_whitespace(text)
    blank = pc.or_(pc.equal(text, ""), cells.matching(MISSING))
    positions, labels = encode(pc.if_else(blank, None, text))
    lookup = np.append(positions, np.int32(-1))
    return Column(cells.name, "category", cells.codes, lookup, np.array(labels.to_pylist(), object))
