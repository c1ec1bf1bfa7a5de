"""The digits in a column's cells, read with either decimal mark, and which mark they prove."""

import re
import unicodedata
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from reportgen.tables.cells import Cells, Floats, Indices, Mask, encode, matches
from reportgen.tables.characters import FRACTIONS, plain_text
from reportgen.tables.values.affixes import read_affix, scale_of

type Mark = Literal[".", ","]

_PARTS = r"(?s)^(?P<before>\D*)(?P<digits>\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d{1,3}\b)?)(?P<after>.*)$"
_SIMPLE = r"^[$€£]?\d[\d.,]*\D*$"
_YEARS_AND_MONTHS = r"^(\d{1,3}) years? (\d\d?) months?$"
_PART = "[億亿억万萬만]|[Cc]r(?:ores?)?|[Ll]a(?:kh|c)s?|[Tt]housand|tỷ|triệu"
_TWO_PARTS = rf"\b(\d{{1,4}}) ?({_PART}) ?(\d,\d{{3}}|\d{{1,4}}) ?({_PART})?"
_DAYS_AND_TIME = r"^(\d+) days?,? (\d\d?):(\d\d):(\d\d)(\.\d+)?$"
# The second figure of "110 kW (150 PS)" or "2012 [1]" is no part of the first, but "(m2)" is.
_FIGURES_ASIDE = r"[(\[【](?:[^()\[\]【】]*[^()\[\]【】\pL^])?\d[^()\[\]【】]*[)\]】]"
_JOINT = "\x1f"
# Fewer cells than this share of the doubtful ones are typing slips, and prove nothing.
MIN_PROOF = 0.05
# Where cells prove both marks, one must have this share to speak for the doubtful cells.
MAJORITY = 0.9


class Numerals(Struct, frozen=True, dict=True):
    """For each distinct cell, its number under each mark, or NaN, and the text around it."""

    cells: Cells
    with_point: Floats
    with_comma: Floats
    # Each cell's position in `affixes`, the pairs of text before and after the digits.
    affix_of: Indices
    affixes: list[tuple[str, str]]

    @property
    def bare(self) -> Mask:
        """The cells with no text before or after the digits."""
        return np.array([pair == ("", "") for pair in self.affixes])[self.affix_of]

    @property
    def dotted(self) -> Mask:
        """The cells such as "250.000", which are thousands if the decimal mark is a comma."""
        return np.abs(self.with_point) < np.abs(self.with_comma)

    @property
    def doubtful(self) -> Mask:
        """The cells that are two different numbers under the two marks."""
        return self.dotted | (np.abs(self.with_point) > np.abs(self.with_comma))

    @property
    def grouping_mark(self) -> Mark:
        """The decimal mark under which most doubtful cells count thousands."""
        return "," if 2 * self.cells.share(self.dotted) > self.cells.share(self.doubtful) else "."

    @property
    def look_like_thousands(self) -> bool:
        """Whether most doubtful cells end in "00", as round sums do and measurements do not."""
        with np.errstate(invalid="ignore"):
            round_sums = np.fmax(np.abs(self.with_point), np.abs(self.with_comma)) % 100 == 0
        return 2 * self.cells.share(self.doubtful & round_sums) > self.cells.share(self.doubtful)

    @cached_property
    def proven_mark(self) -> Mark | None:
        """The decimal mark that the column's own cells prove."""
        cells = self.cells
        if self.with_point is self.with_comma:
            return "." if cells.pointed else None
        proof, doubt = self._one_way, cells.share(self.doubtful)
        if doubt:
            proof = self._without_slips(proof, doubt)
        if proof.any():
            for_point = cells.share(proof & np.isfinite(self.with_point)) / cells.share(proof)
            return "." if for_point >= MAJORITY else "," if 1 - for_point >= MAJORITY else None
        return self.grouping_mark if doubt and self._runs_into_other_sizes(doubt) else None

    @property
    def marked_rows(self) -> int:
        """How many rows have a point or a comma in their number."""
        return int(self.cells.counts[self._one_way | self.doubtful | self.cells.pointed].sum())

    @property
    def _one_way(self) -> Mask:
        return np.isfinite(self.with_point) ^ np.isfinite(self.with_comma)

    def _without_slips(self, proof: Mask, doubt: float) -> Mask:
        """The cells that only one mark can read, unless they are odd ones out."""
        cells = self.cells
        last_digits = self.values(self.grouping_mark)[self.doubtful] % 10
        padded = cells.counts[self.doubtful][last_digits == 0].sum() / cells.counts.sum()
        against = proof & np.isnan(
            self.with_point if self.grouping_mark == "." else self.with_comma
        )
        # What writes 1.2 as "1.2" does not write 2.5 as "2.500", so the fewer of them are slips.
        short = against & cells.matching(r"\d[.,]\d\d?(\D|$)")
        if padded > cells.share(short):
            proof = proof & ~short
        elif not padded and against.any() and len(np.unique(last_digits)) > 5:
            return proof
        return proof & (cells.share(proof) >= MIN_PROOF * doubt)

    def _runs_into_other_sizes(self, doubt: float) -> bool:
        """Whether "1.250.000", "1.250,50" or a plain "950" shows that the rest are thousands."""
        grouped = self.with_point if self.grouping_mark == "." else self.with_comma
        other = self.with_comma if self.grouping_mark == "." else self.with_point
        with np.errstate(invalid="ignore"):
            padded = self.doubtful & (grouped % 10 == 0)
        # Nothing that writes 950 without decimals would write 1.2 as 1.200.
        plain = (grouped == other) & (grouped >= 100) & (grouped < 1000)
        # "950K" beside "1.200M" proves nothing.
        plain &= np.isin(self.affix_of, self.affix_of[padded])
        larger = np.isnan(other) & (grouped >= 1000) & self.cells.matching(r"\d[.,]\d{3}[.,]\d")
        if self.look_like_thousands:
            return bool(plain.any() or larger.any())
        near = grouped <= 10 * grouped[self.doubtful].max()
        several = plain.sum() > 2 or self.cells.share(plain) >= MIN_PROOF * doubt
        return bool(several or (larger & near).any())

    def values(self, mark: Mark) -> Floats:
        """Each cell's number. A cell that only one mark can read is read with that one."""
        if self.with_point is self.with_comma:
            return self.with_point
        first, second = self.with_point, self.with_comma
        if mark == ",":
            first, second = second, first
        values = np.where(np.isnan(first), second, first)
        if (thousands := np.abs(first) > np.abs(second)).any():
            # Among "850 TL" and "2.500 TL", "1.2 TL" may well have lost its zeros.
            alike = np.isin(self.affix_of, np.unique(self.affix_of[thousands]))
            least = np.abs(first[alike & (np.abs(first) > 0)]).min()
            values[alike & np.isnan(first) & (np.abs(second) < least / 10)] = np.nan
        return values


def read_numerals(cells: Cells) -> Numerals:
    """Split every distinct cell into its number and the text around it."""
    bare: Indices = np.zeros(len(cells.distinct), np.int32)
    if cells.stored is not None and cells.all_numbers:
        return Numerals(cells, cells.stored, cells.stored, bare, [("", "")])
    if cells.plain and cells.stored is None:
        numbers = np.asarray(cells.text.cast(pa.float64()))
        numbers = grouped = np.where(np.isfinite(numbers), numbers, np.nan)
        if (dotted := np.asarray(pc.match_substring(cells.text, "."))).any():
            thousands = cells.matching(r"^-?[1-9]\d{0,2}\.\d{3}$")
            grouped = np.where(dotted, np.nan, numbers)
            grouped[thousands] = (numbers[thousands] * 1000).round()
        return Numerals(cells, numbers, grouped, bare, [("", "")])
    digits, affix_of, affixes = cells.text, bare, [("", "")]
    if not matches(digits, r"^-?[0-9]([0-9.,]*[0-9])?$").all():
        digits, affix_of, affixes = _split(cells.text)
    with_point, with_comma = _read(digits, "."), _read(digits, ",")
    if any(halves := [re.match(rf" ?([{FRACTIONS}])", after) for _, after in affixes]):
        extra = np.array([unicodedata.numeric(half[1]) if half else 0 for half in halves])[affix_of]
        with_point, with_comma = with_point + extra, with_comma + extra
        affixes = [(before, re.sub(rf"^ ?[{FRACTIONS}]", "", after)) for before, after in affixes]
    if cells.stored is not None:
        stored = np.isfinite(cells.stored)
        with_point = np.where(stored, cells.stored, with_point)
        with_comma = np.where(stored, cells.stored, with_comma)
        # A stored number has its minus already, and keeps only the sign that follows it.
        used, places = np.unique(affix_of[stored], return_inverse=True)
        affix_of = affix_of.copy()
        affix_of[stored] = len(affixes) + places
        affixes = [*affixes, *(("", affixes[index][1]) for index in used)]
    return Numerals(cells, with_point, with_comma, affix_of, affixes)


def _split(text: pa.Array) -> tuple[pa.Array, Indices, list[tuple[str, str]]]:
    text = plain_text(text)
    if not matches(text, _SIMPLE).all():
        text = _rewritten(text)
    parts = pc.extract_regex(text, _PARTS)
    before, digits, after = (part.fill_null("") for part in parts.flatten())
    if matches(after, r"\d").any():
        after = pc.replace_substring_regex(after, rf"\s*{_FIGURES_ASIDE}", "")
    joint = pa.scalar(_JOINT, text.type)
    affix_of, pairs = encode(pc.binary_join_element_wise(before, after, joint))
    return digits, affix_of, [pair.partition(_JOINT)[::2] for pair in pairs.to_pylist()]


def _rewritten(text: pa.Array) -> pa.Array:
    """The cells with each number as one run of digits."""
    for pattern, joined in (
        (_TWO_PARTS, _in_full),
        (_YEARS_AND_MONTHS, _in_months),
        (_DAYS_AND_TIME, _in_days),
    ):
        if matches(text, pattern).any():
            text = pa.array([re.sub(pattern, joined, cell) for cell in text.to_pylist()], text.type)
    # Spreadsheets keep a number as text with ="12" or '12, and some leave out the 0 of 0.5.
    text = pc.replace_substring_regex(text, r'^="(.*)"$|^\x27(.*)$', r"\1\2")
    text = pc.replace_substring_regex(text, r"^([-+$€£( ]*)([.,]\d)", r"\10\2")
    # The accounting format shows zero as a dash.
    text = pc.replace_substring_regex(text, r"^([$€£]) *-$", r"\10")
    text = pc.replace_substring_regex(text, r"^- *([$€£])$", r"0 \1")
    text = pc.replace_substring_regex(text, rf"^([{FRACTIONS}])", r"0\1")
    # Footnote marks, as in "1200 2)" and "1200※1".
    return pc.replace_substring_regex(text, r"^([^(]*\d[^(]*) \d\)$|[※†]\d$", r"\1")


def _in_full(found: re.Match[str]) -> str:
    """Add up a sum in two parts, such as 1億2000万 or "1 Crore 20 Lakh"."""
    large, rest = scale_of(found[2]), found[3].replace(",", "")
    # Korean leaves the 만 off after 억.
    small = scale_of(found[4]) if found[4] else 1e4 if found[2] == "억" else 1
    # "8万5" is 85,000 in speech, and not worth a guess.
    if (not found[4] and (len(rest) < 3 or found[2].isascii())) or int(rest) * small >= large:
        return found[0]
    return f"{int(found[1]) * large + int(rest) * small:.0f} "


def _in_months(found: re.Match[str]) -> str:
    return f"{12 * int(found[1]) + int(found[2])} months"


def _in_days(found: re.Match[str]) -> str:
    days, hours, minutes, seconds = map(int, found.groups()[:4])
    return f"{days + (hours + (minutes + seconds / 60) / 60) / 24:.6f} days"


def _read(digits: pa.Array, mark: Mark) -> Floats:
    other = "," if mark == "." else r"\."
    # Groups of three, or the Indian lakhs and crores.
    groups = "|".join(rf"[1-9]\d{{0,2}}({gap}\d{{3}})+" for gap in (other, " ", "'"))
    whole = rf"\d+|{groups}" + (r"|[1-9]\d?(,\d\d)+,\d{3}" if mark == "." else "")
    # Scientific notation has no thousands marks, so 1.075e+06 is never in doubt.
    fraction = rf"(\{mark}\d+)?"
    valid = pc.match_substring_regex(
        digits, rf"^-?(({whole}){fraction}|\d+{fraction}[eE][-+]?\d+)$"
    )
    text = pc.if_else(valid, digits, None)
    for gap in (other[-1], " ", "'"):
        text = pc.replace_substring(text, gap, "")
    numbers = np.asarray(pc.replace_substring(text, ",", ".").cast(pa.float64()), dtype=np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def may_hold_numbers(cells: Cells) -> bool:
    """A quick look at a sample, to spare prose and addresses the full parse."""
    if cells.plain:
        return True
    sample = cells.sample()
    if sample is cells:
        return bool(cells.with_digits.any())
    numerals = read_numerals(sample)
    # A letter straight before the digits makes a code, unless it is a currency's.
    codes = [
        b[-1:].isalpha() and np.isnan(read_affix(b, a, money=True).factor)
        for b, a in numerals.affixes
    ]
    readable = np.isfinite(numerals.values(".")) & ~np.array(codes)[numerals.affix_of]
    return bool(readable.any()) and len(numerals.affixes) <= max(20, readable.sum() / 4)
