"""The typed table that reading produces and the analysis consumes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.results.data import Dropped, Excluded, Kind, Source
from reportgen.tables.schema import Schema


@dataclass(frozen=True, kw_only=True)
class Clients:
    """The rows to price, in the order of their file.

    `features` has the table's columns and types. Its categoricals keep their own categories,
    so that a value the table lacks can be named.
    """

    names: tuple[str, ...]
    features: pd.DataFrame
    # By client and feature: a blank where the table nearly always has a value.
    missing: NDArray[np.bool_]
    # How many had no date, and were given the table's latest.
    undated: int = 0


@dataclass(frozen=True, kw_only=True)
class Table:
    """The usable rows, in source order.

    In `features`, numbers, flags (0 or 1) and dates (days since 1970) are finite float64 or NaN.
    Categories and places are categoricals of strings, sorted, with no unused category.
    """

    source: Source
    target: str
    prices: NDArray[np.float64]
    features: pd.DataFrame
    kinds: dict[str, Kind]
    schema: Schema
    rows_read: int
    # One number for each distinct row, counted from 0 in order of first appearance.
    groups: NDArray[np.intp]
    # Likewise for each item, where `item_column` shows that items return with other values.
    items: NDArray[np.intp]
    item_column: str | None = None
    dropped: tuple[Dropped, ...] = ()
    excluded: tuple[Excluded, ...] = ()
    # An ISO code, or the sign as the cells have it when it names no single currency.
    currency: str | None = None
    # "m²", "%" or a currency, for the features whose cells carried one.
    units: dict[str, str] = field(default_factory=dict)
    # The column that says when each price was set, and its values as days since 1970.
    date_column: str | None = None
    dates: NDArray[np.float64] | None = None
    stray_dates: int = 0
    # The names of the latitude and longitude features.
    coordinates: tuple[str, str] | None = None
    # Leaks that stay features because the study names them.
    kept_leaks: tuple[Excluded, ...] = ()
    # The user's own valuation of each row, NaN where there is none.
    estimates: NDArray[np.float64] | None = None
    # The columns of `data.identify`, as text, for naming comparables.
    identifiers: pd.DataFrame | None = None
    clients: Clients | None = None
    # The study's `[columns]` keys, resolved to the table's own spelling.
    labels: dict[str, str] = field(default_factory=dict)
    expects: dict[str, str] = field(default_factory=dict)
