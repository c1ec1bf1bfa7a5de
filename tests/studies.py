"""Small studies on disk, and real reports made once for the tests that are not about analysis."""

import json
import pickle
import random
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from reportgen.cli import main
from reportgen.editions import RESULTS
from reportgen.results import to_json

OWNER, ADMIN = "owner@example.com", "admin@example.com"
# Each town's prices are of their own order, so that no figure could be another's.
TOWNS = {"North": (60, 1), "Süd/Ost": (60, 30), "Hamlet": (4, 1)}
PRODUCE = """
import pickle, sys
from reportgen.runs.pipeline import produce
from reportgen.study import load_study
production = produce(load_study(sys.argv[1]), jobs=1, progress=lambda stage: None)
with open(sys.argv[2], "wb") as file:
    pickle.dump(production, file)
"""


def write_table(path, towns=None):
    draw, lines = random.Random(0), ["town,area,rooms,price"]
    for town, (rows, level) in (towns or {"North": (60, 1)}).items():
        for _ in range(rows):
            area, rooms = draw.randint(40, 200), draw.randint(1, 6)
            price = level * (2000 * area + 9000 * rooms) * draw.uniform(0.9, 1.1)
            lines.append(f"{town},{area},{rooms},{price:.0f}")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def write_study(folder, server=None, **tables):
    """Write sales.toml with its table and clients. `tables` add to, or replace, its keys."""
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "sales.csv", TOWNS if "split_by" in tables.get("data", ()) else None)
    (folder / "clients.csv").write_text("name,town,area,rooms\nElm <b>Row</b>,North,120,3\n")
    settings = {
        "title": "Town prices",
        "data": {"source": "sales.csv", "clients": "clients.csv", "currency": "USD"},
        "analysis": {"trials": 2},
    }
    if server:
        settings["smtp"] = server.settings | {"retries": 0}
        settings["email"] = {"from": "reports@example.com", "to": [OWNER], "on_failure": [ADMIN]}
    for key, value in tables.items():
        settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    path = folder / "sales.toml"
    path.write_text("".join(f"{k} = {toml(v)}\n" for k, v in settings.items()), encoding="utf-8")
    return path


def _produce(folder, **tables):
    study, path = write_study(folder, **tables), folder / "production.pickle"
    subprocess.run([sys.executable, "-c", PRODUCE, study, path], check=True, timeout=300)
    return pickle.loads(path.read_bytes())


_MADE = {}


@pytest.fixture
def production(tmp_path_factory):
    if "whole" not in _MADE:
        _MADE["whole"] = _produce(tmp_path_factory.mktemp("whole"))
    return _MADE["whole"]


@pytest.fixture
def split_production(tmp_path_factory):
    if "split" not in _MADE:
        _MADE["split"] = _produce(tmp_path_factory.mktemp("split"), data={"split_by": "town"})
    return _MADE["split"]


def altered(production, market=None, **fields):
    """The production with some fields of one edition's results replaced."""

    def alter(edition):
        results = replace(edition.results, **fields)
        return replace(edition, results=results, files=edition.files | {RESULTS: to_json(results)})

    editions = (alter(e) if e.market == market else e for e in production.editions)
    return replace(production, editions=tuple(editions))


def with_rows(production, rows, market=None):
    """The production of another export, which has this many rows."""
    results = next(e for e in production.editions if e.market == market).results
    change, split = msgspec.structs.replace, hasattr(results, "markets")
    source = change(results.source if split else results.data.source, sha256=str(rows))
    fields = (
        {"source": source}
        if split
        else {"data": change(results.data, source=source, rows_used=rows)}
    )
    return altered(production, market, target=change(results.target, count=rows), **fields)


class Desk:
    """Runs commands in this process. Each run yields `production`, or raises it."""

    def __init__(self, production, capsys):
        self.production, self.capsys, self.previous = production, capsys, []

    def produce(self, study, previous, **options):
        self.previous.append(previous)
        if isinstance(self.production, BaseException):
            raise self.production
        return self.production

    def __call__(self, *arguments):
        status = main([str(argument) for argument in arguments])
        self.out, self.err = self.capsys.readouterr()
        return status

    def history(self, study):
        assert self("history", study, "--json") == 0
        return json.loads(self.out)


@pytest.fixture
def desk(production, monkeypatch, capsys, tmp_path):
    desk = Desk(production, capsys)
    monkeypatch.setattr("reportgen.runs.running.produce", desk.produce)
    monkeypatch.setattr("reportgen.schedule.tick.produce_apart", desk.produce)
    monkeypatch.chdir(tmp_path)
    return desk


def latest(study):
    return Path(study).parent / "output" / "sales" / "latest"
