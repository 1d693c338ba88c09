"""Text files as people save them: the same table on every engine, or a message that names the cause."""

import datetime as dt
import gzip
import json
import re
from decimal import Decimal
from typing import TypedDict

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import etlantic as et
from etlantic import functions as F
from etlantic.io.files.reading import opening
from etlantic.io.files.text import encoding

SCHEMA = "customer_id int, name string, zip string, balance decimal(10,2), joined date, active boolean"
EXPECTED = [
    (1, "Zoë\nMüller", "01234", Decimal("1234.50"), dt.date(2024, 1, 25), True),
    (2, None, "90210", Decimal("-20.00"), dt.date(2023, 2, 3), False),
]
HEADER = "customer_id,name,zip,balance,joined,active\n"
PLAIN = HEADER + '1,"Zoë\nMüller",01234,1234.50,2024-01-25,true\n2,,90210,-20.00,2023-02-03,false\n'
RECORDS = [dict(zip(HEADER.strip().split(","), row, strict=True)) for row in EXPECTED]
LINES = (
    '{"customer_id": 1, "name": "Zo\\u00eb\\nMüller", "zip": "01234", "balance": 1234.5, "joined": "2024-01-25", '
    '"active": true}\n{"customer_id": 2, "zip": "90210", "balance": -20, "joined": "2023-02-03", "active": false}\n'
)
SEMICOLONS = PLAIN.replace(",", ";")


def respelled(text, **changes):
    for old, new in zip(("1234.50", "-20.00", "2024-01-25", "2023-02-03"), map(changes.get, "abcd"), strict=True):
        text = text.replace(old, new or old)
    return text


NATIVE = {
    "plain.csv": PLAIN,
    "semicolons.csv": SEMICOLONS,
    "tabs.tsv": PLAIN.replace(",", "\t"),
    "bom and quotes.CSV": '\ufeff"customer_id"' + PLAIN[11:].replace("-20.00", '"-20.00"'),
    "crlf [copy].csv": PLAIN.replace("e\n", "e\r\n").rstrip(),
    "header words.csv": PLAIN.replace("customer_id", "Customer ID ").replace("zip", "ZIP"),
    "extra column.csv": "x," + PLAIN.replace("e\n1", "e\n,1").replace("e\n2", "e\n5,2"),
    "quote all.csv": re.sub(
        r'(?:(?<=,)|^)("[^"]*"|[^,\n]*)(?=[,\n])', lambda cell: f'"{cell[1].strip(chr(34))}"', PLAIN, flags=re.M
    ),
    "packed.csv.gz": gzip.compress(PLAIN.encode()),
    "lines.jsonl": LINES,
}
OTHER = {
    "utf-16.csv": PLAIN.encode("utf-16"),
    "utf-32.txt": PLAIN.encode("utf-32"),
    "line ends.csv": PLAIN.replace("active\n", "active\r").replace("true\n", "true\r\n"),
    "title.csv": "Customers, by date,,,,\n# exported today\n\n" + PLAIN,
    "sep line.csv": "sep=;\n" + SEMICOLONS,
    "blank rows.csv": PLAIN.replace("true\n", "true\n\n  \n") + ",,,,,\n",
    "padded.csv": PLAIN.replace(",", ", "),
    "german.csv": respelled(SEMICOLONS, a="1.234,50", b="-20,00", c="25.01.2024", d="03.02.2023"),
    "american.csv": respelled(PLAIN, a='"1,234.50"', b="(20.00)", c="1/25/2024", d="2/3/2023"),
    "french.csv": respelled(SEMICOLONS, a="1\u202f234,5", b="−20", c="25/01/2024", d="03/02/2023"),
    "words.csv": respelled(PLAIN, a="1.2345E+03", b="20-", c="25 Jan 2024", d='"February 3, 2023"')
    .replace("true", "Yes")
    .replace("false", "0"),
    "array.json": json.dumps([{key.upper(): v for key, v in row.items()} for row in RECORDS], default=str, indent=2),
    "old mac.jsonl": LINES.replace("\n", "\r"),
    "spaced.jsonl": ("// note\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-16"),
}


def saved(folder, name, content):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def rows(source, schema=None, engine="duckdb"):
    return [tuple(row) for row in et.frame(source, schema, engine=engine).collect()]


@pytest.mark.parametrize("name", NATIVE)
def test_plain_files_go_to_the_engines_own_reader(name, engine, tmp_path, monkeypatch):
    monkeypatch.delattr(opening, "stored")
    assert rows(saved(tmp_path, name, NATIVE[name]), SCHEMA, engine) == EXPECTED


@pytest.mark.parametrize("name", OTHER)
def test_other_forms_read_like_the_plain_one(name, engine, tmp_path):
    assert rows(saved(tmp_path, name, OTHER[name]), SCHEMA, engine) == EXPECTED


@pytest.mark.parametrize("name", NATIVE | OTHER)
def test_where_blocks_end_does_not_matter(name, tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "BLOCK_BYTES", 7)
    assert rows(saved(tmp_path, name, (NATIVE | OTHER)[name]), SCHEMA) == EXPECTED


@pytest.mark.parametrize("name", ["plain.csv", "utf-16.csv", "title.csv", "german.csv", "american.csv"])
def test_types_without_a_contract(name, tmp_path):
    frame = et.frame(saved(tmp_path, name, (NATIVE | OTHER)[name]))
    assert [kind for _, kind in frame.dtypes] == ["bigint", "string", "string", "double", "date", "boolean"]
    assert [tuple(row) for row in frame.collect()] == EXPECTED


def test_a_late_cell_has_a_say_in_the_type(tmp_path):
    frame = et.frame(saved(tmp_path, "in.csv", "a,b,c\n" + "1,1,\n" * 100_000 + "1.5,007,2024-01-31\n"))
    assert frame.dtypes == [("a", "double"), ("b", "string"), ("c", "date")]


@pytest.mark.parametrize(
    ("text", "schema", "message", "option", "value"),
    [
        ("d\n01/02/2024\n", "d date", "line 2, column 'd'.*`date_order`", {"date_order": "dmy"}, dt.date(2024, 2, 1)),
        ("d\n1/2/24\n", "d date", "two digits.*`date_format`", {"date_format": "%m/%d/%y"}, dt.date(2024, 1, 2)),
        ("d\n45296\n", "d date", "a number, not a date.*'excel'", {"date_format": "excel"}, dt.date(2024, 1, 5)),
        ("n;x\n1.234;a\n", "n double", "group thousands.*`decimal`", {"decimal": ","}, 1234.0),
        ("n\nn/a\n", "n int", "not a number.*`null`", {"null": "n/a"}, None),
        ("s,n\na,1\nTotal,1\n", "s string", "line 3.*totals.*`skip_footer`", {"skip_footer": 1}, "a"),
        ("n,x\nkg,m\n1,2\n", "n int", "line 2, column 'n'.*`skip_rows`", {"skip_rows": 1}, 1),
        ("1,2\n", "n int", "no column 'n'.*`header`", {"header": False}, 1),
        ('s\n"a\\"b"\n', "s string", "line 2.*`escape`", {"escape": "\\"}, 'a"b'),
        ("s\nПривет\n".encode("cp1251"), "s string", "`encoding`", {"encoding": "cp1251"}, "Привет"),
        (
            "t\n2024-01-01T10:00:00Z\n",
            "t timestamp_ntz",
            "has an offset.*`time_zone`",
            {"time_zone": "Europe/Paris"},
            dt.datetime(2024, 1, 1, 11),
        ),
    ],
)
def test_an_unclear_file_names_the_option_that_settles_it(text, schema, message, option, value, tmp_path):
    path = saved(tmp_path, "in.csv", text)
    with pytest.raises(et.EtlanticError, match=message):
        rows(path, schema)
    assert rows(et.File(path, **option), schema) == [(value,)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", 's,n\n"a\nb",1\nc,7.5\n', "in.csv, line 4, column 'n': it is not a whole number"),
        ("in.csv", "s,n\na,1.23457E+11\n", "last digits are lost"),
        ("in.csv", "s,n\n\na,9223372036854775808\n", "line 3, column 'n': it is outside the range"),
        ("in.csv", "s,n\na,\n", "line 2, column 'n': it has no value"),
        ("in.csv", "s,n\na,1\nb\n", "line 3: the row has 1 cells and the header has 2"),
        ("in.csv", 's,n\n"a,1\nb,2\n', "line 2: a quote opens here and never closes"),
        ("in.csv", "s,nn\na,1\n", "no column 'n'. Did you mean 'nn'?"),
        ("in.csv", "s,n,n\na,1,2\n", "several columns named 'n'"),
        ("in.csv", "s,n\nééé,1\n".encode() + b"\xff,2\n", "line 3: it is not UTF-8"),
        ("in.csv", "", "it is empty"),
        ("in.csv", b"PK\x03\x04....", "Excel workbook"),
        ("in.csv.gz", gzip.compress(b"s,n\na,1\n", mtime=0)[:-9], "damaged or cut short"),
        ("in.jsonl", '{"n": 1}\n{"n": 7.5}\n', "line 2, column 'n': it is not a whole number"),
        ("in.jsonl", '{"n": 1}\n{"n": \n', "line 2: it is not valid JSON"),
        ("in.json", '[{"n": 1},\n', "never closes"),
        ("in.json", '{"data": [{"n": 1}]}', "none of the contract's fields"),
        ("in.json", "[" * 100_000, "nests too deeply"),
        ("in.parquet", "s,n\n", "it is not Parquet"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(name, content, message, tmp_path):
    with pytest.raises(et.EtlanticError) as caught:
        rows(saved(tmp_path, name, content), "s string, n bigint not null")
    assert message in str(caught.value)
    assert "7.5" not in str(caught.value)


@attrs.define
class Reading:
    id: int
    value: int | et.Missing | et.Invalid | None


@et.transformation
def unchanged(readings: et.Input[Reading]) -> et.Output[Reading]:
    return readings.orderBy("id")


def test_states_travel_through_text_files(engine, tmp_path):
    path = saved(tmp_path, "in.jsonl", '{"id":1,"value":5}\n{"id":2,"value":null}\n{"id":3}\n{"id":4,"value":"x"}\n')
    reason = "in.jsonl, line 4, column 'value': it is not a number"
    expected = ['{"id":1,"value":5}', '{"id":2,"value":null}', '{"id":3}']
    expected.append(f'{{"id":4,"value":{{"$dtcs":"invalid","reason":"{reason}"}}}}')
    for name in ("a.csv", "b.parquet", "c.json", "d.jsonl"):
        et.write(et.run(unchanged, {"readings": path}, engine=engine), {"result": (path := tmp_path / name)})
    assert path.read_text().splitlines() == expected


CELLS = {
    "bigint": st.integers(-(2**63), 2**63 - 1),
    "double": st.floats(allow_nan=False),
    "decimal(38,18)": st.decimals(-(10**9), 10**9, places=6),
    "string": st.text(' ,;"\n\\#é\0a='),
    "date": st.dates(),
    "timestamp_ntz": st.datetimes(),
}


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(*(st.none() | cells for cells in CELLS.values())), max_size=3))
def test_any_values_survive_text_files(engine, tmp_path_factory, values):
    schema = ", ".join(f"c{at} {kind}" for at, kind in enumerate(CELLS))
    for name in ("out.csv", "out.jsonl"):
        path = tmp_path_factory.mktemp("values") / name
        et.frame(values, schema).write.save(path)
        assert rows(path, schema, engine) == values


@pytest.mark.parametrize("row", ["a,1,", "a,,", "a,1,x", "a,n/a,n/a", ",2O,3O"])
def test_a_first_row_of_data_is_not_taken_for_units(row, tmp_path):
    with pytest.raises(et.EtlanticError, match="line 2") as caught:
        rows(saved(tmp_path, "in.csv", f"s,m,n\n{row}\nb,1,2\n"), "s string, m int, n int not null")
    assert "skip_rows" not in str(caught.value)


def test_an_empty_required_cell_is_told_how_to_be_routed(tmp_path):
    strict, lenient, clean = (
        attrs.make_class("Row", {"s": attrs.field(type=str), "n": attrs.field(type=hint)})
        for hint in (int | et.Invalid, int | et.Invalid | None, int)
    )
    path = saved(tmp_path, "in.csv", "s,n\na,\nb,x\nc,1\n")
    with pytest.raises(et.EtlanticError, match=r"no value.*`\| None`.*F.ifnull"):
        rows(path, strict)

    class Outcome(TypedDict):
        valid: et.Output[clean]
        invalid: et.InvalidOutput[et.Rejects[lenient]]

    @et.transformation
    def job(given: et.Input[lenient]) -> Outcome:
        valid = given.withColumn("n", F.on_error(F.ifnull(given.n, F.invalid("empty")), "route"))
        return {"valid": valid, "invalid": et.rejects(valid, lenient)}

    outputs = et.run(job, {"given": path})
    assert outputs["valid"].collect() == [("c", 1)]
    assert sorted(row.s for row in outputs["invalid"].collect()) == ["a", "b"]
