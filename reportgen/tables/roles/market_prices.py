"""Tell the market prices that can be compared from the rest, and count the rest by reason."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from reportgen.study.data import Data
from reportgen.tables.cells import Floats, Indices, Mask
from reportgen.tables.values.amounts import same_currency, usual_range
from reportgen.tables.values.prices import Prices
from reportgen.tables.values.vocabulary import CURRENCIES

# The dearest building in New York's sales is about 5,000 times the median.
ABSURD_MULTIPLE = 20_000
# Different prices that a cheap kind of item must have, to be told from token sums.
FEWEST_CHEAP = 20
# A currency that fewer cells than this name, among bare ones, is not the table's.
STRAY_SIGNS = 0.02
MOST_REMARKS = 10
# Runs of one key, of all keys in turn, and the largest numbers that a database's field holds.
_KEYBOARD_PRICES = [
    *(float(keys[:n]) for keys in ("9" * 12, "1" * 12, "1234567890") for n in range(5, 13)),
    *(float(digit * n) for digit in "234567" for n in range(6, 13)),
    *(10.0**n - 2 for n in range(6, 13)),
    *(2.0**n - 1 for n in (31, 32)),
]
_BLUNT = re.compile(r"(\d)\1*0*")


class Selection(Struct, frozen=True):
    """The rows whose prices can be compared, and why the others cannot."""

    rows: Indices
    dropped: Counter[str]
    currency: str | None


def select_prices(
    prices: Prices, rows: Indices, data: Data, others: Sequence[Indices]
) -> Selection:
    """Keep the market prices among `rows` that are in the main currency and for the main unit.

    `others` are the codes of the table's other columns.
    """
    currency, dropped = data.currency, Counter[str]()

    def keep(wanted: Mask, reason: str) -> None:
        nonlocal rows
        if not wanted.all():
            dropped[reason] += int((~wanted).sum())
            rows = rows[wanted]

    keep(prices.stated[rows], "no_price")
    keep(np.isfinite(prices.values[rows]), "unreadable_price")
    keep(prices.values[rows] > 0, "nominal_price")
    if not len(rows):
        return Selection(rows, dropped, currency)
    wanted, found = _in_main_currency(prices, rows, currency)
    keep(wanted, "other_currency")
    keep(_in_main_unit(prices, rows), "other_unit")
    keep(~_off_scale(prices, rows), "other_unit")
    middle = float(np.median(prices.values[rows]))
    floor = data.nominal_share * middle
    if _cheap_but_real(prices.values[rows], floor, (codes[rows] for codes in others)):
        floor = data.nominal_share * float(
            np.median(prices.values[rows][prices.values[rows] < floor])
        )
    keep(prices.values[rows] >= floor, "nominal_price")
    keep(~_placeholders(prices.values[rows], middle), "placeholder_price")
    return Selection(rows, dropped, currency or found)


def _cheap_but_real(values: Floats, floor: float, others: Iterable[Indices]) -> bool:
    """Whether the prices below the floor are the end of a wide market, or a kind of their own.

    Nominal prices are a few round sums, far below the rest, on items like any other.
    """
    low = values < floor
    if len(np.unique(values[low])) < max(FEWEST_CHEAP, low.sum() / 3):
        return False
    if ((values >= floor) & (values < 10 * floor)).sum() >= low.sum() / 2:
        return True
    for codes in others:
        sizes, cheap = np.bincount(codes + 1), np.bincount(codes + 1, low)
        if cheap[(cheap >= 0.9 * sizes) & (sizes >= FEWEST_CHEAP / 2)].sum() >= 0.9 * low.sum():
            return True
    return False


def _grouped(prices: Prices, rows: Indices, keys: Sequence[str | None]) -> dict[str | None, Mask]:
    """The rows under each key of their terms, the commonest first."""
    distinct = list(dict.fromkeys(keys))
    key_of = np.array([distinct.index(key) for key in keys])[prices.terms_of[rows]]
    counts = np.bincount(key_of)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return {distinct[index]: key_of == index for index in order}


def _in_main_currency(prices: Prices, rows: Indices, told: str | None) -> tuple[Mask, str | None]:
    groups = _grouped(prices, rows, [affix.currency for affix in prices.terms])
    named = [currency for currency in groups if currency]
    told = CURRENCIES.get((told or "").casefold(), told)
    if named and None in groups and groups[None].mean() > 1 - STRAY_SIGNS:
        # A sign is typed where the currency is not the usual one.
        own = [c for c in named if same_currency(c, told)]
        return np.any([groups[currency] for currency in (None, *own)], axis=0), None
    if (
        len(named) == 1
        and None in groups
        and _apart(prices, rows, groups[None], groups[named[0]], 1.5)
    ):
        # The cells without a known sign are in a currency of their own.
        main = named[0] if same_currency(named[0], told) else next(iter(groups))
        return groups[main], main
    if len(named) < 2:
        return np.ones(len(rows), bool), next(iter(named), None)
    main = told if told in named else next((c for c in named if same_currency(c, told)), named[0])
    if next(iter(groups)) is None and not same_currency(main, told):
        main = None if _apart(prices, rows, groups[None], groups[main], 1.5) else main
    values = prices.values[rows]
    level = np.median(values[groups[main]])
    # "$" beside "USD" is one currency in Ohio and two in Argentina. The price level tells.
    alike = [
        currency
        for currency, chosen in groups.items()
        if (currency is None or same_currency(currency, main))
        and 1 / 3 < np.median(values[chosen]) / level < 3
    ]
    codes = [currency for currency in alike if currency and len(currency) == 3]
    if len(codes) > 1:
        alike = [currency for currency in alike if currency == main or currency not in codes]
    kept = np.any([groups[currency] for currency in alike], axis=0)
    return kept, codes[0] if len(codes) == 1 else main


def _apart(prices: Prices, rows: Indices, one: Mask, other: Mask, times: float) -> bool:
    """Whether two groups' prices are so many `times` apart, and further than chance puts them."""
    scales = np.array([affix.factor for affix in prices.terms])[prices.terms_of[rows]]
    # Only the dearer items are written as "$1.2M".
    if np.median(scales[one]) != np.median(scales[other]):
        return False
    logs = sorted((np.log(prices.values[rows[group]]) for group in (one, other)), key=len)
    noise = np.ptp(np.quantile(logs[1], [0.25, 0.75])) / np.sqrt(len(logs[0]))
    return bool(abs(np.median(logs[0]) - np.median(logs[1])) > max(np.log(times), 3 * noise))


def _in_main_unit(prices: Prices, rows: Indices) -> Mask:
    units = _grouped(prices, rows, [affix.unit for affix in prices.terms])
    remarks = _grouped(prices, rows, [affix.remark for affix in prices.terms])
    main, wanted = next(iter(units.items()))
    if len(units) == len(remarks) == 1:
        return wanted
    values = prices.values[rows]
    usual = next(iter(remarks.values()))
    low, high = usual_range(values[wanted & usual if (wanted & usual).any() else wanted])
    # A price with no period, or with words of unknown meaning, counts if it is of the usual size.
    fits = (values >= low) & (values <= high)
    if main is not None and None in units:
        wanted = wanted | (units[None] & fits)
    # Two unknown words at different levels are two currencies, or two scales.
    first, *others = list(remarks)[:MOST_REMARKS]
    for remark in others:
        if first and remark and _apart(prices, rows, usual, remarks[remark], 3):
            fits &= ~remarks[remark]
    vouched = usual | remarks[None] if None in remarks else usual
    result: Mask = wanted & (vouched | fits)
    return result


def _off_scale(prices: Prices, rows: Indices) -> Mask:
    """If "450" means thousands throughout, a stray "1.2M" is a thousand times too large."""
    scaled: Mask = np.array([affix.factor > 1 for affix in prices.terms])[prices.terms_of[rows]]
    if not 0 < scaled.mean() < 0.5:
        return np.zeros(len(rows), bool)
    values = prices.values[rows]
    return scaled & (values > 50 * usual_range(values[~scaled])[1])


def _placeholders(values: Floats, middle: float) -> Mask:
    """Prices such as 9999999, 123456789 and 10000000, typed to fill a required field."""
    far = values > 10 * middle
    if not far.any():
        return far
    typed = np.isin(values, _KEYBOARD_PRICES)
    # 10,000,000 may be a true price, so it must lie much further from all the others.
    blunt = np.zeros(len(values), bool)
    blunt[far] = [bool(_BLUNT.fullmatch(f"{value:.0f}")) for value in values[far].tolist()]
    rest = values[~typed & ~blunt]
    top = np.quantile(rest, 0.999, method="lower") if len(rest) else np.inf
    result: Mask = (far & typed & (values > 2 * top)) | (values > ABSURD_MULTIPLE * middle)
    result |= blunt & (values > 10 * rest.max(initial=middle))
    return result
