"""One transaction on a Postgres database."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from etlantic.backend import Code, EtlanticError, Field, Schema, conversions, tables
from etlantic.stores.postgres import types
from etlantic.stores.postgres.failures import coded
from etlantic.types import model as t

quote = tables.quote
_TEMPORARY = "pg_temp"
# Postgres has no one-byte integer, so a column's comment says that its values are such.
_TINY = "etlantic: tinyint"
_TABLE = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = $1 AND c.relname = $2"
_COLUMNS = f"""
    SELECT a.attname::text, CASE y.typtype WHEN 'e' THEN 'enum' ELSE format_type(a.atttypid, a.atttypmod) END,
        col_description(c.oid, a.attnum)
    FROM {_TABLE} LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        LEFT JOIN pg_type y ON y.oid = a.atttypid
    ORDER BY a.attnum"""
_INDEXES = f"""
    SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY(i.indkey))
    FROM {_TABLE} JOIN pg_index i ON i.indrelid = c.oid"""


class PostgresTables(tables.SqlTables):
    upserts_directly = True

    def __init__(self, connection: Any, shown: str, mode: str) -> None:
        self._connection, self._shown = connection, shown
        self._theirs: dict[tables.TableName, dict[str, str]] = {}
        self.execute(f"SET TRANSACTION {mode}")
        self.execute("SET LOCAL client_encoding = 'UTF8'")
        self.execute("SET LOCAL client_min_messages = error")
        ((schema,),) = self.execute("SELECT current_schema()::text")
        self._schema = schema or "public"

    def execute(self, text: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with coded(self._shown), self._connection.cursor() as cursor:
            cursor.execute(text, list(values) or None)
            return cursor.fetchall() if cursor.description else []

    def commit(self) -> None:
        with coded(self._shown):
            self._connection.commit()

    def _place(self, table: tables.TableName) -> tuple[str, str]:
        return table.schema or self._schema, table.table

    def reference(self, table: tables.TableName) -> str:
        return ".".join(map(quote, self._place(table)))

    def temporary(self, name: str) -> tables.TableName:
        return tables.TableName(_TEMPORARY, name)

    def identity(self, table: tables.TableName) -> str:
        return ".".join(self._place(table)).removeprefix("public.")

    def type_name(self, of: t.DataType) -> str:
        return types.type_name(of)

    def same_key(self, left: str, right: str, of: t.DataType) -> str:
        # Postgres cannot hash on IS NOT DISTINCT FROM.
        return f"ARRAY[CAST({left} AS {types.type_name(of)})] = ARRAY[CAST({right} AS {types.type_name(of)})]"

    def in_binary_order(self, value: str, of: t.DataType) -> str:
        return f'(CAST({value} AS text) COLLATE "C")' if of is t.String else value

    def filled(self, name: str) -> None:
        # A small sample tells the planner enough, in a tenth of the time.
        self.execute("SET LOCAL default_statistics_target = 10")
        self.execute(f"ANALYZE {self.reference(self.temporary(name))}")
        self.execute("SET LOCAL default_statistics_target TO DEFAULT")

    def lock(self, name: str, *, waits: bool = False) -> bool:
        """It lasts until the transaction ends, also if this process is killed."""
        number = int.from_bytes(hashlib.sha256(f"etlantic {name}".encode()).digest()[:8], signed=True)
        if waits:
            return bool(self.execute("SELECT true FROM pg_advisory_xact_lock($1)", [number]))
        return bool(self.execute("SELECT pg_try_advisory_xact_lock($1)", [number])[0][0])

    def describe(self, table: tables.TableName) -> tables.Description | None:
        if not (columns := self.execute(_COLUMNS, self._place(table))):
            return None
        self._theirs[table] = {name: theirs for name, theirs, _ in columns if name is not None}
        fields, unreadable = [], {}
        for name, theirs, comment in (column for column in columns if column[0] is not None):
            if (ours := types.type_of(theirs)) is None:
                unreadable[name] = f"its type, {theirs}, has no portable counterpart"
            else:
                is_tiny = comment == _TINY and theirs.startswith("smallint")
                fields.append(Field(name, t.with_leaves(ours, lambda _: t.Int8) if is_tiny else ours))
        return tables.Description(Schema(fields), unreadable)

    def create_schema(self, table: tables.TableName) -> None:
        # Even with IF NOT EXISTS, it takes the right to create one.
        if self._lacks_schema(table):
            super().create_schema(table)

    def _lacks_schema(self, table: tables.TableName) -> bool:
        return not self.execute("SELECT 1 FROM pg_namespace WHERE nspname = $1", self._place(table)[:1])

    def shape(self, table: tables.TableName, schema: Schema) -> None:
        stored = self.describe(table)
        # Runs on other tables may be about to create the same schema, or the ledger in it.
        if stored is None and (table.schema == tables.LEDGER or self._lacks_schema(table)):
            self.lock("a new schema", waits=True)
        super().shape(table, schema)
        were_tiny = {field.name for field in (stored.schema if stored else ()) if t.Int8 in field.type.parts()}
        for field in schema:
            if (is_tiny := t.Int8 in field.type.parts()) != (field.name in were_tiny):
                comment = f"'{_TINY}'" if is_tiny else "NULL"
                self.execute(f"COMMENT ON COLUMN {self.reference(table)}.{quote(field.name)} IS {comment}")
        self._theirs.pop(table, None)

    def read(self, table: tables.TableName, selection: tables.Selection) -> Iterator[pa.Table]:
        columns = ", ".join(types.selected(quote(field.name), field.type) for field in selection.columns)
        where, values = self.where(selection)
        with coded(self._shown), self._connection.cursor() as cursor:
            cursor.execute(f"SELECT {columns or 'true'} FROM {self.reference(table)}{where}", values or None)
            for batch in cursor.fetch_record_batch():
                try:
                    yield conversions.recast(pa.table(batch), dict(enumerate(f.type for f in selection.columns)))
                except pa.ArrowInvalid:
                    message = f"Table {str(table)!r} has a number that is NaN, or has more digits than its type here."
                    raise EtlanticError(Code.LOSSY_INPUT, f"{message} Read it through a view that casts it.") from None

    def load(self, load: tables.Load, pieces: Iterable[pa.Table]) -> tables.Counts:
        for name, theirs in self._theirs.get(load.table, {}).items():
            if name in load.columns.names and not types.takes_every_value(theirs):
                wanted = types.type_name(load.columns[name].type)
                message = f"Table {str(load.table)!r} has {name!r} as {theirs}, which cannot be loaded exactly."
                raise EtlanticError(Code.BAD_TABLE, f"{message} Alter the column to {wanted}.")
        counts = super().load(load, pieces)
        if load.key and counts.changed:
            self._index(load)
        return counts

    def _index(self, load: tables.Load) -> None:
        """So that a later run's time follows its new rows."""
        if not any({*columns} == {*load.key} for (columns,) in self.execute(_INDEXES, self._place(load.table))):
            self.execute(f"CREATE INDEX ON {self.reference(load.table)} ({', '.join(map(quote, load.key))})")
            self.execute(f"ANALYZE {self.reference(load.table)}")

    def insert(self, table: tables.TableName, columns: Schema, pieces: Iterable[pa.Table]) -> int:
        (schema, name), rows = self._place(table), 0
        for piece in filter(len, pieces):
            with coded(self._shown), self._connection.cursor() as cursor:
                cursor.adbc_ingest(name, piece, "append", db_schema_name=schema)
            rows += len(piece)
        return rows
