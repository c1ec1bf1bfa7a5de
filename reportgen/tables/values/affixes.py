"""What is written around a number: its sign, scale word, currency and unit."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from reportgen.tables.names import words
from reportgen.tables.values.vocabulary import (
    CURRENCIES,
    MIL_IS_MILLION,
    MIL_IS_THOUSAND,
    PERIODS,
    SCALES,
    SHARED_SIGNS,
    UNIT_SPELLINGS,
    UNITS,
)

# The letters of the scripts that put spaces between words.
_LETTER = "[a-z²³à-ɏа-ӿḀ-ỿ]"


def _one_of(spellings: dict[str, str]) -> str:
    """A pattern for whole words. Signs and Chinese characters need no space beside them."""
    groups: dict[tuple[bool, bool], list[str]] = {}
    for word in sorted(spellings, key=len, reverse=True):
        edges = bool(re.match(_LETTER, word[0])), bool(re.match(_LETTER, word[-1]))
        groups.setdefault(edges, []).append(re.escape(word))
    # "r$" must be tried before "r".
    return "|".join(
        f"(?<!{_LETTER})" * starts + f"(?:{'|'.join(group)})" + f"(?!{_LETTER})" * ends
        for (starts, ends), group in sorted(groups.items(), key=lambda item: item[0][1])
    )


@lru_cache(maxsize=1)
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(_one_of(SCALES)), re.compile(_one_of(CURRENCIES))


# The scale words that mean nothing else in a column's name.
_PLAIN_SCALES = {word for word in SCALES if len(word) > 3 or not word.isascii()} - {"arab", "mill"}
_PLAIN_SCALES |= {"k", "cr", "lac", "mio", "mln", "tsd", "mn", "bn"}
_TIMES = {
    "10": 10,
    "ten": 10,
    "十": 10,
    "100": 100,
    "hundred": 100,
    "百": 100,
    "백": 100,
    "천": 1000,
}
_BOUND = re.compile(r"[<>≤≥]|\b(under|below|up to|less|more|bis|unter|до|hasta)\b|以[上下]")
# The open end of a scale, as in "2,000 or more" and "under 20".
_OPEN_END = re.compile(
    r"[<>≤≥]=?|\+|以[上下内]|未満|超|이[상하]|미만|\bplus$"
    r"|\b(or|and|oder|und|ou|et|o|y|e|of|en|eller|lub|i|и|или|ve) (more|over|above|up|greater"
    r"|larger|less|fewer|under|below|mehr|weniger|plus|moins|m[aá]s|mais|menos|più|oltre|meno"
    r"|meer|minder|mer|więcej|более|больше|менее|üzeri)\b"
    r"|\b(over|above|under|below|at least|(more|less) than|über|unter|(mehr|weniger) als"
    r"|(plus|moins|m[aá]s|mais|menos) de|oltre|meer dan|powyżej|ponad|более|свыше|менее)\b"
)
_NOTE = re.compile(r"[(\[【]([^()\[\]【】]*)[)\]】]")
_ROUGHLY = re.compile(r"\b(approx\w*|about|around|ca|circa|c|env|etwa|около)\b|[~≈约]")


class Affix(Struct, frozen=True):
    """`factor` is the sign times the scale, and NaN where the cell is not one number."""

    factor: float = 1.0
    currency: str | None = None
    # A unit of measure or, for money, what the amount is for: a month, a square metre.
    unit: str | None = None
    # Words that mean nothing known, such as "Zone" before the number or "k.k." after a price.
    remark: str | None = None
    # The scale word was "mil", and `factor` leaves it out.
    mil: bool = False
    # The scale word was a single letter, which may mean something else.
    terse: bool = False
    # The number is the open end of a scale, or has a note where its unit would stand.
    hedge: Literal["open", "note"] | None = None


def currency_in(text: str) -> str | None:
    """The currency that a text names, preferring a code to a sign that many share."""
    found = [CURRENCIES[spelling] for spelling in _patterns()[1].findall(text.casefold())]
    return min(found, key=lambda currency: currency in SHARED_SIGNS, default=None)


def scale_of(word: str) -> float:
    """What a known scale word multiplies by."""
    return float(SCALES[word.casefold()])


def scale_in_name(name: str) -> tuple[float, str | None]:
    """What a name such as "price ($000s)" counts in, or 1, and the currency that it states."""
    scales, currencies = _patterns()
    text = re.sub(
        r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", unicodedata.normalize("NFKC", name)
    ).casefold()
    # What the price is for has no bearing, as in "per 1000 km" and "€/m".
    text = re.sub(r"(/|\b(per|pro|por|par) )\s*[\d,.]*\s*\w+|\b(sq\.? ?m|[mм]\^?[23])\b", " ", text)
    text = re.sub(r"\b([ktm])(?=(eur|usd|gbp|chf|sek|nok|dkk|czk|pln|kr)\b|€)", r"\1 ", text)
    text = re.sub(r"\bt (?=eur|usd|chf|sek|dkk|kr|€)|\b(miles de|milhares|milliers)\b", "k ", text)
    currency = currency_in(text)
    if found := re.search(r"(?<![\d.,])(?:1(0{0,2})|(?<!\w))((?:[,.' ]?000)+)(?!\d)", text):
        zeros = len(found[1] or "") + found[2].count("0")
        return 10.0**zeros, currency
    # "price_bin" is no Turkish thousand, but "(bin)", "in bin" and "bin TL" are.
    marked = currencies.sub("¤", text) if currency else text
    for found in scales.finditer(marked):
        before, after = marked[: found.start()].rstrip(" ."), marked[found.end() :].lstrip(" .")
        framed = re.search(r"(\bin|\ben|[¤(\[])$", before) and re.match(r"[)\]¤]|$", after)
        if found[0] in _PLAIN_SCALES or framed or after.startswith("¤"):
            times = re.search(r"(\b10{1,2}|ten|hundred|十|百|백|천)$", before)
            count = _TIMES[times[0]] if times else 1
            return count * (
                _mil_in(currency) if found[0] == "mil" else scale_of(found[0])
            ), currency
    return 1.0, currency


def _mil_in(currency: str | None) -> float:
    return 1e3 if currency in MIL_IS_THOUSAND else 1e6 if currency in MIL_IS_MILLION else math.nan


@lru_cache(maxsize=4096)
def read_affix(before: str, after: str, *, money: bool) -> Affix:
    """Interpret the text on both sides of a number. "M" is a million only in money."""
    if not before and not after:
        return Affix()
    before, after = before.casefold(), re.sub(r"[*†‡※]+", " ", after.casefold()).rstrip()
    after = re.sub(r"(?<=[mмtd])\^?([23])(?![a-z\d])", lambda m: "²³"[int(m[1]) - 2], after)
    # A unit or a scale counts as much in brackets as outside them.
    after = _NOTE.sub(lambda note: f" {note[1]}" if _is_term(note[1]) else note[0], after)
    if money:
        affix = _read_terms(before, re.sub(r"\([^()]*\d[^()]*\)", "", after), money=True)
        noted = affix.remark and affix.remark == _letters(" ".join(_NOTE.findall(after)))
        return replace(affix, hedge="note") if noted and not affix.currency else affix
    plain, notes = _NOTE.subn("", after)
    # What follows an area after a comma or a slash is another fact, unless it is a second area.
    if found := re.match(r"([^,;/|]+?) ?[,;/|] (.*\d.*)", plain):
        unit = UNIT_SPELLINGS.get(re.sub(r"[\s.]", "", found[1]))
        if unit and UNITS[unit][0] == "area" and found[1].strip() not in found[2]:
            plain = found[1]
    ends = [_OPEN_END.subn(" ", side) for side in (before, plain)]
    affix = _read_terms(ends[0][0].lstrip(), ends[1][0].rstrip(), money=False)
    # "+5" has a sign, not an open end.
    if ends[1][1] or (ends[0][1] and before.strip() != "+"):
        return replace(affix, hedge="open")
    return replace(affix, hedge="note") if notes and not (affix.unit or affix.currency) else affix


def _is_term(text: str) -> bool:
    text = re.sub(r"[\s.]+", "", text)
    return text == "%" or text in UNIT_SPELLINGS or text in CURRENCIES or text in _PLAIN_SCALES


def _read_terms(before: str, after: str, *, money: bool) -> Affix:
    scales, currencies = _patterns()
    # A further clause is no part of the price, as in "900 € a month, deposit 1800 €".
    if (clause := re.search(r"[,;\n]\s+(?!(to|or|bis|до)\b)[^\W\d]{3}.*\d", after)) and currency_in(
        f"{before} {after[: clause.start()]}"
    ):
        after = after[: clause.start()]
    after = re.sub(r"^[.,/:]-+|^(st|nd|rd|th)\b", "", after)
    if re.search(r"\d", re.sub(r"/ ?100 ?km", "", after)) or _BOUND.search(f"{before} {after}"):
        return Affix(math.nan)
    negative = (
        re.search(r"^\W*-|^[^-]{1,4}-$", before) or after == "-" or ("(" in before and ")" in after)
    )
    factor = -1.0 if negative else 1.0
    if glued := re.match(r"\s*([ktm])(eur|usd|gbp|chf|sek|nok|dkk|kr|€)\b", f"{after} "):
        after = f"{glued[1].replace('t', 'k')} {after[glued.end(1) :]}"
    after = re.sub(r"^\s*t€", "k €", after).strip()
    # These are currencies only in money: "R8" is a car, "12 ft" a length.
    currency = currency_in(f"{before} {after}")
    if not money and currency in ("Ft", "ZAR"):
        currency = None
    # An abbreviation such as "k.k." or "b/o" only starts like a scale word.
    scale = None if re.match(r"[a-z]{1,2}[./-] ?[a-z]\b(?!\$)", after) else scales.match(after)
    rest = currencies.sub("", after).strip(" .")
    if not scale and currency and (rest == "k" or len(rest) > 2):
        scale = scales.fullmatch(rest)
    if scale and (money or currency or scale[0] in ("k", "тыс", "万", "萬", "tsd", "mil")):
        factor *= scale_of(scale[0])
        after = after.replace(scale[0], " ", 1)
    else:
        scale = None
    mil = scale is not None and scale[0] == "mil"
    if currency:
        before, after = currencies.sub(" ", before), currencies.sub(" ", after)
    before = _ROUGHLY.sub("", before)
    if money or currency:
        terse = scale is not None and len(scale[0]) == 1 and scale[0].isascii()
        return replace(
            _money(before, after.strip(), factor), currency=currency, mil=mil, terse=terse
        )
    if _is_code(before):
        return Affix(math.nan)
    unit = re.sub(r"[\s.,()*]+", "", after).strip("-")
    unit = (
        UNIT_SPELLINGS.get(unit) or _unit_before_words(after) or (unit and after.strip(" .,()*-"))
    )
    return Affix(factor * (1000 if mil else 1), None, unit or None, _letters(before))


def _unit_before_words(text: str) -> str | None:
    """The unit of "m² Wohnfläche" or "km, verified", but not of "km per litre"."""
    parts = re.split(r"[\s.,;]+", text.strip())
    if re.search(r"/|\b(per|pro|par|por|an?|h)\b", text):
        return None
    for count in (2, 1):
        unit = UNIT_SPELLINGS.get("".join(parts[:count]))
        if unit and (unit in ("km", "mi") or UNITS[unit][0] == "area"):
            return unit
    return None


def _money(before: str, after: str, factor: float) -> Affix:
    text = f"{before} {after}".strip()
    if "%" in text or _is_code(before):
        return Affix(math.nan)
    periods = [period for period, pattern in PERIODS.items() if re.search(pattern, text)]
    if not periods and (other := re.search(r"(?:^/|\bper |\bpro )\s*(\w+)", after)):
        periods = [other[1]]
    return (
        Affix(factor, unit=" ".join(periods)) if periods else Affix(factor, remark=_letters(text))
    )


def _is_code(before: str) -> bool:
    """Whether the digits end a code or a link, as in "A4", "#12" and "/home/7"."""
    return bool(re.search(rf"{_LETTER}[-_/=]?$|#|://", before))


def _letters(text: str) -> str | None:
    return " ".join(re.findall(r"[^\W\d_]+", text)) or None


def unit_in_name(name: str) -> str | None:
    """The unit that a column's name states, as "sqft_living" does."""
    found = re.search(
        r"\b(sq ?(?:ft|m|feet)|square ?feet|sf|qm|m2|м2|km|miles|acres|kw)\b", words(name)
    )
    return UNIT_SPELLINGS[found[1].replace(" ", "").replace("2", "²")] if found else None


def conversion(unit: str | None, to: str | None) -> float | None:
    """What to multiply by to go from one unit to another, if both measure the same thing."""
    if unit in UNITS and to in UNITS and UNITS[unit][0] == UNITS[to][0]:
        return UNITS[unit][1] / UNITS[to][1]
    same = (unit or "").removesuffix("s") == (to or "").removesuffix("s")
    return 1.0 if same else None
