"""The currency and percent signs that an xlsx sheet shows by its cells' formats.

Calamine gives only the stored numbers, which would pool pounds with euros.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from posixpath import join, normpath
from xml.etree import ElementTree

from reportgen.tables.values.affixes import currency_in

# ECMA-376's built-in formats for percentages. Those for money differ by locale, and name none.
_BUILT_IN = {"9": "%", "10": "%"}
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def signed_cells(raw: bytes, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row, the column and the sign of each cell that has one, counting from 0."""
    if not zipfile.is_zipfile(io.BytesIO(raw)):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as book:
        if not {"xl/styles.xml", "xl/workbook.xml"} <= set(book.namelist()):
            return
        signs = _signs_by_style(ElementTree.fromstring(book.read("xl/styles.xml")))
        if not signs or (part := _part_of(book, sheet)) not in book.namelist():
            return
        # Parsing a sheet's XML in Python would take several times as long as reading the table.
        pattern = rb'<(?:\w+:)?c(?=[^>]* s="(%b)")[^>]* r="([A-Z]+)(\d+)"' % b"|".join(signs)
        for found in re.finditer(pattern, book.read(part)):
            column = sum((letter - 64) * 26**n for n, letter in enumerate(found[2][::-1]))
            yield int(found[3]) - 1, column - 1, signs[found[1]]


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


def _part_of(book: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    wanted = {entry.get("name"): entry.get(_RELATION) for entry in sheets}.get(sheet)
    relations = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {entry.get("Id"): entry.get("Target", "") for entry in relations}
    return normpath(join("/xl", targets.get(wanted, ""))).removeprefix("/")
