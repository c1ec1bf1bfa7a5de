import numpy as np
import pyarrow as pa
import pytest

from reportgen.errors import InputError
from reportgen.tables.cells import from_text
from reportgen.tables.values.dates import dates_in_format, find_dates, read_dates
from reportgen.tables.values.day_numbers import dates_from_numbers


def cells(*texts):
    return from_text("sold", pa.array(texts))


def iso(days):
    return [None if np.isnan(day) else str(np.datetime64(int(day), "D")) for day in days]


@pytest.mark.parametrize(
    "text",
    [
        "Sat Jan 09 00:00:00 EDT 2021",
        "Sat Jan  9 23:10:00 2021",
        "Sat Jan 09 23:10:00 +0530 2021",
        "Sat Jan 09 2021 23:10:00 GMT-0500 (Eastern Standard Time)",
        "Sat, 09 Jan 2021 23:10:00 GMT",
        "Sat 09 Jan 23:10:00 BST 2021",
        "2021-01-09 EST",
        "9 Jan 2021 10am",
        "09JAN2021:23:10:00",
        "2564-01-09",
        "110.01.09",
        "110/01/09",
        "民國110年1月9日",
        "令和3年1月9日",
        "R3.1.9",
        "09/01/2564",
    ],
)
def test_date_lines_and_eras(text):
    assert iso(read_dates(cells(text)).values("dmy")) == ["2021-01-09"]


@pytest.mark.parametrize(
    ("numbers", "dates"),
    [
        ([2021, 2021.083, 2021.25, 2021.917], ["2021-01", "2021-02", "2021-04", "2021-12"]),
        ([2021.01, 2021.1, 2021.12], ["2021-01", "2021-10", "2021-12"]),
        ([2021.2, 2021.55], ["2021-03-15", "2021-07-20"]),
        ([1100104, 991231, 1101301], ["2021-01-04", "2010-12-31", None]),
        ([25640104], ["2021-01-04"]),
        ([2020, 2021], [None, None]),
        ([2021.1, 2021.4], [None, None]),
        ([990104, 981231], [None, None]),
        ([1100104, 1490104], [None, None]),
    ],
)
def test_numbers_are_dates_only_where_one_reading_fits(numbers, dates):
    found = iso(dates_from_numbers(np.array(numbers, float)))
    assert found == [date and f"{date}-01"[:10] for date in dates]


@pytest.mark.parametrize("shape", ["2024-{}", "{}/2024"])
def test_numbers_that_run_past_twelve_are_no_months(shape):
    assert find_dates(cells(*map(shape.format, range(1, 13))))
    assert not find_dates(cells(*map(shape.format, range(1, 14))))


@pytest.mark.parametrize("text", ["01Oct2021", "令和3年第4四半期", "110年10月", "01 OCT 2021"])
def test_the_first_of_october(text):
    assert iso(read_dates(cells(text)).values(None)) == ["2021-10-01"]


def test_a_told_format():
    found = dates_in_format(cells("01022024", "1122024", "2024-03-05", "soon"), "%d%m%Y")
    assert iso(found) == ["2024-02-01", "2024-12-01", "2024-03-05", None]


@pytest.mark.parametrize("format", ["dd/mm/yyyy", "%d/%m", "%Y%Y", "%Q"])
def test_a_format_that_is_none(format):
    with pytest.raises(InputError, match="does not describe a date"):
        dates_in_format(cells("01/02/2024"), format)
