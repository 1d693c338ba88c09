"""Excel workbooks, as inputs and as outputs."""

import datetime as dt
import sys
import zipfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

import etlantic as et
from etlantic.errors import Code
from etlantic.io.files import excel

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def book(path="in.xlsx", **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for title, rows in sheets.items():
        sheet = made.create_sheet(title)
        for row in rows:
            sheet.append(row)
    made.save(path)
    return path


def rows(data, schema=None, **options):
    return [tuple(row) for row in et.frame(data, schema, **options).collect()]


def write(data, schema, place="out.xlsx"):
    et.write({"out": et.frame(data, schema)}, {"out": place})


@pytest.mark.long_on_spark
def test_a_sheet_as_people_keep_it_reads_under_a_contract(engine):
    table = [
        [None, "Orders of May"],
        [],
        [None, "ORDER ID", "Zip", "Amount", "Day", "Paid"],
        [None, 1.0, "01234", 0.7 + 0.1, dt.datetime(2024, 5, 1), True],
        [],
        [None, "2", 90210, "1.234,50", "31.05.2024", "no"],
        [None, 3, None, 1.234, dt.date(2024, 5, 2), 1],
    ]
    schema = "order_id int, zip string, amount decimal(9,3), day date, paid boolean"
    assert sorted(rows(book(May=table), schema, engine=engine)) == [
        (1, "01234", Decimal("0.8"), dt.date(2024, 5, 1), True),
        (2, "90210", Decimal("1234.5"), dt.date(2024, 5, 31), False),
        (3, None, Decimal("1.234"), dt.date(2024, 5, 2), True),
    ]


def test_types_are_inferred_from_every_cell():
    noon = dt.datetime(2024, 1, 2, 12)
    table = [
        ["Stock"],
        [],
        ["n", "x", "code", "day", "at", "mixed", "ok"],
        [1, 1 / 3, "007", dt.date(2024, 1, 2), noon, 1, True],
        ["2", 2, 12, "2024-01-03", dt.datetime(2024, 1, 3), "one", False],
    ]
    frame = et.frame(book(a=table))
    assert [kind for _, kind in frame.dtypes] == [
        "bigint",
        "double",
        "string",
        "date",
        "timestamp_ntz",
        "string",
        "boolean",
    ]
    assert frame.collect()[0] == (1, 1 / 3, "007", dt.date(2024, 1, 2), noon, "1", True)


def test_formulas_give_their_saved_values_and_errors_are_bad_cells():
    with xlsxwriter.Workbook("in.xlsx", {"date_1904": True}) as made:
        sheet = made.add_worksheet("Sums")
        sheet.write_row(0, 0, ["n", "note", "zip", "day"])
        sheet.write_formula(1, 0, "=0.1*30", None, 3.0000000000000004)
        sheet.write_string(1, 1, "#N/A")
        sheet.write_number(1, 2, 1234, made.add_format({"num_format": "00000"}))
        sheet.write_datetime(1, 3, dt.date(2024, 2, 29), made.add_format({"num_format": "d-mmm"}))
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
        sheet.write_formula(2, 1, "=NA()", None, "#N/A")

    @dataclass
    class Sum:
        n: int | et.Invalid
        note: str | et.Invalid
        zip: str | None
        day: dt.date | None

    good, bad = rows("in.xlsx", Sum)
    assert good == (3, "#N/A", "01234", dt.date(2024, 2, 29))
    assert all("in.xlsx, sheet 'Sums', row 3" in cell.reason and "an error" in cell.reason for cell in bad[:2])
    with pytest.raises(et.EtlanticError, match="row 3, column 'n': it holds an error"):
        et.frame("in.xlsx")
    assert rows(et.File("in.xlsx", null=["#DIV/0!"]), "n int") == [(3,), (None,)]


@pytest.mark.parametrize(
    ("cell", "kind", "problem"),
    [
        ("=1+1", "string", "never calculated"),
        (1.5, "int", "not a whole number"),
        (1.005, "decimal(9,2)", "more fraction digits"),
        (12345678901234567890, "string", "over 15 digits"),
        (dt.datetime(2024, 1, 1, 9), "date", "time of day"),
        (45292, "date", "date_format"),
        ("01/02/2024", "date", "date_order"),
    ],
)
def test_a_cell_is_never_changed_to_fit(cell, kind, problem):
    with pytest.raises(et.EtlanticError, match=f"row 2, column 'v': .*{problem}"):
        et.frame(book(a=[["id", "v"], [1, cell]]), f"id int, v {kind}")


def test_the_options_of_rows_apply():
    path = book(a=[["x", "y"], ["n", "k"], ["kg", None], [1, " a "], [2, "NA"], ["Total", 3]])
    file = et.File(path, skip_lines=1, skip_rows=1, skip_footer=1, trim=True, null="NA")
    assert rows(file, "n int, k string") == [(1, "a"), (2, None)]
    with pytest.raises(et.EtlanticError, match="skip_footer"):
        et.frame(book(a=[["k", "n"], ["a", 1], ["Total", 1]]))
    assert rows(et.File(book(a=[[None, 1], ["b", 2]]), header=False), "k string, n int, z int") == [
        (None, 1, None),
        ("b", 2, None),
    ]
    with pytest.raises(et.EtlanticError, match="`separator` has no meaning"):
        et.frame(et.File(path, separator=";"))


def test_a_sheet_is_chosen_only_if_no_other_could_be_meant():
    path = book(Notes=[["Read me"]], Jan=[["n", "k"], [1, "a"]], Blank=[])
    assert rows(path, "n int, k string") == rows(et.File(path, sheet="jan")) == [(1, "a")]
    with pytest.raises(et.EtlanticError, match=r"several sheets \('Notes', 'Jan'\).*`sheet`"):
        et.frame(path)
    with pytest.raises(et.EtlanticError, match=r"no sheet 'Jam'.*Jan"):
        et.frame(et.File(path, sheet="Jam"))
    with pytest.raises(et.EtlanticError, match="the name of a sheet"):
        et.File(path, sheet=1)
    path = book(Jan=[["n", "k"], [1, "a"]], Feb=[["K", "N"], ["b", 2]])
    with pytest.raises(et.EtlanticError, match="several sheets"):
        et.frame(path, "n int, k string")
    for sheet in ("*", ["Jan", "Feb"]):
        named = et.frame(et.File(path, sheet=sheet), "n int").select("n", et.functions.input_file_name())
        assert [(n, uri.rpartition("/")[2]) for n, uri in named.collect()] == [(1, "in.xlsx#Jan"), (2, "in.xlsx#Feb")]


def test_a_file_that_is_no_workbook_is_named(monkeypatch):
    whole = Path(book(a=[["n"], [1]])).read_bytes()
    Path("export").write_bytes(whole)
    assert rows("export") == [(1,)]
    with zipfile.ZipFile("other.xlsx", "w") as other:
        other.writestr("a.txt", "")
    for name, data, problem in [
        ("cut.xlsx", whole[:-200], "cut short"),
        ("none.xlsx", b"", "is empty"),
        ("text.xlsx", b"n\n1\n", "damaged"),
        ("other.xlsx", Path("other.xlsx").read_bytes(), "no Excel workbook"),
        ("old.xls", b"\xd0\xcf\x11\xe0" * 9, "old .xls kind"),
        ("locked.xlsx", b"\xd0\xcf\x11\xe0" * 9, "password"),
    ]:
        Path(name).write_bytes(data)
        with pytest.raises(et.EtlanticError, match=f"{name}: .*{problem}"):
            et.frame(name)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(et.EtlanticError, match='"excel" extra'):
        et.frame("in.xlsx")


TEXTS = ["=1+1", "{=A1}", "https://example.com", "007", "", " a\r\nb\t", "\x01", "_x000D_", "#N/A", "'q", "<r>&</r>"]
MOMENT = dt.datetime(2024, 3, 31, 23, 59, 59, 999000)
# The values that get a cell of their kind, and those that are kept as text.
VALUES = {
    "string": ([], TEXTS),
    "bigint": ([0, -1, 10**15 - 1], [10**15 + 1, -(2**63)]),
    "decimal(38,10)": ([Decimal("0.1"), Decimal("-1e-10"), Decimal("1234567890123.45")], [Decimal("1.1") + 10**15]),
    "double": ([0.1 + 0.2, 1.234, 1e300, 2.0**53 + 2, -1e-7], [float("inf"), 5e-324]),
    "float": ([0.5], []),
    "date": ([dt.date(1900, 3, 1), dt.date(9999, 12, 31)], [dt.date(1900, 2, 28), dt.date(1, 1, 1)]),
    "timestamp_ntz": ([MOMENT, MOMENT.replace(9999), dt.datetime(2024, 1, 1)], [MOMENT.replace(microsecond=1)]),
    "timestamp": ([], [MOMENT.replace(tzinfo=dt.UTC)]),
    "time": ([dt.time(), MOMENT.time()], [dt.time(microsecond=1)]),
    "interval day to second": ([], [dt.timedelta(-2, 3, 4)]),
    "boolean": ([True, False], []),
    "binary": ([], [b"\0\xff"]),
    "array<int>": ([], [[1, None]]),
}


@pytest.mark.parametrize("kind", VALUES)
def test_what_is_written_is_read_back_unchanged(kind):
    native, as_text = VALUES[kind]
    data = [(value,) for value in (*native, *as_text, None)]
    write(data, f"v {kind}")
    assert et.frame("out.xlsx", f"v {kind}").toArrow() == et.frame(data, f"v {kind}").toArrow()
    cells = [row[0] for row in openpyxl.load_workbook("out.xlsx").active.iter_rows(min_row=2)][:-1]
    assert [cell.data_type == "s" for cell in cells] == [False] * len(native) + [True] * len(as_text)
    assert not any(cell.hyperlink for cell in cells)


def test_no_header_or_row_that_we_write_is_taken_for_another_kind():
    written = et.frame([{" k": "a", "17": 1}, {" k": "Total", "17": 2}])
    et.write({"out": written}, {"out": "out.xlsx"})
    assert et.frame("out.xlsx").toArrow() == written.toArrow()


def test_what_a_sheet_cannot_hold_is_refused(monkeypatch):
    write([("old",)], "v string")
    monkeypatch.setattr(excel, "MAX_ROWS", 3)
    for data, problem in [([("a",)] * 3, "2 rows"), ([("😀" * 16_384,)], "32,767 characters")]:
        with pytest.raises(et.EtlanticError, match=problem) as refusal:
            write(data, "v string")
        assert refusal.value.code == Code.LIMIT_EXCEEDED
    assert rows("out.xlsx") == [("old",)] and [path.name for path in Path().iterdir()] == ["out.xlsx"]


def test_an_output_names_its_sheet_and_spares_other_sheets():
    write([], "n int", et.File("out.xlsx", sheet="Sums"))
    write([(1,)], "n int", et.File("out.xlsx", sheet="Sums"))
    assert openpyxl.load_workbook("out.xlsx").sheetnames == ["Sums"]
    for sheet, problem in [("Other", "it has other sheets"), ("a/b", "one sheet, whose name")]:
        with pytest.raises(et.EtlanticError, match=problem):
            write([(2,)], "n int", et.File("out.xlsx", sheet=sheet))
    assert rows("out.xlsx") == [(1,)]


def test_partitions_and_states_are_written():
    write([(1, "a"), (2, "b")], "n int, k string", et.File("parts", format="xlsx", partition_by="k"))
    assert rows("parts") == [(1, "a"), (2, "b")]

    @dataclass
    class Count:
        n: int | et.Invalid

    write(pa.table({"n": [1, None], "n$dtcs": [None, "invalid:typo"]}), Count)
    assert rows("out.xlsx", Count) == [(1,), (et.Invalid("typo"),)]
