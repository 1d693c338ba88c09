"""The seven join kinds: on names, on any condition, null-safe, and of a frame with itself."""

from etlantic import functions as F
from etlantic.testing.cases import NAN, Code, rows, table

L = rows("x int, k int", (1, 10), (2, 20), (3, None))
R = rows("k int, y int", (20, 7), (30, 8), (None, 9))
STAFF = rows("id int, boss int, pay int", (1, None, 90), (2, 1, 50), (3, 1, 95))
KXY = "k int, x int, y int"

A = [(1, 1), (1, 1), (1, 5), (2, None), (None, 2), (4, 4)]
B = [(1, 3), (1, 4), (2, 2), (None, 3), (5, 0)]


def known(*values):
    return None not in values


# Each condition, and the same in plain Python: true only where the condition is true.
CONDITIONS = {
    "a key": (lambda a, b: a.p == b.r, lambda p, q, r, s: known(p, r) and p == r),
    "a null-safe key": (lambda a, b: a.p.eqNullSafe(b.r), lambda p, q, r, s: p == r),
    "a key and an inequality": (
        lambda a, b: (a.p == b.r) & (a.q < b.s),
        lambda p, q, r, s: known(p, q, r, s) and p == r and q < s,
    ),
    "an inequality": (lambda a, b: a.q > b.s, lambda p, q, r, s: known(q, s) and q > s),
    "alternatives": (
        lambda a, b: (a.p == b.r) | (a.q == b.s),
        lambda p, q, r, s: (known(p, r) and p == r) or (known(q, s) and q == s),
    ),
    "a key and a test on each side": (
        lambda a, b: (a.p == b.r) & (a.q < 5) & (b.s > 3),
        lambda p, q, r, s: known(p, q, r, s) and p == r and q < 5 and s > 3,
    ),
    "keys of both sorts": (
        lambda a, b: a.p.eqNullSafe(b.r) & (F.coalesce(a.q, a.p) == b.r),
        lambda p, q, r, s: p == r and known(r) and (p if q is None else q) == r,
    ),
    "a key in every alternative": (
        lambda a, b: ((a.p == b.r) & (a.q == 5)) | ((a.p == b.r) & (b.s == 2)),
        lambda p, q, r, s: known(p, r) and p == r and (q == 5 or s == 2),
    ),
    "one side only": (lambda a, b: b.s > 3, lambda p, q, r, s: s > 3),
    "false": (lambda a, b: F.lit(False), lambda p, q, r, s: False),
}


def nested_loop(kind, matches):
    if kind in ("semi", "anti"):
        return rows("p int, q int", *(a for a in A if any(matches(*a, *b) for b in B) == (kind == "semi")))
    found = [(*a, *b) for a in A for b in B if matches(*a, *b)]
    if kind in ("left", "full"):
        found += [(*a, None, None) for a in A if not any(matches(*a, *b) for b in B)]
    if kind in ("right", "full"):
        found += [(None, None, *b) for b in B if not any(matches(*a, *b) for a in A)]
    return rows("p int, q int, r int, s int", *found)


def by_condition(kind, name, condition, matches):
    inputs = rows("p int, q int", *A), rows("r int, s int", *B)
    return table(
        f"{kind} join on {name}",
        lambda a, b: a.join(b, condition(a, b), kind),
        *inputs,
        expect=nested_loop(kind, matches),
    )


def same_column(e):
    high = e.filter(e.pay > 60)
    return e.join(high, e["id"] == high["id"]).toDF("a", "b", "c", "d", "e", "f").select("a", "f")


def ambiguous(e):
    high = e.filter(e.pay > 60)
    return e.join(high, e["boss"] == high["id"]).select(high["pay"])


CASES = [
    *(
        by_condition(kind, name, *condition)
        for kind in ("inner", "left", "right", "full", "semi", "anti")
        for name, condition in CONDITIONS.items()
    ),
    table("inner join on a name", lambda a, b: a.join(b, "k"), L, R, expect=rows(KXY, (20, 2, 7))),
    table(
        "left join on a name",
        lambda a, b: a.join(b, "k", "left"),
        L,
        R,
        expect=rows(KXY, (10, 1, None), (20, 2, 7), (None, 3, None)),
    ),
    table(
        "full join keeps both sides' keys",
        lambda a, b: a.join(b, "k", "full"),
        L,
        R,
        expect=rows(KXY, (10, 1, None), (20, 2, 7), (30, None, 8), (None, 3, None), (None, None, 9)),
    ),
    table(
        "overwriting the key of a right join",
        lambda a, b: a.join(b, "k", "right").withColumn("k", F.col("k") + 1),
        L,
        R,
        expect=rows(KXY, (21, 2, 7), (31, None, 8), (None, None, 9)),
    ),
    table(
        "anti join keeps null keys",
        lambda a, b: a.join(b, "k", "anti"),
        L,
        R,
        expect=rows("k int, x int", (10, 1), (None, 3)),
    ),
    table(
        "keys come once, first, in list order",
        lambda a, b: a.join(b, ["b", "a"], "left"),
        rows("v int, a int, b int", (0, 1, 2)),
        rows("b int, a int, w int", (2, 1, 9)),
        expect=rows("b int, a int, v int, w int", (2, 1, 0, 9)),
    ),
    table(
        "each side's key can still be named",
        lambda a, b: a.join(b, "k", "left").filter(b["k"].isNull()).select("x", b["k"].alias("theirs")),
        L,
        R,
        expect=rows("x int, theirs int", (1, None), (3, None)),
    ),
    table(
        "dropping one side's key",
        lambda a, b: a.join(b, a.k == b.k).drop(b.k),
        L,
        R,
        expect=rows("x int, k int, y int", (2, 20, 7)),
    ),
    table(
        "a shared name is ambiguous", lambda a, b: a.join(b, a.k == b.k).select("k"), L, R, expect=Code.AMBIGUOUS_COLUMN
    ),
    table(
        "a constant is null on the unmatched side",
        lambda a, b: a.join(b.withColumn("hit", F.lit(True)), "k", "left").select("x", "hit"),
        L,
        R,
        expect=rows("x int, hit boolean", (1, None), (2, True), (3, None)),
    ),
    table(
        "cross join",
        lambda a, b: a.crossJoin(b),
        rows("a int", 1, 2),
        rows("b int", 3, None),
        expect=rows("a int, b int", (1, 3), (1, None), (2, 3), (2, None)),
    ),
    table(
        "counting a cross join",
        lambda a, b: a.crossJoin(b).agg(F.count("*").alias("n")),
        L,
        R,
        expect=rows("n bigint", 9),
    ),
    table(
        "an outer join with an empty side",
        lambda a, b: a.join(b, "k", "full"),
        rows("x int, k int"),
        rows("k int, y int", (1, 2)),
        expect=rows(KXY, (1, None, 2)),
    ),
    table(
        "NaN matches NaN, and zeros match",
        lambda a, b: a.join(b, a.x == b.y).select("n"),
        rows("x double, n int", (NAN, 1), (-0.0, 2), (None, 3)),
        rows("y double", NAN, 0.0, None),
        expect=rows("n int", 1, 2),
    ),
    table(
        "an integer key meets a float key",
        lambda a, b: a.join(b, "k"),
        rows("k int", 1, 2),
        rows("k double", 1.0, 2.5),
        expect=rows("k int", 1),
    ),
    table(
        "a long condition that can fail",
        lambda a, b: a.join(b, (a.k == b.k) & (F.get_json_object(a.s, "$.n").cast("int") + b.y > 9), "left").select(
            "y"
        ),
        rows("k int, s string", (20, '{"n": 5}'), (30, '{"n": 1}'), (40, '{"n": "unreadable"}')),
        R,
        expect=rows("y int", 7, None, None),
    ),
    table("self-join on the same column", same_column, STAFF, expect=rows("a int, f int", (1, 90), (3, 95))),
    table("an ambiguous self-join", ambiguous, STAFF, expect=Code.AMBIGUOUS_COLUMN),
    table(
        "self-join through aliases",
        lambda e: e.alias("e").join(e.alias("b"), F.col("e.boss") == F.col("b.id"), "left").select("e.id", "b.pay"),
        STAFF,
        expect=rows("id int, pay int", (1, None), (2, 90), (3, 90)),
    ),
    table(
        "a frame joined to its own aggregate",
        lambda e: e.join(e.groupBy("boss").agg(F.max("pay").alias("top")), "boss").select("id", "top"),
        STAFF,
        expect=rows("id int, top int", (2, 95), (3, 95)),
    ),
]
