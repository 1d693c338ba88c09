"""A long union of small tables in memory reaches the engine as one table, and gives the rows of its parts in turn."""

import datetime as dt
import random
from decimal import Decimal
from functools import reduce

import pytest

import etlantic as et
from etlantic import functions as F
from etlantic.pyspark import SparkSession

SCHEMA = "n bigint, word string, price decimal(9,2), day date, tags array<struct<Label:string>>"
NAMES = ["n", "word", "price", "day", "tags"]


def _rows(draw):
    def maybe(value):
        return value if draw.random() < 0.8 else None

    return [
        {
            "n": maybe(draw.choice([0, -7, 2**40, draw.randrange(100)])),
            "word": maybe(draw.choice(["", "a", "größe"])),
            "price": maybe(Decimal(draw.randrange(10**6)).scaleb(-2)),
            "day": maybe(dt.date(2020, 1, 1) + dt.timedelta(draw.randrange(900))),
            "tags": maybe([{"Label": "x"}] * draw.randrange(3)),
        }
        for _ in range(draw.randrange(4))
    ]


def _changed(draw, frame, rows, number, is_wild):
    """One of the things that people do to each part, and the same in plain Python."""
    match draw.randrange(8 if is_wild else 5):
        case 0:
            return frame.withColumn("word", F.lit(f"part {number}")), [row | {"word": f"part {number}"} for row in rows]
        case 1:
            return frame.select(NAMES[::-1]), rows
        case 2:
            return frame.drop("day"), [row | {"day": None} for row in rows]
        case 3:
            return frame.withColumnRenamed("n", "m").withColumnRenamed("m", "n").alias("part"), rows
        case 5:
            return frame.filter(F.col("n") > 0), [row for row in rows if (row["n"] or 0) > 0]
        case 6:
            return frame.union(frame), rows * 2
        case 7:
            return frame.withColumn("n", F.lit(number)), [row | {"n": number} for row in rows]
    return frame, rows


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rewrites", ["on", "off"])
@pytest.mark.parametrize("name", ["duckdb", "polars"])
def test_generated_unions_give_their_parts_in_turn(name, rewrites, seed, monkeypatch):
    monkeypatch.setenv("ETLANTIC_REWRITES", rewrites)
    draw, spark = random.Random(seed), SparkSession(engine=name)
    frames, expected = [spark.createDataFrame([], SCHEMA)], []
    for number in range(draw.randrange(9, 30)):
        rows = _rows(draw)
        frame, rows = _changed(draw, spark.createDataFrame(rows, SCHEMA), rows, number, seed % 2 and number > 9)
        frames.append(frame)
        expected += rows
    whole = reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), frames)
    assert whole.toArrow().to_pylist() == expected
    assert whole.union(whole).toArrow().to_pylist() == expected * 2
    assert whole.agg(F.sum("n")).first()[0] == sum(row["n"] or 0 for row in expected)


@pytest.mark.long_on_spark
def test_parts_with_a_constant_of_their_own_are_one_input(engine, capsys):
    parts = [et.frame([{"n": n}], engine=engine).withColumn("part", F.lit(f"file {n}")) for n in range(20)]
    whole = reduce(et.Frame.union, parts)
    assert whole.orderBy("n").collect() == [(n, f"file {n}") for n in range(20)]
    whole.explain()
    assert "UNION" not in capsys.readouterr().out.upper()


def test_a_part_can_also_be_read_beside_the_union():
    parts = [et.frame([{"n": n, "square": n * n}]) for n in range(20)]
    joined = reduce(et.Frame.union, parts).select("square").join(parts[12], "square")
    assert joined.collect() == [(144, 12)]


def test_a_sum_over_the_parts_still_overflows():
    whole = reduce(et.Frame.union, [et.frame([{"n": n}]) for n in [1] * 11 + [2**63 - 1]])
    with pytest.raises(et.EtlanticError) as raised:
        whole.select(F.col("n") + 1).collect()
    assert raised.value.code == et.errors.Code.OVERFLOW


def test_parts_of_two_engines_are_refused():
    parts = [et.frame([{"n": n}], engine="polars" if n == 10 else "duckdb") for n in range(12)]
    with pytest.raises(et.EtlanticError, match="different engines"):
        reduce(et.Frame.union, parts).collect()
