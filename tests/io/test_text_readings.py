"""A reading of a text file is chosen only if no other is plausible, and what is chosen is reported."""

import gzip
import json
from decimal import Decimal
from typing import Annotated, NamedTuple

import attrs
import pytest

import etlantic as et
from etlantic.authoring.contracts import schema_of
from etlantic.errors import Code
from etlantic.io.files.reading.opening import open_files
from etlantic.io.files.text import encoding, limits
from etlantic.io.source import ReadRequest, open_session
from tests.io.test_text_inputs import rows, saved

AMOUNTS = "amt decimal(12,3)"


def table(path, schema=None, engine="duckdb"):
    frame = et.frame(path, schema, engine=engine)
    return [tuple(frame.columns), *map(tuple, frame.collect())]


@pytest.mark.parametrize(
    ("content", "schema", "message"),
    [
        ("id,city\n1,Oslo\n2,Łódź\n".encode("cp1250"), None, "line 3: it is not UTF-8.*`encoding`.*cp1252"),
        ("id,city\n1,Zoë\n".encode("mac_roman"), "city string", "line 2: it is not UTF-8"),
        ("id\n1\n".encode("utf-16-le"), None, "`encoding`"),
        ("name,city\nann,rome,it\nbob,oslo,no\n", None, "which line is the header"),
        ("name,age\nann,old,it\nbob,5,no\ncy,6,fr\n", None, "which line is the header"),
        ("name\nLee, Ann\nRay, Bob\n", None, "which line is the header"),
        ("name,,\nann,rome,it\nbob,oslo,no\n", None, "which line is the header"),
        ("ann,rome\nname,city\nzed,oslo\n", "name string, city string", "which line is the header"),
        ("1,ann,2024-01-05\n2,bob,2024-01-06\n", None, "line 1: it looks like a row of data.*`header`"),
        ("1,ann\n", None, "line 1: it looks like a row of data.*`header`"),
        ("day\tamt\n31.01.2024\t1.250\n01.02.2024\t980\n", f"day date, {AMOUNTS}", "line 2.*`decimal`"),
        ("day|amt\n31.01.2024|1.250\n01.02.2024|980\n", AMOUNTS, "line 2.*`decimal`"),
        ("a;b,c\n1;2,3\n", None, "`separator`"),
        ('id,amt\n1,"1,250"\n2,980\n3,"2,500"\n4,"12,50"\n', AMOUNTS, "line 2.*`decimal`"),
        ('amt,x\n1.250,a\n2.500,a\n"1.234,50",a\n', AMOUNTS, "line 2.*`decimal`"),
        ("amt;x\n1.250;a\n2.500;a\n12.50;a\n", AMOUNTS, "line 2.*`decimal`"),
        ('amt,ids\n1.250,"1,2"\n980,"3,4"\n', f"{AMOUNTS}, ids double", "line 2.*`decimal`"),
        ("n\tx\n1.000\ta\n", "n int", "`decimal`"),
        ("d\n" + "".join(f"0{month}/01/2024\n" for month in range(1, 9)) + "19/01/2024\n", "d date", "`date_order`"),
        ("d\n25.01.2024\n01.25.2024\n03.04.2024\n", "d date", "line 4.*`date_order`"),
        ('a,b\n1,"x\n2,y\n3,"z\n', "a int, b string", "line 2: text follows a closing quote"),
        ('{"a": 1, "a": 2}\n', None, "line 1.*twice"),
        ('{"Id": 1, "ID": 2}\n', "id int", "line 1.*twice"),
        ('{"s": {"k": 1, "k": 2}}\n', "s map<string,int>", "line 1.*twice"),
        ('{"id": 2, "amount": 6}\n', "id int, amt int", "no column 'amt'. Did you mean 'amount'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refused(content, schema, message, tmp_path):
    with pytest.raises(et.EtlanticError, match=message):
        rows(saved(tmp_path, "in.jsonl" if content[0] == "{" else "in.csv", content), schema)


@pytest.mark.parametrize(
    ("content", "schema", "expected"),
    [
        ("People\n\nname,city\nann,rome\n", None, [("name", "city"), ("ann", "rome")]),
        ("People\nname,age\nann,3\n", None, [("name", "age"), ("ann", 3)]),
        ("land,2019,2020\nit,1,2\n", None, [("land", "2019", "2020"), ("it", 1, 2)]),
        ("tags\na;b\nc;d\n", None, [("tags",), ("a;b",), ("c;d",)]),
        ("n\n1,5\n2,25\n", None, [("n",), (1.5,), (2.25,)]),
        ('"a", "b"\n1, x\n', None, [("a", "b"), (1, "x")]),
        ("x^2,b\n1,x\n", None, [("x^2", "b"), (1, "x")]),
        ("amt;x\n1.250;a\n12,5;a\n", AMOUNTS, [("amt",), (1250,), (Decimal("12.5"),)]),
        ("amt\tx\n1,250\ta\n1,5\ta\n2,5\ta\n", AMOUNTS, [("amt",), (1.25,), (1.5,), (2.5,)]),
        ('a,b\n"",x\n,y\n', "a string", [("a",), ("",), (None,)]),
        ('"a","b"\n"","2"\n"",""\n"z","1"\n', None, [("a", "b"), (None, 2), ("z", 1)]),
        ('a,b\n"","x"\n', None, [("a", "b"), (None, "x")]),
        ("a,b\n1,x\n,\n", None, [("a", "b"), (1, "x"), (None, None)]),
        ("a,b\n1,x\n,\n", "a int, b string", [("a", "b"), (1, "x")]),
        ("a,b\r\nw,x\r\n,\r\n", None, [("a", "b"), ("w", "x")]),
        ("a,b\n'=1,'tis\n", None, [("a", "b"), ("=1", "'tis")]),
        ("n\n1234567890123456.5\n", None, [("n",), ("1234567890123456.5",)]),
        ("n\n0.30000000000000004\n", None, [("n",), (0.1 + 0.2,)]),
        ("ip\tx\n192.168.100.200\ta\n", None, [("ip", "x"), ("192.168.100.200", "a")]),
        ('{"n": 9007199254740993}\n{"n": 0.5}\n', None, [("n",), ("9007199254740993",), ("0.5",)]),
        ('{"a": 1, "a": 1, "b": 1, "b": 2}\n', "a int", [("a",), (1,)]),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_read(content, schema, expected, engine, tmp_path):
    assert table(saved(tmp_path, "in.jsonl" if content[0] == "{" else "in.csv", content), schema, engine) == expected


@pytest.mark.parametrize("late", ["9007199254740993", "0.12345678901234567891"])
def test_a_late_number_loses_no_digits(late, tmp_path):
    assert rows(saved(tmp_path, "in.csv", "n\n" + "1.5\n" * 70_000 + late))[-1] == (late,)
    assert rows(saved(tmp_path, "in.jsonl", '{"n":1.5}\n' * 600 + f'{{"n":{late}}}'))[-1] == (late,)


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ("a string, b string", [("", None), (None, ""), ("x", "y")]),
        ("a string, b string", [("=1+1", "'=1"), (None, None), ("'tis", " "), ("Total", "5")]),
        ("a string", [("",), (None,), ("a;b",), (None,)]),
        ("a string, n int", [(None, None), ("", 1), ("Total", 1)]),
        ("n int", [(None,), (1,), (None,)]),
        ("` a` string, `=b` string, `c;d` string", [("x", "y", "z")]),
    ],
)
def test_our_own_files_read_back(schema, values, engine, tmp_path):
    written = et.frame(values, schema, engine=engine)
    et.write({"out": written}, {"out": (path := tmp_path / "out.csv")})
    for contract in (schema, None):
        names, *found = table(path, contract, engine)
        assert (list(names), sorted(found, key=repr)) == (written.columns, sorted(values, key=repr))


@attrs.define
class Order:
    id: int
    state: str = "new"


@et.transformation
def orders(given: et.Input[Order]) -> et.Output[Order]:
    return given


@pytest.mark.parametrize(
    ("name", "content", "second"),
    [("in.csv", "id\n1\n2\n", "new"), ("in.jsonl", '{"id":1}\n{"id":2,"state":"old"}\n', "old")],
)
def test_what_is_absent_takes_its_default(name, content, second, tmp_path):
    result = et.run(orders, {"given": saved(tmp_path, name, content)})["result"]
    assert [(row.id, row.state) for row in result.collect()] == [(1, "new"), (2, second)]


def test_a_field_with_two_names_takes_one_position(tmp_path):
    class Line(NamedTuple):
        number: Annotated[int, et.Alias("Order No")]
        name: str

    assert rows(et.File(saved(tmp_path, "in.csv", "1,a\n"), header=False), Line) == [(1, "a")]


def test_the_report_says_what_was_inferred(tmp_path):
    path = saved(tmp_path, "in.csv", "Payments\namt;day\n1,5;25/01/2024\n;\n2,5;03/02/2024\n")
    request = ReadRequest(open_session((), None, None, None), schema_of("amt double, day date"), "Input")
    open_files([et.File(path)], request)
    assert request.inferred == {
        "format": "csv",
        "separator": "';'",
        "header": "line 2, below a title",
        "decimal mark of amt": "','",
        "date order of day": "dmy",
        "blank rows": "1 skipped",
    }


@pytest.mark.parametrize(
    ("name", "content", "schema"),
    [
        ("in.csv", "alice,rome\nbob,oslo\n", None),
        ("in.csv", "alice,rome\nbob,oslo\n", "email string"),
        ("in.csv", "alice@x.example,1\nbob@x.example,2\n", None),
        ("in.json", '{"alice": {"n": 1}}', None),
        ("in.json", '{"alice": {"n": 1}}', "email string"),
    ],
)
def test_messages_quote_no_cell(name, content, schema, tmp_path):
    with pytest.raises(et.EtlanticError) as caught:
        et.frame(saved(tmp_path, name, content), schema).filter("true").select("email")
    assert "alice" not in str(caught.value)


def test_real_names_are_still_offered(tmp_path):
    with pytest.raises(et.EtlanticError, match="The columns are 'name', 'age'"):
        et.frame(saved(tmp_path, "a.csv", "name,age\nann,3\n")).select("zip")
    with pytest.raises(et.EtlanticError, match="Did you mean 'city'"):
        et.frame(saved(tmp_path, "b.csv", "name,city\nann,rome\n")).select("cty")


@pytest.mark.parametrize("cell", ["x" * 3_000_000, ("x" * 99 + "\n") * 30_000], ids=["one line", "many lines"])
@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_a_long_cell(cell, engine, tmp_path):
    assert rows(saved(tmp_path, "in.csv", f'a,b\n1,"{cell}"\n'), None, engine) == [(1, cell)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv.gz", gzip.compress(b"a,b\n1," + b"x" * 5000, mtime=0)),
        ("in.csv", 'a,b\n1,"' + "x\n" * 5000),
        ("in.csv", "," * 60 + "a\n"),
        ("in.json", '[{"a": "' + "x" * 5000),
        ("in.json", json.dumps(dict.fromkeys(map(str, range(60)), 1))),
        ("in.jsonl", "".join(f'{{"k{n % 40}": 1}}\n' + "{}\n" * 3 for n in range(100))),
    ],
    ids=["line", "open quote", "columns", "record", "keys", "sparse keys"],
)
def test_past_a_limit(name, content, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 100)
    for limit, value in {"MAX_RECORD_BYTES": 1000, "MAX_COLUMNS": 50, "MAX_SPARSE_COLUMNS": 30}.items():
        monkeypatch.setattr(limits, limit, value)
    with pytest.raises(et.EtlanticError) as caught:
        rows(saved(tmp_path, name, content))
    assert caught.value.code == Code.LIMIT_EXCEEDED


def test_deep_nesting_ends_in_json_text(tmp_path):
    frame = et.frame(saved(tmp_path, "in.jsonl", '{"a":' + "[" * 40 + "]" * 40 + "}"))
    assert frame.dtypes == [("a", "array<" * 30 + "string" + ">" * 30)]


def test_an_object_keyed_by_data_is_a_map(tmp_path):
    path = saved(tmp_path, "in.jsonl", "".join(f'{{"scores": {{"u{n}": {n}}}}}\n' for n in range(300)))
    assert et.frame(path).dtypes == [("scores", "map<string,bigint>")]
    assert rows(path) == [({f"u{n}": n},) for n in range(300)]


def test_a_type_in_a_message_hides_keys_that_may_be_data(tmp_path):
    frame = et.frame(saved(tmp_path, "in.jsonl", '{"m": {"n": 1, "Ada": 1}}\n{"m": {"n": 2, "Bob": 2}}\n'))
    with pytest.raises(et.EtlanticError, match="struct<n:bigint,_:bigint,_:bigint>"):
        frame.select(frame.m.cast("int"))
    assert frame.dtypes == [("m", "struct<n:bigint,Ada:bigint,Bob:bigint>")]
