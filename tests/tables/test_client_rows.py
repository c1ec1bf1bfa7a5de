import pickle

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.study import make_study
from reportgen.tables import read_markets, read_table


def test_clients_take_the_tables_columns(homes, read):
    clients = "District;extra;Name;ROOMS;area\nnorth;x;Ada;3;75,5 m²\n\nMoon;;;n/a;\n"
    table = read(homes, clients=clients)
    features = table.clients.features
    assert table.clients.names == ("Ada", "Client 2")
    assert list(features) == list(table.features)
    assert features.district.tolist() == ["North", "Moon"]
    assert features.area.tolist() == pytest.approx([75.5, np.nan], nan_ok=True)


def test_a_client_of_one_column(homes, read):
    table = read(homes, features=["area"], clients="area\n75,5\n80\n")
    assert table.clients.features.area.tolist() == [75.5, 80]


def test_a_clients_unit_is_converted_or_unknown(homes, read):
    metric = homes.assign(area=homes.area.map("{} m²".format))
    table = read(metric, features=["area"], clients="name,area\nA,1000 sq ft\n")
    assert table.clients.features.area[0] == pytest.approx(92.90304)
    clients = read(homes, features=["area"], clients="name,area\nA,1000 sq ft\n").clients
    assert (clients.missing[0, 0], "1000 sq ft" in clients.problems[0][0]) == (True, True)


def test_a_clients_thousands_follow_the_size_of_the_tables(homes, read):
    table = read(
        homes.assign(area=homes.area * 20 + 0.5), features=["area"], clients="area\n1.200\n"
    )
    assert table.clients.features.area[0] == 1200


def test_a_postcode_matches_without_its_zero(homes, read):
    table = read(homes.assign(zip=["02134", "98178"] * 30), features=["zip"], clients="zip\n2134\n")
    assert table.clients.features.zip[0] == "02134"


@pytest.mark.parametrize(
    ("clients", "message"),
    [
        ("aera,rooms,district\n75,3,North", 'no column "area".*Did you mean "aera"'),
        ("area,rooms,district\n75,3,North\n75,5,3,North\n80,2,North", "more cells"),
        ("colour,make\nred,Fiat", "none of the table's columns"),
    ],
)
def test_a_file_that_does_not_fit_the_table_is_an_error(homes, read, clients, message):
    with pytest.raises(InputError, match=message):
        read(homes, clients=clients)


def test_a_client_without_a_date_is_priced_as_of_the_latest_sale(homes, read):
    dated = homes.assign(YrSold=[2008, 2009, 2010] * 20, MoSold=[11, 7, 4] * 20)
    features = read(dated, clients=homes[:1]).clients.features
    assert (features.YrSold[0], features.MoSold[0]) == (2010, 4)


def test_a_clients_date_takes_the_tables_order(homes, read):
    dates, clients = pd.date_range("2024-01-01", periods=60), homes[:1].assign(sold="01/02/2024")
    table = read(homes.assign(sold=dates.strftime("%d/%m/%Y")), clients=clients)
    assert table.clients.features.sold[0] == table.dates[31]
    with pytest.raises(InputError, match="--date-order"):
        read(homes.assign(sold=dates), clients=clients)


def test_a_frames_named_index_names_the_clients(homes):
    clients = homes[:2].assign(name=["Ada", "Bo"]).set_index("name")
    table = read_table(make_study({"data": {"source": "x"}}), frame=homes, clients=clients)
    assert table.clients.names == ("Ada", "Bo")


@pytest.fixture
def offices(homes):
    return pd.concat(
        [
            homes.assign(office="Oslo", lift=1, price=[f"{p * 1000} NOK" for p in homes.price]),
            homes.assign(
                office="Bern",
                district=["Matte", "Kirchenfeld"] * 30,
                lift=[0, 1] * 30,
                price=["", *(f"CHF {p}" for p in homes.price[1:])],
            ),
            homes[:7].assign(office="Riga"),
            homes[:3].assign(office=""),
        ]
    )


def test_each_market_holds_only_its_own(offices, homes, read):
    clients = offices.iloc[[60, 0, 120, 129, 61]].assign(
        office=["BERN", "Oslo", "Riga", "", "Bern"]
    )
    markets = read(offices, split_by="Office", clients=clients, reader=read_markets)
    bern, oslo = markets.tables.values()
    assert (markets.column, list(markets.tables)) == ("office", ["Bern", "Oslo"])
    assert (markets.too_small, markets.unassigned_rows) == ({"Riga": 7}, 3)
    assert markets.client_markets == ("Bern", "Oslo", "Riga", None, "Bern")
    assert (bern.currency, bern.prices.tolist()) == ("CHF", homes.price[1:].tolist())
    assert (bern.rows_read, oslo.rows_read, oslo.dropped) == (60, 60, ())
    assert bern.clients.names == ("Client 1", "Client 5")
    assert {item.name: item.reason for item in oslo.excluded} == {
        "office": "split",
        "lift": "constant",
    }
    assert b"Matte" in pickle.dumps(bern)
    assert b"Matte" not in pickle.dumps(oslo)


def test_clients_need_the_market_column(offices, read):
    with pytest.raises(InputError, match='no column "office"'):
        read(
            offices, split_by="office", clients=offices.drop(columns="office"), reader=read_markets
        )


def test_a_note_below_the_clients_is_no_client(homes, read):
    clients = "Client,area,rooms,district\nAda,75,3,old-town\nMr and Mrs Jones,,,\n,,,\n"
    clients += "Please check by Friday,,,"
    found = read(homes, clients=clients).clients
    assert (found.names, found.features.district[0]) == (("Ada", "Mr and Mrs Jones"), "Old Town")


def test_a_last_client_with_only_a_title_is_no_note(homes, read):
    frame = homes.assign(title=[f"bright flat near the park, no. {n}" for n in range(len(homes))])
    clients = "title,area\nSmall flat,75\nBright flat near the park,\n"
    assert len(read(frame, clients=clients).clients.names) == 2


def test_rooms_are_counted_however_they_are_written(homes, read):
    frame = homes.assign(rooms=["Studio", "1", "2 bed", "3", "4", "5+"] * 10)
    table = read(frame, features=["rooms"], clients="rooms\n0\nstudio\n2 bedrooms\n5\n")
    assert table.features.rooms[:6].tolist() == [0, 1, 2, 3, 4, 5]
    assert table.clients.features.rooms.tolist() == [0, 0, 2, 5]


def test_a_word_among_numbers_is_not_a_blank(homes, read):
    frame = homes.assign(miles=[n * 997 if n % 6 else "new" for n in range(60)])
    table = read(frame, features=["miles"], clients="name,miles\nA,New\nB,\nC,n/a\n")
    assert table.clients.missing[:, 0].tolist() == [False, True, True]


def test_a_year_may_carry_its_plate(homes, read):
    frame = homes.assign(year=[f"{2010 + n % 9} ({10 + n % 9} reg)" for n in range(60)])
    table = read(frame, features=["year"], clients="year\n2015\n")
    assert (table.features.year[5], table.clients.features.year[0]) == (2015, 2015)


def test_floors_and_accounting_zeros_are_numbers(homes, read):
    floors = ["Lower ground", "Ground floor", "1st floor", "2. OG", "3/12", "4 out of 9"] * 10
    frame = homes.assign(floor=floors, hoa=[" $-   ", " $120.00 ", " $75.50 "] * 20)
    table = read(frame, features=["floor", "hoa"], clients="floor,hoa\nEG,$-\n")
    assert table.features.floor[:6].tolist() == [-1, 0, 1, 2, 3, 4]
    assert (table.features.hoa[0], table.clients.features.iloc[0].tolist()) == (0, [0, 0])


def test_a_unit_in_a_column_of_its_own_is_applied(homes, read):
    frame = homes.assign(lot=[43_560, 21_780, 2] * 20, lot_units=["sq ft", "sq ft", "Acres"] * 20)
    table = read(frame, clients="area,rooms,district,lot,lot units\n70,2,North,1,acres\n")
    assert table.features.lot[:3].tolist() == pytest.approx([43_560, 21_780, 87_120])
    assert table.clients.features.lot[0] == pytest.approx(43_560)


def test_a_share_matches_a_percentage(homes, read):
    shares = np.linspace(0.25, 0.75, 60).round(2)
    for column, cell, expected in ((shares, "50%", 0.5), ([f"{s:.0%}" for s in shares], "0.5", 50)):
        table = read(homes.assign(share=column), features=["share"], clients=f"share\n{cell}\n")
        assert table.clients.features.share[0] == expected


def test_clients_are_reworded_as_the_table_was(homes, read):
    frame = homes.assign(floor=["Penthouse"] * 5 + ["Ground", "1st", "2nd", "3rd", "4th"] * 11)
    table = read(frame, features=["floor"], clients="floor\nGround\nPenthouse\n")
    assert table.clients.features.floor.tolist() == table.features.floor[[5, 0]].tolist()
    clients = read(frame[5:], features=["floor"], clients="floor\nGround\nTop\n").clients
    assert clients.problems == {1: ['"Top" under "floor" is not one plain number, as in the table']}


def test_an_odd_cell_is_unknown_and_named(homes, read):
    clients = read(homes, clients="area,rooms,district\n70-90,3,North\n75,3,North\n").clients
    assert clients.missing.tolist() == [[True, False, False], [False] * 3]
    assert list(clients.problems) == [0]
    assert clients.problems[0][0].startswith('"70-90" under "area" is not')


def test_an_absent_column_is_unknown_and_named(homes, read):
    clients = read(homes, clients="area,garden\n75,yes\n").clients
    assert (clients.absent, clients.missing.tolist()) == (
        ("rooms", "district"),
        [[False, True, True]],
    )


@pytest.mark.parametrize("clients", ["area,rooms,district\n", "", "\ufeff\r\n"])
def test_a_file_without_rows_means_no_clients(homes, read, clients):
    assert read(homes, clients=clients).clients is None


def test_clients_bring_their_ids_and_listed_prices(homes, read):
    text = "Parcel ID,area,Asking price\n00417,75,€250.000\n00418,80,on request\n00419,80,$9\n"
    clients = read(homes.assign(price=homes.price.map("€{}".format)), clients=text).clients
    assert clients.ids == {"Parcel ID": ["00417", "00418", "00419"]}
    assert clients.listed.tolist() == pytest.approx([250_000, np.nan, np.nan], nan_ok=True)
    assert list(clients.problems) == [1, 2]


def test_a_total_among_the_clients_is_not_priced(homes, read):
    clients = "name,area,rooms,district\nAda,75,3,North\nBo,80,2,North\nTotal,155,5,\n"
    assert read(homes, clients=clients).clients.names == ("Ada", "Bo")
