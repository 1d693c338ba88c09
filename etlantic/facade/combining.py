"""The steps that make one relation of two."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from etlantic.analysis import joins, relations
from etlantic.analysis import syntax as s
from etlantic.analysis.checks import mention
from etlantic.analysis.dialect import Dialect
from etlantic.analysis.field_order import in_shape, same_field_names, shared_shape
from etlantic.analysis.scope import Scope
from etlantic.analysis.sets import set_operation
from etlantic.analysis.visible_columns import ambiguous
from etlantic.builders.operators import binary
from etlantic.catalog.terms import null
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.ir.expressions import Expr, FieldRef
from etlantic.ir.relations import Assignment, Relation
from etlantic.ir.schema import Field


def join(left: Relation, right: Relation, dialect: Dialect, terms: Sequence[Any], how: str) -> Relation:
    kind = joins.join_kind(how)
    if terms and all(isinstance(term, str) for term in terms):
        return joins.join_on_names(left, right, kind, terms, dialect)
    if not all(isinstance(term, s.Syntax) for term in terms):
        raise EtlanticError(Code.BAD_ARGUMENT, "Join on names, or on conditions; not on a mix of both.")
    if not terms and kind != "cross" and not dialect.implicit_cross_joins:
        raise EtlanticError(Code.BAD_ARGUMENT, "A join needs `on`. To pair every row with every row, use crossJoin.")
    condition = reduce(lambda a, b: binary("&", a, b), terms) if terms else None
    return joins.join_on_condition(left, right, kind, condition, dialect)


def lateral(
    left: Relation, dialect: Dialect, query: Callable[[], Relation], condition: s.Syntax | None, how: str
) -> Relation:
    from etlantic.analysis.subqueries.lateral import lateral_join

    return lateral_join(left, query, joins.join_kind(how), condition, dialect)


def nearest(
    left: Relation, right: Relation, dialect: Dialect, ranking: s.Syntax, count: int, mode: str, by: str, how: str
) -> Relation:
    from etlantic.analysis.subqueries.nearest import nearest_join

    if str(mode).lower() not in ("approx", "exact"):
        raise EtlanticError(Code.BAD_ARGUMENT, "The `mode` of a nearest join is 'exact' or 'approx'.")
    return nearest_join(left, right, dialect, ranking, count, str(by).lower(), joins.join_kind(how))


def zipped(left: Relation, right: Relation, dialect: Dialect) -> Relation:
    from etlantic.analysis.side_by_side import side_by_side

    return side_by_side(left, right)


def union(left: Relation, right: Relation, dialect: Dialect) -> Relation:
    return relations.union(left, right, meaning=dialect.meaning)


def compare(left: Relation, right: Relation, dialect: Dialect, action: str, keep_all: bool) -> Relation:
    return set_operation(action, left, right, keep_all=keep_all, meaning=dialect.meaning)


def union_by_name(left: Relation, right: Relation, dialect: Dialect, allow_missing: bool) -> Relation:
    names = left.schema.names
    is_plain = not any(field.type.is_nested or field.is_hidden for field in (*left.schema, *right.schema))
    if is_plain and names == right.schema.names and len(set(map(str.lower, names))) == len(names):
        return union(left, right, dialect)
    sides = Scope(left, dialect), Scope(right, dialect)
    wanted = [*left.schema, *(field for field in right.schema if not sides[0].find(field.name))]
    left, right = (_with_fields(side, wanted, sides[1], allow_missing) for side in sides)
    for ours, theirs in zip(left.schema, right.schema, strict=True):
        if not same_field_names(ours.type, theirs.type):
            raise EtlanticError(
                Code.WRONG_TYPE,
                f"Column {mention(ours.name, left.schema.names)} is {ours.type} on one side and {theirs.type} on the "
                "other. To fill missing fields with nulls, pass allowMissingColumns=True.",
            )
    return union(left, right, dialect)


def _with_fields(side: Scope, wanted: Sequence[Field], right: Scope, allow_missing: bool) -> Relation:
    columns: list[Assignment] = []
    for field in wanted:
        if len(found := side.find(field.name)) > 1:
            raise ambiguous(field.name)
        if not found and not allow_missing:
            name = mention(field.name, [other.name for other in wanted])
            raise EtlanticError(
                Code.UNKNOWN_COLUMN,
                f"Only one side has column {name}. {suggest(field.name, side.relation.schema.names)} "
                "To fill it with nulls, pass allowMissingColumns=True.",
            )
        value: Expr = found[0].ref if found else null(field.type)
        if field.type.is_nested and (theirs := right.find(field.name)):
            shape = shared_shape(field.type, theirs[0].type, side.dialect, allow_missing)
            value = in_shape(value, shape, side.dialect, allow_missing)
        columns.append((found[0] if isinstance(value, FieldRef) else Field.of(field.name, value), value))
    unchanged = [field.id for field, _ in columns] == [field.id for field in side.relation.schema]
    return side.relation if unchanged else relations.project(side.relation, columns)
