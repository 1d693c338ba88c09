"""The database that holds runs: DBOS's tables, and four small ones of ours."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, WorkflowStatus
from filelock import FileLock

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.engine.serializing import FORMAT, JsonSerializer, pickles, require_format

T = TypeVar("T")
Location = str | os.PathLike[str] | None

APPLICATION = "etlantic"
DEFAULT = ".etlantic/playbooks.sqlite"
VARIABLE = "ETLANTIC_STATE"
# Not DBOS's default schema, so that a host application can keep its own workflows in the same database.
SCHEMA = "etlantic_playbooks"
ENDED = ("SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED")
_QUIET_TRIES = 3

_TABLES = {
    "etlantic_format": "version INTEGER NOT NULL",
    "etlantic_processes": "id TEXT PRIMARY KEY, is_worker INTEGER NOT NULL",
    "etlantic_results": "key TEXT PRIMARY KEY, run TEXT NOT NULL, expires BIGINT NOT NULL, content BYTEA",
    "etlantic_signals": "run TEXT NOT NULL, name TEXT NOT NULL, sent BIGINT NOT NULL, data TEXT NOT NULL, "
    "taken_by TEXT UNIQUE, PRIMARY KEY (run, name, sent)",
}


class State:
    """`location` is a SQLite file or a URL. Only with `create` is a state made where there is none."""

    def __init__(self, location: Location, *, create: bool) -> None:
        self._url = _parsed(os.fspath(location or os.environ.get(VARIABLE) or DEFAULT))
        self.file = Path(str(self._url.database)) if self._url.drivername == "sqlite" else None
        self.shown = str(self.file or self._url.set(query={}).render_as_string(hide_password=True))
        self.engine, self._is_open = self._engine(), False
        # DBOS would record a call from a host's workflow as a step of it, and refuses one from an event loop.
        self._threads = ThreadPoolExecutor(8, "etlantic-state", pickles.refuse_in_this_thread)
        with self.coded_failures():
            self.exists = self._has_tables()
            if create and not self.exists:
                self._threads.submit(self._create).result()
                self.exists = True
            if self.exists:
                require_format(self.execute("SELECT max(version) FROM {}etlantic_format")[0][0], "The state")
        self._client = DBOSClient(
            system_database_engine=self.engine,
            dbos_system_schema=SCHEMA,
            serializer=JsonSerializer(),
            application_name=APPLICATION,
            lazy=True,
        )
        self._is_open = True

    def __enter__(self) -> State:
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False
        self._threads.shutdown(wait=False)
        self._client.destroy()
        self.engine.dispose()

    @property
    def url(self) -> str:
        """With its password."""
        return self._url.render_as_string(hide_password=False)

    def ask(self, call: Callable[[DBOSClient], T]) -> T:
        with self.coded_failures():
            return self._threads.submit(call, self._client).result()

    def execute(self, statement: str, **values: Any) -> Sequence[Any]:
        """`{}` stands before the name of each of our tables."""
        tries = 0
        while True:
            try:
                with self.engine.begin() as connection:
                    result = connection.execute(sa.text(statement.replace("{}", self._prefix)), values)
                    return result.all() if result.returns_rows else ()
            except sa.exc.OperationalError as error:
                if not self._is_open or (self.file and "locked" not in str(error)):
                    raise
                # As DBOS does, a run waits for a server that is away.
                if (tries := tries + 1) == _QUIET_TRIES:
                    logging.getLogger(__name__).warning("Waiting for the state at %s", self.shown)
                time.sleep(1)

    def workflow(self, id: str) -> WorkflowStatus | None:
        return (
            next(iter(self.ask(lambda client: client.list_workflows(workflow_ids=[id]))), None) if self.exists else None
        )

    def ended(self, ids: Collection[str]) -> list[str]:
        """Which of these workflows have. It is asked often, and DBOS's own listing costs ten times as much."""
        listed = "SELECT value FROM json_each(:ids)" if self.file else "SELECT json_array_elements_text(:ids)"
        statement = f"SELECT workflow_uuid, status FROM {{}}workflow_status WHERE workflow_uuid IN ({listed})"
        return [id for id, status in self.execute(statement, ids=json.dumps(list(ids))) if status in ENDED]

    def pending(self) -> dict[str, str]:
        """The process that has each workflow that is under way."""
        return dict(self.execute("SELECT workflow_uuid, executor_id FROM {}workflow_status WHERE status = 'PENDING'"))

    @contextlib.contextmanager
    def coded_failures(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sqlite3.Error, OSError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise EtlanticError(Code.STATE_FAILED, f"The state at {self.shown} cannot be used: {cause}") from None

    @property
    def _prefix(self) -> str:
        return "" if self.file else f"{SCHEMA}."

    def _engine(self) -> sa.Engine:
        pool = {"pool_size": 8, "max_overflow": 8, "pool_timeout": 600, "hide_parameters": True}
        if not self.file:
            return sa.create_engine(self._url, connect_args={"connect_timeout": 10}, **pool)
        # The connection that wrote last is the only one whose cache of pages still holds.
        arguments = {"timeout": 60, "isolation_level": "IMMEDIATE"}
        engine = sa.create_engine(self._url, connect_args=arguments, pool_use_lifo=True, **pool)
        sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA foreign_keys=ON"))
        return engine

    def _has_tables(self) -> bool:
        if self.file:
            named = "SELECT 1 FROM sqlite_master WHERE name = 'etlantic_format'"
            return self.file.exists() and bool(self.execute(named))
        return self.execute("SELECT to_regclass('{}etlantic_format')")[0][0] is not None

    def _create(self) -> None:
        with contextlib.ExitStack() as stack:
            if self.file:
                self.file.parent.mkdir(parents=True, exist_ok=True)
                self.file.touch(mode=0o600)
                stack.enter_context(FileLock(self.folder("locks") / "creating"))
                self.execute("PRAGMA journal_mode=WAL")
            DBOS.migrate(self.url, schema=SCHEMA)
            with self.engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else "SELECT pg_advisory_xact_lock(7170, 0)")
                for name, columns in _TABLES.items():
                    connection.exec_driver_sql(f"CREATE TABLE IF NOT EXISTS {self._prefix}{name} ({columns})")
                table = f"{self._prefix}etlantic_format"
                connection.exec_driver_sql(
                    f"INSERT INTO {table} SELECT {FORMAT} WHERE NOT EXISTS (SELECT 1 FROM {table})"
                )

    def folder(self, purpose: str) -> Path:
        """Beside a SQLite file."""
        folder = Path(f"{self.file}-{purpose}")
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder


def _parsed(location: str) -> sa.URL:
    if "://" not in location and "@" not in location.partition("/")[0] and "password=" not in location:
        return sa.URL.create("sqlite", database=os.path.realpath(os.path.expanduser(location)))
    with contextlib.suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(location)
        if url.drivername == "sqlite" and url.database and url.database != ":memory:" and not (url.host or url.query):
            return url.set(database=os.path.realpath(url.database))
        # What follows a bare @ in a password would be shown as the host.
        if url.get_backend_name() in ("postgresql", "postgres") and "@" not in f"{url.host}{url.database}":
            # DBOS hides a password in its log, but not the query.
            password = "".join(url.query.get("password", "")) or url.password
            return url.difference_update_query(["password"]).set(drivername="postgresql+psycopg", password=password)
    raise EtlanticError(
        Code.STATE_FAILED,
        "The state is a file's path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
        "Write an @ in a password as %40.",
    )
