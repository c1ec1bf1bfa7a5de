"""Which column dates the prices, and which of its dates to believe."""

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError

DATES = list(pd.date_range("2015-01-01", periods=60, freq="9D").strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    "name",
    ["Close Date", "CloseDate", "COE", "Completion date", "auction_end_date", "first_listed_date"],
)
def test_the_sale_date_is_found_under_its_usual_names(homes, read, name):
    assert read(homes.assign(**{name: DATES, "built": DATES})).date_column == name


def test_several_new_rows_are_no_slips(homes, read):
    table = read(homes.assign(sold=[*DATES[:57], "2025-03-01", "2025-03-02", "2025-03-09"]))
    assert (table.stray_dates, np.isnan(table.dates).any()) == (0, False)


def test_the_study_can_name_the_date(homes, read):
    frame = homes.assign(signed=DATES, paid=DATES[::-1])
    assert (read(frame).date_column, read(frame, date="Paid").date_column) == (None, "paid")
    with pytest.raises(InputError, match='"area" holds no clear dates'):
        read(frame, date="area")


@pytest.mark.parametrize("slip", ["2061-03-01", "2025-03-01", "1915-03-01"])
def test_a_mistyped_year_is_a_gap(homes, read, slip):
    table = read(homes.assign(sold=[slip, *DATES[1:]]))
    assert np.isnan(table.dates).tolist() == [True] + [False] * 59
    assert table.features.sold.isna().sum() == table.stray_dates == 1
