"""A transaction on a SQL database: it shapes tables, and applies each kind of load."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from etlantic.backend.toolkit.tables.capturing import capture
from etlantic.backend.toolkit.tables.changes import CHANGE, Changes
from etlantic.backend.toolkit.tables.database import Database, quote
from etlantic.interface.store import Counts, Load, Selection, TableName, Transaction
from etlantic.ir.schema import Schema

if TYPE_CHECKING:
    import pyarrow as pa


class SqlTables(Database, Transaction):
    """A subclass adds what `Database` asks for, with `describe`, `read` and `commit`."""

    # Whether a plain merge should skip the table of changes. It takes `WITH ... (UPDATE ... RETURNING)` to count rows.
    upserts_directly = False

    def create_schema(self, table: TableName) -> None:
        """Makes sure that the schema of `table` exists."""
        if table.schema is not None:
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {quote(table.schema)}")

    def shape(self, table: TableName, schema: Schema) -> None:
        target, declared = self.reference(table), {field.name: self.type_name(field.type) for field in schema}
        if (stored := self.describe(table)) is None:
            self.create_schema(table)
            self.execute(f"CREATE TABLE {target} ({', '.join(f'{quote(n)} {of}' for n, of in declared.items())})")
            return
        types = {field.name: field.type for field in stored.schema}
        for field in schema:
            if field.name not in types:
                self.execute(f"ALTER TABLE {target} ADD COLUMN {quote(field.name)} {declared[field.name]}")
            elif field.type != types[field.name]:
                self.execute(f"ALTER TABLE {target} ALTER COLUMN {quote(field.name)} TYPE {declared[field.name]}")

    def drop(self, table: TableName) -> None:
        self.execute(f"DROP TABLE {self.reference(table)}")

    def updates_in_place(self, load: Load) -> bool:
        """False has `merge` delete a changed row and insert it again."""
        return True

    def update(self, text: str, values: Sequence[Any] = ()) -> None:
        """Runs an `UPDATE`, for which a database may have to make room."""
        self.execute(text, values)

    def where(self, selection: Selection) -> tuple[str, list[Any]]:
        """The clause that selects rows, with its values."""
        values: list[Any] = list(selection.equal.values())
        tests = [f"{quote(name)} = ${number}" for number, name in enumerate(selection.equal, 1)]
        if selection.since:
            name, lowest = selection.since
            values.append(lowest)
            column = self.in_binary_order(quote(name), selection.columns[name].type)
            tests.append(f"({column} >= ${len(values)} OR {quote(name)} IS NULL)")
        if selection.until:
            values.append(selection.until[1])
            tests.append(f"{quote(selection.until[0])} < ${len(values)}")
        return f" WHERE {' AND '.join(tests)}" if tests else "", values

    def load(self, load: Load, pieces: Iterable[pa.Table]) -> Counts:
        if load.kind == "append" or (load.kind == "table" and not self._has_rows(load.table)):
            rows = self.insert(load.table, load.columns, pieces)
            return Counts(rows, inserted=rows)
        changes = Changes(self, load, self.reference(load.table))
        changes.stage(pieces)
        only_upserts = load.kind == "merge" and load.deletes_absent == "never" and not load.deleted_when
        # An empty table has no index yet, which an insert that looks into it would need.
        is_direct = self.upserts_directly and only_upserts and not load.capture and self._has_rows(load.table)
        counts = changes.upsert() if is_direct else self._find_and_apply(load, changes)
        changes.discard()
        return counts

    def _has_rows(self, table: TableName) -> bool:
        return bool(self.execute(f"SELECT 1 FROM {self.reference(table)} LIMIT 1"))

    def _find_and_apply(self, load: Load, changes: Changes) -> Counts:
        counts = changes.of_whole_table() if load.kind == "table" else changes.by_key()
        if counts.changed:
            if load.capture:
                capture(self, self, load, changes, counts)
            apply = {"table": self._replace, "scd2": self._add_versions}.get(load.kind, self._change_rows)
            apply(load, changes, counts)
        return counts

    def _replace(self, load: Load, changes: Changes, counts: Counts) -> None:
        self.execute(f"DELETE FROM {self.reference(load.table)}")
        self._add(load, changes, changes.staged)

    def _change_rows(self, load: Load, changes: Changes, counts: Counts) -> None:
        target, matches = self.reference(load.table), changes.matches("t", "c")
        in_place = counts.updated and self.updates_in_place(load)
        replaced = ", 'update'" if counts.updated and not in_place else ""
        if counts.deleted or replaced:
            deleted = f"SELECT 1 FROM {changes.found} AS c WHERE c.{CHANGE} IN ('delete'{replaced}) AND {matches}"
            self.execute(f"DELETE FROM {target} AS t WHERE EXISTS ({deleted})")
        if in_place:
            updated = f"{changes.found} AS c WHERE c.{CHANGE} = 'update' AND {matches}"
            self.update(f"UPDATE {target} AS t SET {changes.assignments('c')} FROM {updated}")
        if counts.inserted or replaced:
            self._add(load, changes, f"{changes.found} WHERE {CHANGE} IN ('insert'{replaced})")

    def _add_versions(self, load: Load, changes: Changes, counts: Counts) -> None:
        if counts.updated or counts.deleted:
            ended = (
                f"{changes.found} AS c WHERE c.{CHANGE} <> 'insert' AND t.is_current AND {changes.matches('t', 'c')}"
            )
            closing = f"UPDATE {self.reference(load.table)} AS t SET valid_to = $1, is_current = false FROM {ended}"
            self.update(closing, [load.at])
        begun = f"{changes.found} WHERE {CHANGE} <> 'delete'"
        self._add(load, changes, begun, {"valid_from": "$1", "is_current": "true"}, [load.at])

    def _add(
        self, load: Load, changes: Changes, rows: str, others: dict[str, str] | None = None, values: Iterable[Any] = ()
    ) -> None:
        columns = dict(zip(load.columns.names, changes.names, strict=True)) | (others or {})
        into = f"{self.reference(load.table)} ({', '.join(map(quote, columns))})"
        self.execute(f"INSERT INTO {into} SELECT {', '.join(columns.values())} FROM {rows}", list(values))
