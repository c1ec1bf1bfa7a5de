"""What only an xlsx sheet's XML tells: cells that stray far off, and formulas with no value."""

import io
import re
import zipfile
from collections import Counter
from posixpath import join, normpath
from xml.etree import ElementTree

import numpy as np

from reportgen.errors import InputError

_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
# Calamine takes 32 bytes for every place between a sheet's first cell and its last.
_ROOMY = 2_000_000
# So many cells, this far past the others, are slips of the hand.
_STRAYS, _FAR_ROWS, _FAR_COLUMNS = 20, 1000, 50
_CELL = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>.*?</(?:\w+:)?c>'
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)\d+"(?![^>]* t="str")[^>]*><f[ >/][^<]*(?:</f>)?'
    rb"(?:<v ?/>|<v>([^<]*)</v>)?</c>"
)


def column_number(letters: bytes) -> int:
    """The position of a column such as "AB", counting from 0."""
    return int(sum((letter - 64) * 26**n for n, letter in enumerate(letters[::-1]))) - 1


def xlsx_archive(raw: bytes) -> zipfile.ZipFile | None:
    """The workbook's parts, if it is xlsx."""
    book = zipfile.ZipFile(io.BytesIO(raw)) if zipfile.is_zipfile(io.BytesIO(raw)) else None
    return book if book and "xl/workbook.xml" in book.namelist() else None


def sheet_xml(book: zipfile.ZipFile, sheet: str) -> bytes:
    """The part that holds the sheet of this name."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    wanted = {entry.get("name"): entry.get(_RELATION) for entry in sheets}.get(sheet)
    relations = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {entry.get("Id"): entry.get("Target", "") for entry in relations}
    part = normpath(join("/xl", targets.get(wanted, ""))).removeprefix("/")
    return book.read(part) if part in book.namelist() else b""


def uncalculated(book: zipfile.ZipFile, xml: bytes) -> Counter[int]:
    """For each column, the formulas that no spreadsheet has worked out yet."""
    found = _FORMULA.findall(xml) if b"</f>" in xml else []
    # XlsxWriter stores 0 for every formula, and asks for them to be worked out on opening.
    zeros = {value for _, value in found} == {b"0"}
    zeros = zeros and b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
    return Counter(column_number(letters) for letters, value in found if zeros or not value)


def without_strays(raw: bytes, name: str) -> bytes:
    """The workbook without the few cells that would make a small sheet huge."""
    if (book := xlsx_archive(raw)) is None:
        return raw
    sheets = [part for part in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)]
    trimmed = {part: xml for part in sheets if (xml := _trimmed(book.read(part), name))}
    if not trimmed:
        return raw
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for part in dict.fromkeys(book.namelist()):
            copy.writestr(part, trimmed.get(part) or book.read(part))
    return content.getvalue()


def _trimmed(xml: bytes, name: str) -> bytes | None:
    """A sheet's XML without its strays, or None if the sheet can be read as it is."""
    last = re.match(rb'row [^>]*?\br="(\d{1,7})"', xml[xml.rfind(b"row ") :][:500])
    wide = set(re.findall(rb' r="([A-Z]{2,3})\d', xml))
    places = int(last[1] if last else 2**20) * max(map(column_number, wide), default=26)
    # A cell's XML takes some 30 bytes, so a full sheet has more bytes than places.
    if places <= max(_ROOMY, len(xml)) or not (cells := list(re.finditer(_CELL, xml, re.DOTALL))):
        return None
    rows = np.array([int(cell[2]) for cell in cells])
    columns = np.array([column_number(cell[1]) for cell in cells])
    stray = np.zeros(len(cells), bool)
    for positions, far in ((rows, _FAR_ROWS), (columns, _FAR_COLUMNS)):
        last_few = np.sort(positions)[-_STRAYS - 1 :]
        if (gaps := np.diff(last_few) > far).any():
            stray |= positions > last_few[gaps.argmax()]
    if stray.all():
        stray[0] = False
    if (np.ptp(rows[~stray]) + 1) * (np.ptp(columns[~stray]) + 1) > max(5 * _ROOMY, len(xml)):
        raise InputError(
            f"{name} has cells as far off as {(cells[-1][1] + cells[-1][2]).decode()}, on a sheet "
            "that is nearly all empty. Delete them, or copy the table to a new workbook."
        )
    edges = [0, *(edge for at in np.flatnonzero(stray) for edge in cells[at].span()), len(xml)]
    kept = (xml[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return b"".join(kept) if stray.any() else None
