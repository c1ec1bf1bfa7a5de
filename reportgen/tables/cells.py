"""A table before its types are known. Each distinct cell is held, and later parsed, once."""

import hashlib
from bisect import bisect
from collections.abc import Iterable, Sequence
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.results.data import Source
from reportgen.tables.characters import as_typed, is_ascii
from reportgen.tables.limits import MAX_CELL_BYTES, cell_too_long

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.signedinteger[Any]]

_PADDING = " \t\r\n\x00\x1a\xa0\u2007\u202f\u3000\u200b\ufeff"
# What programs write for an empty cell. "NA" and "None" are also real categories.
BLANK = r"(?i)^(nan|nat|null|<na>|n/a|\\N|\?+|[-–—.]+|#[A-Z/0]+[!?]|#N/A|#NV)$"
MISSING = BLANK + (
    r"|^(na|n\.a\.?|n\.?d\.?|k\.? ?a\.?|none|nil|unknown|missing|tb[acd]|not (available|known)"
    r"|[-+]?inf(inity)?|(-|null) [^\x00-@]{1,4}|unbekannt|нет данных|未知|暂无(数据)?)$"
)
_TIME_UNITS = (("days", 86_400), ("hours", 3600), ("min", 60))
# Enough cells to tell what a column holds.
SAMPLE = 500


class Cells(Struct, frozen=True, dict=True):
    """One column. `codes` index the `distinct` values, and are -1 where the cell is empty."""

    name: str
    codes: Indices
    distinct: pa.Array
    # For each distinct value, the number that the container stored, or NaN for text.
    stored: Floats | None = None
    # The numbers were text whose decimal mark could only be a point.
    pointed: bool = False

    @cached_property
    def text(self) -> pa.Array:
        """The distinct values as text."""
        return self.distinct.cast(pa.large_string())

    @cached_property
    def counts(self) -> Indices:
        """How many rows hold each distinct value."""
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    @property
    def all_numbers(self) -> bool:
        """Whether the column holds no text at all."""
        return not pa.types.is_large_string(self.distinct.type)

    @cached_property
    def plain(self) -> bool:
        """Whether every value is a number as a program writes it, which needs no parsing."""
        if self.all_numbers:
            return True
        stages = [self.text[:SAMPLE], self.text] if len(self.text) > SAMPLE else [self.text]
        return all(matches(text, r"^-?[0-9]+(\.[0-9]+)?$").all() for text in stages)

    @cached_property
    def missing(self) -> Mask:
        """Which distinct values say that nothing is known."""
        return np.zeros(len(self.distinct), bool) if self.all_numbers else self.matching(MISSING)

    @cached_property
    def with_digits(self) -> Mask:
        """Which distinct values hold a digit of any script."""
        if self.all_numbers:
            return np.ones(len(self.distinct), bool)
        # Arrow compiles a pattern for every call, and Unicode's classes take ten times as long.
        return self.matching(r"\d" if is_ascii(self.text) else r"\p{Nd}")

    @property
    def stated(self) -> float:
        """The part of the filled rows that are not `missing`."""
        return self.share(~self.missing)

    def matching(self, pattern: str) -> Mask:
        """Which distinct values match."""
        return matches(self.text, pattern)

    def share(self, chosen: Mask) -> float:
        """The part of the filled rows that hold one of the chosen distinct values."""
        return float(self.counts[chosen].sum() / max(1, int(self.counts.sum())))

    def spread(self, values: NDArray[Any], empty: object) -> NDArray[Any]:
        """One value for each row, from one for each distinct value."""
        rows: NDArray[Any] = np.append(values, np.array([empty], values.dtype))[self.codes]
        return rows

    def take(self, rows: Indices | Mask | slice) -> Cells:
        """These rows alone, with no distinct value left unused."""
        codes = self.codes[rows]
        used = np.zeros(len(self.distinct) + 1, bool)
        used[codes] = True
        used = used[:-1]
        if used.all():
            return replace(self, codes=codes)
        codes = recoded(codes, np.cumsum(used, dtype=np.int32) - 1)
        stored = None if self.stored is None else self.stored[used]
        return replace(self, codes=codes, distinct=self.distinct.filter(used), stored=stored)

    def sample(self) -> Cells:
        """A few filled rows from all over the column, or all of it if that is as quick."""
        return self if len(self.distinct) <= SAMPLE else self._sample

    @cached_property
    def _sample(self) -> Cells:
        filled = np.flatnonzero(self.codes >= 0)
        return self.take(filled[:: len(filled) // SAMPLE])

    def example(self, chosen: Mask) -> str:
        """The first of the chosen distinct values."""
        return str(self.text[int(chosen.argmax())])


class Signed(Struct, frozen=True):
    """A stored number with its unit, or with the sign that a workbook's format shows."""

    number: float
    sign: str

    def __str__(self) -> str:
        return f"{as_text(self.number)} {self.sign}"


class Origins(Struct, frozen=True):
    """Where the rows of a grid stand in their files."""

    # For each unbroken run of rows: its first position, its file and its first row there.
    runs: Sequence[tuple[int, str, int]]

    def __call__(self, positions: Iterable[int]) -> list[tuple[str, int]]:
        """The file's name and the row's number in a spreadsheet, for each position."""
        found = []
        for position in map(int, positions):
            start, name, row = self.runs[bisect(self.runs, position, key=lambda run: run[0]) - 1]
            found.append((name, row + position - start))
        return found


class Grid(Struct, frozen=True):
    """Every column of a table, with the rows that could not be lined up with the header."""

    source: Source
    columns: list[Cells]
    ragged: list[str] = []
    # The rows that ended early and were filled up with gaps.
    short: Sequence[int] = ()
    runs: Sequence[tuple[int, str, int]] = ()

    def __post_init__(self) -> None:
        for cells in self.columns:
            longest = 0 if cells.all_numbers else pc.max(pc.binary_length(cells.text)).as_py()
            if (longest or 0) > MAX_CELL_BYTES:
                raise cell_too_long(self.source.name)

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return [cells.name for cells in self.columns]

    @property
    def origins(self) -> Origins:
        """Where each row came from. A source with no rows of its own counts records from 1."""
        return Origins(self.runs or [(0, self.source.name, 1)])


def matches(text: pa.Array, pattern: str) -> Mask:
    """Which strings hold the pattern."""
    found = pc.match_substring_regex(text, pattern)
    return np.asarray(found.fill_null(False) if found.null_count else found, dtype=bool)


def encode(values: pa.Array | pa.ChunkedArray) -> tuple[Indices, pa.Array]:
    """Split values into codes, -1 for null, and the distinct values in order of appearance."""
    if isinstance(values, pa.ChunkedArray) and (values.num_chunks < 2 or not len(values)):
        values = values.combine_chunks()
    encoded = values.dictionary_encode()
    # All chunks share one dictionary, so the text itself is never copied to join them.
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    codes = [c.indices.fill_null(-1) if c.null_count else c.indices for c in chunks]
    return np.concatenate([own.to_numpy() for own in codes]), chunks[-1].dictionary


def from_text(name: str, text: pa.Array | pa.ChunkedArray) -> Cells:
    """A column of strings, without their padding."""
    text = text.cast(pa.large_string())
    # Hashing a million different decimals as text takes several times as long as reading them.
    if len(text) > 20 * SAMPLE and matches(text[:SAMPLE], r"^-?\d+\.(\d\d?|\d{4,})$").mean() > 0.5:
        try:
            numbers = pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64())
        except pa.ArrowInvalid:
            pass
        else:
            return replace(from_arrow(name, numbers), pointed=True)
    codes, distinct = encode(text)
    if (trimmed := _trimmed(distinct)).equals(distinct):
        return Cells(name, codes, distinct)
    merged, distinct = encode(trimmed)
    return Cells(name, recoded(codes, merged), distinct)


def _trimmed(text: pa.Array) -> pa.Array:
    """The cells as they were typed, without their padding, and null where nothing is left."""
    trimmed = pc.utf8_trim(as_typed(text), _PADDING)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def recoded(codes: Indices, new: Indices) -> Indices:
    """The codes, each changed to the `new` one in its place. An empty cell stays so."""
    return np.asarray(np.append(new, np.int32(-1))[codes])


def from_arrow(name: str, values: pa.Array | pa.ChunkedArray) -> Cells:
    """A column of any one type. Stored numbers never pass through a locale."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return from_arrow(name, values.cast(kind.value_type))
    if pa.types.is_decimal(kind) or kind in (pa.float16(), pa.float32()):
        # By way of text, 75.4 stays 75.4 and does not become 75.40000153.
        return from_arrow(name, values.cast(pa.large_string()).cast(pa.float64()))
    if pa.types.is_duration(kind):
        return from_objects(name, values.to_pylist())
    if pa.types.is_floating(kind) and not np.isfinite(np.asarray(values)).all():
        values = pc.if_else(pc.is_finite(values), values, None)
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        codes, distinct = encode(values)
        return Cells(name, codes, distinct, np.asarray(distinct, dtype=np.float64))
    try:
        return from_text(name, values)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return from_objects(name, values.to_pylist())


def from_objects(name: str, values: Sequence[object]) -> Cells:
    """A column of Python values of any mix of types, as in a workbook."""
    objects = np.fromiter(values, object, len(values))
    try:
        codes, distinct = pd.factorize(objects)
    except TypeError:
        return from_objects(name, [v if pd.api.types.is_scalar(v) else str(v) for v in values])
    kind = pd.api.types.infer_dtype(distinct)
    if kind in ("timedelta", "mixed", "mixed-integer"):
        distinct = _with_time_units(distinct)
    if kind == "floating":
        cells = from_arrow(name, pa.array(distinct, pa.float64()))
        return replace(cells, codes=recoded(codes, cells.codes))
    numbers = np.array([_stored_number(value) for value in distinct], dtype=np.float64)
    text = pa.array([as_text(value) for value in distinct], pa.large_string())
    merged, text = encode(_trimmed(text))
    stored = np.full(len(text) + 1, np.nan)
    known = np.isfinite(numbers)
    stored[merged[known]] = numbers[known]
    return Cells(name, recoded(codes, merged), text, stored[:-1] if known.any() else None)


def _with_time_units(values: NDArray[np.object_]) -> NDArray[np.object_]:
    """The values, with each duration in the largest unit that suits the longest."""
    spans = {at: v.total_seconds() for at, v in enumerate(values) if isinstance(v, timedelta)}
    longest = max(map(abs, spans.values()), default=0)
    unit, size = next((pair for pair in _TIME_UNITS if longest >= 3 * pair[1]), _TIME_UNITS[-1])
    for at, seconds in spans.items():
        values[at] = Signed(round(seconds / size, 6), unit)
    return values


def as_text(value: object) -> str:
    """A stored value as a person would type it."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).encode(errors="replace").decode()


def _stored_number(value: object) -> float:
    if isinstance(value, Signed):
        return value.number
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal | np.number):
        return np.nan
    return float(str(value))


def by_row(text: pa.Array, codes: Indices) -> pa.Array:
    """The text that each code stands for, or null where the cell is empty."""
    return text.take(pa.array(codes, mask=codes < 0))


def fingerprint(columns: Sequence[Cells]) -> str:
    """The SHA-256 of a table that is no file."""
    digest = hashlib.sha256()
    for cells in columns:
        digest.update(cells.name.encode() + b"\0" + cells.codes.astype("<i4").tobytes())
        if cells.all_numbers:
            digest.update(np.asarray(cells.distinct, dtype="<f8").tobytes())
        else:
            digest.update("\0".join(cells.text.to_pylist()).encode())
    return digest.hexdigest()
