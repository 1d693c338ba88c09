"""Searches of a constant list or map, as `Rewrite`s for an engine that would copy or scan it for each row."""

from __future__ import annotations

from collections.abc import Iterable

from etlantic.catalog.constants import PLAIN_KEYS, folded
from etlantic.catalog.nested_terms import applied, keep, size, unless_null
from etlantic.catalog.registry import call
from etlantic.catalog.terms import all_of, any_of, case, is_present, negate
from etlantic.ir.expressions import CAN_FAIL, VOLATILE, Call, Expr, Literal
from etlantic.types import model as t


def in_constant_map(node: Call, *, uses_in: bool = True) -> Expr | None:
    """For `internal:map_get` and `etlantic:map_contains_key`."""
    mapping, key = node.args
    if not _is_searchable(mapping, key):
        return None
    assert isinstance(mapping, Literal)
    if node.function == "etlantic:map_contains_key":
        return _is_among(key, dict(mapping.value), uses_in)
    return _looked_up(key, dict(mapping.value), node.type)


def in_constant_list(node: Call, *, uses_in: bool = True) -> Expr | None:
    """For `dtcs:list_contains` and `etlantic:array_position`."""
    items, value = node.args
    if not _is_searchable(items, value) or not (known := _positions(items)):
        return None
    if node.function == "dtcs:list_contains":
        return _is_among(value, known, uses_in)
    return unless_null([value], call("dtcs:coalesce", _looked_up(value, known, t.Int64), Literal(0, t.Int64)))


def against_constant_list(node: Call) -> Expr | None:
    """For `array_except`, `array_intersect` and `arrays_overlap`."""
    items, listed = node.args
    if node.function == "etlantic:arrays_overlap" and type(items) is Literal:
        items, listed = listed, items
    if not _is_searchable(listed, items) or not _positions(listed):
        return None
    assert isinstance(listed, Literal)
    has_null = None in listed.value
    if node.function == "etlantic:arrays_overlap":
        shared = call("dtcs:gt", size(keep(items, lambda item: call("dtcs:list_contains", listed, item))), 0)
        unknown = any_of([Literal(has_null, t.Boolean), call("internal:has_null", items)])
        return case(shared, True, negate(all_of([call("dtcs:gt", size(items), 0), unknown])), False)

    def is_kept(item: Expr) -> Expr:
        is_listed = call("dtcs:coalesce", call("dtcs:list_contains", listed, item), has_null)
        return is_listed if node.function == "etlantic:array_intersect" else negate(is_listed)

    return call("internal:distinct", keep(items, is_kept))


def over_constant_list(node: Call) -> Expr | None:
    """For `exists` and `forall`, as one test for each element. A test that may fail is left to the lambda."""
    items, test = folded(node.args[0]), node.args[1]
    if type(items) is not Literal or not items.value or test.traits & (CAN_FAIL | VOLATILE):
        return None
    if t.Float32 in items.type.parts():
        # By way of Python's double, a float may have been rounded twice.
        return None
    tests = [applied(test, Literal(item, items.type.children[0])) for item in items.value]
    return any_of(tests) if node.function == "dtcs:exists" else all_of(tests)


def _is_searchable(collection: Expr, other: Expr) -> bool:
    """`other` is read more than once."""
    is_known = type(collection) is Literal and bool(collection.value)
    return is_known and collection.type.children[0].kind in PLAIN_KEYS and not other.traits & VOLATILE


def _positions(items: Expr) -> dict[object, object]:
    """For each value but null, where it first stands, from 1."""
    assert isinstance(items, Literal)
    found: dict[object, object] = {}
    for position, item in enumerate(items.value, 1):
        if item is not None:
            found.setdefault(item, position)
    return found


def _is_among(key: Expr, known: Iterable[object], uses_in: bool) -> Expr:
    """An engine that runs a long `in` as a join loses the order of its rows, so it gets a search."""
    if uses_in:
        return call("dtcs:in", key, *(Literal(own, key.type) for own in known))
    return unless_null([key], is_present(_looked_up(key, dict.fromkeys(known, True), t.Boolean)))


def _looked_up(key: Expr, results: dict[object, object], of: t.DataType) -> Expr:
    """The engine's own `Rewrite` makes a search of many such branches."""
    if of.is_nested:
        position = _looked_up(key, {own: at for at, own in enumerate(results)}, t.Int64)
        return call("internal:item", Literal(tuple(results.values()), t.List(of)), position)
    branches = ((call("dtcs:eq", key, Literal(own, key.type)), Literal(result, of)) for own, result in results.items())
    return case(*(part for branch in branches for part in branch))
