"""Give a column its type: number, flag, date, category or place."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.results.data import Kind
from reportgen.tables import headings
from reportgen.tables.cells import MISSING, Cells, Floats, Indices, Mask
from reportgen.tables.values.amounts import Measure, feature_mark, find_measure, read_amounts
from reportgen.tables.values.categories import holds_answers, read_answers, read_labels
from reportgen.tables.values.conventions import Conventions
from reportgen.tables.values.dates import MIN_DATES, Order, dates_from_numbers
from reportgen.tables.values.numerals import Mark, Numerals
from reportgen.tables.values.postcodes import digits_to_cut

# Up to this many distinct values, a column loses nothing by being a category.
FEW_VALUES = 30
_STREET_ADDRESS = (
    r"(?i)^\d+\w?,? .*\b(st|street|ave?|avenue|rd|road|ln|lane|dr|drive|blvd|way|ct|close|rue)\b"
    r"|(stra(ß|ss)e|str\.|weg|gasse|straat|laan|gatan|vej) \d+"
)
_NUMBERED = r"^\d[\w-]*,? +\pL|\pL[.,]? +\d+\w?(,|$)"


@dataclass(frozen=True)
class Column:
    """A typed column, and how its cells were written, so that clients are read alike."""

    name: str
    kind: Kind
    codes: Indices
    # By code: the number, or the position in `labels`. The last entry is for empty cells.
    lookup: Floats | Indices
    labels: NDArray[np.object_] = field(default_factory=lambda: np.empty(0, object))
    measure: Measure | None = None
    mark: Mark | None = None
    order: Order | None = None
    # The words that stood where a number or a date was missing.
    gap_words: frozenset[str] = frozenset()
    # By code: whether the cell says that nothing is known, unlike "Penthouse" among floors.
    blank: Mask | None = None
    # The last digits of a postcode that were cut off.
    cut: int = 0

    @property
    def labelled(self) -> bool:
        """Whether the column holds labels and not numbers."""
        return self.kind in ("category", "place")

    def numbers(self, rows: Indices | slice = slice(None)) -> Floats:
        """These rows as numbers, with NaN for a gap."""
        return np.asarray(self.lookup[self.codes[rows]], np.float64)

    def unknown(self, rows: Indices | slice = slice(None)) -> Mask:
        """Which of these rows give no value."""
        values = self.numbers(rows)
        gaps = values < 0 if self.labelled else np.isnan(values)
        return gaps if self.blank is None else gaps & self.blank[self.codes[rows]]

    def categories(self, rows: Indices | slice = slice(None)) -> "pd.Categorical[Any]":
        """These rows as a categorical with none but their own labels."""
        positions = np.asarray(self.lookup[self.codes[rows]], np.int32)
        used = np.sort(pd.unique(positions))
        used = used[used >= 0]
        codes = np.where(positions < 0, -1, np.searchsorted(used, positions))
        kind: Any = pd.CategoricalDtype(pd.Index(self.labels[used], dtype="str"))
        return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def valued_column(cells: Cells, conventions: Conventions) -> Column | None:
    """The column as flags, dates or numbers, or None if it holds labels."""
    name = cells.name
    if holds_answers(cells):
        answers = read_answers(cells)
        # Where only the yeses are written down, an empty cell is a no.
        empty = np.nan if (answers == 0).any() else 0.0
        return Column(name, "flag", cells.codes, np.append(answers, empty))
    if dates := conventions.dates.get(name):
        order = conventions.order_of(dates)
        days = dates.values(order)
        gaps = _gap_words(cells, days)
        return Column(
            name, "date", cells.codes, np.append(days, np.nan), order=order, gap_words=gaps
        )
    numerals = conventions.numerals.get(name)
    if numerals is None or _named_as_labels(name):
        return None
    if any(len(before + after) > 5 for before, after in numerals.affixes) and is_address(cells):
        return None
    return _number_column(numerals, conventions)


def is_address(cells: Cells) -> bool:
    """Whether most cells are a street and a house number."""
    sample = cells.sample()
    pattern = _NUMBERED if headings.ADDRESS.within(cells.name) else _STREET_ADDRESS
    return sample.share(sample.matching(pattern)) > 0.5 * sample.share(~sample.matching(MISSING))


def _number_column(numerals: Numerals, conventions: Conventions) -> Column | None:
    """The column as numbers, or None if too few of its cells are numbers of one unit."""
    cells, name = numerals.cells, numerals.cells.name
    mark = feature_mark(numerals, told=conventions.told_mark, of_file=conventions.mark)
    measure = find_measure(numerals, mark, money=_is_money(numerals))
    if measure is None:
        return None
    values = read_amounts(numerals, mark, measure)
    if not _mostly_numbers(cells, values, measure):
        return None
    kind: Kind = "numeric"
    known = np.isfinite(values)
    if _named_as_date(name) and not measure.unit:
        days = dates_from_numbers(values)
        if cells.share(np.isfinite(days)) >= MIN_DATES * cells.share(known & (values != 0)) > 0:
            kind, values = "date", days
    if kind == "numeric" and not measure.unit and np.isin(values[known], (0, 1)).all():
        kind = "flag"
    return Column(
        name,
        kind,
        cells.codes,
        np.append(values, np.nan),
        measure=measure,
        mark=mark,
        gap_words=_gap_words(cells, values),
        blank=blank_cells(cells, values),
    )


def blank_cells(cells: Cells, values: Floats) -> Mask | None:
    """`Column.blank` for a column of numbers, if it has any cell that is no number."""
    if np.isfinite(values).all():
        return None
    return np.append(cells.matching(MISSING) | cells.matching(r"\p{Nd}"), True)


def label_column(cells: Cells, *, kind: Kind | None = None, exact: bool = False) -> Column:
    """The column as categories, or as places if its name says so.

    Unless `exact`, postcodes that few rows share give way to their districts.
    """
    name, cut = cells.name, 0
    postcode = headings.POSTCODE.within(name)
    positions, labels = read_labels(cells, postcode=postcode)
    if postcode and not exact and len(labels):
        rows = np.bincount(positions + 1, cells.counts)[1:].astype(np.intp)
        if cut := digits_to_cut(labels.tolist(), rows):
            positions, labels = read_labels(cells, postcode=True, cut=cut)
    kind = kind or ("place" if is_place(name) else "category")
    return Column(name, kind, cells.codes, np.append(positions, np.int32(-1)), labels, cut=cut)


def is_place(name: str) -> bool:
    """Whether labels under this name are postcodes or named areas."""
    named = headings.AREA_NAME.within(name) or headings.ADDRESS.within(name)
    # Ames's "Street" is the paving, so a street is a place only with more to its name.
    named = named and name.casefold() != "street"
    return (named or headings.LOCATION.covers(name)) and not headings.NOT_PLACE.within(name)


def _named_as_labels(name: str) -> bool:
    if headings.CODE.within(name) and headings.SORT.within(name):
        return True
    if headings.NOT_PLACE.within(name) or headings.YEAR.within(name):
        return False
    return (
        headings.POSTCODE.within(name)
        or headings.AREA_CODE.covers(name)
        or headings.CODE.within(name)
        or headings.MODEL.covers(name)
    )


def _named_as_date(name: str) -> bool:
    when = headings.DATE.within(name) or headings.EVENT.covers(name)
    return when and not headings.MONEY.within(name)


def _is_money(numerals: Numerals) -> bool:
    name = numerals.cells.name
    other = headings.SORT.within(name) or headings.SIZE.within(name)
    percent = any("%" in after for _, after in numerals.affixes)
    return headings.MONEY.within(name) and not (percent or other)


def _mostly_numbers(cells: Cells, values: Floats, measure: Measure) -> bool:
    known = np.isfinite(values)
    if cells.all_numbers:
        return bool(known.any())
    read = cells.share(known)
    few = known.sum() <= FEW_VALUES
    # "Zone 3" is a label, and so is "020": no amount is written with zeros in front.
    if not read or (few and measure.affix.remark and not measure.affix.currency):
        return False
    # More than a few words around a number are a sentence.
    if len(f"{measure.affix.remark or ''} {measure.affix.unit or ''}".split()) > 3:
        return False
    padded = cells.matching(r"^0\d\d+$")
    if few and padded.any() and not cells.matching(r"^\d\d?$").any():
        return False
    if known.all():
        return True
    other = ~known & ~cells.matching(MISSING)
    numbered = other & cells.matching(r"\p{Nd}")
    worded = other & ~numbered
    if few:
        # With so few values, "Studio" and "5+" are worth more as labels than as gaps.
        slips = 0 if headings.SORT.within(cells.name) else read
        return cells.share(numbered) <= 0.02 * slips and cells.share(worded) <= 0.05 * slips
    stand_ins = worded.sum() <= 5 or cells.share(worded) <= 0.1 * read
    return bool(stand_ins) and cells.share(numbered) <= 0.25 * read


def _gap_words(cells: Cells, values: Floats) -> frozenset[str]:
    if cells.all_numbers or np.isfinite(values).all():
        return frozenset()
    gaps = cells.text.filter(np.isnan(values) & ~cells.matching(r"\p{Nd}"))
    return frozenset(text.casefold() for text in gaps.to_pylist())
