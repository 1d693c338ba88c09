import importlib

import pytest

import etlantic as et
from etlantic import functions as F


@pytest.mark.parametrize("name", ["duckdb", "polars"])
def test_a_small_job_runs(name):
    orders = et.frame([{"k": "a", "v": 1}, {"k": "a", "v": 2}, {"k": "b", "v": 5}], engine=name)
    totals = orders.filter(F.col("v") < 5).groupBy("k").agg(F.sum(F.col("v") + 1).alias("total"))
    assert totals.toArrow().to_pylist() == [{"k": "a", "total": 5}]


def test_the_spark_lowerings_load():
    assert "dtcs:add" in importlib.import_module("etlantic_spark").SparkCompiler.lowerings
