"""Unpack gzip and zip files, without ever holding more than the limit."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import PurePosixPath
from typing import IO

from reportgen.errors import InputError
from reportgen.tables.limits import check_bytes
from reportgen.tables.names import listed

CHUNK = 1 << 22
# Past this size, the rest of a file is measured before it is given any memory.
_MEASURE_FIRST = 64 * CHUNK
ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_NOT_TABLES = re.compile(
    r"(?i)^(__MACOSX/|(.*/)?(\.|readme|licen[cs]e))|/$|\.(pdf|md|docx?|html?)$"
)


def _chunks(file: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK), b"")


def read_within_limit(file: IO[bytes] | io.BufferedIOBase, name: str) -> bytes:
    """All of a stream whose size is not known beforehand."""
    content = io.BytesIO()
    for chunk in _chunks(file):
        content.write(chunk)
        check_bytes(name, content.tell())
        if content.tell() == _MEASURE_FIRST and file.seekable():
            for size in accumulate(map(len, _chunks(file)), initial=_MEASURE_FIRST):
                check_bytes(name, size)
            file.seek(_MEASURE_FIRST)
    return content.getvalue()


def unpacked(raw: bytes, name: str) -> bytes:
    """The one table in a gzip or zip file. A workbook is a zip file too, and stays whole."""
    try:
        if raw.startswith(_GZIP):
            import gzip

            raw = read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(raw)), name)
        if raw.startswith(ZIP) and not _is_workbook(archive := _archive(raw, name)):
            members = [member for member in archive.namelist() if not _NOT_TABLES.search(member)]
            if len(members) != 1:
                names = listed([PurePosixPath(member).name for member in members]) or "no table"
                raise InputError(f"{name} holds {names}. Unpack it and give one table's file.")
            raw = read_within_limit(archive.open(members[0]), name)
            if raw.startswith(ZIP):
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
