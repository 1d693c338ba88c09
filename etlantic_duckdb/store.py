"""Tables in a DuckDB file, or in the database of a user's connection."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import duckdb

from etlantic.backend import Code, EtlanticError, Schema, after_fork, tables
from etlantic_duckdb.runtime import Connection
from etlantic_duckdb.store_memory import MemoryLimit
from etlantic_duckdb.stored_tables import DuckDBTables

# DuckDB's own lock keeps other processes out, but lets this one's threads share a database.
_writers: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)
after_fork(_writers.clear)
# DuckDB would open such a file as a database in memory, and lose what is written to it.
_DATA_FILES = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz", ".zst", ".xlsx")


@contextmanager
def _in_process(place: object, shown: str) -> Iterator[None]:
    lock = _writers[place]
    if not any(lock.acquire(blocking=False) for _ in tables.attempts()):
        raise tables.busy(shown)
    try:
        yield
    finally:
        lock.release()


class DuckDBStore(tables.Store):
    """The file is open, and so locked, only inside `snapshot` and `transaction`."""

    has_outboxes = True

    def __init__(self, location: str) -> None:
        self._shown = location.removeprefix("duckdb:")
        # DuckDB takes a name such as `md:x` or `:memory:` for something other than a file.
        self._path = os.path.realpath(os.path.expanduser(self._shown))

    @property
    def shown(self) -> str:
        return self._shown

    def is_same(self, other: tables.Store) -> bool:
        return isinstance(other, DuckDBStore) and other._place() == self._place()

    def check(self, table: tables.TableName, schema: Schema) -> Schema:
        return tables.held_columns(schema, "A DuckDB table")

    @contextmanager
    def snapshot(self) -> Iterator[DuckDBTables]:
        with self._begun(to_write=False) as opened:
            yield opened

    @contextmanager
    def transaction(self, names: Sequence[tables.TableName]) -> Iterator[DuckDBTables]:
        with _in_process(self._place(), self.shown), self._begun(to_write=True) as opened:
            yield opened

    @contextmanager
    def exclusive(self, name: str, shown: str) -> Iterator[Callable[[], None]]:
        place = self._place()
        with _in_process((place, name), shown) if place is None else tables.locked_file(f"{place}.{name}", shown):
            yield lambda: None

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        """For a user's own SQL, which takes its turn as a run does."""
        is_file = self.shown != ":memory:"
        with (
            _in_process(self._place(), self.shown) if is_file else nullcontext(),
            self._connect(to_write=True) if is_file else duckdb.connect() as connection,
        ):
            yield connection

    def _place(self) -> object:
        return self._path

    @contextmanager
    def _begun(self, *, to_write: bool) -> Iterator[DuckDBTables]:
        # Closing a connection rolls its transaction back.
        with self._connect(to_write=to_write) as connection:
            memory = MemoryLimit(connection)
            try:
                yield DuckDBTables(connection, self.shown, memory)
            finally:
                memory.lift()

    def _connect(self, *, to_write: bool) -> Connection:
        if not (to_write or os.path.isfile(self._path)):
            raise EtlanticError(Code.BAD_FILE, f"{self.shown}: there is no such DuckDB file. Check the path.")
        if os.path.splitext(self._path)[1].lower() in _DATA_FILES:
            raise EtlanticError(Code.BAD_FILE, f"{self.shown}: a store is a database, such as warehouse.duckdb.")
        for _ in tables.attempts():
            # A process can have a file open in one mode only, so a reader may have to join a writer.
            for read_only in (False,) if to_write else (True, False):
                try:
                    os.makedirs(os.path.dirname(self._path), exist_ok=True)
                    return duckdb.connect(self._path, read_only=read_only)
                except duckdb.ConnectionException:
                    continue
                except (duckdb.Error, OSError) as failure:
                    if "lock" not in str(failure).replace(self._path, "").lower().split() and os.name != "nt":
                        tables.failed(self.shown, f"it cannot be opened ({failure})", failure)
                    break
        raise tables.busy(self.shown)


class ConnectionStore(DuckDBStore):
    """The run reads through the user's connection while it writes, so it writes through a second one."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._shown = connection, "the connection's database"

    def _place(self) -> object:
        query = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
        ((path,),) = self._connection.execute(query).fetchall()
        return os.path.realpath(path) if path else None

    def _connect(self, *, to_write: bool) -> Connection:
        ((database, schema),) = self._connection.execute("SELECT current_database(), current_schema()").fetchall()
        second = self._connection.cursor()
        second.execute(f"USE {tables.quote(database)}.{tables.quote(schema)}")
        return second
