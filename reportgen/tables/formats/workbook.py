"""Spreadsheets: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from reportgen.errors import InputError, did_you_mean
from reportgen.results.data import Source
from reportgen.tables.cells import Grid, Signed, as_text, from_objects
from reportgen.tables.formats.cell_formats import LOCAL_MONEY, signed_cells
from reportgen.tables.formats.header import HEAD_ROWS, Expected, find_header, find_start, no_header
from reportgen.tables.formats.sheet_xml import sheet_xml, uncalculated, without_strays, xlsx_archive
from reportgen.tables.limits import MIN_ROWS, check_shape
from reportgen.tables.names import listed, match_columns, quoted, unique_names
from reportgen.tables.values.affixes import currency_in


def read_workbook(raw: bytes, source: Source, expected: Expected, wanted: str | None) -> Grid:
    """Read the sheet named `wanted`, or else the one that holds the table."""
    try:
        raw = without_strays(raw, source.name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            names = match_columns(wanted, book.sheet_names)[:1]
            if not names:
                hint = did_you_mean(wanted, book.sheet_names)
                hint = hint or f" Its sheets are {listed(book.sheet_names)}."
                raise InputError(f'{source.name} has no sheet "{wanted}".{hint}')
        sheets = [_sheet(book, name) for name in names]
        sheet = _table_sheet(sheets, source.name, expected)
        check_shape(source.name, columns=sheet.width)
        rows = _rows(sheet)
        (top, left), formulas = sheet.start or (0, 0), Counter[int]()
        if archive := xlsx_archive(raw):
            xml = sheet_xml(archive, sheet.name)
            _add_signs(
                rows, ((r - top, c - left, sign) for r, c, sign in signed_cells(archive, xml))
            )
            formulas = uncalculated(archive, xml)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook: {error}. "
            "Save it again without a password or stray cells far from the table, or as CSV."
        ) from None
    head = _head(rows)
    if (start := find_start(head, expected)) is None:
        raise no_header(source.name, head)
    names = unique_names(start.names)
    for position, name in enumerate(names, left):
        # A total and an average below the table are formulas too, and are not missed.
        if expected(name) and formulas[position] > min(3, (len(rows) - start.row) / 2):
            raise InputError(
                f"{source.name} has formulas under {quoted(name)} whose values are not stored, as "
                "when a program wrote the file. Open it in a spreadsheet and save it again."
            )
    body = list(zip(*rows[start.row :], strict=True)) or [()] * len(names)
    columns = [from_objects(*pair) for pair in zip(names, body, strict=True)]
    runs = [(0, source.name, top + start.row + 1)]
    return Grid(replace(source, sheet=sheet.name), columns, runs=runs)


def _add_signs(rows: list[list[Any]], signs: Iterable[tuple[int, int, str]]) -> None:
    """Give numbers the signs that their formats show. A column is in percent, or it is not."""
    percents, local = Counter[int](), defaultdict[int, list[int]](list)
    for row, column, sign in signs:
        if 0 <= row < len(rows) and 0 <= column < len(rows[row]) and _is_number(rows[row][column]):
            if sign == "%":
                percents[column] += 1
            elif sign == LOCAL_MONEY:
                local[column].append(row)
            else:
                rows[row][column] = Signed(rows[row][column], sign)
    for column, count in percents.items():
        numbered = [cells for cells in rows if _is_number(cells[column])]
        for cells in numbered if 2 * count > len(numbered) else ():
            cells[column] = Signed(round(100 * cells[column], 10), "%")
    for column, chosen in local.items():
        # Beside another currency, the built-in format is the dollar that it is defined with.
        others = {str(cells[column]) for cells in rows if not _is_number(cells[column])}
        if any(currency_in(text) for text in others if re.search(r"\d", text)):
            for row in filter(lambda row: _is_number(rows[row][column]), chosen):
                rows[row][column] = Signed(rows[row][column], "$")


def _is_number(cell: object) -> bool:
    return isinstance(cell, float | int) and not isinstance(cell, bool)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _table_sheet(sheets: list[CalamineSheet], name: str, expected: Expected) -> CalamineSheet:
    def rank(sheet: CalamineSheet) -> tuple[int, int]:
        head = _head(sheet.to_python(nrows=HEAD_ROWS))
        at = find_header(head, expected)
        found = 0 if at is None else sum(map(expected, filter(None, head[at])))
        return min(found, 2) if sheet.width > 1 else 0, min(sheet.height, MIN_ROWS)

    ranks = [rank(sheet) for sheet in sheets if sheet.height]
    if not ranks:
        raise InputError(f"{name} is empty.")
    filled = [sheet for sheet in sheets if sheet.height]
    best = [sheet for sheet, its in zip(filled, ranks, strict=True) if its == max(ranks)]
    if len(best) > 1:
        raise InputError(
            f"{name} has a table on each of the sheets {listed([sheet.name for sheet in best])}. "
            "Choose one with --sheet, or save it as a file of its own."
        )
    return best[0]


def _head(rows: list[list[Any]]) -> list[list[str]]:
    return [[as_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """The cells, with a label that is merged down a column repeated in each of its rows."""
    rows = sheet.to_python(empty_as_none=True)
    top, left = sheet.start or (0, 0)
    try:
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        merged = []
    for (first, column), (last, _) in merged:
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            label = rows[first - top][column - left]
            for row in rows[first - top : last - top + 1] if isinstance(label, str) else ():
                row[column - left] = label
    return rows
