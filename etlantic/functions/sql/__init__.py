"""SQL expression text as a column."""

from __future__ import annotations

from etlantic.facade.column import Column

__all__ = ["expr"]


def expr(str: str) -> Column:
    """The column that a Spark SQL expression describes. The text is parsed here; it never reaches a plan or engine."""
    # sqlglot is slow to import.
    from etlantic.functions.sql.translation import translate

    return translate(str)
