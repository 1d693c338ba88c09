from datetime import date
from decimal import Decimal

import pytest
from checks import assert_same
from pyspark.sql.types import DateType, DecimalType, IntegerType, StructField, StructType
from shop import reports

ORDERS = StructType(
    [
        StructField("order_id", IntegerType(), False),
        StructField("customer_id", IntegerType()),
        StructField("day", DateType()),
        StructField("quantity", IntegerType()),
        StructField("price", DecimalType(10, 2)),
    ]
)


@pytest.fixture
def orders(spark):
    rows = [
        (1, 1, date(2024, 1, 5), 2, Decimal("10.00")),
        (2, 1, date(2024, 1, 5), 1, Decimal("0.05")),
        (3, 2, date(2024, 2, 1), 3, Decimal("33.33")),
        (4, 9, date(2024, 2, 9), 1, Decimal("5.00")),
    ]
    return spark.createDataFrame(rows, ORDERS)


@pytest.fixture
def customers(spark):
    rows = [(1, "Ada", "UK", None), (2, "Émile", "FR", 1), (3, "Kenji", "JP", 1)]
    return spark.createDataFrame(rows, "customer_id int, name string, country string, referrer int")


def test_revenue_is_exact_and_largest_first(orders, customers):
    report = reports.revenue_by_country(orders, customers)
    assert dict(report.dtypes)["revenue"] == "decimal(31,2)"
    assert report.collect() == [
        ("FR", Decimal("99.99"), 1, Decimal("99.99")),
        ("UK", Decimal("20.05"), 1, Decimal("10.03")),
        ("unknown", Decimal("5.00"), 1, Decimal("5.00")),
    ]


def test_orders_of_one_day_share_their_running_total(orders):
    so_far = {row.order_id: row.so_far for row in reports.running_revenue(orders).collect()}
    assert so_far == {1: Decimal("20.05"), 2: Decimal("20.05"), 3: Decimal("99.99"), 4: Decimal("5.00")}


def test_months_become_columns(spark, orders):
    expected = spark.createDataFrame(
        [(1, 3, 0), (2, 0, 3), (9, 0, 1)], "customer_id int, `2024-01` bigint, `2024-02` bigint"
    )
    assert_same(reports.units_by_month(orders), expected)


def test_idle_customers(orders, customers):
    assert [row["name"] for row in reports.idle_customers(customers, orders).collect()] == ["Kenji"]


def test_no_orders_give_an_empty_report(spark, customers):
    assert reports.revenue_by_country(spark.createDataFrame([], ORDERS), customers).count() == 0


def test_referrals(customers):
    assert sorted(reports.referrals(customers).collect()) == [("Kenji", "Ada"), ("Émile", "Ada")]
