"""Builds each relational step from typed expressions, checking it and inferring its schema."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

import attrs

from etlantic.analysis.checks import mention, require_condition, require_orderable, require_scalar
from etlantic.analysis.dialect import Meaning
from etlantic.analysis.distinct_rows import mark_first_rows
from etlantic.analysis.nullability import narrowed, renullable
from etlantic.analysis.shapes.notes import with_notes
from etlantic.analysis.subqueries.nodes import first_subquery, hoist_subqueries
from etlantic.analysis.windows import hoist_row_ids, hoist_windows
from etlantic.analysis.without_ansi import without_ansi
from etlantic.catalog.registry import FUNCTIONS, Nulls, cast
from etlantic.catalog.registry import call as call_function
from etlantic.errors import Advice, Code, EtlanticError
from etlantic.ir import relations as r
from etlantic.ir.expressions import (
    AGGREGATES,
    SUBQUERIES,
    Call,
    ColumnId,
    Expr,
    FieldRef,
    columns_read,
    subexpressions,
    substitute,
)
from etlantic.ir.schema import Field, Schema
from etlantic.types.model import Int64
from etlantic.types.promotion import common_type, named_like


def project(relation: r.Relation, columns: Sequence[r.Assignment], *, merges_keys: bool = False) -> r.Relation:
    """Exactly `columns`. If any holds an aggregate, the whole input is one group."""
    if any(value.traits & AGGREGATES for _, value in columns):
        return aggregate(relation, [], columns)
    relation, values = _hoisted(relation, [value for _, value in columns])
    # Only once a subquery is a join does it show whether it can be null.
    fields = (
        attrs.evolve(field, nullable=value.nullable) if given.traits & SUBQUERIES else field
        for (field, given), value in zip(columns, values, strict=True)
    )
    return r.Project(_distinct_ids(fields), relation, tuple(values), len(values) if merges_keys else None)


def _hoisted(relation: r.Relation, values: Sequence[Expr]) -> tuple[r.Relation, list[Expr]]:
    """Gives subqueries and windows their own steps. Either may hold the other."""
    return hoist_subqueries(*hoist_windows(relation, values))


def _distinct_ids(fields: Iterable[Field]) -> Schema:
    by_id: dict[ColumnId, Field] = {}
    for field in fields:
        field = attrs.evolve(field, id=ColumnId(), former_ids=()) if field.id in by_id else field
        by_id[field.id] = field
    return Schema(by_id.values())


def with_columns(
    relation: r.Relation, columns: Sequence[tuple[str, Expr, int | None]], notes: Sequence[object] = ()
) -> r.Relation:
    """Sets each (name, value, position): the column at that position is replaced, or with None one is added.

    `notes` are for `analysis.shapes`, one for each column.
    """
    width = len(relation.schema)
    relation, values = _hoisted(relation, [value for _, value, _ in columns])
    helpers = [field.id for field in relation.schema.fields[width:]]
    replaced, added, assignments = {}, [], []
    for (name, _, position), value in zip(columns, values, strict=True):
        field = Field.of(name, require_scalar(value, "withColumn"))
        assignments.append((field, value))
        if position is None:
            added.append(field)
        else:
            replaced[position] = field
    for (field, _), note in zip(assignments, notes, strict=False):
        field.id.note = note
    return drop(r.WithColumns(relation.schema.assigned(replaced, added), relation, tuple(assignments)), helpers)


def drop(relation: r.Relation, ids: Collection[ColumnId]) -> r.Relation:
    if not ids:
        return relation
    ids = set(ids)
    return r.Drop(Schema(field for field in relation.schema if field.id not in ids), relation)


def keep_only(relation: r.Relation, schema: Schema) -> r.Relation:
    """Drops the columns that were only brought in to compute a step."""
    if len(relation.schema) == len(schema):
        return relation
    return drop(relation, {field.id for field in relation.schema} - {field.id for field in schema})


def rename(relation: r.Relation, names: Sequence[str]) -> r.Relation:
    """The same columns under `names`, by position."""
    fields = [
        field if name == field.name else Field.of(name, field.ref)
        for field, name in zip(relation.schema, names, strict=True)
    ]
    return r.Relabel(Schema(fields), relation)


def alias(relation: r.Relation, qualifier: str) -> r.Relation:
    fields = (
        Field(
            old.name,
            old.type,
            old.nullable,
            old.states,
            ColumnId(),
            qualifier,
            (*old.former_ids, old.id),
            width=old.width,
        )
        for old in relation.schema
    )
    return r.Relabel(Schema(fields), relation)


def _successor(field: Field) -> Field:
    return attrs.evolve(field, id=ColumnId(), former_ids=(*field.former_ids, field.id))


def filter_rows(relation: r.Relation, predicate: Expr) -> r.Relation:
    numbered, (predicate,) = hoist_row_ids(relation, [predicate])
    if numbered is not relation:
        return keep_only(filter_rows(numbered, predicate), relation.schema)
    predicate = require_condition(predicate, "a filter")
    if subquery := first_subquery(predicate):
        return subquery.filtered(relation, predicate)
    return r.Filter(narrowed(relation.schema, predicate), relation, predicate)


def separate(left: r.Relation, right: r.Relation) -> tuple[r.Relation, r.Relation]:
    """Gives new ids to the columns that both sides of a self-join have, so that neither side is guessed."""
    shared = {field.id for field in left.schema} & {field.id for field in right.schema}
    if not shared:
        return left, right

    def relabel(side: r.Relation) -> r.Relation:
        return r.Relabel(Schema(_successor(field) if field.id in shared else field for field in side.schema), side)

    return relabel(left), relabel(right)


def join(left: r.Relation, right: r.Relation, kind: str, predicate: Expr | None) -> r.Relation:
    """Joins two sides that `separate` has been through."""
    if predicate is not None:
        predicate = require_condition(predicate, "a join")
        kind = "inner" if kind == "cross" else kind
        if subquery := first_subquery(predicate):
            return subquery.joined(left, right, kind, predicate)

    def side(schema: Schema, always_matched: bool, may_be_absent: bool) -> Iterable[Field]:
        if may_be_absent:
            return (field.with_nullable(True) for field in schema)
        return narrowed(schema, predicate) if always_matched else schema

    fields = list(side(left.schema, kind in ("inner", "semi"), kind in ("right", "full")))
    if kind not in ("semi", "anti"):
        fields += side(right.schema, kind == "inner", kind in ("left", "full"))
    return r.Join(Schema(fields), left, right, kind, predicate)


def align(left: r.Relation, right: r.Relation, meaning: Meaning | None = None) -> tuple[r.Relation, r.Relation, Schema]:
    """Both sides cast to common types by position, and the schema that holds the rows of either.

    A saved plan's steps have no `meaning`: they make no implicit casts, and their decimals meet as Spark's do.
    """
    lenient, keeps_fraction = (meaning.implicit_casts, meaning.keeps_fraction_digits) if meaning else (False, False)
    ansi = meaning is None or meaning.ansi
    if len(left.schema) != len(right.schema):
        raise EtlanticError(
            Code.WRONG_TYPE,
            f"One side has {len(left.schema)} columns and the other {len(right.schema)}.",
            advice=Advice(
                "Select the same columns from both, or use unionByName(other, allowMissingColumns=True).",
                "Select the same columns from both, and write NULL for one that a side lacks.",
            ),
        )
    fields = []
    pairs = list(zip(left.schema, right.schema, strict=True))
    if all(a.type == b.type and a.states == b.states for a, b in pairs):
        return left, right, Schema(a.with_nullable(a.nullable or b.nullable) for a, b in pairs)
    for a, b in pairs:
        other = named_like(b.type, a.type) if lenient else b.type
        if (merged := common_type(a.type, other, lenient=lenient, keeps_fraction=keeps_fraction, ansi=ansi)) is None:
            name = mention(a.name, left.schema.names)
            raise EtlanticError(
                Code.WRONG_TYPE, f"Column {name} is {a.type} on one side and {b.type} on the other. Cast one."
            )
        fields.append(attrs.evolve(a, type=merged, nullable=a.nullable or b.nullable, states=a.states | b.states))

    def converted(side: r.Relation) -> r.Relation:
        values = [cast(own.ref, field.type) for own, field in zip(side.schema, fields, strict=True)]
        values = values if ansi else list(map(without_ansi, values))
        if all(isinstance(value, FieldRef) for value in values):
            return side
        return project(
            side, [(Field.of(own.name, value), value) for own, value in zip(side.schema, values, strict=True)]
        )

    left, right = converted(left), converted(right)
    if not ansi:
        sides = zip(fields, left.schema, right.schema, strict=True)
        fields = [field.with_nullable(a.nullable or b.nullable) for field, a, b in sides]
    return left, right, Schema(fields)


def union(left: r.Relation, right: r.Relation, *, meaning: Meaning | None = None) -> r.Relation:
    left, right, schema = align(left, right, meaning)
    return r.Union(schema, left, right)


def group(relation: r.Relation, keys: Sequence[r.Assignment], measures: Sequence[tuple[str, Call]]) -> r.Aggregate:
    """One row per group: the keys, then one named column per aggregate call."""
    relation, values = hoist_row_ids(relation, [value for _, value in (*keys, *measures)])
    keys = [(field, value) for (field, _), value in zip(keys, values, strict=False)]
    measures = [(name, value) for (name, _), value in zip(measures, values[len(keys) :], strict=True)]  # type: ignore[misc]
    for _, key in keys:
        require_orderable(require_scalar(key, "groupBy"), "a grouping key")
    columns = []
    for name, measure in measures:
        if not measure.own_traits & AGGREGATES:
            raise EtlanticError(Code.MISPLACED, f"`{measure.function}` is not an aggregate.")
        for arg in measure.args:
            require_scalar(arg, "another aggregate")
        # Without keys there is one group even when there are no rows.
        nullable = measure.nullable or (not keys and FUNCTIONS[measure.function].nulls is not Nulls.NEVER)
        columns.append((Field(name, measure.type, nullable, measure.states), measure))
    schema = _distinct_ids(field for field, _ in (*keys, *columns))
    relation, values = hoist_subqueries(relation, [value for _, value in (*keys, *columns)])
    relation, values[len(keys) :] = mark_first_rows(relation, values[: len(keys)], values[len(keys) :])
    joined = tuple(zip(schema, values, strict=True))
    return r.Aggregate(schema, relation, joined[: len(keys)], joined[len(keys) :])  # type: ignore[arg-type]


def aggregate(relation: r.Relation, keys: Sequence[r.Assignment], columns: Sequence[r.Assignment]) -> r.Relation:
    """Groups by `keys` and computes `columns`, which are any expressions over aggregates and keys."""
    values = [value for _, value in columns]
    calls = aggregates_in(*values)
    if calls == values:
        measures = [(field.name, call) for (field, _), call in zip(columns, calls, strict=True)]
        return with_notes(group(relation, keys, measures), columns)
    grouped, values = grouped_values(relation, keys, values)
    computed = [(Field.of(field.name, value), value) for (field, _), value in zip(columns, values, strict=True)]
    return with_notes(project(grouped, [*((field, field.ref) for field, _ in grouped.keys), *computed]), columns)


def aggregates_in(*values: Expr) -> list[Call]:
    return [node for node in subexpressions(*values) if isinstance(node, Call) and node.own_traits & AGGREGATES]


def grouped_values(
    relation: r.Relation, keys: Sequence[r.Assignment], values: Sequence[Expr]
) -> tuple[r.Aggregate, list[Expr]]:
    """The step that computes `keys` and the aggregates in `values`, and `values` in terms of its columns."""
    calls = aggregates_in(*values)
    if not (keys or calls):
        # Constants alone still make one row, and an engine only gives it for an aggregate.
        calls = [call_function("dtcs:count_all")]
    grouped = group(relation, keys, [("_aggregate", call) for call in calls])
    # A constant stays one, even if it is also a key: a function may need it as a literal.
    inputs = (*(key for _, key in keys), *calls)
    computed = {value: field.ref for field, value in zip(grouped.schema, inputs, strict=True) if value.traits}
    outputs = []
    available = {field.id for field in grouped.schema}
    for value in values:
        value = renullable(substitute(value, computed))
        stray = columns_read(value) - available
        if stray and (loose := [known.name for known in relation.schema if known.id in stray]):
            raise EtlanticError(
                Code.MISPLACED,
                f"Column {mention(loose[0], relation.schema.names)} is neither grouped nor aggregated.",
                advice=Advice(
                    "Group by it, or wrap it in an aggregate such as F.max.",
                    "Add it to GROUP BY, or wrap it in an aggregate such as max.",
                ),
            )
        outputs.append(value)
    return grouped, outputs


def distinct(relation: r.Relation) -> r.Relation:
    if not relation.schema.fields:
        return limit(relation, 1)
    for field in relation.schema:
        require_orderable(field.ref, "made distinct")
    return r.Distinct(relation.schema, relation)


def deduplicate(relation: r.Relation, keys: Sequence[FieldRef]) -> r.Relation:
    for key in keys:
        require_orderable(key, "a deduplication key")
    return r.Deduplicate(relation.schema, relation, tuple(dict.fromkeys(keys)))


def sort(relation: r.Relation, keys: Sequence[r.SortKey]) -> r.Relation:
    if not keys:
        raise EtlanticError(Code.BAD_ARGUMENT, "A sort needs at least one column.")
    source, values = _hoisted(relation, [key.value for key in keys])
    checked = tuple(
        r.SortKey(require_orderable(require_scalar(value, "a sort"), "a sort key"), key.descending, key.nulls_first)
        for key, value in zip(keys, values, strict=True)
    )
    return keep_only(r.Sort(source.schema, source, checked), relation.schema)


def limit(relation: r.Relation, count: int | None, offset: int = 0) -> r.Relation:
    for number in (0 if count is None else count, offset):
        if type(number) is not int or not 0 <= number <= Int64.max // 2:
            raise EtlanticError(Code.BAD_ARGUMENT, "A limit or offset must be a Python int of 0 or more.")
    return r.Limit(relation.schema, relation, count, offset)
