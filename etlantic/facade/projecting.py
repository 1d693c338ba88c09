"""The steps that choose, compute, rename and drop columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from etlantic.analysis import relations, reshape
from etlantic.analysis import syntax as s
from etlantic.analysis.dialect import SPARK_MEANING, Dialect, Meaning
from etlantic.analysis.scope import Scope
from etlantic.analysis.visible_columns import ambiguous
from etlantic.builders import access
from etlantic.builders.calls import as_column
from etlantic.catalog.registry import cast
from etlantic.errors import Code, EtlanticError, within
from etlantic.facade.generating import after_groups, generator_in
from etlantic.garbage import collected_later
from etlantic.ir.expressions import AGGREGATES, Expr, columns_read
from etlantic.ir.relations import Relation
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.promotion import common_type


def plain_field(scope: Scope, column: object) -> Field:
    """The column that a plain reference names."""
    node = as_column(t.quote_name(column) if isinstance(column, str) and scope.find(column) else column)
    if isinstance(node, s.Name | s.Bound):
        field, path = scope.resolve(node)
        if not path:
            return field
    raise EtlanticError(Code.BAD_ARGUMENT, "Expected a column's name here, not an expression. Use withColumn first.")


def column_at(relation: Relation, position: int) -> s.Syntax:
    if not -len(relation.schema) <= position < len(relation.schema):
        raise _PositionError(
            Code.UNKNOWN_COLUMN, f"There is no column {position}: the frame has {len(relation.schema)}."
        )
    field = relation.schema[position]
    return s.Bound(field.id, field.name, relation)


class _PositionError(EtlanticError, IndexError):
    """As in PySpark, it ends a loop over a frame's columns."""


def column_named(relation: Relation, dialect: Dialect, name: str) -> s.Syntax:
    scope, node = Scope(relation, dialect), as_column(name)
    if (columns := scope.spread([node])) != [node]:
        return s.Spread(tuple(columns))
    assert isinstance(node, s.Name)
    field, path = scope.resolve(node)
    # Where case does not count, a column comes out as it was asked for.
    column: s.Syntax = s.Bound(field.id, name if name.lower() == field.name.lower() else field.name, relation)
    for part in path:
        column = access.field(column, part)
    return s.Alias(column, (path[-1],)) if path else column


def columns_matching(relation: Relation, dialect: Dialect, text: str) -> s.Syntax:
    if not (quoted := re.fullmatch(r"(?:(.+)\.)?`(.+)`", text, re.S) if isinstance(text, str) else None):
        return column_named(relation, dialect, text)
    try:
        # Python would read a class inside a class in another way than Java does.
        if re.search(r"\[[^\]]*(\[|&&)", quoted[2]):
            raise re.error("nested class")
        pattern = re.compile(quoted[2], re.ASCII | (0 if dialect.case_sensitive else re.IGNORECASE))
    except re.error:
        raise EtlanticError(Code.BAD_PATTERN, "Cannot read this pattern. Select from `frame.columns`.") from None
    fields = (
        field for field in relation.schema if not quoted[1] or dialect.same_name(field.qualifier or "", quoted[1])
    )
    return s.Spread(tuple(s.Bound(field.id, field.name) for field in fields if pattern.fullmatch(field.name)))


def select(relation: Relation, dialect: Dialect, nodes: Sequence[s.Syntax]) -> Relation:
    scope = Scope(relation, dialect)
    if len(nodes) == 1 and (made := generator_in(nodes[0])) and scope.bind(made.child).traits & AGGREGATES:
        return after_groups(nodes, dialect, partial(select, relation, dialect))
    with collected_later():
        columns = scope.bind_columns(nodes)
        return relations.project(scope.relation, columns)


def assign(relation: Relation, dialect: Dialect, columns: Mapping[str, object]) -> Relation:
    scope, schema = Scope(relation, dialect), relation.schema
    scope.may_change_rows = True
    assignments: list[tuple[str, Expr, int | None]] = []
    notes: list[object] = []
    for name, node in columns.items():
        if not isinstance(name, str) or not isinstance(node, s.Syntax):
            raise EtlanticError(
                Code.BAD_ARGUMENT, "A new column needs a name and a Column. Use F.col('name') or F.lit(value)."
            )
        with within(name[:80]):
            generated = scope.generate(s.Alias(node, (name,)))
            value = generated[0][1] if generated else scope.bind(node)
        scope.remember_alias(name, value)
        same = [at for at in schema.positions(name) if dialect.same_name(name, schema[at].name)]
        assignments += [(name, value, position) for position in same] or [(name, value, None)]
        notes += [generated[0][0].id.note if generated else scope.note(node, value)] * (len(same) or 1)
    reached = [field.id for field in scope.relation.schema.fields[len(schema) :]]
    return relations.drop(relations.with_columns(scope.relation, assignments, notes), reached)


def rename(relation: Relation, dialect: Dialect, renames: Mapping[str, str]) -> Relation:
    if not isinstance(renames, Mapping) or not all(isinstance(name, str) for pair in renames.items() for name in pair):
        raise EtlanticError(Code.BAD_ARGUMENT, "Columns are renamed with strings, from the old name to the new.")
    names, key = relation.schema.names, str if dialect.case_sensitive else str.lower
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[key(name)].append(position)
    for old, new in renames.items():
        if not (moved := positions.pop(key(old), [])) and not dialect.ignores_unknown_columns:
            raise Scope(relation, dialect).unknown(old)
        positions[key(new)] += moved
        for position in moved:
            names[position] = new
    return relations.rename(relation, names)


def drop(relation: Relation, dialect: Dialect, columns: Sequence[object]) -> Relation:
    scope = Scope(relation, dialect)
    dropped: list[Field] = []
    for column in columns:
        node = as_column(column)
        if not isinstance(node, s.Name | s.Bound):
            found = []
        elif isinstance(column, str):
            found = scope.find(column) or ([] if dialect.ignores_unknown_columns else scope.candidates(node))
        # Spark does not ask which side of a self-join is meant here: it drops the left one.
        elif len(found := scope.prefer_left(_frameless(node), scope.candidates(node))) > 1:
            raise ambiguous(found[0].name)
        if not found and not dialect.ignores_unknown_columns:
            # Raises, unless it is the other side's key, which a join on names has already left out.
            plain_field(Scope(relation, dialect), column)
        dropped += found
    return relations.drop(relation, [field.id for field in dropped])


def _frameless(node: s.Syntax) -> s.Syntax:
    return s.Bound(node.id, node.name) if isinstance(node, s.Bound) else node


def unpivot(
    relation: Relation, dialect: Dialect, ids: Sequence[s.Syntax], values: Sequence[s.Syntax] | None, *names: str
) -> Relation:
    scope = Scope(relation, dialect)
    kept = scope.bind_columns(ids)
    used = columns_read(*(value for _, value in kept))
    rest = [(field, field.ref) for field in relation.schema if field.id not in used]
    melted = rest if values is None else scope.bind_columns(values)
    if dialect.meaning != SPARK_MEANING:
        # The DTCS action would find the common type of Spark's ANSI mode.
        sparks, ours = (_common([value.type for _, value in melted], each) for each in (SPARK_MEANING, dialect.meaning))
        if ours is not None and ours != sparks:
            melted = [(Field.of(field.name, wide := cast(value, ours)), wide) for field, value in melted]
    both = relations.project(scope.relation, [*kept, *melted])
    return reshape.unpivot(both, both.schema.fields[len(kept) :], *names)


def _common(kinds: Sequence[t.DataType], meaning: Meaning) -> t.DataType | None:
    merged: t.DataType | None = t.Null
    for kind in kinds:
        merged = merged and common_type(merged, kind, keeps_fraction=meaning.keeps_fraction_digits, ansi=meaning.ansi)
    return merged
