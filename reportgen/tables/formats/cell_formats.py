"""The currency and percent signs that an xlsx sheet shows by its cells' formats.

Calamine gives only the stored numbers, which would pool pounds with euros.
"""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from reportgen.tables.formats.sheet_xml import column_number
from reportgen.tables.values.affixes import currency_in

# ECMA-376's built-in formats for money name no currency, unless the file restates them.
LOCAL_MONEY = "¤"
_BUILT_IN = {"9": "%", "10": "%"} | dict.fromkeys(("5", "6", "7", "8", "42", "44"), LOCAL_MONEY)


def signed_cells(book: zipfile.ZipFile, xml: bytes) -> Iterator[tuple[int, int, str]]:
    """The row, the column and the sign of each cell that has one, counting from 0."""
    if "xl/styles.xml" not in book.namelist():
        return
    if signs := _signs_by_style(ElementTree.fromstring(book.read("xl/styles.xml"))):
        # Parsing a sheet's XML in Python would take several times as long as reading the table.
        pattern = rb'<(?:\w+:)?c(?=[^>]* s="(%b)")[^>]* r="([A-Z]+)(\d+)"' % b"|".join(signs)
        for found in re.finditer(pattern, xml):
            yield int(found[3]) - 1, column_number(found[2]), signs[found[1]]


def _signs_by_style(styles: ElementTree.Element) -> dict[bytes, str]:
    by_format = _BUILT_IN | {
        entry.get("numFmtId", ""): _sign(entry.get("formatCode", ""))
        for entry in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % n: sign for n, id in enumerate(formats) if (sign := by_format.get(id))}


def _sign(code: str) -> str:
    """The currency that a number format names, or "%" if it multiplies by a hundred."""
    # "[$€-407]" is a currency with its locale. Other brackets, and "_)" or "* ", show nothing.
    positive = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", r" \1 ", code).partition(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", positive):
        return "%"
    shown = re.sub(r'[#0?,."\\]+', " ", positive.replace("\\", "")).strip()
    # "ft" and "R" are also a length and a letter, so a sign must be all that the format shows.
    currency = currency_in(shown) if len(shown.split()) == 1 and shown != "ft" else None
    return currency or ""
