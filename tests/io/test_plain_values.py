"""Whole columns of Python values cross as single values do."""

import datetime as dt
import enum
import math
import random
import struct
import sys
from collections import namedtuple
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.io import plain_values
from etlantic.io.rows import array_of
from etlantic.pyspark import Row, inference
from etlantic.pyspark.local_data import Reading, _local_table
from etlantic.types.parsing import parse_type

PARIS, ODD_ZONE = ZoneInfo("Europe/Paris"), dt.timezone(dt.timedelta(seconds=-61, microseconds=5))
NAIVE = [dt.datetime(2020, 10, 25, 2, 30, fold=1), dt.datetime(1969, 12, 31, 23, 59, 59, 1), dt.datetime(1800, 1, 1)]
DECIMALS = "1.5 -0 1E+2 0E+50 0.125 -999.99 1000 1E+40 1E-60 NaN sNaN Infinity 1.5000".split()  # noqa: SIM905
FAMILIES = [
    [True, False],
    [0, -1, 127, 128, 2**24 + 1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**63],
    [0.1, -0.0, 1e-50, 3.4028235e38, 3.4028236e38, 1e300, math.inf, -math.inf, math.nan, -math.nan, 3],
    [*map(Decimal, DECIMALS), Decimal("1." + "0" * 60 + "1")],
    ["", "a\0", "é😀", "\ud800", "1"],
    [b"", b"\xff", bytearray(b"a")],
    [dt.date.min, dt.date.max, dt.date(1969, 12, 31)],
    [*NAIVE, dt.datetime.min, dt.datetime.max],
    [time.replace(tzinfo=zone) for time in (*NAIVE, dt.datetime.min) for zone in (PARIS, ODD_ZONE, dt.UTC)],
    [[], [1, None], [2**40], (3,), [True]],
    [[["a"], None, []], [["\ud800"]], []],
    [{"a": 1, "b": "x"}, {"b": "y", "a": 2}, {}, {"a": None, "c": 1}, {"a": 2**40}, {"b": 1}, {None: 1}],
    [{"a": 1}, {"b": 2, "a": None}, {}, {"é": 2**31}, {1: 2}, {"a": 1.5}],
    [(1, "x"), (None, None), (2, "y", 3), (), ("x", 1), (2.5, "z")],
    [Row(a=1, b="x"), Row(a=None, b="y"), Row(b="x", a=1), Row(a=1.5, b=None), Row(a="x", b=[1])],
    [[{"a": 1}], [], [None, {"a": 2, "b": "x"}], [(1, "x")], ["a", 1], [1, 2.5]],
    [enum.IntEnum("Level", "low").low, dt.time(1), dt.timedelta(1), {"a": 1}],
]
TYPES = [
    *("boolean", "tinyint", "int", "bigint", "float", "double", "decimal(5,2)", "decimal(38,18)", "string", "binary"),
    *("date", "timestamp", "timestamp_ntz", "array<int>", "array<array<string>>", "map<string,int>", "map<int,int>"),
    *("struct<a:int,b:string>", "struct<a:double,b:string>", "array<struct<a:int,b:string>>"),
]


def columns(draws, count):
    """Mostly of one family, as a fast path wants them."""
    for _ in range(count):
        family = draws.choice(FAMILIES)
        stranger = draws.choices(draws.choice(FAMILIES), k=draws.random() < 0.2)
        yield draws.choices([*draws.choices(family, k=3), *stranger, None], k=5)


@pytest.fixture
def both_ways(monkeypatch):
    """Asserts that a function gives the same, or fails alike, with and without the fast paths."""

    def outcome(many, function, *args):
        for module in (plain_values, inference):
            monkeypatch.setattr(module, "MANY", many)
        try:
            return repr(function(*args))
        except (et.EtlanticError, OverflowError) as error:
            return getattr(error, "code", OverflowError)

    def compare(function, *args):
        assert outcome(1, function, *args) == outcome(sys.maxsize, function, *args), args

    return compare


def exactly(array):
    array.validate(full=True)
    values = array.to_pylist()
    return array.type, [struct.pack("d", value) if isinstance(value, float) else value for value in values]


@pytest.mark.parametrize("kind", TYPES)
def test_a_column_conforms_as_its_values_do(both_ways, kind):
    for values in [*([value, None] for family in FAMILIES for value in family), *columns(random.Random(kind), 150)]:
        both_ways(lambda values: exactly(array_of(values, parse_type(kind), "It")), values)


def test_create_data_frame_reads_columns_as_it_does_rows(both_ways):
    def table(rows, schema, verifies):
        found = _local_table(rows, schema, Reading("UTC", verifies))[0]
        return found.schema.names, [exactly(column) for column in found.columns]

    draws = random.Random(3)
    makers = [tuple, list, namedtuple("Pair", "b a")._make, lambda pair: Row(b=pair[0], a=pair[1])]
    makers += [lambda pair: dict(zip("ba", pair, strict=True)), lambda pair: {"a": pair[0], "c": pair[1]}]
    makers += [lambda pair: pair[:1], lambda pair: Row("a", "a")(*pair), lambda pair: Row(*pair)]
    for values in columns(draws, 2500):
        make = draws.choice(makers)
        rows = [make(pair) for pair in enumerate(values)]
        if draws.random() < 0.2:
            rows[-1] = draws.choice(makers)((9, values[-1]))
        schema = draws.choice([None, ["x"], f"b int, a {draws.choice(TYPES)}"])
        both_ways(table, rows, schema, draws.random() < 0.8)


def test_dates_times_and_decimals_come_back_as_arrow_gives_them(both_ways):
    draws = random.Random(5)
    counts = [0, -1, None, 1_603_587_600_000_000, *(draws.randrange(-(6 * 10**16), 25 * 10**16) for _ in range(200))]
    arrays = [pa.array(counts, pa.timestamp("us", zone)) for zone in (None, "UTC", "Europe/Paris", "+05:30")]
    arrays += [pa.array([count], pa.timestamp("us")) for count in (2**62, -(2**62))]
    arrays += [pa.array(days, pa.date32()) for days in ([-719_162, 2_932_896, None, 0, 0], [None])]
    decimals = [Decimal(0), None, Decimal("-1E-18"), Decimal(10**19), Decimal("1.50")]
    arrays += [pa.array(decimals, pa.decimal128(38, 18)), pa.array([0, -(10**37)], pa.decimal128(38, 0))]
    for array in arrays:
        both_ways(plain_values.plain_list, pa.chunked_array([array[1:], array[:1]]))


@pytest.mark.parametrize("day", [-719_163, 2_932_897, 2**31 - 1])
def test_a_day_that_python_lacks_is_refused(day):
    with pytest.raises(et.EtlanticError, match="a date that Python cannot represent"):
        et.frame(pa.table({"day": pa.array([day] * 200, pa.date32())})).collect()


def test_renaming_one_collected_row_leaves_the_others():
    first, second = et.frame([{"a": 1}, {"a": 2}]).orderBy("a").collect()
    first.__fields__ = ["b"]
    assert (first.asDict(), second.asDict()) == ({"b": 1}, {"a": 2})


def test_a_list_is_a_row_whatever_its_fields_are_called():
    rows = [[1, 2], {"count": 3, "index": 4}]
    assert sorted(et.frame(rows, "count int, index int").collect()) == [(1, 2), (3, 4)]
