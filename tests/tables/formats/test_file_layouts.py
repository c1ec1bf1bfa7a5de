import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow.json
import pytest

from reportgen.errors import InputError
from reportgen.study import make_study
from reportgen.tables import limits, read_table


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def open_document(frame):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        content = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{content}</table:table-cell>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows_of(frame)
    )
    table = f'<table:table table:name="Sales">{rows}</table:table>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{table}</office:document-content>",
    }
    return zipped(**members)


def stata(frame, version):
    content = io.BytesIO()
    frame.astype({"district": "category"}).to_stata(content, write_index=False, version=version)
    return content.getvalue()


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_lines(frame, at, *extra):
    lines = text(frame).splitlines()
    return "\n".join([*lines[:at], *extra, *lines[at:]])


def assert_same(table, homes):
    assert table.prices.tolist() == homes.price.tolist()
    assert table.features.astype(object).equals(homes.drop(columns="price").astype(object))


@pytest.mark.parametrize(
    "write",
    [
        lambda h: gzip.compress(text(h).encode()),
        lambda h: zipped(**{"a/sales.csv": text(h), "README.txt": "x", "__MACOSX/._a": "x"}),
        lambda h: zipped(**{"sales.xlsx": workbook(Sales=rows_of(h))}),
        lambda h: workbook(Cover=[["Sales", "2024"]], Sales=[["Title"], [], *rows_of(h)]),
        open_document,
        lambda h: stata(h, 114),
        lambda h: stata(h, 118),
        lambda h: h.astype({"area": "float32", "district": "category"}).to_parquet(),
        lambda h: h.to_json(orient="records", lines=True),
        lambda h: h.to_json(orient="records", indent=1),
        lambda h: json.dumps({"count": 60, "results": h.to_dict("records")}),
        lambda h: h.assign(price=[f"{h.price[0]:,}", *h.price[1:]]).to_json(
            orient="records", lines=True
        ),
        lambda h: text(h).encode("utf-8-sig"),
        lambda h: text(h, sep=" "),
        lambda h: text(h, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
        lambda h: text(h, sep=";", decimal=",").replace("\n", "\r\r\n"),
        lambda h: with_lines(h, 0, "Exported,2024-01-31", "Rows,60", "", "Home,Home,Place,Money"),
        lambda h: with_lines(h, 30, "", "   ", ",,,"),
        lambda h: text(h).replace("\n", ",,\n", 5),
    ],
)
def test_containers_and_layouts(homes, read, write):
    table = read(write(homes))
    assert_same(table, homes)
    assert table.rows_read == 60


@pytest.mark.parametrize(
    ("at", "line", "reason"),
    [
        (1, "m²,count,name,EUR", "no_price"),
        (30, "area,rooms,district,price", "repeated_header"),
        (30, ",,North Total,5000000", "total_row"),
        (61, "Gesamt,200,,5000000", "total_row"),
        (61, "Average,3.2,all,325000", "total_row"),
        (61, "Source: the registry", "note_row"),
        (30, "75,5,3,North,250000", "ragged_row"),
        (30, "75.5,North,250000", "ragged_row"),
    ],
)
def test_rows_that_are_no_records_are_counted(homes, read, at, line, reason):
    table = read(with_lines(homes, at, line))
    assert_same(table, homes)
    assert [(item.reason, item.count) for item in table.dropped] == [(reason, 1)]


def test_a_total_without_a_label(homes, read):
    assert_same(read(with_lines(homes, 61, f"5900,210,,{homes.price.sum()}")), homes)


def test_a_table_of_summaries_below_the_records(homes, read):
    assert_same(read(with_lines(homes, 61, "", ",,district,mean", ",,North,301000")), homes)


def test_a_price_alone_is_still_a_record(homes, read):
    assert read(with_lines(homes, 1, ",,,250000")).prices[0] == 250_000


def test_average_is_also_a_condition(homes, read):
    homes.insert(0, "condition", ["Good", "Average"] * 30)
    assert_same(read(homes), homes)


def test_rows_that_leave_off_empty_cells_keep_their_order(homes, read):
    written = homes.assign(garden=[None, None, 20] * 20)
    table = read(text(written).replace(",\n", "\n"))
    assert table.prices.tolist() == homes.price.tolist()
    assert table.dropped == ()


def test_row_names_without_a_header_cell(homes, read):
    assert_same(read(homes.to_csv(index_label=False)), homes)


def test_unquoted_thousands_are_refused(homes, read):
    lines = [f"{r.area},{r.rooms},{r.district},{r.price:,}" for r in homes.itertuples()]
    with pytest.raises(InputError, match="more cells than its header in 60 rows"):
        read("\n".join(["area,rooms,district,price", *lines]))


@pytest.mark.parametrize("options", [{}, {"doublequote": False, "escapechar": "\\"}])
def test_cells_with_lines_and_quotes(homes, read, options):
    about = [f'Flat {n}, "bright" and\nquiet, calm, near shops, too\n\nCall' for n in range(60)]
    assert_same(read(text(homes.assign(about=about), **options)), homes)


def test_an_open_quote_cannot_swallow_rows(homes, read):
    with pytest.raises(InputError, match="never closed"):
        read(with_lines(homes, 45, '75.5,3,"North,250000'))


def test_blank_and_repeated_names(homes, read):
    homes.columns = ["size", "size", "", "  Sale\nPrice "]
    table = read(homes, target="sale_price")
    assert (table.target, list(table.kinds)) == ("Sale Price", ["size", "size (2)", "Column 3"])


def test_stored_numbers_need_no_decimal_mark(homes, read):
    homes["price"] = homes.price / 1000 + 0.125
    assert_same(read(workbook(Sales=rows_of(homes)), decimal=","), homes)


def test_two_sheets_of_sales_need_a_choice(homes, read):
    book = workbook(Sales=rows_of(homes), Lets=rows_of(homes[:40]))
    with pytest.raises(InputError, match=r'"Sales", "Lets".*--sheet'):
        read(book)
    table = read(book, sheet="lets")
    assert (table.source.sheet, len(table.prices)) == ("Lets", 40)
    with pytest.raises(InputError, match='Did you mean "Sales"'):
        read(book, sheet="Sails")


def test_a_merged_label_fills_its_rows(homes, read):
    table = read(workbook("C2:C9", Sales=rows_of(homes)))
    assert table.features.district[:8].tolist() == [homes.district[0]] * 8


def test_a_frame_of_any_types_is_read_and_left_alone(homes):
    frame = homes.assign(
        price=homes.price.map(Decimal),
        rooms=homes.rooms.astype("Int64"),
        area=[f"{homes.area[0]} m²", *homes.area[1:]],
        sold=pd.date_range("2024-01-01 23:00", periods=60, tz="America/New_York"),
        month=pd.period_range("2019-01", periods=60, freq="M"),
        lift=[True, False, None] * 20,
        tags=[["a"], ["b", "c"]] * 30,
    )
    before = frame.copy()
    table = read_table(make_study({"data": {"source": "folder/homes"}}), frame=frame)
    assert frame.equals(before)
    assert (table.source.name, table.dates[0]) == ("homes", 19_723)
    assert table.features.area.tolist() == homes.area.tolist()
    assert [table.kinds[name] for name in ("month", "lift", "tags")] == ["date", "flag", "category"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        ("area,price\n", "no rows"),
        (b"\x1f\x8b\x08 cut short", "cannot be unpacked"),
        (b"PK\x03\x04 cut short", "cannot be unpacked"),
        (b"PAR1 cut short", "Parquet"),
        (b"\xd0\xcf\x11\xe0 cut short", "workbook"),
        (zipped(**{"notes.pdf": "x"}), "holds no table"),
        (b"<stata_dta><header>", "Stata"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        ("<!DOCTYPE html><table>", "web page"),
        ('{"price": 1}\n{"price": ', "JSON"),
        ("price," + ",".join(f"c{n}" for n in range(5000)) + "\n1" + ",2" * 5000, "5,000 columns"),
        ("about,price\nx,1\n" + "x" * 1_000_001 + ",2", "1,000,000 bytes"),
    ],
    ids=range(13),
)
def test_broken_files_get_a_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda raw: zipped(a=raw)])
def test_the_size_limit_holds_after_unpacking(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="the limit"):
        read(pack(b"1,2\n" * 5000))


@pytest.mark.parametrize(
    "write",
    [
        lambda h: text(h, header=False),
        lambda h: text(h, header=False, sep=";", decimal=","),
        lambda h: "Sales of 2024\n\n" + text(h, header=False, sep="\t"),
        lambda h: workbook(Sales=[["Sales"], *rows_of(h)[1:]]),
    ],
)
def test_without_a_header_the_columns_are_numbered(homes, read, write):
    table = read(write(homes), target="column 4", clients="80,3,North\n90,2,North\n")
    assert table.prices.tolist() == homes.price.tolist()
    assert table.features["Column 1"].tolist() == homes.area.tolist()
    assert table.clients.features["Column 1"].tolist() == [80, 90]
    for target in (None, "price"):
        with pytest.raises(InputError, match=r'no header row.*--target "Column 4"'):
            read(write(homes), target=target)


@pytest.mark.parametrize(
    "ending", ['"75","3","North","25', '75,3,"No', '75,3,North,"', '7,3,"a ""b""']
)
def test_a_text_that_ends_inside_a_quotation_is_refused(homes, read, ending):
    with pytest.raises(InputError, match="ends inside a quotation"):
        read(text(homes) + ending)


@pytest.mark.parametrize("last", ['"a,"', '"a\n"', '""', '"say ""a"""', '17" wheels', '""""'])
def test_a_text_may_end_with_a_quotation_mark(homes, read, last):
    written = text(homes.assign(about="x")).removesuffix("x\n") + last
    assert read(written).prices.tolist() == homes.price.tolist()


def test_periods_in_parquet_keep_their_dates(homes, save):
    months = pd.period_range("2020-02", periods=60, freq="M")
    path = save(homes.assign(sold=months).to_parquet(), "sales.parquet")
    # Only a process that has not written periods is without pandas's types.
    command = [sys.executable, "-m", "reportgen", "inspect", path, "--json"]
    data = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["data"]
    assert (data["first_date"], data["last_date"]) == ("2020-02-01", "2025-01-01")


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, text, lambda h: workbook(S=rows_of(h))])
def test_durations_have_a_unit(homes, read, write):
    days = [1.5 + row for row in range(60)]
    table = read(write(homes.assign(wait=pd.to_timedelta(days, "D"))))
    assert (table.features.wait.tolist(), table.units) == (days, {"wait": "days"})


def test_formulas_without_values_are_named(homes, read):
    rows = rows_of(homes)
    assert_same(read(workbook(Sales=[*rows, ["Total", None, None, "=SUM(D2:D61)"]])), homes)
    for row in rows[1:]:
        row[3] = "=A2*3000"
    with pytest.raises(InputError, match='formulas under "price" whose values are not stored'):
        read(workbook(Sales=rows))


@pytest.mark.parametrize("far", [["BZ1048576"], ["XFD3", "A1048576", "XFD1048576"]])
def test_stray_cells_far_from_the_table_are_ignored(homes, read, far):
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(S=rows_of(homes)))), io.BytesIO()
    for cell in far:
        book.active[cell] = "x"
    book.save(content)
    table = read(content.getvalue())
    assert_same(table, homes)
    assert (table.rows_read, list(table.excluded)) == (60, [])
    for row in range(30):
        book.active[f"BZ{1_000_000 + row}"] = "x"
    book.save(content := io.BytesIO())
    with pytest.raises(InputError, match="nearly all empty"):
        read(content.getvalue())


def test_json_keys_are_counted_before_they_take_memory(read, monkeypatch):
    parsed, parse = [], pyarrow.json.read_json
    monkeypatch.setattr(pyarrow.json, "read_json", lambda x: parsed.append(parse(x)) or parsed[-1])
    with pytest.raises(InputError, match="5,000 columns"):
        read("\n".join(f'{{"price": 1, "k{n}": 1}}' for n in range(20_000)))
    assert sum(table.num_rows * table.num_columns for table in parsed) < 6e6


def test_json_keys_and_types_may_change_far_down(homes, read):
    early = [{"area": 40 + n % 90, "price": 1000 + n, "at": None} for n in range(1500)]
    late = [{"area": 75.5, "price": 900, "at": {"floor": floor}} for floor in (1, 2)]
    table = read("\n".join(map(json.dumps, early + late)), features=["area", "at.floor"])
    assert table.features.iloc[-1].tolist() == [75.5, 2]
