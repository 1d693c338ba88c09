"""An engine may run an IN list of five values or more as a join, and then lose the order of its scan."""

from __future__ import annotations

import attrs

from etlantic.catalog.registry import call
from etlantic.catalog.terms import any_of
from etlantic.ir import relations as r
from etlantic.ir.expressions import Expr, breadth, is_call, subexpressions, transform

_SHORT = 4
# Past this many values, comparing with each costs more than numbering and sorting the rows.
_LONG = 64


def without_joins(step: r.Unary) -> r.Unary | None:
    """`step` with its lists cut into short ones, or None if it has one that is too long for that."""
    lists = (node.args[1:] for node in subexpressions(*step.expressions) if is_call(node, "dtcs:in"))
    longest = max((sum(map(breadth, candidates)) for candidates in lists), default=0)
    if longest > _LONG:
        return None
    match step:
        case _ if longest <= _SHORT:
            return step
        case r.Filter():
            return attrs.evolve(step, predicate=transform(step.predicate, _cut))
        case r.WithColumns():
            return attrs.evolve(
                step, assignments=tuple((field, transform(value, _cut)) for field, value in step.assignments)
            )
        case r.Project():
            return attrs.evolve(step, values=tuple(transform(value, _cut) for value in step.values))
    return None


def _cut(node: Expr) -> Expr:
    if not is_call(node, "dtcs:in") or len(node.args) <= _SHORT + 1:
        return node
    value, *options = node.args
    return any_of(call("dtcs:in", value, *options[at : at + _SHORT]) for at in range(0, len(options), _SHORT))
