"""Everyday ETL work on the TPC-H tables, in PySpark style. Each job ends in a small aggregate of its columns."""


def strings(t, F, Window):
    cleaned = t.orders.select(
        F.upper(F.trim("o_comment")).alias("comment"),
        F.lower(F.concat_ws("-", "o_orderstatus", "o_orderpriority")).alias("tag"),
        F.regexp_replace("o_clerk", "[^0-9]+", "").alias("clerk"),
    )
    return cleaned.groupBy("tag").agg(F.sum(F.length("comment")), F.max("comment"), F.max("clerk")).orderBy("tag")


def integers(t, F, Window):
    order, part, supplier = F.col("l_orderkey"), F.col("l_partkey"), F.col("l_suppkey")
    return (
        t.lineitem.withColumn("mixed", part * supplier + order - part)
        .groupBy((F.col("mixed") % 10).alias("bucket"))
        .agg(F.sum("mixed"), F.max(order * 3 + F.col("l_linenumber")))
        .orderBy("bucket")
    )


def casts(t, F, Window):
    typed = t.order_text.select(
        F.col("key").cast("bigint"), F.col("price").cast("decimal(15,2)"), F.col("day").cast("date")
    )
    return typed.agg(F.sum("key"), F.sum("price"), F.max("day"))


def windows(t, F, Window):
    history = Window.partitionBy("o_custkey").orderBy("o_orderkey")
    return t.orders.select(
        F.row_number().over(history).alias("nth"),
        F.sum("o_totalprice").over(history.rowsBetween(Window.unboundedPreceding, 0)).alias("spent"),
        F.lag("o_orderdate").over(history).alias("before"),
    ).agg(F.max("nth"), F.sum("spent"), F.count("before"))


def latest(t, F, Window):
    newest = Window.partitionBy("o_custkey").orderBy(F.desc("o_orderdate"), F.desc("o_orderkey"))
    return (
        t.orders.withColumn("nth", F.row_number().over(newest))
        .filter(F.col("nth") == 1)
        .agg(F.count("*"), F.sum("o_totalprice"), F.max("o_clerk"))
    )


def nested(t, F, Window):
    return (
        t.baskets.filter(F.size("lines") > 2)
        .select(F.explode("lines").alias("line"))
        .groupBy(F.col("line.mode").alias("mode"))
        .agg(F.sum("line.quantity"), F.max("line.part"))
        .orderBy("mode")
    )
