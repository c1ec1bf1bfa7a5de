from pathlib import Path

import pytest
from invented import homes
from msgspec.structs import replace
from reading import text_of

import reportgen
from reportgen.results.answers.quotes import account_of


def section_of(results):
    text = text_of(results)
    start = text.rindex("Client prices")
    return text[start : text.index("Should this model be used?", start)]


@pytest.fixture(scope="module")
def stock():
    clients = homes(30, seed=1).drop(columns="age").astype({"rooms": object})
    clients = clients.assign(stock_id=[f"K{n:03}X" for n in range(30)])
    clients.loc[20, "price"] *= 2
    clients.loc[25, "price"] /= 2
    clients.loc[7, "rooms"] = "several"
    return reportgen.analyze(homes(400), clients=clients, jobs=1)


def test_planted_prices_lead_the_lists_and_ids_stay_out(stock):
    text = section_of(stock)
    assert "Most over-priced Listed Estimate Gap Low High Client 21 " in text
    assert "Most under-priced Listed Estimate Gap Low High Client 26 " in text
    assert "K020X" not in text


def test_absent_columns_are_named_and_problems_counted(stock):
    text = section_of(stock)
    assert "The clients’ file has no column for “age”" in text
    assert "1 client has a value to check" in text


def test_each_grade_shows_its_record(stock):
    grade = replace(stock.grades[0], confidence="medium", rows=80, within_10=0.55, mdape=0.09)
    grades = (grade, replace(grade, confidence="low", rows=4))
    assert "Medium 80 55% 9% Low 4 too few to say" in section_of(replace(stock, grades=grades))


def test_a_client_has_reasons_and_comparables_but_no_rival_price(boston):
    text = section_of(boston)
    assert text.count("No. 5") == text.count("Against a typical neighbourhood") == 3
    assert "is below the lowest on record, 12.6" in text
    assert "tree" not in text


def test_a_fact_has_one_line_of_adjustments_whatever_its_values(boston):
    for client in boston.clients:
        account = account_of(boston, client)
        names = [topic.feature for topic in account.adjusted_for if topic]
        assert sorted(names) == ["LSTAT", "PTRATIO", "RM"]
        for other in account.comparables:
            own = {one.feature: one.amount for one in other.sale.adjustments}
            assert other.amounts[:3] == pytest.approx([own.get(n, 0) for n in names], abs=1000)


def test_clients_of_the_first_release_keep_their_comparables():
    results = reportgen.load_results(Path(__file__).parents[1] / "stored/results-1.json")
    text = section_of(results)
    assert f"£{results.clients[0].comparables[0].price:,.0f}" in text
    assert "confidence" not in text
