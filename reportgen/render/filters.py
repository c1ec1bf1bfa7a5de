"""The filters that templates may use. Those about money or features read the results, `r`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from reportgen.render import notation
from reportgen.render.cases import unworded
from reportgen.results.answers.description import is_year
from reportgen.results.data import Feature
from reportgen.results.models import USABLE_ERROR


def _unbroken(context: Context, amount: str) -> str:
    """On a page, a figure stays on one line with its unit."""
    return amount.replace(" ", "\xa0") if context.eval_ctx.autoescape else amount


@lru_cache(maxsize=4)
def _short_names(features: tuple[Feature, ...]) -> dict[str, str]:
    """Each feature's label or name as words, without its unit, and unlike any other."""
    words = notation.distinct([notation.split_label(found)[0] for found in features])
    return {found.name: text for found, text in zip(features, words, strict=True)}


def _words(context: Context, name: str) -> str:
    known = _short_names(context["r"].data.features)
    return known.get(name) or notation.clipped(notation.as_words(name))


@pass_context
def money(context: Context, value: float | None, currency: str | None = None) -> str:
    """Rounded for prose: $409,000."""
    target = context["r"].target
    places = max(2, notation.places_for(target.median))
    return _unbroken(context, notation.money(value, currency or target.currency, places))


@pass_context
def price(context: Context, value: float) -> str:
    """An actual price within a sentence: every digit, and no empty cents."""
    return exact(context, value, 0 if value == round(value) else None)


@pass_context
def exact(context: Context, value: float | None, places: int | None = None) -> str:
    """With its digits, for a table: $409,395."""
    target = context["r"].target
    places = notation.places_for(target.median) if places is None else places
    return _unbroken(context, notation.in_currency(notation.fixed(value, places), target.currency))


@pass_context
def squared(context: Context, value: float) -> str:
    """A squared error, which has no currency."""
    typical = context["r"].headline.mae ** 2
    if typical >= 1e11:
        return notation.scientific(value)
    return notation.fixed(value, notation.places_for(typical))


@pass_context
def feature(context: Context, name: str) -> Feature:
    """The feature of this name."""
    features: tuple[Feature, ...] = context["r"].data.features
    return next(found for found in features if found.name == name)


@pass_context
def label(context: Context, name: str) -> str:
    """What to call a column."""
    labels = (found.label for found in context["r"].data.features if found.name == name)
    given = next(labels, name)
    return heading(context, name) if given == name else notation.clipped(given)


@pass_context
def term(context: Context, name: str, start: bool = False) -> str:
    """A column within a sentence: its label without the unit, or else its name in quotes."""
    found = next((found for found in context["r"].data.features if found.name == name), None)
    if found is None or found.label == name:
        return f"“{heading(context, name) if start else _words(context, name)}”"
    words = _words(context, name)
    plain = words[1:].islower() and not start
    return words.lower() if plain else words


@pass_context
def heading(context: Context, name: str) -> str:
    """A column standing alone, beside values that carry its unit."""
    return upper_first(_words(context, name))


@pass_context
def value_of(context: Context, value: float | str | None, name: str) -> str:
    """One value of the named feature, with its unit."""
    text = notation.clipped(notation.feature_value(value, feature(context, name)))
    return text if isinstance(value, str) else _unbroken(context, text)


def error_rate(share: float) -> str:
    """A typical error, with the digits that show on which side of the verdict's limit it lies."""
    return notation.percent(share, near=USABLE_ERROR)


def plural(count: float, one: str, many: str | None = None) -> str:
    """1 row, 2 rows."""
    return f"{notation.fixed(count)} {one if count == 1 else many or one + 's'}"


def spelled(count: float) -> str:
    """A small count in letters."""
    names = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
    return names[int(count)] if count in range(len(names)) else notation.significant(count, 9)


def squeeze(text: str) -> str:
    """Put a sentence that the template spreads over lines back on one."""
    return type(text)(re.sub(r"[ \t\r\n]+", " ", text).strip())


def upper_first(text: str) -> str:
    """Start a sentence, leaving the other letters alone."""
    return type(text)(str(text)[:1].upper() + str(text)[1:])


def listing(words: Any, conjunction: str = "and", most: int = 6) -> str:
    """A, B and C. Parts that are already escaped are not escaped twice."""
    parts = list(words)
    if any(isinstance(part, Markup) for part in parts):
        return Markup(notation.listing(map(Markup.escape, parts), conjunction, most))
    return notation.listing(parts, conjunction, most)


FILTERS: dict[str, Callable[..., Any]] = {
    "money": money,
    "exact": exact,
    "price": price,
    "squared": squared,
    "feature": feature,
    "label": label,
    "term": term,
    "heading": heading,
    "value_of": value_of,
    "spelled": spelled,
    "plural": plural,
    "squeeze": squeeze,
    "upper_first": upper_first,
    "listing": listing,
    "percent": notation.percent,
    "error_rate": error_rate,
    "count": notation.fixed,
    "fixed": notation.fixed,
    "significant": notation.significant,
    "statistic": notation.statistic,
    "decimals": notation.decimals,
    "is_year": is_year,
    "directed": notation.directed,
    "distinct": notation.distinct,
    "as_words": notation.as_words,
    "age": notation.age,
    "explained": notation.explained,
    "unworded": unworded,
    "day": notation.day,
    "clipped": notation.clipped,
}
