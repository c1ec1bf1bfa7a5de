"""The names of months: the commonest at once, and those of other languages from Unicode's CLDR."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
lazy from babel.dates import get_month_names

from reportgen.tables.names import words

_MONTHS = (
    "jan january januar janner janv janvier ene enero janeiro gen "
    "gennaio januari sty янв январь января",
    "feb february februar fev fevr fevrier febrero fevereiro febbraio "
    "februari lut фев февр февраль февраля",
    "mar march marz mrz maerz mars marzo marco maart mrt мар март марта",
    "apr april avr avril abr abril aprile kwi апр апрель апреля",
    "may mai mayo maio mag maggio mei maj май мая",
    "jun june juni juin junio junho giu giugno cze июн июнь июня",
    "jul july juli juil juillet julio julho lug luglio lip июл июль июля",
    "aug august aout ago agosto augustus augusti sie авг август августа",
    "sep sept september septembre septiembre set setembro settembre wrz сен сент сентябрь сентября",
    "oct october okt oktober octobre octubre out outubro ott ottobre paz окт октябрь октября",
    "nov november novembre noviembre novembro lis ноя нояб ноябрь ноября",
    "dec december dez dezember decembre dic diciembre dezembro dicembre gru дек декабрь декабря",
)
_MONTH_OF = {name: month for month, names in enumerate(_MONTHS, 1) for name in names.split()}
_LANGUAGES = (
    "en de fr es pt it nl pl ru tr cs sk hu ro uk bg el da nb sv fi et lv lt hr sl sr sr_Latn ca "
    "id ms sw he ar ar_SY hi bn th ka hy az kk uz sq mk is"
)
_YEAR, _DAY, _NAME = r"(?P<year>\d{4})", r"(?P<day>\d\d?)", r"(?P<name>\D{3,24})"
_SHAPES = (
    rf"\D{{0,12}}{_DAY}{_NAME}{_YEAR}\D{{0,6}}",
    rf"{_YEAR}{_NAME}{_DAY}\D{{0,4}}",
    rf"{_NAME}{_DAY},? {_YEAR}",
    rf"(?P<name>[^\d\s]{{3,12}}) {_YEAR}(?P<day>)\D{{0,3}}",
)
# Each month in full and cut short, and a slip or two.
MOST_SPELLINGS = 26


def month_number(name: str) -> float:
    """The month that a name stands for, from 1, or NaN."""
    return float(_MONTH_OF.get(words(name), np.nan))


def in_figures(texts: Sequence[str]) -> list[str] | None:
    """The texts, with their dates as 2024-1-31, if they name the months of any one language."""
    found = [next(filter(None, (re.fullmatch(s, text) for s in _SHAPES)), None) for text in texts]
    spellings = {_letters(match["name"]) for match in found if match}
    if 2 * sum(map(bool, found)) <= len(texts) or len(spellings) > MOST_SPELLINGS:
        return None
    for language in _LANGUAGES.split():
        # Among many months, a name may have other words around it.
        month_of = {s: _month_in(s, language, 2 if len(spellings) < 6 else 8) for s in spellings}
        months = [month for month in month_of.values() if month]
        if len(months) > 0.92 * len(spellings) and 2 * len(set(months)) >= len(months):
            return [
                f"{m['year']}-{month_of[_letters(m['name'])]}-{m['day'] or 1}" if m else text
                for m, text in zip(found, texts, strict=True)
            ]
    return None


def _letters(text: str) -> str:
    return re.sub(r"[\s.,/'-]+", "", text).casefold()


def _month_in(spelling: str, language: str, spare: int) -> int:
    names = _names(language)
    name = max((n for n in names if n in spelling), key=len, default="")
    return names[name] if name and len(spelling) - len(name) <= spare else 0


@cache
def _names(language: str) -> dict[str, int]:
    return {
        _letters(name): month
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for month, name in get_month_names(width, context, language).items()
    }
