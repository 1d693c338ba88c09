"""Commits several Delta tables as one.

A run writes its files, then a note of what each table is to add and remove. One commit to the journal, itself a Delta
table, then decides that the run counts, and only one run can make it. The tables' own commits follow. Each carries the
run's number, so the next run finishes those that are left, and makes none twice.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import deltalake
import pyarrow as pa
from deltalake.exceptions import DeltaError
from deltalake.transaction import CommitProperties, Transaction

from etlantic.backend import Code, EtlanticError, tables
from etlantic.stores.delta.commits import LEDGER_SETTINGS, Change, files_of
from etlantic.stores.delta.lake import Lake
from etlantic.stores.delta.parts import file_prefix

_JOURNAL, _NOTES = f"{tables.LEDGER}.db/journal", f"{tables.LEDGER}.db/notes"
NO_ROWS = pa.schema([("nothing", pa.bool_())])


class Journal:
    def __init__(self, lake: Lake) -> None:
        self._lake, self._table = lake, lake.table(_JOURNAL) or created(lake, _JOURNAL)
        self._application = f"etlantic-{self._table.metadata().id}"
        self._last = self._table.transaction_version(self._application) or 0
        self.run = f"{self._last + 1}-{uuid.uuid4().hex}"
        self._is_decided = False

    def recover(self) -> None:
        """Finishes the last run that counted, and removes the files of those that no longer can."""
        notes = self._lake.names_in(_NOTES)
        winner = (
            next((each["etlantic_run"] for each in self._table.history(20) if "etlantic_run" in each), None)
            if notes
            else None
        )
        if f"{winner}.commit" in notes and (changes := self._read(f"{winner}.commit")) is not None:
            self._finish(str(winner), [Change(**change) for change in changes], {})
        for run in {note.partition(".")[0] for note in notes} - {winner}:
            # In a bucket there is no lock, so a run with the next number may be at work.
            if not self._lake.is_remote or int(run.partition("-")[0]) <= self._last:
                self._discard(run)

    def begin(self, folders: Sequence[str]) -> None:
        self._write(f"{self.run}.tables", folders)

    def commit(self, changes: Sequence[Change], opened: Mapping[str, deltalake.DeltaTable | None]) -> None:
        """`opened` has the tables that the changes were worked out from, by folder."""
        if not self._lake.is_latest(_JOURNAL, self._table):
            raise tables.overtaken(self._lake.shown)
        self._write(f"{self.run}.commit", [attrs.asdict(change) for change in changes])
        # A commit that seems to fail may have been made, so from here on only the next run may clear up.
        self._is_decided = True
        self._table.create_write_transaction([], "append", NO_ROWS, commit_properties=self._properties(self.run))
        self._finish(self.run, changes, opened)

    def abandon(self) -> None:
        if not self._is_decided:
            self._discard(self.run)

    def _properties(self, run: str) -> CommitProperties:
        number = Transaction(self._application, int(run.partition("-")[0]))
        return CommitProperties({"etlantic_run": run}, app_transactions=[number])

    def _finish(self, run: str, changes: Sequence[Change], opened: Mapping[str, deltalake.DeltaTable | None]) -> None:
        for change in changes:
            table = opened.get(change.folder)
            if not (table and self._lake.is_latest(change.folder, table)):
                table = self._lake.table(change.folder)
            try:
                if not self._has(table, run):
                    self._apply(table, change, run)
            except DeltaError:
                # Another run may be finishing this one too.
                if not self._has(self._lake.table(change.folder), run):
                    raise
        self._forget(run)

    def _has(self, table: deltalake.DeltaTable | None, run: str) -> bool:
        return table is not None and (table.transaction_version(self._application) or 0) >= int(run.partition("-")[0])

    def _apply(self, table: deltalake.DeltaTable | None, change: Change, run: str) -> None:
        # A table that was dropped meanwhile stays so.
        if table is None and change.version is not None:
            return
        is_overtaken = table and table.version() != change.version
        if table and is_overtaken and (change.overwrites or not {*change.removed} <= files_of(table)[0].keys()):
            raise EtlanticError(
                Code.STORE_FAILED,
                f"{self._lake.shown}: another program changed {change.folder!r} before an interrupted run was "
                f"finished. Restore that table to version {change.version}, or remove it, and run again.",
            )
        change.apply(self._lake, table, self._properties(run))

    def _discard(self, run: str) -> None:
        for folder in self._read(f"{run}.tables") or ():
            self._lake.remove_named(folder, file_prefix(run))
        self._forget(run)

    def _forget(self, run: str) -> None:
        # In this order, the files of a run that counted are never taken for those of one that did not.
        self._lake.remove(_NOTES, f"{run}.tables")
        self._lake.remove(_NOTES, f"{run}.commit")

    def _write(self, note: str, content: object) -> None:
        self._lake.make(_NOTES)
        with self._lake.system.open_output_stream(path := self._lake.path(_NOTES, note)) as stream:
            stream.write(json.dumps(content).encode())
        self._lake.settle(path)

    def _read(self, note: str) -> Any:
        """None if the note is gone, or if its run was killed while writing it and so did no more."""
        try:
            with self._lake.system.open_input_stream(self._lake.path(_NOTES, note)) as stream:
                return json.loads(stream.read())
        except (FileNotFoundError, json.JSONDecodeError):
            return None


def created(lake: Lake, folder: str) -> deltalake.DeltaTable:
    lake.make(folder)
    try:
        return deltalake.DeltaTable.create(lake.uri_of(folder), NO_ROWS, configuration=LEDGER_SETTINGS)
    except DeltaError:
        if (others := lake.table(folder)) is None:
            raise
        return others
