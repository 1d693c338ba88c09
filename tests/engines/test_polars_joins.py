"""A join that is the right side of another stays whole on Polars, and gives the rows that nested loops give."""

import datetime as dt
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import etlantic as et
from etlantic import functions as F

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


def test_the_optimiser_leaves_a_branch_whole(tmp_path):
    def stored(name, count, **columns):
        values = {column: [row % distinct for row in range(count)] for column, distinct in columns.items()}
        pq.write_table(pa.table(values), path := tmp_path / f"{name}.parquet")
        return et.frame(path, engine="polars")

    lines = stored("lines", 60_000, line_order=15_000, line_shop=100)
    orders = stored("orders", 15_000, order=15_000, order_buyer=1_500)
    buyers, shops = stored("buyers", 1_500, buyer=1_500, buyer_town=25), stored("shops", 100, shop=100, shop_town=25)
    towns = stored("towns", 25, town=25).filter(F.col("town").isin(1, 2))
    near_shops = shops.join(towns, F.col("shop_town") == F.col("town")).select("shop")
    near_buyers = buyers.join(towns, F.col("buyer_town") == F.col("town")).select("buyer")
    near_orders = orders.join(near_buyers, F.col("order_buyer") == F.col("buyer"))
    joined = lines.join(near_shops, F.col("line_shop") == F.col("shop"))
    joined = joined.join(near_orders, F.col("line_order") == F.col("order"))
    scanned = re.findall(r"(\w+)\.parquet", joined.to_native().explain())
    assert scanned[scanned.index("shops") + 1] == "towns"
    assert scanned[scanned.index("orders") + 1] == "buyers"
