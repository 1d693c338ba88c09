"""Write a transformation once; run it on DuckDB, Polars or Spark."""
