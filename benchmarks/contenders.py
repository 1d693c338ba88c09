"""Each job on each engine, through ETLantic and by hand, as a function from the data folder to an Arrow table."""

import importlib
import math
import re
from decimal import Decimal

JOBS = {f"q{number:02}": "tpch" for number in range(1, 23)} | dict.fromkeys(
    ["strings", "integers", "casts", "windows", "latest", "nested"], "etl"
)


class Tables:
    """Opens a table when a job first names it, so that opening counts towards the job's time."""

    def __init__(self, folder, open_table):
        self._folder, self._open = folder, open_table

    def __getattr__(self, name):
        setattr(self, name, self._open(str(self._folder / f"{name}.parquet")))
        return getattr(self, name)


def source(job, style):
    return getattr(importlib.import_module(f"benchmarks.jobs.{JOBS[job]}_{style}"), job)


def through_etlantic(job, engine, folder):
    import etlantic as et

    return source(job, "frames")(
        Tables(folder, lambda path: et.frame(path, engine=engine)), et.functions, et.Window
    ).toArrow()


def by_hand(job, engine, folder):
    if engine == "duckdb":
        import duckdb

        tables = "|".join(path.stem for path in folder.glob("*.parquet"))
        return duckdb.sql(
            re.sub(rf"(FROM|JOIN) ({tables})\b", rf"\1 '{folder}/\2.parquet'", source(job, "sql"))
        ).to_arrow_table()
    if engine == "polars":
        import polars as pl

        return source(job, "polars")(Tables(folder, pl.scan_parquet)).collect().to_arrow()
    from pyspark.sql import SparkSession, Window, functions

    return source(job, "frames")(Tables(folder, SparkSession.active().read.parquet), functions, Window).toArrow()


def same_result(ours, theirs, tolerance=0.0):
    """Equal rows in equal order. Where the other side is a float, it agrees to the six places that a decimal keeps."""

    def same(a, b):
        if isinstance(a, Decimal | float) and b is not None and (tolerance or isinstance(b, float)):
            return math.isclose(a, b, rel_tol=tolerance or 1e-12, abs_tol=1e-6)
        return a == b

    columns = zip(ours.columns, theirs.columns, strict=True)
    return ours.shape == theirs.shape and all(all(map(same, a.to_pylist(), b.to_pylist())) for a, b in columns)
