"""Give each column its kind and its role: as the study says, or else by its values."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.results.data import Doubt
from reportgen.tables import headings
from reportgen.tables.cells import Cells
from reportgen.tables.names import quoted
from reportgen.tables.requests import Requests
from reportgen.tables.roles.bearing import Bearing, rough_prices
from reportgen.tables.roles.codes import find_codes, id_likeness, is_measured
from reportgen.tables.roles.doubts import amount_doubt, date_doubt
from reportgen.tables.roles.exclusions import names_an_id, reason_to_exclude
from reportgen.tables.roles.people import names_people
from reportgen.tables.roles.sale_dates import find_coordinates, without_placeholders
from reportgen.tables.values.addresses import find_town, is_address, is_street
from reportgen.tables.values.columns import (
    Column,
    first_numbers,
    told_dates,
    told_numbers,
    valued_column,
)
from reportgen.tables.values.conventions import Conventions
from reportgen.tables.values.labelled import is_place, label_column, town_column


class Cast(Struct, frozen=True):
    """The columns that could be features, and by name, what the others are."""

    typed: dict[str, Column] = {}
    # Why no model should see a column.
    roles: dict[str, str] = {}
    texts: list[str] = []
    # The columns of streets with house numbers, of which a model sees the town at most.
    addresses: list[str] = []
    # The columns of numbers that could be ids as well as amounts.
    maybe_ids: list[str] = []
    maybe_codes: list[str] = []


def cast_columns(
    columns: Sequence[Cells],
    conventions: Conventions,
    asked: Requests,
    bearing: Bearing,
    repeats: float,
) -> Cast:
    """Judge every column. `repeats` is how often the table has each of its rows, on average."""
    cast = Cast()
    for cells in columns:
        if cells.name in asked.kinds:
            _as_told(cast, cells, conventions, asked)
        else:
            _by_values(cast, cells, conventions, asked, bearing, repeats)
    typed = list(cast.typed.values())
    for name in _house_numbers(columns, bearing):
        if name not in asked.kinds:
            cast.roles[name] = "personal"
    for column in typed:
        told = column.name in {*asked.kinds, *(asked.features or ())}
        if column.part and not told and any(_says_as_much(other, column) for other in typed):
            cast.roles[column.name] = "personal"
            del cast.typed[column.name]
    return cast


def recast(cast: Cast, columns: Sequence[Cells], bearing: Bearing, told: Collection[str]) -> None:
    """Find the codes and the people that only other columns show. `columns` must hold no leak."""
    by_name = {cells.name: cells for cells in columns}
    typed = [column for column in cast.typed.values() if column.name in by_name]
    for name, kind in find_codes(typed, find_coordinates(typed), bearing).items():
        if kind == "maybe":
            cast.maybe_codes.append(name)
        elif name not in told:
            cast.typed[name] = label_column(by_name[name], kind=kind)
    # An agent's name seems to bear on the price where each agent works in one district.
    places = [column for column in typed if column.kind == "place"]
    named = [c for c in typed if c.kind == "category" and all(" " in x for x in c.labels[:5])]
    if places and named:
        rest = bearing.logs - rough_prices(bearing, places, bearing.rows[:0])[0]
        for name in {column.name for column in named} - {*told}:
            if names_people(by_name[name], Bearing(bearing.rows, rest)):
                cast.roles[name] = "personal"


def _as_told(cast: Cast, cells: Cells, conventions: Conventions, asked: Requests) -> None:
    name = cells.name
    match asked.kinds[name]:
        case "id":
            cast.roles[name] = "identifier"
            if name in (asked.features or ()):
                raise InputError(f'The study calls "{name}" an id, so --features cannot name it.')
        case "text":
            cast.texts.append(name)
        case "number":
            cast.typed[name] = told_numbers(cells, conventions)
        case "date":
            column = told_dates(cells, conventions, asked.formats.get(name))
            cast.typed[name] = without_placeholders(column)
        case "place" if is_address(cells) and (part := find_town(cells)):
            cast.addresses.append(name)
            cast.typed[name] = town_column(cells, part)
        case kind:
            cast.typed[name] = label_column(cells, kind=kind)


def _by_values(
    cast: Cast,
    cells: Cells,
    conventions: Conventions,
    asked: Requests,
    bearing: Bearing,
    repeats: float,
) -> None:
    name, named = cells.name, cells.name in (asked.features or ())
    column = valued_column(cells, conventions)
    if column and column.kind == "date" and names_an_id(name) and not headings.DATE.within(name):
        column = None
    spread = len(cells.distinct) * repeats / max(1, int(cells.counts.sum()))
    reason = reason_to_exclude(cells, column, spread, repeats, bearing)
    if column and not reason:
        likeness = id_likeness(column, spread, bearing)
        if likeness == "id":
            reason = "identifier"
        elif likeness == "maybe":
            cast.maybe_ids.append(name)
    dates = conventions.dates.get(name)
    if column and not column.order and dates and dates.doubtful:
        if named:
            raise InputError(
                f'"{name}" has dates such as {quoted(str(cells.text[0]))}, and nothing settles '
                "whether the day or the month comes first. Use --date-order dmy or mdy."
            )
        reason = "ambiguous_date"
    if reason in ("address", "free_text"):
        located = reason == "address" or is_place(name)
        if reason == "address" and is_address(cells):
            cast.addresses.append(name)
        if located and (part := find_town(cells)):
            cast.typed[name] = town_column(cells, part)
            return
        if not located:
            cast.texts.append(name)
            return
        reason = "personal"
    if reason:
        cast.roles[name] = reason
    elif column and column.kind == "numeric" and names_an_id(name):
        # An id that many rows share, such as "model_id", is a label.
        column = None
    if named or not reason:
        cast.typed[name] = without_placeholders(column) if column else label_column(cells)


def _house_numbers(columns: Sequence[Cells], bearing: Bearing) -> list[str]:
    """The columns beside one of streets that have the number of the house or the flat."""
    found = []
    for position, street in enumerate(columns):
        if street.plain or len(street.distinct) <= 12:
            continue
        if not (headings.STREET.within(street.name) or is_street(street)):
            continue
        for cells in columns[max(0, position - 2) : position + 2]:
            if len(cells.distinct) <= 12 or is_measured(cells.name) or is_place(cells.name):
                continue
            some = cells.take(bearing.rows)
            numbered = some.share(some.matching(r"^(\pL+ )?\d{1,3}\w?$")) > 0.5
            numbers = first_numbers(some) if numbered else None
            if numbers is None or bearing.trend(some.spread(numbers, np.nan)):
                continue
            if np.nanmin(numbers) < 10:
                found.append(cells.name)
    return found


def _says_as_much(other: Column, towns: Column) -> bool:
    """Whether the table has a column of its own for the towns that an address ends in."""
    if other.kind != "place" or other.part or len(other.labels) > 2 * len(towns.labels):
        return False
    pairs = pd.unique(other.numbers() * (len(towns.labels) + 1) + towns.numbers())
    return len(pairs) <= 1.2 * len(other.labels) + 1


def find_doubts(
    columns: Sequence[Cells], cast: Cast, bearing: Bearing, *, dated: bool
) -> list[Doubt]:
    """The doubts about these columns, none of which the study has settled or left out."""
    doubts = []
    for cells in columns:
        name = cells.name
        column, role = cast.typed.get(name), cast.roles.get(name)
        if role not in (None, "identifier", "ambiguous_date") or (column and column.part):
            continue
        valued = column if column and not column.labelled else None
        timely = not headings.NOT_SALE.within(name) and (not dated or headings.SALE.within(name))
        doubt = None
        if not names_an_id(name) or headings.CALENDAR.within(name):
            doubt = date_doubt(cells, valued, matters=bool(column) or timely)
        if role == "ambiguous_date":
            doubt = doubt or Doubt(column=name, reason="date", matters=timely)
        elif not doubt and not valued and not cells.plain:
            doubt = amount_doubt(cells, bearing)
        elif not doubt and not role and name in (*cast.maybe_ids, *cast.maybe_codes):
            doubt = Doubt(column=name, reason="id" if name in cast.maybe_ids else "code")
        doubts += [doubt] if doubt else []
    return doubts
