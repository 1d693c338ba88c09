"""Raw exports, in which everything is text, into typed tables."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DecimalType, IntegerType


def snake_case_columns(frame: DataFrame) -> DataFrame:
    for name in frame.columns:
        frame = frame.withColumnRenamed(name, name.strip().lower().replace(" ", "_"))
    return frame


def clean_customers(raw: DataFrame) -> DataFrame:
    """The latest record of each customer that has a plausible email address."""
    latest_first = Window.partitionBy("customer_id").orderBy(F.col("updated").desc_nulls_last())
    return (
        raw.transform(snake_case_columns)
        .withColumn("customer_id", F.col("customer_id").cast(IntegerType()))
        .withColumn("name", F.initcap(F.regexp_replace(F.trim("name"), r"\s+", " ")))
        .withColumn("email", F.lower(F.trim("email")))
        .withColumn("updated", F.to_date("updated", "dd/MM/yyyy"))
        .filter(F.col("email").rlike(r"^[^@ ]+@[^@ ]+\.[a-z]+$"))
        .withColumn("age", F.row_number().over(latest_first))
        .where("age = 1")
        .drop("age")
        .fillna({"country": "unknown"})
    )


def split_orders(raw: DataFrame) -> tuple[DataFrame, DataFrame]:
    """The orders that can be read, typed, and the others with a reason."""
    checked = raw.withColumns(
        {"quantity": raw.quantity.try_cast("int"), "price": raw.price.try_cast(DecimalType(10, 2))}
    ).withColumn(
        "problem",
        F.when(F.col("quantity").isNull(), "bad quantity")
        .when(F.col("price").isNull(), "bad price")
        .when(F.col("quantity") <= 0, "nothing ordered"),
    )
    good = checked.filter("problem IS NULL").drop("problem")
    return good, checked.filter("problem IS NOT NULL").select("order_id", "problem")
