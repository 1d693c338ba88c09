"""13 date expressions in one select on Spark, over plain PySpark: `python -m benchmarks.spark_dates [ZONE ...]`.

The rows come from a file, so Spark generates code. Times are wall times, from building the select to the last row.
"""

import sys
import tempfile
import time

import duckdb

import etlantic as et
from benchmarks.measures import least_seconds
from etlantic.pyspark import functions

ROWS = """
SELECT id, moment, CAST(moment AS DATE) + CAST(hash(id) % 400 AS INTEGER) AS due, strftime(moment, '%Y-%m-%d') AS day,
       strftime(moment, '%Y-%m-%d %H:%M:%S') AS iso, strftime(moment, '%d.%m.%Y %H:%M') AS local
FROM (SELECT id, to_timestamp(1420070400 + hash(id, 1) % 300000000) AS moment FROM range({}) AS rows(id))"""


def expressions(F):
    return {
        "date": F.to_date("day"),
        "timestamp": F.to_timestamp("iso"),
        "by_pattern": F.to_timestamp("local", "dd.MM.yyyy HH:mm"),
        "text": F.date_format("moment", "yyyy-MM-dd HH:mm"),
        "year": F.year("moment"),
        "hour": F.hour("moment"),
        "weekday": F.dayofweek("due"),
        "month": F.date_trunc("month", "moment"),
        "later": F.date_add("due", 30),
        "next_quarter": F.add_months("due", 3),
        "month_end": F.last_day("due"),
        "days": F.datediff("due", "moment"),
        "months": F.months_between("due", "moment"),
    }


def ratio(zone="UTC", rows=1_000_000, rounds=2):
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as plain

    et.frame([{"start": True}], engine="spark")
    spark = SparkSession.active().newSession()
    spark.conf.set("spark.sql.session.timeZone", zone)

    def select(frame, F):
        return frame.select("id", *(column.alias(name) for name, column in expressions(F).items())).toArrow()

    with tempfile.TemporaryDirectory() as folder:
        duckdb.sql(ROWS.format(rows)).write_parquet(f"{folder}/rows.parquet")
        data = spark.read.parquet(folder)
        sides = (lambda: select(et.frame(data, timezone=zone), functions), lambda: select(data, plain))
        found, wanted = (side().sort_by("id") for side in sides)
        assert found.equals(wanted.cast(found.schema)), "the results differ"
        ours, theirs = least_seconds(sides, rounds, time.perf_counter)
    return ours / theirs


if __name__ == "__main__":
    for name in sys.argv[1:] or ["UTC", "Europe/Berlin"]:
        print(f"13 date expressions in {name}, over plain PySpark: {ratio(name):.2f}")
