"""What a workbook shows beside a number counts as if it were typed there."""

import openpyxl
import pytest


@pytest.fixture
def formatted(homes, tmp_path):
    """Save the homes below a title, away from the corner, with a format for each cell."""

    def write(column, formats, frame=homes):
        book = openpyxl.Workbook()
        sheet = book.create_sheet("Sales & lets")
        sheet.cell(2, 27, "Our sales")
        for r, row in enumerate([frame.columns, *frame.to_numpy()]):
            for c, value in enumerate(row):
                cell = sheet.cell(4 + r, 27 + c, value)
                if frame.columns[c] == column:
                    cell.number_format = formats[r % len(formats)]
        book.save(tmp_path / "sales.xlsx")
        return tmp_path / "sales.xlsx"

    return write


@pytest.mark.parametrize(
    ("code", "currency"),
    [
        ('"£"#,##0', "GBP"),
        ("[$€-407]\\ #,##0.00;[Red]-[$€-407]\\ #,##0.00", "EUR"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$"),
        ('#,##0\\ "Kč"', "CZK"),
        ("#,##0\\ \\z\\ł", "PLN"),
        ("[$CHF-807] #,##0", "CHF"),
        ("[$-409]#,##0", None),
        ("0.00E+00", None),
        ('#,##0,"k"', None),
    ],
)
def test_the_currency_comes_from_the_format(homes, read, formatted, code, currency):
    table = read(formatted("price", [code]))
    assert (table.currency, table.prices.tolist()) == (currency, homes.price.tolist())


def test_two_currencies_are_not_pooled(read, formatted):
    table = read(formatted("price", ['"£"#,##0'] * 5 + ["[$€-2] #,##0"]))
    assert table.currency == "GBP"
    assert [(d.reason, d.count) for d in table.dropped] == [("other_currency", 10)]


def test_a_percentage_is_what_the_sheet_shows(homes, read, formatted):
    frame = homes.assign(share=[0.25, 0.07, -0.125] * 20)
    table = read(formatted("share", ["0%"], frame), features=["share"], clients="share\n50%\n")
    assert (table.units, table.features.share[:3].tolist()) == ({"share": "%"}, [25, 7, -12.5])
    assert table.clients.features["share"][0] == 50


@pytest.mark.parametrize("code", ['0.0 "ft"', '0.0 "sq ft"', '0.0"%"'])
def test_other_words_in_a_format_change_nothing(homes, read, formatted, code):
    table = read(formatted("area", [code]))
    assert (table.units, table.features.area.tolist()) == ({}, homes.area.tolist())


def test_a_column_partly_in_percent_has_one_scale(homes, read, formatted):
    frame = homes.assign(share=[0.25, 0.07, 0.5] * 20)
    for formats, scale in ((["0%", "0%", "General"], 100), (["0%", "General", "General"], 1)):
        shares = read(formatted("share", formats, frame)).features.share
        assert shares.tolist() == pytest.approx((scale * frame.share).tolist())


def test_the_built_in_dollar_is_not_pooled_with_euros(read, formatted):
    dollars = openpyxl.styles.numbers.BUILTIN_FORMATS[7]
    table = read(formatted("price", ["[$€-2] #,##0"] * 5 + [dollars]))
    assert table.currency == "EUR"
    assert [(d.reason, d.count) for d in table.dropped] == [("other_currency", 10)]
    assert read(formatted("price", [dollars])).currency is None
