"""Unpack gzip and zip files, without ever holding more than the limit."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from itertools import accumulate
from typing import IO
lazy import gzip

from reportgen.errors import InputError
from reportgen.tables.formats.parts import short_names, table_names
from reportgen.tables.limits import check_bytes

CHUNK = 1 << 22
# Past this size, the rest of a file is measured before it is given any memory.
_MEASURE_FIRST = 64 * CHUNK
ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"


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


def unpacked(content: list[bytes], name: str) -> Iterator[tuple[str, list[bytes]]]:
    """The tables in a file, by name. A workbook is a zip file too, and stays whole.

    Bytes are handed on in a list, which the taker empties so that nothing else keeps them.
    """
    try:
        content.append(_inflated(content.pop(), name))
        if not content[0].startswith(ZIP) or _is_workbook(archive := _archive(content[0], name)):
            yield name, content
            return
        if not (members := table_names(archive.namelist())):
            raise InputError(f"{name} holds no table.")
        size = 0
        for member, label in zip(members, short_names(members), strict=True):
            content = [_inflated(read_within_limit(archive.open(member), name), name)]
            check_bytes(name, size := size + len(content[0]))
            if content[0].startswith(ZIP) and not _is_workbook(_archive(content[0], name)):
                raise InputError(f"{name} holds another zip file, {label}. Unpack it first.")
            yield label if len(members) > 1 else name, content
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} cannot be unpacked: {error}.") from None


def _inflated(raw: bytes, name: str) -> bytes:
    if not raw.startswith(_GZIP):
        return raw
    return read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(raw)), name)


def _archive(raw: bytes, name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(raw))
    check_bytes(name, sum(member.file_size for member in archive.infolist()))
    return archive


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())
