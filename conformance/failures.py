"""Which rows raise: a guarded row never does, and a failure that reaches an output always does."""

from functools import reduce

from etlantic import functions as F
from etlantic.testing.cases import MAX, Code, rows, scalar, table

EDGE = rows("a bigint", 1, MAX)
PAIRS = rows("a bigint, b bigint", (6, 2), (1, 0))


def thirty_nested(a):
    return reduce(lambda value, n: (value + n) * 1 - (n - 1), range(10), a)


def thirty_branches(a):
    return reduce(lambda value, _: F.when(value < MAX, value + 1).otherwise(value), range(30), a)


def chain(t, steps=120):
    for _ in range(steps):
        t = t.withColumn("a", F.when(F.col("a") > 0, F.col("a") + 1).otherwise(F.col("a") - 1))
    return t


CASES = [
    scalar("when guards its value", lambda a: F.when(a < MAX, a + 1), "bigint -> bigint", (1, 2), (MAX, None)),
    scalar(
        "when guards a repeated value",
        lambda a: F.when(a < 9, (a + 1) * (a + 1)),
        "bigint -> bigint",
        (2, 9),
        (MAX, None),
    ),
    scalar(
        "when guards otherwise", lambda a: F.when(a == MAX, 0).otherwise(a + 1), "bigint -> bigint", (MAX, 0), (1, 2)
    ),
    scalar(
        "when guards later conditions",
        lambda a: F.when(a == MAX, 0).when(a + 1 > 0, 1),
        "bigint -> int",
        (MAX, 0),
        (1, 1),
    ),
    scalar("a live branch raises", lambda a: F.when(a > 0, a + 1), "bigint -> bigint", (MAX, Code.OVERFLOW)),
    scalar(
        "a null condition leaves otherwise live",
        lambda ok, a: F.when(ok, 0).otherwise(a + 1),
        "boolean, bigint -> bigint",
        (True, MAX, 0),
        (None, MAX, Code.OVERFLOW),
    ),
    scalar(
        "a failing constant in a dead branch",
        lambda a: F.when(a, F.lit(MAX) + 1),
        "boolean -> bigint",
        (False, None),
        (True, Code.OVERFLOW),
    ),
    scalar(
        "coalesce guards",
        lambda a, b: F.coalesce(a, b + 1),
        "bigint, bigint -> bigint",
        (1, MAX, 1),
        (None, MAX, Code.OVERFLOW),
    ),
    scalar("and guards", lambda a: (a < MAX) & (a + 1 > 0), "bigint -> boolean", (MAX, False), (1, True)),
    scalar("or guards", lambda a: (a == MAX) | (a + 1 < 0), "bigint -> boolean", (MAX, True), (1, False)),
    scalar(
        "a null left operand guards",
        lambda a, b: a + (b + 1),
        "bigint, bigint -> bigint",
        (None, MAX, None),
        (0, MAX, Code.OVERFLOW),
    ),
    table(
        "a null right operand does not",
        lambda t: t.select((t.a + 1) + t.b),
        rows("a bigint, b bigint", (MAX, None), (1, 1)),
        expect=Code.OVERFLOW,
    ),
    scalar("a comparison is not rewritten", lambda a: a + 1 > 0, "bigint -> boolean", (MAX, Code.OVERFLOW)),
    scalar(
        "a null test is not rewritten",
        lambda a, b: (a + b).isNull(),
        "bigint, bigint -> boolean",
        (MAX, 1, Code.OVERFLOW),
        (MAX, None, True),
    ),
    scalar(
        "an overflow does not cancel",
        lambda a: (a + 1) + (-1),
        "bigint -> bigint",
        (MAX, Code.OVERFLOW),
        (MAX - 1, MAX - 1),
    ),
    scalar(
        "a tolerant cast does not hide a failure",
        lambda a: (a + 1).try_cast("int"),
        "bigint -> int",
        (MAX, Code.OVERFLOW),
        (2**40, None),
    ),
    scalar("thirty nested checks", thirty_nested, "bigint -> bigint", (5, 15), (None, None), (MAX - 10, Code.OVERFLOW)),
    scalar("thirty nested guards", thirty_branches, "bigint -> bigint", (0, 30), (MAX - 3, MAX)),
    table(
        "an earlier filter guards a column",
        lambda t: t.filter(t.a < MAX).select((t.a + 1).alias("a")),
        EDGE,
        expect=rows("a bigint", 2),
    ),
    table(
        "an earlier filter guards a filter",
        lambda t: t.filter(t.a < MAX).filter(t.a + 1 > 0),
        EDGE,
        expect=rows("a bigint", 1),
    ),
    table(
        "a conjunct guards the next",
        lambda t: t.filter((t.b != 0) & (t.a / t.b > 1)),
        PAIRS,
        expect=rows("a bigint, b bigint", (6, 2)),
    ),
    table(
        "what a filter proves of one branch does not hold for another",
        lambda t: t.filter(t.a.isNotNull()).select((F.abs(t.a) + t.b).alias("x")).union(t.select(F.abs(t.a) + t.b)),
        rows("a bigint, b bigint", (None, 1), (-1, MAX - 1)),
        expect=rows("x bigint", MAX, MAX, None),
    ),
    table(
        "a null that one lambda gives is not another's",
        lambda t: t.select(
            F.exists(
                F.array_except(F.lit([None]).cast("array<int>"), F.lit([2])),
                lambda x: x > F.round(F.lit(None).cast("int"), -1),
            ).alias("x")
        ),
        rows("a int", 1),
        expect=rows("x boolean", None),
    ),
    table(
        "an operand beside a constant null is never computed",
        lambda t: t.filter(t.a + 1 < F.lit(None).cast("bigint")),
        EDGE,
        expect=rows("a bigint"),
    ),
    table(
        "an operand beside a computed null is never computed",
        lambda t: t.filter(t.a + 1 < F.nullif(F.lit(1), F.lit(1))),
        EDGE,
        expect=rows("a bigint"),
    ),
    table(
        "an operand beside a branch that is never taken is never computed",
        lambda t: t.filter(t.a + 1 < F.when(F.lit(False), t.a)),
        EDGE,
        expect=rows("a bigint"),
    ),
    table(
        "an operand beside a constant null column is never computed",
        lambda t: t.withColumn("n", F.get(F.lit([1]), 5)).select(F.try_add(t.a + 1, F.col("n")).alias("x")),
        rows("a bigint", MAX),
        expect=rows("x bigint", None),
    ),
    table(
        "a null is never compared with what nullif or isin would compute",
        lambda t: t.select(F.nullif(t.n, t.a + 1).alias("x"), t.n.isin(t.a + 1, t.a + 2).alias("y")),
        rows("n bigint, a bigint", (None, MAX), (2, 1)),
        expect=rows("x bigint, y boolean", (None, None), (None, True)),
    ),
    table(
        "a constant that decides a call keeps every row from its other operand",
        lambda t: t.select(
            ((t.a + 1 > 0) & F.lit(False)).alias("both"),
            ((t.a + 1 > 0) | F.lit(True)).alias("either"),
            F.zip_with(F.array(t.a + 1), F.lit(None).cast("array<int>"), lambda x, y: x).isNull().alias("zipped"),
        ),
        rows("a bigint", MAX),
        expect=rows("both boolean, either boolean, zipped boolean", (False, True, True)),
    ),
    table(
        "an operand is not computed for a row that the others decide",
        lambda t: t.select(
            t.zero.isin(t.a + 1, 0).alias("listed"),
            F.try_divide(t.a + 1, t.zero).alias("quotient"),
            F.array_append(t.items, t.a + 1).alias("longer"),
            t.pair.withField("n", t.a + 1).alias("edited"),
        ),
        rows("a bigint, zero int, items array<bigint>, pair struct<n:bigint>", (MAX, 0, None, None)),
        expect=rows(
            "listed boolean, quotient double, longer array<bigint>, edited struct<n:bigint>", (True, None, None, None)
        ),
    ),
    *(
        table(
            f"a first operand fails even where {name} makes the result null",
            lambda t, build=build: t.select(build(t)),
            rows("a bigint, n int, key string", (MAX, None, None)),
            expect=Code.OVERFLOW,
        )
        for name, build in {
            "a null length": lambda t: F.left((t.a + 1).cast("string"), t.n),
            "a null key": lambda t: F.map_contains_key(F.create_map(F.lit("a"), t.a + 1), t.key),
            "a negative offset": lambda t: F.get(F.split((t.a + 1).cast("string"), "0"), -2),
        }.items()
    ),
    table(
        "an outer join's condition is not tested on a row that has no pair",
        lambda t, u: u.join(t, t.a + 1 > 0, "right").filter(u.b > 0),
        EDGE,
        rows("b int"),
        expect=rows("b int, a bigint"),
    ),
    table(
        "a pivot computes nothing for a value that is not listed",
        lambda t: t.groupBy().pivot("k", ["x"]).agg(F.sum(t.a + 1)),
        rows("k string, a bigint", ("x", 1), ("y", MAX)),
        expect=rows("x bigint", 2),
    ),
    table(
        "a guard holds under an aggregate",
        lambda t: t.groupBy((t.a > 0).alias("k")).agg(F.max(F.when(t.a < MAX, t.a + 1)).alias("m")),
        EDGE,
        expect=rows("k boolean, m bigint", (True, 2)),
    ),
    table("a sum is not rewritten", lambda t: t.agg(F.sum(t.a + 1)), rows("a bigint", MAX, -5), expect=Code.OVERFLOW),
    table("a count evaluates its argument", lambda t: t.agg(F.count(t.a + 1)), EDGE, expect=Code.OVERFLOW),
    table("a failing filter raises", lambda t: t.filter(t.a + 1 > 0), EDGE, expect=Code.OVERFLOW),
    table("a failing sort key raises", lambda t: t.orderBy(t.a + 1), EDGE, expect=Code.OVERFLOW),
    table("a failing group key raises", lambda t: t.groupBy(t.a + 1).count(), EDGE, expect=Code.OVERFLOW),
    table(
        "a failing join key raises",
        lambda t, u: t.join(u, t.a + 1 == u.b),
        EDGE,
        rows("b bigint", 2),
        expect=Code.OVERFLOW,
    ),
    table(
        "a join that drops a row guards a later filter",
        lambda t, u: t.join(u, "a").filter(F.col("a") + 1 > 0),
        EDGE,
        rows("a bigint", 1),
        expect=rows("a bigint", 1),
    ),
    table(
        "a join key guards the rest of the condition",
        lambda t, u: t.join(u, (t.a == u.b) & ((t.a + 1) * 2 > 0), "left"),
        EDGE,
        rows("b bigint", 1),
        expect=rows("a bigint, b bigint", (1, 1), (MAX, None)),
    ),
    table(
        "a failing constant on no rows",
        lambda t: t.select((F.lit(MAX) + 1).alias("c")),
        rows("a int"),
        expect=rows("c bigint"),
    ),
    table("a dropped column is never computed", lambda t: t.withColumn("x", t.a + 1).drop("x"), EDGE, expect=EDGE),
    table("a chain of guarded steps", chain, rows("a bigint", 1, -1, None), expect=rows("a bigint", 121, -121, None)),
    table("a chain fails at its last step", chain, rows("a bigint", MAX - 119), expect=Code.OVERFLOW),
]
