"""What to call the things that are priced."""

import re
from collections.abc import Iterable

from reportgen.results.overview import Overview
from reportgen.results.report import Results

# Words in a file's name that say what it lists, and words in a column's name that give it away.
_THINGS = (
    "diamond car vehicle truck bike home house flat apartment rental listing laptop phone boat"
)
_NAMED = {noun: noun for noun in _THINGS.split()}
_NAMED |= {"housing": "home", "rent": "rental", "airbnb": "listing", "computer": "computer"}
_TELLING = dict.fromkeys(("bedroom", "bathroom", "bath"), "property") | dict.fromkeys(
    ("mileage", "odometer"), "vehicle"
)


def nouns(r: Results | Overview) -> tuple[str, str]:
    """The singular and the plural: the study's own, else a guess."""
    item, items = r.presentation.item, r.presentation.items
    item = item or (not items and _guess(r)) or "item"
    if re.search("[^aeiou]y$", item):
        return item, items or item[:-1] + "ies"
    return item, items or item + ("es" if item.endswith(("s", "x", "ch", "sh")) else "s")


def _guess(r: Results | Overview) -> str | None:
    if isinstance(r, Overview):
        return _meaning([r.source.name], _NAMED)
    columns = (feature.name for feature in r.data.features)
    return _meaning([r.data.source.name], _NAMED) or _meaning(columns, _TELLING)


def _meaning(names: Iterable[str], meanings: dict[str, str]) -> str | None:
    words = (word.removesuffix("s") for word in re.split(r"[-_. ]", " ".join(names).lower()))
    return next((meanings[word] for word in words if word in meanings), None)
