"""Find the rows that came, went or took another price since an earlier report.

The ledger keeps the earlier table's marks: each row's price, and one byte of a hash of each of
its values. That tells rows apart, on whichever columns both tables have, and spells out none.
"""

import json
from math import sqrt

import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.results import Results
from reportgen.results.changes import Lean, NewRows, Turnover
from reportgen.results.comparison import DRIFT_DISTANCE, DRIFT_NOISE, PRICE_MOVE
from reportgen.spelling import label_key
from reportgen.tables.table import Table

Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

# Enough to tell any two rows apart. With the price, a row takes 36 bytes at most.
MOST_COLUMNS = 32
# Rows count as one item at another price only if this share of them differ in their features.
DISTINCTIVE = 0.95
# Fewer new rows say nothing of prices, or of the mix.
FEW_FOR_PRICES, FEW_FOR_MIX = 5, 10
# In standard errors of the rank-sum test: about one false alarm in 80 reports.
PRICE_NOISE = 2.5
SAMPLE, LEANS_TOLD = 20_000, 2


class Marks(Struct, frozen=True):
    """All that is remembered of a table's rows."""

    prices: NDArray[np.float32]
    columns: dict[str, NDArray[np.uint8]]

    @classmethod
    def of(cls, table: Table) -> Marks:
        """Mark a table."""
        chosen = list(table.kinds.items())[:MOST_COLUMNS]
        columns = {f"{kind} {name}": _marked(table.features[name]) for name, kind in chosen}
        return cls(table.prices.astype("<f4"), columns)

    @classmethod
    def read(cls, raw: bytes) -> Marks:
        """Read what `to_bytes` wrote."""
        header, _, body = raw.partition(b"\n")
        names = json.loads(header)
        rows = len(body) // (4 + len(names))
        marks = np.frombuffer(body, np.uint8, offset=4 * rows).reshape(len(names), rows)
        return cls(np.frombuffer(body, "<f4", rows), dict(zip(names, marks, strict=True)))

    def to_bytes(self) -> bytes:
        """A line of names, the prices, and each column's marks."""
        header = json.dumps(list(self.columns)).encode() + b"\n"
        return b"".join([header, self.prices.tobytes(), *map(bytes, self.columns.values())])

    def keys(self, names: list[str]) -> Keys:
        """One number for each row's values in these columns."""
        keys = np.zeros(len(self.prices), np.uint64)
        for name in names:
            keys = keys * np.uint64(0x100000001B3) + self.columns[name]
        return pd.util.hash_array(keys)

    def priced(self, keys: Keys) -> Keys:
        """The same with each row's price."""
        return keys + self.prices.view(np.uint32)


def turnover_of(
    table: Table, now: Marks, results: Results, earlier: Results, marks: bytes | None
) -> Turnover | None:
    """Without `marks`, as in a ledger of format 1, only dates can tell which rows are new."""
    if marks is None:
        if table.dates is None or earlier.data.last_date is None:
            return None
        last = np.datetime64(earlier.data.last_date)
        unit = np.array(1, f"m8[{np.datetime_data(last.dtype)[0]}]")
        day_after = (last + unit).astype("datetime64[D]")
        new = table.dates >= day_after.astype(np.int64)
        # A report that they had may also have lacked rows with earlier dates.
        if len(new) - new.sum() != earlier.data.rows_used:
            return None
        return Turnover(new=_describe(table, results, new, table.prices[~new]))
    before = Marks.read(marks)
    names = _lasting_columns(before, now)
    old_keys, keys = before.keys(names), now.keys(names)
    new, gone = np.ones(len(keys), bool), np.ones(len(old_keys), bool)
    was, still = _pairs(before.priced(old_keys), now.priced(keys))
    gone[was] = new[still] = False
    ratios = np.empty(0)
    if gone.any() and new.any():
        was, still = _pairs(old_keys[gone], keys[new])
        distinctive = len(pd.unique(keys)) >= DISTINCTIVE * len(pd.unique(now.priced(keys)))
        if distinctive or len(was) == gone.sum() >= len(gone) / 2:
            was, still = np.flatnonzero(gone)[was], np.flatnonzero(new)[still]
            gone[was] = new[still] = False
            ratios = table.prices[still] / before.prices[was]
    return Turnover(
        new=_describe(table, results, new, before.prices.astype(np.float64)),
        gone=int(gone.sum()),
        repriced=len(ratios),
        repricing=float(np.quantile(ratios, 0.5, method="nearest")) - 1 if len(ratios) else 0.0,
    )


def _marked(column: pd.Series[float]) -> NDArray[np.uint8]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = np.array([*map(label_key, column.cat.categories), ""], dtype=object)
        hashes = pd.util.hash_array(labels)[column.cat.codes.to_numpy()]
    else:
        hashes = pd.util.hash_array(np.nan_to_num(column.to_numpy(), nan=np.inf))
    return (hashes >> 56).astype(np.uint8)


def _lasting_columns(before: Marks, now: Marks) -> list[str]:
    """The columns of both tables, less one that changes in most rows, as days on sale do."""
    names = [name for name in now.columns if name in before.columns]
    step = 1 + len(now.prices) // SAMPLE
    sample = Marks(now.prices[::step].copy(), {n: now.columns[n][::step] for n in names})
    enough = min(len(before.prices), len(now.prices)) / step / 2
    if np.isin(sample.prices, before.prices).sum() >= enough:
        for tried in (names, *([n for n in names if n != left_out] for left_out in names)):
            known = pd.Series(before.priced(before.keys(tried))).isin(
                sample.priced(sample.keys(tried))
            )
            if known.sum() >= enough:
                return tried
    return names


def _pairs(before: Keys, now: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of equal keys. Repeats are paired in their order, as far as both have them."""

    def numbered(keys: Keys) -> Keys:
        repeat = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
        return keys ^ pd.util.hash_array(repeat)

    found = pd.Index(numbered(before)).get_indexer(pd.Index(numbered(now)))
    return found[found >= 0], np.flatnonzero(found >= 0)


def _describe(table: Table, results: Results, new: Flags, earlier: Floats) -> NewRows | None:
    if not new.any():
        return None
    kept, last_year = ~new, False
    if table.dates is not None and (dated := kept & ~np.isnan(table.dates)).any():
        # Against all sales ever, a market that rose long ago would be news in every report.
        recent = dated & (table.dates > table.dates[dated].max() - 365)
        if last_year := bool(FEW_FOR_MIX <= recent.sum() < dated.sum()):
            kept, earlier = recent, table.prices[recent]
    prices, earlier = table.prices[new], np.sort(earlier)
    lower, median, upper = np.quantile(prices, [0.25, 0.5, 0.75]).tolist()
    usual = float(np.median(earlier))
    ranks = np.searchsorted(earlier, prices, "left") + np.searchsorted(earlier, prices, "right")
    above = float(ranks.mean()) / 2 / len(earlier) - 0.5
    score = above / sqrt((1 / len(prices) + 1 / len(earlier)) / 12)
    higher = score > PRICE_NOISE and median >= usual * (1 + PRICE_MOVE)
    cheaper = score < -PRICE_NOISE and median <= usual * (1 - PRICE_MOVE)
    few = len(prices) < FEW_FOR_PRICES
    return NewRows(
        count=len(prices),
        median=median,
        lower_quartile=lower,
        upper_quartile=upper,
        earlier_median=usual,
        last_year=last_year,
        prices="too_few" if few else "higher" if higher else "lower" if cheaper else "alike",
        leans=_leans(table, results, new, kept),
    )


def _leans(table: Table, results: Results, new: Flags, kept: Flags) -> tuple[Lean, ...] | None:
    """Where the new rows differ beyond chance, the features that matter most first."""
    if min(new.sum(), kept.sum()) < FEW_FOR_MIX:
        return None
    rows = [np.flatnonzero(flags)[:: 1 + flags.sum() // SAMPLE] for flags in (new, kept)]
    ranked = [name for each in results.importance for name in each.features]
    # New rows have new dates, and a latitude tells a reader nothing.
    mute = {*table.schema.latest, *(table.coordinates or ())}
    found = (
        _lean(table, name, *(table.features[name].iloc[each].dropna() for each in rows))
        for name in dict.fromkeys([*ranked, *table.kinds])
        if name not in mute and table.kinds.get(name) in ("numeric", "flag", "category", "place")
    )
    return tuple(filter(None, found))[:LEANS_TOLD]


def _lean(table: Table, name: str, new: pd.Series[float], old: pd.Series[float]) -> Lean | None:
    if min(len(new), len(old)) < FEW_FOR_MIX:
        return None
    limit = max(DRIFT_DISTANCE, DRIFT_NOISE * sqrt(1 / len(new) + 1 / len(old)))
    shares, usual = (each.value_counts(normalize=True, sort=False) for each in (new, old))
    gaps = shares.sub(usual, fill_value=0)
    if isinstance(new.dtype, pd.CategoricalDtype):
        value = str(gaps.abs().idxmax())
        if gaps.abs().max() < limit or not table.shows(name, value):
            return None
        return Lean(
            feature=name, value=value, new=float(shares[value]), earlier=float(usual[value])
        )
    now, before = (float(each.quantile(0.5, interpolation="lower")) for each in (new, old))
    if gaps.sort_index().cumsum().abs().max() < limit or now == before:
        return None
    return Lean(feature=name, value=None, new=now, earlier=before)
