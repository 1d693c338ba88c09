"""Explode, pivot, unpivot, rollup and cube, set operations, and filling gaps."""

from collections import Counter
from decimal import Decimal as D

from etlantic import functions as F
from etlantic.testing.cases import MAX, NAN, Code, rows, table

LISTS = rows("id int, xs array<int>", (1, [7, None]), (2, []), (3, None))
SALES = rows(
    "k string, p string, v int", ("a", "x", 1), ("a", "x", 2), ("a", "y", None), ("b", "x", 3), (None, None, 4)
)
BAG = [(1, "a"), (1, "a"), (1, "a"), (2, None), (2, None), (3, "c")]
SACK = [(1, "a"), (2, None), (2, None), (2, None), (4, "d")]
GAPS = rows("n int, x double, s string", (1, NAN, None), (None, None, None), (2, 0.5, "a"))


def bag(counts):
    return rows("k int, s string", *counts.elements())


def set_case(method, expected):
    return table(
        method, lambda a, b: getattr(a, method)(b), bag(Counter(BAG)), bag(Counter(SACK)), expect=bag(expected)
    )


CASES = [
    table(
        "explode drops empty and null lists",
        lambda t: t.select("id", F.explode("xs")),
        LISTS,
        expect=rows("id int, col int", (1, 7), (1, None)),
    ),
    table(
        "explode_outer keeps them",
        lambda t: t.withColumn("xs", F.explode_outer("xs")),
        LISTS,
        expect=rows("id int, xs int", (1, 7), (1, None), (2, None), (3, None)),
    ),
    table(
        "posexplode",
        lambda t: t.select(F.posexplode("xs").alias("i", "x")),
        LISTS,
        expect=rows("i int, x int", (0, 7), (1, None)),
    ),
    table(
        "posexplode_outer",
        lambda t: t.select("id", F.posexplode_outer("xs")),
        LISTS,
        expect=rows("id int, pos int, col int", (1, 0, 7), (1, 1, None), (2, None, None), (3, None, None)),
    ),
    table(
        "explode of no rows", lambda t: t.select(F.explode("xs")), rows("xs array<string>"), expect=rows("col string")
    ),
    table(
        "explode a map",
        lambda t: t.select(F.explode("m")),
        rows("m map<string,int>", {"a": 1, "b": None}, {}, None),
        expect=rows("key string, value int", ("a", 1), ("b", None)),
    ),
    table(
        "explode takes off one level",
        lambda t: t.select(F.explode("xs")),
        rows("xs array<array<int>>", [[1], [], None]),
        expect=rows("col array<int>", [1], [], None),
    ),
    table(
        "two generators multiply",
        lambda t: t.select(F.explode("xs").alias("a"), F.explode("xs").alias("b")),
        rows("xs array<int>", [1, 2]),
        expect=rows("a int, b int", (1, 1), (1, 2), (2, 1), (2, 2)),
    ),
    table(
        "a sorted frame stays sorted through explode",
        lambda t: t.orderBy(F.desc("id")).select(F.explode("xs")),
        rows("id int, xs array<int>", (1, [2, 1]), (2, [5, 9, 3])),
        expect=rows("col int", 5, 9, 3, 2, 1),
    ),
    table(
        "unused items still count",
        lambda t: t.select(F.explode_outer("xs")).groupBy().count(),
        LISTS,
        expect=rows("count bigint", 4),
    ),
    table(
        "a check after explode sees only the rows that are left",
        lambda t: t.select("a", F.explode("xs")).select((F.col("a") + 1).alias("a")),
        rows("a bigint, xs array<int>", (MAX, []), (1, [0])),
        expect=rows("a bigint", 2),
    ),
    table("a generator is not a value", lambda t: t.select(F.explode("xs") + 1), LISTS, expect=Code.MISPLACED),
    table(
        "pivot: a pair with no rows is null, even for a count",
        lambda t: t.groupBy("k").pivot("p", ["x", "y", None]).count(),
        SALES,
        expect=rows(
            "k string, x bigint, y bigint, null bigint", ("a", 2, 1, None), ("b", 1, None, None), (None, None, None, 1)
        ),
    ),
    table(
        "pivot with two aggregates",
        lambda t: t.groupBy("k").pivot("p", ["x"]).agg(F.sum("v").alias("s"), F.max("p").alias("m")),
        SALES,
        expect=rows("k string, x_s bigint, x_m string", ("a", 3, "x"), ("b", 3, "x"), (None, None, None)),
    ),
    table("a plan's pivot lists its values", lambda t: t.groupBy("k").pivot("p").count(), SALES, expect=Code.NO_DATA),
    table(
        "unpivot widens and keeps nulls",
        lambda t: t.unpivot("id", ["a", "b"], "name", "value"),
        rows("id int, a int, b bigint", (1, None, 2**40)),
        expect=rows("id int, name string, value bigint", (1, "a", None), (1, "b", 2**40)),
    ),
    table(
        "an id may be a value too",
        lambda t: t.melt("a", ["a", "b"], "name", "value"),
        rows("a int, b int", (1, 2)),
        expect=rows("a int, name string, value int", (1, "a", 1), (1, "b", 2)),
    ),
    table("unpivot needs one type", lambda t: t.unpivot("k", None, "n", "w"), SALES, expect=Code.WRONG_TYPE),
    table(
        "rollup tells a null key from a total",
        lambda t: t.rollup("k").agg(F.sum("v").alias("s"), F.grouping("k").alias("g"), F.count("k").alias("n")),
        SALES,
        expect=rows(
            "k string, s bigint, g tinyint, n bigint", ("a", 3, 0, 3), ("b", 3, 0, 1), (None, 4, 0, 0), (None, 10, 1, 4)
        ),
    ),
    table(
        "cube",
        lambda t: t.cube("a", "b").count(),
        rows("a int, b int", (1, 2), (1, 3)),
        expect=rows(
            "a int, b int, count bigint",
            *[(1, 2, 1), (1, 3, 1), (1, None, 2), (None, 2, 1), (None, 3, 1), (None, None, 2)],
        ),
    ),
    table("grouping needs a rollup", lambda t: t.groupBy("k").agg(F.grouping("k")), SALES, expect=Code.MISPLACED),
    set_case("intersect", Counter(set(BAG) & set(SACK))),
    set_case("intersectAll", Counter(BAG) & Counter(SACK)),
    set_case("subtract", Counter(set(BAG) - set(SACK))),
    set_case("exceptAll", Counter(BAG) - Counter(SACK)),
    table("a frame less itself", lambda t: t.exceptAll(t), bag(Counter(BAG)), expect=bag(Counter())),
    table(
        "NaN is in both",
        lambda a, b: a.intersect(b),
        rows("x double", NAN, 1.0),
        rows("x float", NAN),
        expect=rows("x double", NAN),
    ),
    table(
        "fillna fills its kind, NaN too",
        lambda t: t.fillna(2.7),
        GAPS,
        expect=rows("n int, x double, s string", (1, 2.7, None), (2, 2.7, None), (2, 0.5, "a")),
    ),
    table("fillna by name", lambda t: t.na.fill({"s": ""}).select("s"), GAPS, expect=rows("s string", "", "", "a")),
    table(
        "fillna on decimals", lambda t: t.fillna(0), rows("d decimal(5,2)", None), expect=rows("d decimal(5,2)", D(0))
    ),
    table("dropna counts NaN", lambda t: t.dropna(subset=["n", "x"]).select("n"), GAPS, expect=rows("n int", 2)),
    table("dropna all", lambda t: t.na.drop("all").select("n"), GAPS, expect=rows("n int", 1, 2)),
    table("dropna with a threshold", lambda t: t.dropna(thresh=2).select("n"), GAPS, expect=rows("n int", 2)),
    table(
        "replace swaps at once", lambda t: t.replace({1: 2, 2: 1}).select("n"), GAPS, expect=rows("n int", 2, None, 1)
    ),
    table(
        "replace with null", lambda t: t.replace("a", None).select("s"), GAPS, expect=rows("s string", None, None, None)
    ),
]
