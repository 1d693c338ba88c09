"""Everyday aggregates."""

from __future__ import annotations

from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import cast
from etlantic.facade.building import ColumnOrName, apply, as_column
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr
from etlantic.types import model as t

__all__ = ["count", "max", "min", "sum"]


def count(col: ColumnOrName) -> Column:
    """The number of values that are not null, or with `"*"` the number of rows."""
    node = as_column(col)
    if isinstance(node, s.Name) and node.text == "*":
        return apply(lambda: "count(1)", "dtcs:count_all")
    return apply("count", "dtcs:count", col)


def sum(col: ColumnOrName) -> Column:
    """The sum of the values that are not null, or null if there are none."""

    def build(scope: Scope, value: Expr) -> Expr:
        total = scope.call("dtcs:sum", value)
        return cast(total, t.Int64) if value.type.kind == "integer" else total

    return apply("sum", build, col)


def min(col: ColumnOrName) -> Column:
    """The least value that is not null."""
    return apply("min", "etlantic:min", col)


def max(col: ColumnOrName) -> Column:
    """The greatest value that is not null."""
    return apply("max", "etlantic:max", col)
