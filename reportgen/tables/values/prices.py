"""The price column: finding it, and reading each cell's amount, currency and unit."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.tables import headings
from reportgen.tables.cells import Cells, Floats, Indices, Mask
from reportgen.tables.names import listed, quoted, words
from reportgen.tables.values.affixes import Affix, read_affix, scale_in_name
from reportgen.tables.values.conventions import Conventions
from reportgen.tables.values.numerals import Mark, Numerals, read_numerals
from reportgen.tables.values.vocabulary import CURRENCIES, MIL_IS_MILLION, MIL_IS_THOUSAND

# Past this, a float no longer holds every whole amount.
MAX_PRICE = 2.0**53
# Currencies whose thousands are mostly marked with a dot.
_DOT_GROUPS = ("EUR", "BRL", "TRY", "IDR", "VND", "DKK", "ISK", "kr", "RON", "ARS", "CLP", "COP")
_SCALE_NAMES = {1e3: "thousand", 1e5: "lakh", 1e6: "million", 1e7: "crore", 1e9: "billion"}
_SCALE_NAMES |= {1e8: "100 million"}
_SPOKEN = {"元": "yuan", "CNY": "yuan", "JPY": "yen", "KRW": "won", "$": "dollars", "Rs": "rupees"}
_SPOKEN |= {"INR": "rupees", "EUR": "euros", "GBP": "pounds"}


class Prices(Struct, frozen=True):
    """Each row's price, or NaN, and the currency and unit that it is stated in."""

    values: Floats
    # The cell has digits, whether or not they make one number.
    stated: Mask
    terms_of: Indices
    terms: list[Affix]


def choose_target(columns: Sequence[Cells], source: str) -> str:
    """The single column that is plainly named as the price."""
    numbered = [cells.name for cells in columns if _has_digits(cells)]
    named = [name for name in numbered if is_price_name(name)]
    if len(named) == 1:
        return named[0]
    if named:
        raise InputError(
            f"{source} has several price columns: {listed(named)}. Choose one with --target."
        )
    likely = [name for name in numbered if headings.MONEY.within(name)] or numbered
    hint = f" Candidates: {listed(likely)}." if likely else " No column holds numbers."
    raise InputError(f"{source} has no column named as the price. Name it with --target.{hint}")


def is_price_name(name: str) -> bool:
    """Whether a name says that its column is the price, and not something about the price."""
    others = (headings.PER_AREA, headings.OTHER_PRICE, headings.ABOUT_PRICE)
    plain = re.sub(r"per (night|day|week|month|year)", "", words(name))
    return headings.PRICE.within(name) and not any(other.within(plain) for other in others)


def _has_digits(cells: Cells) -> bool:
    sample = cells.sample()
    return sample.share(sample.matching(r"^\D{0,20}\p{Nd}")) > 0.2


def term_columns(columns: Sequence[Cells], target: str, spare: Collection[str]) -> list[Cells]:
    """The columns that give the price's currency, scale or period: by name, or else by values."""
    at = [cells.name for cells in columns].index(target)
    worded = {
        place: cells
        for place, cells in enumerate(columns)
        if place != at and len(cells.distinct) < 200 and not cells.all_numbers
    }
    terms = [cells for cells in worded.values() if headings.PRICE_TERMS.covers(cells.name)]
    if any(headings.CURRENCY.within(cells.name) for cells in terms):
        return terms
    for place, cells in sorted(worded.items(), key=lambda pair: abs(pair[0] - at)):
        # A column such as "fee currency" speaks of another amount.
        others = headings.MONEY.within(cells.name) and not is_price_name(cells.name)
        found = [CURRENCIES.get(text.casefold()) for text in cells.text.to_pylist()]
        # One code alone may be an airport's or a unit's, unless it stands beside the price.
        clear = len(set(found) - {None}) > 1 or (abs(place - at) == 1 and "ZAR" not in found)
        signed = cells.share(np.array([*map(bool, found)], bool))
        if clear and signed > 0.9 * cells.stated and not (others or cells.name in spare):
            return [*terms, cells]
    return terms


def read_prices(
    cells: Cells, conventions: Conventions, *, beside: Sequence[Cells] = (), currency: str | None
) -> Prices:
    """Read a column of money. `beside` are columns that hold its currency, scale or period."""
    if cells.name in conventions.dates:
        raise InputError(f'"{cells.name}" holds dates, not prices. Name another column.')
    numerals = conventions.numerals.get(cells.name) or read_numerals(cells)
    _refuse_half_converted(numerals)
    terms = [read_affix(*pair, money=True) for pair in numerals.affixes]
    numbers = cells.spread(numerals.values(_price_mark(numerals, conventions, terms)), np.nan)
    terms_of = cells.spread(numerals.affix_of, 0)
    for column in beside:
        notes = [_read_note(text, column.name) for text in column.text.to_pylist()] + [Affix()]
        pairs = terms_of.astype(np.int64) * len(notes) + column.codes % len(notes)
        used, terms_of = np.unique(pairs, return_inverse=True)
        terms = [
            _joined(terms[pair // len(notes)], notes[pair % len(notes)]) for pair in used.tolist()
        ]
    factors = np.array([affix.factor for affix in terms])
    if (mil := np.array([affix.mil for affix in terms])).any():
        currency = currency or next((a.currency for a in terms if a.mil and a.currency), None)
        factors[mil] *= _mil(cells.name, numbers, mil[terms_of], currency)
    with np.errstate(over="ignore"):
        # Without rounding, 0.452 times a million is 452000.00000000006.
        values = numbers * factors[terms_of]
        values = np.where(np.abs(factors[terms_of]) > 1, values.round(4), values)
    # Nobody shortens a sum to "250000 K", so there the letter is no scale.
    unscaled = np.array([affix.terse for affix in terms])[terms_of] & (numbers >= 1e5)
    values[unscaled | (np.abs(values) > MAX_PRICE)] = np.nan
    return Prices(values, cells.spread(cells.with_digits, False), terms_of, terms)


def _read_note(text: str, column: str) -> Affix:
    note = read_affix("", text, money=True)
    if note.remark and not note.currency and headings.CURRENCY.within(column):
        return Affix(currency=text.upper())
    return note if np.isfinite(note.factor) and note.factor > 0 else Affix()


def _joined(cell: Affix, note: Affix) -> Affix:
    return replace(
        cell,
        factor=cell.factor * (note.factor if abs(cell.factor) == 1 else 1),
        currency=note.currency or cell.currency,
        unit=cell.unit or note.unit,
    )


def _price_mark(numerals: Numerals, conventions: Conventions, terms: list[Affix]) -> Mark:
    doubtful, proven, thousands = numerals.doubtful, numerals.proven_mark, numerals.grouping_mark
    if not doubtful.any():
        return proven or "."
    scales = np.array([affix.factor for affix in terms])[numerals.affix_of]
    # "1.2M" is often written so even where "250.000" is a quarter of a million.
    if proven != thousands and (scales > 1).any() and (scales[doubtful] == 1).all():
        proven = None
    if mark := proven or conventions.told_mark:
        return mark
    if not (numerals.dotted.any() and (doubtful & ~numerals.dotted).any()):
        says_decimals = conventions.mark not in (None, thousands)
        in_millions = (scales[doubtful] >= 1e6).all()
        if (conventions.mark or ".") == thousands and not in_millions:
            return thousands
        if conventions.mark is None and not in_millions and _round_money(numerals, terms):
            return thousands
        # Other columns may say "decimals", but few prices have three, and fewer still end in 00.
        signed = any(affix.currency for affix in terms)
        if says_decimals and (in_millions or not (numerals.look_like_thousands or signed)):
            return "." if thousands == "," else ","
    example = numerals.cells.example(doubtful)
    first = int(doubtful.argmax())
    raise InputError(
        f'"{numerals.cells.name}" has values such as {quoted(example)}, and nothing in the file '
        f'settles what they mean. Use --decimal "," to read {numerals.with_comma[first]:g}, '
        f'or --decimal "." to read {numerals.with_point[first]:g}.'
    )


def _round_money(numerals: Numerals, terms: list[Affix]) -> bool:
    """Whether the doubtful cells are like "2.580 €" for cars, and unlike "1.850 €" for fuel."""
    currencies = {affix.currency for affix in terms} - {None}
    amounts = numerals.values(numerals.grouping_mark)[numerals.doubtful]
    counts = numerals.cells.counts[numerals.doubtful]
    padded = counts[amounts % 10 == 0].sum() > counts.sum() / 2
    wide = amounts.max() > 4 * amounts.min()
    return bool(currencies and currencies.issubset(_DOT_GROUPS) and padded and wide)


def _refuse_half_converted(numerals: Numerals) -> None:
    """A spreadsheet in the wrong locale makes 229 of "229.000", and leaves "1.250.000" as text."""
    cells, values = numerals.cells, numerals.values(".")
    if cells.plain or numerals.doubtful.any() or set(numerals.affixes) != {("", "")}:
        return
    millions = cells.matching(r"^\d{1,3}([.,]\d{3}){2,}$")
    others = values[~millions & (values > 0)]
    if millions.any() and len(others) and others.max() < 1000:
        raise InputError(
            f'"{cells.name}" has {quoted(cells.example(millions))} beside values such as '
            f"{others[0]:g}, and nothing between. A spreadsheet has probably taken the thousands "
            "for decimals. Use the file as it was before the spreadsheet opened it."
        )


def _mil(name: str, numbers: Floats, in_mil: Mask, currency: str | None) -> float:
    if currency in MIL_IS_THOUSAND or (numbers[in_mil] >= 100).any():
        return 1e3
    if currency in MIL_IS_MILLION:
        return 1e6
    # A few such cells can be set aside without skewing the rest.
    if in_mil.mean() < 0.02:
        return np.nan
    raise InputError(
        f'"{name}" counts in "mil", which is a thousand in Spanish and a million in English. '
        "Name the currency with --currency, such as MXN or USD."
    )


def header_currency(name: str) -> str | None:
    """The currency in a name such as "price (EUR)", unless it also speaks of thousands."""
    scale, currency = scale_in_name(name)
    return _stated(currency, name) if scale == 1 else None


def header_unit(name: str) -> str | None:
    """What a price counts in if its name gives a scale: "10,000 yuan" for "总价(万元)"."""
    scale, currency = scale_in_name(name)
    if scale == 1:
        return None
    currency = _stated(currency, name) or ""
    indian = scale in (1e5, 1e7) and re.search(r"(?i)la(kh|c)|cr|\bl\b", words(name))
    count = _SCALE_NAMES.get(scale) if indian or scale not in (1e5, 1e7) else None
    count = "mil" if np.isnan(scale) else count or f"{scale:,.0f}"
    return f"{count} {_SPOKEN.get(currency, currency)}".strip()


def _stated(currency: str | None, name: str) -> str | None:
    """In a name, "ft", "r" and "fr" are seldom currencies."""
    spelled = currency not in ("Ft", "ZAR", "CHF") or (currency or "") in name.upper()
    return currency if spelled else None
