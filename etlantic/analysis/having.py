"""A filter or sort that follows `agg` and itself names an aggregate, as SQL's HAVING does."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from etlantic.analysis import syntax as s
from etlantic.analysis.hidden_keys import carry
from etlantic.analysis.scope import Scope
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
    # What is, or holds, an aggregate or a name that the ungrouped rows lack.
    grouped: set[s.Syntax] = set()
    for node in post_order(nodes, lambda node: () if isinstance(node, s.Over) else node.children):
        if not isinstance(node, s.Function) and not grouped.isdisjoint(node.children):
            grouped.add(node)
        if node in grouped or not isinstance(node, s.Apply):
            continue
        try:
            value = rows.bind(node)
        except EtlanticError:
            grouped.add(node)
            continue
        if not value.traits & AGGREGATES:
            continue
        grouped.add(node)
        calls = [call for call in subexpressions(value) if isinstance(call, Call) and call.own_traits & AGGREGATES]
        columns = {call: measures.setdefault(call, Field("_aggregate", call.type)).ref for call in calls}
        scope.define(node, substitute(value, columns))  # type: ignore[arg-type]
    if measures:
        added = [(field, call) for call, field in measures.items()]
        schema = Schema([*grouping.schema, *measures.values()])
        grouping = attrs.evolve(grouping, schema=schema, measures=(*grouping.measures, *added))  # type: ignore[arg-type]
        scope.relation = carry(list(measures.values()), passed, grouping)
