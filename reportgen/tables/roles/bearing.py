"""How columns bear on the price, roughly: enough to tell a place from a count, or from a name."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec import Struct

from reportgen.tables.cells import Floats, Indices
from reportgen.tables.values.columns import Column

SAMPLE_ROWS = 5000
STEPS = 12
MOST_COLUMNS = 12


class Bearing(Struct, frozen=True):
    """A sample of the usable rows, and the logarithms of their prices."""

    rows: Indices
    logs: Floats

    @classmethod
    def of(cls, prices: Floats, rows: Indices) -> Bearing:
        """Sample these rows."""
        rows = drawn(rows, SAMPLE_ROWS)
        return cls(rows, np.log(prices[rows]))

    def thinned(self, most: int) -> Bearing:
        """At most so many of the rows, evenly spaced."""
        step = len(self.rows) // most + 1
        return Bearing(self.rows[::step], self.logs[::step])

    def trend(self, values: Floats) -> float:
        """The size of the rank correlation of a value for each sampled row, or 0 within noise."""
        known = np.isfinite(values)
        x, y = (pd.Series(v[known]).rank().to_numpy() for v in (values, self.logs))
        if len(x) < 10 or not np.ptp(x) or not np.ptp(y):
            return 0.0
        size = abs(float(np.corrcoef(x, y)[0, 1]))
        return size if size > 3 / np.sqrt(len(x)) else 0.0


def drawn(rows: Indices, most: int) -> Indices:
    """A seeded sample of the rows, in their order."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def explained(labels: Indices, values: Floats) -> float:
    """The share of the values' variance that lies between labels, or 0 if chance could do it."""
    known = (labels >= 0) & np.isfinite(values)
    labels, values = pd.factorize(labels[known])[0], values[known]
    counts = np.bincount(labels)
    between, within = len(counts) - 1, len(values) - len(counts)
    if between < 1 or within < 5 or not np.ptp(values):
        return 0.0
    rest = values - (np.bincount(labels, values) / counts)[labels]
    noise, total = float(rest @ rest) / within, float(values.var(ddof=1))
    ratio = (total * (len(values) - 1) - noise * within) / between / max(noise, 1e-12)
    return 1 - noise / total if ratio > 1 + 3 * np.sqrt(2 / between + 2 / within) else 0.0


def rough_prices(
    bearing: Bearing, columns: Sequence[Column], rows: Indices
) -> tuple[Floats, Floats]:
    """Log prices from a sum of steps, one for each column: for the sample, and for `rows`."""
    both, count = np.concatenate([bearing.rows, rows]), len(bearing.rows)
    merits = [explained(_steps(c, bearing.rows, count), bearing.logs) for c in columns]
    best = [i for i in np.argsort(merits, kind="stable")[::-1][:MOST_COLUMNS].tolist() if merits[i]]
    steps = [_steps(columns[index], both, count) for index in best]
    fitted = np.full(len(both), np.median(bearing.logs))
    for step in steps * 2:
        size = int(step.max()) + 1
        sums = np.bincount(step[:count], (bearing.logs - fitted[:count]).clip(-1.5, 1.5), size)
        fitted += (sums / (np.bincount(step[:count], minlength=size) + 2))[step]
    return fitted[:count], fitted[count:]


def _steps(column: Column, rows: Indices, count: int) -> Indices:
    """Each row's label, or its band among the numbers of the first `count` rows, from 0."""
    values = column.numbers(rows)
    if column.labelled:
        return values.astype(np.intp) + 1
    known = values[:count][np.isfinite(values[:count])]
    edges = np.quantile(known, np.arange(1, STEPS) / STEPS) if len(known) else np.empty(0)
    return np.where(np.isnan(values), STEPS, np.searchsorted(edges, values))
