"""What ETLantic itself costs: a tiny job, long chains of steps, and importing."""

import subprocess
import sys
from functools import reduce

import duckdb
import pyarrow as pa

import etlantic as et
from etlantic import functions as F

ORDERS = pa.table(
    {
        "id": [1, 2, 3, 4, 5],
        "name": [" Tea ", "COFFEE", "tea", None, "Cocoa"],
        "quantity": [2, 1, 5, 3, 0],
        "price": [2.5, 3.0, 2.25, 1.0, 4.0],
    }
)
TEN_STEPS_SQL = """
SELECT name, size, sum(quantity * price) AS total, count(*) AS orders FROM (
  SELECT lower(trim(name)) AS name, quantity, price, CASE WHEN quantity + 1 > 3 THEN 'large' ELSE 'small' END AS size
  FROM orders WHERE name IS NOT NULL AND quantity > 0)
GROUP BY name, size ORDER BY name, size LIMIT 10"""


def ten_steps(engine):
    return (
        et.frame(ORDERS, engine=engine)
        .filter(F.col("name").isNotNull())
        .withColumn("name", F.lower(F.trim("name")))
        .filter(F.col("quantity") > 0)
        .withColumn("amount", F.col("quantity") * F.col("price"))
        .withColumn("size", F.when(F.col("quantity") + 1 > 3, "large").otherwise("small"))
        .drop("id")
        .withColumnRenamed("amount", "value")
        .groupBy("name", "size")
        .agg(F.sum("value").alias("total"), F.count("*").alias("orders"))
        .orderBy("name", "size")
        .limit(10)
        .toArrow()
    )


def one_query():
    orders = ORDERS  # noqa: F841 (DuckDB finds the table by this name)
    return duckdb.sql(TEN_STEPS_SQL).to_arrow_table()


def chain(frame, functions, steps, adding):
    def step(frame, number):
        return frame.withColumn(f"x{number}" if adding else "id", functions.col("id") + number)

    return reduce(step, range(steps), frame)


def build_and_compile(engine, steps, adding):
    """The input has no known bounds, so every step keeps its check."""
    from etlantic.analysis.dialect import PORTABLE
    from etlantic.authoring.contracts import schema_of
    from etlantic.ir.definition import Definition, InputPort, OutputPort
    from etlantic.ir.relations import Source

    source = Source(schema_of("id bigint"), "numbers")
    result = chain(et.Frame(source, PORTABLE), F, steps, adding)._relation
    et.compile(et.Plan(Definition("chain", (InputPort(source),), (), (OutputPort("result", result),))), engine)


def importing(module):
    subprocess.run([sys.executable, "-c", f"import {module}"], check=True)
