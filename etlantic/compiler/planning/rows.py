"""Steps that order, cut or add rows."""

from __future__ import annotations

import attrs

from etlantic.compiler.planning.drafts import Draft, Planner
from etlantic.ir import relations as r
from etlantic.ir.expressions import (
    READS_ROW,
    VOLATILE,
    FieldRef,
)
from etlantic.ir.schema import Field, Schema
from etlantic.types.model import Int32


def plan_sort(planner: Planner, step: r.Sort, draft: Draft) -> Draft:
    values = [planner.sort_key(value) for value in planner.expand(draft, step.expressions)]
    keys = {value: attrs.evolve(key, value=value) for key, value in reversed(list(zip(step.keys, values, strict=True)))}
    # A constant, or a key that came before, decides nothing.
    draft.order = tuple(keys[value] for value in dict.fromkeys(values) if value.traits & (READS_ROW | VOLATILE))
    planner.keep_volatile_apart(draft, values)
    return draft


def plan_limit(planner: Planner, step: r.Limit, draft: Draft) -> Draft:
    base = planner.sorted_base(draft)
    draft.base = r.Limit(base.schema, base, step.count, step.offset)
    return draft


def plan_explode(planner: Planner, step: r.Explode, draft: Draft) -> Draft:
    (items,) = planner.columns(draft, planner.expand(draft, [step.items]))
    item = planner.new_field(step.item)
    position = planner.new_field(Field("", Int32, step.outer)) if step.position or draft.order else None
    schema = Schema([*draft.base.schema, item, *([position] if position else [])])
    draft.base = r.Explode(schema, draft.base, items, item, position, step.outer)
    draft.values[step.item.id] = item.ref
    if position and step.position:
        draft.values[step.position.id] = position.ref
    if position and draft.order:
        # In a sorted frame, the rows made from one row follow its list.
        draft.order += (r.SortKey(position.ref),)
    return draft


def _side(planner: Planner, draft: Draft, schema: Schema) -> r.Relation:
    """Exactly these columns, in a step that nothing else reads."""
    base, values = draft.base, [draft.values[field.id] for field in schema]
    if isinstance(base, r.Union) and base not in planner.shared:
        ids = [value.id if type(value) is FieldRef else None for value in values]
        if ids == [field.id for field in base.schema]:
            return base
    return planner.renamed(draft, values)


def plan_union(planner: Planner, step: r.Union, left: Draft, right: Draft) -> Draft:
    a, b = _side(planner, left, step.left.schema), _side(planner, right, step.right.schema)
    schema = Schema(map(planner.new_field, step.schema))
    return Draft(r.Union(schema, a, b), {old.id: new.ref for old, new in zip(step.schema, schema, strict=True)})
