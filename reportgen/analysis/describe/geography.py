"""The map: the table's coordinates gathered into squares, none of which shows a single item."""

import numpy as np
from msgspec.structs import replace
from scipy.special import chdtri

from reportgen.analysis.describe.places import coordinates_of
from reportgen.analysis.describe.strata import TINY, Labels, clusters, levels, medians
from reportgen.pricing.rows import Floats, Index
from reportgen.results.market import KM_PER_DEGREE, Cell, Geography, PlaceName
from reportgen.tables.table import Table

ITEMS_IN_CELL = 5
FEWEST_CELLS, MOST_CELLS, MOST_ACROSS = 6, 500, 48
# Squares grow until those that may be shown hold this share of the items, and so many each.
COVERED, USUAL_ITEMS = 0.9, 12
CELL_KM = [size * 10.0**power for power in range(-1, 4) for size in (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)]
# So many items at one spot are a building's flats or a postcode's homes, not one home's resales.
CROWD = 20
MOST_PLACES = 30


def map_of(
    table: Table, rows: Index, adjusted: Floats, errors: Floats, areas: Labels | None
) -> Geography | None:
    """Map these rows' like-for-like log levels and their errors, which are NaN where untested."""
    points = coordinates_of(table, rows)
    known = np.flatnonzero(~np.isnan(points[0]))
    if len(known) < FEWEST_CELLS * ITEMS_IN_CELL:
        return None
    points = points[:, known]
    first, items = _distinct(points, table.items[rows[known]])
    # A round origin gives no item's position away.
    origin = np.round(points.mean(axis=1), 1)
    km = (points - origin[:, None]) * KM_PER_DEGREE
    km[1] *= np.cos(np.radians(origin[0]))
    cell_km = _cell_size(km[:, first])
    if cell_km is None:
        return None
    grid = np.floor(km / cell_km).astype(np.intp)
    codes, corner, across = _numbered(grid)
    count, tested = int(codes.max()) + 1, ~np.isnan(errors[known])
    found = levels(adjusted[known], codes, count, items)
    error = medians(errors[known][tested], codes[tested], count)
    judged = np.bincount(clusters(codes[tested], items[tested])[1], minlength=count)
    shown = np.flatnonzero(found.items >= ITEMS_IN_CELL)[:MOST_CELLS]
    south, west = corner.tolist()
    cells = tuple(
        Cell(
            x=west + code % across,
            y=south + code // across,
            rows=round(found.rows[code] * len(table.prices) / len(rows)),
            level=round(float(np.exp(found.level[code])), 3),
            error=round(float(error[code]), 4) if judged[code] >= ITEMS_IN_CELL else None,
        )
        for code in shown.tolist()
    )
    scores = found.level[shown] / np.maximum(found.noise[shown], TINY)
    missed = [cell.error for cell in cells if cell.error is not None]
    geography = Geography(
        latitude=float(origin[0]),
        longitude=float((origin[1] + 180) % 360 - 180),
        cell_km=cell_km,
        fewest_items=ITEMS_IN_CELL,
        cells=cells,
        places=(),
        covered=float(found.rows[shown].sum() / len(rows)),
        differ=bool(scores @ scores > chdtri(len(shown), 0.01)),
        level_breaks=_breaks([cell.level for cell in cells]),
        error_breaks=_breaks(missed) if len(missed) >= FEWEST_CELLS else (),
    )
    if areas is None:
        return geography
    return replace(geography, places=_places(table, areas, rows[known], grid, cells))


def _distinct(points: Floats, items: Index) -> tuple[Index, Index]:
    """A row of each item, and each row's item. A few at one spot may be one item, resold."""
    one = np.zeros(items.max() + 1, dtype=np.intp)
    one[items] = np.arange(len(items))
    present = np.flatnonzero(np.bincount(one[items]))
    _, spots, crowds = np.unique(
        1000 * np.pi * points[0, present] + points[1, present],
        return_inverse=True,
        return_counts=True,
    )
    leader = np.zeros(len(crowds), dtype=np.intp)
    leader[spots] = present
    one[items[present]] = np.where(crowds[spots] < CROWD, leader[spots], present)
    return np.flatnonzero(np.bincount(one[items])), one[items]


def _numbered(grid: Index) -> tuple[Index, Index, int]:
    """Each point's square, counted row by row from a corner; the corner; and a row's length."""
    corner = grid.min(axis=1)
    across = int(grid[1].max() - corner[1] + 1)
    return (grid[0] - corner[0]) * across + grid[1] - corner[1], corner, across


def _cell_size(km: Floats) -> float | None:
    """The finest round size at which the squares are few and full, given one point per item."""
    inner = float(np.diff(np.quantile(km, [0.002, 0.998], axis=1), axis=0).max())
    # The second bound keeps the grid small when a few points lie far out.
    finest = max(inner / MOST_ACROSS, float(np.ptp(km, axis=1).max()) / 300)
    best = None
    for size in (size for size in CELL_KM if size >= finest):
        counts = np.bincount(_numbered(np.floor(km / size).astype(np.intp))[0])
        full = counts[counts >= ITEMS_IN_CELL]
        if FEWEST_CELLS <= len(full) <= MOST_CELLS and full.sum() >= km.shape[1] / 2:
            best = round(size, 2)
            if full.sum() >= COVERED * km.shape[1] and np.median(full) >= USUAL_ITEMS:
                break
        if size > inner:
            break
    return best


def _breaks(values: list[float]) -> tuple[float, ...]:
    """Round values that part the squares into up to five shades, each with some in it."""
    low, *_, high = cuts = np.quantile(values, [0.12, 0.37, 0.63, 0.88])
    step = 0.05 if high - low >= 0.3 else 0.01
    rounded = {round(round(cut / step) * step, 2) for cut in cuts.tolist()}
    return tuple(sorted(cut for cut in rounded if min(values) < cut <= max(values)))


def _places(
    table: Table, areas: Labels, rows: Index, grid: Index, cells: tuple[Cell, ...]
) -> tuple[PlaceName, ...]:
    """The largest areas, each at the square in its middle if that square is on the map."""
    codes, count = areas.codes[rows], len(areas.names) + 1
    sizes = np.bincount(clusters(codes, table.items[rows])[1], minlength=count)[:-1]
    north, east = (np.floor(medians(line.astype(float), codes, count)) for line in grid)
    drawn = {(cell.x, cell.y) for cell in cells}
    return tuple(
        PlaceName(name=areas.names[code], x=int(east[code]), y=int(north[code]))
        for code in np.argsort(-sizes, kind="stable")[:MOST_PLACES]
        if sizes[code] >= ITEMS_IN_CELL
        and (east[code], north[code]) in drawn
        and table.shows(areas.column, areas.names[code])
    )
