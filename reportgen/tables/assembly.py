"""Make a `Table` from some of a surveyed table's rows."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.data import Dropped, Excluded
from reportgen.study.data import Data
from reportgen.tables.cells import Floats, Indices, by_row
from reportgen.tables.limits import MIN_ROWS
from reportgen.tables.names import listed
from reportgen.tables.roles.market_prices import Selection
from reportgen.tables.roles.people import find_sensitive
from reportgen.tables.schema import Schema, name_digest
from reportgen.tables.survey import Survey
from reportgen.tables.table import Table
from reportgen.tables.values.columns import Column
from reportgen.tables.values.forms import Form, form_of
from reportgen.tables.values.keys import item_keys
from reportgen.tables.values.prices import header_currency

# A lone label is a feature if at least this share of rows has it, and as many lack it.
NOTABLE_SHARE = 0.05


def assemble(survey: Survey, selection: Selection, data: Data, *, market: bool = False) -> Table:
    """The selected rows, without the columns that do not vary among them."""
    asked, shared = survey.requests, survey.shared_prices[selection.rows]
    rows = selection.rows[~shared]
    prices, groups = survey.prices.values[rows], pd.factorize(survey.groups[rows])[0]
    items = groups if survey.items is survey.groups else pd.factorize(survey.items[rows])[0]
    dropped = selection.dropped + (Counter() if market else survey.not_records)
    dropped += Counter(shared_price=int(shared.sum()))
    _check_rows(survey, prices, int(items.max(initial=-1)) + 1, dropped)
    values: dict[str, Any] = {}
    excluded = {item.name: item for item in survey.excluded}
    for column in survey.features:
        reason = "split" if market and column.name == asked.split_by else _unvarying(column, rows)
        if reason:
            excluded[column.name] = Excluded(name=column.name, reason=reason)
        else:
            values[column.name] = (
                column.categories(rows) if column.labelled else column.numbers(rows)
            )
    texts = {}
    for column in survey.texts:
        if reason := _unvarying(column, rows):
            excluded[column.name] = Excluded(name=column.name, reason=reason)
        else:
            texts[column.name] = column.categories(rows)
    if not values and not texts:
        raise InputError(
            f"{survey.source.name} has no column to estimate the price from."
            + (f" Left out: {listed(list(excluded))}." if excluded else "")
            + " Name the columns to use with --features."
        )
    features = [column for column in survey.features if column.name in values]
    date_column = dates = None
    slips = survey.sale_dates.slips if survey.sale_dates else None
    if survey.sale_dates and np.isfinite(days := survey.sale_dates.days[rows]).any():
        date_column, dates = survey.sale_dates.columns[0], days
    coordinates = survey.coordinates
    latest = {}
    if survey.sale_dates and dates is not None:
        row = int(np.nanargmax(dates))
        latest = {n: _plain(values[n][row]) for n in survey.sale_dates.columns if n in values}
    schema = Schema(
        features=tuple(form_of(c, rows, reworded=c.name in survey.reworded) for c in features),
        columns=frozenset(map(name_digest, survey.names)),
        latest=latest,
        decimal=data.decimal,
        date_order=data.date_order,
        encoding=data.encoding,
    )
    return Table(
        schema=schema,
        source=survey.source,
        target=asked.target,
        prices=prices,
        features=pd.DataFrame(values, index=pd.RangeIndex(len(rows)), copy=False),
        kinds={column.name: column.kind for column in features},
        rows_read=len(rows) + dropped.total(),
        groups=groups,
        exact_copies=len(rows) - len(pd.unique(survey.whole_rows[rows])),
        items=items,
        item_column=survey.item_column,
        key_column=survey.keys.name if survey.keys else None,
        item_keys=item_keys(survey.keys.take(rows)) if survey.keys else None,
        texts=texts,
        text_forms=tuple(Form(name=name, kind="text") for name in texts),
        doubts=tuple(survey.doubts),
        sensitive=tuple(find_sensitive(features, asked.labels)),
        source_rows=survey.positions[rows],
        source_origins=survey.origins,
        dropped=tuple(Dropped(reason=reason, count=count) for reason, count in dropped.items()),
        excluded=tuple(excluded[name] for name in survey.names if name in excluded),
        currency=selection.currency or header_currency(asked.target),
        units={c.name: c.measure.unit for c in features if c.measure and c.measure.unit},
        date_column=date_column,
        dates=dates,
        date_forms=tuple(form_of(c, rows) for c in survey.date_columns if date_column),
        stray_dates=0 if slips is None else int(slips[rows].sum()),
        coordinates=coordinates if coordinates and values.keys() >= set(coordinates) else None,
        kept_leaks=tuple(leak for leak in survey.kept_leaks if leak.name in values),
        estimates=None if survey.estimates is None else survey.estimates[rows],
        identifiers=_identifiers(survey, rows),
        labels=asked.labels,
        expects=asked.expects,
    )


def _plain(value: Any) -> float | str | None:
    return None if pd.isna(value) else value if isinstance(value, str) else float(value)


def _check_rows(survey: Survey, prices: Floats, distinct: int, dropped: Counter[str]) -> None:
    target = survey.requests.target
    if distinct < MIN_ROWS:
        notes = [f"{len(prices) - distinct:,} more are repeats"] if len(prices) > distinct else []
        shared, unusable = dropped["shared_price"], dropped.total() - dropped["shared_price"]
        notes += [f'{unusable:,} have no usable "{target}"'] if unusable else []
        if shared:
            notes.append(
                f"{shared:,} carry the price of a deal over several rows, so give each deal one row"
            )
        raise InputError(
            f"{survey.source.name} has {distinct} distinct usable row{'s' * (distinct != 1)}"
            + (f" ({'; '.join(notes)})" if notes else "")
            + f". A model needs at least {MIN_ROWS}."
        )
    if prices.min() == prices.max():
        raise InputError(
            f'"{target}" is {prices[0]:,.15g} in every usable row, so there is nothing to '
            "estimate. Check --target."
        )


def _unvarying(column: Column, rows: Indices) -> str | None:
    # The first rows nearly always settle it.
    for chosen in (rows[:200], rows):
        values = column.numbers(chosen)
        values = values[values >= 0 if column.labelled else np.isfinite(values)]
        if len(values) and values.min() < values.max():
            return None
    # One label against blanks, such as "Garage" or nothing, says yes or no.
    if column.labelled and NOTABLE_SHARE <= len(values) / len(rows) <= 1 - NOTABLE_SHARE:
        return None
    return "constant" if len(values) else "empty"


def _identifiers(survey: Survey, rows: Indices) -> pd.DataFrame | None:
    columns = {}
    for cells in survey.identifiers:
        text = by_row(cells.text, cells.codes[rows]).fill_null("")
        columns[cells.name] = pd.array(text, dtype="str")
    return pd.DataFrame(columns) if columns else None
