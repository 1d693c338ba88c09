"""Runs a job through ETLantic or by hand. Each side opens its tables once, and then builds and runs each query anew."""

import importlib
import math
from decimal import Decimal
from types import SimpleNamespace

JOBS = {f"q{number:02}": "tpch" for number in range(1, 23)} | dict.fromkeys(
    ["strings", "integers", "casts", "windows", "latest", "nested"], "etl"
)


def source(job, style):
    return getattr(importlib.import_module(f"benchmarks.jobs.{JOBS[job]}_{style}"), job)


def tables(folder, open_table):
    return SimpleNamespace(**{path.stem: open_table(str(path)) for path in folder.glob("*.parquet")})


def through_etlantic(engine, folder):
    import etlantic as et

    frames = tables(folder, lambda path: et.frame(path, engine=engine))
    return lambda job: source(job, "frames")(frames, et.functions, et.Window).toArrow()


def by_hand(engine, folder):
    if engine == "duckdb":
        import duckdb

        connection = duckdb.connect()
        connection.execute("SET enable_progress_bar = false")
        for name, relation in vars(tables(folder, connection.read_parquet)).items():
            relation.create_view(name)
        return lambda job: connection.sql(source(job, "sql")).to_arrow_table()
    if engine == "polars":
        import polars as pl

        scans = tables(folder, pl.scan_parquet)
        return lambda job: source(job, "polars")(scans).collect().to_arrow()
    from pyspark.sql import SparkSession, Window, functions

    frames = tables(folder, SparkSession.active().read.parquet)
    return lambda job: source(job, "frames")(frames, functions, Window).toArrow()


def same_result(ours, theirs, tolerance=0.0):
    """Equal rows in equal order. Where the other side is a float, it agrees to the six places that a decimal keeps."""

    def same(a, b):
        if isinstance(a, Decimal | float) and b is not None and (tolerance or isinstance(b, float)):
            return math.isclose(a, b, rel_tol=tolerance or 1e-12, abs_tol=1e-6)
        return a == b

    columns = zip(ours.columns, theirs.columns, strict=True)
    return ours.shape == theirs.shape and all(all(map(same, a.to_pylist(), b.to_pylist())) for a, b in columns)
