"""Read a plain delimited file into a typed table."""

import hashlib
from pathlib import Path

import pandas as pd

from reportgen.errors import InputError, did_you_mean
from reportgen.results.data import Dropped, Excluded, Kind, Source
from reportgen.study import Study
from reportgen.tables.table import Clients, Table


def _numbers(column):
    return pd.to_numeric(
        column.astype(str).str.replace(r"[$,%]", "", regex=True), errors="coerce"
    ).astype(float)


def read_table(study: Study, *, frame=None, clients=None) -> Table:
    """Read the study's table."""
    data, path = study.data, Path(study.data.source)
    if frame is None:
        frame = pd.read_csv(path, sep="\t" if path.suffix == ".txt" else ",")
    target = data.target or "price"
    if target not in frame:
        raise InputError(f'{path.name} has no column "{target}".{did_you_mean(target, frame)}')
    rows = frame[_numbers(frame[target]) > 0].reset_index(drop=True)
    features, excluded = {}, []
    kinds: dict[str, Kind] = {}
    for name in rows.columns.drop(target):
        numbers = _numbers(rows[name])
        if name in data.exclude or (data.features and name not in data.features):
            excluded.append(Excluded(name=name, reason="excluded"))
        elif name.lower() in ("id", "pid", "order"):
            excluded.append(Excluded(name=name, reason="identifier"))
        elif numbers.count() > 0.9 * rows[name].count() and "zip" not in name:
            features[name], kinds[name] = numbers, "numeric"
        else:
            features[name], kinds[name] = rows[name].astype("str").astype("category"), "category"
    if clients is None and data.clients:
        clients = pd.read_csv(data.clients)
    priced = None
    if clients is not None:
        names = clients.get("name", [f"Client {i + 1}" for i in range(len(clients))])
        typed = {
            n: _numbers(clients[n])
            if k == "numeric"
            else clients[n].astype("str").astype("category")
            for n, k in kinds.items()
        }
        priced = Clients(names=tuple(names), features=pd.DataFrame(typed))
    lost = len(frame) - len(rows)
    return Table(
        source=Source(name=path.name, sha256=hashlib.sha256(frame.to_csv().encode()).hexdigest()),
        target=target,
        prices=_numbers(rows[target]).to_numpy(),
        features=pd.DataFrame(features),
        kinds=kinds,
        rows_read=len(frame),
        groups=pd.factorize(pd.util.hash_pandas_object(rows, index=False))[0],
        dropped=(Dropped(reason="no_price", count=lost),) if lost else (),
        excluded=tuple(excluded),
        currency=data.currency or ("$" if str(rows[target][0]).startswith("$") else None),
        clients=priced,
        labels={n: c.label for n, c in study.columns.items() if c.label},
        expects={n: c.expect for n, c in study.columns.items() if c.expect},
    )
