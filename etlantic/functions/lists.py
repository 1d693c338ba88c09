"""Lists, which PySpark calls arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from etlantic.analysis import syntax as s
from etlantic.analysis.naming import LAMBDA_VARIABLE, given_name
from etlantic.analysis.scope import Scope
from etlantic.catalog.nested_terms import empty
from etlantic.catalog.registry import call
from etlantic.errors import Code, EtlanticError
from etlantic.facade import building
from etlantic.facade.building import ColumnOrName, apply, as_column, symbolic_function, text, wrap
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr
from etlantic.types import model as t

__all__ = [
    "array",
    "array_append",
    "array_compact",
    "array_contains",
    "array_distinct",
    "array_except",
    "array_intersect",
    "array_join",
    "array_max",
    "array_min",
    "array_position",
    "array_remove",
    "array_size",
    "array_sort",
    "array_union",
    "arrays_overlap",
    "arrays_zip",
    "element_at",
    "flatten",
    "get",
    "list_concat",
    "list_contains",
    "list_position",
    "list_slice",
    "list_sort",
    "sequence",
    "size",
    "slice",
    "sort_array",
    "try_element_at",
]


def array(*cols: ColumnOrName | list[ColumnOrName] | tuple[ColumnOrName, ...]) -> Column:
    """A list of these columns' values, in their common type."""
    return apply("array", "dtcs:list", *building.flatten(cols))


def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    """The integers, dates or datetimes from `start` to `stop`, both included. The default step is one, or a day."""
    if isinstance(step, Column) and isinstance(every := step._syntax, s.Interval) and every.unit == "month":
        return apply(f"sequence({{0}}, {{1}}, {every.name})", "etlantic:sequence_of_months", start, stop, every.count)
    return apply("sequence", "etlantic:sequence", start, stop, *(() if step is None else (step,)))


def size(col: ColumnOrName) -> Column:
    """The number of elements in a list, or of entries in a map."""
    return apply("size", "etlantic:size", col)


def array_size(col: ColumnOrName) -> Column:
    """The number of elements in a list."""

    def build(scope: Scope, items: Expr) -> Expr:
        if items.type.kind == "map":
            raise EtlanticError(Code.WRONG_TYPE, f"`array_size` takes a list, not {items.type}. Use F.size.")
        return scope.call("etlantic:size", items)

    return apply("array_size", build, col)


def _element(for_lists: str) -> Callable[[Scope, Expr, Expr], Expr]:
    return lambda scope, source, key: scope.call(
        "dtcs:element_at" if source.type.kind == "map" else for_lists, source, key
    )


def element_at(col: ColumnOrName, extraction: Any) -> Column:
    """A list's element, counting from 1 or back from -1, which must exist; or a map's value, or null."""
    return apply("element_at", _element("etlantic:element_at"), col, text(extraction))


def try_element_at(col: ColumnOrName, extraction: ColumnOrName) -> Column:
    """Like `element_at`, but null past either end of a list. A string names a column."""
    return apply("try_element_at", _element("etlantic:try_element_at"), col, extraction)


def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """A list's element, counting from 0, or null if there is none."""
    return apply("get", "etlantic:get", col, index)


def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """Up to `length` elements from `start`, which counts from 1 or back from -1."""
    return apply("slice", "etlantic:slice", x, start, length)


def flatten(col: ColumnOrName) -> Column:
    """A list of lists as one list, or null if one of them is null."""
    return apply("flatten", "etlantic:flatten", col)


def array_append(col: ColumnOrName, value: Any) -> Column:
    """The list with one more element at its end."""
    return apply("array_append", "etlantic:array_append", col, text(value))


def array_compact(col: ColumnOrName) -> Column:
    """The list without its nulls."""
    return apply("array_compact", "etlantic:array_compact", col)


def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    """A list of strings as one string. Nulls are left out, unless there is a replacement for them."""
    replacement = () if null_replacement is None else (text(null_replacement),)
    return apply("array_join", "etlantic:array_join", col, text(delimiter), *replacement)


def arrays_zip(*cols: ColumnOrName) -> Column:
    """A list of structs that pairs up the lists' elements, with nulls where a list has run out."""
    nodes = tuple(map(as_column, cols))

    def build(scope: Scope, *lists: Expr) -> Expr:
        if not lists:
            return empty(t.List(t.Struct(())))
        names = (given_name(node) or str(position) for position, node in enumerate(scope.spread(nodes)))
        return call("etlantic:arrays_zip", *(part for pair in zip(names, lists, strict=True) for part in pair))

    return wrap(s.Apply("arrays_zip", build, nodes))


def array_contains(col: ColumnOrName, value: Any) -> Column:
    """Whether the list holds `value`. If it does not, but holds a null, the answer is null."""
    return apply("array_contains", "etlantic:array_contains", col, text(value))


def array_position(col: ColumnOrName, value: Any) -> Column:
    """Where `value` first occurs, counting from 1, or 0."""
    return apply("array_position", "etlantic:array_position", col, text(value))


def array_remove(col: ColumnOrName, element: Any) -> Column:
    """The list without any element equal to this one."""
    return apply("array_remove", "etlantic:array_remove", col, text(element))


# Spark's name spells out the default comparator.
_SORT_LABEL = (
    "array_sort({0}, lambdafunction((IF(((@ IS NULL) AND (@ IS NULL)), 0, (IF((@ IS NULL), 1, (IF((@ IS NULL), -1, "
    "(IF((@ < @), -1, (IF((@ > @), 1, 0)))))))))), @, @))"
).replace("@", LAMBDA_VARIABLE)


def array_sort(col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None) -> Column:
    """The list in ascending order with nulls last, or by a comparator that gives a negative, zero or positive int."""
    if comparator is None:
        return apply(_SORT_LABEL, "dtcs:list_sort", col)
    return apply("array_sort", "etlantic:array_sort", col, symbolic_function(comparator))


def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    """The list in order, with null as the least value."""
    return apply("sort_array", "etlantic:sort_array", col, asc)


def array_min(col: ColumnOrName) -> Column:
    """The least element that is not null."""
    return apply("array_min", "etlantic:array_min", col)


def array_max(col: ColumnOrName) -> Column:
    """The greatest element that is not null."""
    return apply("array_max", "etlantic:array_max", col)


def array_distinct(col: ColumnOrName) -> Column:
    """Each value once, in the order of first appearance."""
    return apply("array_distinct", "etlantic:array_distinct", col)


def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct values of the first list, then those that only the second has."""
    return apply("array_union", "etlantic:array_union", col1, col2)


def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct values of the first list that the second also has."""
    return apply("array_intersect", "etlantic:array_intersect", col1, col2)


def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct values of the first list that the second lacks."""
    return apply("array_except", "etlantic:array_except", col1, col2)


def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    """Whether the lists share a value. If they do not, but a null could stand for one, the answer is null."""
    return apply("arrays_overlap", "etlantic:arrays_overlap", a1, a2)


def list_concat(*cols: ColumnOrName) -> Column:
    """The lists end to end, or null if one is null."""
    return apply("list_concat", "dtcs:list_concat", *cols)


def list_contains(col: ColumnOrName, value: Any) -> Column:
    """Whether the list holds `value`. Null elements do not make the answer null."""
    return apply("list_contains", "dtcs:list_contains", col, text(value))


def list_position(col: ColumnOrName, value: Any) -> Column:
    """Where `value` first occurs, counting from 0, or -1."""
    return apply("list_position", "dtcs:list_position", col, text(value))


def list_slice(col: ColumnOrName, start: ColumnOrName | int, end: ColumnOrName | int | None = None) -> Column:
    """The elements from `start` up to but not including `end`, counting from 0."""
    return apply("list_slice", "dtcs:list_slice", col, start, *(() if end is None else (end,)))


def list_sort(col: ColumnOrName) -> Column:
    """The list in ascending order, with nulls last."""
    return apply("list_sort", "dtcs:list_sort", col)
