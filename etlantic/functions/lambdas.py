"""Functions that take a Python lambda. It is called once, with symbols, and only what it returns is kept."""

from __future__ import annotations

from collections.abc import Callable

from etlantic.analysis.naming import LAMBDA_VARIABLE
from etlantic.analysis.scope import Scope
from etlantic.catalog.nested_terms import applied, unless_null
from etlantic.catalog.registry import call
from etlantic.facade.building import ColumnOrName, apply, symbolic_function
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr

__all__ = [
    "aggregate",
    "exists",
    "filter",
    "filter_values",
    "forall",
    "map_filter",
    "reduce",
    "transform",
    "transform_keys",
    "transform_values",
    "zip_with",
]

OfOne = Callable[[Column], Column]
OfTwo = Callable[[Column, Column], Column]


def transform(col: ColumnOrName, f: OfOne | OfTwo) -> Column:
    """The list of `f(element)`, or of `f(element, position)` with positions from 0."""
    return apply("transform", "dtcs:transform", col, symbolic_function(f))


def filter(col: ColumnOrName, f: OfOne | OfTwo) -> Column:
    """The elements for which `f(element)`, or `f(element, position)`, is true."""
    return apply("filter", "dtcs:filter_values", col, symbolic_function(f))


def filter_values(col: ColumnOrName, f: OfOne | OfTwo) -> Column:
    """The DTCS name for `filter`."""
    return apply("filter_values", "dtcs:filter_values", col, symbolic_function(f))


def exists(col: ColumnOrName, f: OfOne) -> Column:
    """`f(element)` for each element, joined by `|`."""
    return apply("exists", "dtcs:exists", col, symbolic_function(f))


def forall(col: ColumnOrName, f: OfOne) -> Column:
    """`f(element)` for each element, joined by `&`."""
    return apply("forall", "dtcs:forall", col, symbolic_function(f))


def aggregate(col: ColumnOrName, initialValue: ColumnOrName, merge: OfTwo, finish: OfOne | None = None) -> Column:
    """Folds a list from the left with `merge(total, element)`, and passes the last total through `finish`."""
    return _fold("aggregate", col, initialValue, merge, finish)


def reduce(col: ColumnOrName, initialValue: ColumnOrName, merge: OfTwo, finish: OfOne | None = None) -> Column:
    """Another name for `aggregate`."""
    return _fold("reduce", col, initialValue, merge, finish)


def _fold(label: str, col: ColumnOrName, initial: ColumnOrName, merge: OfTwo, finish: OfOne | None) -> Column:
    def finished(scope: Scope, items: Expr, start: Expr, step: Expr, last: Expr) -> Expr:
        total = scope.call("dtcs:reduce", items, start, step)
        typed = call("dtcs:transform", call("dtcs:list", total), last).args[1]
        return unless_null([items], applied(typed, total))

    if finish is None:
        unfinished = f"{label}({{0}}, {{1}}, {{2}}, lambdafunction({LAMBDA_VARIABLE}, {LAMBDA_VARIABLE}))"
        return apply(unfinished, "dtcs:reduce", col, initial, symbolic_function(merge))
    return apply(label, finished, col, initial, symbolic_function(merge), symbolic_function(finish))


def zip_with(left: ColumnOrName, right: ColumnOrName, f: OfTwo) -> Column:
    """The list of `f(a, b)` over two lists side by side, with nulls where the shorter has run out."""
    return apply("zip_with", "dtcs:zip_with", left, right, symbolic_function(f))


def map_filter(col: ColumnOrName, f: OfTwo) -> Column:
    """The entries for which `f(key, value)` is true."""
    return apply("map_filter", "dtcs:map_filter", col, symbolic_function(f))


def transform_keys(col: ColumnOrName, f: OfTwo) -> Column:
    """The map with `f(key, value)` as its keys. A null or repeated key fails."""
    return apply("transform_keys", "dtcs:transform_keys", col, symbolic_function(f))


def transform_values(col: ColumnOrName, f: OfTwo) -> Column:
    """The map with `f(key, value)` as its values."""
    return apply("transform_values", "dtcs:transform_values", col, symbolic_function(f))
