"""The store of a `delta:` location."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property

from etlantic.backend import Code, EtlanticError, Schema, tables
from etlantic.io.files.options import File
from etlantic.stores.delta.journal import Journal
from etlantic.stores.delta.lake import Lake, folder_names, held_columns, require_lake
from etlantic.stores.delta.leases import leased
from etlantic.stores.delta.stored_tables import DeltaSnapshot, DeltaTransaction

_NAME_BYTES = 255


class DeltaStore(tables.Store):
    has_outboxes = True

    def __init__(self, location: str) -> None:
        self._place = File(location.partition(":")[2])
        require_lake(self._place)

    @cached_property
    def _lake(self) -> Lake:
        return Lake(self._place)

    @property
    def shown(self) -> str:
        return f"delta:{self._place.shown}"

    def is_same(self, other: tables.Store) -> bool:
        return isinstance(other, DeltaStore) and other._lake.uri == self._lake.uri

    def check(self, table: tables.TableName, schema: Schema) -> Schema:
        if any(len(name) > _NAME_BYTES for name in folder_names(table)):
            raise EtlanticError(Code.BAD_TABLE, f"The name {str(table)!r} is too long for a folder. Shorten it.")
        return held_columns(schema)

    @contextmanager
    def snapshot(self) -> Iterator[DeltaSnapshot]:
        yield DeltaSnapshot(self._lake)

    @contextmanager
    def transaction(self, names: Sequence[tables.TableName]) -> Iterator[DeltaTransaction]:
        lake = self._lake
        with ExitStack() as stack:
            with lake.coded():
                # On a disk a second run waits. In a bucket it goes ahead, and the later commit fails.
                if not lake.is_remote:
                    stack.enter_context(self._locked("lock", self.shown))
                journal = Journal(lake)
                journal.recover()
            try:
                yield DeltaTransaction(lake, journal, stack)
            finally:
                # The next run clears up what this one cannot.
                with suppress(OSError):
                    journal.abandon()

    @contextmanager
    def exclusive(self, name: str, shown: str) -> Iterator[Callable[[], None]]:
        lake = self._lake
        with leased(lake, f"{tables.LEDGER}.db/{name}", shown) if lake.is_remote else self._locked(name, shown) as held:
            yield held

    def _locked(self, name: str, shown: str) -> AbstractContextManager[Callable[[], None]]:
        self._lake.make(f"{tables.LEDGER}.db")
        return tables.locked_file(self._lake.path(f"{tables.LEDGER}.db", name), shown)
