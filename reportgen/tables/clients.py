"""Read the rows to price as the table's own columns. What cannot be read is an error, not a gap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.errors import InputError, did_you_mean
from reportgen.study.data import Data
from reportgen.tables.cells import Cells, Grid, Indices, Mask
from reportgen.tables.names import listed, match_columns, quoted, tidy
from reportgen.tables.roles.stray_rows import fill_counts, ragged_error
from reportgen.tables.schema import Schema
from reportgen.tables.table import Clients
from reportgen.tables.values.conventions import find_conventions
from reportgen.tables.values.forms import Form, read_like
from reportgen.tables.values.rewording import reword

# Two words in lower case together, which "Mr and Mrs Jones" and "4 Elm Road" lack.
_SENTENCE = r"^\D\S*\s(.*\s)?\p{Ll}+\s+\p{Ll}+\b"
LABELS = ("name", "client", "client name")


@dataclass(frozen=True)
class ClientCells:
    """The clients' rows, before their columns have types."""

    source: str
    names: list[str]
    columns: list[Cells]

    def find(self, name: str) -> Cells | None:
        """The column that goes by this name."""
        header = [cells.name for cells in self.columns]
        found = match_columns(name, header)
        if len(found) > 1:
            raise InputError(
                f'{self.source} has {listed(found)}, and either could be "{name}". Keep one.'
            )
        return self.columns[header.index(found[0])] if found else None

    def take(self, rows: Indices) -> "ClientCells":
        """These clients alone."""
        names = [self.names[row] for row in rows.tolist()]
        return ClientCells(self.source, names, [cells.take(rows) for cells in self.columns])


def client_cells(grid: Grid) -> ClientCells:
    """The rows that are clients, each with a name."""
    source = grid.source.name
    if grid.ragged:
        raise ragged_error(grid)
    filled = _client_rows(grid) if grid.columns else np.zeros(0, bool)
    if not filled.any():
        raise InputError(f"{source} has no rows to price.")
    unnamed = ClientCells(source, [], [cells.take(filled) for cells in grid.columns])
    labels = next(filter(None, map(unnamed.find, LABELS)), None)
    texts = (
        labels.spread(np.array(labels.text.to_pylist(), object), "")
        if labels
        else [""] * filled.sum()
    )
    names = [tidy(text) or f"Client {number}" for number, text in enumerate(texts, 1)]
    return ClientCells(source, names, unnamed.columns)


def _client_rows(grid: Grid) -> Mask:
    """The rows with any cell, but for the sentences that stand alone below the last client."""
    fills = fill_counts(grid.columns)
    rows = fills > 0
    if (fills > 1).any():
        below = np.arange(len(fills)) > np.flatnonzero(fills > 1)[-1]
        for cells in grid.columns if (below & rows).any() else ():
            rows &= ~(below & cells.spread(cells.matching(_SENTENCE), False))
    return rows


def read_clients(given: ClientCells, schema: Schema) -> Clients:
    """Type the clients. One without a date is priced as of the table's latest."""
    _check_columns(given, schema)
    alike = [given.find(f.name) for f in schema.features if not f.labelled or f.reworded]
    given = ClientCells(given.source, given.names, list(given.columns))
    spare = {cells.name for cells in given.columns} - {cells.name for cells in alike if cells}
    reword(given.columns, spare=spare, least=0)
    told = Data(source=given.source, decimal=schema.decimal, date_order=schema.date_order)
    conventions, count = find_conventions(given.columns, told), len(given.names)
    features: dict[str, Any] = {}
    missing = np.zeros((count, len(schema.features)), bool)
    for position, form in enumerate(schema.features):
        if (cells := given.find(form.name)) is None:
            features[form.name] = _filled(form, None, count)
            continue
        column, unread = read_like(cells, form, conventions, given.source)
        if unread.any():
            raise _unreadable(given, cells, form, unread)
        features[form.name] = column.categories() if form.labelled else column.numbers()
        missing[:, position] = column.unknown() & (not form.often_blank)
    frame = pd.DataFrame(features)
    undated = frame[list(schema.latest)].isna().all(axis=1) & bool(schema.latest)
    for form in schema.features if undated.any() else ():
        if form.name in schema.latest:
            values = frame[form.name].astype(object).mask(undated, schema.latest[form.name])
            frame[form.name] = (
                values.astype("str").astype("category") if form.labelled else values.astype(float)
            )
    return Clients(
        names=tuple(given.names),
        features=frame,
        missing=missing & frame.isna().to_numpy(),
        undated=int(undated.sum()),
    )


def _filled(form: Form, value: None, count: int) -> Any:
    if form.labelled:
        return pd.Categorical([value] * count, categories=pd.Index([], dtype="str"))
    return np.full(count, np.nan)


def _check_columns(given: ClientCells, schema: Schema) -> None:
    needed = (form.name for form in schema.features if form.name not in schema.latest)
    if absent := [name for name in needed if given.find(name) is None]:
        hint = did_you_mean(absent[0], [c.name for c in given.columns if not schema.knows(c.name)])
        raise InputError(
            f"{given.source} has no column {listed(absent)}, which the prices depend on.{hint} "
            "Add what is missing, with empty cells where you do not know, "
            "or leave it out of the study with --exclude or --features."
        )


def _unreadable(given: ClientCells, cells: Cells, form: Form, unread: Mask) -> InputError:
    unit = form.measure.unit if form.measure and form.kind == "numeric" else None
    wanted = {"date": "a date", "flag": "yes or no"}.get(form.kind) or (
        f"clearly one number in {unit}" if unit else "one plain number, as in the table"
    )
    row = int((cells.codes == unread.argmax()).argmax())
    return InputError(
        f'{given.source}: {quoted(cells.example(unread))} under "{cells.name}", for '
        f"{given.names[row]}, is not {wanted}. "
        f"{'Write it with its unit' if unit else 'Correct the cell'} or leave it empty."
    )
