"""Where each row lies: its area, its coordinates, and the patch that it is compared within."""

import numpy as np
from scipy.spatial import KDTree

from reportgen.analysis.describe.strata import FEWEST_ITEMS, Labels, labels_of, some_items
from reportgen.pricing.rows import Floats, Index
from reportgen.tables import headings
from reportgen.tables.table import Table

# A point this many times as far from the middle as three in four are is a slip, or an outpost.
STRAY = 6
ROWS_IN_PATCH, FEWEST_IN_PATCH = 25, 4
# A number is a district's code if it has this many values, and if nearest neighbours share it
# in this part of the cases where chance would not have them do so.
FEWEST_CODES, AGREEMENT, NEIGHBOURS = 5, 0.7, 1500


def areas_of(table: Table) -> Labels | None:
    """The place column that spreads the rows most evenly over areas of a useful size."""
    candidates = [labels_of(table, name) for name, kind in table.kinds.items() if kind == "place"]
    named = [name for name in table.kinds if headings.LOCATION.covers(name)]
    for name in [] if candidates else place_codes(table, named):
        values, codes = np.unique(table.features[name].to_numpy(), return_inverse=True)
        candidates.append(Labels(name, codes, [f"{v:.12g}" for v in values[~np.isnan(values)]]))
    best, most = None, 0.0
    for labels in candidates:
        counts = np.bincount(labels.codes, minlength=len(labels.names) + 1)[:-1]
        shares = counts[counts >= FEWEST_ITEMS] / len(labels.codes)
        spread = float(-(shares * np.log(shares)).sum())
        if len(shares) > 1 and spread > most:
            best, most = labels, spread
    return best


def place_codes(table: Table, names: list[str]) -> list[str]:
    """Those of these features that are numbers for a district, rather than amounts."""
    names = [name for name in names if table.kinds[name] == "numeric"]
    if not names or table.coordinates is None:
        return []
    rows = some_items(table.items, NEIGHBOURS)
    points = coordinates_of(table, rows)
    # The flats of one building are alike in much, so each spot counts once.
    spots, first = np.unique(points[0] + 1j * points[1], return_index=True)
    first = first[~np.isnan(spots)]
    if len(first) < FEWEST_CODES * FEWEST_ITEMS:
        return []
    nearest = KDTree(points.T[first]).query(points.T[first], k=2)[1][:, 1]

    def follows_the_map(name: str) -> bool:
        values = table.features[name].to_numpy()[rows[first]]
        shares = np.unique(values, return_counts=True)[1] / len(values)
        chance, alike = shares @ shares, np.mean(values == values[nearest])
        return len(shares) >= FEWEST_CODES and bool(alike - chance > AGREEMENT * (1 - chance))

    return list(filter(follows_the_map, names))


def coordinates_of(table: Table, rows: Index) -> Floats:
    """Latitudes over longitudes, NaN where blank or stray. Longitudes run on past 180°."""
    if table.coordinates is None:
        return np.full((2, len(rows)), np.nan)
    points = np.array([table.features[name].to_numpy()[rows] for name in table.coordinates])
    known = (np.abs(points[0]) <= 90) & (np.abs(points[1]) <= 360) & points.all(axis=0)
    if known.any():
        middle = np.quantile(points[:, known], 0.5, axis=1, method="lower")
        points[1] -= 360 * np.round((points[1] - middle[1]) / 360)
        far = np.hypot(
            points[0] - middle[0], (points[1] - middle[1]) * np.cos(np.radians(middle[0]))
        )
        known &= far <= (STRAY * np.quantile(far[known], 0.75) or np.inf)
    return np.where(known, points, np.nan)


def patches_of(table: Table, rows: Index, areas: Labels | None) -> Index:
    """Number each row's place: its area, cut finer by strips of the map where there is one."""
    points, patches = coordinates_of(table, rows), np.zeros(len(rows), dtype=np.intp)
    known = np.flatnonzero(~np.isnan(points[0]))
    if cuts := int((len(known) / ROWS_IN_PATCH) ** 0.5):
        shares = np.arange(1, cuts) / cuts
        north, east = points[:, known]
        strips = np.searchsorted(np.quantile(north, shares), north)
        for strip in np.unique(strips):
            own = east[strips == strip]
            along = np.searchsorted(np.sort(own)[(shares * len(own)).astype(int)], own)
            patches[known[strips == strip]] = 1 + strip * cuts + along
    if areas:
        pairs = (1 + areas.codes[rows]) * (patches.max() + 1) + patches
        _, members, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        patches = np.where(sizes[members] >= FEWEST_IN_PATCH, pairs, patches)
    return np.unique(patches, return_inverse=True)[1]
