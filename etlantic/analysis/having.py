"""A filter or sort that follows `agg` and itself names an aggregate, as SQL's HAVING does."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope, carry
from etlantic.errors import EtlanticError
from etlantic.ir import relations as r
from etlantic.ir.expressions import AGGREGATES, Call, Expr, subexpressions, substitute
from etlantic.ir.schema import Field, Schema
from etlantic.ir.walk import post_order


def reach_aggregates(scope: Scope, nodes: Sequence[s.Syntax]) -> None:
    """Binds each aggregate in `nodes` to a column that the grouping step below `scope` now also computes."""
    passed: list[r.Unary] = []
    grouping = scope.relation
    while isinstance(grouping, r.Project | r.Filter):
        passed.append(grouping)
        grouping = grouping.input
    if not (scope.dialect.reaches_dropped_columns and isinstance(grouping, r.Aggregate)):
        return
    rows = Scope(grouping.input, scope.dialect)
    measures: dict[Expr, Field] = {}
    for node in post_order(nodes, lambda node: () if isinstance(node, s.Over) else node.children):
        if not isinstance(node, s.Apply) or (value := _aggregate_of(rows, node)) is None:
            continue
        for call in subexpressions(value):
            if isinstance(call, Call) and call.own_traits & AGGREGATES:
                measures.setdefault(call, Field("_aggregate", call.type))
        scope.define(node, substitute(value, {call: field.ref for call, field in measures.items()}))
    if measures:
        added = [(field, call) for call, field in measures.items()]
        schema = Schema([*grouping.schema, *measures.values()])
        grouping = attrs.evolve(grouping, schema=schema, measures=(*grouping.measures, *added))  # type: ignore[arg-type]
        scope.relation = carry(list(measures.values()), passed, grouping)


def _aggregate_of(rows: Scope, node: s.Apply) -> Expr | None:
    """`node` over the ungrouped rows, if it is an aggregate of plain values there."""
    try:
        plain = not any(rows.bind(arg).traits & AGGREGATES for arg in rows.arguments(node))
        return value if plain and (value := rows.bind(node)).traits & AGGREGATES else None
    except EtlanticError:
        return None
