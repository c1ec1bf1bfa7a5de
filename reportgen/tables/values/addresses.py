"""Street addresses: telling them by their cells, and taking the town out of them."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.spelling import label_key
from reportgen.tables import headings, lexicon
from reportgen.tables.cells import Cells, by_row, encode, from_text, matches
from reportgen.tables.values.vocabulary import UNIT_SPELLINGS

_AFTER, _BEFORE, _JOINED = (
    "|".join(lexicon.merged(words).split())
    for words in (lexicon.STREET_AFTER, lexicon.STREET_BEFORE, lexicon.STREET_ENDINGS)
)
# Arrow compiles a pattern for every call, which takes far longer with Unicode's own classes.
LETTER, CAPITAL = r"[^\x00-@\[-`{-\xbf]", "[A-ZÀ-ÞА-Я]"
_HAN, _HANGUL = "[㐀-鿿]", "[가-힣]"
_HOUSE = r"\d{1,5}[a-z]?(?:[-/]\d+[a-z]?)?"
_NAME = r"(?:[^\s\d,]+ |\d+(?:st|nd|rd|th) )"
_ADDRESS = (
    rf"(?i)\b{_HOUSE},? {_NAME}{{1,4}}(?:{_AFTER})\.?(?:$|[,;]| (?:[nsew]{{1,2}}\b|apt|unit|#))"
    rf"|^{_HOUSE},? (?:{_NAME}{{1,3}}(?:street|road|avenue|lane)|(?:bis )?(?:{_BEFORE})\.?) "
    rf"|{LETTER}(?: ?(?:{_JOINED})| (?:{_AFTER}))\.?,? (?:no:? ?)?{_HOUSE}(?:$|[,. ])"
    rf"|(?:^|[,:] )(?:{_BEFORE})(?:\. ?| )(?:[^\s\d,]+,? ){{1,5}}(?:n[oº°r]?\.? ?|д\. ?)?\d"
    r"|^(?:calle|carrera|lane) \d+\w? ?(?:#|no|off)"
    rf"|{_HAN}[\d０-９]+(?:[号號]$|[号號][^线線]|丁目|番地|-\d+-\d)|[로길] ?\d+(?:$|[-, ])"
)
_STREET = rf"(?i)(?:\S (?:{_AFTER})|{_JOINED})\.?(?: [nsew]{{1,2}})?$|^(?:{_BEFORE})[. ]"
_NUMBERED = rf"^\d[\w-]*,? +{LETTER}|{LETTER}[.,]? +\d+\w?(/\d+\w?)?(,|$)"
# A few words and then a whole number, or the number and then a name.
_HOUSE_NUMBER = re.compile(
    r"(?P<before>(?:[^\s\d]+ ){0,6}?)(?P<number>\d{1,5})[a-zA-Zа-я]?(?:[-/]\d+\w?)*"
    r"(?:$|,? (?P<after>[^\s\d]*(?: [^\s\d]+)?)|,(?!\d))"
)
# The same within a sentence, where a wrong match costs a few words.
IN_PROSE = (
    rf"\b{_HOUSE},? (?:{CAPITAL}[^\s\d]* ){{1,3}}(?i:{_AFTER})\b"
    rf"|{LETTER}+(?:{_JOINED})\.? {_HOUSE}\b"
    rf"|\b(?i:{_BEFORE})\.? (?:[a-z]{{2,5}} )?(?:{CAPITAL}{LETTER}+,? ){{1,3}}\d{{1,3}}\b"
    rf"|\b{_HOUSE},? (?:rue|avenue|boulevard) (?:[a-z]{{1,3}} ){{0,2}}{LETTER}+"
)
SEPARATOR = r"[\n;|，،]+| [-–/>›»] "
_POSTCODE = r"\b(?:[A-Z]{1,2}\d[A-Z\d]?(?: ?\d[A-Z]\w)?|\d{4} ?[A-Z]{2}|\d[\d -]{2,}\d)\b"
_PREFIX = r"(?i)^(?:(?:city|town|borough|municipality) of|г\.|город) ?"
# These scripts write an address from the largest unit down, without commas.
_EAST_ASIAN = (
    rf"^[〒\d -]*(?P<town>{_HAN}\D{{0,10}}?[区區]|{_HAN}\D{{0,8}}?[市县縣鎮镇町村郡]"
    rf"|(?:{_HANGUL}+ ){{0,2}}{_HANGUL}+[시군구] )"
)
# Where the town may be: so many parts before the end, or at the start.
PARTS, FIRST = (4, 3, 2, 1), -1
# A part is a town if this share of the rows have one that several other rows have too.
SHARED = 0.7


def is_address(cells: Cells, *, surely: bool = False) -> bool:
    """Whether many cells are a street and a house number, `surely` if a known word says so."""
    sample = cells.sample()
    stated = sample.stated
    if len(cells.distinct) < 4 or sample.share(sample.matching(r"[\d０-９]")) <= 0.3 * stated:
        return False
    if (
        headings.ADDRESS.within(cells.name)
        and sample.share(sample.matching(_NUMBERED)) > stated / 2
    ):
        return True
    found = sample.matching(_ADDRESS) & ~sample.matching(r"(?i)wheel|\b(bed|room)")
    return sample.share(found) > 0.3 * stated or (not surely and _has_house_numbers(sample))


def _has_house_numbers(cells: Cells) -> bool:
    """Whether the cells are many names, each with any of many small numbers, in any language."""
    if headings.MODEL.within(cells.name) or headings.SIZE.within(cells.name):
        return False
    texts = [" ".join(text.split()) for text in cells.text.filter(~cells.missing).to_pylist()]
    found = [m for text in texts if len(text) < 120 and (m := _HOUSE_NUMBER.match(text))]
    named = [(int(m["number"]), name) for m in found if (name := _street_beside(m))]
    if len(named) <= 0.65 * len(texts) or len({name for _, name in named}) < 5:
        return False
    numbers = np.array([number for number, _ in named])
    different, leading = (
        len(np.unique(numbers)),
        sum(not m["before"] for m in found) > len(found) / 2,
    )
    # Postcodes before a town are all as long, and "Peugeot 308" is far up a street.
    marked = sum(bool(re.search(r"[^\W\d]\.", m.string)) for m in found) > len(found) / 2
    high = np.median(numbers) >= 100 and different < 60
    if numbers.min() >= 1000 or (high and not (leading or marked)):
        return False
    # Under the name of a place, "Dwarka Sector 12" is one.
    placed = headings.AREA_NAME.within(cells.name) or headings.LOCATION.covers(cells.name)
    if placed and len({name.split()[-1] for _, name in named}) < 5:
        return False
    # Models, sizes and years keep to a few numbers, or to a few last digits.
    varied = different >= max(12, min(20, 0.7 * len(named)))
    even = np.bincount(numbers % 10).max() < 0.3 * len(numbers)
    return bool(varied and even and ((numbers > 1900) & (numbers < 2100)).mean() < 0.5)


def _street_beside(found: re.Match[str]) -> str | None:
    """The words beside a number, unless they are its unit or the number is too long for a house."""
    before, after = found["before"], found["after"] or ""
    word = after.partition(" ")[0]
    if re.sub(r"\W", "", word).casefold().replace("2", "²") in UNIT_SPELLINGS:
        return None
    # "No. 7 Elm" has its name after the number too.
    if len(before) > 4:
        # "Flat with 75 sq" goes on in lower case. After a house number only an abbreviation does.
        runs_on = word.islower() and not word.endswith(".") and "," not in found[0]
        named = len(found["number"]) < 4 and not runs_on
        return before if named and not (before.isascii() and before.islower()) else None
    return after if len(after) > 3 and word[:1].title() == word[:1] else None


def is_street(cells: Cells) -> bool:
    """Whether most cells are the name of a street, without a number."""
    sample = cells.sample()
    return sample.share(sample.matching(_STREET)) > 0.6


def find_town(cells: Cells) -> int:
    """The part of these addresses that names the finest area which many share, or 0."""
    sample, best, most = cells.sample(), 0, (False, 1)
    for part in (*PARTS, FIRST):
        if (towns(sample, part).codes >= 0).sum() < SHARED * sample.counts.sum():
            continue
        found = towns(cells, part)
        shared = found.counts[found.counts >= 4]
        # "Ward 3" means something else in each town, so a part with a number comes second.
        merit = found.share(found.matching(r"\d")) < 0.5, len(shared)
        if len(shared) > 1 and shared.sum() >= SHARED * cells.counts.sum() and merit > most:
            best, most = part, merit
    return best


def towns(cells: Cells, part: int, known: Sequence[str] = ()) -> Cells:
    """That part of each address. A client's may have a `known` town anywhere, or nothing else."""
    text = _with_commas(cells.text)
    found = _first(text) if part == FIRST else _from_end(text, part)
    if known:
        keys = set(map(label_key, known))
        pieces = pc.split_pattern(text, ",")
        cleaned = _cleaned(pieces.flatten()).to_pylist()
        chosen, ends = found.to_pylist(), pieces.offsets.to_pylist()
        for index, town in enumerate(chosen):
            own = [piece for piece in cleaned[ends[index] : ends[index + 1]] if piece]
            if not town or label_key(town) not in keys:
                alone = own[0] if own and ends[index + 1] - ends[index] == 1 else None
                town = town or (alone if alone and not re.search(r"\d", alone) else None)
                chosen[index] = next((p for p in own if label_key(p) in keys), town)
        found = pa.array(chosen, pa.large_string())
    named = from_text(cells.name, found)
    return Cells(cells.name, cells.spread(named.codes, -1), named.distinct)


def _with_commas(text: pa.Array) -> pa.Array:
    if matches(text, SEPARATOR).any():
        text = pc.replace_substring_regex(text, SEPARATOR, ",")
    if not (parted := matches(text, ",")).all():
        apart = pc.replace_substring_regex(
            text,
            rf"(?i)(\d.* (?:{_AFTER})\.?|\D \d+\w?) ((?:\d{{4,5}} )?{LETTER}{{3}}\D*$)",
            r"\1,\2",
        )
        text = pc.if_else(parted | matches(text, rf"(?i) ({_AFTER})\.?$"), text, apart)
    # A house number between commas belongs to its street.
    return pc.replace_substring_regex(text, r"^(\d{1,4}\w?),", r"\1")


def _from_end(text: pa.Array, part: int) -> pa.Array:
    """The part at this distance from the end, unless it comes before or with the street."""
    pieces = pc.split_pattern(text, ",")
    codes, distinct = encode(pieces.flatten())
    offsets = np.asarray(pieces.offsets)
    wanted = offsets[1:] - part
    used, codes = np.unique(np.where(wanted > offsets[:-1], codes[wanted.clip(0)], -1), False, True)
    found = _cleaned(by_row(distinct, used)).take(codes)
    later = rf"(?i)(,[^,]*\b({_AFTER})\.? *|, *\d{{1,3}}\w? *)(,[^,]*){{0,{max(0, part - 2)}}}$"
    return pc.if_else(matches(text, later), None, found) if part > 1 else found


def _first(text: pa.Array) -> pa.Array:
    eastern = pc.struct_field(pc.extract_regex(text, _EAST_ASIAN), "town")
    slavic = pc.extract_regex(text, r"^[\d, ]*(?P<town>(?:г\. ?)?[Ѐ-ӿ-]+),")
    return _cleaned(pc.coalesce(eastern, pc.struct_field(slavic, "town")))


def _cleaned(parts: pa.Array) -> pa.Array:
    """Parts without their postcodes, and null for those that are a street."""
    text = pc.replace_substring_regex(parts, _POSTCODE, "")
    text = pc.replace_substring_regex(pc.utf8_trim(text, " -()"), _PREFIX, "")
    street = matches(text, _STREET) | matches(text, _ADDRESS) | ~matches(text, f"^{LETTER}")
    # "No. 12" is a house or a flat.
    street |= matches(parts, rf"^ *{LETTER}{{1,4}}\. ?\d")
    return pc.if_else(street, None, text)
