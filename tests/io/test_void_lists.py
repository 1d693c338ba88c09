"""Lists of untyped nulls, which Arrow's own casts and views cut short."""

import datetime as dt

import pyarrow as pa
import pytest

import etlantic as et
from etlantic.pyspark import SparkSession
from etlantic.pyspark import functions as F

VOIDS = [None] * 5
BESIDE = {
    "a zoned time": dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=5, minutes=30))),
    "a duration": dt.timedelta(seconds=1),
    "a number": 1,
}
COLUMNS = {
    "list": [VOIDS, None, []],
    "list of lists": [[VOIDS, None], None],
    "list of structs": [[{"a": None}] * 5],
    "odd names": [{"a": VOIDS, "A": 1}, None],
    **{name: [{"a": VOIDS, "b": value}, None] for name, value in BESIDE.items()},
}


def values_of(frame):
    (table := frame.toArrow()).validate(full=True)
    return table[0].to_pylist()


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
@pytest.mark.parametrize("name", COLUMNS)
def test_they_pass_through_whole(engine, name, tmp_path):
    whole = pa.table({"v": COLUMNS[name]})
    table = pa.concat_tables([whole, whole]).slice(1)
    assert values_of(et.frame(table, engine=engine)) == table[0].to_pylist()
    with SparkSession(engine=engine) as spark:
        assert values_of(spark.createDataFrame(table)) == table[0].to_pylist()
        assert values_of(spark.createDataFrame(table).cache()) == table[0].to_pylist()
    for file in ("out.parquet", "out.arrow"):
        et.write({"out": et.frame(table, engine=engine)}, {"out": tmp_path / file})
        assert values_of(et.frame(tmp_path / file, engine=engine)) == table[0].to_pylist()


@pytest.mark.parametrize("engine", ["duckdb", "polars"])
def test_a_session_gives_valid_constants(engine):
    with SparkSession(engine=engine) as spark:
        assert values_of(spark.range(1).select(F.lit([VOIDS]))) == [[VOIDS]]
        assert values_of(spark.range(1).select(F.struct(F.lit(VOIDS).alias("a")))) == [{"a": VOIDS}]
        assert values_of(spark.range(2).agg(F.collect_list(F.lit([None])))) == [[[None], [None]]]


def test_json_arrays_of_nulls_keep_their_lengths(tmp_path):
    (path := tmp_path / "in.json").write_text("[" + ",".join(['{"v": [null, null, null], "n": 1}'] * 3000) + "]")
    assert values_of(et.frame(path).select(F.size("v")).distinct()) == [3]
