import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError


def dropped(table):
    return {item.reason: item.count for item in table.dropped}


def grouped(price, gap):
    return f"{price:,}".replace(",", gap)


@pytest.mark.parametrize(
    ("write", "currency"),
    [
        (lambda p: f"${p:,}.00", "$"),
        (lambda p: f"USD {p:,}", "USD"),
        (lambda p: f"{p}EUR", "EUR"),
        (lambda p: f"€ {grouped(p, '.')},-", None),
        (lambda p: f"R$ {grouped(p, '.')},00", "BRL"),
        (lambda p: f"CHF {grouped(p, '’')}.–", "CHF"),
        (lambda p: f"{grouped(p, chr(0xA0))} руб.", "RUB"),
        (lambda p: f"{grouped(p, ' ')} Kč", "CZK"),
        (lambda p: f"{grouped(p, ' ')} kr", "kr"),
        (lambda p: f"R {grouped(p, ' ')}", "ZAR"),
        (lambda p: f"Rs.{p:,}/-", "Rs"),
        (lambda p: f"€ {p:,} k.k.", "EUR"),
        (lambda p: f"€ {p:,} k/k", "EUR"),
        (lambda p: f"${p:,} o.b.o.", "$"),
        (lambda p: f"Offers over £{p:,}", "GBP"),
        (lambda p: f"£{p:,} pcm (£{p // 4:,} pw)", "GBP"),
        (lambda p: f"{p}.0 руб./ За месяц, Залог - {2 * p} руб.", "RUB"),
        (lambda p: f"{p // 10_000}万{p % 10_000:04}円", "JPY"),
        (lambda p: f"PKR {p // 100_000} Lakh {p % 100_000 // 1000} Thousand", "PKR"),
        (lambda p: f"{p // 1000} EUR k", "EUR"),
        (lambda p: f"{p // 1000}k€", "EUR"),
        (lambda p: f"{p // 1000} TEUR", "EUR"),
        (lambda p: f"{p // 1000} тыс. ₽", "RUB"),
        (lambda p: f"R$ {p // 1000} mil", "BRL"),
        (lambda p: f"₹{p / 1e5:g} Lac", "INR"),
        (lambda p: f"{p:.3e}".replace("e+0", "e+00") if p > 400_000 else f"{p:.0f}", None),
        (lambda p: f"{p:.3E}".replace(".", ","), None),
        (lambda p: f"{p / 1e7:.4f} Cr", None),
        (lambda p: f"{p / 1e4:g}万", None),
        (lambda p: f"{p / 1e4:g}万円", "JPY"),
        (lambda p: f"{p / 1e6:g} Mio. €".replace(".", ",", 1), "EUR"),
        (lambda p: f"{p:.4E}", None),
        (lambda p: f'="{p}"', None),
        (lambda p: f"₹{p / 1e5:g} Lac".encode().decode("cp1252"), "INR"),
        (lambda p: f"{p} zł".encode().decode("cp1252"), "PLN"),
        (lambda p: f"€{p}".encode().decode("mac_roman"), "EUR"),
        (lambda p: f"{p}{'¹²³⁴①'[p // 1000 % 5]}", None),
        (lambda p: f"¹{p / 1e5:g}² Lac³", None),
        (lambda p: f"{p / 1e5:g} (lakh)", None),
        (lambda p: f"['${p:,}']", "$"),
        (lambda p: str(p).translate({48 + d: 0xFF10 + d for d in range(10)}), None),
        (lambda p: str(p).translate({48 + d: 0x660 + d for d in range(10)}), None),
    ],
)
def test_spellings_give_the_same_prices(homes, read, write, currency):
    written = homes.assign(price=homes.price.map(write), area=homes.area.map("{:.1f}".format))
    if written.price[0].endswith(",-"):
        written["area"], currency = written.area.str.replace(".", ","), "EUR"
    table = read(written, sep=";")
    assert table.prices.tolist() == homes.price.tolist()
    assert table.currency == currency


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("200,000 - 250,000", "unreadable_price"),
        ("200-250K", "unreadable_price"),
        ("12 of 25", "unreadable_price"),
        ("A250000", "unreadable_price"),
        ("25¹0000", "unreadable_price"),
        ("#250000", "unreadable_price"),
        ("2024-01-31", "unreadable_price"),
        ("25,00,0", "unreadable_price"),
        ("under 250,000", "unreadable_price"),
        ("250000%", "unreadable_price"),
        ("250000 K", "unreadable_price"),
        ("1e400", "unreadable_price"),
        ("450M", "other_unit"),
        ("POA", "no_price"),
        ("inf", "no_price"),
        ("-250000", "nominal_price"),
        ("($250,000)", "nominal_price"),
        ("250000-", "nominal_price"),
        ("100", "nominal_price"),
        ("250,000+", "other_unit"),
        ("250,000 per year", "other_unit"),
        ("4,000/m²", "other_unit"),
        ("4,000 zorkmids", "other_unit"),
        ("99999999", "placeholder_price"),
        ("123456789", "placeholder_price"),
    ],
)
def test_what_is_no_market_price_is_set_aside(homes, read, cell, reason):
    table = read(homes.assign(price=[cell, *homes.price[1:]]))
    assert table.prices.tolist() == homes.price[1:].tolist()
    assert dropped(table) == {reason: 1}


@pytest.mark.parametrize(("sign", "encoding"), [("£", "cp1252"), ("Â£", "utf-8")])
@pytest.mark.parametrize("without", ["district", "rooms"])
def test_pounds_survive_a_doubtful_code_page(homes, read, sign, encoding, without):
    written = homes.assign(price=sign + homes.price.astype(str)).drop(columns=without)
    table = read(written.to_csv(index=False).encode(encoding))
    assert (table.currency, table.prices.tolist()) == ("GBP", homes.price.tolist())


def test_three_decimals_of_a_million_are_not_thousands(homes, read):
    cells = ["$1.250M", *(f"${p // 1000}K" for p in homes.price[1:])]
    assert read(homes.assign(price=cells)).prices[0] == 1_250_000
    with pytest.raises(InputError, match="--decimal"):
        read(homes.assign(price=[f"1,{p // 1000} Mio" for p in homes.price]))


def test_a_point_in_millions_does_not_speak_for_full_sums(homes, read):
    written = homes.assign(price=["1.2M"] * 9 + [grouped(p, ".") for p in homes.price[9:]])
    with pytest.raises(InputError, match="--decimal"):
        read(written)
    assert read(written, decimal=",").prices[8:10].tolist() == [1.2e6, homes.price[9]]


def test_a_real_mansion_stays(homes, read):
    assert read(homes.assign(price=[48_500_000, *homes.price[1:]])).prices[0] == 48_500_000


def test_the_nominal_share_can_be_lowered(homes, read):
    assert read(homes.assign(price=[100, *homes.price[1:]]), nominal_share=0).prices[0] == 100


def test_japanese_hundred_millions(homes, read):
    cells = ["1億2000万円", "2億円", *(f"{p // 100}万円" for p in homes.price[2:])]
    assert read(homes.assign(price=cells)).prices[:3].tolist() == [12e7, 2e8, homes.price[2] * 100]


@pytest.mark.parametrize("area", [75, "75.5"])
def test_round_sums_with_a_dot_are_never_taken_for_decimals(homes, read, area):
    written = homes.assign(area=area, price=[grouped(p, ".") for p in homes.price])
    with pytest.raises(InputError, match="--decimal"):
        read(written)
    assert read(written, decimal=",").prices.tolist() == homes.price.tolist()
    assert read(written, decimal=".").prices.tolist() == (homes.price / 1000).tolist()


def test_three_true_decimals_follow_the_other_columns(homes, read):
    prices = (homes.price + np.arange(60) * 7 + 1) / 1000
    assert read(homes.assign(price=prices.map("{:.3f}".format))).prices.tolist() == prices.tolist()


@pytest.mark.parametrize(("first", "value"), [("1.250.000", 1_250_000), ("950", 950)])
def test_one_cell_can_prove_that_dots_count_thousands(homes, read, first, value):
    cells = [first, *(grouped(p, ".") for p in homes.price[1:])]
    table = read(homes.assign(price=cells), nominal_share=0)
    assert table.prices.tolist() == [value, *homes.price[1:]]


def test_one_slip_does_not_turn_thousands_into_decimals(homes, read):
    with pytest.raises(InputError, match="--decimal"):
        read(homes.assign(price=["99.5", *(grouped(p, ".") for p in homes.price[1:])]))


def test_coordinates_do_not_speak_for_a_files_decimal_mark(homes, read):
    written = homes.assign(
        area=[str(a).replace(".", ",") for a in homes.area],
        lat=48 + homes.area / 1e4,
        price=[grouped(p, ".") for p in homes.price],
    )
    assert read(written, sep=";").prices.tolist() == homes.price.tolist()


def test_mil_needs_a_currency(homes, read):
    written = homes.assign(price=[f"${p / 1e5:.2f} mil" for p in homes.price])
    with pytest.raises(InputError, match="--currency"):
        read(written)
    assert read(written, currency="USD").prices[0] == homes.price[0] * 10
    assert read(written, currency="MXN").prices[0] == homes.price[0] / 100


def test_currencies_are_never_mixed(homes, read):
    both = pd.concat([homes, homes[:40]])
    both["price"] = [f"{p} €" for p in homes.price] + [f"£{p + 5}" for p in homes.price[:40]]
    euros, pounds = read(both), read(both, currency="GBP")
    assert (euros.currency, dropped(euros)) == ("EUR", {"other_currency": 40})
    assert pounds.prices.tolist() == (homes.price[:40] + 5).tolist()


@pytest.mark.parametrize(("rate", "rows"), [(1, 60), (900, 50)])
def test_a_dollar_sign_is_usd_only_at_the_same_level(homes, read, rate, rows):
    cells = [f"$ {p * rate}" for p in homes.price[:10]] + [f"USD {p}" for p in homes.price[10:]]
    table = read(homes.assign(price=cells))
    assert (table.currency, len(table.prices)) == ("USD", rows)


def test_currency_and_scale_in_columns_of_their_own(homes, read):
    written = homes.assign(
        price=[p / (1e7 if i % 2 else 1e5) for i, p in enumerate(homes.price)],
        price_unit=["L", "Cr"] * 30,
        currency=["UF"] * 5 + ["INR"] * 55,
    )
    table = read(written)
    assert table.prices.tolist() == homes.price[5:].tolist()
    assert (table.currency, list(table.kinds)) == ("INR", ["area", "rooms", "district"])


def test_weekly_and_monthly_rents_are_not_mixed(homes, read):
    cells = [f"£{p // 200} {'pw' if i < 9 else 'pcm'}" for i, p in enumerate(homes.price)]
    assert dropped(read(homes.assign(price=cells))) == {"other_unit": 9}


@pytest.mark.parametrize(
    ("name", "currency"),
    [("Price (EUR)", "EUR"), ("price_usd", "USD"), ("price [k$]", None), ("总价(万元)", None)],
)
def test_a_headers_currency_counts_only_without_a_scale(homes, read, name, currency):
    assert read(homes.rename(columns={"price": name})).currency == currency


def test_the_price_is_found_by_its_name(homes, read):
    extra = homes.assign(price_per_m2=homes.price / homes.area, price_type=["a", "b"] * 30)
    assert read(extra.rename(columns={"price": "Kaufpreis"})).target == "Kaufpreis"
    with pytest.raises(InputError, match=r'"price", "list price".*--target'):
        read(homes.assign(**{"list price": homes.price + homes.rooms * 9000}))
    with pytest.raises(InputError, match=r'--target.*"MEDV"'):
        read(homes.rename(columns={"price": "MEDV"}))


def test_a_target_of_words_is_refused(homes, read):
    with pytest.raises(InputError, match='"district" holds no prices'):
        read(homes, target="District")


def test_thousands_that_a_spreadsheet_made_decimals_are_refused(homes, read):
    with pytest.raises(InputError, match="spreadsheet"):
        read(homes.assign(price=["1.250.000", *(homes.price[1:] // 1000)]))


def test_one_column_in_another_notation_does_not_unsettle_the_file(homes, read):
    written = homes.assign(
        area=[str(a).replace(".", ",") for a in homes.area],
        baths=["1,5", "2"] * 30,
        score=["0.25", "1.5"] * 30,
        price=[grouped(p, ".") for p in homes.price],
    )
    assert read(written, sep=";").prices.tolist() == homes.price.tolist()


def test_rent_for_each_person_is_set_aside(homes, read):
    cells = [f"£{300 + n} {'pw' if n % 6 else 'pppw'}" for n in range(60)]
    dropped = read(homes.assign(price=cells)).dropped
    assert [(d.reason, d.count) for d in dropped] == [("other_unit", 10)]


def test_round_euros_with_a_dot_are_thousands_and_fuel_prices_are_not(homes, read):
    frame = homes[["rooms", "district"]]
    cars = read(frame.assign(price=[f"{n + 2}.{n % 9}90 € VB" for n in range(60)]))
    assert cars.prices[:2].tolist() == [2090, 3190]
    for pattern in ("1.{}9 €", "1.{}0 €", "${}.450"):
        with pytest.raises(InputError, match="--decimal"):
            read(frame.assign(price=[pattern.format(10 + n) for n in range(60)]))


def test_a_cheap_kind_of_item_is_kept_and_token_sums_are_not(homes, read):
    bikes = homes.head(25).assign(district="Bike shed", price=np.arange(25) * 7 + 200)
    tokens = homes.tail(25).assign(price=np.resize([1, 10, 100], 25))
    assert read(pd.concat([homes, bikes])).dropped == ()
    assert read(pd.concat([homes, tokens])).dropped[0].count == 25
    assert read(pd.concat([homes, bikes.assign(district=homes.district)])).dropped[0].count == 25
