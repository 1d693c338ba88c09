"""An ETLantic backend for SQLite, written against the public interface alone.

It claims only what SQLite does exactly: booleans, integers and text. SQLite stores NaN as null and has no decimal
or date type, so a plan that has one of those is refused.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, ClassVar

import attrs
import pyarrow as pa

from etlantic import types
from etlantic.backend import (
    RELATIONAL_ACTIONS,
    STANDARD_LOGIC,
    Compiler,
    Executable,
    Lowering,
    Op,
    Program,
    Query,
    QueryBuilder,
    Schema,
    SqlEmitter,
    Table,
    checks,
    fill,
    parameter_value,
    shared,
)

ARROW_TYPES = {
    types.Null: pa.null(),
    types.Boolean: pa.bool_(),
    types.Int8: pa.int8(),
    types.Int16: pa.int16(),
    types.Int32: pa.int32(),
    types.Int64: pa.int64(),
    types.String: pa.string(),
}


def fitted(op: Op[str], value: str) -> str:
    """`value`, or null if the result's type cannot hold it. Past 64 bits, SQLite turns an integer into a float."""
    number, largest = op.bind(value), 2 ** (op.type.bits - 1) - 1
    return f"CASE WHEN typeof({number}) = 'integer' AND {number} BETWEEN -{largest} - 1 AND {largest} THEN {number} END"


def arithmetic(template: str) -> Lowering:
    return lambda op: fitted(op, fill(op, template))


LOWERINGS: dict[str, Lowering] = {
    **STANDARD_LOGIC,
    # SQLite has no function that raises, but it quotes a bad JSON path in its error.
    **checks("json_extract('null', {marker})"),
    "dtcs:null_safe_eq": "({0} IS {1})",
    "dtcs:add": arithmetic("({0} + {1})"),
    "dtcs:subtract": arithmetic("({0} - {1})"),
    "dtcs:multiply": arithmetic("({0} * {1})"),
    "dtcs:negate": arithmetic("(0 - {0})"),
    "dtcs:count_all": "count(*)",
    "dtcs:count": "count({0})",
    "etlantic:min": "min({0})",
    "etlantic:max": "max({0})",
    **shared("dtcs", "cast try_cast"),
    "internal:convert_number": arithmetic("{0}"),
}


class SQLiteEmitter(SqlEmitter):
    # SQLite's parser has a stack of 100 entries.
    max_depth = 4

    def type_name(self, of: types.DataType) -> str:
        return "TEXT" if of is types.String else "INTEGER"

    def placeholder(self, number: int) -> str:
        return f"?{number}"


class SQLiteQueries(QueryBuilder):
    max_weight = 0

    def named(self, query: Query) -> Query:
        # An offset stops SQLite from pasting a part into its reader, which would repeat each temporary column.
        return super().named(query if query.limit else attrs.evolve(query, limit="LIMIT -1 OFFSET 0"))

    def limit(self, count: int | None, offset: int) -> str:
        return super().limit(-1 if count is None else count, offset)

    def join(self, kind: str, left: str, right: str, condition: str) -> str:
        if kind in ("semi", "anti"):
            exists = f"{'NOT ' if kind == 'anti' else ''}EXISTS (SELECT 1 FROM {right} WHERE {condition})"
            return f"SELECT * FROM {left} WHERE {exists}"
        return super().join(kind, left, right, condition)


@attrs.frozen
class Rows:
    """A lazy table."""

    width: int
    fetch: Callable[[], list[tuple[Any, ...]]]


def run(sql: str, values: Sequence[Any], tables: Mapping[str, Rows]) -> list[tuple[Any, ...]]:
    with closing(sqlite3.connect(":memory:")) as database:
        for name, table in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(f'f{at}' for at in range(table.width))})")
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * table.width)})", table.fetch())
        return database.execute(sql, values).fetchall()


class SQLiteExecutable(Executable[None]):
    def __init__(self, queries: SQLiteQueries) -> None:
        self.tables = queries.tables
        self.widths = {name: len(output.schema) for name, output in queries.emitter.program.outputs.items()}
        self.statements = {name: queries.emitter.number_parameters(queries.statement(name)) for name in queries.outputs}

    def explain(self) -> str:
        return "\n\n".join(f"{sql};" for sql, _ in self.statements.values())

    def build(self, inputs: Mapping[str, Any], values: Mapping[str, Any], connection: None) -> dict[str, Any]:
        tables = {name: inputs[port] for port, name in self.tables.items()}

        def lazy(sql: str, slots: Sequence[Any], width: int) -> Rows:
            return Rows(width, lambda: run(sql, [parameter_value(slot, values) for slot in slots], tables))

        return {name: lazy(sql, slots, self.widths[name]) for name, (sql, slots) in self.statements.items()}


class SQLiteCompiler(Compiler[None]):
    """A handle is `Rows`."""

    name = "sqlite"
    interface = 1
    lowerings = LOWERINGS
    actions = RELATIONAL_ACTIONS
    restrictions: ClassVar[Mapping[str, str]] = dict.fromkeys(["dtcs:cast", "dtcs:try_cast"], "only between integers")

    def engine_version(self) -> str:
        return sqlite3.sqlite_version

    def supports_type(self, found: types.DataType) -> bool:
        return found in ARROW_TYPES

    def translate(self, program: Program) -> SQLiteExecutable:
        return SQLiteExecutable(SQLiteQueries(SQLiteEmitter(self, program)))

    def connect(self, connection: Any, natives: Sequence[Any]) -> None:
        return None

    def from_arrow(self, data: pa.Table, schema: Schema, connection: None) -> Rows:
        return Rows(data.num_columns, lambda: list(zip(*(column.to_pylist() for column in data.columns), strict=True)))

    def to_arrow(self, table: Table, connection: None) -> pa.Table:
        rows, columns = table.handle.fetch(), []
        for position, field in enumerate(table.schema):
            # SQLite has no booleans, only 0 and 1.
            column = pa.array([row[position] for row in rows], pa.int8() if field.type is types.Boolean else None)
            columns.append(column.cast(ARROW_TYPES[field.type]))
        return pa.table(columns, table.schema.names)
