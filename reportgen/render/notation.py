"""Numbers, money and dates as a reader wants them."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from math import floor, log10
from unicodedata import bidirectional

lazy from babel.numbers import get_currency_symbol

from reportgen.results.answers.description import is_year
from reportgen.results.data import Feature

MINUS = "−"
MISSING = "–"
_LEFT_TO_RIGHT = "\u200e"
_SCALES = ((1e12, "T"), (1e9, "bn"), (1e6, "M"), (1e3, "k"))
_MONTHS = "January February March April May June July August September October November December"


def fixed(value: float | None, places: int = 0) -> str:
    """With thousands marks and a true minus sign, and never "-0"."""
    if value is None:
        return MISSING
    if abs(value) >= 1e15:
        return scientific(value)
    return f"{value:z,.{places}f}".replace("-", MINUS)


def scientific(value: float) -> str:
    """1.23×10¹², for a figure too long to write out."""
    digits, _, power = f"{value:.2e}".replace("-", MINUS, value < 0).partition("e")
    return f"{digits}×10{str(int(power)).translate(str.maketrans('-0123456789', '⁻⁰¹²³⁴⁵⁶⁷⁸⁹'))}"


def _places(value: float, digits: int) -> int:
    return digits - 1 - floor(log10(abs(value))) if value else 0


def significant(value: float, digits: int = 3) -> str:
    """Rounded to this many digits, without trailing zeros."""
    places = min(_places(value, digits), 9)
    text = fixed(round(value, places), max(places, 0))
    return text.rstrip("0").rstrip(".") if places > 0 else text


def compact(value: float) -> str:
    """400k or 1.25M, for an axis."""
    for scale, suffix in _SCALES:
        if 1e15 > abs(value) >= scale * 0.9995:
            return significant(value / scale) + suffix
    return significant(value)


def percent(share: float | None, *, near: float | None = None) -> str:
    """A share, with decimals when small, or when rounding would land on 100% or on `near`."""
    if share is None:
        return MISSING
    places = 1 if 0 < abs(share) < 0.0995 else 0
    while places < 3 and any(
        edge is not None and 0 < abs(share - edge) >= 1e-9 and round(share, places + 2) == edge
        for edge in (1, near)
    ):
        places += 1
    if 0.9995 <= share < 1 - 1e-9:
        return "over 99.9%"
    if 0 < abs(share) < 0.0005:
        return "under 0.1%" if share > 0 else "0%"
    text = fixed(100 * share, places).removesuffix(".0")
    return f"{text}%"


def directed(share: float, above: str, below: str, *, near: float | None = None) -> str:
    """A share whose sign is put in words: 5% less, 3% too high."""
    return f"{percent(abs(share), near=near)} {above if share >= 0 else below}"


@cache
def _symbol(currency: str) -> str:
    if not (currency.isascii() and currency.isalpha() and currency.isupper()):
        return currency
    return get_currency_symbol(currency, "en")


def in_currency(amount: str, currency: str | None) -> str:
    """Put the sign before a formatted amount: $409,000, or CHF 409,000."""
    if not currency or amount == MISSING:
        return amount
    symbol = _symbol(currency)
    gap = " " if symbol[-1].isalpha() or symbol[-1] == "." else ""
    return f"{MINUS if amount[0] == MINUS else ''}{symbol}{gap}{amount.lstrip(MINUS)}"


def money(value: float | None, currency: str | None, places: int = 9) -> str:
    """Three digits, which is all that an estimate supports; cents are whole or absent."""
    if value is None:
        return MISSING
    amount = significant(round(value, places) if abs(value) < 1 else value)
    if 1 <= abs(value) < 99.95 and value % 1:
        # Among figures such as 2.84, a rounded 2.00 must not read as a bare 2.
        amount = fixed(value, _places(float(f"{value:.3g}"), 3))
    if currency and len(amount.partition(".")[2]) == 1:
        amount += "0"
    return in_currency(amount, currency)


def places_for(typical: float) -> int:
    """Decimals that keep the digits of a table whose figures are about this size."""
    return 0 if abs(typical) >= 1000 else min(6, max(2, _places(typical, 3)))


def day(when: str | float | None) -> str:
    """2 January 2027, from an ISO date or time, or from days since 1970; or July 2010; or 1978."""
    if when is None:
        return MISSING
    if isinstance(when, str) and len(when) < 10:
        return f"{_MONTHS.split()[int(when[5:]) - 1]} {when[:4]}" if when[5:] else when
    start = date(1970, 1, 1)
    on = date.fromisoformat(when[:10]) if isinstance(when, str) else start + timedelta(floor(when))
    return f"{on.day} {_MONTHS.split()[on.month - 1]} {on.year}"


def short_day(when: str | float) -> str:
    """2 Jan 2027."""
    number, month, year = day(when).split()
    return " ".join((number, month[:3], year))


def age(years: float) -> str:
    """A length of time, as closely as anyone would say it."""
    if years < 0.1:
        return "under two months"
    if years < 2:
        months = round(years * 12)
        return f"about {months} month{'s' * (months != 1)}"
    return f"{significant(years, 2) if years < 10 else fixed(years)} years"


def explained(r2: float, nothing: str = "none") -> str:
    """R² as a share of the variation, or a word if it would round to nothing or less."""
    return percent(r2) if r2 >= 0.005 else nothing


def decimals(feature: Feature, given: bool = False) -> int:
    """The decimals that show a feature's spread to three digits; fewer for its `given` values."""
    most = min(6, max(0, _places(feature.std or feature.median or 1, 3)))
    values = [value or 0 for value in (feature.min, feature.median, feature.max)]
    enough = (n for n in range(most) if given and all(round(v, n) == v for v in values))
    return next(enough, most)


def statistic(value: float | None, feature: Feature, places: int | None = None) -> str:
    """A feature's figure without its unit: to these decimals, or else as it was given."""
    if value is None:
        return MISSING
    if feature.kind == "date":
        return short_day(value)
    if is_year(feature):
        return fixed(value).replace(",", "")
    if abs(value) >= 1e9:
        return scientific(value)
    if places is not None:
        return fixed(value, places)
    return fixed(value) if abs(value) >= 10_000 else significant(value, 5 if value % 1 else 6)


def split_label(feature: Feature) -> tuple[str, str | None]:
    """A label's words, and the unit in brackets that the user may have ended it with."""
    found = re.fullmatch(r"(.+?) *\(([^()]{1,8})\)", feature.label)
    if feature.label == feature.name:
        return as_words(feature.name), None
    return (found[1], found[2]) if found else (feature.label, None)


def feature_value(value: float | str | None, feature: Feature) -> str:
    """One value of a feature, with its unit."""
    if value is None or isinstance(value, str):
        return value or MISSING
    if feature.kind == "flag":
        return "yes" if value else "no"
    text, unit = statistic(value, feature), feature.unit or split_label(feature)[1]
    if not unit:
        return text
    if unit == "%":
        return text + unit
    is_money = _symbol(unit) != unit or unit in "$€£¥₹"
    return in_currency(text, unit) if is_money else f"{text} {unit}"


def clipped(text: str, width: int = 40) -> str:
    """Shorten a name that would break the layout. A wide character counts twice.

    A name that runs from right to left ends in a mark that keeps what follows it in its place.
    """
    text, used = " ".join(str(text).split()).rstrip(_LEFT_TO_RIGHT), 0
    for end, character in enumerate(text):
        used += 2 if character >= "\u2e80" else 1
        if used > width:
            text = text[: end - 1].rstrip() + "…"
            break
    return text + _LEFT_TO_RIGHT * any(bidirectional(c) in ("R", "AL") for c in text)


def distinct(names: Sequence[str], width: int = 40) -> list[str]:
    """Shorten names. Those that would then look alike give up the start that they share."""
    short = [clipped(name, width) for name in names]
    for shown in dict.fromkeys(short):
        alike = sorted({name for name, cut in zip(names, short, strict=True) if cut == shown})
        if alike[1:]:
            pairs = enumerate(zip(alike[0], alike[-1], strict=False))
            shared = next((i for i, (a, b) in pairs if a != b), len(alike[0]))
            start = alike[0].rfind(" ", 0, shared) + 1
            if shared - start > width // 2:
                start = shared - width // 4
            ends = [name[start:] for name in alike]
            if start:
                ends = distinct(ends, width - 1)
            cuts = {name: "…" + end.lstrip("…") for name, end in zip(alike, ends, strict=True)}
            short = [cuts.get(name, cut) for name, cut in zip(names, short, strict=True)]
    return short


def as_words(column: str) -> str:
    """max_power, max.power and maxPower, with spaces between the words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z][a-z])(?=[A-Z][a-z])", "\0", column)
    humps = re.sub("\0([A-Z][a-z])?", lambda hump: " " + (hump[1] or "").lower(), spaced)
    gaps = r"_|(?<=[^\W\d])\.(?=[^\W\d])|(?<=[^\W\d]{2})\.(?=\d)"
    # A name that is already in several capitalised words keeps its capitals throughout.
    words = spaced.replace("\0", " ") if re.search(r"\w[ ._][A-Z][a-z]", column) else humps
    return " ".join(re.sub(gaps, " ", words).split()) or column


def listing(words: Iterable[str], conjunction: str = "and", most: int = 6) -> str:
    """A, B and C; past `most`, the rest are counted."""
    parts = [str(word) for word in words]
    if len(parts) > most:
        parts[most - 1 :] = [f"{len(parts) - most + 1:,} others"]
    return f" {conjunction} ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
