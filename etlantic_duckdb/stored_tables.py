"""One transaction on a DuckDB database."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from etlantic import types as t
from etlantic.backend import Code, EtlanticError, Field, Schema, conversions, tables
from etlantic_duckdb import runtime, types
from etlantic_duckdb.runtime import Connection
from etlantic_duckdb.store_memory import MemoryLimit
from etlantic_duckdb.structs import durations_as_microseconds, with_user_names

quote = tables.quote
_PIECE_ROWS = 1 << 16
# Starting an insert costs as much as a megabyte of its rows.
_STATEMENT_BYTES = 8 << 20
# An insert of over 122,880 rows leaves row groups part full, and the commit joins them all in memory.
_STATEMENT_ROWS = 50_000
# The last column says whether any amount of memory may be needed: for a view's query, or an index, which cannot spill.
_NAMES = """
    SELECT schema_name, table_name, estimated_size, index_count > 0 FROM duckdb_tables()
    WHERE database_name = $1 AND lower(table_name) = lower($2)
    UNION ALL SELECT schema_name, view_name, 0, true FROM duckdb_views()
    WHERE database_name = $1 AND lower(view_name) = lower($2)"""
# What would tell a delete and an insert from an update.
_REACTIONS = """
    SELECT 1 FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'
    UNION ALL SELECT 1 FROM duckdb_triggers()"""
# No user's schema has this name.
_TEMPORARY = "\0"
# They are read as a wider type, whose values they would round.
_ROUNDING = ("timestamp_s", "timestamp_ms")


class DuckDBTables(tables.SqlTables):
    def __init__(self, connection: Connection, shown: str, memory: MemoryLimit) -> None:
        self._connection, self._shown, self._memory = connection, shown, memory
        self._theirs: dict[tables.TableName, dict[str, Any]] = {}
        self.execute("SET enable_progress_bar = false; BEGIN")
        ((self._database, self._schema),) = self.execute("SELECT current_database(), current_schema()")

    @contextmanager
    def _coded(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as failure:
            if Code.LOSSY_INPUT in str(failure):
                raise EtlanticError(Code.LOSSY_INPUT, f"{self._shown}: {Code.LOSSY_INPUT.cause}.") from None
            is_about_values = isinstance(failure, duckdb.DataError | duckdb.IntegrityError) or '"' in str(failure)
            is_safe = isinstance(failure, duckdb.IOException | duckdb.CatalogException) or not is_about_values
            reason = str(failure).partition("\n")[0] if is_safe else str(failure).partition(":")[0]
            tables.failed(self._shown, reason.rstrip(".!"), failure)

    def execute(self, text: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self._coded():
            return self._connection.execute(text, list(values) or None).fetchall()

    def update(self, text: str, values: Sequence[Any] = ()) -> None:
        # DuckDB cannot spill the text that an update writes.
        self._memory.fit_anything()
        super().update(text, values)

    def commit(self) -> None:
        self.execute("COMMIT")

    def reference(self, table: tables.TableName) -> str:
        # Without the database, a schema of the file's name would be ambiguous.
        return f"temp.main.{table.table}" if table.schema == _TEMPORARY else f"{self._home(table)}.{quote(table.table)}"

    def _home(self, table: tables.TableName) -> str:
        return f"{quote(self._database)}.{quote(table.schema or self._schema)}"

    def temporary(self, name: str) -> tables.TableName:
        return tables.TableName(_TEMPORARY, name)

    def identity(self, table: tables.TableName) -> str:
        # DuckDB folds the case of ASCII letters only.
        return f"{table.schema or self._schema}.{table.table}".encode().lower().decode().removeprefix("main.")

    def create_schema(self, table: tables.TableName) -> None:
        self.execute(f"CREATE SCHEMA IF NOT EXISTS {self._home(table)}")

    def type_name(self, of: t.DataType) -> str:
        return types.type_under_own_names(of)

    def describe(self, table: tables.TableName) -> tables.Description | None:
        # A query alone would take an unknown name such as `a.csv` for a file.
        known = self.execute(_NAMES, [self._database, table.table])
        sizes = {self.identity(tables.TableName(schema, name)): size for schema, name, *size in known}
        if table.schema != _TEMPORARY and self.identity(table) not in sizes:
            return None
        rows, is_unbounded = sizes.get(self.identity(table), (0, False))
        with self._coded():
            relation = self._connection.sql(f"FROM {self.reference(table)}")
            if is_unbounded:
                self._memory.fit_anything()
            elif table not in self._theirs:
                self._memory.fit_rows(rows)
                if table.schema != tables.LEDGER:
                    self._memory.fit_table(self.reference(table))
        self._theirs[table] = dict(zip(relation.columns, relation.types, strict=True))
        fields, unreadable = [], {}
        for name, theirs in self._theirs[table].items():
            try:
                fields.append(Field(name, types.read_column("c", theirs)[0]))
            except conversions.Misfit as misfit:
                unreadable[name] = str(misfit)
        return tables.Description(Schema(fields), unreadable)

    def read(self, table: tables.TableName, selection: tables.Selection) -> Iterator[pa.Table]:
        self.describe(table)
        columns = [_selected(field, self._theirs[table][field.name]) for field in selection.columns]
        where, values = self.where(selection)
        text = f"SELECT {', '.join(columns) or 'true'} FROM {self.reference(table)}{where}"
        with self._coded(), self._connection.sql(text, params=values).to_arrow_reader(_PIECE_ROWS) as reader:
            yield from map(pa.table, reader)

    def load(self, load: tables.Load, pieces: Iterable[pa.Table]) -> tables.Counts:
        for name, theirs in self._theirs.get(load.table, {}).items():
            if theirs.id in _ROUNDING and name in load.columns.names:
                message = f"Table {str(load.table)!r} would round {name!r}. Alter the column to TIMESTAMP."
                raise EtlanticError(Code.BAD_TABLE, message)
        return super().load(load, pieces)

    def updates_in_place(self, load: tables.Load) -> bool:
        """An update makes DuckDB write each row group that it touches anew, which a delete and an insert do not."""
        is_whole_row = self._theirs.get(load.table, {}).keys() == {*load.columns.names}
        # -0.0 matches the key 0.0, and must not replace it.
        has_float_key = any(load.columns[name].type.kind == "float" for name in load.key)
        return not is_whole_row or has_float_key or bool(self.execute(_REACTIONS))

    def insert(self, table: tables.TableName, columns: Schema, pieces: Iterable[pa.Table]) -> int:
        text = f"INSERT INTO {self.reference(table)} ({', '.join(map(quote, columns.names))}) FROM etlantic_piece"
        rows = 0
        for piece in tables.joined(pieces, _STATEMENT_BYTES, _STATEMENT_ROWS):
            # A registered table would be kept until the transaction ends.
            named = piece.rename_columns([f"f{at}" for at in range(len(columns))])
            with self._coded():
                self._memory.fit_piece(piece)
                runtime.unwatched_statement(self._connection, text, {"etlantic_piece": named})
            rows += len(piece)
        return rows


def _selected(field: Field, theirs: Any) -> str:
    """Arrow casts microseconds to a duration, but not DuckDB's own interval."""
    _, value = types.read_column(quote(field.name), theirs)
    return with_user_names(durations_as_microseconds(value, field.type), field.type)
