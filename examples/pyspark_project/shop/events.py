"""The click stream."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

PAYLOAD = "page string, items array<struct<sku:string,units:int>>"


def visits(clicks: DataFrame, idle_minutes: int = 30) -> DataFrame:
    """One row per run of clicks with no longer pause than `idle_minutes`."""
    in_time = Window.partitionBy("visitor").orderBy("at")
    pause = F.unix_timestamp("at") - F.unix_timestamp(F.lag("at").over(in_time))
    return (
        clicks.withColumn("starts", F.coalesce(pause > idle_minutes * 60, F.lit(True)).cast("int"))
        .withColumn("visit", F.sum("starts").over(in_time))
        .groupBy("visitor", "visit")
        .agg(F.min("at").alias("began"), F.count("*").alias("clicks"))
    )


def basket_lines(events: DataFrame) -> DataFrame:
    parsed = events.select("visitor", F.from_json("payload", PAYLOAD).alias("event"))
    return parsed.select("visitor", "event.page", F.explode("event.items").alias("item")).select(
        "visitor", "page", "item.*"
    )


def tags(products: DataFrame) -> DataFrame:
    words = F.expr("filter(transform(split(labels, ','), word -> lower(trim(word))), word -> word != '')")
    return products.select("sku", F.sort_array(F.array_distinct(words)).alias("tags"))
