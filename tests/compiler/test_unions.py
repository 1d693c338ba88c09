"""Nested unions are planned without a projection between them, and Polars takes them as one."""

import pytest

import etlantic as et
from etlantic import functions as F


@pytest.mark.long_on_spark
def test_unions_keep_their_columns_where_they_are_shared_reordered_or_pruned(engine):
    one, other = (et.frame([{"a": a, "b": b}], engine=engine) for a, b in ((1, 2), (3, None)))
    both = one.union(other)
    swapped = one.union(other.select("a", "a")).select("b", "a")
    whole = both.union(swapped).union(both).unionByName(one.select(F.lit(7).alias("b"), "a"))
    expected = [(1, 2), (3, None), (2, 1), (3, 3), (1, 2), (3, None), (1, 7)]
    assert sorted(map(tuple, whole.collect()), key=str) == sorted(expected, key=str)
    assert sorted((row.b for row in whole.select("b").collect()), key=str) == sorted((b for _, b in expected), key=str)
    assert whole.count() == len(expected)
