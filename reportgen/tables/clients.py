"""Read the rows to price as the table's own columns. A cell that cannot be read is unknown."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError, did_you_mean
from reportgen.study.data import Data
from reportgen.tables import headings
from reportgen.tables.cells import MISSING, Cells, Floats, Grid, Indices, Mask, as_text
from reportgen.tables.formats.sources import clients_grid
from reportgen.tables.names import fold, listed, match_columns, quoted, tidy
from reportgen.tables.roles.exclusions import names_an_id
from reportgen.tables.roles.sale_dates import days_of
from reportgen.tables.roles.stray_rows import fill_counts, ragged_error, total_rows
from reportgen.tables.schema import Schema, name_digest
from reportgen.tables.table import Clients
from reportgen.tables.values.amounts import same_currency
from reportgen.tables.values.columns import Column
from reportgen.tables.values.conventions import Conventions, find_conventions
from reportgen.tables.values.forms import Form, read_labels_like, read_like
from reportgen.tables.values.keys import item_keys
from reportgen.tables.values.numerals import Mark
from reportgen.tables.values.prices import read_prices
from reportgen.tables.values.rewording import reword

# Two words in lower case together, which "Mr and Mrs Jones" and "4 Elm Road" lack.
_SENTENCE = r"^\D\S*\s(.*\s)?\p{Ll}+\s+\p{Ll}+\b"
LABELS = ("name", "client", "client name")
OWN_DATE = Form(name="as_of", kind="date")
# How alike, from 0 to 1, a column's name must be to a feature's to be a slip of the pen.
MISSPELT = 0.75

ClientSource = pd.DataFrame | Mapping[str, object] | str | Path


class ClientCells(Struct, frozen=True):
    """The clients' rows, before their columns have types."""

    source: str
    names: list[str]
    named: list[bool]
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

    def take(self, rows: Indices) -> ClientCells:
        """These clients alone."""
        names, named = ([own[row] for row in rows.tolist()] for own in (self.names, self.named))
        return ClientCells(self.source, names, named, [cells.take(rows) for cells in self.columns])


def clients_in(
    source: ClientSource, schema: Schema, *, every_row: bool = False
) -> ClientCells | None:
    """The rows that are clients, each with a name, if there are any.

    With `every_row`, none of a DataFrame's is taken for a note, a total or an empty line.
    """
    if isinstance(source, Mapping):
        source = pd.DataFrame([source])
    whole = every_row and isinstance(source, pd.DataFrame)
    origin = Path(source).expanduser() if isinstance(source, str) else source
    if not isinstance(origin, pd.DataFrame | Path):
        raise InputError(
            f"clients must be a DataFrame, a dict or a path, not {type(source).__name__}"
        )
    # An export without rows may lack its header too, and hold only a byte-order mark.
    short = isinstance(origin, Path) and origin.is_file() and origin.stat().st_size < 7
    if short and not re.search(rb"\w", Path(str(origin)).read_bytes()):
        return None
    grid = clients_grid(origin, schema.knows, schema.encoding)
    if grid.ragged:
        raise ragged_error(grid)
    filled = np.ones(len(grid.columns[0].codes) if grid.columns else 0, bool)
    if filled.any() and not whole:
        filled = _client_rows(grid, schema)
    if not filled.any():
        return None
    columns = grid.columns if filled.all() else [cells.take(filled) for cells in grid.columns]
    unnamed = ClientCells(grid.source.name, [], [], columns)
    labels = next(filter(None, map(unnamed.find, LABELS)), None)
    texts = _texts(labels) if labels else [""] * filled.sum()
    names = [text or f"Client {number}" for number, text in enumerate(texts, 1)]
    return replace(unnamed, names=names, named=list(map(bool, texts)))


def _texts(cells: Cells) -> list[str]:
    distinct = cells.distinct.to_pylist() if cells.all_numbers else cells.text.to_pylist()
    return list(cells.spread(np.array([tidy(as_text(cell)) for cell in distinct], object), ""))


def _client_rows(grid: Grid, schema: Schema) -> Mask:
    """The rows with any cell, but for totals and for lone sentences below the last client.

    A sentence in a column of the table's own text may be all that is known of a client.
    """
    fills = fill_counts(grid.columns)
    rows = (fills > 0) & ~total_rows(grid.columns)
    if (fills > 1).any():
        below = np.arange(len(fills)) > np.flatnonzero(fills > 1)[-1]
        for cells in grid.columns if (below & rows).any() else ():
            if not match_columns(cells.name, [form.name for form in schema.texts]):
                rows &= ~(below & cells.spread(cells.matching(_SENTENCE), False))
    return rows


def read_clients(given: ClientCells, schema: Schema) -> Clients:
    """Type the clients. A column that they lack is unknown."""
    forms, count = (*schema.features, *schema.texts), len(given.names)
    absent = _absent(given, schema)
    alike = [given.find(f.name) for f in schema.features if not f.labelled or f.reworded]
    given = replace(given, columns=list(given.columns))
    spare = {cells.name for cells in given.columns} - {cells.name for cells in alike if cells}
    reword(given.columns, spare=spare, least=0)
    told = Data(source=given.source, decimal=schema.decimal, date_order=schema.date_order)
    conventions = find_conventions(given.columns, told)
    problems: dict[int, list[str]] = defaultdict(list)
    typed: dict[str, Column] = {}
    missing = np.zeros((count, len(forms)), bool)
    position = {form.name: place for place, form in enumerate(forms)}
    for form in {f.name: f for f in (OWN_DATE, *schema.dates, *forms)}.values():
        unknown = np.ones(count, bool)
        if cells := given.find(form.name):
            typed[form.name], unread = read_like(cells, form, conventions, given.source)
            unknown = typed[form.name].unknown() & (not form.often_blank)
            unknown |= _note(problems, cells, unread, _wanted(form))
        if form.name in position and form.name not in schema.latest:
            missing[:, position[form.name]] = unknown
    days = np.full(count, np.nan)
    if schema.dates and schema.dates[0].name in typed:
        days = days_of([typed[form.name] for form in schema.dates if form.name in typed])
    if OWN_DATE.name in typed and OWN_DATE.name not in position:
        days = np.where(np.isnan(own := typed[OWN_DATE.name].numbers()), days, own)
    own_ids = [cells for cells in given.columns if _is_id(cells.name, schema, position)]
    key = next((c for c in given.columns if name_digest(c.name) == schema.key), None)
    return Clients(
        names=tuple(given.names),
        named=tuple(given.named),
        features=pd.DataFrame(
            {f.name: _values(typed.get(f.name), f, count, schema) for f in forms}, copy=False
        ),
        missing=missing,
        absent=absent,
        days=days,
        keys=item_keys(key) if key else np.zeros(count, np.uint64),
        ids={cells.name: _texts(cells) for cells in own_ids},
        listed=_listed_prices(given, schema, conventions, problems),
        problems=dict(problems),
    )


def _values(column: Column | None, form: Form, count: int, schema: Schema) -> Any:
    """A feature's values. Where it gives the date and is blank, it takes the latest row's."""
    latest = schema.latest.get(form.name)
    if not form.labelled:
        numbers = np.full(count, np.nan) if column is None else column.numbers()
        return numbers if latest is None else np.nan_to_num(numbers, nan=float(latest))
    if column is None:
        return pd.Categorical(pd.array([latest] * count, dtype="str"))
    labels = column.categories()
    return (
        labels if latest is None else pd.Categorical(pd.Series(labels, dtype="str").fillna(latest))
    )


def _absent(given: ClientCells, schema: Schema) -> tuple[str, ...]:
    """The features that the clients lack. One that seems misspelt is an error."""
    needed = [f.name for f in (*schema.features, *schema.texts) if f.name not in schema.latest]
    absent = tuple(name for name in needed if given.find(name) is None)
    strange = [
        cells.name
        for cells in (given.columns if absent else ())
        if not (schema.knows(cells.name) or match_columns(cells.name, [*needed, *LABELS]))
    ]
    for name in absent:
        if hint := did_you_mean(name, [s for s in strange if alike_names(s, name)]):
            raise InputError(
                f'{given.source} has no column "{name}", which the prices depend on.{hint} '
                f'Rename that column, or add an empty "{name}" if it is something else.'
            )
    if needed and len(absent) == len(needed):
        raise InputError(f"{given.source} has none of the table's columns: {listed(needed)}.")
    return absent


def alike_names(one: str, other: str) -> bool:
    """Whether one may be the other, mistyped."""
    return SequenceMatcher(None, fold(one), fold(other)).ratio() >= MISSPELT


def _wanted(form: Form) -> str:
    unit = form.measure.unit if form.measure and form.kind == "numeric" else None
    return {"date": "a date", "flag": "yes or no"}.get(form.kind) or (
        f"clearly one number in {unit}" if unit else "one plain number, as in the table"
    )


def _note(problems: dict[int, list[str]], cells: Cells, unread: Mask, wanted: str) -> Mask:
    """Name each cell that could not be read in its row's problems, and mark those rows."""
    rows = cells.spread(unread, False)
    for row in np.flatnonzero(rows).tolist():
        cell = quoted(str(cells.text[cells.codes[row]]))
        problems[row].append(f'{cell} under "{cells.name}" is not {wanted}')
    return rows


def _is_id(name: str, schema: Schema, features: dict[str, int]) -> bool:
    if name_digest(name) in schema.ids:
        return fold(name) != "name"
    return names_an_id(name) and not match_columns(name, list(features))


def _listed_prices(
    given: ClientCells, schema: Schema, conventions: Conventions, problems: dict[int, list[str]]
) -> Floats:
    """From the table's price column, or else the one price that the table has no column for."""
    others = [
        cells
        for cells in given.columns
        if headings.PRICE.within(cells.name)
        and not (schema.knows(cells.name) or headings.PER_AREA.within(cells.name))
    ]
    cells = given.find(schema.target) or (others[0] if len(others) == 1 else None)
    values = np.full(len(given.names), np.nan)
    if cells is None or not len(cells.distinct):
        return values
    wanted = "a price" + (f" in {schema.currency}" if schema.currency else "")
    readings = []
    # A few cells may not prove their decimal mark, but the table's prices show which was meant.
    marks: list[Mark] = [conventions.told_mark] if conventions.told_mark else [".", ","]
    for mark in marks:
        with suppress(InputError):
            prices = read_prices(
                cells, replace(conventions, told_mark=mark), currency=schema.currency
            )
            ours = [
                not (term.currency and schema.currency)
                or same_currency(term.currency, schema.currency)
                for term in prices.terms
            ]
            readings.append(np.where(np.array(ours)[prices.terms_of], prices.values, np.nan))

    def strangeness(read: Floats) -> float:
        return float(np.abs(np.log(read[read > 0] / schema.typical_price)).sum())

    values = min(readings, key=strangeness, default=values)
    unread = np.zeros(len(cells.distinct) + 1, bool)
    unread[cells.codes[np.isnan(values)]] = True
    _note(problems, cells, unread[:-1] & ~cells.matching(MISSING), wanted)
    return np.where(values > 0, values, np.nan)


def clients_by_market(clients: ClientCells, form: Form) -> dict[str, Indices]:
    """The positions of each market's clients. `form` is that of the column of markets."""
    if (cells := clients.find(form.name)) is None:
        raise InputError(
            f'{clients.source} has no column "{form.name}" to give each client a market.'
        )
    return rows_by_label(read_labels_like(cells, form))


def rows_by_label(column: Column) -> dict[str, Indices]:
    """The positions of the rows that have each label."""
    positions = column.lookup[column.codes]
    order = np.argsort(positions, kind="stable")
    starts = np.searchsorted(positions[order], np.arange(len(column.labels)))
    return dict(zip(column.labels.tolist(), np.split(order, starts)[1:], strict=True))
