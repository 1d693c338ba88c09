"""Each job three times: in PySpark style, as DuckDB SQL, and in lazy Polars.

The PySpark-style code takes its `F` and `Window` as arguments, so the same source runs on ETLantic and on PySpark.
"""
