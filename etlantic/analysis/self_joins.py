"""Spark's rule for `frame["x"]` when both sides of a join have that very column."""

from __future__ import annotations

from collections.abc import Sequence

from etlantic.analysis import syntax as s
from etlantic.ir import relations as r
from etlantic.ir.schema import Field


def left_side_only(relation: r.Relation, node: s.Bound, fields: Sequence[Field]) -> list[Field]:
    """`fields` without those from a join's right side, unless that side was itself made from the node's frame."""
    remaining = {field.id: field for field in fields}
    for join in r.steps([relation]):
        if isinstance(join, r.Join) and any(field.id in remaining for field in join.left.schema):
            if node.frame is not None and node.frame in r.steps([join.right]):
                continue
            for field in join.right.schema:
                remaining.pop(field.id, None)
    return list(remaining.values())
