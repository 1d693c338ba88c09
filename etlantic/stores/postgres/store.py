"""The store of a `postgresql://` URI."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager

from etlantic.backend import Code, EtlanticError, Schema, missing_engine, tables
from etlantic.io.files.options import File
from etlantic.stores.postgres import types

try:
    from adbc_driver_postgresql import dbapi
except ImportError as missing:
    raise missing_engine("postgres", missing, "adbc-driver-postgresql", kind="store") from None

from etlantic.stores.postgres.failures import coded
from etlantic.stores.postgres.stored_tables import PostgresTables

# A longer name would be cut, and might then be another table's.
_NAME_BYTES = 63
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


class PostgresStore(tables.Store):
    has_outboxes = True

    def __init__(self, location: str) -> None:
        if "://" not in location:
            raise EtlanticError(Code.BAD_TABLE, "A Postgres store is a URI, such as postgresql://user@host/database.")
        self._uri = location

    @property
    def shown(self) -> str:
        return File(self._uri).shown

    def is_same(self, other: tables.Store) -> bool:
        return isinstance(other, PostgresStore) and other._uri == self._uri

    def check(self, table: tables.TableName, schema: Schema) -> Schema:
        for name in (*filter(None, table), *schema.names):
            if not 0 < len(name.encode()) <= _NAME_BYTES or "\0" in name:
                raise EtlanticError(
                    Code.BAD_TABLE, f"A name in Postgres has 1 to {_NAME_BYTES} bytes. Rename {name!r}."
                )
        if (table.schema or "").startswith("pg_"):
            raise EtlanticError(Code.BAD_TABLE, "Postgres keeps the schemas that start with pg_ for itself.")
        for field in schema:
            if field.name in _SYSTEM_COLUMNS:
                raise EtlanticError(
                    Code.BAD_TABLE, f"Every Postgres table has a column {field.name!r}. Rename the output's."
                )
        return tables.held_columns(schema, "A Postgres table", types.holds)

    def snapshot(self) -> AbstractContextManager[PostgresTables]:
        return self._begun("ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def transaction(self, names: Sequence[tables.TableName]) -> Iterator[PostgresTables]:
        # It must see what the run that it waited for has committed.
        with self._begun("ISOLATION LEVEL READ COMMITTED") as opened:
            for identity in sorted(map(opened.identity, names)):
                if not any(opened.lock(f"table {identity}") for _ in tables.attempts()):
                    raise tables.busy(f"Table {identity!r} in {self.shown}")
            yield opened

    @contextmanager
    def exclusive(self, name: str, shown: str) -> Iterator[Callable[[], object]]:
        with self._begun("ISOLATION LEVEL READ COMMITTED READ ONLY") as opened:
            opened.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not any(opened.lock(name) for _ in tables.attempts()):
                raise tables.busy(shown)
            # The lock lasts as long as the connection.
            yield lambda: opened.execute("SELECT 1")

    @contextmanager
    def _begun(self, mode: str) -> Iterator[PostgresTables]:
        with coded(self.shown):
            # With autocommit, the driver would end our transaction whenever it binds an instant.
            connection = dbapi.connect(self._uri, autocommit=False)
        # Closing a connection rolls its transaction back.
        with closing(connection):
            yield PostgresTables(connection, self.shown, mode)
