"""Open a file, unpack it, and hand it to the reader of its format, whatever its extension."""

import codecs
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import IO

from reportgen.errors import InputError
from reportgen.results.data import Source
from reportgen.tables.cells import Grid
from reportgen.tables.delimited import delimited_grid, split_delimited
from reportgen.tables.frames import read_json, read_parquet
from reportgen.tables.header import Expected
from reportgen.tables.limits import check_bytes
from reportgen.tables.names import listed

_CHUNK = 1 << 22
# Past this size, the rest of a file is measured before it is given any memory.
_MEASURE_FIRST = 64 * _CHUNK
_ZIP, _GZIP, _OLD_EXCEL = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_NOT_TABLES = re.compile(
    r"(?i)^(__MACOSX/|(.*/)?(\.|readme|licen[cs]e))|/$|\.(pdf|md|docx?|html?)$"
)


def read_file(
    path: Path, expected: Expected, *, encoding: str | None = None, sheet: str | None = None
) -> Grid:
    """Read the table in a file."""
    name = path.name
    try:
        check_bytes(name, path.stat().st_size)
        with path.open("rb") as file:
            raw = file.read() if path.is_file() else _read_within_limit(file, name)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    sha256 = hashlib.sha256(raw).hexdigest()
    raw = _unpacked(raw, name)
    if raw.startswith((_ZIP, _OLD_EXCEL)):
        from reportgen.tables.workbook import read_workbook

        return read_workbook(raw, Source(name=name, sha256=sha256), expected, sheet)
    if sheet is not None:
        raise InputError(f"{name} is not a workbook, so --sheet does not apply to it.")
    if raw.startswith(b"PAR1"):
        return read_parquet(raw, Source(name=name, sha256=sha256))
    if raw.startswith(b"SQLite format 3"):
        raise InputError(f"{name} is a database. Give it as sqlite:///{name}, with --query.")
    raw, encoding = _as_utf8(raw, name, encoding)
    source = Source(name=name, sha256=sha256, encoding=encoding)
    if re.match(rb'\s*(\[\s*)?\{\s*"', raw):
        return read_json(raw, source)
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html|table)", raw):
        raise InputError(f"{name} is a web page or XML. Open it and save it as CSV or xlsx.")
    split = split_delimited(raw, name, expected)
    # The bytes and their cells together would be the peak of the whole run's memory.
    del raw
    return delimited_grid(split, source)


def _chunks(file: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK), b"")


def _read_within_limit(file: IO[bytes] | io.BufferedIOBase, name: str) -> bytes:
    content = io.BytesIO()
    for chunk in _chunks(file):
        content.write(chunk)
        check_bytes(name, content.tell())
        if content.tell() == _MEASURE_FIRST and file.seekable():
            for size in accumulate(map(len, _chunks(file)), initial=_MEASURE_FIRST):
                check_bytes(name, size)
            file.seek(_MEASURE_FIRST)
    return content.getvalue()


def _unpacked(raw: bytes, name: str) -> bytes:
    """The one table in a gzip or zip file. A workbook is a zip file too, and stays whole."""
    try:
        if raw.startswith(_GZIP):
            import gzip

            raw = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(raw)), name)
        if raw.startswith(_ZIP) and not _is_workbook(archive := _archive(raw, name)):
            members = [member for member in archive.namelist() if not _NOT_TABLES.search(member)]
            if len(members) != 1:
                names = listed([PurePosixPath(member).name for member in members]) or "no table"
                raise InputError(f"{name} holds {names}. Unpack it and give one table's file.")
            raw = _read_within_limit(archive.open(members[0]), name)
            if raw.startswith(_ZIP):
                _archive(raw, name)
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} cannot be unpacked: {error}.") from None
    return raw


def _archive(raw: bytes, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(raw))
    check_bytes(name, sum(member.file_size for member in archive.infolist()))
    return archive


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def _as_utf8(raw: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None:
        import chardet

        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(raw, max_bytes=len(raw) or 1, encoding_era=era, prefer_superset=True)
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is not a table in a known format: CSV, xlsx, xls, ods, Parquet or JSON Lines. "
            "If it is text, name its encoding with --encoding."
        )
    if encoding in ("utf-8", "Windows-1252") and raw.isascii():
        return raw, "ascii"
    text = io.BytesIO()
    try:
        with io.TextIOWrapper(io.BytesIO(raw), encoding, newline="") as reader:
            while chunk := reader.read(_CHUNK):
                text.write(chunk.encode())
    except LookupError:
        raise InputError(f'--encoding: "{encoding}" is unknown. Try utf-8 or cp1252.') from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text throughout. Name its encoding with --encoding."
        ) from None
    return text.getvalue().removeprefix(codecs.BOM_UTF8), encoding
