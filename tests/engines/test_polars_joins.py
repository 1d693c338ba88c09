"""A join that is the right side of another stays whole on Polars, and gives the rows that nested loops give."""

import datetime as dt
import random

import pytest

import etlantic as et
from etlantic import functions as F
from etlantic_polars import joins

KEYS = {
    "bigint": [0, 1, 2, None],
    "string": ["a", "A", "", None],
    "date": [dt.date(2020, 1, 1), dt.date(1, 1, 1), None],
    "double": [0.0, -0.0, 1.5, None],
}


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("seed", range(6))
def test_a_branch_gives_the_rows_of_nested_loops(kind, seed):
    draw = random.Random(seed)
    rows = {name: [(draw.choice(KEYS[kind]), draw.choice(KEYS[kind])) for _ in range(12)] for name in "abc"}
    a, b, c = (et.frame(rows[name], f"{name}1 {kind}, {name}2 {kind}", engine="polars") for name in "abc")
    # One key, two keys, and one column as two keys.
    pairs = [[(0, 0)], [(0, 0), (1, 1)], [(0, 0), (0, 1)]][seed % 3]
    nulls_match = seed == 3

    def condition(left, right):
        return left.eqNullSafe(right) if nulls_match else left == right

    def is_equal(left, right, nulls_match=False):
        return left == right and (nulls_match or left is not None)

    branch = b.join(c, [condition(F.col(f"b{left + 1}"), F.col(f"c{right + 1}")) for left, right in pairs])
    found = a.join(branch, F.col("a1") == F.col("c1")).collect()
    wanted = [
        (*first, *second, *third)
        for first in rows["a"]
        for second in rows["b"]
        for third in rows["c"]
        if is_equal(first[0], third[0]) and all(is_equal(second[x], third[y], nulls_match) for x, y in pairs)
    ]
    # The text tells the two zeros apart.
    assert sorted(repr(tuple(row)) for row in found) == sorted(map(repr, wanted))


@pytest.mark.parametrize(("kind", "merges"), [("bigint", True), ("string", True), ("date", True), ("double", False)])
def test_a_branch_merges_its_keys_only_where_equal_keys_are_the_same_value(kind, merges, monkeypatch):
    merged, translate = [], joins.translate_branch
    monkeypatch.setattr(joins, "translate_branch", lambda *given: merged.append(given) or translate(*given))
    rows = [(key,) for key in KEYS[kind]]
    fact, middle, far = (et.frame(rows, f"{name} {kind}", engine="polars") for name in ("fact", "middle", "far"))
    branch = middle.join(far, F.col("middle") == F.col("far"))
    fact.join(branch, F.col("fact") == F.col("far")).collect()
    assert len(merged) == merges
