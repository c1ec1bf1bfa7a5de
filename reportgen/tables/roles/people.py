"""Columns that name people, and features that say who people are."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from reportgen.tables import headings, lexicon
from reportgen.tables.cells import Cells
from reportgen.tables.names import words
from reportgen.tables.roles.bearing import Bearing, explained
from reportgen.tables.values.columns import Column
from reportgen.tables.values.labelled import is_place

_GIVEN = frozenset(lexicon.merged(lexicon.GIVEN_NAMES).split() + lexicon.TITLES.split())
_THINGS = frozenset(lexicon.merged(lexicon.THINGS).split())
_PARTICLES = frozenset([*lexicon.PARTICLES.split(), *lexicon.TITLES.split(), *lexicon.AND.split()])
_LETTERED = re.compile(r"[^\W\d_][^\d_()\[\]:;|+%]{1,60}")
_AFTER_NAME = re.compile(r"(?s)( \(\D|[;|/]|,? (\w{1,5}[.:] ?)?\+?\d[\d -]{7}).*")
_FAMILY = "|".join(lexicon.merged(lexicon.FAMILY_NAMES).split())
# A district or a station may start like a family name, but ends in a word of its own.
_EASTERN_NAME = rf"({_FAMILY})\s?\w{{1,3}}(?<![区區市县縣镇鎮村町路街駅站园園苑동구시군역])"
# Fewer different labels than this are taken for people only if they have no word in common.
FEWEST_NAMES = 6


def names_people(cells: Cells, bearing: Bearing) -> bool:
    """Whether the labels are people's names, whatever the header."""
    sample = cells.sample()
    stated = sample.text.filter(~sample.missing).to_pylist()
    # A name may be followed by a firm in brackets, a telephone number or a second name.
    lettered = list(filter(_LETTERED.fullmatch, (_AFTER_NAME.sub("", text) for text in stated)))
    if len(lettered) <= len(stated) / 2:
        return False
    # Indian and Thai vowel signs are no letters to `words`, which would break a name at each.
    names = [
        found
        for text in lettered
        if (found := (text if "\u0900" <= text < "\u1100" else words(text.lower())).split())
    ]
    plain = [name for name in names if _THINGS.isdisjoint(name) and len(name) <= 6]
    given = sum(not _GIVEN.isdisjoint((*name[:2], name[-1])) for name in plain)
    placed = is_place(cells.name) or headings.MODEL.within(cells.name)
    if given >= max(2, (0.6 if placed else 0.3) * len(names)):
        return True
    eastern = [text for text in lettered if text >= "\u3040" and re.fullmatch(_EASTERN_NAME, text)]
    # Unlike names, labels such as 정남향 and 高楼层 end alike.
    endings = Counter(text[-1] for text in eastern)
    if len(eastern) >= max(3, 0.5 * len(names), 2 * max(endings.values(), default=0)):
        return True
    # A register of owners has firms among its people.
    if placed or len(plain) < 0.6 * len(names) or headings.NOT_PLACE.within(cells.name):
        return False
    full = sum(map(_is_full_name, lettered)) >= 0.8 * len(names)
    if headings.PERSON.within(cells.name):
        return bool(full or len(names) >= FEWEST_NAMES)
    # Typed in lower case, or as user names, people show only by mixing and by setting no price.
    if not full and len(names) >= 2 * FEWEST_NAMES and _mix_freely(plain):
        spelled = all(len(word) > 2 for name in plain for word in name)
        return spelled and not bears_on_price(cells, bearing)
    apart = len({word for name in plain for word in name if len(word) > 2}) >= 2 * len(names) >= 8
    if not full or (len(names) < FEWEST_NAMES and not apart):
        return False
    return _mix_freely(plain) or not bears_on_price(cells, bearing)


def _is_full_name(text: str) -> bool:
    """Two to five words, each with a capital if its script has any."""
    parts = [part for part in text.split() if part not in _PARTICLES]
    capitals = all(part[0].isalpha() and part[0] == part[0].title() for part in parts)
    return 2 <= len(parts) <= 5 and capitals and max(map(len, parts)) > 1


def _mix_freely(names: Sequence[Sequence[str]]) -> bool:
    """Whether first words go with several last ones and the reverse, unlike makes and models."""
    pairs = [tuple(name) for name in names if len(name) == 2]
    firsts, lasts = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    crossed = sum(firsts[first] > 1 and lasts[last] > 1 for first, last in pairs)
    return crossed >= 0.6 * len(names)


def bears_on_price(cells: Cells, bearing: Bearing) -> bool:
    """Districts and models do, by their whole label or its first word. People hardly do."""
    sample = cells.take(bearing.rows)
    leading = pd.factorize(np.asarray(pc.replace_substring_regex(sample.text, " .*", "")))[0]
    if len(sample.distinct) > sample.counts.sum() / 3:
        # The few rows of one owner are often one home. Only first words that many share tell.
        common = np.bincount(leading, sample.counts)[leading] >= 10
        return explained(sample.spread(np.where(common, leading, -1), -1), bearing.logs) > 0.1
    return explained(sample.codes, bearing.logs) > 0.02


def find_sensitive(features: Sequence[Column], labels: Mapping[str, str]) -> list[str]:
    """The features that speak of people's traits, by their name, their label or their values."""
    names = {words(column.name) for column in features}
    return [
        column.name
        for column in features
        if any(_names_a_trait(text) for text in (column.name, labels.get(column.name, "")))
        or _holds_traits(column)
        # The widely copied Boston table names its race-derived column "B" or "black".
        or ("lstat" in names and words(column.name) in ("b", "black"))
    ]


def _names_a_trait(name: str) -> bool:
    name = re.sub(r"\d+", " ", name)
    # A bare "age" is the building's or the car's.
    aged = headings.AGE.within(name) and headings.PERSON.within(name)
    return aged or headings.SENSITIVE.within(name)


def _holds_traits(column: Column) -> bool:
    if not 1 < len(column.labels) <= 12:
        return False
    labels = [str(label).lower() for label in column.labels]
    told = sum(map(headings.TRAIT_VALUES.covers, labels))
    return told >= max(2, len(labels) / 2) or set(labels) == {"m", "f"}
