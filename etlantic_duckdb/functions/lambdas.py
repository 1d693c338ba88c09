from __future__ import annotations

import attrs

from etlantic.backend import Lowering, SqlOp, shared
from etlantic_duckdb.structs import LAMBDAS


def _transform(op: SqlOp) -> str:
    closure = op.closure(1)
    parts = [closure.value, *(value for layer in closure.layers for value in layer.computed.values())]
    if not (op.call.args[0].nullable and any("regexp_" in part for part in parts)):
        return LAMBDAS.over_list(LAMBDAS.each, op.args[0], closure)
    # A lambda's patterns are compiled anew for each batch of rows that reaches it, even for a batch of nulls.
    items = op.operand(0)
    return f"CASE WHEN {items} IS NOT NULL THEN {LAMBDAS.over_list(LAMBDAS.each, items, closure)} END"


def _filter(op: SqlOp) -> str:
    closure = op.closure(1)
    if not closure.layers:
        return LAMBDAS.over_list("list_filter({value}, {function})", op.args[0], closure)
    items = op.operand(0)
    kept = attrs.evolve(closure, value=f"coalesce({closure.value}, false)")
    return f"list_where({items}, {LAMBDAS.over_list(LAMBDAS.each, items, kept)})"


LOWERINGS: dict[str, Lowering] = {
    "dtcs:transform": _transform,
    "dtcs:filter_values": _filter,
    "dtcs:reduce": "list_reduce({0}, {2}, {1})",
    "internal:any": "CASE WHEN list_contains({0}, true) THEN true WHEN list_count({0}) = len({0}) THEN false END",
    **shared("dtcs", "exists forall zip_with map_filter transform_keys transform_values"),
    **shared("etlantic", "array_sort map_zip_with"),
}
