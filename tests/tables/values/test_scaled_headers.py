import pytest

from reportgen.tables.values.prices import header_currency, header_unit


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("price (ten thousand yuan)", "10,000 yuan"),
        ("总价(万元)", "10,000 yuan"),
        ("总价（万）", "10,000"),
        ("価格(百万円)", "million yen"),
        ("거래금액(만원)", "10,000 won"),
        ("price_in_lakhs", "lakh"),
        ("PriceInLakhs", "lakh"),
        ("TARGET(PRICE_IN_LACS)", "lakh"),
        ("Price (₹ Cr)", "crore rupees"),
        ("$000s", "thousand dollars"),
        ("Price ('000)", "thousand"),
        ("MEDV in $1000's", "thousand dollars"),
        ("price x1,000,000", "million"),
        ("price_10k", "10,000"),
        ("value ($100k)", "100,000 dollars"),
        ("Price (£m)", "million pounds"),
        ("Kaufpreis TEUR", "thousand euros"),
        ("prix (k€)", "thousand euros"),
        ("Pris MSEK", "million SEK"),
        ("Цена, млн руб.", "million RUB"),
        ("Fiyat (bin TL)", "thousand TRY"),
        ("Preço (R$ mil)", "thousand BRL"),
        ("precio (mil)", "mil"),
        ("precio en miles de euros", "thousand euros"),
        ("price (10000 NT$/ping)", "10,000 TWD"),
    ],
)
def test_a_scale_in_the_name(name, unit):
    assert (header_unit(name), header_currency(name)) == (unit, None)


@pytest.mark.parametrize(
    "name",
    [
        "price",
        "price_m2",
        "Price (€/m²)",
        "rent €/m",
        "price per 1000 km",
        "price_2000",
        "price_bin",
        "price B",
        "rent_pm",
        "總價元",
        "price (KRW)",
        "Price TRY",
    ],
)
def test_no_scale_in_the_name(name):
    assert header_unit(name) is None
