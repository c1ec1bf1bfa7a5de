"""No name and no street address is shown, and an address still gives its town."""

import msgspec
import numpy as np
import pandas as pd
import pytest

from reportgen.analysis.describe.statistics import describe_data

RANDOM = np.random.default_rng(4)
NUMBERS = RANDOM.integers(1, 120, 400)
STEMS = RANDOM.choice(["Larch", "Tamar", "Orvell", "Quince", "Bexley", "Halden", "Norrow"], 400)


def people(firsts, lasts, pattern="{} {}"):
    random = np.random.default_rng(0)
    pairs = zip(random.choice(firsts.split(), 400), random.choice(lasts.split(), 400), strict=True)
    return [pattern.format(*pair) for pair in pairs]


def left_out(table):
    return {item.name: item.reason for item in table.excluded}


@pytest.mark.parametrize(
    "names",
    [
        people("Oriel Tamsin Wystan", "Pellow Garrity Undset Voake"),
        people("ORIEL TAMSIN WYSTAN", "PELLOW GARRITY UNDSET", "{1}, {0}"),
        people("Sanne Joost Femke", "Berg Dijk Veen", "{} van der {}"),
        people("maria joão", "silva souza"),
        people("Иван Ольга Пётр", "Смирнов Кузнецова"),
        people("王 李 张 陈", "伟 芳 秀英 敏", "{}{}"),
        people("佐藤 鈴木 田中", "太郎 花子 健"),
        people("김 이 박", "민준 서연 지호", "{}{}"),
        people("Mr Mrs", "Pellow Garrity"),
        people("Sarah David Emma Wystan", "x", "{}"),
        [f"Ori{chr(97 + n % 20)}l Pel{chr(97 + n // 20)}ow" for n in range(400)],
    ],
)
def test_names_are_left_out_under_any_header(register, study, names):
    assert left_out(study(register().assign(x7=names))) == {"x7": "personal"}


def test_an_agent_who_keeps_to_one_town_is_still_a_person(register, study):
    frame = register()
    agents = np.array(people("Oriel Tamsin Wystan Ysolde", "Pellow Garrity Undset Voake"))
    frame["handled"] = np.unique(agents)[3 * pd.factorize(frame.town)[0] + np.arange(400) % 3]
    assert left_out(study(frame)) == {"handled": "personal"}


@pytest.mark.parametrize(
    "labels",
    [
        "Dark Blue,Light Blue,Dark Red,Light Red,Dark Grey,Light Grey",
        "Single Family,Town House,Semi Detached,End Terrace,Mobile Home,Ground Flat",
        "Peugeot 208,Peugeot 308,Mazda 3,Mazda 6,Fiat 500,Volvo 240",
        "4 wheel drive,2 wheel drive",
    ],
)
def test_labels_that_are_no_people_stay(register, study, labels):
    assert study(register().assign(x7=np.resize(labels.split(","), 400))).excluded == ()


def test_districts_of_two_words_stay_because_they_bear_on_the_price(register, study):
    frame = register()
    half = np.arange(400) % 2
    names = frame.town + np.where(half, " Moor", "ton Ash") + frame.town.str[1:3]
    assert study(frame.drop(columns="town").assign(x7=names)).kinds["x7"] == "category"


ADDRESSES = [
    "{n} {s} Road",
    "{s}straße {n}",
    "{n} rue {s}",
    "Via {s}, {n}",
    "ul. {s}owa {n}/4",
    "{s}ská {n}",
    "{s} Sokak No:{n}",
    "Rua {s}, {n}",
]


@pytest.mark.parametrize("pattern", ADDRESSES)
def test_addresses_are_left_out_under_any_header(register, study, pattern):
    cells = [pattern.format(n=n, s=s) for n, s in zip(NUMBERS, STEMS, strict=True)]
    assert left_out(study(register().assign(x7=cells))) == {"x7": "personal"}


def test_an_address_that_many_flats_share_is_left_out(register, study):
    frame = register().assign(x7=[f"{n % 9 + 1} Larch Road" for n in range(400)])
    assert left_out(study(frame)) == {"x7": "personal"}


@pytest.mark.parametrize(
    "pattern",
    [
        *(f"{street}, {{t}}" for street in ADDRESSES if "ská" not in street),
        "Flat 2, {n} {s} Road, {t}, ZZ{n} 4AB",
        "{n} {s} St, {t}, WA 98{n:03}",
        "{s}weg {n}, 10{n:03} {t}, Deutschland",
        "{s}weg {n} 10{n:03} {t}",
        "{n} {s} Road {t}",
        "Oriel Pellow, {n} {s} Road, {t}",
    ],
)
def test_an_address_gives_its_town_to_table_and_clients(register, study, pattern):
    frame = register()
    towns = frame.pop("town").tolist()
    frame["x7"] = [
        pattern.format(n=n, s=s, t=t) for n, s, t in zip(NUMBERS, STEMS, towns, strict=True)
    ]
    asked = [
        pattern.format(n=3, s="Zinnia", t="Dovemere"),
        "cinderby",
        "9 Zinnia Road",
        "9 Zinnia Road, Fenby",
    ]
    table = study(frame, clients=frame[:4].assign(x7=asked))
    assert (table.kinds["x7"], table.features.x7.tolist()) == ("place", towns)
    assert table.clients.features.x7.tolist()[:3] == ["Dovemere", "Cinderby", np.nan]
    shown = msgspec.json.encode([table.schema, describe_data(table)]).decode()
    assert not any(word in shown for word in {*STEMS, "Pellow"})
    assert "Zinnia" not in str(table.clients.features.x7.tolist())


@pytest.mark.parametrize(
    ("pattern", "towns"),
    [
        ("{t}六本木{n}丁目2-3", ["東京都港区", "東京都北区"]),
        ("{t}中山路{n}號", ["臺北市大安區", "新北市板橋區"]),
        ("г. {t}, ул. Ленина, {n}", ["Тула", "Омск"]),
    ],
)
def test_some_addresses_start_with_the_town(register, study, pattern, towns):
    cells = [pattern.format(n=n, t=t) for n, t in zip(NUMBERS, towns * 200, strict=True)]
    assert (
        study(register().drop(columns="town").assign(x7=cells)).features.x7.tolist() == towns * 200
    )


def test_a_town_is_not_taken_twice(register, study):
    frame = register()
    frame["address"] = [f"{n} Larch Road, {t}" for n, t in zip(NUMBERS, frame.town, strict=True)]
    assert left_out(study(frame)) == {"address": "personal"}


def test_a_label_is_shown_if_three_items_share_it_or_the_study_asks(register, study):
    frame = register().assign(finish=["gilt"] * 2 + ["oak"] * 3 + ["plain"] * 395)
    frame = pd.concat([frame, frame[:2]])
    table = study(frame)
    assert [table.shows("finish", label) for label in ("gilt", "oak", "teak")] == [
        False,
        True,
        False,
    ]
    assert [share.value for share in describe_data(table).features[-1].shares] == ["plain", "oak"]
    assert study(frame, identify=["finish"]).shows("finish", "gilt")


@pytest.mark.parametrize(
    ("name", "cells", "sensitive"),
    [
        ("Geschlecht", [1, 2], True),
        ("性別", [1, 2], True),
        ("Staatsangehörigkeit", ["a", "b"], True),
        ("buyer_age", [31, 45], True),
        ("pctBlack", [3.5, 4.5], True),
        ("q4", ["Female", "Male"], True),
        ("q5", ["casado", "soltero"], True),
        ("age", [31, 45], False),
        ("colour", ["black", "white"], False),
        ("terrace", ["a", "b"], False),
    ],
)
def test_sensitive_features(register, study, name, cells, sensitive):
    assert study(register().assign(**{name: cells * 200})).sensitive == (name,) * sensitive


def test_a_label_can_show_a_feature_to_be_sensitive(register, study):
    assert study(register(), {"rooms": {"label": "Poverty band"}}).sensitive == ("rooms",)
