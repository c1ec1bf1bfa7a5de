"""Tables that know their own types: DataFrames, Parquet and JSON."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from typing import Any
lazy import json

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyarrow.json
lazy from pyarrow.parquet import ParquetFile

from reportgen.errors import InputError
from reportgen.results.data import Source
from reportgen.tables.cells import Cells, Grid, fingerprint, from_arrow, from_objects
from reportgen.tables.limits import check_bytes, check_shape
from reportgen.tables.names import unique_names


def read_frame(frame: pd.DataFrame, name: str) -> Grid:
    """Read a DataFrame, which stays as it is. An index counts as a column if it has a name."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name} must be a pandas DataFrame, not {type(frame).__name__}.")
    columns = _from_frame(frame, name)
    return Grid(Source(name=name, sha256=fingerprint(columns)), columns)


def _from_frame(frame: pd.DataFrame, name: str) -> list[Cells]:
    check_shape(name, rows=len(frame), columns=frame.shape[1])
    levels = [
        (level, frame.index.get_level_values(position))
        for position, level in enumerate(frame.index.names)
        if level is not None and level not in frame.columns
    ]
    pairs: list[tuple[Any, Any]] = [*levels, *frame.items()]
    names = unique_names(
        " ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key, _ in pairs
    )
    columns = []
    for label, (_, values) in zip(names, pairs, strict=True):
        try:
            # Arrow takes several times as long over a Series as over its numbers.
            bare = isinstance(values.dtype, np.dtype) and values.dtype.kind in "if"
            array = pa.array(values.to_numpy() if bare else values, from_pandas=True)
        except pa.ArrowException, OverflowError, TypeError, UnicodeError:
            array = None
        if array is None or _is_pandas_own(array.type):
            columns.append(from_objects(label, [*map(_plain, values.tolist())]))
        else:
            columns.append(from_arrow(label, array))
    return columns


def _plain(value: object) -> object:
    """A period as its first day. A whole year stays a year."""
    if isinstance(value, pd.Period):
        return value.year if value.freqstr.startswith("Y") else value.start_time.date()
    return value


def _is_pandas_own(kind: pa.DataType) -> bool:
    """Whether these are intervals, periods or the like, or categories of them."""
    inner = kind.value_type if pa.types.is_dictionary(kind) else kind
    return isinstance(inner, pa.BaseExtensionType)


def read_parquet(raw: bytes, source: Source) -> Grid:
    """Read a Parquet file, one column at a time."""
    try:
        file = ParquetFile(pa.BufferReader(raw))
        facts = file.metadata
        check_shape(source.name, rows=facts.num_rows, columns=facts.num_columns)
        groups = range(facts.num_row_groups)
        check_bytes(source.name, sum(facts.row_group(i).total_byte_size for i in groups))
        if any(map(_holds_pandas_own, file.schema_arrow)):
            return Grid(source, _from_frame(pd.read_parquet(io.BytesIO(raw)), source.name))
        return Grid(source, _from_table(file.read()))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{source.name} cannot be read as Parquet: {error}") from None


def _holds_pandas_own(field: pa.Field) -> bool:
    """Until pandas has made its types known, Arrow gives a period as a bare count."""
    stated = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return str(getattr(field.type, "extension_name", stated)).startswith("pandas.")


def read_stata(raw: bytes, source: Source) -> Grid:
    """Read a Stata file, with its codes as their labels."""
    try:
        # pandas warns of what it has mended, such as text in an older encoding.
        with warnings.catch_warnings(action="ignore"):
            try:
                frame = pd.read_stata(io.BytesIO(raw))
            except ValueError:
                # pandas refuses one label for two codes.
                frame = pd.read_stata(io.BytesIO(raw), convert_categoricals=False)
    except (ValueError, LookupError, OverflowError, StopIteration, struct.error) as error:
        raise InputError(f"{source.name} cannot be read as a Stata file: {error}") from None
    return Grid(source, _from_frame(frame, source.name))


def read_json(text: bytes, source: Source) -> Grid:
    """Read JSON Lines, or one JSON list of records. Nested keys become `outer.inner`."""
    try:
        table = _json_lines(text, source.name)
    except pa.ArrowException:
        # Arrow takes neither a list of records nor a key whose values differ in type.
        table = None
    if table is not None and table.num_rows > 1:
        return Grid(source, _from_table(table))
    records = [dict(_flattened(record)) for record in _records(text, source.name)]
    keys = list({key: None for record in records for key in record})
    check_shape(source.name, rows=len(records), columns=len(keys))
    columns = [
        from_objects(name, [record.get(key) for record in records])
        for name, key in zip(unique_names(keys), keys, strict=True)
    ]
    return Grid(source, columns)


def _json_lines(text: bytes, name: str) -> pa.Table:
    """Arrow gives every row a place for every key, so the keys are counted on the way."""
    tables, keys, rows = [], set[str](), 0
    for lines in re.finditer(rb"(?:[^\n]+\n*){1,1000}", text):
        tables.append(pyarrow.json.read_json(pa.BufferReader(lines[0])))
        keys.update(_flat(tables[-1].slice(0, 0)).column_names)
        check_shape(name, rows=(rows := rows + tables[-1].num_rows), columns=len(keys))
    return pa.concat_tables(tables, promote_options="permissive")


def _flat(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def _from_table(table: pa.Table) -> list[Cells]:
    table = _flat(table)
    names = unique_names(table.column_names)
    return [from_arrow(*pair) for pair in zip(names, table.columns, strict=True)]


def _records(text: bytes, name: str) -> list[dict[str, Any]]:
    try:
        try:
            found = msgspec.json.Decoder().decode_lines(text)
        except msgspec.DecodeError:
            # Python programs write NaN, which only Python's own reader takes.
            lines = [text] if text.lstrip().startswith(b"[") else text.splitlines()
            found = [json.loads(line) for line in lines if line.strip()]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON Lines: {error}.") from None
    if len(found) == 1:
        # A download often wraps its records, as in {"count": 2, "results": [...]}.
        parts = found[0].values() if isinstance(found[0], dict) else found
        lists = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict)]
        found = max(lists, key=len, default=found)
    if not all(isinstance(record, dict) for record in found):
        raise InputError(f'{name} must hold one JSON object for each row, as in {{"price": 100}}.')
    return found


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
