from __future__ import annotations

from functools import partial

from etlantic.backend import Lowering, shared
from etlantic.backend.sql.expressions import SqlOp


def _with_positions(function: str, op: SqlOp) -> str:
    items, body = op.args
    if len(op.closure(1).parameters) > 1:
        # DuckDB's position is 64 bits wide and counts from 1.
        body = f"lambda item, place: invoke({body}, item, CAST(place - 1 AS INTEGER))"
    return f"{function}({items}, {body})"


LOWERINGS: dict[str, Lowering] = {
    "dtcs:transform": partial(_with_positions, "list_transform"),
    "dtcs:filter_values": partial(_with_positions, "list_filter"),
    "dtcs:reduce": "list_reduce({0}, {2}, {1})",
    "internal:any": "CASE WHEN list_contains({0}, true) THEN true WHEN list_count({0}) = len({0}) THEN false END",
    **shared("dtcs", "exists forall zip_with map_filter transform_keys transform_values"),
    **shared("etlantic", "array_sort"),
}
