"""The typed table that reading produces and the analysis consumes."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.results.data import Doubt, Dropped, Excluded, Kind, Source
from reportgen.tables import headings
from reportgen.tables.cells import Indices, Mask, Origins
from reportgen.tables.schema import Schema
from reportgen.tables.values.forms import Form
from reportgen.tables.values.vocabulary import UNITS

# A label that fewer items share may point to one home, or to one person.
FEWEST_TO_SHOW = 3


class Clients(Struct, frozen=True, kw_only=True, dict=True):
    """The rows to price, in the order of their file.

    `features` has the table's features and then its texts, in the table's types. The categoricals
    keep their own categories, so that a value the table lacks can be named.
    """

    names: tuple[str, ...]
    named: tuple[bool, ...]
    features: pd.DataFrame
    # By client and feature: not given, not readable, or blank where the table seldom is.
    missing: NDArray[np.bool_]
    absent: tuple[str, ...]
    # Each client's own date, the key of its item and its listed price: NaN or 0 for none.
    days: NDArray[np.float64]
    keys: NDArray[np.uint64]
    listed: NDArray[np.float64]
    ids: dict[str, list[str]]
    # By client: what could not be read.
    problems: dict[int, list[str]]

    @cached_property
    def columns(self) -> dict[str, Any]:
        """The features as arrays of numbers, and categoricals."""
        return {name: self.features[name].array for name in self.features.columns}


class Table(Struct, frozen=True, kw_only=True, dict=True):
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
    # Rows count as one if only their identifiers differ. So many repeat those too.
    exact_copies: int = 0
    # Like `groups` for each item, where items return with other values. `item_column` shows that,
    # or else their rows are alike in all but date and price.
    items: NDArray[np.intp]
    item_column: str | None = None
    # The column that names items, whether or not any returns, and its `values.keys.item_keys`.
    key_column: str | None = None
    item_keys: NDArray[np.uint64] | None = None
    # Free text to learn words from. These columns are not among the `features`.
    texts: dict[str, pd.Categorical[Any]] = {}
    text_forms: tuple[Form, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    # The features that speak of who people are, such as their sex or religion.
    sensitive: tuple[str, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    excluded: tuple[Excluded, ...] = ()
    # An ISO code, or the sign as the cells have it when it names no single currency.
    currency: str | None = None
    # "m²", "%" or a currency, for the features whose cells carried one.
    units: dict[str, str] = {}
    # The column that says when each price was set, and its values as days since 1970.
    date_column: str | None = None
    dates: NDArray[np.float64] | None = None
    # That column, and any of months beside it. `roles.sale_dates.days_of` makes days of them.
    date_forms: tuple[Form, ...] = ()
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
    labels: dict[str, str] = {}
    expects: dict[str, str] = {}
    # Each row's position among those that were read, and where these stand in their files.
    source_rows: Indices | None = None
    source_origins: Origins | None = None

    @cached_property
    def _shown(self) -> dict[str, frozenset[str]]:
        return {}

    def origins(self, positions: Iterable[int]) -> list[tuple[str, int]]:
        """For these rows, the file's name and the row's number as a spreadsheet shows it."""
        if self.source_rows is None or self.source_origins is None:
            return [(self.source.name, int(position) + 1) for position in positions]
        return self.source_origins(self.source_rows[list(positions)])

    def is_size(self, name: str) -> bool:
        """Whether a number measures how large the item is, by its name or its unit."""
        unit = self.units.get(name, "")
        return UNITS.get(unit, ("",))[0] == "area" or any(map(headings.SIZE.within, (name, unit)))

    @property
    def amounts(self) -> dict[str, NDArray[np.float64]]:
        """The numeric features, but for those that give the price away."""
        leaks = {leak.name for leak in self.kept_leaks}
        names = (n for n, kind in self.kinds.items() if kind == "numeric" and n not in leaks)
        return {name: self.features[name].to_numpy() for name in names}

    def shows(self, column: str, label: str) -> bool:
        """Whether a label may be printed: several items share it, or `identify` asks for it."""
        if self.identifiers is not None and column in self.identifiers:
            return True
        if column not in self._shown:
            values = self.texts[column] if column in self.texts else self.features[column].array
            if not isinstance(values, pd.Categorical):
                return True
            shared = shared_labels(values.codes, self.items, len(values.categories))
            self._shown[column] = frozenset(values.categories[shared])
        return label in self._shown[column]


def shared_labels(codes: Indices, items: Indices, count: int) -> Mask:
    """Which of `count` labels enough different items have for it to be printed."""
    known = (codes >= 0) & (codes < count)
    if items.max(initial=0) + 1 == len(items) and (np.diff(items) == 1).all():
        return np.bincount(codes[known], minlength=count) >= FEWEST_TO_SHOW
    pairs = pd.unique(items[known].astype(np.int64) * count + codes[known])
    return np.bincount(pairs % max(1, count), minlength=count) >= FEWEST_TO_SHOW
