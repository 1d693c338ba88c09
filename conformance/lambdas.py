"""Functions that take a lambda."""

from decimal import Decimal as D
from functools import partial

from etlantic import functions as F
from etlantic.testing.cases import MAX, Code, rows, scalar, table

INTS = "array<bigint>"
MAP = "map<string,int>"


def fold(merge, items, initial):
    return F.aggregate(items, initial, merge)


def chain(x, times):
    for _ in range(times):
        x = x + x - x
    return x


CASES = [
    scalar(
        "transform",
        lambda a: F.transform(a, lambda x: x + 1),
        f"{INTS} -> {INTS}",
        ([1, None], [2, None]),
        ([], []),
        (None, None),
        ([1, MAX], Code.OVERFLOW),
    ),
    scalar(
        "transform with the position and an outer value",
        lambda a, k: F.transform(a, lambda x, i: F.struct(i.alias("i"), (x * (k + 1)).alias("v"))),
        f"{INTS}, bigint -> array<struct<i:int,v:bigint>>",
        ([1, None, 3], 9, [(0, 10), (1, None), (2, 30)]),
        ([1], None, [(0, None)]),
        ([], MAX, []),
        (None, MAX, None),
        ([1], MAX, Code.OVERFLOW),
    ),
    scalar(
        "a lambda that ignores its element",
        lambda a, k: F.array(F.transform(a, lambda x: k), F.transform(a, lambda x: F.lit("c"))),
        f"{INTS}, string -> array<array<string>>",
        ([1, None], "k", [["k", "k"], ["c", "c"]]),
        ([], "k", [[], []]),
        (None, "k", [None, None]),
    ),
    scalar(
        "guards hold inside and outside a lambda",
        lambda a, k: F.when(k > 0, F.transform(a, lambda x: F.when(x < MAX, x + k))),
        f"{INTS}, bigint -> {INTS}",
        ([MAX, 1], 1, [None, 2]),
        ([-MAX], -5, None),
    ),
    scalar(
        "an inner lambda reads the outer one's parameters",
        lambda a, k: F.transform(a, lambda row, i: F.transform(row, lambda x, j: x + F.size(row) * 10 + i * k + j)),
        "array<array<int>>, int -> array<array<int>>",
        ([[1, 2], None, [], [3]], 100, [[21, 23], None, [], [313]]),
        ([], 1, []),
    ),
    scalar(
        "an inner lambda runs over an outer list",
        lambda a, b: F.transform(a, lambda x: F.filter(b, lambda y: y > x)),
        f"{INTS}, {INTS} -> array<{INTS}>",
        ([1, None, 3], [2, 3], [[2, 3], [], []]),
        ([1], None, [None]),
    ),
    scalar(
        "a lambda computes a repeated value once",
        lambda a: F.transform(a, lambda x: chain(x, 4)),
        f"{INTS} -> {INTS}",
        ([5, None], [5, None]),
    ),
    scalar(
        "filter drops what is null or false",
        lambda a, k: F.filter(a, lambda x: x > k),
        f"{INTS}, int -> {INTS}",
        ([3, None, 1, 2], 1, [3, 2]),
        ([3], None, []),
        (None, 1, None),
    ),
    scalar(
        "filter with intermediate values",
        lambda a: F.filter(a, lambda x, i: chain(x + i, 1) > 2),
        f"{INTS} -> {INTS}",
        ([3, None, 1, -1], [3, 1]),
        ([], []),
        (None, None),
    ),
    scalar(
        "filter by position",
        lambda a: F.filter_values(a, lambda x, i: i != 1),
        f"{INTS} -> {INTS}",
        ([None, 2, 3], [None, 3]),
        ([], []),
    ),
    scalar(
        "exists",
        lambda a: F.exists(a, lambda x: x > 1),
        f"{INTS} -> boolean",
        *[([None, 2], True), ([1, None], None), ([1], False), ([], False), (None, None)],
    ),
    scalar(
        "forall",
        lambda a: F.forall(a, lambda x: x > 1),
        f"{INTS} -> boolean",
        *[([None, 1], False), ([2, None], None), ([2], True), ([], True), (None, None)],
    ),
    scalar(
        "exists stops at the first match",
        lambda a: F.exists(a, lambda x: x + 1 > 5),
        f"{INTS} -> boolean",
        ([1, 9, MAX], True),
        ([1, None], None),
        (None, None),
        ([MAX, 9], Code.OVERFLOW),
    ),
    scalar(
        "forall stops at the first miss",
        lambda a: F.forall(a, lambda x: x + 1 > 5),
        f"{INTS} -> boolean",
        ([9, 1, MAX], False),
        ([], True),
    ),
    scalar(
        "a fold that sums",
        lambda a, start: F.aggregate(a, start, lambda total, x: total + x),
        f"{INTS}, bigint -> bigint",
        ([1, 2], 10, 13),
        ([], 10, 10),
        ([1, None, MAX], 1, None),
        ([1], None, None),
        (None, 1, None),
        ([MAX, -MAX, None], 1, Code.OVERFLOW),
    ),
    scalar(
        "a fold adds floats from the left, and finishes",
        lambda a: F.reduce(a, F.lit(0.0), lambda total, x: x + total, lambda total: F.coalesce(total, F.lit(-1.0))),
        "array<double> -> double",
        ([1e16, 1.0, 1.0, -1e16], 0.0),
        ([0.1] * 10, 0.9999999999999999),
        ([None], -1.0),
        (None, None),
    ),
    scalar(
        "a fold that sums decimals",
        lambda a: F.aggregate(a, F.lit(0).cast("decimal(4,2)"), lambda total, x: (total + x).cast("decimal(4,2)")),
        "array<decimal(3,1)> -> decimal(4,2)",
        ([D("1.5"), D("2.5")], D("4.00")),
        ([D("99.9"), D("0.1"), D("-5.0")], Code.OVERFLOW),
    ),
    scalar(
        "a fold that multiplies",
        lambda a: F.aggregate(a, F.lit(1), lambda total, x: total * (x + 1)),
        "array<int> -> int",
        ([1, 2, -5], -24),
        ([None, 2**31 - 1], None),
        ([65535, 65535, -1], Code.OVERFLOW),
    ),
    scalar(
        "a fold that counts and sums some elements",
        lambda a: F.aggregate(
            a,
            F.struct(F.lit(0).alias("n"), F.lit(0.0).alias("sum")),
            lambda total, x: F.when(x > 0, F.struct((total.n + 1).alias("n"), (total.sum + x).alias("sum"))).otherwise(
                total
            ),
        ),
        "array<int> -> struct<n:int,sum:double>",
        ([3, None, -1, 4], (2, 7.0)),
        ([], (0, 0.0)),
        (None, None),
    ),
    *(
        scalar(f"a fold with {name}", partial(fold, merge), signature, *values)
        for name, merge, signature, *values in [
            (
                "greatest",
                lambda a, b: F.greatest(a, b),
                "array<int>, int -> int",
                ([1, None, 5], 2, 5),
                ([], None, None),
            ),
            ("least", lambda a, b: F.least(b, a), "array<int>, int -> int", ([1, None], None, 1), (None, 1, None)),
            ("&", lambda a, b: a & (b + 1 > 1), f"{INTS}, boolean -> boolean", ([None, 0, MAX], True, False)),
            ("|", lambda a, b: a | (b > 1), f"{INTS}, boolean -> boolean", ([None], False, None), ([2], None, True)),
            (
                "concat",
                lambda a, b: F.concat(a, F.lit("-"), b),
                "array<string>, string -> string",
                (["a", "b"], "z", "z-a-b"),
            ),
            ("prefixes", lambda a, b: F.concat(b, a), "array<string>, string -> string", (["a", "b"], "z", "baz")),
            ("lists", lambda a, b: F.concat(a, b), f"array<{INTS}>, {INTS} -> {INTS}", ([[2], [3]], [1], [1, 2, 3])),
            ("no total", lambda a, b: b, "array<int>, int -> int", ([1, 2], 0, 2), ([], 0, 0), (None, 0, None)),
        ]
    ),
    scalar(
        "a general fold",
        partial(fold, lambda total, x: total * 2 - x),
        f"{INTS}, bigint -> bigint",
        ([1, 2, 3], 5, 29),
        ([], 5, 5),
        ([0], MAX, Code.OVERFLOW),
        may_refuse="A columnar engine may have no way to carry a value along a list.",
    ),
    table(
        "no aggregates of the element",
        lambda t: t.agg(F.transform(F.collect_list("n"), F.sum)),
        rows("n int"),
        expect=Code.MISPLACED,
    ),
    table(
        "a lambda reads an aggregate",
        lambda t: t.agg(F.transform(F.collect_set("n"), lambda x: x + F.sum("n")).alias("v")),
        rows("n int", 2, 1),
        expect=rows(f"v {INTS}", [4, 5]),
    ),
    table(
        "no random draws for each element",
        lambda t: t.select(F.transform("a", lambda x: F.rand())),
        rows(f"a {INTS}"),
        expect=Code.MISPLACED,
    ),
    scalar(
        "zip_with pads with nulls",
        lambda a, b, k: F.zip_with(a, b, lambda x, y: F.coalesce(x, k) + y),
        f"{INTS}, array<int>, int -> {INTS}",
        ([1], [10, 20], 5, [11, 25]),
        ([1, 2], [10], 5, [11, None]),
        ([], [], 5, []),
        ([1], None, 5, None),
    ),
    scalar(
        "a comparator sort keeps the order of ties",
        lambda a: F.array_sort(a, lambda p, q: q.k - p.k),
        "array<struct<k:int,v:string>> -> array<struct<k:int,v:string>>",
        ([(1, "b"), (2, "c"), (1, "a")], [(2, "c"), (1, "b"), (1, "a")]),
        ([None], [None]),
        (None, None),
        ([None, (1, "a")], Code.BAD_VALUE),
    ),
    scalar(
        "map_filter",
        lambda m, k: F.map_filter(m, lambda key, value: value > k),
        f"{MAP}, int -> {MAP}",
        ({"c": 2, "b": None, "d": 0, "a": 3}, 1, {"c": 2, "a": 3}),
        ({}, 1, {}),
        (None, 1, None),
    ),
    scalar(
        "transform_keys",
        lambda m: F.transform_keys(m, lambda key, value: value + 1),
        f"{MAP} -> map<int,int>",
        ({"b": 2, "a": 1}, {3: 2, 2: 1}),
        (None, None),
        ({"b": 1, "a": 1}, Code.BAD_MAP_KEY),
    ),
    scalar(
        "transform_values",
        lambda m: F.transform_values(m, lambda key, value: F.when(value > 1, key)),
        f"{MAP} -> map<string,string>",
        ({"b": 2, "a": 1}, {"b": "b", "a": None}),
        ({}, {}),
        (None, None),
    ),
    table(
        "a lambda in a join's condition",
        lambda a, b: a.join(b, F.exists("wanted", lambda x: x + 1 == F.col("k") * 2)).select("id", "k"),
        rows("id int, wanted array<int>", (1, [1, 3]), (2, []), (3, None), (4, [None, 5])),
        rows("k int", 1, 2, 3, None),
        expect=rows("id int, k int", (1, 1), (1, 2), (4, 3)),
    ),
    table(
        "a lambda over no rows never fails",
        lambda t: t.select(F.transform(F.lit([MAX]), lambda x: x + 1).alias("v")),
        rows("id int"),
        expect=rows(f"v {INTS}"),
    ),
]
