"""What a store asks of an engine's tables, without taking their rows out of the engine."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from etlantic.analysis import relations
from etlantic.catalog.nested_terms import struct_of, unless_null
from etlantic.catalog.registry import OpenLambda, call, cast
from etlantic.catalog.terms import null
from etlantic.interface.program import EngineTable, column_name
from etlantic.io.session import Dataset, Session
from etlantic.ir.expressions import Expr, Literal
from etlantic.ir.schema import Field, Schema
from etlantic.runtime.frames import Datasets, count_rows, evaluate, merge, source_of
from etlantic.types import model as t
from etlantic.types.promotion import widens


def renamed(table: EngineTable, names: Sequence[str]) -> EngineTable:
    fields = (Field(name, field.type, field.nullable) for name, field in zip(names, table.schema, strict=True))
    return attrs.evolve(table, schema=Schema(fields))


def _nameless(table: EngineTable, session: Session) -> Dataset:
    """Under its own name, a column could be taken for the state of another."""
    return Dataset(session, renamed(table, [*map(column_name, range(len(table.schema)))]))


def arranged(table: EngineTable, schema: Schema, session: Session) -> EngineTable | None:
    """The columns of `schema` by name, widened, or null if `table` lacks them. None if that takes more than a cast."""
    if [(field.name, field.type) for field in table.schema] == [(field.name, field.type) for field in schema]:
        return table
    source = source_of(rows := _nameless(table, session))
    own, columns = dict(zip(table.schema.names, source.schema, strict=True)), []
    for at, field in enumerate(schema):
        value = own[field.name].ref if field.name in own else null(field.type)
        if value.type != field.type and (field.type.is_nested or not widens(value.type, field.type)):
            return None
        widened = cast(value, field.type)
        columns.append((Field.of(column_name(at), widened), widened))
    return renamed(evaluate(relations.project(source, columns), Datasets(rows)).table, schema.names)


def are_alike(one: EngineTable, other: EngineTable, session: Session) -> bool:
    """Whether two tables of one schema have each row as often. Null equals null, and NaN equals NaN."""
    datasets, sides = [_nameless(table, session) for table in (one, other)], []
    for dataset, sign in zip(datasets, (1, -1), strict=True):
        source = source_of(dataset)
        values = [*(_comparable(field.ref) for field in source.schema), Literal(sign, t.Int32)]
        sides.append(relations.project(source, [(Field.of(column_name(at), v), v) for at, v in enumerate(values)]))
    *columns, signs = (both := relations.union(*sides)).schema
    keys = [(Field.of(field.name, field.ref), field.ref) for field in columns]
    balances = relations.group(both, keys, [("balance", call("dtcs:sum", signs.ref))])
    uneven = relations.filter_rows(balances, call("dtcs:not_eq", balances.schema["balance"].ref, 0))
    return not count_rows(evaluate(uneven, merge(*map(Datasets, datasets))))


def _comparable(value: Expr) -> Expr:
    """Maps cannot be grouped, but their entries can."""
    of = value.type
    if not any(isinstance(part, t.Map) for part in of.parts()):
        return value
    if isinstance(of, t.Struct):
        return unless_null(
            [value], struct_of((name, _comparable(call("dtcs:field", value, name))) for name in of.names)
        )
    if isinstance(of, t.Map):
        return _comparable(call("dtcs:map_entries", value))
    return call("dtcs:transform", value, OpenLambda(1, lambda items: _comparable(items[0])))
