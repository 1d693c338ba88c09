"""What is kept beside users' tables, in tables that commit with them. `docs/stores.md` has the format."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import pyarrow as pa

from etlantic.errors import Code, EtlanticError
from etlantic.interface.store import LEDGER, Load, Selection, Snapshot, TableName, Transaction
from etlantic.io.files.tables import arrow_schema
from etlantic.ir.schema import Field, Schema
from etlantic.types.parsing import parse_columns

FORMAT = 1


def kept(name: str, columns: str, kind: str, **options: Any) -> Load:
    schema = Schema(Field(column, of) for column, of, _ in parse_columns(columns))
    return Load(TableName(LEDGER, name), kind, schema, **options)


RUNS = kept(
    "runs",
    "format int, run_id string, table_name string, started timestamp, seconds double, run_type string, kind string,"
    "job string, fingerprint string, engine string, rows bigint, inserted bigint, updated bigint, deleted bigint,"
    "changed boolean, checks string",
    "append",
)
STATES = kept("states", "table_name string, format int, state string", "merge", key=("table_name",))
SEEN = kept(
    "seen",
    "table_name string, stream string, mark string, detail string, times bigint, is_forgotten boolean",
    "merge",
    key=("table_name", "stream", "mark"),
    deleted_when="is_forgotten",
)
# What an incremental input remembers of single rows or files.
MARKS = Schema(SEEN.columns[name] for name in ("mark", "detail", "times"))


@attrs.frozen
class TableState:
    """What the last run that changed it left for the next."""

    kind: str
    key: tuple[str, ...]
    fingerprint: str | None
    # Every column that a run has loaded.
    columns: tuple[str, ...]
    # For each incremental input, by its stream: how far it has been read.
    streams: Mapping[str, Mapping[str, Any]]
    # None if the table's changes are not kept for a push.
    outbox: Mapping[str, Any] | None = None


def rows_of(snapshot: Snapshot, part: Load, columns: Schema | None = None, **equal: str) -> pa.Table:
    selection = Selection(columns or part.columns, equal)
    pieces = snapshot.read(part.table, selection) if snapshot.describe(part.table) else ()
    return pa.concat_tables([arrow_schema(selection.columns).empty_table(), *map(selection.typed, pieces)])


def marks_of(snapshot: Snapshot, table: str, stream: str) -> pa.Table:
    return rows_of(snapshot, SEEN, MARKS, table_name=table, stream=stream)


def state_of(snapshot: Snapshot, table: str) -> TableState | None:
    for row in rows_of(snapshot, STATES, table_name=table).to_pylist():
        if row["format"] > FORMAT:
            message = f"A newer ETLantic has loaded table {table!r} (state format {row['format']}). Upgrade this one."
            raise EtlanticError(Code.BAD_TABLE, message)
        state = json.loads(row["state"])
        return TableState(**state | {name: tuple(state[name]) for name in ("key", "columns")})
    return None


class Entries:
    """What one run adds to the ledger."""

    def __init__(self) -> None:
        self._pieces: dict[TableName, list[pa.Table]] = {part.table: [] for part in (STATES, SEEN, RUNS)}

    def run(self, **record: Any) -> None:
        self._add(RUNS, [{"format": FORMAT, **record}])

    def state(self, table: str, state: TableState) -> None:
        self._add(STATES, [{"table_name": table, "format": FORMAT, "state": json.dumps(attrs.asdict(state))}])

    def marks(self, table: str, stream: str, before: pa.Table, after: pa.Table) -> None:
        """Replaces a stream's marks, which have the columns `MARKS`."""
        forgotten = before.join(after.select(["mark"]), "mark", join_type="left anti")
        changed = after.join(before, MARKS.names, join_type="left anti")
        for marks, is_forgotten in ((forgotten, True), (changed, False)):
            if count := len(marks):
                owner = [pa.repeat(table, count), pa.repeat(stream, count)]
                columns = [*owner, *marks.select(MARKS.names).columns, pa.repeat(is_forgotten, count)]
                self._pieces[SEEN.table].append(pa.table(columns, schema=arrow_schema(SEEN.columns)))

    def write(self, transaction: Transaction) -> None:
        for part in (STATES, SEEN, RUNS):
            if pieces := self._pieces[part.table]:
                transaction.shape(part.table, part.columns)
                transaction.load(part, pieces)

    def _add(self, part: Load, rows: Iterable[Mapping[str, Any]]) -> None:
        self._pieces[part.table].append(pa.Table.from_pylist(list(rows), arrow_schema(part.columns)))
