from datetime import datetime

import pytest
from checks import assert_same
from pyspark.sql import Row
from shop import events


def at(hour, minute):
    return datetime(2024, 5, 1, hour, minute)


@pytest.fixture
def clicks(spark):
    rows = [("a", at(9, 0)), ("a", at(9, 30)), ("a", at(10, 1)), ("b", at(9, 5))]
    return spark.createDataFrame(rows, ["visitor", "at"])


def test_a_long_pause_starts_a_visit(spark, clicks):
    expected = [
        Row(visitor="a", visit=1, began=at(9, 0), clicks=2),
        Row(visitor="a", visit=2, began=at(10, 1), clicks=1),
        Row(visitor="b", visit=1, began=at(9, 5), clicks=1),
    ]
    assert_same(events.visits(clicks), spark.createDataFrame(expected))


@pytest.mark.parametrize(("idle_minutes", "count"), [(10, 4), (30, 3), (60, 2)])
def test_the_pause_is_adjustable(clicks, idle_minutes, count):
    assert events.visits(clicks, idle_minutes).count() == count


def test_baskets_are_flattened(spark):
    rows = [
        ("a", '{"page": "cart", "items": [{"sku": "x", "units": 2}, {"sku": "y"}]}'),
        ("b", '{"page": "home", "items": []}'),
        ("c", "broken"),
    ]
    lines = events.basket_lines(spark.createDataFrame(rows, ["visitor", "payload"]))
    assert [row.asDict() for row in lines.orderBy("sku").collect()] == [
        {"visitor": "a", "page": "cart", "sku": "x", "units": 2},
        {"visitor": "a", "page": "cart", "sku": "y", "units": None},
    ]


def test_tags_are_tidied(spark):
    products = spark.createDataFrame([{"sku": "x", "labels": "Red, sale,,RED "}, {"sku": "y", "labels": None}])
    assert dict(events.tags(products).collect()) == {"x": ["red", "sale"], "y": None}
