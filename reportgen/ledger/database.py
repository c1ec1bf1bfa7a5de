"""The ledger's file: its tables, its format version, and the lock that its writers hold."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from reportgen.errors import ReportgenError

type Ledger = sqlite3.Connection

FILE_NAME = "ledger.sqlite"
LOCK_NAME = ".lock"

# Times are ISO 8601 in UTC, so they sort as text. A NULL market is the study's own edition.
_FIRST_TABLES = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    slot TEXT,
    started TEXT NOT NULL,
    seconds REAL,
    outcome TEXT NOT NULL,
    error TEXT,
    folder TEXT,
    own_folder INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_slot ON runs (slot);
CREATE TABLE editions (
    run INTEGER NOT NULL REFERENCES runs,
    market TEXT,
    folder TEXT NOT NULL,
    results BLOB
);
CREATE INDEX editions_by_market ON editions (market, run);
CREATE INDEX editions_by_run ON editions (run);
CREATE TABLE files (
    run INTEGER NOT NULL REFERENCES runs,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run, path)
);
CREATE TABLE deliveries (
    run INTEGER NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,
    market TEXT,
    address TEXT NOT NULL COLLATE NOCASE,
    outcome TEXT NOT NULL,
    detail TEXT NOT NULL,
    time TEXT NOT NULL,
    message_id TEXT,
    UNIQUE (message_id, address)
);
CREATE INDEX deliveries_by_run ON deliveries (run);
CREATE INDEX deliveries_by_reader ON deliveries (address, market, run);
CREATE TABLE schedule (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    rule TEXT NOT NULL,
    start TEXT NOT NULL
);
CREATE TABLE slots (
    time TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    next_try TEXT NOT NULL,
    cause TEXT
);
CREATE INDEX slots_by_state ON slots (state);
"""
# `marks` is large, and comes last so that reading the other columns need not pass it.
_HOLDS_AND_MARKS = """
ALTER TABLE runs ADD COLUMN held_model TEXT;
ALTER TABLE editions ADD COLUMN alarm TEXT;
ALTER TABLE editions ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
ALTER TABLE editions ADD COLUMN marks BLOB;
"""
# Each leads from one format to the next. To change a table, add a step and edit none.
STEPS = (_FIRST_TABLES, _HOLDS_AND_MARKS)
FORMAT = len(STEPS)


class LedgerError(ReportgenError):
    """The ledger cannot be read or written."""


def has_ledger(home: Path) -> bool:
    """Whether anything was ever recorded in a study's folder."""
    return (home / FILE_NAME).is_file()


@contextmanager
def open_ledger(home: Path) -> Iterator[Ledger]:
    """Open the ledger of a study's folder, making both if need be."""
    path = home / FILE_NAME
    home.mkdir(parents=True, exist_ok=True)
    # It names the recipients, and the folder around it may well be shared.
    if not path.exists():
        path.touch(mode=0o600)
    with _explained(path), closing(sqlite3.connect(path, timeout=30)) as ledger:
        _prepare(ledger, path)
        yield ledger


@contextmanager
def run_lock(home: Path, *, wait: bool) -> Iterator[bool]:
    """Hold the study's lock, and say whether that worked. A process that dies lets go of it.

    It is a write transaction on an empty database, which a forked worker does not inherit
    and a full disk does not prevent.
    """
    path = home / LOCK_NAME
    home.mkdir(parents=True, exist_ok=True)
    with _explained(path), closing(sqlite3.connect(path, timeout=0)) as lock:
        while not (held := _take(lock)) and wait:
            time.sleep(0.1)
        yield held


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        # Of several racing for EXCLUSIVE all can lose. IMMEDIATE always has one winner.
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def _prepare(ledger: Ledger, path: Path) -> None:
    if _format(ledger) < FORMAT:
        with ledger:
            ledger.execute("BEGIN IMMEDIATE")
            # Another process may have been first.
            for done in range(_format(ledger), FORMAT):
                for statement in (*STEPS[done].split(";"), f"PRAGMA user_version = {done + 1}"):
                    ledger.execute(statement)
    if (found := _format(ledger)) > FORMAT:
        raise LedgerError(
            f"{path} was written by a newer reportgen (format {found}; this one reads up to "
            f"{FORMAT}). Upgrade reportgen."
        )


def _format(ledger: Ledger) -> int:
    return int(ledger.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        damaged = type(error) is sqlite3.DatabaseError
        advice = " Restore it, or move it away to start an empty history." if damaged else ""
        raise LedgerError(f"cannot use {path}: {error}.{advice}") from None
