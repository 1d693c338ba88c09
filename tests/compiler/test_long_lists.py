"""`isin` with so many values that they are one node of the plan, and one value for the engine."""

import datetime as dt
import math
import random
import zoneinfo
from decimal import Decimal

import attrs
import pytest

import etlantic as et
from etlantic import Input, Output
from etlantic import functions as F
from etlantic.builders import operators
from etlantic.pyspark import SparkSession
from etlantic.review.comparison import compare
from tests.conftest import require

DRAWS = random.Random(7)
NUMBERS = [DRAWS.randrange(-120, 120) for _ in range(150)]
TEXTS = ["", " ", "a\0b", '"', "\\", "null", "é😀", "\n", "[1]", "1", *map("k{}".format, NUMBERS)]
DAYS = [dt.date.min, dt.date.max, *(dt.date(1970, 1, 1) + dt.timedelta(number) for number in NUMBERS)]
TIMES = [dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=number) for number in NUMBERS]
# A column's type, the candidates, and values that are not among them.
LISTS = [
    ("tinyint", NUMBERS, [-128, 127]),
    ("int", [*NUMBERS, 2**32 + 500], [500]),
    ("bigint", [-(2**63), 2**63 - 1, *NUMBERS], [2**63 - 2]),
    ("string", TEXTS, ["a", "K1", "  ", "01"]),
    ("date", DAYS, [dt.date(2000, 1, 1)]),
    ("timestamp_ntz", TIMES, [dt.datetime(2000, 1, 1)]),
    ("decimal(9,2)", NUMBERS, [Decimal("1.01")]),
    ("decimal(9,2)", [Decimal(number) / 4 for number in NUMBERS], [Decimal("1.01")]),
    ("double", [math.inf, 5e-324, *(number / 7 for number in NUMBERS if number)], [0.0, -0.0, math.nan, -math.inf]),
]


@pytest.fixture(params=["duckdb", "polars"])
def local_engine(request):
    require(request.param)
    return request.param


def frame_of(values, kind, engine):
    return et.frame(list(enumerate(values)), f"id int, x {kind}", engine=engine)


@pytest.mark.parametrize(("kind", "candidates", "others"), LISTS, ids=[kind for kind, *_ in LISTS])
def test_a_long_list_is_looked_up_exactly(local_engine, kind, candidates, others):
    frame, x = frame_of([*candidates[:12], *others, None], kind, local_engine), F.col("x")
    found = [True] * 12 + [False] * len(others) + [None]
    in_lambda = F.transform(F.array(x), lambda item: item.isin(candidates))[0]
    rows = frame.select("id", x.isin(candidates), x.isin([None, *candidates]), in_lambda).orderBy("id").collect()
    assert [row[1:] for row in rows] == [(each, each or None, each) for each in found]
    assert frame.filter(~x.isin(candidates)).count() == len(others)


def test_a_long_list_of_floats_finds_nan_and_either_zero(local_engine):
    frame = frame_of([math.nan, 0.0, -0.0, 1e9], "double", local_engine)
    assert sorted(row.id for row in frame.filter(F.col("x").isin(math.nan, -0.0, *NUMBERS)).collect()) == [0, 1, 2]


def test_a_long_list_stands_wherever_a_condition_can(engine):
    frame, listed = frame_of([1, 2, 500], "int", engine), F.col("x").isin(list(range(2, 200)))
    assert frame.agg(F.sum(listed.cast("int")), F.max(F.lit(3).isin(list(range(200))))).collect() == [(1, True)]
    others = frame.select(F.col("id").alias("other"))
    joined = frame.join(others, (F.col("id") == F.col("other")) & (listed | (F.col("other") == 0)), "left")
    assert sorted(joined.select("id", "other").collect()) == [(0, 0), (1, 1), (2, None)]


def test_a_long_list_guards_a_failure(local_engine):
    frame, x = frame_of([0, 2, 500], "int", local_engine), F.col("x")
    guarded = frame.select(F.when(x.isin(list(range(1, 200))), 4 / x).alias("y")).orderBy("y")
    assert guarded.collect() == [(None,), (None,), (2.0,)]
    with pytest.raises(et.EtlanticError, match="PMXFORM50"):
        frame.select((4 / x).cast("int").isin(list(range(200)))).collect()


@attrs.define
class Item:
    number: int | None
    text: str
    day: dt.date


@attrs.define
class Flags:
    a: bool | None
    b: bool | None
    c: bool | None


def test_a_saved_plan_has_each_value(monkeypatch):
    def plan():
        @et.transformation
        def flag(items: Input[Item]) -> Output[Flags]:
            twice = F.col("number").isin([*NUMBERS, None])
            columns = (twice | ~twice, F.col("text").isin(TEXTS), F.col("day").isin(DAYS))
            return items.select(*map(et.Column.alias, columns, "abc"))

        return flag.plan

    together = plan()
    monkeypatch.setattr(operators, "as_literals", lambda items: None)
    assert together.to_json() == plan().to_json()
    assert not compare(together._definition, plan()._definition)


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_a_session_names_and_types_a_long_list_as_it_does_each_value(monkeypatch, ansi):
    def described():
        frame = spark.createDataFrame([(number, str(number)) for number in range(9)], "n int not null, s string")
        texts = list(map(str, NUMBERS))
        tests = [frame[name].isin(values) for name in "ns" for values in (NUMBERS, texts, [None, *NUMBERS])]
        return (result := frame.select(tests)).schema, result.collect(), frame.filter(tests[0]).collect()

    with SparkSession(options={"spark.sql.ansi.enabled": ansi}) as spark:
        together = described()
        monkeypatch.setattr(operators, "as_literals", lambda items: None)
        assert together == described()


START = dt.datetime(2024, 3, 30, 22, tzinfo=dt.UTC)
MOMENTS = [START + dt.timedelta(minutes=7 * step) for step in range(400)]
BERLIN = zoneinfo.ZoneInfo("Europe/Berlin")
# A column's type and values, and ways to spell a value as a candidate of another type.
SPELLED = {
    "int": (range(-200, 200), [str, " {}\n".format, "{:+05}".format]),
    "double": ([step / 7 for step in range(-200, 200)], [repr, "{:.17e}".format, lambda x: Decimal(repr(x))]),
    "decimal(9,2)": ([Decimal(step) / 4 for step in range(400)], [str, "{:.3f}".format]),
    "date": ([dt.date(1999, 1, 1) + dt.timedelta(step) for step in range(400)], [str, "{} 00:00:00".format]),
    "timestamp": (
        MOMENTS,
        [str, "{:%Y-%m-%dT%H:%M:%SZ}".format, lambda moment: f"{moment.astimezone(BERLIN):%Y-%m-%d %H:%M}"],
    ),
}


@pytest.mark.parametrize("kind", SPELLED)
def test_candidates_of_another_type_are_read_once_and_looked_up(local_engine, kind):
    values, spellings = SPELLED[kind]
    spark = SparkSession(engine=local_engine)
    spark.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
    frame = spark.createDataFrame(list(enumerate(values)), f"id int, x {kind}")
    wanted = [at for at in range(len(values)) if at % 9]
    for spell in spellings:
        found = frame.filter(F.col("x").isin([spell(values[at]) for at in wanted]))
        assert [row.id for row in found.collect()] == wanted


def test_unusual_texts_among_the_candidates_are_read_or_fail_up_to_a_limit(local_engine):
    frame = SparkSession(engine=local_engine).createDataFrame([(1,), (50,), (77,)], "x int")
    plain = list(map(str, range(20)))
    assert frame.filter(F.col("x").isin(*plain, "\x0150")).collect() == [(1,), (50,)]
    assert frame.select(F.col("x").isin(*plain, None)).collect() == [(True,), (None,), (None,)]
    with pytest.raises(et.EtlanticError, match="CAST_INVALID_INPUT"):
        frame.filter(F.col("x").isin(*plain, "fifty")).collect()
    with pytest.raises(et.EtlanticError, match=r"PMXFORM203.*300.*bigint"):
        frame.filter(F.col("x").isin([f"key {number}" for number in range(3000)])).collect()
