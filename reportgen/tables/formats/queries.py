"""The rows of a query, fetched without being able to change the database."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import pyarrow as pa

from reportgen.errors import InputError, ReportgenError
from reportgen.results.data import Source
from reportgen.study.data import Data
from reportgen.tables.cells import Cells, Grid, fingerprint, from_arrow, from_objects
from reportgen.tables.limits import check_shape
from reportgen.tables.names import unique_names

CONNECT_SECONDS = 15
# Long enough for millions of rows, short enough that a stuck query frees the schedule.
QUERY_SECONDS = 600
_BATCH_ROWS = 20_000


def read_query(data: Data, folder: Path) -> Grid:
    """Run the study's query. A SQLite file's path starts at `folder`."""
    scheme, _, rest = data.source.partition("://")
    dialect = scheme.partition("+")[0].lower()
    if dialect not in ("sqlite", "postgresql", "postgres"):
        raise InputError(
            "data.source must be a file, a sqlite:/// URL or a postgresql:// URL. "
            "Download or export anything else first."
        )
    if not data.query or not data.query.strip():
        raise InputError('a database needs data.query or --query, such as "SELECT * FROM sales".')
    if dialect == "sqlite":
        path = folder / Path(unquote(rest.removeprefix("/"))).expanduser()
        name, columns = path.name, _from_sqlite(path, data.query)
    else:
        password = data.read_password("data", folder)
        name, columns = _from_postgres(rest, data.query, password, data.encoding)
    return Grid(Source(name=name, sha256=fingerprint(columns)), columns)


def _from_sqlite(path: Path, query: str) -> list[Cells]:
    if not path.is_file():
        raise InputError(f"cannot read {path}: No such file. Write an absolute path as sqlite:////")
    deadline = time.monotonic() + QUERY_SECONDS
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=CONNECT_SECONDS)) as connection:
            # Read-only mode would still let ATTACH and VACUUM INTO write other files.
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            cursor = connection.execute(query)
            names = [column[0] for column in cursor.description or ()]
            return _collect(path.name, names, iter(lambda: cursor.fetchmany(_BATCH_ROWS), []))
    except (sqlite3.Error, ValueError) as error:
        cause = f"no answer in {QUERY_SECONDS} s" if time.monotonic() > deadline else error
        raise InputError(f"the query failed on {path.name}: {cause}") from None


def _from_postgres(
    address: str, query: str, password: str | None, encoding: str | None
) -> tuple[str, list[Cells]]:
    try:
        import psycopg
        import sqlalchemy
    except ImportError:
        raise InputError(
            "PostgreSQL needs an extra. In reportgen's folder: pip install '.[postgres]'"
        ) from None
    try:
        # A second @ would put the end of the password into the host's name, and into messages.
        if address.count("@") > 1:
            raise ValueError
        url = sqlalchemy.make_url(f"postgresql+psycopg://{address}")
    except ValueError, sqlalchemy.exc.ArgumentError:
        raise InputError(
            "data.source is not of the form postgresql://user@host:5432/database. "
            "Give the password through data.password_env, or write its @ as %40."
        ) from None
    secrets = [password, url.password]
    url = url.set(password=password) if password else url
    name = url.database or "PostgreSQL"
    engine = sqlalchemy.create_engine(
        url,
        poolclass=sqlalchemy.NullPool,
        connect_args={"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 30}
        # A database in SQL_ASCII knows no encoding, and sends bare bytes unless it is told one.
        | {"client_encoding": url.query.get("client_encoding", "utf8")},
    )
    connected = False
    try:
        with engine.connect().execution_options(postgresql_readonly=True) as connection:
            connected = True
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {QUERY_SECONDS * 1000:.0f}")
            # A named cursor streams, and takes one SELECT: no COMMIT can end the transaction.
            driver: Any = connection.connection.driver_connection
            if encoding and driver.info.parameter_status("server_encoding") == "SQL_ASCII":
                spelling = encoding.lower().replace("cp", "win")
                driver.execute("SELECT set_config('client_encoding', %s, true)", [spelling])
            with driver.cursor("reportgen") as cursor:
                cursor.execute(query)
                names = [column.name for column in cursor.description or ()]
                return name, _collect(name, names, iter(lambda: cursor.fetchmany(_BATCH_ROWS), []))
    except (sqlalchemy.exc.SQLAlchemyError, psycopg.Error) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        for secret in filter(None, secrets):
            cause = cause.replace(secret, "***").replace(quote(secret, safe=""), "***")
        if isinstance(error, psycopg.errors.CharacterNotInRepertoire):
            cause += ". Name the encoding of its text with --encoding, such as cp1252."
        if connected:
            raise InputError(f"the query failed on {name}: {cause}") from None
        raise ReportgenError(f"cannot connect to the database {name}: {cause}") from None


def _collect(
    source: str, names: list[str], batches: Iterable[Sequence[Sequence[Any]]]
) -> list[Cells]:
    """Pack each batch at once, as Python's own values take ten times the memory."""
    if not names:
        raise InputError("data.query must be a SELECT that returns rows.")
    parts: list[list[Any]] = [[] for _ in names]
    rows = 0
    for batch in batches:
        rows += len(batch)
        check_shape(source, rows=rows, columns=len(names))
        for part, values in zip(parts, zip(*batch, strict=True), strict=True):
            try:
                part.append(pa.array(values))
            except pa.ArrowException, OverflowError, TypeError:
                part.append(values)
    return [_column(name, part) for name, part in zip(unique_names(names), parts, strict=True)]


def _column(name: str, parts: list[Any]) -> Cells:
    try:
        tables = [pa.table({"values": part}) for part in parts]
        return from_arrow(name, pa.concat_tables(tables, promote_options="permissive")["values"])
    except pa.ArrowException, OverflowError, TypeError:
        lists = (part if isinstance(part, tuple) else part.to_pylist() for part in parts)
        return from_objects(name, [value for values in lists for value in values])
