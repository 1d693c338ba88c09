from datetime import date
from decimal import Decimal

import pytest
from checks import assert_same
from pyspark.errors import AnalysisException, NumberFormatException
from pyspark.sql import Row
from shop.cleaning import clean_customers, snake_case_columns, split_orders

HEADER = ["Customer ID", "Name", "Email", "Country", "Updated"]


def test_headers_become_snake_case(spark):
    frame = spark.createDataFrame([(1, 2)], ["Order ID", " Price"])
    assert snake_case_columns(frame).columns == ["order_id", "price"]


def test_the_latest_plausible_record_wins(spark):
    raw = spark.createDataFrame(
        [
            ("1", "ada  LOVELACE", "old@example.org", "UK", "01/02/2023"),
            ("1", " ada lovelace", " ADA@Example.org", "UK", "15/01/2024"),
            ("2", "émile zola", "emile@example.fr", None, None),
            ("3", "nobody", "not an address", "US", "01/01/2024"),
        ],
        HEADER,
    )
    expected = spark.createDataFrame(
        [
            (1, "Ada Lovelace", "ada@example.org", "UK", date(2024, 1, 15)),
            (2, "Émile Zola", "emile@example.fr", "unknown", None),
        ],
        "customer_id int, name string, email string, country string, updated date",
    )
    assert_same(clean_customers(raw), expected)


def test_an_unreadable_id_stops_the_job(spark):
    raw = spark.createDataFrame([("1.5", "a", "a@example.org", "UK", "01/01/2024")], HEADER)
    with pytest.raises(NumberFormatException):
        clean_customers(raw).collect()


def test_a_missing_column_stops_the_job(spark):
    with pytest.raises(AnalysisException):
        clean_customers(spark.createDataFrame([("1",)], ["Customer ID"])).collect()


def test_orders_are_typed_or_rejected(spark):
    raw = spark.createDataFrame(
        [(1, " 2 ", "9.995"), (2, "1.5", "3"), (3, "1", "free"), (4, "0", "1")], ["order_id", "quantity", "price"]
    )
    good, bad = split_orders(raw)
    assert good.collect() == [Row(order_id=1, quantity=2, price=Decimal("10.00"))]
    assert dict(bad.collect()) == {2: "bad quantity", 3: "bad price", 4: "nothing ordered"}
