"""Keeping a pricer, and the Python names around it."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from invented import dated, homes
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen import InputError
from reportgen.analysis import effort
from reportgen.pricing import model_file
from reportgen.pricing.coding import rows_of
from reportgen.pricing.models import boosting, kriging, nearest
from reportgen.pricing.models.booster import Booster
from reportgen.pricing.models.registry import MODELS
from reportgen.pricing.pricer import Plan, Pricer
from reportgen.study import make_study
from reportgen.tables import read_table

QUICK = {"trials": 2}


def sales(rows=600, seed=0):
    frame, random = dated(homes(rows, seed=seed)), np.random.default_rng(seed)
    return frame.assign(
        latitude=random.uniform(50, 51, rows).round(4),
        longitude=random.uniform(4, 5, rows).round(4),
        description=[
            f"{kind} home number {n} with a garden" for n, kind in enumerate(frame.quality)
        ],
        owner_email=[f"quillfeather{n}@example.org" for n in range(rows)],
        listing_id=[f"ZX-{seed}-{n:05}" for n in range(rows)],
        price_per_area=frame.price / frame.area,
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    pricer, path = reportgen.fit(sales(), analysis=QUICK), tmp_path_factory.mktemp("m") / "a.model"
    pricer.save(path)
    return pricer, path


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_loaded_pricer_answers_exactly_alike(saved):
    pricer, loaded = saved[0], reportgen.load_pricer(saved[1])
    rows = pd.concat([sales(40, 1), sales().head(3), sales(40, 2)[["area", "quality"]]])
    pd.testing.assert_frame_equal(pricer.quote(rows), loaded.quote(rows), check_exact=True)
    assert pricer.explain(rows[38:46]) == loaded.explain(rows[38:46])
    assert loaded.quote(rows).index.equals(rows.index)
    assert loaded.results.verdict == pricer.results.verdict


def test_fit_gives_the_prices_of_the_report(saved):
    new = sales(20, 1)
    results = reportgen.analyze(sales(), clients=new, analysis=QUICK)
    assert [client.price for client in results.clients] == saved[0].quote(new).price.tolist()
    assert list(results.frame("clients")) == list(saved[0].quote(new))


@pytest.mark.parametrize("name", MODELS)
def test_every_built_in_model_survives_the_file(name):
    rows = rows_of(read_table(make_study({"data": {"source": "x"}}), frame=sales(300)))
    plan = Plan(
        log_price=True,
        depth=5,
        seed=0,
        weights={name: 1},
        settings={name: MODELS[name].choices[-1]},
    )
    pricer = Pricer.fit(rows, plan, {})
    loaded = model_file.read_members(pricer.members(), "0", Pricer)
    assert loaded.price(rows.x).tolist() == pricer.price(rows.x).tolist()


def test_the_file_holds_no_column_that_was_left_out(saved, tmp_path):
    everything = b"".join(contents(saved[1]).values()).lower()
    for private in (b"quillfeather", b"zx-0", b"owner_email", b"listing_id", b"price_per_area"):
        assert private not in everything
    assert saved[1].stat().st_mode & 0o077 == 0
    reportgen.fit(sales(), identify=["listing_id"], analysis=QUICK).save(tmp_path / "named.model")
    assert b"ZX-0-00007" in b"".join(contents(tmp_path / "named.model").values())


def test_its_size_stops_growing_with_the_table(monkeypatch):
    monkeypatch.setattr(effort, "MODEL_ROWS", 1000)
    for module in (boosting, nearest):
        monkeypatch.setattr(module, "MOST_KEPT", 1000)
    monkeypatch.setattr(kriging, "MOST_ROWS", 1000)
    arrays = [
        len(reportgen.fit(sales(rows).iloc[:, :8], analysis=QUICK).members()["0/arrays.bin"])
        for rows in (2000, 8000)
    ]
    assert arrays[1] < 1.5 * arrays[0]


def test_damaged_files_are_refused(saved, tmp_path):
    raw, random, path = saved[1].read_bytes(), np.random.default_rng(0), tmp_path / "bad.model"
    item = sales(1, 1)
    for trial in range(150):
        damaged = bytearray(raw[: random.integers(len(raw))] if trial % 3 == 0 else raw)
        for at in (
            random.integers(len(raw) - 300, len(raw), 4)
            if trial % 3 == 1
            else random.integers(len(raw), size=3)
        ):
            damaged[at : at + 1] = random.bytes(1)
        path.write_bytes(damaged)
        try:
            loaded = reportgen.load_pricer(path)
        except InputError:
            continue
        # Only a byte that says nothing, such as a member's time, may change unnoticed.
        assert loaded.quote(item).equals(saved[0].quote(item))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({model_file.MANIFEST: b'{"format": 99}'}, "format 99.*Upgrade"),
        ({"0/pricer.json": b"{}"}, "damaged"),
        ({"0/arrays.bin": pickle.dumps(print)}, "damaged"),
        ({"padding": bytes(3_000_000)}, "which is the limit"),
    ],
)
def test_an_edited_newer_or_oversized_file_is_refused(
    saved, tmp_path, monkeypatch, change, message
):
    monkeypatch.setattr(model_file, "MAX_BYTES", 2_000_000)
    with zipfile.ZipFile(tmp_path / "m", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (contents(saved[1]) | change).items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match=message):
        reportgen.load_pricer(tmp_path / "m")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("left_child", 0),
        ("right_child", 9999),
        ("left_child", -9999),
        ("split_feature", 9999),
        ("decision_type", 1),
    ],
)
def test_lightgbm_never_sees_a_malformed_tree(key, value):
    x = np.random.default_rng(0).random((200, 2), np.float32)
    head, _, rest = Booster.grow(x, x.sum(axis=1), np.ones(200), 3).text().partition(f"\n{key}=")
    with pytest.raises(ValueError, match="malformed"):
        Booster.read(f"{head}\n{key}={value} {rest.partition(' ')[2]}")


def test_saving_replaces_no_other_file(saved, tmp_path):
    (tmp_path / "sales.csv").write_text("price\n1\n")
    with pytest.raises(InputError, match="not a reportgen model"):
        saved[0].save(tmp_path / "sales.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["price\n1\n"]
    assert json.loads(contents(saved[1])[model_file.MANIFEST])["format"] == 1


def test_a_users_estimator_prices_but_cannot_be_saved(tmp_path):
    x = np.random.default_rng(0).uniform(1, 9, (300, 3)).round(2)
    frame = pd.DataFrame(x, columns=list("abc")).assign(price=100 + x @ [30, 20, 10])
    pricer = reportgen.fit(
        frame, features=list("abc"), models={"ols": LinearRegression()}, analysis=QUICK
    )
    assert pricer.quote({"a": 1, "b": 2, "c": 3}).price[0] == pytest.approx(200, rel=1e-4)
    with pytest.raises(InputError, match='"ols" is your own estimator'):
        pricer.save(tmp_path / "own.model")


def test_the_regressor_works_with_scikit_learn():
    frame, model = homes(400), reportgen.PriceRegressor(settings={"analysis": QUICK})
    x, y = frame.drop(columns="price"), frame.price
    assert (cross_val_score(clone(model), x, y, cv=2) > 0.95).all()
    piped = make_pipeline(StandardScaler(), model).fit(x[["area", "rooms"]], y)
    assert piped.score(x[["area", "rooms"]], y) > 0.7
    fitted = reportgen.PriceRegressor(settings={"analysis": QUICK}).fit(x, y)
    assert (
        pickle.loads(pickle.dumps(fitted)).predict(x[:5]).tolist() == fitted.predict(x[:5]).tolist()
    )


def test_results_suit_a_notebook(boston):
    assert len(repr(boston)) < 500
    assert "screen" in repr(boston)
    assert boston.frame("models").set_index("id").mae["tree"] == boston.model("tree").mae
    assert boston.frame("features").name.tolist() == ["RM", "LSTAT", "PTRATIO"]
    with pytest.raises(InputError, match='Did you mean "models"'):
        boston.frame("modles")
    assert {"fit", "load_pricer", "PriceRegressor", "analyze"} <= set(dir(reportgen))


def test_a_file_of_format_1_still_gives_its_prices():
    stored, answers = Path(__file__).parents[1] / "stored", ["price", "low", "high"]
    pricer, then = (
        reportgen.load_pricer(stored / "model-1.model"),
        pd.read_csv(stored / "model-1-quotes.csv"),
    )
    now = pricer.quote(then.drop(columns=answers))
    assert now[answers].to_numpy() == pytest.approx(then[answers].to_numpy(), rel=1e-3)
    assert pricer.results.data.rows_used == 400
    assert pricer.plan.weights.keys() >= {"kriging", "boosting"}
