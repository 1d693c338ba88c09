"""Missing and invalid. In these cases the text "m" stands for missing and "i" for invalid."""

from etlantic import functions as F
from etlantic.testing.cases import MAX, Code, direct, rows, scalar, table


def read(text, kind="int"):
    return F.when(text == "m", F.missing()).when(text == "i", F.invalid("given")).otherwise(text.cast(kind))


def shown(value):
    return F.when(F.is_missing(value), "m").when(F.is_invalid(value), "i").otherwise(value.cast("string"))


def pair(name, operation, *cases, kind="int"):
    return scalar(name, lambda a, b: shown(operation(read(a, kind), read(b, kind))), "string, string -> string", *cases)


def stateful(frame):
    return frame.withColumn("x", read(frame.x))


def plain(frame):
    return frame.withColumn("x", shown(frame.x))


def routed(frame):
    kept = frame.withColumn("n", F.when(frame.id != 4, F.on_error(frame.text.cast("int"), "route")))
    kept = kept.filter(F.on_error(F.lit(6) % kept.n == 0, "route"))
    return kept.select("id", F.lit("kept")).union(kept.routed("id"))


ALL_FOUR = rows("x string", "1", None, "m", "i", "m", "i", None, "1")

CASES = [
    scalar(
        "each test is true of one state",
        lambda a: F.concat_ws(" ", *(test(read(a)).cast("string") for test in (F.isnull, F.is_missing, F.is_invalid))),
        "string -> string",
        ("1", "false false false"),
        (None, "true false false"),
        ("m", "false true false"),
        ("i", "false false true"),
    ),
    scalar("a plain value has no state", lambda a: F.is_missing(a) | F.is_invalid(a), "int -> boolean", (None, False)),
    scalar("the reason", lambda a: F.invalid_reason(read(a)), "string -> string", ("i", "given"), ("m", None)),
    pair(
        "invalid outranks missing, which outranks null",
        lambda a, b: a + b,
        *[("1", "2", "3"), ("1", None, None), ("m", "1", "m"), (None, "m", "m")],
        *[("m", "i", "i"), ("i", "m", "i"), (None, "i", "i")],
    ),
    pair("comparison", lambda a, b: a == b, ("m", "m", "m"), ("1", "i", "i"), ("1", "1", "true")),
    pair(
        "null-safe equality",
        lambda a, b: a.eqNullSafe(b),
        *[("m", "m", "true"), ("m", None, "false"), (None, None, "true"), ("m", "1", "false"), ("i", "i", "i")],
    ),
    pair(
        "false decides and",
        lambda a, b: a & b,
        *[("i", "false", "false"), ("false", "m", "false"), ("true", "m", "m"), (None, "m", "m"), ("m", "i", "i")],
        kind="boolean",
    ),
    pair(
        "true decides or",
        lambda a, b: a | b,
        *[("i", "true", "true"), ("true", "m", "true"), ("false", "m", "m"), (None, "i", "i")],
        kind="boolean",
    ),
    pair("a match decides in", lambda a, b: a.isin(1, b), ("1", "m", "true"), ("2", "m", "m"), ("i", "1", "i")),
    pair(
        "between reads missing as null", lambda a, b: direct("dtcs:between", a, b, 9), ("m", "1", None), ("1", "i", "i")
    ),
    pair("coalesce skips every state", F.coalesce, ("m", "1", "1"), ("i", "1", "1"), ("i", "m", None)),
    pair("if_null keeps invalid", F.ifnull, ("m", "1", "1"), ("i", "1", "i"), (None, "m", "m"), ("1", "i", "1")),
    pair("null_if keeps its first state", F.nullif, ("m", "1", "m"), ("1", "i", "1"), ("1", "1", None)),
    pair("a condition with a state falls through", lambda a, b: F.when(a > 0, 0).otherwise(b), ("i", "m", "m")),
    pair("a function that skips nulls does not skip states", F.greatest, ("m", "1", "m"), (None, "1", "1")),
    scalar(
        "a forbidden state fails",
        lambda a: shown(direct("etlantic:reject_state", read(a), "missing")),
        "string -> string",
        *[("1", "1"), ("i", "i"), ("m", Code.BAD_STATE)],
    ),
    scalar(
        "error mode null",
        lambda a, b: F.on_error(a + b, "null"),
        "bigint, bigint -> bigint",
        *[(1, 2, 3), (MAX, 1, None)],
    ),
    scalar(
        "error mode invalid names the first failure",
        lambda a, b: F.substring(F.invalid_reason(F.on_error(a.cast("bigint") % b + 1, "invalid")), 0, 10),
        "string, bigint -> string",
        *[("1", 2, None), (None, 0, None), ("x", 0, "PMXFORM503"), ("1", 0, "PMXFORM502")],
    ),
    scalar(
        "error mode invalid keeps branches lazy",
        lambda a: shown(F.on_error(F.when(a != 0, F.lit(6) % a).otherwise(-1), "invalid")),
        "int -> string",
        *[(0, "-1"), (4, "2")],
    ),
    table(
        "a filter drops missing",
        lambda t: plain(stateful(t).filter(F.col("x") > 0)),
        rows("x string", "1", "m", None),
        expect=rows("x string", "1"),
    ),
    table("a filter fails on invalid", lambda t: stateful(t).filter(F.col("x") > 0), ALL_FOUR, expect=Code.BAD_STATE),
    table(
        "each state is its own group",
        lambda t: plain(stateful(t).groupBy("x").count()),
        ALL_FOUR,
        expect=rows("x string, count bigint", ("1", 2), (None, 2), ("m", 2), ("i", 2)),
    ),
    table("distinct", lambda t: plain(stateful(t).distinct()), ALL_FOUR, expect=rows("x string", "1", None, "m", "i")),
    table(
        "deduplicate",
        lambda t: plain(stateful(t).dropDuplicates(["x"])),
        ALL_FOUR,
        expect=rows("x string", "1", None, "m", "i"),
    ),
    table(
        "states sort after null",
        lambda t: plain(stateful(t).orderBy(F.desc("x"))),
        ALL_FOUR,
        expect=rows("x string", "1", "1", None, None, "m", "m", "i", "i"),
    ),
    table(
        "keys with a state never match",
        lambda a, b: (
            stateful(a)
            .join(stateful(b).toDF("y"), F.col("x").eqNullSafe(F.col("y")))
            .select(shown(F.col("x")).alias("x"))
        ),
        *[rows("x string", "1", None, "m", "i")] * 2,
        expect=rows("x string", "1", None),
    ),
    table(
        "an outer join keeps states",
        lambda a, b: plain(stateful(a).join(b, "x", "left")),
        rows("x string", "1", "m"),
        rows("x int, y int", (1, 5), (None, 6)),
        expect=rows("x string, y int", ("1", 5), ("m", None)),
    ),
    table(
        "union with a plain column",
        lambda a, b: plain(b.union(stateful(a))),
        rows("x string", "m", "i"),
        rows("x int", 1, None),
        expect=rows("x string", "1", None, "m", "i"),
    ),
    table(
        "an aggregate skips missing and keeps invalid",
        lambda t: plain(stateful(t).groupBy("g").agg(F.sum("x").alias("x"), F.count("x").alias("n"))),
        rows("g int, x string", (1, "2"), (1, "m"), (2, "2"), (2, "i"), (3, "m")),
        expect=rows("g int, x string, n bigint", (1, "2", 1), (2, "i", 1), (3, None, 0)),
    ),
    table(
        "route takes a failure that coalesce would absorb",
        lambda t: t.select(F.on_error(F.coalesce(t.text.cast("int"), F.lit(0)), "route").alias("n")).routed("text"),
        rows("text string", "1", None, "x"),
        expect=rows("text string, reason string", ("x", "n: PMXFORM503 A value cannot be converted")),
    ),
    table(
        "route sets failing rows aside",
        routed,
        rows("id int, text string", (1, "3"), (2, "x"), (3, "0"), (4, "x"), (5, "4")),
        expect=rows(
            "id int, kept string",
            (1, "kept"),
            (2, "n: PMXFORM503 A value cannot be converted"),
            (3, "PMXFORM502 A divisor is zero"),
        ),
    ),
]
