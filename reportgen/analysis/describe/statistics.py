"""Descriptive statistics, always from every row. Needs no scikit-learn."""

from datetime import date, timedelta
from functools import partial

import numpy as np
from numpy.typing import NDArray

from reportgen.results.data import DataSummary, Feature, Histogram, Share, Target
from reportgen.tables.table import Table
from reportgen.tables.values.prices import header_unit

QUANTILES = np.linspace(0, 1, 21)
SHARES_KEPT = 20


def iso_date(table: Table, days: float) -> str:
    """Spell one of the table's dates, without a day or a month that the table does not give."""
    text = (date(1970, 1, 1) + timedelta(days=int(np.floor(days)))).isoformat()
    if table.dates is None or table.kinds.get(table.date_column or "") == "date":
        return text
    # A year stands at 1 July and a month at its 15th; the latest may be held back to today.
    known = np.unique(table.dates[~np.isnan(table.dates)])
    spelled = known[: max(1, len(known) - 1)].astype("datetime64[D]").astype(str)
    for ending in ("-07-01", "-15"):
        if np.strings.endswith(spelled, ending).all():
            return text[: -len(ending)]
    return text


def describe_data(table: Table) -> DataSummary:
    """Summarise the rows and each feature."""
    dates = np.empty(0) if table.dates is None else table.dates[~np.isnan(table.dates)]
    return DataSummary(
        source=table.source,
        rows_read=table.rows_read,
        rows_used=len(table.prices),
        repeated_rows=len(table.prices) - int(table.groups.max()) - 1,
        items=int(table.items.max()) + 1,
        item_column=table.item_column,
        stray_dates=table.stray_dates,
        doubts=table.doubts,
        texts=tuple(table.texts),
        dropped=table.dropped,
        features=tuple(_describe_feature(table, name) for name in table.kinds),
        excluded=table.excluded,
        date_column=table.date_column,
        first_date=iso_date(table, dates.min()) if dates.size else None,
        last_date=iso_date(table, dates.max()) if dates.size else None,
    )


def describe_target(table: Table) -> Target:
    """Summarise the prices."""
    prices = table.prices
    lower, median, upper = np.quantile(prices, [0.25, 0.5, 0.75]).tolist()
    return Target(
        name=table.target,
        label=table.labels.get(table.target, table.target),
        currency=table.currency,
        unit=header_unit(table.target),
        count=len(prices),
        min=float(prices.min()),
        max=float(prices.max()),
        mean=float(prices.mean()),
        median=median,
        std=float(prices.std(ddof=1)),
        lower_quartile=lower,
        upper_quartile=upper,
        histogram=_histogram(prices, lower, upper),
    )


def _describe_feature(table: Table, name: str) -> Feature:
    column, kind = table.features[name], table.kinds[name]
    missing = int(column.isna().sum())
    label, unit = table.labels.get(name, name), table.units.get(name)
    feature = partial(Feature, name=name, label=label, kind=kind, unit=unit, missing=missing)
    if kind in ("category", "place"):
        counts = column.value_counts(normalize=True, sort=False)
        common = counts.sort_values(ascending=False, kind="stable").head(SHARES_KEPT)
        shares = tuple(
            Share(value=str(value), share=float(share))
            for value, share in common.items()
            if table.shows(name, str(value))
        )
        return feature(distinct=len(counts), shares=shares)
    values = np.sort(column.to_numpy())[: len(column) - missing]
    quantiles = np.interp(QUANTILES * (len(values) - 1), np.arange(len(values)), values).tolist()
    return feature(
        distinct=int(np.count_nonzero(np.diff(values))) + 1,
        min=quantiles[0],
        max=quantiles[-1],
        mean=float(values.mean()),
        median=quantiles[len(quantiles) // 2],
        std=float(values.std(ddof=1)) if len(values) > 1 else None,
        whole=bool((values == np.round(values)).all()),
        quantiles=tuple(quantiles),
    )


def _histogram(prices: NDArray[np.float64], lower: float, upper: float) -> Histogram:
    """Bin the prices, leaving out a far tail that would squeeze the rest into one bar."""
    low, high = np.quantile(prices, [0.01, 0.99], method="nearest").tolist()
    if low == high:
        low, high = prices.min(), prices.max()
    if reach := 4 * (upper - lower):
        high = min(high, upper + reach)
    margin = min(reach, (high - low) / 4)
    shown = prices[(prices >= low - margin) & (prices <= high + margin)]
    counts, edges = np.histogram(shown, bins=int(np.clip(1.2 * np.sqrt(len(shown)), 8, 40)))
    return Histogram(
        edges=tuple(edges.tolist()), counts=tuple(counts.tolist()), beyond=len(prices) - len(shown)
    )
