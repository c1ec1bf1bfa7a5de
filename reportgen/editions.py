"""What a run makes before anything is written: results with their files' bytes."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from msgspec import Struct

from reportgen.results import Overview, Results
from reportgen.results.clients import Client
from reportgen.spelling import label_key

HTML = "report.html"
PDF = "report.pdf"
RESULTS = "results.json"
PREDICTIONS = "predictions.csv"
# The folder of the clients' sheets, which are among the files as "sheets/NAME.pdf".
SHEETS = "sheets"
# Beside that folder: the SHA-256 of each sheet, by which a later run knows its own.
SHEET_LIST = ".reportgen-sheets.json"
FILE_NAMES = (HTML, PDF, RESULTS, PREDICTIONS)

# Told the name of each stage as it begins.
Progress = Callable[[str], None]


class Baseline(Struct, frozen=True, kw_only=True):
    """What one edition is set against."""

    # The report that its readers last got, and the marks of that table's rows.
    told: Results | Overview | None = None
    marks: bytes | None = None
    # The last report whose table was taken as sound, even if it held no news to mail.
    sound: Results | Overview | None = None


# By `market_key`.
Previous = Mapping[str | None, Baseline]


def market_key(market: str | None) -> str | None:
    """What a market is known by from run to run. None is the study's own edition."""
    return None if market is None else label_key(market)


def digest(content: bytes) -> str:
    """What a file is known again by."""
    return hashlib.sha256(content).hexdigest()


def holds(path: Path, sha256: str) -> bool:
    """Whether a file is there, and is as it was written."""
    return path.is_file() and digest(path.read_bytes()) == sha256


def sheets_among(names: Collection[str]) -> list[str]:
    """The clients' sheets among the paths of a run's or an edition's files."""
    rooms = ((name, name.rpartition("/")[0]) for name in names)
    # A market may be called "sheets" too, and then has results of its own.
    return [
        name
        for name, room in rooms
        if room.rpartition("/")[2] == SHEETS and f"{room}/{RESULTS}" not in names
    ]


class Edition(Struct, frozen=True, kw_only=True):
    """One report: the study's own, or one market's in its `folder` below the run's."""

    results: Results | Overview
    files: dict[str, bytes]
    market: str | None = None
    folder: str = ""
    # For the user to read, such as a font to install.
    notices: tuple[str, ...] = ()
    # Why the PDF that was asked for is not among the files.
    pdf_unavailable: str | None = None
    # For the ledger: what the next run will know this table's rows by.
    marks: bytes | None = None
    # What a market hands on to the overview: all its clients, and its part of the model file.
    clients: tuple[Client, ...] = ()
    members: dict[str, bytes] | None = None


class Production(Struct, frozen=True, kw_only=True):
    """All editions of one run, the study's own first, and the cause of each market's failure."""

    editions: tuple[Edition, ...]
    failures: dict[str, str] = {}
    # The model file, if the study names one.
    model: bytes | None = None
