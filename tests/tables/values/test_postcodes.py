"""A postcode tells where a row is, however fine it is."""

import numpy as np
import pytest

from reportgen.study import make_study
from reportgen.tables import read_markets, read_table


@pytest.mark.parametrize(
    ("pattern", "districts", "clients", "expected"),
    [
        ("{} {}A{}", ["LS1", "LS17", "W1A"], ["LS1 7AB", "ls178ab", "W1A"], ["LS1", "LS17", "W1A"]),
        ("{} {}{}1", ["K1A", "M5V", "H2X"], ["m5v 9z9", "K1A"], ["M5V", "K1A"]),
        ("{} X{}{}3", ["A94", "D6W", "T12"], ["A94X2Y3", "D6W"], ["A94", "D6W"]),
        ("{}{} A{}", ["101", "351", "971"], ["1010 ZZ"], ["1010"]),
    ],
)
def test_full_codes_give_way_to_districts(homes, read, pattern, districts, clients, expected):
    codes = [pattern.format(districts[n % 3], n // 30, chr(65 + n % 26)) for n in range(60)]
    table = read(
        homes.assign(postcode=codes),
        features=["postcode"],
        clients="\n".join(["postcode", *clients]),
    )
    assert table.features.postcode.value_counts().min() >= 10
    assert table.clients.features.postcode.tolist() == expected


def test_numbers_lose_only_the_digits_that_they_must(homes, read):
    codes = [f"{(1310, 4538, 22041)[n % 3]:05}-{n:02}0" for n in range(60)]
    table = read(homes.assign(cep=codes), features=["cep"], clients="cep\n4538199\n04538\n")
    assert table.features.cep.tolist() == [code[:5] + "xxx" for code in codes]
    assert table.clients.features.cep.tolist() == ["04538xxx"] * 2
    zips = [str(98100 + 10 * (n % 7) + n // 7) for n in range(60)]
    assert read(homes.assign(zip=zips)).features.zip.tolist() == [z[:4] + "x" for z in zips]


def test_codes_that_many_rows_share_stay_whole(homes, read):
    codes = ["LS1 7AB", "LS1 8AB", "LS17 8AB"] * 20
    assert read(homes.assign(postcode=codes)).features.postcode.tolist() == codes


def test_a_clients_full_code_finds_the_tables_district(homes, read):
    frame = homes.assign(postcode=["LS1", "LS17"] * 30)
    table = read(frame, features=["postcode"], clients="postcode\nLS1 7AB\nLS9 1AA\nLS1 7\n")
    assert table.clients.features.postcode.tolist() == ["LS1", "LS9 1AA", "LS1"]


def test_markets_keep_their_whole_codes(homes, read):
    codes = [f"LS1 {n % 10}A{chr(65 + n // 10)}" for n in range(60)]
    markets = read(homes.assign(postcode=codes), split_by="postcode", reader=read_markets)
    assert set(markets.too_small) == set(codes)


def test_the_study_can_call_numbers_places(homes, save):
    path = save(homes.assign(sub=np.arange(60) % 7 + 1))
    settings = {"data": {"source": str(path)}}
    assert read_table(make_study(settings)).kinds["sub"] == "numeric"
    table = read_table(make_study(settings | {"columns": {"sub": {"kind": "place"}}}))
    assert (table.kinds["sub"], table.features["sub"][0]) == ("place", "1")
