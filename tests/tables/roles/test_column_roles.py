import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.study import make_study
from reportgen.tables import read_table

ROWS = np.arange(60)
SHUFFLED = np.random.default_rng(1).permutation(60)


def left_out(table):
    return {item.name: item.reason for item in table.excluded}


def noise(size, seed=2):
    return np.random.default_rng(seed).normal(1, size, 60)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("Unnamed: 0", SHUFFLED * 3, "row_number"),
        ("lfd", ROWS + 1, "row_number"),
        ("PropertyID", SHUFFLED * 7 + 100, "identifier"),
        ("folio_real", SHUFFLED * 7919 + 526_301_100, "identifier"),
        ("key", [f"{n * 7919:x}-{n:x}a" for n in ROWS], "identifier"),
        ("ad", [f"Listing {n * 7}" for n in SHUFFLED], "identifier"),
        ("photo", [f"https://example.com/{n}" for n in ROWS], "link"),
        ("Owner", [f"Jo {chr(65 + n % 20)}son" for n in ROWS], "personal"),
        ("host_name", ["Ann", "Bo"] * 30, "personal"),
        ("where", [f"{n + 3} Main Street" for n in SHUFFLED], "personal"),
        ("Adresse", [f"Am Markt {n + 3}" for n in SHUFFLED], "personal"),
        ("reply", [f"p{n % 4}@example.com" for n in ROWS], "personal"),
        ("phone", 5_550_100 + SHUFFLED % 9, "personal"),
        ("blank", [""] * 60, "empty"),
        ("gaps", ["n/a", "-"] * 30, "empty"),
        ("state", ["WA"] * 60, "constant"),
    ],
)
def test_columns_that_describe_nothing(homes, read, name, cells, reason):
    assert left_out(read(homes.assign(**{name: cells}))) == {name: reason}


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("owner", ["First Owner", "Second Owner"] * 30, "category"),
        ("Street", ["Pave", "Grvl"] * 30, "category"),
        ("street_name", [f"ANG MO KIO AVE {n % 5}" for n in ROWS], "place"),
        ("postcode", [f"SW{n} 1AA" for n in ROWS], "place"),
        ("model", [f"Maruti Swift {n % 50} VXI" for n in ROWS], "category"),
        ("model", [208, 308, 3008] * 20, "category"),
        ("brand_id", ROWS % 4 + 7, "category"),
        ("mileage", SHUFFLED * 1237 + 20_011, "numeric"),
        ("lot_area", ROWS + 3000, "numeric"),
        ("No. of baths", ROWS % 3 + 1, "numeric"),
    ],
)
def test_columns_that_only_look_so(homes, read, name, cells, kind):
    assert read(homes.assign(**{name: cells})).kinds[name] == kind


@pytest.mark.parametrize(
    ("make", "via"),
    [
        (lambda h: h.price, None),
        (lambda h: (h.price * 0.0035).round(), None),
        (
            lambda h: (
                h.price * h.district.map({"North": 0.035, "Harbour": 0.05, "Old Town": 0.065})
            ),
            None,
        ),
        (lambda h: np.log(h.price).round(4), None),
        (lambda h: 500 + 0.02 * h.price + 0.03 * (h.price - 250_000).clip(0), None),
        (lambda h: h.price.where(ROWS % 3 > 0, h.price * noise(0.2)), None),
        (lambda h: (h.price / h.area).round(), "area"),
        (lambda h: (h.price / h.area / 10.764).round(2).where(ROWS % 5 > 0), "area"),
        (lambda h: (h.price / h.rooms).round(), "rooms"),
        (lambda h: h.area / h.price, "area"),
    ],
)
def test_leaks_are_left_out(homes, read, make, via):
    table = read(homes.assign(z=make(homes)))
    assert [(item.name, item.reason, item.via) for item in table.excluded] == [("z", "leak", via)]


def test_a_total_of_several_parts_is_a_leak(homes, read):
    fees, tax = (9000 * noise(0.4)).round(), (2500 * noise(0.3, 5)).round()
    table = read(homes.assign(fees=fees, tax=tax, total=homes.price + fees + tax))
    assert [(item.name, item.via) for item in table.excluded] == [("total", "fees, tax")]


@pytest.mark.parametrize(
    ("target", "name", "leaks"),
    [
        ("price", "EUR per m2", True),
        ("price", "aed_per_sqft", True),
        ("median_price", "median_price_per_sqft", True),
        ("price", "median_price_per_sqft", False),
        ("price", "service charge EUR per m2", False),
        ("price", "kWh per m2", False),
    ],
)
def test_a_price_per_area_is_known_by_its_currency_too(homes, read, target, name, leaks):
    written = homes.assign(**{name: homes.price / homes.area}).rename(columns={"price": target})
    table = read(written.drop(columns="area"), target=target)
    assert left_out(table) == ({name: "leak"} if leaks else {})


def test_price_bands_and_unit_prices_without_their_area_are_leaks(homes, read):
    bands = pd.qcut(homes.price, 3, labels=["low", "mid", "high"])
    written = homes.assign(price_band=bands, price_per_sqft=homes.price / homes.area)
    assert left_out(read(written.drop(columns="area"))) == {
        "price_band": "leak",
        "price_per_sqft": "leak",
    }


def test_a_charge_may_vary_more_than_other_leaks(homes, read):
    charge = (homes.price * 0.013 * noise(0.05)).round()
    assert left_out(read(homes.assign(fire_insurance=charge))) == {"fire_insurance": "leak"}
    assert left_out(read(homes.assign(property_tax=charge))) == {}


def test_strong_honest_predictors_stay(homes, read):
    honest = homes.assign(
        carat=(homes.price * noise(0.05)) ** 0.6, assessed=homes.price * noise(0.03, 4)
    )
    assert read(honest).excluded == ()


def test_a_leak_is_found_among_many_columns(homes):
    other = pd.DataFrame(np.random.default_rng(0).lognormal(size=(60, 200))).add_prefix("f")
    frame = homes.join(other).assign(z=homes.price / other.f150)
    table = read_table(make_study({"data": {"source": "wide"}}), frame=frame)
    assert [{item.name, item.via} for item in table.excluded] == [{"z", "f150"}]


def test_naming_a_column_overrides_its_role_and_keeps_the_order(homes, read):
    table = read(homes.assign(id=ROWS, stamp=homes.price / 20), features=["STAMP", "id", "Area"])
    assert list(table.features) == ["area", "id", "stamp"]
    assert [leak.name for leak in table.kept_leaks] == ["stamp"]
    assert left_out(table) == {"rooms": "not_chosen", "district": "not_chosen"}


def test_estimates_are_no_feature_and_nor_is_their_ratio(homes, read):
    value = (homes.price * noise(0.1)).round()
    written = homes.assign(avm=["", "0", *value[2:].map("${:,}".format)], r=value / homes.price)
    table = read(written, estimates="AVM")
    assert left_out(table) == {"avm": "estimates", "r": "leak"}
    assert table.estimates.tolist() == pytest.approx([np.nan, np.nan, *value[2:]], nan_ok=True)


def test_personal_details_appear_only_when_asked_for(homes, read):
    written = homes.assign(address=[f"{n} Elm Road" for n in SHUFFLED + 2])
    assert read(written).identifiers is None
    table = read(written, identify=["Address"])
    assert table.identifiers.address.tolist() == written.address.tolist()
    assert "address" not in table.features


def test_repeats_ignore_ids_and_come_before_features(homes, read):
    twice = pd.concat([homes, homes[:10], homes[:5].assign(rooms=9)], ignore_index=True)
    table = read(twice.assign(listing_id=twice.index * 13 + 70), features=["area"])
    assert table.groups.tolist() == [*range(60), *range(10), *range(60, 65)]


def test_repeating_every_row_changes_no_role(homes, read):
    written = homes.assign(
        ref=[f"k{n}x" for n in ROWS], about=[f"Flat {n} by the sea, 2" for n in ROWS]
    )
    assert left_out(read(pd.concat([written] * 5))) == left_out(read(written)) != {}


def test_labels_and_hunches_take_the_tables_spelling(homes):
    def study(key):
        return make_study(
            {"data": {"source": "x"}, "columns": {key: {"label": "A", "expect": "up"}}}
        )

    table = read_table(study(" AREA"), frame=homes)
    assert (table.labels, table.expects) == ({"area": "A"}, {"area": "up"})
    with pytest.raises(InputError, match='Did you mean "area"'):
        read_table(study("aera"), frame=homes)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"target": "price", "features": ["price"]}, "is the price"),
        ({"features": ["area"], "estimates": "area"}, "valuation to audit"),
        ({"exclude": ["area", "rooms", "district"]}, "no column to estimate"),
        ({"query": "SELECT 1"}, "needs a database"),
        ({"sheet": "Sales"}, "not a workbook"),
        ({"encoding": "klingon"}, "--encoding"),
    ],
)
def test_contradictions_are_refused(homes, read, data, message):
    with pytest.raises(InputError, match=message):
        read(homes, **data)


def test_a_fee_with_a_minimum_is_a_leak(homes, read):
    fee = (homes.price * np.resize([0.01, 0.015], 60)).clip(lower=2800)
    table = read(homes.assign(agent_fee=fee))
    assert (fee == 2800).mean() > 0.2
    assert [(column.name, column.reason) for column in table.excluded] == [("agent_fee", "leak")]


def test_both_ends_of_a_price_range_are_leaks(homes, read):
    half = homes.price * np.random.default_rng(0).uniform(0.02, 0.3, 60)
    frame = homes.assign(min_price=(homes.price - half).round(-2), max_price=homes.price + half)
    excluded = read(frame, target="price").excluded
    assert {column.name: column.reason for column in excluded} == dict.fromkeys(
        ["min_price", "max_price"], "leak"
    )


def test_the_ratio_to_the_list_price_goes_and_the_list_price_stays(homes, read):
    asked = (homes.price * np.random.default_rng(0).uniform(0.9, 1.1, 60)).round(-2)
    columns = {"List Price": asked, "SP/LP %": (100 * homes.price / asked).round(2)}
    table = read(homes.assign(**columns, **{"Over/Under": homes.price - asked}), target="price")
    assert [column.name for column in table.excluded] == ["SP/LP %", "Over/Under"]


def test_the_logarithm_of_a_leak_is_a_leak(homes, read):
    real = homes.price / np.resize([1, 1.3], 60)
    table = read(homes.assign(real=real, lreal=np.log(real)))
    assert [column.name for column in table.excluded] == ["real", "lreal"]


def test_one_label_against_blanks_is_a_feature(homes, read):
    table = read(homes.assign(parking=["Garage", None, None] * 20, status=[None] + ["Sold"] * 59))
    assert table.kinds["parking"] == "category"
    assert [(column.name, column.reason) for column in table.excluded] == [("status", "constant")]


def test_a_slash_in_the_name_of_a_size_makes_it_no_leak(homes, read):
    frame = homes.rename(columns={"area": "Area / m²"}).assign(cost=homes.price / homes.area)
    assert [column.name for column in read(frame, target="price").excluded] == ["cost"]
