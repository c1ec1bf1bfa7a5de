import os
import sqlite3
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from reportgen.cli import main
from reportgen.errors import InputError, ReportgenError
from reportgen.study import load_study, make_study
from reportgen.tables import read_table
from reportgen.tables.formats import queries

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def query(source, text, **data):
    return read_table(make_study({"data": {"source": source, "query": text, **data}}))


@pytest.fixture
def sales(homes, tmp_path):
    path = tmp_path / "our #1 sales?.db"
    with closing(sqlite3.connect(path)) as connection:
        homes.to_sql("sales", connection, index=False)
    return path


def test_sqlite_is_found_beside_the_study_and_read_afresh(homes, sales):
    file = sales.with_name("study.toml")
    file.write_text(f'[data]\nsource = "sqlite:///{sales.name}"\nquery = "SELECT * FROM sales"')
    first = read_table(load_study(file))
    assert (first.source.name, first.prices.tolist()) == (sales.name, homes.price.tolist())
    assert read_table(load_study(file)).source == first.source
    with closing(sqlite3.connect(sales)) as connection, connection:
        connection.execute("INSERT INTO sales VALUES ('n/a', 2, NULL, '250,000')")
    second = read_table(load_study(file))
    assert second.prices[-1] == 250_000
    assert second.source.sha256 != first.source.sha256


@pytest.mark.parametrize(
    "text", ["DELETE FROM sales RETURNING *", "VACUUM INTO 'copy.db'", "SELECT * FROM nothing"]
)
def test_sqlite_is_never_written(sales, text, monkeypatch):
    monkeypatch.chdir(sales.parent)
    before = sales.read_bytes()
    with pytest.raises(InputError, match="the query failed"):
        query(f"sqlite:///{sales}", text)
    assert (sales.read_bytes(), list(sales.parent.iterdir())) == (before, [sales])


def test_an_endless_sqlite_query_is_stopped(sales, monkeypatch):
    monkeypatch.setattr(queries, "QUERY_SECONDS", 0)
    with pytest.raises(InputError, match="no answer"):
        query(f"sqlite:///{sales}", ENDLESS)


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("sqlite:///absent.db", "SELECT 1", "No such file"),
        ("sqlite:///absent.db", None, "needs data.query"),
        ("mysql://me:hunter2@127.0.0.1/x", "SELECT 1", "must be a file"),
        ("postgresql://me:hunter2@hunter2@127.0.0.1/x", "SELECT 1", "%40"),
        ("postgresql://me:hunter2/x", "SELECT 1", "not of the form"),
        ("postgresql://me:hunter2@127.0.0.1", "SELECT 1", "must name the database"),
        ("postgresql://me@127.0.0.1/x?password=hunter2", "SELECT 1", "password_env"),
    ],
)
def test_a_wrong_source_is_refused_without_its_password(source, text, message):
    with pytest.raises(InputError, match=message) as caught:
        query(source, text)
    assert "hunter2" not in str(caught.value)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r"pip install '\.\[postgres\]'"):
        query("postgresql://127.0.0.1/x", "SELECT 1")


@pytest.fixture
def postgres(homes):
    """The URL of a real server, and the name of a table of sales on it."""
    url = os.environ.get("REPORTGEN_TEST_POSTGRES")
    if not url:
        pytest.skip("REPORTGEN_TEST_POSTGRES does not name a server; .ci/postgres starts one")
    import psycopg

    name = f"sales_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            f"CREATE TABLE {name} (area real, rooms int, district text, price numeric(12, 3),"
            " sold timestamptz DEFAULT now() - random() * interval '99 days',"
            " id uuid DEFAULT gen_random_uuid())"
        )
        rows = homes.to_numpy().tolist()
        connection.cursor().executemany(f"INSERT INTO {name} VALUES (%s, %s, %s, %s)", rows)
        yield url, name
        connection.execute(f"DROP TABLE {name}")


def password_of(url):
    return url.partition("@")[0].rpartition(":")[2]


def test_postgres_types_and_a_password_from_the_environment(homes, postgres, monkeypatch):
    url, name = postgres
    monkeypatch.setenv("SALES_PASSWORD", password_of(url))
    text = f"SELECT * FROM {name} WHERE district NOT LIKE '%:x%';"
    table = query(url.replace(f":{password_of(url)}", ""), text, password_env="SALES_PASSWORD")
    assert table.prices.tolist() == homes.price.tolist()
    assert table.features.area.tolist() == homes.area.tolist()
    assert (table.date_column, [item.name for item in table.excluded]) == ("sold", ["id"])


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM {} RETURNING *",
        "SELECT 1; COMMIT; DELETE FROM {}; COMMIT",
        "SELECT * FROM {} FOR UPDATE",
    ],
)
def test_postgres_is_never_written(postgres, text):
    url, name = postgres
    with pytest.raises(InputError, match="the query failed"):
        query(url, text.format(name))
    assert len(query(url, f"SELECT * FROM {name}").prices) == 60


def test_a_slow_postgres_query_is_stopped(postgres, monkeypatch):
    monkeypatch.setattr(queries, "QUERY_SECONDS", 0.05)
    with pytest.raises(InputError, match="timeout"):
        query(postgres[0], "SELECT pg_sleep(20)")


def test_the_postgres_password_is_in_no_output(postgres, tmp_path, monkeypatch, capsys):
    url, name = postgres
    secret = password_of(url)
    monkeypatch.chdir(tmp_path)
    for command in (["inspect"], ["inspect", "--json"], ["init"]):
        assert main([*command, url, "--query", f"SELECT * FROM {name}"]) == 0
    assert main(["inspect", url, "--query", f"SELECT '{secret}'::int"]) == 2
    with pytest.raises(ReportgenError, match="authentication failed") as caught:
        query(url.replace(secret, secret + "x"), "SELECT 1")
    study = Path("postgres.toml").read_text()
    assert "password_env" in study
    assert secret not in "".join([*capsys.readouterr(), str(caught.value), study])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_database_that_knows_no_encoding(postgres, encoding):
    import psycopg

    url, name = postgres
    rows = "SELECT 1000 + n AS price, n % 7 AS rooms, town FROM towns, generate_series(1, 20) n"
    own = f"{url.rpartition('/')[0]}/{name}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
        try:
            with psycopg.connect(own) as connection:
                towns = "CREATE TABLE towns AS SELECT unnest(ARRAY['Süd', 'Nord']) AS town"
                connection.execute(towns.encode(encoding))
            told = {} if encoding == "utf-8" else {"encoding": encoding}
            assert set(query(own, rows, **told).features.town) == {"Süd", "Nord"}
            if told:
                with pytest.raises(InputError, match="--encoding"):
                    query(own, rows)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
