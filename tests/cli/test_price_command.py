import io
import json
import re
import shutil
import subprocess
import sys
from datetime import date

import pandas as pd
import pytest
from invented import dated, homes
from msgspec.structs import replace
from pypdf import PdfReader

import reportgen
from reportgen.cli import main
from reportgen.render.sheets import Sheets
from reportgen.results.answers.quotes import account_of
from reportgen.results.clients import Contribution
from reportgen.runs import sheets

NAMES = ["Ann <b>Lee</b>", "../Bo", "Cy", "cy", "Cy"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with a table, its clients, its report and its model."""
    folder = tmp_path_factory.mktemp("made")
    dated(homes(400)).to_csv(folder / "homes.csv", index=False)
    clients = homes(5, seed=1).assign(name=NAMES)
    clients.loc[1, "rooms"] = None
    clients.to_csv(folder / "clients.csv", index=False)
    run(folder, "homes.csv", "clients.csv", "report", "--sheets")
    return folder


def run(folder, table, clients, out, *more):
    paths = ["--clients", folder / clients, "--save-model", folder / f"{out}.model"]
    quick = ["--out", folder / out, "--format", "html", "--jobs", "1", "--quiet", *more]
    assert main([*map(str, ["run", folder / table, *paths, *quick])]) == 0


@pytest.fixture
def price(made, capsys):
    def ask(*words, model=made / "report.model", status=0):
        capsys.readouterr()
        assert main(["price", str(model), *map(str, words)]) == status
        return capsys.readouterr()

    return ask


def same_prices(one, other):
    ran, asked = (pd.read_csv(folder / "predictions.csv") for folder in (one, other))
    shared = [name for name in ran if name not in ("tree_price", "trial_range", "refit_range")]
    pd.testing.assert_frame_equal(ran[shared], asked[shared], check_exact=True)
    return asked


def amounts(text):
    return [int(n.replace(",", "").replace("−", "-")) for n in re.findall(r"−?\d+,\d{3}", text)]


def test_a_file_gets_exactly_the_prices_of_the_run(made, price, tmp_path):
    for _ in range(2):
        shown = price(made / "clients.csv", "--out", tmp_path).out
    assert same_prices(made / "report", tmp_path).name.tolist() == NAMES
    assert "1 client lacks some facts" in shown


def test_a_split_model_gives_the_prices_of_the_run_and_counts_the_rest(price, tmp_path):
    homes(300).assign(town=["Leeds", "York"] * 150).to_csv(tmp_path / "homes.csv", index=False)
    clients = homes(3, seed=2).assign(town=["York", "Hull", "Leeds"])
    clients.to_csv(tmp_path / "clients.csv", index=False)
    run(tmp_path, "homes.csv", "clients.csv", "split", "--split-by", "town", "--sheets")
    drawn = {str(path.relative_to(tmp_path / "split")) for path in tmp_path.rglob("*.pdf")}
    assert drawn == {"York/sheets/Client 1.pdf", "Leeds/sheets/Client 3.pdf"}
    model, out = tmp_path / "split.model", tmp_path / "out"
    said = price(tmp_path / "clients.csv", "--json", "--sheets", "--out", out, model=model)
    assert same_prices(tmp_path / "split", out).price.isna().tolist() == [False, True, False]
    assert json.loads(said.out)[1] == {
        "name": "Client 2",
        "price": None,
        "problem": 'there is no model for "Hull"',
    }
    assert "1 of 3 rows got no price" in said.err
    assert "Leeds" in PdfReader(out / "sheets/Client 3.pdf").pages[0].extract_text()
    assert 'Did you mean "Leeds"?' in price("area=80", "town=Leds", model=model, status=2).err


def test_one_item_is_explained_in_amounts_that_add_up(price):
    head, steps, grid, *rest = price("area=180", "quality=Harbour").out.split("\n\n")
    *parts, total = (amounts(line)[-1] for line in steps.splitlines())
    assert sum(parts) == total == amounts(head)[0]
    assert total == pytest.approx(1.3 * (2000 * 180 + 9000 * 3.5), rel=0.1)
    lines = grid[grid.index("Price") :].splitlines()
    cells = [[(amounts(cell) or [0])[0] for cell in line.split()[-5:]] for line in lines]
    assert [sum(column) for column in zip(*cells[:-1], strict=True)] == cells[-1]
    words = " ".join(" ".join(rest).split())
    assert "Knowing “rooms” would help most" in words
    assert re.search(r"fitted on .*, today, .* Its verdict: fit for pricing", words)


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("aera=80", 'the model has no column "aera". Did you mean "area"?'),
        ("quality=Harbor", 'the table has no "Harbor" under "quality". Did you mean "Harbour"?'),
        ("area=big", '"big" under "area" is not'),
    ],
)
def test_a_slip_in_a_fact_is_named(price, fact, message):
    assert message in price("rooms=3", fact, status=2).err


def test_one_item_loads_nothing_for_drawing(made):
    code = (
        "import sys; from reportgen.cli import main; main(['price', sys.argv[1], 'area=80']);"
        "sys.exit(' '.join({'weasyprint', 'reportgen.render.charts'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code, made / "report.model"], check=True)


def test_each_client_gets_a_tagged_page_that_names_nobody_else(made, price, tmp_path):
    price(made / "clients.csv", "--sheets", "--out", tmp_path)
    files = sheets.sheet_names(NAMES)
    assert {tmp_path / name for name in files} == set(tmp_path.rglob("*.pdf"))
    pdf = PdfReader(tmp_path / files[0])
    (page,) = pdf.pages
    assert "/StructTreeRoot" in pdf.root_object
    text = " ".join(page.extract_text().split())
    assert NAMES[0] in text
    assert not re.search(r"(?i)\b(Bo|Cy|model|blend|tree|feature|fold)\b", text)
    assert "estimate, not a valuation" in text
    steps = text[text.index("A typical home") : text.index("Each fact")]
    *parts, total = amounts(steps)
    assert sum(parts) == total == round(pd.read_csv(tmp_path / "predictions.csv").price[0], -3)


def test_names_of_files_differ_even_where_case_does_not_count():
    names = ["Cy", "cy", "Cy", "Cy (2)", "CON", "a/b", "a\\b", "..", "x" * 300, "x" * 301, "x.pdf"]
    files = sheets.sheet_names(names)
    assert len({name.casefold() for name in files}) == len(names)
    assert all(re.fullmatch(r'sheets/[^/\\:*?"<>|.][^/\\:*?"<>|]{,70}\.pdf', f) for f in files)
    assert "sheets/CON.pdf" not in files
    assert sheets.sheet_names(["Ann", "Ann"]) == ["sheets/Ann.pdf", "sheets/Ann (2).pdf"]


def test_earlier_sheets_stay_and_an_edited_one_is_not_replaced(price, tmp_path):
    for name in ("Ann", "Bo", "Ann"):
        price("area=80", f"name={name}", "--sheets", "--out", tmp_path)
    assert sorted(path.name for path in (tmp_path / "sheets").iterdir()) == ["Ann.pdf", "Bo.pdf"]
    (tmp_path / "sheets/Bo.pdf").write_text("signed")
    assert "was edited" in price("area=9", "name=Bo", "--sheets", "--out", tmp_path, status=2).err
    assert (tmp_path / "sheets/Bo.pdf").read_text() == "signed"


def test_sheets_without_a_folder_get_a_new_one(price, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = [price("area=80", "--sheets").out.splitlines()[-1] for _ in range(2)]
    assert {tmp_path / line for line in said} == set(tmp_path.glob("prices/*/sheets/*.pdf"))
    assert said[0] != said[1]


def test_no_report_and_no_file_of_anybody_else_is_lost(made, price, tmp_path):
    ignored = shutil.ignore_patterns("*sheets*")
    report = shutil.copytree(made / "report", tmp_path / "report", ignore=ignored)
    before = {path: path.read_bytes() for path in report.iterdir()}
    assert "holds a report" in price("area=80", "--out", report, status=2).err
    assert {path: path.read_bytes() for path in report.iterdir()} == before

    figures = json.loads(before[report / "results.json"]) | {"clients": [], "client_count": 0}
    (report / "results.json").write_text(json.dumps(figures))
    price("area=80", "--out", report)
    assert set(report.iterdir()) == set(before)

    (tmp_path / "predictions.csv").write_text("mine")
    assert "not written by reportgen" in price("area=80", "--out", tmp_path, status=2).err


def test_the_models_templates_are_used_while_they_exist(made, price, tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "price.txt.j2").write_text("Ours")
    (own / "sheet.html.j2").write_text("<title>A</title><p>{{ c.name }} of {{ r.clients|length }}")
    model = tmp_path / "own.model"
    reportgen.fit(homes(150), report={"templates": str(own)}, jobs=1).save(model)
    assert price("area=80", "--sheets", "--out", tmp_path, model=model).out.startswith("Ours")
    assert PdfReader(tmp_path / "sheets/Client 1.pdf").pages[0].extract_text() == "Client 1 of 0"
    moved = own.rename(tmp_path / "moved")
    said = price("area=80", model=model)
    assert "confidence" in said.out
    assert "are not here" in said.err
    assert price("area=80", "--templates", moved, model=model) == ("Ours\n", "")


def test_too_many_sheets_are_refused(made, price, tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_SHEETS", 4)
    said = price(made / "clients.csv", "--sheets", "--out", tmp_path, status=2)
    assert "there are 5 clients, and the limit is 4 sheets" in said.err
    assert not list(tmp_path.iterdir())


def test_a_run_refuses_too_many_sheets_before_it_analyses(made, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sheets, "MOST_SHEETS", 4)
    words = ["run", made / "homes.csv", "--clients", made / "clients.csv", "--out", tmp_path]
    assert main([*map(str, words), "--sheets", "--jobs", "1"]) == 2
    *stages, error = capsys.readouterr().err.splitlines()
    assert stages == ["Reading the table"]
    assert "the limit is 4 sheets" in error


def test_a_run_and_its_model_give_the_same_sheets(made, price, tmp_path):
    price(made / "clients.csv", "--sheets", "--out", tmp_path)
    for name in sheets.sheet_names(NAMES):
        ran, asked = (PdfReader(folder / name).pages[0] for folder in (made / "report", tmp_path))
        assert ran.extract_text() == asked.extract_text()


def test_results_that_list_only_some_clients_give_no_sheets(made):
    results = reportgen.load_results(made / "report")
    with pytest.raises(reportgen.InputError, match="3 of the clients have no reasons"):
        sheets.draw_sheets([replace(results, clients=results.clients[:2])])


@pytest.mark.parametrize(("missed", "allows"), [(0.08, "price"), (0.12, "start")])
def test_a_grade_that_misses_by_over_the_limit_sets_no_price(made, missed, allows):
    results = reportgen.load_results(made / "report")
    grade = replace(results.grades[0], confidence="medium", rows=100, mdape=missed)
    client = replace(results.clients[0], confidence="medium", outside_data=(), clash=(), as_of=None)
    assert account_of(replace(results, verdict="use", grades=(grade,)), client).allows == allows


def test_the_reasons_never_pass_below_nothing(made):
    results = reportgen.load_results(made / "report")
    amounts = {"area": -110_000, "rooms": 20_000, "age": 15_000}
    reasons = tuple(Contribution(feature=f, kind="column", amount=a) for f, a in amounts.items())
    client = replace(results.clients[0], start=100_000, price=25_000, contributions=reasons)
    account = account_of(results, client)
    assert [step.amount for step in account.steps] == [20_000, 15_000, -110_000]
    assert account.main_reasons[0].reason.feature == "area"


def test_a_failed_model_says_so_before_anything_else(made):
    results = replace(reportgen.load_results(made / "report"), verdict="avoid")
    page = Sheets(results, date(2030, 1, 1)).html(results.clients[0])
    assert page.index("Do not rely on this estimate") < page.index("The facts")
    assert "good enough" not in page


def test_sheets_drawn_in_two_processes_keep_their_order(made, monkeypatch):
    monkeypatch.setattr(sheets, "BATCH", 1)
    stages = []
    results = reportgen.load_results(made / "report")
    drawn = sheets.draw_sheets([results], jobs=2, progress=stages.append)
    titles = [PdfReader(io.BytesIO(pdf)).metadata.title for pdf in drawn.files.values()]
    assert titles == [f"Price estimate: {name}" for name in NAMES]
    assert stages[-1] == "Drew 4 of 5 sheets"
