"""How each feature moves with price, over every row."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from msgspec.structs import replace

from reportgen.pricing.rows import Floats, Index
from reportgen.results.relationships import Band, Relationship
from reportgen.tables.table import Table

# Features whose bands are kept for the chart, and the most bands in one.
CHARTED = 6
BANDS = 10
CATEGORIES = 6
# Below this a link explains under 1% of the variation in price, and is not worth a direction.
FAINT = 0.1


def relate(table: Table) -> tuple[Relationship, ...]:
    """Measure every feature's link with price, strongest first."""
    ranks = _ranks(table.prices)[0]
    found = sorted((_relate(table, name, ranks) for name in table.kinds), key=lambda r: -r.strength)
    charted = sorted(found, key=lambda r: r.expect is None)[:CHARTED]
    return tuple(replace(r, bands=_bands(table, r.feature)) if r in charted else r for r in found)


def _ranks(values: Floats) -> tuple[Floats, int]:
    """Mid-ranks between 0 and 1, and the number of distinct values."""
    members = pd.factorize(values, sort=True)[0]
    counts = np.bincount(members)
    return ((np.cumsum(counts) - counts / 2) / len(values))[members], len(counts)


def _banded(table: Table, name: str) -> tuple[Index, Index, Floats | None]:
    """The rows that have a value, each one's band and, for numbers, its rank."""
    column = table.features[name]
    present = np.flatnonzero(column.notna().to_numpy())
    if table.kinds[name] in ("category", "place"):
        return present, column.cat.codes.to_numpy()[present].astype(np.intp), None
    values = column.to_numpy()[present]
    ranks, distinct = _ranks(values)
    count = int(np.clip(len(values) // 20, 3, BANDS))
    if distinct <= count:
        return present, np.searchsorted(np.unique(values), values), ranks
    return present, (ranks * count).astype(np.intp), ranks


def _relate(table: Table, name: str, price_ranks: Floats) -> Relationship:
    present, bands, ranks = _banded(table, name)
    if len(present) < len(price_ranks):
        centred = _ranks(price_ranks[present])[0] - 0.5
    else:
        centred = price_ranks - 0.5
    rows, total = len(centred), float(centred @ centred)
    counts = np.bincount(bands)
    used = np.count_nonzero(counts)
    strength, correlation = 0.0, None
    if total > 0 and 1 < used < rows:
        explained = (np.bincount(bands, centred) ** 2 / np.maximum(counts, 1)).sum() / total
        # Any grouping explains something by chance, the more so the more groups it has.
        strength = max(0.0, 1 - (1 - float(explained)) * (rows - 1) / (rows - int(used))) ** 0.5
        if ranks is not None:
            correlation = float(np.corrcoef(ranks, centred)[0, 1])
    noise = max(FAINT, 2.5 / max(rows, 1) ** 0.5)
    direction: Literal["up", "down", "mixed", "none"] = "none"
    if correlation is not None and abs(correlation) >= max(noise, strength / 2):
        direction = "up" if correlation > 0 else "down"
    elif strength >= noise * max(1, (int(used) / 4) ** 0.25):
        direction = "mixed"
    return Relationship(
        feature=name,
        # A feature that few rows have says little about the table.
        strength=strength * (rows / len(price_ranks)) ** 0.5,
        correlation=correlation,
        direction=direction,
        expect=table.expects.get(name),
        bands=(),
    )


def _bands(table: Table, name: str) -> tuple[Band, ...]:
    present, members, ranks = _banded(table, name)
    column, counts = table.features[name], np.bincount(members)
    if ranks is None:
        hidden = [not table.shows(name, str(label)) for label in column.cat.categories]
        counts[hidden[: len(counts)]] = 0
    # The commonest bands, without those too thin to have quartiles.
    common = np.argsort(-counts, kind="stable")[: BANDS if ranks is not None else 3 * BANDS]
    fewest, bands = np.clip(len(present) // 100, 5, 20), []
    for band in sorted(b for i, b in enumerate(common) if counts[b] >= (fewest if i > 1 else 1)):
        rows = present[members == band]
        lower, median, upper = np.quantile(table.prices[rows], [0.25, 0.5, 0.75]).tolist()
        prices = partial(Band, rows=len(rows), lower=lower, median=median, upper=upper)
        if ranks is None:
            bands.append(prices(value=str(column.cat.categories[int(band)])))
        else:
            values = np.quantile(column.to_numpy()[rows], [0, 0.5, 1], method="lower").tolist()
            bands.append(prices(value=values[1], span=(values[0], values[2])))
    if ranks is not None:
        return tuple(bands)
    bands.sort(key=lambda band: band.median)
    spaced = np.linspace(0, len(bands) - 1, min(len(bands), CATEGORIES + 2)).round().astype(int)
    return tuple(bands[i] for i in spaced)
