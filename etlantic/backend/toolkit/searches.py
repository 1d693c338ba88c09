"""A long run of branches that test one value against constants, as a binary search among those constants."""

from __future__ import annotations

import operator
from itertools import groupby
from typing import Any

from etlantic.catalog.registry import call
from etlantic.catalog.temporal.ticks import Ticks, choose
from etlantic.catalog.terms import case
from etlantic.ir.expressions import VOLATILE, Call, Expr, Literal
from etlantic.types import model as t

# For each comparison, whether a constant lets more rows through than an earlier one did.
_IS_WIDER = {"dtcs:lt": operator.gt, "dtcs:lte": operator.gt, "dtcs:gt": operator.lt, "dtcs:gte": operator.lt}
_EQUALS = "dtcs:eq"
# Python orders their values as the engines do.
_ORDERED = ("integer", "decimal", "float", "string", "date", "datetime")

_Branch = tuple[Expr, Expr]


def as_search(node: Call, fewest: int) -> Expr | None:
    """A `Rewrite` of `dtcs:case_when`. On the engine, a search costs about as much as `fewest` branches."""
    if len(node.args) < 2 * fewest or node.type.kind not in (*_ORDERED, "boolean"):
        return None
    parts: list[Expr] = []
    is_changed = False
    for test, group in groupby(zip(node.args[::2], node.args[1::2], strict=False), _test_of):
        branches = list(group)
        if test and len(branches) >= fewest:
            branches, is_changed = [_searched(*test, branches, node.type)], True
        parts += (part for branch in branches for part in branch)
    return case(*parts, *node.args[len(node.args) // 2 * 2 :]) if is_changed else None


def _test_of(branch: _Branch) -> tuple[str, Expr] | None:
    """The comparison and the value that is compared, if the branch has constants for all else."""
    condition, result = branch
    if type(result) is not Literal or type(condition) is not Call or condition.traits & VOLATILE:
        return None
    if condition.function != _EQUALS and condition.function not in _IS_WIDER:
        return None
    value, key = condition.args
    is_ordered = type(key) is Literal and key.type.kind in _ORDERED and not key.nullable and key.value == key.value
    return (condition.function, value) if is_ordered and key.type == value.type else None


def _searched(comparison: str, value: Expr, branches: list[_Branch], result: t.DataType) -> _Branch:
    table = _reachable(comparison, [(test.args[1].value, then.value) for test, then in branches])  # type: ignore[attr-defined]
    keys, results = Literal(tuple(table), t.List(value.type)), Literal(tuple(table.values()), t.List(result))
    # The keys that come too early are counted. Past the last one, or for a null, the test is null.
    passes, position = "dtcs:lte" if comparison == _EQUALS else comparison, Ticks(0)
    for power in reversed(range(len(table).bit_length())):
        probe = call("internal:item", keys, (position + (2**power - 1)).expr)
        position += choose(call("dtcs:not", call(passes, value, probe)), 2**power, 0)
    key, found = (call("internal:item", items, position.expr) for items in (keys, results))
    return call(comparison, value, key), found


def _reachable(comparison: str, pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """In order, the keys whose branches no earlier one hides."""
    table: dict[Any, Any] = {}
    for key, result in pairs:
        if comparison == _EQUALS:
            table.setdefault(key, result)
        elif not table or _IS_WIDER[comparison](key, next(reversed(table))):
            table[key] = result
    return {key: table[key] for key in sorted(table)} if comparison == _EQUALS else table
