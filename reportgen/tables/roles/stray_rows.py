"""Tell a table's records from its empty rows, notes, totals and repeated headers."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from reportgen.errors import InputError
from reportgen.tables.cells import Cells, Grid, Indices, Mask
from reportgen.tables.names import quoted, tidy
from reportgen.tables.values.numerals import read_numerals

_TOTAL = (
    r"(?i)^\W*(\S+ ){0,3}((sub-?|grand )?totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?"
    r"|insgesamt|zwischensumme|ergebnis|suma|soma|razem|toplam|итого|всего|合计|总计|小计|合計|総計|합계)"
    r"( (general|général|geral|sales|all|for .{1,30}|\d{4}|\(.*\)))?[ :*]*$"
)
# These are also ordinary values: a house can be in average condition.
_STATISTIC = (
    r"(?i)^(average|avg|mean|median|min(imum)?|max(imum)?|count|std|durchschnitt|mittelwert"
    r"|moyenne|promedio|m[eé]dia|среднее|平均)[ :.]*$"
)
# Summary rows end a table within this many rows.
FOOT_ROWS = 10
MOST_SUMMED = 200_000
# More misaligned rows than this mean that the file was written wrongly, not damaged in places.
MAX_RAGGED = 0.05


def fill_counts(columns: list[Cells]) -> Indices:
    """How many cells each row has."""
    fills = np.zeros(len(columns[0].codes), np.int16)
    for cells in columns:
        fills += cells.codes >= 0
    return fills


def find_records(grid: Grid, target: Cells) -> tuple[Mask, Counter[str]]:
    """Which rows are records, and a count of the others by reason. Empty rows are not rows."""
    fills = fill_counts(grid.columns)
    records = fills > 0
    if len(grid.ragged) > max(2, MAX_RAGGED * (len(grid.ragged) + int(records.sum()))):
        raise ragged_error(grid)
    dropped = Counter({"ragged_row": len(grid.ragged)})
    if not records.any():
        return records, dropped
    usual = float(np.median(fills[records]))
    foot = np.zeros(len(fills), bool)
    parts = _parts(grid, records)
    for part in parts:
        foot[part[-FOOT_ROWS:]] = True
    short = np.zeros(len(fills), bool)
    # A program that leaves off empty cells does so often. A rare short row has lost a cell.
    if (fills[list(grid.short)] > 1).sum() < MAX_RAGGED * records.sum():
        short[list(grid.short)] = True
    priced = target.codes >= 0
    if not target.plain:
        priced = target.spread(target.matching(r"^\D{0,5}\d"), False)
    for reason, rows in (
        ("total_row", _labelled_totals(grid.columns, fills < usual, foot)),
        ("total_row", _unlabelled_totals(target, parts, fills < usual)),
        ("total_row", _second_table(grid.columns, fills, usual)),
        ("note_row", (fills == 1) & (usual > 2) & (foot | ~priced)),
        ("repeated_header", _repeated_headers(target)),
        ("ragged_row", short),
    ):
        dropped[reason] += int((rows & records).sum())
        records &= ~rows
    return records, dropped


def total_rows(columns: list[Cells]) -> Mask:
    """The rows of a short list, such as one of clients, that sum up the others."""
    fills = fill_counts(columns)
    filled, totals = np.flatnonzero(fills), np.zeros(len(fills), bool)
    if len(filled) < 2:
        return totals
    last = np.arange(len(fills)) == filled[-1]
    sparse, leading = fills < np.median(fills[filled[:-1]]), np.ones(len(fills), bool)
    statistics, sums = totals.copy(), 0
    for cells in columns:
        if not cells.all_numbers:
            # "Reforma total" may describe a client, so more words count only in a sparse row.
            alone = cells.spread(cells.matching(r"(?i)^\W*(grand )?\S+\W*$"), False)
            totals |= (
                cells.spread(cells.matching(_TOTAL), False) & leading & (sparse | (alone & last))
            )
            statistics |= cells.spread(cells.matching(_STATISTIC), False) & leading
        numbers = cells.spread(read_numerals(cells).values("."), np.nan)[filled]
        above = numbers[:-1][numbers[:-1] > 0]
        sums += len(above) >= 3 and bool(np.isclose(above.sum(), numbers[-1]))
        leading &= cells.codes < 0
    totals |= last & ((sums >= 2) | (sparse & (sums >= 1) & (len(filled) > FOOT_ROWS)))
    totals[filled[0]] = False
    return totals | (statistics & (np.cumsum(totals) > 0))


def ragged_error(grid: Grid) -> InputError:
    """The refusal of rows that cannot be lined up with the header."""
    count = len(grid.ragged)
    return InputError(
        f"{grid.source.name} has more cells than its header in {count:,} row{'s' * (count > 1)}, "
        f"such as {quoted(grid.ragged[0])}. Put quotation marks around the cells that hold "
        "the separator, or name every column."
    )


def _labelled_totals(columns: list[Cells], sparse: Mask, foot: Mask) -> Mask:
    totals = np.zeros(len(foot), bool)
    leading = np.ones(len(foot), bool)
    for cells in [cells for cells in columns if len(cells.distinct)][:3]:
        if not cells.plain:
            total, statistic = cells.matching(_TOTAL), cells.matching(_STATISTIC)
            if total.any() or statistic.any():
                among_numbers = cells.share(cells.matching(r"^\W*\d")) > 0.5
                once = cells.counts == 1
                totals |= cells.spread(total, False) & sparse & (leading | foot)
                totals |= cells.spread((total | statistic) & once, False) & foot & leading
                totals |= cells.spread(total | statistic, False) & among_numbers & (foot | sparse)
        leading &= cells.codes < 0
    return totals


def _parts(grid: Grid, records: Mask) -> list[Indices]:
    """The positions of each file's records."""
    rows, runs = np.flatnonzero(records), grid.origins.runs
    starts = [run[0] for before, run in pairwise(runs) if run[1] != before[1]]
    return np.split(rows, np.searchsorted(rows, starts))


def _unlabelled_totals(target: Cells, parts: list[Indices], sparse: Mask) -> Mask:
    """A row near a file's end, or its first, whose price is the sum of the others."""
    total = np.zeros(len(sparse), bool)
    # A sum of very many prices is far past any price, and is set aside as a placeholder.
    parts = [rows for rows in parts if 2 < len(rows) <= MOST_SUMMED]
    if not parts:
        return total
    numerals = read_numerals(target)
    for mark in (".", ","):
        every = np.nan_to_num(target.spread(numerals.values(mark), np.nan)).clip(0, 1e18)
        for rows in parts:
            prices = every[rows]
            above = np.cumsum(prices) - prices
            above[0] = prices[1:].sum()
            is_sum = (prices > 0) & (np.abs(prices - above) <= 1e-4 * prices)
            is_sum[1:-FOOT_ROWS] = False
            # A price may be the sum of a few others by chance, but its row is then a full one.
            few = np.append(len(rows), np.arange(1, len(rows))) < FOOT_ROWS
            is_sum &= ~few | sparse[rows]
            is_sum[1] = False
            if is_sum.any():
                first = int(is_sum.argmax())
                total[rows[first]] = True
                # The average and the count often follow the sum.
                total[rows[first:]] |= sparse[rows[first:]] & (first > 0)
    return total


def _second_table(columns: list[Cells], fills: Indices, usual: float) -> Mask:
    """A smaller table of summaries below the records, from its own header on."""
    below = np.zeros(len(fills), bool)
    start = int(np.flatnonzero(fills >= usual)[-1]) + 1
    for row in (start + np.flatnonzero(fills[start:] > 1))[:FOOT_ROWS].tolist():
        texts = [
            str(cells.distinct[cells.codes[row]]) for cells in columns if cells.codes[row] >= 0
        ]
        if not re.search(r"\d", "".join(texts)):
            below[row:] = True
            break
    return below


def _repeated_headers(target: Cells) -> Mask:
    if target.all_numbers:
        return np.zeros(len(target.codes), bool)
    name = r"\s*".join(map(re.escape, tidy(target.name).split()))
    return target.spread(target.matching(f"(?i)^{name}$"), False)
