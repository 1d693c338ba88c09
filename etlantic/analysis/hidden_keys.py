"""A join on names shows each key once. Later steps and joins can still name either side's own."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from etlantic.ir import relations as r
from etlantic.ir.expressions import ColumnId
from etlantic.ir.schema import Field, Schema
from etlantic.ir.walk import post_order

PASSES_COLUMNS = (r.Filter, r.Sort, r.Limit, r.Project, r.WithColumns, r.Drop, r.Window, r.Deduplicate)


def hidden_keys(relation: r.Relation) -> list[Field]:
    """Those of the latest join come first."""
    steps = reversed(list(post_order([relation], lambda step: _sides(step)[::-1])))
    return list({key.id: key for step in steps for key in _hidden_by(step)}.values())


def with_hidden_key(relation: r.Relation, key: Field) -> r.Relation:
    """`relation` with one of its `hidden_keys` after its other columns, unless it has been reached already."""
    rebuilt: dict[r.Relation, r.Relation] = {}
    for step in post_order([relation], _sides):
        side = next((side for side in _sides(step) if side in rebuilt), None)
        if any(own.id is key.id for own in _hidden_by(step)):
            rebuilt[step] = _through(step, step.inputs[0], step.inputs[0], key.id)
        elif side is not None:
            rebuilt[step] = _through(step, side, rebuilt[side], key.id)
    return rebuilt[relation]


def _sides(step: r.Relation) -> Sequence[r.Relation]:
    """The inputs whose hidden keys the step passes on."""
    if isinstance(step, r.Join):
        return [step.left] if step.kind in ("semi", "anti") else step.inputs
    return step.inputs if isinstance(step, (*PASSES_COLUMNS, r.Distinct)) or _renames(step) else ()


def _renames(step: r.Relation) -> bool:
    return isinstance(step, r.Relabel) and step.schema.names != step.input.schema.names


def _hidden_by(step: r.Relation) -> list[Field]:
    if not isinstance(step, r.Project) or step.shown is None:
        return []
    shown = {field.id for field in step.schema.fields[: step.shown]}
    return [field for field in step.input.schema if field.id not in shown]


def _through(step: r.Relation, side: r.Relation, wider: r.Relation, column: ColumnId) -> r.Relation:
    """`step` with that column of `wider`, which stands in for its input `side`."""
    if any(field.id is column for field in step.schema):
        return step
    key = next(field for field in wider.schema if field.id is column)
    if isinstance(step, r.Join):
        return _through_join(step, side, wider, key)
    passing = widenable(step)
    assert isinstance(passing, r.Unary)
    return carry([key], [passing], wider)


def _through_join(join: r.Join, side: r.Relation, wider: r.Relation, key: Field) -> r.Relation:
    is_left = side is join.left
    if join.kind in ("full", "right" if is_left else "left"):
        key = key.with_nullable(True)
    fields = list(join.schema)
    fields.insert(len(side.schema) if is_left else len(fields), key)
    left, right = (wider, join.right) if is_left else (join.left, wider)
    both = attrs.evolve(join, schema=Schema(fields), left=left, right=right)
    return carry([key], [showing(join.schema.fields, both)], both)


def showing(fields: Sequence[Field], relation: r.Relation) -> r.Project:
    """Just these columns of `relation`. Its others stay within reach, as hidden keys."""
    return r.Project(Schema(fields), relation, tuple(field.ref for field in fields), shown=len(fields))


def widenable(step: r.Relation) -> r.Relation:
    """A rename or a `distinct` as the equal step that can carry one more column."""
    if isinstance(step, r.Distinct):
        return r.Deduplicate(step.schema, step.input, tuple(field.ref for field in step.schema))
    if isinstance(step, r.Relabel) and _renames(step):
        return r.Project(step.schema, step.input, tuple(field.ref for field in step.input.schema))
    return step


def carry(fields: Sequence[Field], passed: Sequence[r.Unary], relation: r.Relation) -> r.Relation:
    """The steps in `passed`, outermost first, rebuilt on `relation` so that each keeps `fields`."""
    for step in reversed(passed):
        kept = {field.id for field in step.schema}
        added = [field for field in fields if field.id not in kept]
        changes: dict[str, object] = {"input": relation, "schema": Schema([*step.schema, *added])}
        if isinstance(step, r.Project):
            changes["values"] = (*step.values, *(field.ref for field in added))
        relation = attrs.evolve(step, **changes)  # type: ignore[arg-type]
    return relation
