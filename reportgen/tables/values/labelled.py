"""Columns of labels: categories, and the places that names, postcodes and addresses give."""

import numpy as np

from reportgen.results.data import Kind
from reportgen.tables import headings
from reportgen.tables.cells import Cells
from reportgen.tables.values.addresses import towns
from reportgen.tables.values.categories import read_labels
from reportgen.tables.values.columns import Column
from reportgen.tables.values.postcodes import digits_to_cut

# British and Canadian postcodes, which look like nothing else.
_POSTCODE = r"^([A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)$"


def label_column(cells: Cells, *, kind: Kind | None = None, exact: bool = False) -> Column:
    """The column as categories, or as places if its name says so.

    Unless `exact`, postcodes that few rows share give way to their districts.
    """
    name, cut = cells.name, 0
    postcode = holds_postcodes(cells)
    positions, labels = read_labels(cells, postcode=postcode)
    if postcode and not exact and len(labels):
        rows = np.bincount(positions + 1, cells.counts)[1:].astype(np.intp)
        if cut := digits_to_cut(labels.tolist(), rows):
            positions, labels = read_labels(cells, postcode=True, cut=cut)
    kind = kind or (
        "place"
        if is_place(name) or (postcode and not headings.NOT_PLACE.within(name))
        else "category"
    )
    lookup = np.append(positions, np.int32(-1))
    return Column(name, kind, cells.codes, lookup, labels, cut=cut, postcode=postcode)


def town_column(cells: Cells, part: int) -> Column:
    """A column of addresses as the places that they lie in."""
    found = towns(cells, part)
    positions, labels = read_labels(found)
    lookup = np.append(positions, np.int32(-1))
    return Column(cells.name, "place", found.codes, lookup, labels, part=part)


def holds_postcodes(cells: Cells) -> bool:
    """Whether the name or the cells say that the labels are postcodes."""
    if headings.POSTCODE.within(cells.name):
        return True
    return not cells.all_numbers and (some := cells.sample()).share(some.matching(_POSTCODE)) > 0.8


def is_place(name: str) -> bool:
    """Whether labels under this name are postcodes or named areas."""
    named = headings.AREA_NAME.within(name) or headings.ADDRESS.within(name)
    # Ames's "Street" is the paving, so a street is a place only with more to its name.
    named = named and name.casefold() != "street"
    return (named or headings.LOCATION.covers(name)) and not headings.NOT_PLACE.within(name)
