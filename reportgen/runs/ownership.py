"""Tell the files that reportgen wrote from anybody else's, in a folder that has no ledger."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reportgen.editions import (
    FILE_NAMES,
    HTML,
    PDF,
    PREDICTIONS,
    RESULTS,
    SHEET_LIST,
    SHEETS,
    digest,
    holds,
)
from reportgen.errors import InputError
from reportgen.results import from_json

# Far above any report, so that a large file of somebody else's is not read whole.
MOST_BYTES = 32 * 2**20
# What each file has had near its start since the first release.
_MARKS = {
    RESULTS: rb'\A\{\s*"document": ?"(report|overview)",\s*"schema"',
    HTML: rb'<meta name="generator" content="reportgen',
    PREDICTIONS: rb"\A(\xef\xbb\xbf)?name,price,low,high[,\r\n]",
}


def is_report_file(path: Path) -> bool:
    """Whether a file with one of a report's names was written by reportgen."""
    if not path.is_file() or path.name not in FILE_NAMES:
        return False
    with suppress(OSError):
        if path.name == PDF:
            about = _pdf_objects(_start(path, MOST_BYTES))
            if b"/Creator (reportgen" in about:
                return True
            return b"/Producer (WeasyPrint" in about and _has_own_templates(path.parent)
        if re.search(_MARKS[path.name], _start(path, 2**16)):
            return True
        return path.name == HTML and _has_own_templates(path.parent)
    return False


def report_files(room: Path) -> list[Path]:
    """The report that an earlier run left in a folder."""
    if not is_report_file(room / RESULTS):
        return []
    return [room / name for name in FILE_NAMES if is_report_file(room / name)]


def sheet_lists(sheets: Mapping[str, bytes]) -> dict[str, bytes]:
    """For each folder of sheets, the file that lists them."""
    lists: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, content in sheets.items():
        path = PurePosixPath(name)
        lists[str(path.parent.with_name(SHEET_LIST))][path.name] = digest(content)
    return {name: json.dumps(hashes, indent=1).encode() for name, hashes in lists.items()}


def unedited_sheets(room: Path) -> list[Path]:
    """The sheets that an earlier run left in a folder, if they are as it wrote them."""
    try:
        listed = dict(json.loads((room / SHEET_LIST).read_bytes()))
        # The list may have been edited, so its names count only if they are really in the folder.
        present = [path for path in (room / SHEETS).iterdir() if path.name in listed]
    except OSError, ValueError, TypeError:
        return []
    return [path for path in present if holds(path, listed[path.name])]


def _start(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _pdf_objects(pdf: bytes) -> bytes:
    """The last of a PDF's packed objects, which is where WeasyPrint says who made it."""
    packed = pdf.rpartition(b"/ObjStm")[2].partition(b"stream")[2].lstrip(b"\r\n")
    try:
        return zlib.decompressobj().decompress(packed, MOST_BYTES)
    except zlib.error:
        return b""


def _has_own_templates(room: Path) -> bool:
    """Whether the results here were drawn with the user's templates, which may bear no mark."""
    try:
        return from_json(_start(room / RESULTS, MOST_BYTES)).presentation.templates is not None
    except OSError, InputError:
        return False
