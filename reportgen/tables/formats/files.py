"""Open a file and hand it to the reader of its format, whatever its extension."""

import codecs
import hashlib
import io
import re
from pathlib import Path

lazy import chardet

from reportgen.errors import InputError
from reportgen.results.data import Source
from reportgen.study.data import unreadable
from reportgen.tables.cells import Grid
from reportgen.tables.formats.archives import CHUNK, ZIP, read_within_limit, unpacked
from reportgen.tables.formats.delimited import delimited_grid, split_delimited
from reportgen.tables.formats.frames import read_json, read_parquet, read_stata
from reportgen.tables.formats.header import Expected
from reportgen.tables.formats.parts import joined
from reportgen.tables.limits import check_bytes
lazy from reportgen.tables.formats.workbook import read_workbook

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# Before release 13, Stata wrote its format's number, the byte order and a 1.
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01\x00")
# The code pages that have other characters in the place of "£" and "²".
_WITHOUT_SIGNS = ("cp874", "tis-620", "cp1250", "cp1251", "koi8-r", "koi8-u")


def read_file(
    path: Path,
    expected: Expected,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    name: str | None = None,
) -> Grid:
    """Read the table in a file, or its parts in a zip."""
    name = name or path.name
    try:
        check_bytes(name, path.stat().st_size)
        with path.open("rb") as file:
            content = [file.read() if path.is_file() else read_within_limit(file, name)]
    except OSError as error:
        raise InputError(unreadable(path, error)) from None
    sha256 = hashlib.sha256(content[0]).hexdigest()
    parts = (
        _read_part(part, label, sha256 if label == name else None, expected, encoding, sheet)
        for label, part in unpacked(content, name)
    )
    return joined(parts, name, sha256)


def _read_part(
    content: list[bytes],
    name: str,
    sha256: str | None,
    expected: Expected,
    encoding: str | None,
    sheet: str | None,
) -> Grid:
    raw = content.pop()
    sha256 = sha256 or hashlib.sha256(raw).hexdigest()
    if raw.startswith((ZIP, _OLD_EXCEL)):
        return read_workbook(raw, Source(name=name, sha256=sha256), expected, sheet)
    if sheet is not None:
        raise InputError(f"{name} is not a workbook, so --sheet does not apply to it.")
    if raw.startswith(b"PAR1"):
        return read_parquet(raw, Source(name=name, sha256=sha256))
    if _STATA.match(raw):
        return read_stata(raw, Source(name=name, sha256=sha256))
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


def _has_signs(raw: bytes) -> bool:
    """Whether "£250" or "m²" stands in the text. Such signs say nothing of its language."""
    return bool(re.search(rb"\xa3(?<![A-Za-z\x80-\xff].)[\d)]", raw)) or b"m\xb2" in raw


def _as_utf8(raw: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    plain = raw.isascii()
    if encoding is None:
        era = chardet.EncodingEra.MODERN_WEB
        encoding = chardet.detect(
            raw,
            max_bytes=CHUNK if plain else len(raw),
            encoding_era=era,
            prefer_superset=True,
            exclude_encodings=_WITHOUT_SIGNS if not plain and _has_signs(raw) else None,
        )["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is not a table in a known format: CSV, xlsx, xls, ods, Parquet, Stata or "
            "JSON Lines. If it is text, name its encoding with --encoding."
        )
    if encoding in ("utf-8", "Windows-1252") and plain:
        return raw, "ascii"
    text = io.BytesIO()
    try:
        with io.TextIOWrapper(io.BytesIO(raw), encoding, newline="") as reader:
            while chunk := reader.read(CHUNK):
                text.write(chunk.encode())
    except LookupError:
        raise InputError(f'--encoding: "{encoding}" is unknown. Try utf-8 or cp1252.') from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text throughout. Name its encoding with --encoding."
        ) from None
    return text.getvalue().removeprefix(codecs.BOM_UTF8), encoding
