"""Counts, sums, extremes and the aggregates that pick or collect values."""

from __future__ import annotations

from functools import partial

from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import cast
from etlantic.errors import Code, EtlanticError
from etlantic.facade import temporal
from etlantic.facade.building import ColumnOrName, apply, as_column, as_value
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr
from etlantic.types import model as t

__all__ = [
    "average",
    "avg",
    "bool_and",
    "bool_or",
    "collect_list",
    "collect_set",
    "count",
    "countDistinct",
    "count_all",
    "count_distinct",
    "count_if",
    "first",
    "last",
    "max",
    "max_by",
    "mean",
    "min",
    "min_by",
    "sum",
    "sum_distinct",
]


def count(col: ColumnOrName) -> Column:
    """The number of values that are not null, or with `"*"` the number of rows."""
    node = as_column(col)
    if isinstance(node, s.Spread) or (isinstance(node, s.Name) and node.text == "*"):
        return count_all()
    return apply("count", "dtcs:count", col)


def count_all() -> Column:
    """The number of rows."""
    return apply(lambda: "count(1)", "dtcs:count_all")


def count_if(col: ColumnOrName) -> Column:
    """The number of rows on which the condition is true."""
    return apply("count_if", "etlantic:count_if", col)


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The number of different values, or combinations of values. A row with a null in it does not count."""

    def build(scope: Scope, *values: Expr) -> Expr:
        return scope.call("dtcs:count_distinct" if len(values) == 1 else "etlantic:count_distinct", *values)

    return apply(lambda *names: f"count(DISTINCT {', '.join(names)})", build, col, *cols)


def countDistinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The same as `count_distinct`."""
    return count_distinct(col, *cols)


def _total(function: str, scope: Scope, value: Expr) -> Expr:
    if value.type.kind == "duration":
        return temporal.total(value, function)
    total = scope.call(function, value)
    return cast(total, t.Int64) if value.type.kind == "integer" else total


def sum(col: ColumnOrName) -> Column:
    """The sum of the values that are not null, or null if there are none. It fails if it does not fit its type."""
    return apply("sum", partial(_total, "dtcs:sum"), col)


def sum_distinct(col: ColumnOrName) -> Column:
    """The sum of the different values."""
    return apply("sum(DISTINCT {0})", partial(_total, "etlantic:sum_distinct"), col)


def avg(col: ColumnOrName) -> Column:
    """The mean of the values that are not null: a double, or for decimals a decimal with four more places."""

    def build(scope: Scope, value: Expr) -> Expr:
        if value.type.kind == "duration":
            return temporal.mean(value)
        return scope.call("etlantic:average" if value.type.kind == "integer" else "dtcs:average", value)

    return apply("avg", build, col)


def mean(col: ColumnOrName) -> Column:
    """The same as `avg`."""
    return avg(col)


def average(col: ColumnOrName) -> Column:
    """The DTCS mean. Unlike `avg`, it is a decimal for integers too."""
    return apply("average", "dtcs:average", col)


def min(col: ColumnOrName) -> Column:
    """The least value that is not null."""
    return apply("min", "etlantic:min", col)


def max(col: ColumnOrName) -> Column:
    """The greatest value that is not null. NaN is the greatest float."""
    return apply("max", "etlantic:max", col)


def min_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """The value on the row with the least `ord`, or with `k` a list of the values on the `k` least."""
    if k is None:
        return apply("min_by", "etlantic:min_by", col, ord)
    return apply("min_by", "etlantic:min_k_by", col, ord, k)


def max_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """The value on the row with the greatest `ord`, or with `k` a list of the values on the `k` greatest."""
    if k is None:
        return apply("max_by", "etlantic:max_by", col, ord)
    return apply("max_by", "etlantic:max_k_by", col, ord, k)


def bool_and(col: ColumnOrName) -> Column:
    """Whether every value that is not null is true, or null if there are none."""
    return apply("bool_and", "etlantic:bool_and", col)


def bool_or(col: ColumnOrName) -> Column:
    """Whether any value is true, or null if all are null."""
    return apply("bool_or", "etlantic:bool_or", col)


def flag(value: object, name: str) -> bool:
    """An option that PySpark takes as a bool, as None for false, or as a literal column."""
    node = as_value(value)
    if not (isinstance(node, s.Constant) and node.literal.type in (t.Boolean, t.Null)):
        raise EtlanticError(Code.BAD_ARGUMENT, f"`{name}` is True or False.")
    return bool(node.literal.value)


def pick(label: str, end: str, col: ColumnOrName, skips_nulls: bool) -> Column:
    return apply(label, f"etlantic:{end}_present" if skips_nulls else f"dtcs:{end}", col)


def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The first value in the order of the window, or of an earlier `orderBy`. Without an order, any value."""
    return pick("first", "first", col, flag(ignorenulls, "ignorenulls"))


def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The last value in the order of the window, or of an earlier `orderBy`. Without an order, any value."""
    return pick("last", "last", col, flag(ignorenulls, "ignorenulls"))


def collect_list(col: ColumnOrName) -> Column:
    """The values that are not null, as a list in the order of the window or of an earlier `orderBy`."""
    return apply("collect_list", "dtcs:collect_list", col)


def collect_set(col: ColumnOrName) -> Column:
    """The different values that are not null, as a list in ascending order."""
    return apply("collect_set", "dtcs:collect_set", col)
