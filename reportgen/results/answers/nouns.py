"""What to call the things that are priced."""

import re
from collections.abc import Iterable

from reportgen.results.overview import Overview
from reportgen.results.report import Results

# Words in a file's name that say what it lists.
_THINGS = "diamond car vehicle truck bike home house flat apartment listing laptop phone boat"
_NAMED = {noun: noun for noun in _THINGS.split()} | {"housing": "home", "airbnb": "listing"}
_NAMED |= {"computer": "computer", "rent": "rental", "rental": "rental"}
# For each noun, the starts of words in columns' names: those that settle it, and mere hints.
_CLUES = {
    "diamond": ("carat", "clarity cut"),
    "listing": ("accommodates", "host nights reviews"),
    "vehicle": (
        "mileage odometer gearbox horsepower kilometerstand kilométrage kilometraje "
        "przebieg пробег",
        "km kilomet fuel transmission engine make brand model power mpg cylinder getriebe "
        "kraftstoff carburant combustible marca marque marke",
    ),
    "home": (
        "bed bath bhk schlafzimmer wohnfl chambre dormitorio habitacion baño quarto banheiro "
        "slaapkamer sypial спал 卧室 户型 間取",
        "room area floor sqft sqm m2 m² garage garden lot built balcon basement elevator lift "
        "furnish living tenure parcel zimmer fläche wfl baujahr etage étage pièce surface superfic "
        "piso planta locali piano kamer pokoj pokoi piętro powierzchnia комнат площадь этаж "
        "面积 面積 楼层 房 층 면적",
    ),
}
_FEWEST_HINTS = 2


def nouns(r: Results | Overview) -> tuple[str, str]:
    """The singular and the plural: the study's own, else a guess."""
    item, items = r.presentation.item, r.presentation.items
    item = item or (not items and _guess(r)) or "item"
    if re.search("[^aeiou]y$", item):
        return item, items or item[:-1] + "ies"
    return item, items or item + ("es" if item.endswith(("s", "x", "ch", "sh")) else "s")


def _guess(r: Results | Overview) -> str | None:
    source = r.source if isinstance(r, Overview) else r.data.source
    words = (word.removesuffix("s") for word in _words([source.name]))
    named = next((_NAMED[word] for word in words if word in _NAMED), None)
    if named or isinstance(r, Overview):
        return named
    columns = _words([f.name for f in r.data.features] + [c.name for c in r.data.excluded])

    def found(stems: str) -> int:
        return sum(any(word.startswith(stem) for word in columns) for stem in stems.split())

    settled = next((noun for noun, (sure, _) in _CLUES.items() if found(sure)), None)
    placed = any(f.kind == "place" for f in r.data.features)
    hints, likeliest = max(
        (found(hints) + (placed and noun == "home"), noun) for noun, (_, hints) in _CLUES.items()
    )
    return settled or (likeliest if hints >= _FEWEST_HINTS else None)


def _words(names: Iterable[str]) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", " ".join(names)).lower())
