"""Read a study's table, whole or market by market."""

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.tables.assembly import assemble
from reportgen.tables.clients import (
    ClientCells,
    clients_by_market,
    clients_in,
    read_clients,
    rows_by_label,
)
from reportgen.tables.formats.sources import table_grid
from reportgen.tables.roles.market_prices import select_prices
from reportgen.tables.schema import name_digest
from reportgen.tables.survey import Survey, survey_grid
from reportgen.tables.table import Table
from reportgen.tables.values.forms import Form, form_of


class Markets(Struct, frozen=True, kw_only=True):
    """One table for each value of `column`, in the order of the values."""

    column: str
    form: Form
    whole: Table
    tables: dict[str, Table]
    # The markets that cannot be modelled, with their usable rows.
    too_small: dict[str, int]
    unassigned_rows: int
    # For each client in file order: its market, None where blank, and its name.
    client_markets: tuple[str | None, ...] = ()
    client_names: tuple[str, ...] = ()


def read_table(
    study: Study, *, frame: pd.DataFrame | None = None, clients: pd.DataFrame | None = None
) -> Table:
    """Read the study's table and clients. A frame takes the place of the file of either."""
    survey = _surveyed(study, frame)
    table = _with_schema(assemble(survey, survey.selection, study.data), study)
    asked = _clients(study, clients, table)
    return replace(table, clients=read_clients(asked, table.schema)) if asked else table


def read_markets(
    study: Study, *, frame: pd.DataFrame | None = None, clients: pd.DataFrame | None = None
) -> Markets:
    """Read the table once and split it by `data.split_by`."""
    data = study.data
    survey = _surveyed(study, frame)
    if survey.markets is None:
        raise InputError("name the column of markets with --split-by.")
    column = survey.markets.name
    whole = _with_schema(assemble(survey, survey.selection, data), study)
    priced, form = _clients(study, clients, whole), form_of(survey.markets, slice(None))
    rows_of = rows_by_label(survey.markets)
    if not rows_of:
        raise InputError(f'"{column}" is empty, so it names no markets. Check --split-by.')
    clients_of = clients_by_market(priced, form) if priced else {}
    tables, too_small = {}, {}
    for market, rows in rows_of.items():
        # Each market has its own usual price, and may have its own currency.
        selection = select_prices(survey.prices, rows, data, [c.codes for c in survey.features])
        try:
            tables[market] = _with_schema(assemble(survey, selection, data, market=True), study)
        except InputError:
            too_small[market] = len(selection.rows)
            continue
        if priced and market in clients_of:
            own = read_clients(priced.take(clients_of[market]), tables[market].schema)
            tables[market] = replace(tables[market], clients=own)
    market_of = {row: market for market, rows in clients_of.items() for row in rows.tolist()}
    names = tuple(priced.names) if priced else ()
    return Markets(
        column=column,
        form=form,
        whole=whole,
        tables=tables,
        too_small=too_small,
        unassigned_rows=len(survey.groups) - sum(map(len, rows_of.values())),
        client_markets=tuple(market_of.get(row) for row in range(len(names))),
        client_names=names,
    )


def _with_schema(table: Table, study: Study) -> Table:
    if not table.kinds:
        # The tree study needs a feature. As a category, a text still has its words learned.
        (name, cells), *others = table.texts.items()
        table = replace(
            table,
            features=pd.DataFrame({name: cells}),
            kinds={name: "category"},
            texts=dict(others),
            text_forms=table.text_forms[1:],
            schema=replace(table.schema, features=table.text_forms[:1]),
        )
    ids = [column.name for column in table.excluded if column.reason == "identifier"]
    schema = replace(
        table.schema,
        target=table.target,
        typical_price=float(np.median(table.prices)),
        currency=table.currency,
        texts=table.text_forms,
        dates=table.date_forms,
        key=name_digest(table.key_column) if table.key_column else None,
        ids=frozenset(map(name_digest, (*ids, *study.data.identify))),
    )
    return replace(table, schema=schema)


def _surveyed(study: Study, frame: pd.DataFrame | None) -> Survey:
    survey = survey_grid(table_grid(study, frame), study)
    # Arrow keeps the memory of the text for later, and the models could use it.
    pa.default_memory_pool().release_unused()
    return survey


def _clients(study: Study, frame: pd.DataFrame | None, table: Table) -> ClientCells | None:
    source = study.data.clients if frame is None else frame
    return None if source is None else clients_in(source, table.schema)
