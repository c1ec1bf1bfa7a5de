import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError

DATES = pd.date_range("2023-11-03", periods=60, freq="5D")
DAYS = (DATES - pd.Timestamp("1970-01-01")).days.tolist()
UNCLEAR = [f"{1 + i % 12}/{1 + i % 5}/2024" for i in range(60)]


def cycle(*cells):
    return np.resize(np.array(cells, object), 60)


@pytest.mark.parametrize(
    "cells",
    [
        *(
            DATES.strftime(spelling)
            for spelling in (
                "%Y-%m-%d",
                "%Y-%m-%dT23:30:00-05:00",
                "%Y%m%dT000000",
                "%Y%m%d",
                "%d/%m/%Y",
                "%m/%d/%y 1:05 PM",
                "%d.%m.%Y",
                "%d-%b-%y",
                "%B %d, %Y",
                "%a %b %d %Y 12:30:00 GMT-0800 (PST)",
                "%Y.%m.%d",
            )
        ),
        [f"{d.year}年{d.month}月{d.day}日" for d in DATES],
        [
            text.replace("March", "März").replace("May", "Mai")
            for text in DATES.strftime("%d. %B %Y")
        ],
        [day + 25_569 for day in DAYS],
        [day * 86_400 + 5 for day in DAYS],
    ],
)
def test_date_spellings(homes, read, cells):
    table = read(homes.assign(sale_date=cells))
    assert table.features.sale_date.tolist() == table.dates.tolist() == DAYS


@pytest.mark.parametrize("spelling", ["%Y-%m", "%b-%y", "%m/%Y", "01/%m/%Y", "%m/01/%Y"])
def test_months_stand_on_their_first_day(homes, read, spelling):
    months = pd.date_range("2015-01-01", periods=60, freq="MS")
    days = (months - pd.Timestamp("1970-01-01")).days.tolist()
    assert read(homes.assign(month=months.strftime(spelling))).dates.tolist() == days


def test_day_and_month_are_never_guessed(homes, read):
    unclear = homes.assign(sold=UNCLEAR)
    assert [(x.name, x.reason) for x in read(unclear).excluded] == [("sold", "ambiguous_date")]
    with pytest.raises(InputError, match="--date-order"):
        read(unclear, features=["sold"])
    assert (
        read(unclear, date_order="mdy").dates[5] - read(unclear, date_order="dmy").dates[5] == 147
    )
    settled = read(unclear.assign(listed=DATES.strftime("%m/%d/%Y")))
    assert settled.dates.tolist() == read(unclear, date_order="mdy").dates.tolist()


def test_dates_in_both_orders_are_left_out(homes, read):
    mixed = [*DATES[:30].strftime("%d/%m/%Y"), *DATES[30:].strftime("%m/%d/%Y")]
    assert read(homes.assign(sold=mixed)).excluded[0].reason == "ambiguous_date"


@pytest.mark.parametrize(
    "name", ["host_since", "dateOfRegistration", "Erstzulassung", "build date"]
)
def test_other_dates_do_not_date_the_price(homes, read, name):
    table = read(homes.assign(**{name: DATES}))
    assert (table.kinds[name], table.date_column) == ("date", None)


def test_the_sale_dates_the_price_before_the_listing(homes, read):
    assert read(homes.assign(listed=DATES, sold_on=DATES)).date_column == "sold_on"


def test_a_sale_year_dates_the_price_and_a_model_year_does_not(homes, read):
    years = cycle(2008, 2009)
    assert read(homes.assign(year=years)).date_column is None
    assert np.datetime64(int(read(homes.assign(YrSold=years)).dates[0]), "D").item().month == 7
    both = read(homes.assign(YrSold=years, MoSold=cycle(3, 4, 5)))
    assert str(np.datetime64(int(both.dates[1]), "D")) == "2009-04-15"
    now = pd.Timestamp.now("UTC").tz_localize(None)
    recent = read(homes.assign(YrSold=cycle(2020, now.year), MoSold=cycle(11, 12)))
    assert recent.dates.max() <= (now - pd.Timestamp("1970-01-01")).days + 1


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["92%", "100 %"], [92, 100], "%"),
        (["1,000 sqft", "900 sq. ft.", "100 sqyrd"], [1000, 900, 900], "ft²"),
        (["120.000 km", "45k km", "1.000 mi"], [120_000, 45_000, 1609.344], "km"),
        (["75,5 m²", "ca. 80 qm", "90㎡", "85"], [75.5, 80, 90, 85], "m²"),
        (["110 kW (150 PS)", "85 kW (116 PS)"], [110, 85], "kW"),
        (["2.0 L", "1.6 L", "1400 cc"], [2, 1.6, 1.4], "l"),
        (["66 kW", "85 kW", "- kW"], [66, 85, np.nan], "kW"),
        (["4,5 l/100 km", "5,1 l/100 km"], [4.5, 5.1], "l/100 km"),
        (["-122.257", "-122.3"], [-122.257, -122.3], None),
        (["110 m² / 1184 sq ft", "80 m², 3 rooms", "90 m²"], [110, 80, 90], "m²"),
        (["70", "2000 or larger", "2000 plus"], [70, 2000, 2000], None),
        (["1", "2", "5+"], [1, 2, 5], None),
        (["2½", "3", "½", "1 ¼"], [2.5, 3, 0.5, 1.25], None),
        (["75¹", "80²", "90⁽³⁾", "60①", "50 [12]", "40*"], [75, 80, 90, 60, 50, 40], None),
        (["75 mÂ²", "80 m²¹", "90 (m2)", "100㎡"], [75, 80, 90, 100], "m²"),
        (["75.4m2（42.87坪）（壁芯）", "80 m² (approx.)", "9 m² Wohnfläche"], [75.4, 80, 9], "m²"),
        (["70", "80 (est.)", "90", "95"], [70, 80, 90, 95], None),
        (["70", "80", "2,000 or more", "< 20", "2,000㎡以上"], [70, 80, 2000, 20, 2000], None),
        (["70 m²", "mehr als 500 m²", "500 m² et plus"], [70, 500, 500], "m²"),
        (["['137 m²']", '["54\\u00a0m\\u00b2"]', "[]", "[46]"], [137, 54, np.nan, 46], "m²"),
        (["12 days 12:00:00", "1 day, 0:00:00"], [12.5, 1], "days"),
        (["3 beds", "1 bed"], [3, 1], "beds"),
        (["$1.2M", "$300K"], [1.2e6, 3e5], "$"),
        (["-3", "−2.5", ".5", "1st"], [-3, -2.5, 0.5, 1], None),
        (["1", "2", "1e39", "inf", "#DIV/0!", "NA"] + ["3"] * 54, [1, 2, *[np.nan] * 4], None),
    ],
)
def test_numbers_are_brought_to_one_unit(homes, read, cells, values, unit):
    table = read(homes.assign(extra=cycle(*cells)))
    assert table.features.extra[: len(values)].tolist() == pytest.approx(values, nan_ok=True)
    assert table.units.get("extra") == unit


@pytest.mark.parametrize(
    "cells",
    [
        ["A4", "A6", "A3"],
        ["R8", "R5"],
        ["12 of 25", "3 of 4"],
        ["01 TO 03", "04 TO 06"],
        ["3/5", "2/9"],
        ["80 m² / 120 m²", "70 m² + 10 m²"],
        ["1Story", "2Story", "1.5Fin"],
        ["Studio", "1", "2", "3"],
        ["under 50", "over 50"],
        ["1 (flat)", "2 (house)"],
        ["1+kk", "2+kk", "3"],
        ["Zone 1", "Zone 2"],
        ["020", "060", "120"],
        ["None", "NA", "Brick"],
        ["N", "S"],
        ["D", "S", "T", "F"],
    ],
)
def test_codes_and_ranges_stay_labels(homes, read, cells):
    assert read(homes.assign(extra=cycle(*cells))).features.extra[: len(cells)].tolist() == cells


def test_a_range_among_numbers_is_a_gap(homes, read):
    table = read(homes.assign(area=["70 - 90", "34.46 Perch", "12A", *homes.area[3:]]))
    assert table.features.area[:4].tolist() == pytest.approx(
        [np.nan, np.nan, np.nan, homes.area[3]], nan_ok=True
    )


@pytest.mark.parametrize(
    "cells", [("Yes", "no"), ("t", "f"), ("Ja", "Nein"), ("有", "无"), ("x", "")]
)
def test_yes_and_no(homes, read, cells):
    table = read(homes.assign(lift=cycle(*cells)))
    assert (table.kinds["lift"], table.features.lift[:2].tolist()) == ("flag", [1, 0])


def test_labels_have_one_spelling(homes, read):
    cells = cycle("Süd", "Süd", "SÜD ", "Su\u0308d", "Old  Town", "")
    assert list(read(homes.assign(district=cells)).features.district.cat.categories) == [
        "Old Town",
        "Süd",
    ]


def test_postcodes_are_places_and_mileage_is_not(homes, read):
    zips = cycle("02134", "02134", "2134.0", "02134-1001", "98178")
    table = read(homes.assign(ZipCode=zips, city_mpg=cycle(20, 31), Bezirk=cycle(1, 2)))
    assert list(table.features.ZipCode.cat.categories) == ["02134", "98178"]
    assert [table.kinds[n] for n in ("ZipCode", "city_mpg", "Bezirk")] == [
        "place",
        "numeric",
        "place",
    ]


def test_dates_that_a_spreadsheet_swapped_are_put_back(homes, read):
    cells = [d.strftime("%Y-%d-%m" if d.day <= 12 else "%d/%m/%Y") for d in DATES]
    assert read(homes.assign(sold=cells)).dates.tolist() == DAYS


def test_the_name_gives_bare_numbers_their_unit(homes, read):
    table = read(homes.assign(total_sqft=["100Sq. Meter", *homes.area[1:] * 11]))
    assert table.features.total_sqft[0] == pytest.approx(1076.391)


def test_years_and_months_are_one_amount(homes, read):
    table = read(homes.assign(lease=cycle("61 years 04 months", "70 years 01 month", "60 years")))
    assert (table.features.lease[:3].tolist(), table.units) == (
        [736, 841, 720],
        {"lease": "months"},
    )


def test_garbled_and_listed_labels_are_the_same_labels(homes, read):
    cells = cycle("Süd", "SÃ¼d", "['Süd']", """["St John's"]""", "['lift', 'garden']", "[none]")
    written = homes.assign(district=cells).rename(columns={"area": "FlÃ¤che"})
    clients = "Fläche,district\n['80'],['SÃ¼d']\n"
    table = read(written, features=["FlÃ¤che", "district"], clients=clients)
    labels = ["Süd"] * 3 + ["St John's", "lift, garden", "[none]"]
    assert table.features.district[:6].tolist() == labels
    assert [table.clients.features[name][0] for name in ("Fläche", "district")] == [80, "Süd"]


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("step", [50, 37])
def test_a_few_slips_do_not_decide_the_decimal_mark(homes, read, mark, step):
    fees = 800 + step * np.arange(60)
    cells = [f"{fee:,} TL".replace(",", mark) for fee in fees[:57]]
    table = read(homes.assign(fee=cells + [f"1{mark}{n} TL" for n in (2, 35, 6)]), sep=";")
    assert table.features.fee.tolist() == pytest.approx([*fees[:57], *[np.nan] * 3], nan_ok=True)


def test_one_odd_cell_does_not_speak_for_other_columns(homes, read):
    lots = 1001 + 37 * np.arange(60)
    written = homes.assign(area=["75,5", *range(40, 99)], lot=[f"{lot:,}" for lot in lots])
    assert read(written, sep=";").features.lot.tolist() == lots.tolist()


def test_a_sales_number_is_no_month_where_the_dates_disagree(homes, read):
    numbers = [f"2024-{1 + row // 6}" for row in range(60)]
    table = read(homes.assign(mutation=numbers, day=pd.date_range("2024-01-01", periods=60)))
    assert (table.kinds.get("mutation") != "date", table.date_column) == (True, "day")
    assert read(homes.assign(month=numbers)).date_column == "month"
