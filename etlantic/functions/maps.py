"""Maps."""

from __future__ import annotations

from typing import Any

from etlantic.analysis.scope import Scope
from etlantic.catalog.nested_terms import empty
from etlantic.facade.building import ColumnOrName, apply, flatten, text
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr
from etlantic.types import model as t

__all__ = [
    "create_map",
    "map_concat",
    "map_contains_key",
    "map_entries",
    "map_from_arrays",
    "map_from_entries",
    "map_keys",
    "map_values",
]


def create_map(*cols: ColumnOrName | list[ColumnOrName] | tuple[ColumnOrName, ...]) -> Column:
    """A map from keys and values in turn. A null or repeated key fails."""
    return apply("map", "dtcs:map", *flatten(cols))


def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """A map from a list of keys and a list of as many values."""
    return apply("map_from_arrays", "etlantic:map_from_arrays", col1, col2)


def map_from_entries(col: ColumnOrName) -> Column:
    """A map from a list of structs that each hold a key and a value, or null if one of them is null."""
    return apply("map_from_entries", "dtcs:map_from_entries", col)


def map_concat(*cols: ColumnOrName | list[ColumnOrName] | tuple[ColumnOrName, ...]) -> Column:
    """The entries of all the maps. A key that two of them have fails."""

    def build(scope: Scope, *maps: Expr) -> Expr:
        return scope.call("dtcs:map_concat", *maps, "error") if maps else empty(t.Map(t.String, t.String))

    return apply("map_concat", build, *flatten(cols))


def map_keys(col: ColumnOrName) -> Column:
    """The keys, in the order of the entries."""

    def build(scope: Scope, mapping: Expr) -> Expr:
        # The DTCS function gives strings only.
        strings = isinstance(mapping.type, t.Map) and mapping.type.key is t.String
        return scope.call("dtcs:map_keys" if strings else "etlantic:map_keys", mapping)

    return apply("map_keys", build, col)


def map_values(col: ColumnOrName) -> Column:
    """The values, in the order of the entries."""
    return apply("map_values", "dtcs:map_values", col)


def map_entries(col: ColumnOrName) -> Column:
    """A list of structs, each with a `key` and a `value`."""
    return apply("map_entries", "dtcs:map_entries", col)


def map_contains_key(col: ColumnOrName, value: Any) -> Column:
    """Whether the map has this key."""
    return apply("map_contains_key", "etlantic:map_contains_key", col, text(value))
