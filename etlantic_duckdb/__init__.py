"""The DuckDB compiler: plans become SQL with bound parameters."""

from etlantic_duckdb.compiler import DuckDBCompiler

__all__ = ["DuckDBCompiler"]
