"""Type a whole table once and give each column its role. Any of its rows then make a `Table`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.errors import InputError
from reportgen.results.data import Doubt, Excluded, Source
from reportgen.study import Study
from reportgen.tables import headings
from reportgen.tables.cells import Cells, Floats, Grid, Indices
from reportgen.tables.names import quoted
from reportgen.tables.requests import Requests, resolve_requests
from reportgen.tables.roles.exclusions import IDENTITIES, names_an_id, reason_to_exclude, row_groups
from reportgen.tables.roles.items import find_item_column, find_key_column, item_groups
from reportgen.tables.roles.leaks import find_leaks
from reportgen.tables.roles.market_prices import Selection, select_prices
from reportgen.tables.roles.sale_dates import SaleDates, find_coordinates, find_sale_dates
from reportgen.tables.roles.stray_rows import find_records, ragged_error
from reportgen.tables.values.amounts import same_currency
from reportgen.tables.values.columns import Column, label_column, valued_column
from reportgen.tables.values.conventions import Conventions, find_conventions
from reportgen.tables.values.prices import Prices, read_prices
from reportgen.tables.values.rewording import reword
from reportgen.tables.values.texts import text_column


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What holds for all of a table's records, whichever of them are used."""

    source: Source
    names: list[str]
    requests: Requests
    prices: Prices
    # The usable records of the whole table, and the rows that were no records.
    selection: Selection
    not_records: Counter[str]
    features: list[Column]
    texts: list[Column]
    doubts: list[Doubt]
    keys: Cells | None
    date_columns: list[Column]
    reworded: list[str]
    excluded: list[Excluded]
    kept_leaks: list[Excluded]
    groups: Indices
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
    reworded, unit_columns = reword(columns, spare={asked.target, asked.split_by, *asked.kinds})
    by_name = {cells.name: cells for cells in columns}
    count = int(records.sum())
    conventions = find_conventions(columns, data)
    terms = [c for c in columns if headings.PRICE_TERMS.covers(c.name) and len(c.distinct) < 200]
    terms = [cells for cells in terms if cells.name != asked.target and not cells.all_numbers]

    def money(name: str) -> Prices:
        return read_prices(by_name[name], conventions, beside=terms, currency=data.currency)

    prices = money(asked.target)
    others = [cells for cells in columns if cells.name != asked.target]
    selection = select_prices(prices, np.arange(count), data, [c.codes for c in others])
    if not len(selection.rows):
        cells = by_name[asked.target]
        such_as = f", only values such as {quoted(str(cells.text[0]))}" if len(cells.text) else ""
        raise InputError(f'"{asked.target}" holds no prices above zero{such_as}. Check --target.')
    typed, roles = _type_columns(
        others, conventions, asked, count / (row_groups(columns, count).max() + 1)
    )
    roles |= {cells.name: "currency" for cells in terms} | dict.fromkeys(unit_columns, "unit")
    copies = row_groups([c for c in columns if roles.get(c.name) not in IDENTITIES], count)
    wanted = {*asked.kinds, *(asked.features or ())}
    item_names = find_item_column([c for c in others if c.name not in wanted], roles, typed, copies)
    if item_names:
        roles.setdefault(item_names.name, "identifier")
    sale_dates = find_sale_dates(typed, asked.date)
    typed = [sale_dates.cleaned(column) if sale_dates else column for column in typed]
    leaks = find_leaks(
        prices.values,
        selection.rows,
        [c for c in typed if c.name != asked.estimates],
        aids=[c for c in typed if c.name == asked.estimates],
    )
    worded = [name for name in by_name if roles.get(name) == "free_text"]
    roles = {name: role for name, role in roles.items() if name not in worded}
    excluded = _exclusions(others, roles, leaks, asked)
    left_out = {item.name for item in excluded}
    features = [column for column in typed if column.name not in {*left_out, *worded}]
    typed_by_name = {column.name: column for column in typed}
    return Survey(
        source=grid.source,
        names=grid.names,
        requests=asked,
        prices=prices,
        selection=selection,
        not_records=not_records,
        features=features,
        texts=[text_column(by_name[name]) for name in worded if name not in left_out],
        doubts=[],
        keys=item_names or find_key_column(others, roles),
        date_columns=[typed_by_name[name] for name in sale_dates.columns] if sale_dates else [],
        reworded=reworded,
        excluded=excluded,
        kept_leaks=[leak for leak in leaks if leak.name not in left_out],
        groups=copies,
        items=item_groups(item_names, copies) if item_names else copies,
        item_column=item_names.name if item_names else None,
        sale_dates=sale_dates,
        coordinates=find_coordinates(features),
        estimates=_estimates(money(asked.estimates), prices, asked.estimates)
        if asked.estimates
        else None,
        identifiers=[by_name[name] for name in asked.identify],
        markets=label_column(by_name[asked.split_by], exact=True) if asked.split_by else None,
    )


def _type_columns(
    columns: Sequence[Cells], conventions: Conventions, asked: Requests, repeats: float
) -> tuple[list[Column], dict[str, str]]:
    """The columns that could be features, and the reasons against the others, by name."""
    typed, roles = [], {}
    for cells in columns:
        name = cells.name
        if (kind := asked.kinds.get(name)) in ("category", "place"):
            typed.append(label_column(cells, kind="place" if kind == "place" else "category"))
            continue
        if kind in ("text", "id"):
            roles[name] = "free_text" if kind == "text" else "identifier"
            continue
        named = name in (asked.features or ())
        column = valued_column(cells, conventions)
        reason = reason_to_exclude(cells, column, repeats)
        if (
            column
            and not column.order
            and name in conventions.dates
            and conventions.dates[name].doubtful
        ):
            if named:
                raise InputError(
                    f'"{name}" has dates such as {quoted(str(cells.text[0]))}, and nothing settles '
                    "whether the day or the month comes first. Use --date-order dmy or mdy."
                )
            reason = "ambiguous_date"
        if reason:
            roles[name] = reason
        elif column and column.kind == "numeric" and names_an_id(name):
            # An id that many rows share, such as "model_id", is a label.
            column = None
        if named or not reason:
            typed.append(column or label_column(cells))
    return typed, roles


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
