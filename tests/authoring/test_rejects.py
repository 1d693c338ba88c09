"""Rejected rows that are mended and fed back."""

import datetime as dt
from decimal import Decimal
from pathlib import Path
from typing import Annotated, TypedDict

import duckdb
import openpyxl
import pydantic
import pytest

import etlantic as et
from etlantic import Input, InvalidOutput, Output, checks
from etlantic import functions as F
from etlantic.blueprints import Blueprint
from etlantic.io.files.reading.textual import TextFiles

pytestmark = pytest.mark.usefixtures("in_tmp_path")


class Order(pydantic.BaseModel, extra="forbid", arbitrary_types_allowed=True):
    number: str = pydantic.Field(alias="Order No")
    units: int | et.Invalid
    price: Annotated[Decimal, et.types.Decimal(9, 3)]
    day: dt.date
    shop: str = "web"


class Sale(TypedDict):
    number: str
    units: int | None
    price: Annotated[Decimal, et.types.Decimal(9, 3)]
    day: dt.date
    shop: str


class Outcome(TypedDict):
    valid: Output[Sale]
    invalid: InvalidOutput[et.Rejects[Order]]


@et.transformation
def sales(orders: Input[Order]) -> Outcome:
    counted = orders.withColumn("units", F.on_error(orders.units, "route"))
    valid = counted.check(checks.between("units", 1, 99), on_failure="route")
    return {"valid": valid, "invalid": et.rejects(valid, Order)}


GERMAN = """Bestellungen

Order No;Units;Price;Day
001;2;3,50;31/01/2024
002;two;1.250;01/02/2024
003;100;1,250;13/02/2024
"""
MENDED = [
    ("002", 2, Decimal(1250), dt.date(2024, 2, 1), "web"),
    ("003", 10, Decimal("1.25"), dt.date(2024, 2, 13), "web"),
]


def run(orders, job=sales, **options):
    outputs = et.run(job, {"orders": orders}, **options)
    return [sorted(map(tuple, outputs[name].collect())) for name in ("valid", "invalid")]


@pytest.mark.long_on_spark
def test_rejects_have_their_cells_file_and_line(engine):
    Path("in.csv").write_text(GERMAN)
    valid, (bad, many) = run("in.csv", et.load_plan(sales.plan.to_json()), engine=engine)
    assert [row[0] for row in valid] == ["001"]
    # Only the spellings that need the rest of their file to be read are changed.
    assert bad[:5] + bad[6:] == ("002", "two", "1250", "2024-02-01", "web", "in.csv", 5)
    assert many[:5] + many[6:] == ("003", "100", "1,2500", "13/02/2024", "web", "in.csv", 6)
    assert "not a number" in bad[5] and "PMXFORM530" in many[5]


def test_mended_rejects_are_an_input_of_the_same_job():
    Path("in.csv").write_text(GERMAN)
    for place in ("bad.csv", "bad.xlsx", table := et.Table("bad", store="w.duckdb")):
        et.materialize(sales, "in.csv", {"invalid": place})
    Path("bad.csv").write_text(Path("bad.csv").read_text().replace(",two,", ",2,").replace(",100,", ",10,"))
    assert run("bad.csv") == [MENDED, []]

    book = openpyxl.load_workbook("bad.xlsx")
    lines = {row[0].value: row[1] for row in book.active.iter_rows(min_row=2)}
    lines["002"].value = 2
    book.save("bad.xlsx")
    valid, (still,) = run("bad.xlsx")
    assert valid == MENDED[:1] and still[:2] + still[6:] == ("003", "100", "bad.xlsx", lines["003"].row)

    mended = et.frame(table).replace({"two": "2", "100": "10"}, subset="units")
    assert run(mended) == [MENDED, []]
    with duckdb.connect("w.duckdb") as connection:
        connection.execute("UPDATE bad SET units = '2' WHERE units = 'two'")
    valid, (still,) = run(table)
    assert valid == MENDED[:1] and still[:2] + still[6:] == ("003", "100", None, None)


def test_a_run_without_rejects_leaves_the_file_to_the_engine(monkeypatch):
    Path("in.csv").write_text("Order No,units,price,day,shop\n001,2,3.5,2024-01-31,web\n")
    monkeypatch.delattr(TextFiles, "pieces")
    valid, invalid = run("in.csv")
    assert len(valid) == 1 and not invalid


def test_rows_of_other_sources_are_spelled_as_a_csv_file_would():
    row = {"Order No": "1", "units": 0, "price": Decimal("1.5"), "day": dt.date(2024, 1, 2)}
    et.write({"out": et.frame([row])}, {"out": "in.parquet"})
    Path("in.json").write_text('\n{"Order No": "1", "units": [0], "price": 1.5, "day": "2024-01-02"}')
    for orders, units, place in [([row], "0", (None, None)), ("in.parquet", "0", ("in.parquet", None))] + [
        (source, "[0]", ("in.json", 2)) for source in ("in.json", et.frame("in.json", Order))
    ]:
        _, (bad,) = run(orders)
        assert (bad[:2], Decimal(bad[2]), bad[3:5], bad[6:]) == (("1", units), 1.5, ("2024-01-02", "web"), place)


def test_rejects_are_traced_through_joins_and_incremental_inputs():
    class Shop(TypedDict):
        name: str

    @et.transformation
    def known(orders: Input[Order], shops: Input[Shop]) -> Outcome:
        valid = sales(orders)["valid"].check(checks.references("shop", shops, "name"), on_failure="route")
        return {"valid": valid, "invalid": et.rejects(valid, Order)}

    Path("in.csv").write_text(GERMAN)
    for number, cursor in enumerate((None, "day")):
        table = et.Table(f"bad{number}", store="w.duckdb", kind="append")
        inputs = {"orders": et.Incremental("in.csv", cursor=cursor), "shops": [{"name": "mall"}]}
        for _ in range(2):
            et.materialize(et.load_plan(known.plan.to_json()), inputs, {"invalid": table})
        assert sorted(et.frame(table).select("reject_line", "units").collect()) == [(4, "2"), (5, "two"), (6, "100")]


def test_a_frame_gives_its_rejects_too():
    Path("in.csv").write_text(GERMAN)
    valid = et.frame("in.csv", Order).select(F.on_error(F.col("units"), "route"))
    assert et.rejects(valid, Order).select("units", "reject_line").collect() == [("two", 5)]
    with pytest.raises(et.EtlanticError, match="no field 'other'"):
        et.rejects(valid, "other int")


def test_a_row_with_too_many_cells_keeps_them_all():
    class Note(TypedDict):
        n: int | et.Invalid
        text: str | None

    Path("in.csv").write_text("n,text\n1,a\n2,b,c\n")
    valid = et.frame("in.csv", Note).select(F.on_error(F.col("n"), "route"))
    assert et.rejects(valid, Note).select("n", "text").collect() == [("2", "b,c")]


def test_a_fetched_row_keeps_its_bad_cell():
    @Blueprint("shop", base_url="http://127.0.0.1").fetch()
    def orders():
        return {"rows": [{"Order No": "1", "units": "two", "price": "1.5", "day": "2024-01-02"}]}

    _, (bad,) = run(orders())
    assert bad[:5] + bad[6:] == ("1", "two", "1.500", "2024-01-02", "web", None, None)
