"""Read a study's table, whole or market by market."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.tables.assembly import assemble
from reportgen.tables.cells import Indices
from reportgen.tables.clients import ClientRows, type_clients, with_clients
from reportgen.tables.columns import Column
from reportgen.tables.selection import select_prices
from reportgen.tables.sources import clients_grid, table_grid
from reportgen.tables.survey import Survey, survey_grid
from reportgen.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Markets:
    """One table for each value of `column`, in the order of the values."""

    column: str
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
    return _whole(*_surveyed(study, frame, clients))


def read_markets(
    study: Study, *, frame: pd.DataFrame | None = None, clients: pd.DataFrame | None = None
) -> Markets:
    """Read the table once and split it by `data.split_by`."""
    data = study.data
    survey, priced = _surveyed(study, frame, clients)
    if survey.markets is None:
        raise InputError("name the column of markets with --split-by.")
    column = survey.markets.name
    if priced and priced.markets is None:
        raise InputError(f'{priced.source} has no column "{column}" to give each client a market.')
    whole = _whole(survey, priced)
    rows_of = _rows_by_label(survey.markets)
    if not rows_of:
        raise InputError(f'"{column}" is empty, so it names no markets. Check --split-by.')
    clients_of = _rows_by_label(priced.markets) if priced and priced.markets else {}
    tables, too_small = {}, {}
    for market, rows in rows_of.items():
        # Each market has its own usual price, and may have its own currency.
        selection = select_prices(survey.prices, rows, data, [c.codes for c in survey.features])
        try:
            tables[market] = assemble(survey, selection, market=True)
        except InputError:
            too_small[market] = len(selection.rows)
            continue
        if priced and market in clients_of:
            tables[market] = with_clients(tables[market], priced, clients_of[market], survey)
    market_of = {row: market for market, rows in clients_of.items() for row in rows.tolist()}
    names = tuple(priced.names) if priced else ()
    return Markets(
        column=column,
        whole=whole,
        tables=tables,
        too_small=too_small,
        unassigned_rows=len(survey.groups) - sum(map(len, rows_of.values())),
        client_markets=tuple(market_of.get(row) for row in range(len(names))),
        client_names=names,
    )


def _surveyed(
    study: Study, frame: pd.DataFrame | None, clients: pd.DataFrame | None
) -> tuple[Survey, ClientRows | None]:
    survey = survey_grid(table_grid(study, frame), study)
    # Arrow keeps the memory of the text for later, and the models could use it.
    pa.default_memory_pool().release_unused()
    grid = clients_grid(study, clients, survey.names)
    return survey, None if grid is None else type_clients(grid, survey, study.data)


def _whole(survey: Survey, clients: ClientRows | None) -> Table:
    table = assemble(survey, survey.selection)
    if clients is None:
        return table
    return with_clients(table, clients, np.arange(len(clients.names)), survey)


def _rows_by_label(column: Column) -> dict[str, Indices]:
    positions = column.lookup[column.codes]
    order = np.argsort(positions, kind="stable")
    starts = np.searchsorted(positions[order], np.arange(len(column.labels)))
    return dict(zip(column.labels.tolist(), np.split(order, starts)[1:], strict=True))
