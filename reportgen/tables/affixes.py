"""What is written around a number: its sign, scale word, currency and unit."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache

from reportgen.tables.names import words


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {spelling: key for key, spellings in table.items() for spelling in spellings.split()}


_CODES = (
    "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SGD HKD TWD KRW BRL MXN ARS CLP COP PEN UYU RUB UAH "
    "BYN KZT PLN CZK HUF RON BGN RSD HRK SEK NOK DKK ISK TRY ILS AED "
    "SAR QAR KWD BHD OMR JOD EGP MAD "
    "TND ZAR NGN KES GHS PKR BDT LKR NPR IDR MYR THB VND PHP AZN GEL AMD UZS IRR"
)
CURRENCIES = {code.lower(): code for code in _CODES.split()} | _by_spelling(
    {"USD": "us$ u$s u$d", "EUR": "€ euro euros евро", "GBP": "£", "CHF": "fr sfr"}
    | {"JPY": "円 yen", "CNY": "rmb yuan", "INR": "₹", "CAD": "c$ ca$", "AUD": "a$ au$"}
    | {"NZD": "nz$", "SGD": "s$", "HKD": "hk$", "TWD": "nt$", "KRW": "₩ 원", "BRL": "r$ reais"}
    | {"MXN": "mx$", "RUB": "₽ руб рублей р", "UAH": "₴ грн", "KZT": "₸ тг", "PLN": "zł zl"}
    | {"CZK": "kč", "RON": "lei", "BGN": "лв", "TRY": "₺ tl", "ILS": "₪", "NGN": "₦", "ZAR": "r"}
    | {"IDR": "rp", "MYR": "rm", "THB": "฿ baht บาท", "VND": "₫ đ vnđ", "PHP": "₱", "BDT": "৳"}
    | {"$": "$ dollars", "¥": "¥", "元": "元", "kr": "kr", "Rs": "rs rupees", "Ft": "ft"}
)
# A file whose only unusual character is a pound sign does not reveal its code page, and scraped
# text has often been decoded wrongly before it was saved.
CURRENCIES |= _by_spelling({"GBP": "ł ฃ ј â£", "EUR": "â‚¬", "INR": "â‚1"})
# The currencies that a shared sign may stand for.
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "UYU"),
    "¥": ("JPY", "CNY", "元"),
    "元": ("CNY", "TWD"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "Rs": ("INR", "PKR", "LKR", "NPR"),
    "Ft": ("HUF",),
}
_SCALES = _by_spelling(
    {
        "1e3": "k thousand thousands tsd tausend mila тыс тысяч тис tys tis bin ribu rb "
        "ezer nghìn 千 천",
        "1e4": "万 萬 만",
        "1e5": "l lac lacs lakh lakhs",
        "1e6": "m mm mn mi mio mill mln million millions millionen milioni millones millón milhões "
        "milhão millió miljoen milj milyon млн миллион миллиона миллионов "
        "juta jt triệu tr 百万 ล้าน",
        "1e7": "cr crore crores 千万",
        "1e8": "亿 億 억",
        "1e9": "b bn billion mrd mld milliard milliards miliar milyar млрд tỷ arab",
        # A thousand in Spanish and Portuguese, a million in English and Czech.
        "1": "mil",
    }
)
# Each unit's quantity, and its size in that quantity's first unit.
UNITS = {
    "m²": ("area", 1.0),
    "ft²": ("area", 0.09290304),
    "yd²": ("area", 0.83612736),
    "acres": ("area", 4046.8564224),
    "ha": ("area", 10_000.0),
    "km": ("length", 1000.0),
    "mi": ("length", 1609.344),
    "m": ("length", 1.0),
    "ft": ("length", 0.3048),
    "cm": ("length", 0.01),
    "mm": ("length", 0.001),
    "kW": ("power", 1.0),
    "hp": ("power", 0.745699872),
    "PS": ("power", 0.73549875),
    "l": ("volume", 1.0),
    "cc": ("volume", 0.001),
    "kg": ("mass", 1.0),
    "lb": ("mass", 0.45359237),
    "years": ("time", 12.0),
    "months": ("time", 1.0),
}
_UNIT_SPELLINGS = {unit.lower(): unit for unit in UNITS} | _by_spelling(
    {"m²": "sqm sqmt sqmeter sqmeters squaremeters squaremetres qm mq kvm м² квм 平米 平方米 平"}
    | {"ft²": "sqft sft sf sqfeet squarefeet", "yd²": "sqyd sqyds sqyrd sqyard sqyards"}
    | {"acres": "acre ac", "ha": "hectare hectares", "km": "kms kilometers kilometres км 公里"}
    | {"mi": "mile miles", "m": "м meters metres", "ft": "feet", "hp": "bhp", "PS": "cv ch лс"}
    | {"l": "л litre litres liter liters", "cc": "ccm cm³", "lb": "lbs", "kg": "кг"}
    | {"years": "year yr yrs", "months": "month"}
)
_PERIODS = {
    "m²": r"m²|м²|sq\.? ?m|\bqm|psm|平",
    "ft²": r"ft²|sq\.? ?f|psf|\bsf\b",
    "week": r"week|\bwk\b|\bp[./]?w\b|/ ?w\b|woche|semaine|semana|周",
    "month": r"month|\bmo\b|\bmth\b|\bp[./]?c?m\b|/ ?m\b|"
    r"monat|mtl|mois|\bm[eê]s[e]?\b|maand|mnd|мес|月",
    "year": r"year|\byr\b|annu|\bp[./]?a\b|jahr|\ban\b|\bañ?o\b|год|年",
    "day": r"night|\bda(y|ily)\b|nacht|\btag\b|nuit|jour|noche|noite|\bd[ií]a\b|сут|天|晚",
    "from": r"\+$|\b(from|starting|onwards|ab|desde|partir|vanaf|от|od)\b|起",
}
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
    return re.compile(_one_of(_SCALES)), re.compile(_one_of(CURRENCIES))


_BOUND = re.compile(r"[<>≤≥]|\b(under|below|up to|less|more|bis|unter|до|hasta)\b|以[上下]")
_ROUGHLY = re.compile(r"\b(approx\w*|about|around|ca|circa|c|env|etwa|около)\b|[~≈约]")


@dataclass(frozen=True)
class Affix:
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


def currency_in(text: str) -> str | None:
    """The currency that a text names, preferring a code to a sign that many share."""
    found = [CURRENCIES[spelling] for spelling in _patterns()[1].findall(text.casefold())]
    return min(found, key=lambda currency: currency in SHARED_SIGNS, default=None)


def scale_of(word: str) -> float:
    """What a known scale word multiplies by."""
    return float(_SCALES[word.casefold()])


def has_scale(text: str) -> bool:
    """Whether a text speaks of thousands, millions and the like."""
    return bool(_patterns()[0].search(text.casefold()) or re.search(r"000|\b[kKTM][A-Z]{3}", text))


@lru_cache(maxsize=4096)
def read_affix(before: str, after: str, *, money: bool) -> Affix:
    """Interpret the text on both sides of a number. "M" is a million only in money."""
    if not before and not after:
        return Affix()
    scales, currencies = _patterns()
    before, after = before.casefold(), after.casefold()
    after = re.sub(r"(?<=[mмtd])\^?([23])\b", lambda m: "²³"[int(m[1]) - 2], after)
    # The second figure of "110 kW (150 PS)" is no part of the first.
    after = re.sub(r"(?<=[^\s(])\s*\([^()]*\d[^()]*\)$", "", after)
    # Nor is a further clause part of the price, as in "900 € a month, deposit 1800 €".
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
    if _is_code(before) or "+" in after:
        return Affix(math.nan)
    unit = re.sub(r"[\s.,()*]+", "", after).strip("-")
    unit = _UNIT_SPELLINGS.get(unit, after.strip(" .,()*-") if unit else "")
    return Affix(factor * (1000 if mil else 1), None, unit or None, _letters(before))


def _money(before: str, after: str, factor: float) -> Affix:
    text = f"{before} {after}".strip()
    if "%" in text or _is_code(before):
        return Affix(math.nan)
    periods = [period for period, pattern in _PERIODS.items() if re.search(pattern, text)]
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
    return _UNIT_SPELLINGS[found[1].replace(" ", "").replace("2", "²")] if found else None


def conversion(unit: str | None, to: str | None) -> float | None:
    """What to multiply by to go from one unit to another, if both measure the same thing."""
    if unit in UNITS and to in UNITS and UNITS[unit][0] == UNITS[to][0]:
        return UNITS[unit][1] / UNITS[to][1]
    same = (unit or "").removesuffix("s") == (to or "").removesuffix("s")
    return 1.0 if same else None
