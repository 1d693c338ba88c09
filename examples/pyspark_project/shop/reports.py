"""Revenue reports on typed orders."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.window import Window


def with_total(orders: DataFrame) -> DataFrame:
    return orders.selectExpr("*", "quantity * price AS total")


def revenue_by_country(orders: DataFrame, customers: DataFrame) -> DataFrame:
    return (
        with_total(orders)
        .join(F.broadcast(customers), "customer_id", "left")
        .groupBy(F.coalesce("country", F.lit("unknown")).alias("country"))
        .agg(
            F.sum("total").alias("revenue"),
            F.countDistinct("customer_id").alias("buyers"),
            F.round(F.avg("total"), 2).alias("average"),
        )
        .orderBy(F.desc("revenue"))
    )


def running_revenue(orders: DataFrame) -> DataFrame:
    so_far = Window.partitionBy("customer_id").orderBy("day")
    return with_total(orders).select("order_id", F.sum("total").over(so_far).alias("so_far"))


def units_by_month(orders: DataFrame) -> DataFrame:
    monthly = orders.withColumn("month", F.date_format("day", "yyyy-MM"))
    return monthly.groupBy("customer_id").pivot("month").sum("quantity").na.fill(0)


def idle_customers(customers: DataFrame, orders: DataFrame) -> DataFrame:
    return customers.join(orders, customers.customer_id == orders.customer_id, "left_anti")


def referrals(customers: DataFrame) -> DataFrame:
    new, old = customers.alias("new"), customers.alias("old")
    joined = new.join(old, F.col("new.referrer") == F.col("old.customer_id"))
    return joined.select("new.name", F.col("old.name").alias("referred_by"))
