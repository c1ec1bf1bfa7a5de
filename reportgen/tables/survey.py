"""Type a whole table once and give each column its role. Any of its rows then make a `Table`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.results.data import Doubt, Excluded, Source
from reportgen.study import Study
from reportgen.tables.cells import Cells, Floats, Grid, Indices, Mask, Origins
from reportgen.tables.names import quoted
from reportgen.tables.requests import Requests, resolve_requests
from reportgen.tables.roles.bearing import Bearing
from reportgen.tables.roles.casting import cast_columns, find_doubts, recast
from reportgen.tables.roles.exclusions import IDENTITIES, names_an_id, row_groups
from reportgen.tables.roles.items import find_keys, item_groups, twin_groups
from reportgen.tables.roles.leaks import find_leaks
from reportgen.tables.roles.market_prices import Selection, select_prices
from reportgen.tables.roles.sale_dates import SaleDates, find_coordinates, find_sale_dates
from reportgen.tables.roles.shared_prices import find_shared_prices
from reportgen.tables.roles.stray_rows import find_records, ragged_error
from reportgen.tables.values.amounts import same_currency
from reportgen.tables.values.columns import Column
from reportgen.tables.values.conventions import find_conventions
from reportgen.tables.values.labelled import label_column
from reportgen.tables.values.prices import Prices, header_currency, read_prices, term_columns
from reportgen.tables.values.rewording import reword
from reportgen.tables.values.texts import text_column


class Survey(Struct, frozen=True, kw_only=True):
    """What holds for all of a table's records, whichever of them are used."""

    source: Source
    # Where each of the grid's rows came from, and which of them each record is.
    origins: Origins
    positions: Indices
    names: list[str]
    requests: Requests
    prices: Prices
    # The usable records of the whole table, and the rows that were no records.
    selection: Selection
    not_records: Counter[str]
    # The records whose price is that of a deal over several.
    shared_prices: Mask
    features: list[Column]
    texts: list[Column]
    doubts: list[Doubt]
    keys: Cells | None
    date_columns: list[Column]
    reworded: list[str]
    excluded: list[Excluded]
    kept_leaks: list[Excluded]
    groups: Indices
    whole_rows: Indices
    items: Indices
    item_column: str | None
    sale_dates: SaleDates | None
    coordinates: tuple[str, str] | None
    estimates: Floats | None
    identifiers: list[Cells]
    markets: Column | None


def survey_grid(grid: Grid, study: Study) -> Survey:
    """Find the records, read the prices, and type and judge every other column."""
    data, columns = study.data, grid.columns
    if not columns or not any(len(cells.distinct) for cells in columns):
        empty = InputError(f"{grid.source.name} has no rows of data.")
        raise ragged_error(grid) if grid.ragged else empty
    asked = resolve_requests(grid, study)
    records, not_records = find_records(grid, columns[grid.names.index(asked.target)])
    if not records.all():
        # In place, so that a large table is never held twice.
        for position, cells in enumerate(columns):
            columns[position] = cells.take(records)
    reworded, unit_columns = reword(
        columns,
        spare={
            asked.target,
            asked.split_by,
            *(n for n, kind in asked.kinds.items() if kind != "number"),
        },
    )
    by_name = {cells.name: cells for cells in columns}
    count = int(records.sum())
    conventions = find_conventions(columns, data)
    terms = term_columns(columns, asked.target, spare=asked.kinds)

    def money(name: str) -> Prices:
        return read_prices(by_name[name], conventions, beside=terms, currency=data.currency)

    prices = _in_currency(money(asked.target), header_currency(asked.target))
    others = [cells for cells in columns if cells.name != asked.target]
    selection = select_prices(prices, np.arange(count), data, [c.codes for c in others])
    if not len(selection.rows):
        cells = by_name[asked.target]
        such_as = f", only values such as {quoted(str(cells.text[0]))}" if len(cells.text) else ""
        raise InputError(f'"{asked.target}" holds no prices above zero{such_as}. Check --target.')
    bearing = Bearing.of(prices.values, selection.rows)
    whole_rows = row_groups([cells.codes for cells in columns])
    cast = cast_columns(others, conventions, asked, bearing, count / (whole_rows.max() + 1))
    roles, typed = cast.roles, list(cast.typed.values())
    roles |= {cells.name: "currency" for cells in terms} | dict.fromkeys(unit_columns, "unit")
    # Arrow keeps the memory that parsing took, and the steps below could use it.
    pa.default_memory_pool().release_unused()
    described = [cells for cells in columns if roles.get(cells.name) not in IDENTITIES]
    copies = whole_rows
    if len(described) < len(columns):
        copies = row_groups([cells.codes for cells in described])
    sale_dates = find_sale_dates(typed, asked.date, asked.kinds)
    typed = [sale_dates.cleaned(column) if sale_dates else column for column in typed]
    dating = sale_dates.columns if sale_dates else ()
    timely = {*(c.name for c in typed if c.kind == "date"), *dating}
    keys, returning = find_keys(
        [
            cells
            for cells in others
            if cells.name not in (asked.features or ()) or cells.name in cast.addresses
        ],
        cast,
        list(asked.kinds),
        [column for column in typed if column.name not in timely],
        copies,
    )
    item_column = keys.name if keys and returning else None
    if item_column and item_column not in cast.addresses:
        roles.setdefault(item_column, "identifier")
    leaks = find_leaks(
        prices.values,
        selection.rows,
        [c for c in typed if c.name not in (asked.estimates, item_column)],
        target=asked.target,
        aids=[c for c in typed if c.name == asked.estimates],
    )
    priced = {asked.target, asked.estimates, *(leak.name for leak in leaks)}
    recast(cast, [c for c in others if c.name not in priced], bearing, {*asked.kinds, *dating})
    typed = [c if c.name in timely else cast.typed[c.name] for c in typed]
    if keys and returning:
        items = item_groups(keys, copies)
    else:
        items = twin_groups([c for c in described if c.name not in priced | timely], copies)
    excluded = _exclusions(others, roles, leaks, asked)
    left_out = {item.name for item in excluded}
    features = [column for column in typed if column.name not in left_out]
    ids = [c for c in others if roles.get(c.name) == "identifier" or names_an_id(c.name)]
    settled = {
        item.name for item in excluded if item.reason not in ("identifier", "ambiguous_date")
    }
    settled |= {*asked.kinds, *asked.exclude, asked.split_by or ""}
    if asked.features is not None:
        settled |= left_out
    return Survey(
        source=grid.source,
        origins=grid.origins,
        positions=np.flatnonzero(records),
        names=grid.names,
        requests=asked,
        prices=prices,
        selection=selection,
        shared_prices=find_shared_prices(
            prices.values,
            selection.rows,
            [c for c in typed if c.name not in priced and c.name not in roles],
            days=sale_dates.days if sale_dates else None,
            ids=[cells for cells in ids if cells.name != item_column],
            records=copies if keys is None else row_groups([copies, keys.codes]),
        ),
        not_records=not_records,
        features=features,
        texts=[text_column(by_name[name]) for name in cast.texts if name not in left_out],
        doubts=find_doubts(
            [c for c in others if c.name not in settled], cast, bearing, dated=bool(sale_dates)
        ),
        keys=keys,
        date_columns=[cast.typed[name] for name in dating],
        reworded=reworded,
        excluded=excluded,
        kept_leaks=[leak for leak in leaks if leak.name not in left_out],
        groups=copies,
        whole_rows=whole_rows,
        items=items,
        item_column=item_column,
        sale_dates=sale_dates,
        coordinates=find_coordinates(features),
        estimates=_estimates(money(asked.estimates), prices, asked.estimates)
        if asked.estimates
        else None,
        identifiers=[by_name[name] for name in asked.identify],
        markets=label_column(by_name[asked.split_by], exact=True) if asked.split_by else None,
    )


def _in_currency(prices: Prices, currency: str | None) -> Prices:
    """Where some cells name a currency, the bare ones are in the header's."""
    if not currency or not any(affix.currency for affix in prices.terms):
        return prices
    terms = [replace(affix, currency=affix.currency or currency) for affix in prices.terms]
    return replace(prices, terms=terms)


def _exclusions(
    columns: Sequence[Cells], roles: dict[str, str], leaks: list[Excluded], asked: Requests
) -> list[Excluded]:
    leak_of = {leak.name: leak for leak in leaks}
    excluded = []
    for name in (cells.name for cells in columns):
        if name == asked.estimates:
            excluded.append(Excluded(name=name, reason="estimates"))
        elif name in asked.exclude:
            excluded.append(Excluded(name=name, reason="excluded"))
        elif name in (asked.features or ()):
            continue
        elif name in roles:
            excluded.append(Excluded(name=name, reason=roles[name]))
        elif name in leak_of:
            excluded.append(leak_of[name])
        elif asked.features is not None:
            excluded.append(Excluded(name=name, reason="not_chosen"))
    return excluded


def _estimates(estimates: Prices, prices: Prices, name: str) -> Floats:
    """A valuation of zero, or in another currency than its price, is no valuation."""
    usable = estimates.values > 0
    for currency in {affix.currency for affix in estimates.terms} - {None}:
        its = np.array([affix.currency == currency for affix in estimates.terms])
        other = np.array(
            [bool(a.currency) and not same_currency(a.currency, currency) for a in prices.terms]
        )
        usable &= ~(its[estimates.terms_of] & other[prices.terms_of])
    if not usable.any():
        raise InputError(f'"{name}" holds no amounts in the price\'s currency. Check --estimates.')
    return np.where(usable, estimates.values, np.nan)
