"""Read the rows to price as the table's own columns. What cannot be read is an error, not a gap."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.errors import InputError, did_you_mean
from reportgen.study.data import Data
from reportgen.tables import headings
from reportgen.tables.amounts import feature_mark, read_amounts
from reportgen.tables.categories import read_answers, read_labels
from reportgen.tables.cells import MISSING, Cells, Floats, Grid, Indices, Mask
from reportgen.tables.columns import Column, blank_cells
from reportgen.tables.conventions import Conventions, find_conventions
from reportgen.tables.dates import dates_from_numbers, read_dates
from reportgen.tables.names import listed, match_columns, quoted, tidy
from reportgen.tables.numerals import read_numerals
from reportgen.tables.records import fill_counts, ragged_error
from reportgen.tables.rewording import reword
from reportgen.tables.survey import Survey
from reportgen.tables.table import Clients, Table

# Where the table has more blanks than this, the models have learned what a blank means.
USUAL_BLANKS = 0.05
# Two words in lower case together, which "Mr and Mrs Jones" and "4 Elm Road" lack.
_SENTENCE = r"^\D\S*\s(.*\s)?\p{Ll}+\s+\p{Ll}+\b"
LABELS = ("name", "client", "client name")


@dataclass(frozen=True)
class ClientRows:
    """Every client, with the columns that the file has in the table's types."""

    source: str
    names: list[str]
    columns: dict[str, Column]
    unused: list[str]
    markets: Column | None


def type_clients(grid: Grid, survey: Survey, data: Data) -> ClientRows:
    """Read each client column as the table's column of the same name."""
    source = grid.source.name
    if grid.ragged:
        raise ragged_error(grid)
    filled = _client_rows(grid) if grid.columns else np.zeros(0, bool)
    if not filled.any():
        raise InputError(f"{source} has no rows to price.")
    columns = [cells.take(filled) for cells in grid.columns]
    alike = [c.name for c in survey.features if not c.labelled or c.name in survey.reworded]
    counted = {found for name in alike for found in match_columns(name, grid.names)}
    reword(columns, spare=set(grid.names) - counted, least=0)
    given = {cells.name: cells for cells in columns}
    conventions = find_conventions(list(given.values()), data)
    header = list(given)

    def find(name: str) -> Cells | None:
        found = match_columns(name, header)
        if len(found) > 1:
            raise InputError(
                f'{source} has {listed(found)}, and either could be "{name}". Keep one.'
            )
        return given[found[0]] if found else None

    labels = next(filter(None, map(find, LABELS)), None)
    texts = (
        labels.spread(np.array(labels.text.to_pylist(), object), "")
        if labels
        else [""] * filled.sum()
    )
    names = [tidy(text) or f"Client {number}" for number, text in enumerate(texts, 1)]
    pairs = [(column, cells) for column in survey.features if (cells := find(column.name))]
    markets = None
    if survey.markets and (cells := find(survey.markets.name)):
        markets = _as_labels(cells, survey.markets)
    return ClientRows(
        source,
        names,
        {like.name: _as_typed(cells, like, conventions, source, names) for like, cells in pairs},
        [name for name in header if not match_columns(name, survey.names)],
        markets,
    )


def _client_rows(grid: Grid) -> Mask:
    """The rows with any cell, but for the sentences that stand alone below the last client."""
    fills = fill_counts(grid.columns)
    rows = fills > 0
    if (fills > 1).any():
        below = np.arange(len(fills)) > np.flatnonzero(fills > 1)[-1]
        for cells in grid.columns if (below & rows).any() else ():
            rows &= ~(below & cells.spread(cells.matching(_SENTENCE), False))
    return rows


def with_clients(table: Table, clients: ClientRows, rows: Indices, survey: Survey) -> Table:
    """The table with these clients. One without a date is priced as of the table's latest."""
    dated = survey.sale_dates.columns if survey.sale_dates and table.dates is not None else ()
    absent = [name for name in table.kinds if name not in clients.columns and name not in dated]
    if absent:
        hint = did_you_mean(absent[0], clients.unused)
        raise InputError(
            f"{clients.source} has no column {listed(absent)}, which the prices depend on.{hint} "
            "Add what is missing, with empty cells where you do not know, "
            "or leave it out of the study with --exclude or --features."
        )
    features = {}
    for name, kind in table.kinds.items():
        column, labelled = clients.columns.get(name), kind in ("category", "place")
        if column is not None:
            features[name] = column.categories(rows) if labelled else column.numbers(rows)
        elif labelled:
            features[name] = pd.Categorical(
                [None] * len(rows), categories=pd.Index([], dtype="str")
            )
        else:
            features[name] = np.full(len(rows), np.nan)
    frame = pd.DataFrame(features)
    dated = tuple(name for name in dated if name in features)
    undated = frame[list(dated)].isna().all(axis=1) & bool(dated)
    if table.dates is not None and undated.any():
        latest = int(np.nanargmax(table.dates))
        for name in dated:
            values = frame[name].astype(object).mask(undated, table.features[name].iloc[latest])
            numeric = table.kinds[name] not in ("category", "place")
            frame[name] = (
                values.astype(float) if numeric else values.astype("str").astype("category")
            )
    names = tuple(clients.names[row] for row in rows.tolist())
    missing = np.zeros(frame.shape, bool)
    for like in survey.features:
        if like.name in features and like.name in clients.columns:
            blank = clients.columns[like.name].unknown(rows) & frame[like.name].isna().to_numpy()
            if blank.any() and like.unknown().mean() < USUAL_BLANKS:
                missing[:, list(features).index(like.name)] = blank
    return replace(
        table,
        clients=Clients(names=names, features=frame, missing=missing, undated=int(undated.sum())),
    )


def _as_labels(cells: Cells, like: Column) -> Column:
    postcode = headings.POSTCODE.within(like.name)
    positions, labels = read_labels(
        cells, postcode=postcode, known=like.labels.tolist(), cut=like.cut
    )
    return replace(
        like, codes=cells.codes, lookup=np.append(positions, np.int32(-1)), labels=labels
    )


def _as_typed(
    cells: Cells, like: Column, conventions: Conventions, source: str, names: list[str]
) -> Column:
    if like.labelled:
        return _as_labels(cells, like)
    advice = "Correct the cell"
    if like.kind == "date":
        values, wanted = _days(cells, like, conventions, source), "a date"
    elif like.kind == "flag" or like.measure is None:
        values, wanted = read_answers(cells), "yes or no"
        if like.measure is not None:
            # The table may have had only 0 and 1 in a column that counts.
            values = np.where(np.isnan(values), _amounts(cells, like, conventions), values)
    else:
        values = _amounts(cells, like, conventions)
        unit = like.measure.unit
        wanted = f"clearly one number in {unit}" if unit else "one plain number, as in the table"
        advice = "Write it with its unit" if unit else advice
    unread = np.isnan(values) & ~cells.matching(MISSING)
    for index in np.flatnonzero(unread).tolist():
        if (text := str(cells.text[index])).casefold() not in like.gap_words:
            row = int((cells.codes == index).argmax())
            raise InputError(
                f'{source}: {quoted(text)} under "{cells.name}", for {names[row]}, '
                f"is not {wanted}. {advice} or leave it empty."
            )
    lookup = np.append(values, like.lookup[-1])
    return replace(like, codes=cells.codes, lookup=lookup, blank=blank_cells(cells, values))


def _amounts(cells: Cells, like: Column, conventions: Conventions) -> Floats:
    assert like.measure is not None
    numerals, measure = read_numerals(cells), like.measure
    told = numerals.proven_mark or conventions.told_mark
    mark = feature_mark(numerals, told=told, of_file=conventions.mark or like.mark)
    values = read_amounts(numerals, mark, measure)
    if told is None and numerals.doubtful.any():
        # A few rows prove little, but the table shows whether "1.200" is near 1 or near 1,200.
        other = read_amounts(numerals, "," if mark == "." else ".", measure)
        fits = [
            ((v >= measure.low) & (v <= measure.high))[numerals.doubtful].sum()
            for v in (values, other)
        ]
        if fits[1] > fits[0]:
            return other
    # A share is 0.54 in one file and 54% in another. The table's values tell which was meant.
    percent = np.array(["%" in after for _, after in numerals.affixes])[numerals.affix_of]
    factor = {"%": np.where(numerals.bare, 100, np.nan), None: np.where(percent, 0.01, np.nan)}
    rescaled = (numerals.values(mark) * factor.get(measure.unit, np.nan)).round(10)
    fitting = np.isnan(values) & (rescaled >= measure.low) & (rescaled <= measure.high)
    return np.where(fitting, rescaled, values)


def _days(cells: Cells, like: Column, conventions: Conventions, source: str) -> Floats:
    dates = read_dates(cells)
    order = conventions.order_of(dates) or like.order
    if order is None and dates.doubtful:
        example = cells.example(np.abs(dates.day_first - dates.month_first) > 0)
        raise InputError(
            f'{source}: {quoted(example)} under "{cells.name}" may have the day or the month '
            "first. Use --date-order dmy or mdy, or write dates as 2024-01-31."
        )
    days, numerals = dates.values(order), read_numerals(cells)
    return np.where(np.isnan(days) & numerals.bare, dates_from_numbers(numerals.values(".")), days)
