"""Text with separators: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.results.data import Source
from reportgen.tables.cells import Cells, Grid, Indices, from_text
from reportgen.tables.formats.header import HEAD_ROWS, Expected, Start, find_start, no_header
from reportgen.tables.limits import MAX_CELL_BYTES, cell_too_long, check_shape
from reportgen.tables.names import quoted, unique_names

# In order of trust: a comma is also a decimal mark, and the others seldom occur by chance.
SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_HEAD_BYTES = 4 * MAX_CELL_BYTES


class _Layout(Struct, frozen=True, dict=True):
    separator: str
    escape: str | None
    rows: list[list[str]]
    # The byte at which each row ends.
    ends: list[int]
    start: Start | None

    @cached_property
    def usual_width(self) -> tuple[int, float]:
        """The commonest number of cells below the header, and the share of rows that have it."""
        widths = [len(row) for row in self.rows[self.start.row if self.start else 1 :] if row]
        widths = widths or [len(row) for row in self.rows] or [0]
        width, count = Counter(widths).most_common(1)[0]
        return width, count / len(widths)


class Split(Struct, frozen=True):
    """A text cut into columns of strings."""

    layout: _Layout
    header: list[str]
    columns: list[pa.ChunkedArray]
    ragged: list[str]
    short: list[int]
    # Each record's row in a spreadsheet.
    rows: Indices


def delimited_grid(split: Split, source: Source) -> Grid:
    """Turn the strings into cells, emptying `split` on the way to save memory."""
    columns = []
    for name in unique_names(split.header):
        columns.append(from_text(name, split.columns.pop(0)))
        _check_cells(columns[-1], split.layout, source.name)
        pa.default_memory_pool().release_unused()
    starts = np.flatnonzero(np.diff(split.rows, prepend=-1) != 1).tolist()
    runs = [(start, source.name, int(split.rows[start])) for start in starts]
    return Grid(source, columns, split.ragged, split.short, runs)


def split_delimited(text: bytes, name: str, expected: Expected) -> Split:
    """Cut up UTF-8 text, finding its separator and its header."""
    # The limit is global, and its default is lower than ours.
    csv.field_size_limit(max(csv.field_size_limit(), _HEAD_BYTES))
    try:
        text, layout = _find_layout(text, expected)
        if layout.start is None:
            raise no_header(name, layout.rows)
        split = _read_body(text, layout, layout.start, name)
        _check_ending(text, layout, name)
        return split
    except (csv.Error, pa.ArrowInvalid) as error:
        if "straddl" in str(error) or "field limit" in str(error):
            raise cell_too_long(name) from None
        raise InputError(f"{name} cannot be read as a table: {error}") from None


def _find_layout(text: bytes, expected: Expected) -> tuple[bytes, _Layout]:
    if told := re.match(rb'"?sep=([^\w\s"]|\t)"?[,;\t]*[\r\n]+', text[:200], re.ASCII):
        text, separators = text[told.end() :], told[1].decode()
    else:
        separators = SEPARATORS
    layouts = [
        _layout(text, mark, expected) for mark in separators if mark.encode() in text[:_HEAD_BYTES]
    ]
    layouts = [layout for layout in layouts if layout.usual_width[0] > 1]
    # Nine rows in ten of one width is as regular as a real file needs to be.
    best = max(
        layouts,
        key=lambda x: (len(x.start.names) > 1 if x.start else -1, min(x.usual_width[1], 0.9)),
        default=None,
    )
    if best is None or best.start is None:
        spaced = _layout(text, " ", expected)
        width, share = spaced.usual_width
        if width > 1 and share > 0.9 and spaced.start is not None:
            text = re.sub(rb'("[^"]*")|(?<![^\r\n ]) +| +(?![^\r\n])', rb"\1", text)
            return text, _layout(text, " ", expected)
        single = _layout(text, _NO_SEPARATOR, expected)
        if best is None or (single.start is not None and expected(single.start.names[0])):
            return text, single
    mark = re.escape(best.separator.encode())
    if re.search(mark + b' +"[^"]*" *(' + mark + rb"|[\r\n])", text[: best.ends[-1]]):
        # Arrow takes a quotation mark after a space for part of the cell.
        text = re.sub(b'("[^"]*")|(?<=' + mark + b') +(?=")', rb"\1", text)
        best = _layout(text, best.separator, expected)
    return text, best


def _layout(text: bytes, separator: str, expected: Expected) -> _Layout:
    head = io.StringIO(text[:_HEAD_BYTES].decode(errors="ignore"), newline="")
    lines = list(islice(head, 10 * HEAD_ROWS))
    start = "".join(lines)
    escaped = '\\"' in start and re.search(rf'(?<!\\)\\"[^"{separator}\r\n]', start)
    escape = "\\" if escaped else None
    reader = csv.reader(lines, delimiter=separator, escapechar=escape, skipinitialspace=True)
    offsets = np.cumsum([0, *(len(line.encode()) for line in lines)]).tolist()
    rows, ends = [], []
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        ends.append(offsets[reader.line_num])
    return _Layout(separator, escape, rows, ends, find_start(rows, expected))


def _read_body(text: bytes, layout: _Layout, start: Start, name: str) -> Split:
    (at, header), width = start, layout.usual_width[0]
    check_shape(name, columns=max(width, len(header)))
    if width == len(header) + 1 and _starts_with_row_names(layout.rows[at:]):
        header = ["", *header]
    width = max(width, len(header))
    end = len(text) - len(text[-100:]) + len(text[-100:].rstrip(b"\r\n")) + 1
    body = pa.py_buffer(text)[layout.ends[at - 1] if at else 0 : end]
    table, odd = _parse(body, layout, width)
    check_shape(name, rows=table.num_rows, columns=width)
    numbers = np.arange(table.num_rows + len(odd), dtype=np.int32) + at + 1
    table, lost, short = _with_odd_rows(table, odd, layout, name)
    ragged, numbers = [odd[position] for position in lost], np.delete(numbers, lost)
    if width > len(header):
        extra = [from_text("", column).codes >= 0 for column in table.columns[len(header) :]]
        spilled = np.any(extra, axis=0)
        rows = table.filter(spilled).to_pylist()
        ragged += [layout.separator.join(row.values()) for row in rows]
        short = np.flatnonzero(np.isin(np.flatnonzero(~spilled), short)).tolist()
        table, numbers = table.filter(~spilled) if rows else table, numbers[~spilled]
    return Split(layout, header, table.columns[: len(header)], ragged, short, numbers)


def _starts_with_row_names(rows: list[list[str]]) -> bool:
    """R leaves the row numbers out of its header."""
    numbers = [int(row[0]) for row in rows if row and row[0].isdecimal() and len(row[0]) < 10]
    rising = len(numbers) == len(rows) > 2 and bool((np.diff(numbers) > 0).all())
    return rising and any(row[-1].strip() for row in rows)


def _parse(body: pa.Buffer, layout: _Layout, width: int) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the usual width, and the text of the others by their position."""
    names = [str(position) for position in range(width)]
    odd: dict[int, str] = {}
    if not body.size:
        return pa.table({name: pa.array([], pa.string()) for name in names}), odd

    def note(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        # With threads, Arrow does not know the number of a row that it skips.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_HEAD_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            escape_char=layout.escape or False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=note,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    return table, odd


def _with_odd_rows(
    table: pa.Table, odd: dict[int, str], layout: _Layout, name: str
) -> tuple[pa.Table, list[int], list[int]]:
    """Put back, in their places, the rows that only lack cells or have empty ones to spare.

    Also returns the old positions of the other odd rows, and the new ones of the short rows.
    """
    width = table.num_columns
    ragged, fitted, ended_early = [], {}, []
    for position, text in odd.items():
        _check_quotes(text, layout, name)
        lines = io.StringIO(text, newline="")
        row = next(csv.reader(lines, delimiter=layout.separator, escapechar=layout.escape), [])
        if any(cell.strip() for cell in row[width:]):
            ragged.append(position)
        else:
            fitted[position] = (row + [""] * width)[:width]
            ended_early.append(len(row) < min(width, layout.usual_width[0]))
    if not fitted:
        return table, ragged, []
    regular = np.delete(np.arange(table.num_rows + len(odd)), list(odd))
    order = np.argsort(np.append(regular, list(fitted)), kind="stable")
    added = pa.table(list(zip(*fitted.values(), strict=True)), schema=table.schema)
    short = np.append(np.zeros(table.num_rows, bool), ended_early)[order]
    return pa.concat_tables([table, added]).take(order), ragged, np.flatnonzero(short).tolist()


def _check_ending(text: bytes, layout: _Layout, name: str) -> None:
    """Refuse a text that ends inside a quotation, which Arrow takes for a whole cell."""
    end, stops = len(text), (b"", b"\r", b"\n", layout.separator.encode())
    while (last := text.rfind(b'"', max(0, len(text) - MAX_CELL_BYTES), end)) >= 0:
        end = last
        while text[end - 1 : end] == b'"':
            end -= 1
        # Marks in pairs stand for one, inside the quotation.
        if (last - end) % 2 or (layout.escape and text[end - 1 : end] == b"\\"):
            continue
        may_close = text[last + 1 : last + 2] in (*stops, b" ") and text.count(b'"') % 2 == 0
        if text[end - 1 : end] in stops and not may_close:
            raise InputError(
                f"{name} ends inside a quotation that is never closed, at "
                f"{quoted(text[end : end + 200].decode(errors='ignore'))}. It was probably cut "
                "short: fetch it again, or mend its last row."
            )
        return


def _check_cells(cells: Cells, layout: _Layout, name: str) -> None:
    if cells.all_numbers or not len(cells.text):
        return
    separators = pc.count_substring(cells.text, layout.separator)
    for text in cells.text.filter(
        pc.greater_equal(separators, layout.usual_width[0] - 1)
    ).to_pylist():
        _check_quotes(text, layout, name)


def _check_quotes(text: str, layout: _Layout, name: str) -> None:
    """Refuse a cell that has swallowed the records below it."""
    first, *others = text.splitlines() or [""]
    if not others:
        return
    width = layout.usual_width[0]
    records = [line for line in others if line.count(layout.separator) == width - 1 > 0]
    # Prose has commas too, but a space after each.
    records = [line for line in records if line.count(", ") < width - 1 or width > 6]
    if 2 * len(records) > len(others):
        raise InputError(
            f"{name} has a quotation mark that is never closed, at {quoted(first)}, and the rows "
            "below it would be lost. Close it or remove it."
        )
