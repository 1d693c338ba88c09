"""A snapshot of, or a transaction on, a folder of Delta tables."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial, reduce
from operator import and_
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from etlantic.backend import Compiler, Schema, Table, scratch_path, tables
from etlantic.io.session import Session
from etlantic.stores.delta import in_engine
from etlantic.stores.delta.drafts import Draft
from etlantic.stores.delta.journal import Journal
from etlantic.stores.delta.keyed import load_by_key
from etlantic.stores.delta.lake import Lake
from etlantic.stores.discovery import DEFAULT_STORE, store_at
from etlantic.stores.engine_tables import are_alike


class DeltaSnapshot(tables.Snapshot):
    def __init__(self, lake: Lake, run: str = "") -> None:
        self._lake, self._run, self._drafts = lake, run, dict[str, Draft]()

    def _draft(self, table: tables.TableName) -> Draft:
        if (identity := self.identity(table)) not in self._drafts:
            self._drafts[identity] = Draft(self._lake, self._lake.folder_of(table), self._run)
        return self._drafts[identity]

    def identity(self, table: tables.TableName) -> str:
        return str(table).encode().lower().decode()

    def describe(self, table: tables.TableName) -> tables.Description | None:
        with self._lake.coded():
            draft = self._draft(table)
        return None if draft.schema is None else tables.Description(draft.schema, draft.unreadable)

    def read(self, table: tables.TableName, selection: tables.Selection) -> Iterator[pa.Table]:
        tests = [ds.field(name) == value for name, value in selection.equal.items()]
        # In Arrow, NaN is not the largest float.
        if selection.since and selection.columns[selection.since[0]].type.kind != "float":
            tests.append((ds.field(selection.since[0]) >= selection.since[1]) | ds.field(selection.since[0]).is_null())
        if selection.until:
            tests.append(ds.field(selection.until[0]) < selection.until[1])
        with self._lake.coded():
            draft = self._draft(table)
            assert draft.schema is not None
            tested = [draft.schema[name] for name in selection.equal if name not in selection.columns.names]
            for piece in draft.read(Schema([*selection.columns, *tested]), reduce(and_, tests) if tests else None):
                yield piece.select(range(len(selection.columns)))


class DeltaTransaction(DeltaSnapshot, tables.EngineTransaction):
    def __init__(self, lake: Lake, journal: Journal, resources: ExitStack) -> None:
        super().__init__(lake, journal.run)
        self._journal, self._folders, self._resources = journal, list[str](), resources

    def _to_change(self, table: tables.TableName) -> Draft:
        with self._lake.coded():
            (draft := self._draft(table)).require_plain()
            if draft.folder not in self._folders:
                self._folders.append(draft.folder)
                self._journal.begin(self._folders)
        return draft

    def shape(self, table: tables.TableName, schema: Schema) -> None:
        self._to_change(table).schema = schema

    def drop(self, table: tables.TableName) -> None:
        draft = self._to_change(table)
        draft.remove(draft.files)

    def load(self, load: tables.Load, pieces: Iterable[pa.Table]) -> tables.Counts:
        draft = self._to_change(load.table)
        with self._lake.coded():
            if load.key:
                counts = load_by_key(draft, load, pieces, self._bench)
            else:
                counts = _whole_files(draft, load, draft.write(pieces), partial(self._are_alike, draft, load))
            if counts.changed and (load.key or load.table.schema == tables.LEDGER):
                draft.compact()
        return counts

    def scan(self, table: tables.TableName, compiler: Compiler[Any], connection: Any) -> Table:
        with self._lake.coded():
            return in_engine.scan(self._draft(table), Session(compiler, connection, "UTC"))

    def load_in_engine(self, load: tables.Load, rows: Table, compiler: Compiler[Any], connection: Any) -> tables.Counts:
        draft, session = self._to_change(load.table), Session(compiler, connection, "UTC")

        def compare(old: list[str], new: list[str]) -> bool:
            return are_alike(in_engine.scan(draft, session, old), in_engine.scan(draft, session, new), session)

        with self._lake.coded():
            counts = _whole_files(draft, load, in_engine.write(draft, rows, session), compare)
            in_engine.widen(draft, session)
        return counts

    def commit(self) -> None:
        with self._lake.coded():
            changed = [draft for draft in self._drafts.values() if draft.is_changed]
            if not all(self._lake.is_latest(draft.folder, draft.table) for draft in changed if draft.table):
                raise tables.overtaken(self._lake.shown)
            changes = [draft.change() for draft in changed]
            self._journal.commit(changes, {draft.folder: draft.table for draft in changed})

    @cached_property
    def _bench(self) -> tables.Transaction:
        folder = self._resources.enter_context(TemporaryDirectory(dir=os.path.dirname(scratch_path())))
        return self._resources.enter_context(store_at(f"{DEFAULT_STORE}:{folder}/bench").transaction([]))

    def _are_alike(self, draft: Draft, load: tables.Load, old: list[str], new: list[str]) -> bool:
        bench = self._bench
        bench.shape(load.table, load.columns)
        bench.load(tables.Load(load.table, "append", load.columns), draft.read(load.columns, files=old))
        counts = bench.load(load, draft.read(load.columns, files=new))
        bench.drop(load.table)
        return not counts.changed


def _whole_files(
    draft: Draft, load: tables.Load, new: list[str], are_alike: Callable[[list[str], list[str]], bool]
) -> tables.Counts:
    """Ends a load of the kind `table` or `append`, whose rows are in the `new` files."""
    old = sorted(draft.files.keys() - new) if load.kind == "table" else []
    stored, rows = draft.count(old), draft.count(new)
    if stored == rows and stored and are_alike(old, new):
        draft.remove(new)
        return tables.Counts(rows)
    draft.remove(old if stored else ())
    return tables.Counts(rows, inserted=rows, deleted=stored)
