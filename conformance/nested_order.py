"""Equality and order of lists and structs. Inside one, null equals null and comes before every value."""

import operator

from etlantic import Window
from etlantic import functions as F
from etlantic.testing.cases import INF, NAN, rows, scalar, table

# In ascending order.
LISTS = [[], [None], [-INF], [1.0], [1.0, None], [1.0, 2.0], [NAN]]
STRUCTS = [(None, None), (None, ["a"]), (1, None), (1, [None]), (1, ["a"])]
STRUCT = "struct<a:int,b:array<string>>"
ORDERED = {"array<double>": LISTS, STRUCT: STRUCTS}
OPERATORS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def comparisons(a, b):
    return [compare(a, b) for compare in OPERATORS]


def cases(name, values):
    shuffled = [values[2], None, *values[:1:-1][:-1], *values[:2]]
    numbered = rows(
        f"v {name}, n int", *((value, (values.index(value) if value is not None else -1)) for value in shuffled)
    )
    yield scalar(
        f"comparing {name}",
        lambda a, b: F.array(*comparisons(a, b)),
        f"{name}, {name} -> array<boolean>",
        *((values[at], values[at + 1], comparisons(0, 1)) for at in range(len(values) - 1)),
        (values[-1], values[1], comparisons(1, 0)),
        *((value, value, comparisons(0, 0)) for value in values[-3:]),
        (values[0], None, [None] * len(OPERATORS)),
    )
    yield scalar(
        f"the least and greatest {name}",
        lambda a, b: F.array(F.least(a, b), F.greatest(a, b), F.array_min(F.array(a, b)), F.array_max(F.array(a, b))),
        f"{name}, {name} -> array<{name}>",
        (values[2], values[1], values[1:3] * 2),
        (values[-1], values[-2], values[-2:] * 2),
        (None, values[0], values[:1] * 4),
    )
    yield scalar(
        f"sorting a list of {name}",
        lambda items: F.array(F.array_sort(items), F.sort_array(items), F.sort_array(items, asc=False)),
        f"array<{name}> -> array<array<{name}>>",
        (shuffled, [[*values, None], [None, *values], [*values[::-1], None]]),
    )
    yield table(
        f"sorting rows by {name}",
        lambda t: t.orderBy(t.v.desc_nulls_first()).select("n"),
        numbered,
        expect=rows("n int", -1, *reversed(range(len(values)))),
    )
    yield table(
        f"ranking by {name}",
        lambda t: t.select("n", F.rank().over(Window.orderBy("v")).alias("rank")),
        numbered,
        expect=rows("n int, rank int", *((n, n + 2) for n in range(-1, len(values)))),
    )
    yield table(
        f"aggregating {name}",
        lambda t: t.filter(t.n > 0).agg(
            F.min("v").alias("low"),
            F.max("v").alias("high"),
            F.min_by("n", "v").alias("n"),
            F.collect_set("v").alias("all"),
        ),
        numbered,
        expect=rows(f"low {name}, high {name}, n int, all array<{name}>", (values[1], values[-1], 1, values[1:])),
    )
    yield table(
        f"joining on {name}",
        lambda a, b: a.join(b.withColumnRenamed("n", "m"), "v").select("n", "m"),
        numbered,
        numbered,
        expect=rows("n int, m int", *((n, n) for n in range(len(values)))),
    )


CASES = [
    *(case for name, values in ORDERED.items() for case in cases(name, values)),
    table(
        "grouping by a list",
        lambda t: t.groupBy("v").count(),
        rows("v array<double>", [-0.0, None], [0.0, None], [NAN], [NAN], [], None, [None]),
        expect=rows("v array<double>, count bigint", ([0.0, None], 2), ([NAN], 2), ([], 1), (None, 1), ([None], 1)),
    ),
    table(
        "a null struct is not a struct of nulls",
        lambda t: t.distinct(),
        rows("v struct<a:int,b:int>", (None,), ((None, None),), ((None, None),)),
        expect=rows("v struct<a:int,b:int>", (None,), ((None, None),)),
    ),
]
