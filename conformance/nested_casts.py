"""Casts of lists, maps and structs."""

from datetime import date
from decimal import Decimal as D

from etlantic import functions as F
from etlantic.testing.cases import NAN, Code, rows, scalar, table


def cast(source, target, *values):
    return scalar(f"{source} to {target}", lambda value: value.cast(target), f"{source} -> {target}", *values)


CASES = [
    cast("array<string>", "array<int>", ([" 1 ", None], [1, None]), ([], []), (None, None), (["1.5"], Code.BAD_CAST)),
    cast("array<array<double>>", "array<array<tinyint>>", ([[-1.7], None], [[-1], None]), ([[128.0]], Code.OVERFLOW)),
    cast("array<decimal(2,1)>", "array<decimal(5,2)>", ([D("1.5"), None], [D("1.50"), None])),
    cast("struct<a:int,b:int>", "struct<b:string,a:bigint>", ((1, 2), ("1", 2)), ((None, None),) * 2, (None, None)),
    cast("map<int,string>", "map<string,date>", ({1: "2024-01-05", 0: None}, {"1": date(2024, 1, 5), "0": None})),
    cast("map<string,int>", "map<int,bigint>", ({"1": 2}, {1: 2}), (None, None), ({"1": 2, "01": 3}, Code.BAD_MAP_KEY)),
    cast("array<double>", "string", ([1e7, None, NAN], "[1.0E7, null, NaN]"), ([], "[]"), (None, None)),
    cast("struct<a:int,b:array<string>>", "string", ((None, ["x", ""]), "{null, [x, ]}"), (None, None)),
    cast("map<string,boolean>", "string", ({"b": True, "a": None}, "{b -> true, a -> null}"), ({}, "{}")),
    scalar(
        "try_cast spoils only the child that fails",
        lambda value: value.try_cast("array<struct<a:int,b:int>>"),
        "array<struct<a:string,b:string>> -> array<struct<a:int,b:int>>",
        ([("1", "x"), None], [(1, None), None]),
    ),
    scalar(
        "branches meet in the wider list",
        F.coalesce,
        "array<struct<a:int>>, array<struct<a:double>> -> array<struct<a:double>>",
        ([(1,), None], None, [(1.0,), None]),
    ),
    *(
        table(
            f"{source} is no {target}",
            lambda t, to=target: t.select(t.v.cast(to)),
            rows(f"v {source}"),
            expect=Code.WRONG_TYPE,
        )
        for source, target in [
            ("array<int>", "int"),
            ("string", "array<int>"),
            ("struct<a:int>", "struct<a:int,b:int>"),
        ]
    ),
]
