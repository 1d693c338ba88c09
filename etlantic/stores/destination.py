"""One output of a run as a table's load, inside the transaction that all the run's tables share."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import attrs
import pyarrow as pa

from etlantic.errors import Code, EtlanticError, suggest
from etlantic.interface.program import EngineTable
from etlantic.interface.store import HISTORY, LEDGER, Counts, Description, EngineTransaction, Load, Store, Transaction
from etlantic.io.check_report import CheckReport
from etlantic.io.destination import Destination
from etlantic.io.files.tables import arrow_schema
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest
from etlantic.ir.schema import Schema
from etlantic.stores import ledger
from etlantic.stores.engine_tables import renamed
from etlantic.stores.evolution import evolve
from etlantic.stores.outbox.pushing import ADDED_NAMES
from etlantic.stores.reading import read_table
from etlantic.stores.table import Table
from etlantic.types import model as t

if TYPE_CHECKING:
    from etlantic.stores.outbox.capture import Capture

# Holds a table's audits against its rows.
Judge = Callable[[Sequence[Any], Dataset], list[CheckReport]]


def check_table(table: Table, store: Store, output: Schema) -> Schema:
    """Refuses what needs no look at the store. Gives the output's columns as the store would hold them."""
    if table.kind not in store.kinds:
        raise table._bad(f"{store.shown} takes only the kinds {' and '.join(store.kinds)}. Name a store= that has more")
    if table.push and not store.has_outboxes:
        raise table._bad(f"{store.shown} cannot keep changes for push=. Name a store= that can")
    if (table._name.schema or "").lower() == LEDGER:
        raise table._bad(f"the schema {LEDGER} holds the records of runs. Choose another")
    names = [*output.names, *(HISTORY.names if table.kind == "scd2" else ())]
    if not output.fields or len({name.lower() for name in names}) < len(names):
        added = f", and none of {', '.join(HISTORY.names)}, which scd2 adds" if table.kind == "scd2" else ""
        raise table._bad(f"it needs columns whose names differ by more than case{added}. Rename one")
    for option, named in (("key", table.key), ("latest_by", [table.latest_by]), ("deleted_when", [table.deleted_when])):
        for name in filter(None, named):
            if name not in output.names:
                advice = "Give several columns as a list" if "," in name else suggest(name, output.names)[:-1]
                raise table._bad(f"{option}= names {name!r}, which the output lacks. {advice}")
            if (of := output[name].type).is_nested or (option == "deleted_when" and of is not t.Boolean):
                wanted = "a boolean" if option == "deleted_when" else "single values"
                raise table._bad(f"{option}= needs {wanted}, and {name!r} is {of}")
    return store.check(table._name, output)


def run_type_of(tables: Iterable[str]) -> str:
    """That of a run, from those of its tables."""
    return min(tables, key=("backfill", "incremental", "full").index)


class TableDestination(Destination):
    """It reads the table's state as it is made, and decides then what kind of run this is for the table."""

    def __init__(
        self,
        table: Table,
        store: Store,
        transaction: Transaction,
        output: Schema,
        fingerprint: str | None,
        commit: Callable[[], None],
        judge: Judge,
        *,
        backfill: bool,
    ) -> None:
        self.table, self._store, self._transaction, self._commit = table, store, transaction, commit
        self._judge = judge
        self.identity = transaction.identity(table._name)
        self._stored = stored = transaction.describe(table._name)
        self.recorded = ledger.state_of(transaction, self.identity)
        # What the ledger says of a table that has since been dropped no longer holds.
        earlier = self.recorded if stored else None
        # Frames that are written have no plan to compare.
        plans = [known for known in (fingerprint, earlier.fingerprint if earlier else None) if known]
        self.state = ledger.TableState(table.kind, table.key, next(iter(plans), None), (), {})
        self.warnings: list[str] = []
        differs = earlier is not None and (len({*plans}) > 1 or (earlier.kind, earlier.key) != (table.kind, table.key))
        self.is_backfill = backfill or stored is None or (differs and table.on_change == "backfill")
        if earlier and table.kind == "table" and earlier.kind not in ("table", "scd2") and not self.is_backfill:
            raise table._bad(
                f"earlier runs loaded it with kind={earlier.kind!r}, and this one would replace all of its rows. "
                "Pass that kind, or on_change='backfill' if you mean to"
            )
        if differs and not self.is_backfill and table.kind != "table":
            self.warnings.append(
                f"The plan, kind or key of table {table.name!r} has changed, and its rows from earlier runs stay as "
                "they are. To make them again, run with backfill=True."
            )
        if earlier and not self.is_backfill and table.kind != "table":
            self.state = attrs.evolve(self.state, streams=earlier.streams)
        self._plan_columns(output, earlier)
        loaded = dict.fromkeys([*(earlier.columns if earlier else ()), *self._evolution.arriving.names])
        self.state = attrs.evolve(self.state, columns=tuple(loaded))
        self.is_incremental = False
        # Whether the sources that gave no rows have said that they have none at all. None if no source spoke.
        self.deletes_missing: bool | None = None
        # Mended rejects are only a part of their source. The run knows of them once its inputs are open.
        self.reads_rejects: Callable[[], bool] = bool
        # An API may give one row on two pages. Equal rows are then one, and no repeated key.
        self.rows_may_repeat = False
        self.counts, self.audits = Counts(), list[CheckReport]()
        self._earlier, self._capture = earlier, self._planned_capture()

    def _planned_capture(self) -> Capture | None:
        """Once a table has an outbox, every run adds to it, whether or not it names the push."""
        table, outbox = self.table, self.recorded.outbox if self.recorded else None
        if not (table.push or outbox):
            return None
        from etlantic.stores.outbox.capture import Capture

        if taken := [name for name in self._schema.names if name in ADDED_NAMES]:
            raise table._bad(f"its changes are pushed with a field {taken[0]!r} of their own. Rename that column")
        if outbox and self._stored is None:
            self.warnings.append(f"Table {table.name!r} had been dropped, and no deletes are pushed for its old rows.")
        if outbox and table.push and outbox["push"] != table.push.name:
            self.warnings.append(
                f"The changes of table {table.name!r} went to the push {outbox['push']!r}. From now on they go to "
                f"{table.push.name!r}, which does not get those that were delivered."
            )
        if not outbox and self._stored is not None:
            self.warnings.append(f"Table {table.name!r} is pushed for the first time, so all its rows are sent.")
        return Capture(self._transaction, table._name, outbox)

    def was_fed_by(self, stream: str) -> bool:
        return self._earlier is not None and stream in self._earlier.streams

    @property
    def has_outbox(self) -> bool:
        return self._capture is not None

    def enqueue(self) -> None:
        """Adds the load's changes to the outbox, if there is one."""
        if self._capture:
            with closing(self._capture):
                outbox = self._capture.enqueue(self.identity)
            self.state = attrs.evolve(self.state, outbox=outbox | ({"push": p.name} if (p := self.table.push) else {}))

    def _plan_columns(self, output: Schema, earlier: ledger.TableState | None) -> None:
        table, stored = self.table, self._stored
        if earlier and earlier.kind == "scd2" and (table.kind, table.key) != ("scd2", earlier.key):
            raise table._bad(
                f"it keeps the history of {', '.join(earlier.key)}. Pass that key and kind, or another name"
            )
        if table.kind == "scd2":
            if stored and not set(HISTORY) <= set(stored.schema):
                raise table._bad("it exists without the columns of a history. Load the history under another name")
            own = stored and Schema(field for field in stored.schema if field not in HISTORY.fields)
            self._evolution = evolve(stored and Description(own or Schema(), stored.unreadable), output)
            self._schema = Schema([*self._evolution.schema, *HISTORY])
        else:
            self._evolution = evolve(stored, output)
            self._schema = self._evolution.schema
        may_recreate = self.is_backfill and table.kind != "scd2"
        if self._evolution.conflicts and not may_recreate:
            other_way = "load it under another name" if table.kind == "scd2" else "make it again with backfill=True"
            raise table._bad(f"{'; '.join(self._evolution.conflicts)}. Mend the output, or {other_way}")
        has_other_key = earlier is None or (earlier.kind, earlier.key) != (table.kind, table.key)
        self._is_recreated = stored is not None and may_recreate and bool(self._evolution.conflicts)
        # Stored rows may repeat a new key, so a backfill cannot be worked out key by key.
        self._is_emptied = self.is_backfill and table.kind == "merge" and has_other_key and stored is not None

    @property
    def run_type(self) -> str:
        return "backfill" if self.is_backfill else "incremental" if self.is_incremental else "full"

    @property
    def changed(self) -> bool:
        return self.counts.changed or self._is_reshaped

    @property
    def _is_reshaped(self) -> bool:
        return self._stored is None or self._is_recreated or set(self._stored.schema) != set(self._schema)

    @property
    def shown(self) -> str:
        return f"table {self.table.name} in {self._store.shown}"

    @property
    def commit_order(self) -> tuple[bool, str]:
        # Last, since files can be put back and a transaction cannot.
        return True, chr(0x10FFFF)

    def overlaps(self, other: Destination) -> bool:
        return isinstance(other, TableDestination) and other.identity == self.identity

    def prepare(self, rows: Dataset) -> int:
        transaction, name, load = self._transaction, self.table._name, self._load()
        removed = 0
        if self._is_recreated or self._is_emptied:
            old = self._stored.schema if self._stored else Schema()
            if self._capture:
                before = self._earlier or self.state
                self._capture.emptying(before.kind, before.key, old)
            removed = transaction.load(Load(name, "table", old), ()).deleted
        if self._is_recreated:
            transaction.drop(name)
        if self._is_reshaped:
            transaction.shape(name, self._schema)
        counts = self._apply(load, rows)
        self.counts = counts._replace(deleted=counts.deleted + removed)
        if self.table.audits:
            self.audits = self._judge(self.table.audits, Dataset(rows.session, self._written(rows.session)))
            if failed := [report for report in self.audits if report.outcome == "failed"]:
                message = f"Table {self.table.name!r} is unchanged, as it would fail {'; '.join(map(str, failed))}."
                raise EtlanticError(Code.CHECK_FAILED, message)
        return counts.rows

    def _apply(self, load: Load, rows: Dataset) -> Counts:
        transaction, capture, session = self._transaction, self._capture, rows.session
        # An outbox takes its rows here, in this process.
        is_plain = not (load.key or capture)
        if is_plain and isinstance(transaction, EngineTransaction) and session.compiler.files.has_workers:
            with rows.running() as table:
                named = renamed(table, self._evolution.arriving.names)
                return transaction.load_in_engine(load, named, session.compiler, session.connection)
        with closing(rows.pieces()) as pieces:
            arriving = _conformed(pieces, load.columns)
            return capture.load(load, self.table.kind, arriving) if capture else transaction.load(load, arriving)

    def _written(self, session: Session) -> EngineTable:
        transaction, name = self._transaction, self.table._name
        if isinstance(transaction, EngineTransaction) and session.compiler.files.has_workers:
            return transaction.scan(name, session.compiler, session.connection)
        return read_table(
            transaction, name, ReadRequest(session, None, f"Table {self.table.name!r}"), self._store.shown
        )

    def _load(self) -> Load:
        table, columns = self.table, self._evolution.arriving
        kind = "table" if self.is_backfill and table.kind == "append" else table.kind
        if kind == "table" or (self.is_backfill and kind != "scd2"):
            columns = Schema([*columns, *self._evolution.dropped])
        if kind == "merge":
            absent = "always" if self.is_backfill else "never"
        else:
            is_whole = (self.is_backfill or not self.is_incremental) and self.deletes_missing is not False
            if is_part := self.reads_rejects():
                self._require_room_for_rejects()
            absent = "never" if is_part or not is_whole else "always" if self.deletes_missing else "unless_empty"

        def stored_name(name: str | None) -> Any:
            return name and columns[columns.positions(name)[0]].name

        return Load(
            table._name,
            kind,
            columns,
            tuple(map(stored_name, table.key)),
            # Rows of one key tie on it, and tied rows must be equal.
            stored_name(
                table.latest_by or (table.key[0] if self.rows_may_repeat and kind in ("merge", "scd2") else None)
            ),
            stored_name(table.deleted_when),
            # A column that someone else added is not ours to clear.
            tuple(f.name for f in self._evolution.dropped if f.name in self.state.columns and f not in columns.fields),
            absent,
            overrules_later=self.is_backfill,
            at=dt.datetime.now(dt.UTC),
        )

    def _require_room_for_rejects(self) -> None:
        if self.table.kind == "tracked" and self._stored is not None:
            raise self.table._bad(
                "mended rejects would replace the whole groups that they belong to. Load those groups whole, "
                "without the reject_ columns"
            )

    def commit(self) -> None:
        self._commit()

    def abort(self) -> None:
        """The transaction ends without a commit."""
        if self._capture:
            self._capture.close()


def _conformed(pieces: Iterator[pa.Table], columns: Schema) -> Iterator[pa.Table]:
    """Each piece widened to the table's types, and with nulls for the columns after its own."""
    wanted = arrow_schema(columns)
    for piece in pieces:
        absent = [pa.nulls(len(piece), of) for of in wanted.types[piece.num_columns :]]
        yield pa.table([*piece.columns, *absent], wanted.names).cast(wanted)
