"""Structs: building them, and reading and changing their fields."""

from datetime import UTC, date, datetime
from decimal import Decimal as D

from etlantic import functions as F
from etlantic.testing.cases import INF, NAN, Code, direct, rows, scalar, table

POINT = "struct<x:int,y:string>"
NESTED = "struct<id:int,inner:struct<x:int,y:string>>"
AWKWARD = ["a b", "a.b", "*", "^x$", 'x"; --', "${x}", "a", "A", "", "{0}", "f1", "é`"]
AWKWARD_TYPE = "struct<" + ",".join(f"`{name.replace('`', '``')}`:int" for name in AWKWARD) + ">"
AWKWARD_VALUE = tuple(range(len(AWKWARD)))
EVERY_TYPE = (
    "struct<a:boolean,b:tinyint,c:float,d:array<double>,e:decimal(38,18),f:string,g:binary,h:date,i:timestamp_ntz,"
    "j:timestamp,k:map<date,array<binary>>,select:array<struct<t:timestamp>>>"
)
MOMENT = datetime(1969, 12, 31, 23, 59, 59, 999999)
EVERY_VALUE = (
    *(True, -128, 0.1, [NAN, -INF, -0.0, 5e-324, None], D("-12345678901234567890.000000000000000001")),
    *("\\\"'${x}\0é😀", b"\0\xff", date(1, 1, 1), MOMENT, MOMENT.replace(tzinfo=UTC)),
    *({date(2024, 2, 29): [b"", None], date(1, 1, 1): None}, [(MOMENT.replace(tzinfo=UTC),), (None,), None]),
)

CASES = [
    scalar(
        "struct is never null",
        lambda x, y: F.struct(x.alias("x"), y.alias("y")),
        f"int, string -> {POINT}",
        (1, "a", (1, "a")),
        (None, None, (None, None)),
    ),
    scalar("named_struct", lambda x: F.named_struct(F.lit("é"), x), "int -> struct<`é`:int>", (1, (1,))),
    table(
        "a field takes its column's name, its alias or its position",
        lambda t: t.select(F.struct("k", F.col("k") > 0, F.col("k").alias("z"), "p.x", F.col("p").y).alias("s")),
        rows(f"k int, p {POINT}", (1, (2, "a"))),
        expect=rows("s struct<k:int,col2:boolean,z:int,x:int,y:string>", ((1, True, 1, 2, "a"),)),
    ),
    scalar("a field", lambda s: s.x, f"{POINT} -> int", ((1, "a"), 1), ((None, "a"), None), (None, None)),
    scalar(
        "a field of a field",
        lambda s: s["inner"].getField("y"),
        f"{NESTED} -> string",
        ((1, (2, "a")), "a"),
        ((1, None), None),
        (None, None),
    ),
    scalar(
        "a field of each struct in a list",
        lambda items: items.x,
        f"array<{POINT}> -> array<int>",
        ([(1, "a"), None, (None, "b")], [1, None, None]),
        ([], []),
        (None, None),
    ),
    table(
        "a star spreads a struct",
        lambda t: t.select("s.inner.*", "s.id"),
        rows(f"s {NESTED}", ((1, (2, "a")),), (None,)),
        expect=rows("x int, y string, id int", (2, "a", 1), (None, None, None)),
    ),
    scalar(
        "withField replaces in place and adds at the end",
        lambda s, v: s.withField("x", v).withField("z", F.lit(True)),
        f"{POINT}, string -> struct<x:string,y:string,z:boolean>",
        ((1, "a"), "b", ("b", "a", True)),
        ((1, "a"), None, (None, "a", True)),
        (None, "b", None),
    ),
    scalar(
        "withField reaches inside, and leaves a null struct null",
        lambda s: s.withField("inner.x", s.id),
        f"{NESTED} -> {NESTED}",
        ((1, (2, "a")), (1, (1, "a"))),
        ((1, None), (1, None)),
    ),
    scalar(
        "withField takes the new spelling",
        lambda s: s.withField("X", F.lit(5)),
        f"{POINT} -> struct<X:int,y:string>",
        ((1, "a"), (5, "a")),
        dialect="pyspark",
    ),
    scalar(
        "dropFields",
        lambda s: s.dropFields("id", "inner.y"),
        f"{NESTED} -> struct<inner:struct<x:int>>",
        ((1, (2, "a")), ((2,),)),
        ((1, None), (None,)),
        (None, None),
    ),
    table(
        "a struct cannot lose every field",
        lambda t: t.select(F.col("p").dropFields("x", "y")),
        rows(f"p {POINT}"),
        expect=Code.BAD_ARGUMENT,
    ),
    table("an unknown field", lambda t: t.select("p.z"), rows(f"p {POINT}"), expect=Code.UNKNOWN_COLUMN),
    scalar("object_names", F.object_names, f"{POINT} -> array<string>", ((1, None), ["x", "y"]), (None, None)),
    scalar(
        "object_values",
        F.object_values,
        "struct<a:int,b:bigint> -> array<bigint>",
        ((1, None), [1, None]),
        (None, None),
    ),
    scalar(
        "the DTCS size of a struct",
        lambda s: direct("dtcs:size", s),
        f"{POINT} -> bigint",
        ((1, None), 2),
        (None, None),
    ),
    scalar(
        "any text is a field's name",
        lambda s: F.struct(*(s[name].alias(name) for name in AWKWARD)),
        f"{AWKWARD_TYPE} -> {AWKWARD_TYPE}",
        (AWKWARD_VALUE, AWKWARD_VALUE),
    ),
    scalar(
        "awkward names inside lists and maps",
        lambda m: F.transform_values(m, lambda _, items: F.transform(items, lambda s: s.withField("*", s["A"]))),
        "map<int,array<struct<a:int,A:int>>> -> map<int,array<struct<a:int,A:int,`*`:int>>>",
        ({1: [(2, 3), None], 4: None}, {1: [(2, 3, 3), None], 4: None}),
    ),
    scalar(
        "every type comes through inside a struct",
        lambda s: s,
        f"{EVERY_TYPE} -> {EVERY_TYPE}",
        (EVERY_VALUE, EVERY_VALUE),
        ((None,) * 12, (None,) * 12),
        (None, None),
    ),
]
