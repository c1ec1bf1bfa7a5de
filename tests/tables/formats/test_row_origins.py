import pickle

import openpyxl
import pytest

from reportgen.tables.formats.files import read_file
from reportgen.tables.formats.frames import read_frame


def origins_by_price(grid):
    prices = grid.columns[-1]
    found = pickle.loads(pickle.dumps(grid.origins))(range(len(prices.codes)))
    return {str(prices.text[c]): at for c, at in zip(prices.codes, found, strict=True) if c >= 0}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_are_numbered_as_a_spreadsheet_shows_them(save, end):
    lines = ["Sales", "", "town,area,price", "A,1,4", "", "A,1,2,3,4", "A,1,7", "A,1", '"A\nB",1,9']
    lines += [f"A,1,{row}" for row in range(10, 30)] + ["", ""]
    found = origins_by_price(read_file(save(end.join(lines)), "price".__eq__))
    assert found == {str(row): ("sales.csv", row) for row in (4, 7, *range(9, 30))}


def test_a_sheet_that_starts_lower_down(tmp_path):
    book = openpyxl.Workbook()
    book.active["B3"], book.active["B5"], book.active["C5"] = "Sales", "area", "price"
    for row in (6, 7, 9):
        book.active[f"B{row}"], book.active[f"C{row}"] = 50, row
    book.save(tmp_path / "sales.xlsx")
    found = origins_by_price(read_file(tmp_path / "sales.xlsx", "price".__eq__))
    assert found == {str(row): ("sales.xlsx", row) for row in (6, 7, 9)}


def test_a_frame_counts_from_one(homes):
    assert read_frame(homes, "homes").origins([0, 59]) == [("homes", 1), ("homes", 60)]
