"""Spreadsheets: xlsx, xls, xlsb and ods."""

import io
from collections import Counter
from typing import Any

import msgspec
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
from reportgen.tables.formats.cell_formats import signed_cells
from reportgen.tables.formats.header import HEAD_ROWS, Expected, find_header, no_header
from reportgen.tables.limits import MIN_ROWS, check_shape
from reportgen.tables.names import listed, match_columns, unique_names


def read_workbook(raw: bytes, source: Source, expected: Expected, wanted: str | None) -> Grid:
    """Read the sheet named `wanted`, or else the one that holds the table."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            names = match_columns(wanted, book.sheet_names)[:1]
            if not names:
                hint = did_you_mean(wanted, book.sheet_names)
                hint = hint or f" Its sheets are {listed(book.sheet_names)}."
                raise InputError(f'{source.name} has no sheet "{wanted}".{hint}')
        sheets = [_sheet(book, name) for name in names]
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook: {error}. "
            "Save it again without a password or stray cells far from the table, or as CSV."
        ) from None
    sheet = _table_sheet(sheets, source.name, expected)
    check_shape(source.name, columns=sheet.width)
    rows = _rows(sheet)
    _add_signs(rows, sheet, raw)
    head = _head(rows)
    at = find_header(head, expected)
    if at is None:
        raise no_header(source.name, head)
    body = list(zip(*rows[at + 1 :], strict=True)) or [()] * len(head[at])
    columns = [from_objects(*pair) for pair in zip(unique_names(head[at]), body, strict=True)]
    runs = [(0, source.name, (sheet.start or (0, 0))[0] + at + 2)]
    return Grid(msgspec.structs.replace(source, sheet=sheet.name), columns, runs=runs)


def _add_signs(rows: list[list[Any]], sheet: CalamineSheet, raw: bytes) -> None:
    """Give numbers the signs that their formats show. A column is in percent, or it is not."""
    (top, left), percents = sheet.start or (0, 0), Counter[int]()
    for row, column, sign in signed_cells(raw, sheet.name):
        row, column = row - top, column - left
        if 0 <= row < len(rows) and 0 <= column < sheet.width and _is_number(rows[row][column]):
            if sign == "%":
                percents[column] += 1
            else:
                rows[row][column] = Signed(rows[row][column], sign)
    for column, count in percents.items():
        numbered = [cells for cells in rows if _is_number(cells[column])]
        for cells in numbered if 2 * count > len(numbered) else ():
            cells[column] = Signed(round(100 * cells[column], 10), "%")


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
