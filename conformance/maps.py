"""Maps. Their entries are compared in order."""

from etlantic import functions as F
from etlantic.testing.cases import NAN, Code, direct, rows, scalar, table

MAP = "map<string,int>"
BA = {"b": 1, "a": None}
ENTRIES = "array<struct<key:string,value:int>>"

CASES = [
    scalar(
        "create_map",
        F.create_map,
        f"string, int, string, int -> {MAP}",
        ("b", 1, "a", None, BA),
        ("a", 1, "a", 2, Code.BAD_MAP_KEY),
        ("a", 1, None, 2, Code.BAD_MAP_KEY),
    ),
    scalar(
        "float keys",
        lambda a, b: F.map_keys(F.create_map(a, F.lit(1), b, F.lit(2))),
        "double, double -> array<double>",
        (-0.0, NAN, [0.0, NAN]),
        (-0.0, 0.0, Code.BAD_MAP_KEY),
    ),
    scalar("the empty map takes any type", lambda: F.create_map().cast(MAP), f"-> {MAP}", ({},)),
    table("the empty map needs a type", lambda t: t.select(F.create_map()), rows("n int"), expect=Code.WRONG_TYPE),
    scalar(
        "a guarded map never fails",
        lambda key: F.when(key.isNotNull(), F.create_map(key, F.lit(1))),
        f"string -> {MAP}",
        (None, None),
        ("a", {"a": 1}),
    ),
    scalar(
        "map_from_arrays",
        F.map_from_arrays,
        f"array<string>, array<int> -> {MAP}",
        (["b", "a"], [1, None], BA),
        ([], [], {}),
        (["a", "a"], None, None),
        (None, [1], None),
        (["a"], [1, 2], Code.BAD_VALUE),
    ),
    scalar(
        "map_from_entries",
        F.map_from_entries,
        f"{ENTRIES} -> {MAP}",
        ([("b", 1), ("a", None)], BA),
        ([], {}),
        ([("a", 1), ("a", 1), None], None),
        (None, None),
        ([("a", 1), ("a", 1)], Code.BAD_MAP_KEY),
    ),
    scalar("map_from_entries of pairs", F.map_from_entries, "array<array<int>> -> map<int,int>", ([[1, 2]], {1: 2})),
    scalar(
        "map_concat",
        F.map_concat,
        f"{MAP}, map<string,bigint> -> map<string,bigint>",
        (BA, {"": 3}, {**BA, "": 3}),
        ({}, {}, {}),
        (BA, None, None),
        (BA, {"a": 3}, Code.BAD_MAP_KEY),
    ),
    *(
        scalar(
            f"map_concat lets the {policy} side win",
            lambda a, b, policy=policy: direct("dtcs:map_concat", a, b, policy),
            f"{MAP}, {MAP} -> {MAP}",
            (BA, {"c": 4, "a": 3}, {"b": 1, "a": winner, "c": 4}),
            (None, BA, None),
        )
        for policy, winner in [("left", None), ("right", 3)]
    ),
    scalar(
        "an absent key gives null",
        lambda m, key: m[key],
        f"{MAP}, string -> int",
        (BA, "b", 1),
        *((BA, key, None) for key in ("a", "B", None)),
        (None, "b", None),
    ),
    scalar(
        "a key of another width", F.element_at, "map<int,int>, bigint -> int", ({1: 2}, 1, 2), ({1: 2}, 2**32 + 1, None)
    ),
    scalar("a float key", F.element_at, "map<double,int>, double -> int", ({0.0: 1}, -0.0, 1), ({NAN: 1}, NAN, 1)),
    scalar(
        "a list as a key",
        lambda key, probe: F.create_map(key, F.lit(1))[probe],
        "array<int>, array<int> -> int",
        ([1, None], [1, None], 1),
        ([], [None], None),
    ),
    scalar(
        "the DTCS field needs its key",
        lambda m, key: direct("dtcs:field", m, key),
        f"{MAP}, string -> int",
        (BA, "a", None),
        (BA, "b", 1),
        (BA, "z", Code.BAD_INDEX),
    ),
    scalar(
        "map_contains_key",
        F.map_contains_key,
        f"{MAP}, string -> boolean",
        (BA, "a", True),
        ({}, "a", False),
        (BA, None, None),
        (None, "a", None),
    ),
    scalar("size of a map", F.size, f"{MAP} -> int", (BA, 2), ({}, 0), (None, None)),
    scalar("map_keys", F.map_keys, f"{MAP} -> array<string>", (BA, ["b", "a"]), ({}, []), (None, None)),
    scalar("map_values", F.map_values, f"{MAP} -> array<int>", (BA, [1, None]), ({}, []), (None, None)),
    scalar("map_entries", F.map_entries, f"{MAP} -> {ENTRIES}", (BA, [("b", 1), ("a", None)]), ({}, []), (None, None)),
    *(
        table(f"maps cannot be {what}", build, rows(f"m {MAP}"), expect=Code.WRONG_TYPE)
        for what, build in {
            "compared": lambda t: t.filter(t.m == t.m),
            "grouped": lambda t: t.groupBy("m").count(),
            "deduplicated": lambda t: t.distinct(),
            "sorted": lambda t: t.orderBy("m"),
            "keys": lambda t: t.select(F.create_map("m", "m")),
        }.items()
    ),
]
CASES += [
    scalar(
        "map_contains_key of an empty map and a null key",
        F.map_contains_key,
        "map<string,int>, string -> boolean",
        ({}, None, None),
        ({}, "a", False),
    )
]
