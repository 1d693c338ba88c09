"""Every aggregate and window function against plain Python, on seeded random tables.

Set ETLANTIC_WINDOW_ROUNDS to try more tables.
"""

import datetime as dt
import math
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import etlantic as et
from etlantic import Window
from etlantic import functions as F
from tests.conftest import require
from tests.functions import aggregate_oracle as py

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("ETLANTIC_WINDOW_ROUNDS", "1"))
SCHEMA = (
    "id int, g int, i int, n bigint, d decimal(9,2), w decimal(38,18), x double, y double, "
    "s string, b boolean, day date, a array<int>, u double"
)
POOLS = {
    "g": [1, 1, 2, 3],
    "i": [-3, -1, 0, 1, 2, 2, 5, 2**31 - 1, -(2**31)],
    "n": [-4, 0, 1, 3, 7, 2**53 + 1, -(2**55)],
    "d": [Decimal(text) for text in ("-2.50", "0.00", "0.01", "1.00", "1.01", "9999999.99")],
    "w": [Decimal(f"{units}e-18") for units in (1, -7 * 10**17, 3 * 10**18, 10**32 + 1)],
    "x": [0.0, -0.0, 0.1, 0.2, 1.0, 2.5, 2.5, 1e17, math.inf, math.nan],
    "y": [-1.5, 0.1, 0.1, 0.1, 3.0, 4.25],
    "s": ["", "a", "B", "é", "😀"],
    "b": [True, False],
    "day": [dt.date(2024, 2, 27) + dt.timedelta(days) for days in (0, 1, 2, 5)],
    "a": [[], [1], [1, 2], [2]],
}


def random_rows(seed, count=40):
    draw = random.Random(seed)
    # `u` has no ties, so that min_by has one right answer.
    unique = draw.sample([math.nan, -math.inf, *map(float, range(count))], count)

    def cell(pool):
        return None if draw.random() < 0.25 else draw.choice(pool)

    ids = draw.sample(range(count), count)
    return [{"id": id, **{name: cell(pool) for name, pool in POOLS.items()}, "u": cell([unique[id]])} for id in ids]


def each(names, facade, oracle):
    return {
        f"{facade.__name__}({name})": (facade(name), lambda c, name=name: oracle(c[name])) for name in names.split()
    }


def weighted(columns):
    return [y for y, times in zip(columns["y"], columns["g"], strict=True) for _ in range((times or 1) - 1)]


# Each is a column, and its value from the lists of a group's values. Those named with ~ may differ by rounding.
ANY_ORDER = {
    "rows": (F.count("*"), lambda c: len(c["id"])),
    "count_if": (F.count_if("b"), lambda c: c["b"].count(True)),
    "pairs": (
        F.count_distinct("s", "x"),
        lambda c: len({(s, repr(x + 0.0)) for s, x in zip(c["s"], c["x"], strict=True) if None not in (s, x)}),
    ),
    **each("x a", F.count, lambda values: len(py.present(values))),
    **each("x s", F.count_distinct, lambda values: len(py.distinct(values))),
    **each("i n d w", F.sum, py.total),
    **each("n d w", F.avg, py.mean),
    **each("n d x s day a", F.min, py.least),
    **each("i w x s a", F.max, py.greatest),
    **each("b", F.bool_and, py.least),
    **each("b", F.bool_or, py.greatest),
    **each("x s", F.collect_set, py.distinct),
    **each("x s", F.mode, py.mode),
    "min_by": (F.min_by("s", "u"), lambda c: py.nth(py.ranked_by(c["s"], c["u"], False), 0)),
    "max_by": (F.max_by("x", "u"), lambda c: py.nth(py.ranked_by(c["x"], c["u"], True), 0)),
    "max_by id": (F.max_by("a", "id"), lambda c: py.nth(py.ranked_by(c["a"], c["id"], True), 0)),
    "top": (F.max_by("i", "u", 2), lambda c: py.ranked_by(c["i"], c["u"], True)[:2] or None),
    "median": (F.median("i"), lambda c: py.percentile(c["i"], 0.5)),
    "quantile": (F.quantile("n", 0.3), lambda c: py.nearest_rank(c["n"], 0.3)),
    "~sum": (F.sum("x"), lambda c: py.total(c["x"])),
    "~avg": (F.avg("y"), lambda c: py.mean(c["y"])),
    "~percentile": (F.percentile("x", 0.3), lambda c: py.percentile(c["x"], 0.3)),
    "~percentile of -inf": (F.percentile("u", 0.05), lambda c: py.percentile(c["u"], 0.05)),
    "~weighted": (F.percentile("y", 0.6, F.col("g") - 1), lambda c: py.percentile(weighted(c), 0.6)),
    "~var_pop": (F.var_pop("x"), lambda c: py.covariance(c["x"], c["x"], 0)),
    "~stddev": (F.stddev("y"), lambda c: py.deviation(c["y"], 1)),
    "~covar_pop": (F.covar_pop("u", "y"), lambda c: py.covariance(c["u"], c["y"], 0)),
    "~corr": (F.corr("y", "id"), lambda c: py.correlation(c["y"], c["id"])),
}
IN_ORDER = {
    **each("x a", F.first, lambda values: py.nth(values, 0)),
    **each("s", F.last, lambda values: py.nth(values, -1)),
    **each("x a", F.collect_list, py.present),
    "first present": (F.first("d", True), lambda c: py.nth(py.present(c["d"]), 0)),
    "last present": (F.last("s", True), lambda c: py.nth(py.present(c["s"]), -1)),
}
GROUPS_ONLY = each("n w", F.sum_distinct, lambda values: py.total(py.distinct(values)))
WINDOWS_ONLY = {
    "nth": (F.nth_value("s", 2), lambda c: py.nth(c["s"], 1)),
    "nth present": (F.nth_value("i", 2, True), lambda c: py.nth(py.present(c["i"]), 1)),
}


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in ("id", "u", *POOLS)}


def agrees(name, actual, expected):
    if name.startswith("~") and None not in (actual, expected) and math.isfinite(expected):
        return math.isclose(actual, expected, rel_tol=1e-12, abs_tol=1e-12)
    return actual == expected if isinstance(actual, Decimal) else repr(actual) == repr(expected)


def assert_agree(frame, key, expected):
    """`expected` has, for each value of the column `key`, the other columns' values."""
    actual = frame.toArrow().to_pylist()
    assert sorted(repr(row[key]) for row in actual) == sorted(map(repr, expected))
    wrong = {
        name: (row[key], row[name], value)
        for row in actual
        for name, value in expected[row[key]].items()
        if not agrees(name, row[name], value)
    }
    assert not wrong


def sort_keys(order):
    way = {(0, 1): F.asc_nulls_first, (0, 0): F.asc_nulls_last, (1, 1): F.desc_nulls_first, (1, 0): F.desc_nulls_last}
    return [way[descending, nulls_first](name) for name, descending, nulls_first in order]


def partitions(rows, order, partitioned=True):
    keys = {row["g"] for row in rows} if partitioned else [None]
    return {key: py.in_order([row for row in rows if not partitioned or row["g"] == key], order) for key in keys}


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize(("grouped", "count"), [(True, 14), (False, 9), (False, 0)])
def test_aggregates(engine, seed, grouped, count):
    rows, order = random_rows(seed, count), [("s", 1, 1), ("id", 0, 1)]
    functions = ANY_ORDER | IN_ORDER | GROUPS_ONLY
    frame = et.frame(rows, SCHEMA, engine=engine).orderBy(*sort_keys(order)).groupBy(*["g"] * grouped)
    frame = frame.agg(*(column.alias(name) for name, (column, _) in functions.items()))
    expected = {
        key: {name: oracle(columns_of(group)) for name, (_, oracle) in functions.items()}
        for key, group in partitions(rows, order, grouped).items()
    }
    assert_agree(frame if grouped else frame.withColumn("g", F.lit(None)), "g", expected)


BY_ID, MIXED = [("id", 0, 1)], [("b", 1, 0), ("s", 0, 0), ("id", 1, 1)]
FRAMES = [
    (BY_ID, "rows", None, None),
    (MIXED, "rows", None, 0),
    (BY_ID, "rows", -2, 0),
    (MIXED, "rows", 1, 3),
    (BY_ID, "rows", -17, -1),
    (BY_ID, "rows", None, -2),
    (BY_ID, "rows", 0, None),
    ([("i", 0, 1)], "range", None, 0),
    ([("x", 1, 1), ("s", 0, 0)], "range", 0, 0),
    ([("id", 1, 0)], "range", -3, 2),
    ([("i", 0, 0)], "range", -2, -1),
    ([("d", 1, 1)], "range", -1, 1),
    ([("day", 0, 1)], "range", 1, None),
    ([("x", 1, 0)], "range", -1, 2),
    ([("x", 0, 1)], "range", None, -1),
    ([("n", 0, 1)], "range", 2, 2),
]


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize(("order", "kind", "start", "end"), FRAMES, ids=str)
def test_frames(engine, seed, order, kind, start, end):
    rows, partitioned = random_rows(f"{seed}{order}{start}"), (seed + (start or 0)) % 4 != 3
    functions = ANY_ORDER | (IN_ORDER | WINDOWS_ONLY if order[-1][0] == "id" else {})
    window = Window.partitionBy(*["g"] * partitioned).orderBy(*sort_keys(order))
    bounds = Window.unboundedPreceding if start is None else start, Window.unboundedFollowing if end is None else end
    window = window.rowsBetween(*bounds) if kind == "rows" else window.rangeBetween(*bounds)
    frame = et.frame(rows, SCHEMA, engine=engine)
    frame = frame.select("id", *(column.over(window).alias(name) for name, (column, _) in functions.items()))
    expected = {}
    for partition in partitions(rows, order, partitioned).values():
        for at, row in enumerate(partition):
            columns = columns_of(py.frame_of(partition, at, order, kind, start, end))
            expected[row["id"]] = {name: oracle(columns) for name, (_, oracle) in functions.items()}
    assert_agree(frame, "id", expected)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("order", [[("x", 0, 1)], [("s", 1, 1), ("b", 1, 1)], [("a", 1, 0), ("d", 0, 0)]], ids=str)
@pytest.mark.parametrize("partitioned", [True, False])
def test_ranks_and_offsets(engine, seed, order, partitioned):
    rows, total = random_rows(seed), [*order, ("id", *order[0][1:])]
    tied, untied = (Window.partitionBy(*["g"] * partitioned).orderBy(*sort_keys(keys)) for keys in (order, total))
    columns = {name: getattr(F, name)().over(tied) for name in ("rank", "dense_rank", "percent_rank", "cume_dist")}
    columns |= {
        "row_number": F.row_number().over(untied),
        "thirds": F.ntile(3).over(untied),
        "tiles": F.ntile(11).over(untied),
        "lag": F.lag("a").over(untied),
        "lead": F.lead("i", 2, F.col("id")).over(untied),
        "back": F.lead("s", -1, "none").over(untied),
    }
    expected = {}
    for partition in partitions(rows, total, partitioned).values():
        size = len(partition)
        ranks = [1 + sum(py.compare_rows(other, row, order) < 0 for other in partition) for row in partition]
        thirds, tiles = (sorted(at % count + 1 for at in range(size)) for count in (3, 11))
        for at, row in enumerate(partition):
            expected[row["id"]] = {
                "rank": ranks[at],
                "dense_rank": len(set(ranks[: at + 1])),
                "percent_rank": (ranks[at] - 1) / max(size - 1, 1),
                "cume_dist": sum(rank <= ranks[at] for rank in ranks) / size,
                "row_number": at + 1,
                "thirds": thirds[at],
                "tiles": tiles[at],
                "lag": partition[at - 1]["a"] if at else None,
                "lead": partition[at + 2]["i"] if at + 2 < size else row["id"],
                "back": partition[at - 1]["s"] if at else "none",
            }
    assert_agree(et.frame(rows, SCHEMA, engine=engine).withColumns(columns), "id", expected)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("leading", [("x", 1, 0), ("x", 0, 1), ("s", 1, 1), ("d", 0, 0), ("a", 1, 0)], ids=str)
def test_first_row_of_each_key(engine, seed, leading):
    rows, order = random_rows(seed, 16), [leading, ("id", 1, 0)]
    number = F.row_number().over(Window.partitionBy("g").orderBy(*sort_keys(order)))
    frame = et.frame(rows, SCHEMA, engine=engine).withColumn("number", number).filter(F.col("number") == 1)
    assert_agree(frame, "g", {key: group[0] | {"number": 1} for key, group in partitions(rows, order).items()})


def test_first_and_later_rows_split_a_tie_between_them(engine):
    frame = et.frame([(id, id % 3) for id in range(30)], "id int, g int", engine=engine)
    frame = frame.withColumn("number", F.row_number().over(Window.partitionBy("g").orderBy("g")))
    both = frame.filter(frame.number == 1).union(frame.filter(frame.number > 1))
    assert sorted(row.id for row in both.collect()) == list(range(30))


def test_first_rows_are_found_without_numbering_every_row(capsys):
    frame = et.frame([(1, 2)], "g int, at int", engine="polars")
    frame.withColumn("n", F.row_number().over(Window.partitionBy("g").orderBy("at"))).filter("n = 1").explain()
    plan = capsys.readouterr().out
    assert "UNIQUE" in plan
    assert "SORT" not in plan


def test_many_batches_give_the_same_windows_as_duckdb():
    require("polars")
    draw, count = random.Random(0), 120_000
    columns = {name: draw.choices([None, *pool], k=count) for name, pool in POOLS.items() if name in ("g", "i", "s")}
    data = pa.table({"id": draw.sample(range(count), count), **columns})
    window = Window.partitionBy("g").orderBy("id")
    results = []
    for engine in ("duckdb", "polars"):
        frame = et.frame(pa.Table.from_batches(data.to_batches(7000)), engine=engine).select(
            "id",
            F.row_number().over(Window.partitionBy("g").orderBy(F.desc("s"), "id")).alias("number"),
            F.sum("i").over(Window.partitionBy("g").orderBy("s")).alias("running"),
            F.sum("i").over(window.rowsBetween(-3, 1)).alias("moving"),
            F.max("i").over(window.rangeBetween(-9, 4)).alias("most"),
            F.first("s", True).over(window.rowsBetween(1, 40)).alias("next"),
            F.collect_list("s").over(window.rowsBetween(-2, 0)).alias("recent"),
        )
        results.append(frame.orderBy("id").toArrow())
    assert results[0].equals(results[1])


@pytest.mark.parametrize(("start", "end"), [(-29, 0), (-3, 4), (2, 9), (-40, -5), (0, 0)])
def test_rolling_frames_are_the_same_as_on_duckdb(start, end):
    """Sums of these numbers are exact in any order, but not if a value that has left is subtracted."""
    require("polars")
    draw, count = random.Random(start), 3000
    odd = [None, math.nan, math.inf, math.inf, -math.inf, -0.0]
    x = [draw.choice(odd) if draw.random() < at / count - 0.4 else draw.randint(-9, 9) / 4 for at in range(count)]
    spiked = [2.0**200 if at % 500 == 0 else 0.5 for at in range(count)]
    data = pa.table({"id": range(count), "g": draw.choices([None, 1, *[2] * 50], k=count), "x": x, "spiked": spiked})
    window = Window.partitionBy("g").orderBy(F.desc("id")).rowsBetween(start, end)
    ranks = [F.percentile_approx("x", fraction) for fraction in (0, 0.1, 0.7, 1)]
    columns = [F.count("*"), F.avg("x"), F.sum("spiked"), F.sum("id"), F.min("x"), F.max("x"), F.median("x"), *ranks]
    frames = (et.frame(data, engine=engine).orderBy("id") for engine in ("duckdb", "polars"))
    results = [frame.select("id", *(column.over(window) for column in columns)).orderBy("id") for frame in frames]
    for one, other in zip(*(result.collect() for result in results), strict=True):
        assert repr(tuple(one)) == repr(tuple(other))


def test_parquet_statistics_do_not_hide_nan(engine, tmp_path):
    pq.write_table(pa.table({"x": [1.0, math.nan, 2.0]}), tmp_path / "x.parquet")
    (row,) = et.frame(tmp_path / "x.parquet", engine=engine).agg(F.min("x"), F.max("x")).collect()
    assert repr(tuple(row)) == "(1.0, nan)"
