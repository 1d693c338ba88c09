"""Where a large projection is cut, so that Spark writes it as several methods."""

from typing import TypedDict

import pytest

import etlantic as et
from etlantic import functions as F

pytest.importorskip("pyspark")


class Event(TypedDict):
    at: str | None


class Year(TypedDict):
    year: int | None


def spark_sql(build):
    @et.transformation
    def step(rows: et.Input[Event]) -> et.Output[Year]:
        return rows.select(build(F.col("at")).alias("year"))

    return et.compile(step, "spark", timezone="Europe/Berlin").explain()


def test_only_a_large_projection_is_cut():
    assert "zip_with" not in spark_sql(F.length)
    assert "zip_with" in spark_sql(lambda at: F.year(F.to_timestamp(at)))
