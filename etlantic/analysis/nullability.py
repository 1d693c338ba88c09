"""Which columns a true condition proves to be present."""

from __future__ import annotations

import attrs

from etlantic.catalog.registry import FUNCTIONS
from etlantic.ir.expressions import STATEFUL, Call, ColumnId, Expr, FieldRef, is_call, transform
from etlantic.ir.schema import Schema
from etlantic.ir.state_rules import ruled_out
from etlantic.ir.walk import post_order


def proven_present(condition: Expr) -> frozenset[ColumnId]:
    def parts(node: Expr) -> tuple[Expr, ...]:
        return node.args if is_call(node, "dtcs:and", "dtcs:or") else ()

    proven: dict[Expr, frozenset[ColumnId]] = {}
    for node in post_order([condition], parts):
        if parts(node):
            left, right = (proven[arg] for arg in node.args)
            proven[node] = left | right if is_call(node, "dtcs:and") else left & right
        elif is_call(node, "dtcs:not") and is_call(node.args[0], "dtcs:is_null"):
            # `null + missing` is missing, which is not null.
            tested = node.args[0].args[0]
            proven[node] = frozenset() if tested.args and tested.states else _needed_for_a_value(tested)
        else:
            proven[node] = _needed_for_a_value(node)
    return proven[condition]


def _needed_for_a_value(value: Expr) -> frozenset[ColumnId]:
    def strict_arguments(node: Expr) -> tuple[Expr, ...]:
        if is_call(node, "dtcs:in") and len(node.args) > 1:
            return node.args[:1]
        return node.args if isinstance(node, Call) and FUNCTIONS[node.function].passes_nulls else ()

    nodes = post_order([value], strict_arguments)
    return frozenset(node.id for node in nodes if isinstance(node, FieldRef) and node.nullable)


def narrowed(schema: Schema, condition: Expr | None) -> Schema:
    """`schema` on the rows where `condition` is true."""
    if condition is not None and (condition.states or condition.traits & STATEFUL):
        excluded = ruled_out(condition)
        schema = Schema(attrs.evolve(field, states=field.states - excluded.get(field.ref, set())) for field in schema)
    if condition is None or not (present := proven_present(condition)):
        return schema
    return Schema(field.with_nullable(False) if field.id in present else field for field in schema)


def renullable(root: Expr) -> Expr:
    """`root` with nullability inferred again, after leaves have been replaced by ones that may be null."""

    def infer(node: Expr) -> Expr:
        if isinstance(node, Call) and not node.nullable and FUNCTIONS[node.function].is_nullable(node.args):
            return attrs.evolve(node, nullable=True)
        return node

    return transform(root, infer)
