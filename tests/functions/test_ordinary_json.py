"""The engines' own JSON parsers against the exact formulas. Set ETLANTIC_DOCUMENTS to try more documents."""

import json
import os
import random

import pyarrow as pa
import pytest

import etlantic as et
from etlantic import functions as F
from etlantic.backend import json_text
from etlantic.catalog.json import ordinary, paths, reading
from etlantic.catalog.terms import null
from etlantic.types import String
from tests.conftest import require

DOCUMENTS = int(os.environ.get("ETLANTIC_DOCUMENTS", "600"))
SCHEMAS = [
    "a int, b string, c struct<a: double, ab: bigint>, d array<struct<a: boolean, b: array<string>>>",
    "a int, _corrupt_record string, ba struct<a: bigint>",
    "c struct<a: float, ab: decimal(9,2)>",
]
PATHS = ["$.b", "$.c.a", "$.d[0].b[1]", "$['é -']", "$.d[1]"]
FITTING = {
    "int": ["0", "-7", "1999999999", "2147483647"],
    "bigint": ["12", "8999999999999999999", "-9223372036854775808"],
    "double": ["1.50", "0.0", "-0.0", "0.001", "3", "1e5", "9999999.9999999999", "0.30000000000000004", "2.5E-3"],
    "boolean": ["true", "false"],
    "string": ['"x"', '""', '"null"', r'"\"a\":1,]"', r'"é\u00e9\n\\\/"', r'"\ud83d\ude00😀"', "12", "true", '"{"'],
}
ODD = [
    *("null", "null", "NaN", "-Infinity", "nan", "-0", "01", "1.", "1e999", "0.0001", "10000000.0", "1.0e2", "tru"),
    *("9" * 19, "-" + "9" * 19, "1" + "0" * 30, "2147483648", "[]", "{}", "[1,]", "[1 2]", '{"a":1]', "1 2", "'x'"),
    *(r'"\ud800"', r'"\udc00\ud83d\ude00?"', r'"\x"', r'"\u12"', '"\t"', r'"\u0000"', r"'\'\"'", '[{"a":[[[1]]]}]'),
    *(value for values in FITTING.values() for value in values),
]
SHAPE = {
    "a": "int",
    "b": "string",
    "c": {"a": "double", "ab": "bigint"},
    "d": [{"a": "boolean", "b": ["string"]}],
    "é -": "double",
    "ba": {"a": "int"},
}


def random_value(draw, shape, oddness):
    def rarely():
        return draw.random() < oddness

    if rarely():
        return draw.choice(ODD)
    if shape == "double" and draw.random() < 0.5:
        return f"{draw.uniform(-1, 1) * 10 ** draw.randint(-4, 8):.{draw.randint(1, 19)}f}"
    if isinstance(shape, str):
        return draw.choice(FITTING[shape])
    comma = draw.choice([",", ", ", " ,\n"]) if not rarely() else draw.choice([" ", ",,"])
    if isinstance(shape, list):
        items = (random_value(draw, shape[0], oddness) for _ in range(draw.randint(0, 3)))
        return f"[{comma.join(items)}{',' * rarely()}]"
    names = [name for name in shape if draw.random() < 0.8] + draw.choices(list(shape), k=2 * rarely())
    if draw.random() < 0.5:
        draw.shuffle(names)
    keys = [f'"\\u{ord(name[0]):04x}{name[1:]}"' if rarely() else f'"{name}"' for name in names]
    members = (f"{key}: {random_value(draw, shape[name], oddness)}" for key, name in zip(keys, names, strict=True))
    return f"{{{comma.join(members)}{',' * rarely()}}}{' x' * rarely()}"


def answers(engine, documents):
    frame = et.frame(pa.table({"n": range(len(documents)), "j": documents}), engine=engine)
    columns = [*(F.from_json("j", schema) for schema in SCHEMAS), *(F.get_json_object("j", path) for path in PATHS)]
    table = frame.select("n", *(column.alias(f"c{at}") for at, column in enumerate(columns))).toArrow()
    return [list(row.values())[1:] for row in table.sort_by("n").to_pylist()]


@pytest.fixture(params=["duckdb", "polars"])
def name(request):
    require(request.param)
    return request.param


def test_the_parser_agrees_with_the_formulas(name, monkeypatch):
    draw = random.Random(1)
    documents = [None, "", *ODD, *(random_value(draw, SHAPE, draw.choice([0, 0.03, 0.1])) for _ in range(DOCUMENTS))]
    quick = answers(name, documents)
    monkeypatch.setattr(ordinary, "read", reading.read)
    for module in (ordinary, json_text):
        monkeypatch.setattr(module, "extract", lambda text, steps, **options: paths.extract(text, steps))
    for document, found, exact in zip(documents, quick, answers(name, documents), strict=True):
        assert repr(found) == repr(exact), document


@pytest.mark.parametrize("keys", [("b", "c", "d"), ("a", "é -", "absent"), ("", "*", "a.b", "[0]", "$")])
def test_the_parser_agrees_with_the_formula_of_json_tuple(name, keys, monkeypatch):
    draw = random.Random(2)
    shape = SHAPE | {key: "string" for key in keys if key and key not in SHAPE and key != "absent"}
    documents = [None, "", '{"": 1}', *ODD]
    documents += [random_value(draw, shape, draw.choice([0, 0.03, 0.1])) for _ in range(DOCUMENTS)]

    def members():
        frame = et.frame(pa.table({"n": range(len(documents)), "j": documents}), engine=name)
        return frame.select("n", "j", F.json_tuple("j", *keys)).orderBy("n").collect()

    quick = members()
    monkeypatch.setattr(ordinary, "_found_or", lambda formula, text, steps, objects: formula(text))
    assert quick == members()


def test_fields_in_any_order_need_no_formula(name, monkeypatch):
    monkeypatch.setattr(reading, "read", lambda text, target, options: null(target))
    monkeypatch.setattr(paths, "extract", lambda text, steps: null(String))
    fields = {"a": 1700000000, "b": "x", "c": {"a": 2.5, "ab": 1}, "d": [{"a": True, "b": ["p", "q"]}]}
    unread = {"é -": 1.25, "z": [{"a": [{"a": None}]}]}
    documents = [json.dumps(dict(order((fields | unread).items())), ensure_ascii=False) for order in (list, reversed)]
    others = [{"a": 1700000000, "_corrupt_record": None, "ba": None}, {"c": {"a": 2.5, "ab": 1}}]
    assert answers(name, documents) == [[fields, *others, "x", "2.5", "q", "1.25", None]] * 2


def test_a_huge_number_that_is_not_read_does_no_harm(name):
    frame = et.frame([(f'{{"a": 1, "z": {"9" * 40}}}',)], "j string", engine=name)
    assert frame.select(F.from_json("j", "a int").a).first() == (1,)


def test_escapes_are_read_as_python_reads_them(name):
    draw = random.Random(1)
    pieces = [r"\\", r"\"", r"\n", r"\/", r"\u005c", r"\ud83d", r"\ude00", "\t", "u005c", "ud83d", "'", "?", "n", "é"]
    texts = [f'"{"".join(draw.choices(pieces, k=draw.randint(0, 6)))}"' for _ in range(300)]
    frame = et.frame([(at, f"{{'b': {text}}}") for at, text in enumerate(texts)], "n int, j string", engine=name)
    found = [row[0] for row in frame.orderBy("n").select(F.get_json_object("j", "$.b")).collect()]
    assert found == [json.loads(text, strict=False).encode(errors="replace").decode() for text in texts]
