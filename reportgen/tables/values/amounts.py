"""A feature's numbers, all brought to one unit."""

from collections import Counter

import numpy as np
from msgspec import Struct

from reportgen.tables.cells import Floats, Mask
from reportgen.tables.values.affixes import (
    Affix,
    conversion,
    read_affix,
    unit_in_name,
)
from reportgen.tables.values.numerals import Mark, Numerals
from reportgen.tables.values.vocabulary import SHARED_SIGNS, UNITS

# Trees work in float32, and sums of values up to this size still fit in one.
MAX_MAGNITUDE = 1e30
FEW_SPELLINGS = 30


class Measure(Struct, frozen=True):
    """What a column's numbers are in, and where most of them lie."""

    affix: Affix
    money: bool
    low: float = -np.inf
    high: float = np.inf
    # The unit that the column's name gives to cells that carry none.
    implied: str | None = None

    @property
    def unit(self) -> str | None:
        """The currency or unit to show beside the numbers."""
        return self.affix.currency or self.affix.unit


def feature_mark(numerals: Numerals, *, told: Mark | None, of_file: Mark | None) -> Mark:
    """A feature's decimal mark: by its cells, the study, the other columns, then its looks."""
    if mark := numerals.proven_mark or told:
        return mark
    if not numerals.doubtful.any():
        return of_file or "."
    with_unit = any(before or after for before, after in numerals.affixes if before != "-")
    if numerals.look_like_thousands and (with_unit or of_file is None):
        return numerals.grouping_mark
    return of_file or "."


def usual_range(values: Floats) -> tuple[float, float]:
    """Bounds that a number in the same unit is unlikely to pass."""
    # Some thousands of values fix these as well as millions do.
    values = values[:: len(values) // 10_000 + 1]
    low, high = np.quantile(values, [0.01, 0.99], method="nearest").tolist()
    return low - abs(low) / 2, high + abs(high)


def find_measure(numerals: Numerals, mark: Mark, *, money: bool) -> Measure | None:
    """The unit that most of the cells are in."""
    numbers = numerals.values(mark)
    affixes = [read_affix(*pair, money=money) for pair in numerals.affixes]
    rows = np.bincount(
        numerals.affix_of, numerals.cells.counts * np.isfinite(numbers), len(affixes)
    )
    votes: Counter[Affix] = Counter()
    # With nothing but "1 (flat)" and "2 (house)", or "under 50" and "over 50", these are labels.
    few = len(numbers) <= FEW_SPELLINGS
    for affix, count in zip(affixes, rows.tolist(), strict=True):
        if count and np.isfinite(affix.factor) and not (few and affix.hedge):
            votes[_terms(affix)] += int(count)
    if not votes:
        return None
    main = votes.most_common(1)[0][0]
    factors = np.array([a.factor if _terms(a) == main else np.nan for a in affixes])
    with np.errstate(over="ignore"):
        values = numbers * factors[numerals.affix_of]
    values = values[np.isfinite(values)]
    implied = None if main.unit or money else unit_in_name(numerals.cells.name)
    return Measure(main, money, *usual_range(values), implied) if len(values) else None


def read_amounts(numerals: Numerals, mark: Mark, measure: Measure) -> Floats:
    """Each distinct cell in the measure's unit, or NaN where it cannot be brought to it."""
    affixes = [read_affix(*pair, money=measure.money) for pair in numerals.affixes]
    factors, unsure = zip(*(_factor(affix, measure) for affix in affixes), strict=True)
    with np.errstate(over="ignore"):
        values: Floats = numerals.values(mark) * np.array(factors)[numerals.affix_of]
    wrong: Mask = np.abs(values) > MAX_MAGNITUDE
    if any(unsure):
        outside = (values < measure.low) | (values > measure.high)
        wrong |= np.array(unsure)[numerals.affix_of] & outside & (values != 0)
    values[wrong] = np.nan
    return values


def same_currency(one: str | None, other: str | None) -> bool:
    """Whether the two may name one currency, as "$" and "USD" may."""
    signs = SHARED_SIGNS.get(one or "", ()), SHARED_SIGNS.get(other or "", ())
    return one == other or other in signs[0] or one in signs[1]


def _terms(affix: Affix) -> Affix:
    remark = None if affix.hedge == "note" else affix.remark
    return Affix(currency=affix.currency, unit=affix.unit, remark=remark)


def _factor(affix: Affix, measure: Measure) -> tuple[float, bool]:
    """The multiplier into the main unit, and whether only the value's size can vouch for it."""
    main = measure.affix
    if affix.currency and main.currency and not same_currency(affix.currency, main.currency):
        return np.nan, False
    vouched = affix.currency or main.currency or (measure.money and affix.hedge)
    if affix.remark and affix.remark != main.remark and not vouched:
        return np.nan, False
    factor = affix.factor * (1000 if affix.mil else 1)
    for unit in (main.unit, measure.implied or main.unit):
        if (scale := conversion(affix.unit, unit)) is not None:
            return factor * scale, affix.hedge == "note"
    # A unit typed beside a few bare numbers, or left off a few, is most likely the column's own.
    plausible = affix.unit is None or (
        not (main.unit or measure.implied) and (affix.unit in UNITS or affix.unit == "%")
    )
    return (factor, affix.hedge != "open") if plausible else (np.nan, False)
