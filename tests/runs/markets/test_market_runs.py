import json
import os
import socket
import subprocess
import sys
import time
import unicodedata

import pandas as pd
import psutil
import pytest
from distributed import Client
from hypothesis import given, settings
from hypothesis import strategies as st
from invented import homes
from studies import write_study

import reportgen
from reportgen.runs.markets.folder_names import folder_names

SIZES = {"North": 150, "South": 120, "../East": 100, "West": 90, "Hamlet": 8}
ARGUMENTS = ("run", "study.toml", "--format", "html")


@pytest.fixture
def folder(tmp_path):
    parts = [
        homes(rows, seed=n).assign(office=name, price=lambda frame, n=n: frame.price * (n + 1))
        for n, (name, rows) in enumerate(SIZES.items())
    ]
    pd.concat(parts).sample(frac=1, random_state=0).to_csv(tmp_path / "sales.csv", index=False)
    clients = homes(4, seed=9).assign(office=["South", "Hamlet", "North", "South"])
    clients.assign(name=list("ABCD")).to_csv(tmp_path / "clients.csv", index=False)
    (tmp_path / "own/sections").mkdir(parents=True)
    (tmp_path / "own/sections/learning.html.j2").write_text("<p>Office {{ r.market }}</p>")
    (tmp_path / "study.toml").write_text(
        '[data]\nsource = "sales.csv"\nclients = "clients.csv"\nsplit_by = "office"\n'
        '[report]\ntemplates = "own"\n'
    )
    return tmp_path


def figures(out):
    found = {p.parent.name: json.loads(p.read_bytes()) for p in out.glob("*/results.json")}
    return {name: results | {"created": None, "changes": None} for name, results in found.items()}


def test_each_market_gets_its_own_report(cli, folder):
    done = cli("run", "study.toml", "--out", "out", cwd=folder)
    out = folder / "out"
    assert done.returncode == 0
    assert 'market "Hamlet" is too small to model' in done.stderr
    assert "renderer" not in done.stderr
    overview = reportgen.load_results(out)
    assert [market.mdape for market in overview.markets] == sorted(
        m.mdape for m in overview.markets
    )
    assert {m.name: m.rows for m in (*overview.markets, *overview.too_small)} == SIZES
    assert {p.name for p in out.iterdir() if p.is_dir()} == {m.folder for m in overview.markets}
    assert len(list(out.rglob("report.pdf"))) == 5
    assert "Office South" in (out / "South/report.html").read_text()

    sales = pd.read_csv(folder / "sales.csv")
    clients = pd.read_csv(folder / "clients.csv")
    alone = reportgen.analyze(
        sales[sales.office == "South"].reset_index(drop=True), clients=clients.iloc[[0, 3]]
    )
    south = reportgen.load_results(out / "South")
    assert (south.models, south.clients, south.target) == (
        alone.models,
        alone.clients,
        alone.target,
    )
    predictions = pd.read_csv(out / "predictions.csv")
    assert predictions.name.tolist() == list("ABCD")
    assert predictions.price.isna().tolist() == [False, True, False, False]
    assert predictions.price[3] == pytest.approx(alone.clients[1].price, abs=0.005)


def test_markets_in_different_currencies_are_not_ranked_by_price(cli, tmp_path):
    parts = [
        homes(60).assign(
            office=office, price=lambda f, sign=sign: f.price.map(f"{sign}{{:.0f}}".format)
        )
        for office, sign in (("Leeds", "£"), ("Lyon", "€"))
    ]
    pd.concat(parts).to_csv(tmp_path / "sales.csv", index=False)
    done = cli(
        "run", "sales.csv", "--split-by", "office", "--format", "html", "--out", ".", cwd=tmp_path
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert done.returncode == 0
    assert "so their prices are not ranked" in page
    assert ("<td>£" in page, "<td>€" in page) == (True, True)


def test_a_failing_market_stops_no_other(cli, folder):
    (folder / "own/sections/data.html.j2").write_text('{{ 1 / (r.market != "West") }}')
    done = cli(*ARGUMENTS, "--out", "out", cwd=folder)
    overview = reportgen.load_results(folder / "out")
    assert (done.returncode, 'market "West" failed' in done.stderr) == (1, True)
    assert ([market.name for market in overview.failed], len(overview.markets)) == (["West"], 3)


def test_a_killed_local_worker_costs_no_market(folder):
    command = [sys.executable, "-m", "reportgen", *ARGUMENTS, "--out", "out", "--jobs", "2"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as run:
        assert any("Finished 1 of 4" in line for line in run.stderr)
        children = psutil.Process(run.pid).children()
        next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
        run.stderr.read()
    assert (run.returncode, len(figures(folder / "out"))) == (0, 4)


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two worker processes on loopback, in a folder of their own."""
    home = tmp_path_factory.mktemp("cluster")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["dask_scheduler", "--port", str(port)]]
    commands += [["dask_worker", address, "--no-nanny", "--nthreads", "1"]] * 2
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{name}", *arguments, *common],
            cwd=home,
            stderr=subprocess.DEVNULL,
        )
        for name, *arguments in commands
    ]
    try:
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_cluster_gives_the_same_figures_though_a_worker_dies(cli, folder, cluster):
    address, client = cluster
    assert cli(*ARGUMENTS, "--out", "local", cwd=folder).returncode == 0
    pids = client.run(os.getpid)
    command = [sys.executable, "-m", "reportgen", *ARGUMENTS, "--cluster", address, "--out", "far"]
    with subprocess.Popen(command, cwd=folder) as run:
        busy = []
        while not busy and run.poll() is None:
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            time.sleep(0.05)
        # From here on the workers could not read the study's files even if they tried.
        (folder / "sales.csv").unlink()
        psutil.Process(pids[busy[0]]).kill()
    assert run.returncode == 0
    assert len(figures(folder / "far")) == 4
    assert figures(folder / "far") == figures(folder / "local")
    assert "Office West" in (folder / "far/West/report.html").read_text()
    assert cli(*ARGUMENTS[:1], "clients.csv", "--cluster", address, cwd=folder).returncode == 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_a_schedule_uses_its_cluster(cli, folder, cluster, server):
    address, client = cluster
    schedule = {"cron": "@daily", "cluster": address}
    study = write_study(folder, server, data={"split_by": "town"}, schedule=schedule)
    for day in (1, 2):
        assert cli("schedule", "tick", study, "--now", f"2030-01-0{day}T00:00Z").returncode == 0
    done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert (sum(done.values()), len(server.inbox)) == (2, 1)


TRICKY = ["..", ".", "a/b", "a-b", "a\\b", "North", "north", "CON", "nul.txt", "report.html", "é"]


@settings(max_examples=200, derandomize=True, database=None)
@given(st.sets(st.text(max_size=80) | st.sampled_from([*TRICKY, "e\u0301", "x ", "x"])))
def test_folders_are_safe_and_distinct(markets):
    names = list(folder_names(markets).values())
    assert len({unicodedata.normalize("NFD", name).casefold() for name in names}) == len(markets)
    for name in names:
        assert not set(name) & set('/\\:*?"<>|\0\n')
        assert name == name.strip(". ")
        assert 0 < len(name.encode()) < 255
        assert name.lower() not in ("con", "nul.txt", "report.html")


def test_ordinary_names_are_kept():
    names = ["New York", "St. Louis", "98103", "Zürich", "朝阳"]
    assert folder_names(names) == {name: name for name in names}


def test_the_next_run_knows_a_respelled_market_and_misses_a_lost_one(cli, folder):
    assert cli(*ARGUMENTS, cwd=folder).returncode == 0
    sales = pd.read_csv(folder / "sales.csv").replace({"North": "NORTH"})
    sales[sales.office != "West"].to_csv(folder / "sales.csv", index=False)
    done = cli(*ARGUMENTS, cwd=folder)
    latest = folder / "output/study/latest"
    assert "West had a report last time, and has none now." in done.stdout
    assert reportgen.load_results(latest).lost == ("West",)
    assert reportgen.load_results(latest / "NORTH").changes.previous.rows == 150

    assert cli("render", latest, "--out", "again", "--format", "html", cwd=folder).returncode == 0
    for path in latest.rglob("*.*"):
        assert (folder / "again" / path.relative_to(latest)).read_bytes() == path.read_bytes()
