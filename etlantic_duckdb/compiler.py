"""The plugin class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import Any

import attrs
import duckdb
import pyarrow as pa

from etlantic.backend import (
    RELATIONAL_ACTIONS,
    Code,
    Compiler,
    EtlanticError,
    Executable,
    Field,
    Program,
    Schema,
    Table,
    column_name,
    conversions,
    ir,
    parameter_value,
    regex,
    sql,
    tables,
)
from etlantic_duckdb import runtime, types
from etlantic_duckdb.files import DuckDBFiles
from etlantic_duckdb.formulas import NARROW_DIGITS
from etlantic_duckdb.functions.statistics import rereads_frame
from etlantic_duckdb.functions.table import LOWERINGS
from etlantic_duckdb.ordering import with_spark_order
from etlantic_duckdb.relations import DuckDBEmitter, DuckDBQueries
from etlantic_duckdb.runtime import Bound, Connection, FileScan, Relation
from etlantic_duckdb.structs import (
    durations_as_microseconds,
    has_durations,
    strings_in,
    with_each_string,
    with_user_names,
)

# Inside a lambda, COLLATE has no effect.
_UNCOLLATED = "decode(encode({0}))"
# Parquet statistics leave NaN out. DuckDB uses them neither to skip rows nor to fold a test behind a lambda.
_UNPRUNED = "invoke(lambda etl_float: etl_float, {0})"


class DuckDBExecutable(Executable[Connection]):
    def __init__(self, queries: DuckDBQueries) -> None:
        self._tables = queries.tables
        self._statements = {name: queries.emitter.statement(queries.statement(name)) for name in queries.outputs}

    def explain(self) -> str:
        return "\n\n".join(f"-- {name!r}\n{statement.render()};" for name, statement in self._statements.items())

    def build(self, inputs: Mapping[str, Any], values: Mapping[str, Any], connection: Connection) -> dict[str, Any]:
        given = {name: inputs[port] for port, name in self._tables.items()}

        def run(statement: sql.Statement) -> Relation | runtime.Unbound:
            bound = Bound(types.bindable(parameter_value(slot, values), slot.type) for slot in statement.parameters)
            read = {name: given[name] for name in statement.tables if name in given}
            scans = {name: read.pop(name).call(bound) for name in list(read) if isinstance(read[name], FileScan)}
            text = statement.render(lambda name: scans.get(name) or sql.aliased(name))
            return runtime.deferred_query(connection, text, read, bound)

        return {name: run(statement) for name, statement in self._statements.items()}


class DuckDBCompiler(Compiler[Connection]):
    """A handle is a relation, an `Unbound` query, a `FileScan` or an Arrow table."""

    name = "duckdb"
    interface = 1
    fast_decimal_digits = NARROW_DIGITS
    files = DuckDBFiles()
    lowerings = with_spark_order(LOWERINGS)
    actions = RELATIONAL_ACTIONS | {"dtcs:explode", "dtcs:window"}
    restrictions = MappingProxyType(regex.BACKTRACKING_RESTRICTIONS)
    # try() cannot hold an aggregate, so a decimal sum past 38 digits raises DuckDB's own error.
    failures = MappingProxyType({"Overflow in (SUM of DECIMAL|HUGEINT addition)": Code.OVERFLOW})

    def rereads_frame(self, measure: ir.Call, spec: ir.WindowSpec) -> bool:
        return rereads_frame(measure, spec)

    def engine_version(self) -> str:
        return duckdb.__version__

    def translate(self, program: Program) -> DuckDBExecutable:
        return DuckDBExecutable(DuckDBQueries(DuckDBEmitter(self, program)))

    def owns(self, data: object) -> bool:
        return isinstance(data, Relation | Connection)

    def connect(self, connection: Any, natives: Sequence[Any]) -> Connection:
        if connection is None:
            connection = runtime.connection_of(natives[0]) if natives else runtime.own_connection()
        if not isinstance(connection, Connection):
            raise EtlanticError(Code.BAD_ARGUMENT, "For the duckdb engine, connection= is a DuckDB connection.")
        with runtime.turn_on(connection):
            return connection

    def connection_to(self, place: Mapping[str, str]) -> AbstractContextManager[Any]:
        if place.keys() != {"database"}:
            return super().connection_to({name: value for name, value in place.items() if name != "database"})
        try:
            return runtime.open_database(place["database"], read_only=True)
        except duckdb.Error:
            message = "--database names no DuckDB database that can be opened. Check the path, and close its writer."
        raise EtlanticError(Code.BAD_FILE, message)

    def from_arrow(self, data: pa.Table, schema: Schema, connection: Connection) -> Any:
        return data

    def adopt(self, native: Relation | FileScan, connection: Connection) -> Table:
        typed = native.sample if isinstance(native, FileScan) else native
        if not isinstance(typed, Relation):
            raise EtlanticError(Code.BAD_INPUT, "A DuckDB connection is not an input. Pass con.table(name).")
        fields: list[Field] = []
        columns, unreadable = [], {}
        is_users = not (runtime.is_own(connection) or isinstance(native, FileScan))
        for position, (name, theirs) in enumerate(zip(typed.columns, typed.types, strict=True)):
            try:
                found, value = types.read_column(f"u{position}", theirs)
            except conversions.Misfit as misfit:
                unreadable[name] = str(misfit)
                continue
            if is_users and any(part.kind == "float" for part in found.parts()):
                value = _UNPRUNED.format(value)
            columns.append(f"{value} AS {column_name(len(fields))}")
            fields.append(Field(name, found))
        names = [column_name(at) for at in range(len(typed.columns))]
        if isinstance(native, FileScan) and columns == [f"u{at} AS {name}" for at, name in enumerate(names)]:
            renamed = attrs.evolve(native, call=lambda bound: f"{native.call(bound)} AS t({', '.join(names)})")
            return Table(renamed, Schema(fields))
        aliases = ", ".join(f"u{position}" for position in range(len(names)))
        text = f"SELECT {', '.join(columns) or 'true AS f0'} FROM etlantic_native AS t({aliases})"
        table = Table(runtime.query(connection, text, {"etlantic_native": native}), Schema(fields), unreadable)
        if not is_users or not self._has_collation(table, connection):
            return table
        plain = [
            f"{with_each_string(_column(at), field.type, _UNCOLLATED)} AS {column_name(at)}"
            for at, field in enumerate(fields)
        ]
        return attrs.evolve(table, handle=self._select(table, plain, connection))

    def _has_collation(self, table: Table, connection: Connection) -> bool:
        """A type does not show its collation, but DuckDB refuses to compare text under two different ones."""
        texts = [text for at, field in enumerate(table.schema) for text in strings_in(_column(at), field.type)]
        probes = [f'{text} = ({text} COLLATE "binary")' for text in texts]
        try:
            return bool(probes) and not self._select(table, [f"[{', '.join(probes)}]"], connection).types
        except duckdb.BinderException:
            return True

    def to_arrow(self, table: Table, connection: Connection) -> pa.Table:
        handle = table.handle.relation if isinstance(table.handle, FileScan) else table.handle
        if isinstance(handle, pa.Table):
            return handle
        durations = {at: field.type for at, field in enumerate(table.schema) if has_durations(field.type)}
        if durations:
            # Arrow cannot cast DuckDB's month-day-nanosecond interval to a duration.
            columns = [durations_as_microseconds(_column(at), field.type) for at, field in enumerate(table.schema)]
            handle = self._select(table, columns, connection)
        return conversions.recast(runtime.fetch(connection, handle), durations)

    def export(self, table: Table, connection: Connection) -> Relation:
        if not table.schema.fields:
            raise EtlanticError(Code.UNSUPPORTED, "A DuckDB relation needs a column. Select one, or use toArrow().")
        if not all(name and "\0" not in name for name in table.schema.names):
            raise EtlanticError(
                Code.UNSUPPORTED, "DuckDB cannot give a column an empty name, or one with NUL. Rename it."
            )
        columns = [
            f"{with_user_names(_column(at), field.type)} AS {tables.quote(field.name)}"
            for at, field in enumerate(table.schema)
        ]
        return self._select(table, columns, connection)

    def _select(self, table: Table, columns: Sequence[str], connection: Connection) -> Relation:
        text = f"SELECT {', '.join(columns)} FROM etlantic_result AS t"
        return runtime.query(connection, text, {"etlantic_result": table.handle})


def _column(position: int) -> str:
    return f"t.{column_name(position)}"
