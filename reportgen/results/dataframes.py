"""The results' tables as DataFrames. Only a call imports pandas."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import msgspec
from msgspec.structs import asdict

from reportgen.errors import InputError, did_you_mean
from reportgen.results.clients import LEADING, LISTING, TRAILING, Client
from reportgen.results.record import Record

Cell = str | float | None


def prediction_columns(clients: Sequence[Client]) -> dict[str, list[Cell]]:
    """The columns of `predictions.csv`."""

    def cells(key: str) -> list[Cell]:
        values = [getattr(client, key) for client in clients]
        return ["; ".join(v) for v in values] if key in ("outside_data", "missing") else values

    own = {key: cells(key) for key in (*LEADING, *TRAILING, *LISTING)}
    for optional in (("asking_price",), LISTING):
        if all(value is None for value in own[optional[0]]):
            own = {key: values for key, values in own.items() if key not in optional}
    ids: dict[str, list[Cell]] = {
        f"client_{key}" if key in own or key == "market" else key: [c.ids.get(key) for c in clients]
        for key in (clients[0].ids if clients else ())
    }
    return {key: own.pop(key) for key in LEADING if key in own} | ids | own


def market_columns(
    names: Sequence[str], markets: Sequence[str | None], records: Sequence[Client | None]
) -> dict[str, list[Cell]]:
    """Those of a split study. A client whose market has no model has only its name."""
    priced = prediction_columns([record for record in records if record])
    cells = {key: iter(column) for key, column in priced.items()}
    columns = {
        key: [next(own) if record else None for record in records] for key, own in cells.items()
    }
    for row, market in enumerate(markets):
        if records[row] is None:
            columns["problem"][row] = f'there is no model for "{market}"' if market else "no market"
    return columns | {"name": list(names), "market": list(markets)}


def prediction_frame(columns: dict[str, list[Cell]]) -> Any:
    """Those columns, with NaN for a figure that is not known."""
    numbers = {*LEADING[1:-2], "fsd", *LISTING[:2]}
    array = import_module("numpy").array
    typed = {
        key: array(cells, float) if key in numbers else cells for key, cells in columns.items()
    }
    return import_module("pandas").DataFrame(typed)


def frame_of(results: Record, name: str) -> Any:
    """The table at this path of fields, or the only one that the path ends in."""
    tables = dict(_tables(results, ""))
    found = [path for path in tables if path == name] or [
        path for path in tables if path.endswith(f".{name}") or path.startswith(f"{name}.")
    ]
    if len(found) != 1:
        hint = did_you_mean(name, tables) or f" They have {', '.join(tables)}."
        raise InputError(f'the results have no table "{name}".{hint}')
    if found == ["clients"]:
        return prediction_frame(prediction_columns(tables["clients"]))
    return import_module("pandas").json_normalize(list(msgspec.to_builtins(tables[found[0]])))


def _tables(record: Record, path: str) -> Iterator[tuple[str, Any]]:
    for key, value in asdict(record).items():
        if isinstance(value, Record):
            yield from _tables(value, f"{path}{key}.")
        elif isinstance(value, tuple) and all(isinstance(row, Record) for row in value[:1]):
            yield path + key, value
