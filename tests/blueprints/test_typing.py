"""Pages are typed as a JSON file with the same records is, whichever way they are kept."""

import datetime as dt
import json
import math
import random
from decimal import Decimal
from typing import Annotated

import attrs
import pyarrow as pa
import pytest

import etlantic as et
from etlantic import types as t
from etlantic.blueprints import Blueprint, fake_api

pytestmark = pytest.mark.usefixtures("in_tmp_path")
shop = Blueprint("shop", "https://shop.example")
# For each type, JSON that is plain for it, and JSON that is not. Read as text, an exponent is as `Decimal` spells it.
VALUES = {
    "int": (["1", "-7"], ['"12"', "3.0", "3.5", "true", "99999999999", '""']),
    "decimal(30,10)": (
        ["12345678901234567890.0123456789", "-2.50", "4"],
        ['"1,5"', '"7.25"', "1E-11", "2.5E+3", "NaN"],
    ),
    "double": (["0.1", "-0.0", "7", "1E+300"], ["NaN", "-Infinity", "1E+999", '"2.5"', "false"]),
    "float": (["16777217.0000000001"], ["1E+39"]),
    "string": (['"é\\n"', '""'], ["1.50", "[1, {}]", '"\\ud800"', "true"]),
    "boolean": (["true", "false"], ['"yes"', "0", "2"]),
    "date": (['"2024-02-29"'], ['"2023-02-29"', '"31/01/2024"', '"02/03/2024"', "20240101"]),
    "timestamp": (['"2024-05-01T12:00:00.5+02:00"'], ['"2024-05-01 12:00:00"', '"2024-05-01T12:00:00.1234567Z"']),
    "binary": (['"aGk="', '""'], ['"?"']),
    "array<bigint>": (["[1, null]", "[]"], ['["2"]', '"[3]"', "[true]", "{}"]),
    "struct<unit_price: decimal(5,2), days: array<date>>": (
        ['{"unit_price": 1.5, "days": ["2024-01-01"]}', '{"unit_price": 2, "more": 1}'],
        ['{"unitPrice": 3}', '{"unit_prize": 1}', '{"unit_price": "1.25"}', '{"$dtcs": "missing"}', "[]"],
    ),
    "map<string,int>": (['{"a": 1}'], ['{"a": "x"}']),
}


def paged(pages):
    routes = {
        f"/rows?cursor={n}" if n else "/rows": f'{{"data": [{",".join(page)}], "next": {n + 1}}}'
        for n, page in enumerate(pages)
    }
    return fake_api(shop, routes | {f"/rows?cursor={len(pages)}": {"data": []}})


def outcome(source, schema):
    try:
        return repr(et.frame(source, schema, engine="polars").toArrow().to_pylist())
    except et.EtlanticError as error:
        return error.code


@pytest.mark.parametrize("kind", VALUES)
def test_pages_read_as_a_file_does(kind, tmp_path, request):
    plain, odd = VALUES[kind]
    for seed in range(200 if request.config.getoption("long") else 1):
        chance = random.Random(seed)
        for other in [None, *odd]:
            key = chance.choice(["the_value", "theValue"])
            values = [
                *chance.choices([*plain, "null"], k=4),
                *plain,
                *filter(None, [other, seed and chance.choice(odd)]),
            ]
            records = [f'{{"n": {n}, "{key}": {value}}}' for n, value in enumerate(values)]
            records.insert(chance.randrange(len(records)), chance.choice(['{"n": 0}', '{"n": 0, "The Value": null}']))
            (tmp_path / "rows.jsonl").write_text("\n".join(records), "utf-8")
            schema = f"n int, the_value {kind}" if chance.random() < 0.85 else None
            with paged([records[:2], records[2:-1], records[-1:]]):
                found = outcome(shop.rest("/rows", paginate="cursor"), schema)
            assert found == outcome(tmp_path / "rows.jsonl", schema), records


def returning(*pages, **options):
    @shop.fetch(**options)
    def rows(page):
        return {"rows": pages[page.number - 1], "next": page.number if pages[page.number :] else None}

    return rows


def test_python_values_and_arrow_tables_keep_their_values():
    schema = "x double, d decimal(38,18), at timestamp, span interval day to second, raw binary, m map<string,int>"
    row = {
        "x": math.inf,
        "d": Decimal("12345678901234567890.123456789012345678"),
        "at": dt.datetime(2024, 5, 1, 1, 2, 3, 4, dt.UTC),
        "span": -dt.timedelta(days=400, microseconds=1),
        "raw": b"\xff",
        "m": {"a": 1},
    }
    rows = et.frame(returning([row], pa.Table.from_pylist([row])), schema).toArrow()
    assert rows.to_pylist(maps_as_pydicts="strict") == [row, row]
    untyped = et.frame(returning(pa.table({"d": pa.array([1], pa.decimal128(4, 1)), "n": pa.array([2], pa.int8())})))
    assert untyped.dtypes == [("d", "decimal(4,1)"), ("n", "tinyint")]


def test_a_bad_value_fails_or_is_marked_with_its_page_and_row():
    @attrs.define
    class Loose:
        n: int | et.Invalid
        note: str = "none"
        price: Annotated[Decimal, t.Decimal(5, 2)] | et.Missing = et.MISSING

    source = returning([{"n": 1, "note": "a", "price": 2}], [{"n": 2}, {"n": "hunter2"}])
    with pytest.raises(et.EtlanticError, match=r"shop\.rows, page 2, row 2, column 'n'") as raised:
        et.frame(source, "n int")
    assert "hunter2" not in str(raised.value)
    first, second, third = map(tuple, et.frame(source, Loose).collect())
    assert (first, second) == ((1, "a", 2), (2, "none", et.MISSING))
    assert "page 2, row 2" in third[0].reason


def test_what_a_page_cannot_settle_is_an_option_of_the_fetch():
    rows = [{"day": "02/03/2024"}, {"day": "n/a"}]
    with pytest.raises(et.EtlanticError, match="the fetch's option `date_order`"):
        et.frame(returning(rows[:1]), "day date")
    found = et.frame(returning(rows, date_order="dmy", null="n/a"), "day date").collect()
    assert [row.day for row in found] == [dt.date(2024, 3, 2), None]


def test_a_renamed_member_is_noticed_in_pages_that_were_typed_early():
    for record in ({"n": 1, "prize": 2}, {"n": 1, "price": 1, "box": [{"wieght": 2}]}):
        with paged([[json.dumps(record)]]), pytest.raises(et.EtlanticError, match="Did you mean"):
            et.frame(shop.rest("/rows", paginate="cursor"), "n int, price int, box array<struct<weight: int>>")
