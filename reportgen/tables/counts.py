"""Rooms and floors as people write them."""

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.tables import headings
from reportgen.tables.cells import MISSING, Cells, from_text, matches

# A column with more different cells than this counts neither rooms nor floors.
MOST_SPELLINGS = 200
_STUDIO = r"(studio|bedsit)( flat| apartment)?|estudio|monolocale|студия"
_GROUND = r"g|gf|ground( floor)?|eg|erdgeschoss|rdc|rez-de-chaussée|bajo|terra|parter|begane grond"


def with_counts_as_numbers(cells: Cells) -> Cells:
    """Write "Studio", "2 bed" and "5+" among rooms, and "Ground" among floors, as numbers."""
    if cells.plain or len(cells.distinct) > MOST_SPELLINGS or headings.SORT.within(cells.name):
        return cells
    if headings.ROOMS.within(cells.name):
        zero, unit = _STUDIO, r"(bed(room)?s?|bd|br|bath(room)?s?|rooms?)?"
    elif headings.FLOOR.within(cells.name):
        zero, unit = _GROUND, ""
    else:
        return cells
    text = pc.replace_substring_regex(cells.text, f"(?i)^({zero})$", "0")
    text = pc.replace_substring_regex(text, rf"(?i)^(\d+) ?(\+|or more)? ?{unit}\+?$", r"\1")
    counted = cells.share(matches(text, r"^\d+([.,]\d+)?$"))
    if counted < 0.9 * cells.share(~cells.matching(MISSING)):
        return cells
    return from_text(cells.name, text.take(pa.array(cells.codes, mask=cells.codes < 0)))
