"""Building structs."""

from __future__ import annotations

from etlantic.analysis import syntax as s
from etlantic.analysis.naming import given_name
from etlantic.analysis.scope import Scope
from etlantic.catalog.nested_terms import struct_of
from etlantic.facade.building import ColumnOrName, apply, as_column, flatten, wrap
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr

__all__ = ["named_struct", "object_names", "object_values", "struct"]


def struct(*cols: ColumnOrName | list[ColumnOrName] | tuple[ColumnOrName, ...]) -> Column:
    """A struct of these columns. A field takes its column's name or alias, or else is `col1`, `col2` and so on."""
    nodes = tuple(map(as_column, flatten(cols)))

    def build(scope: Scope, *values: Expr) -> Expr:
        names = (given_name(node) for node in scope.spread(nodes))
        named = (f"col{position}" if name is None else name for position, name in enumerate(names, 1))
        return struct_of(zip(named, values, strict=True))

    return wrap(s.Apply("struct", build, nodes))


def named_struct(*cols: ColumnOrName) -> Column:
    """A struct from literal names and values in turn."""
    return apply("named_struct", "dtcs:object", *cols)


def object_names(col: ColumnOrName) -> Column:
    """A struct's field names, as a list."""
    return apply("object_names", "dtcs:object_names", col)


def object_values(col: ColumnOrName) -> Column:
    """A struct's values, as a list of their common type."""
    return apply("object_values", "dtcs:object_values", col)
