"""Runs SQL over relations and Arrow tables without leaving anything in the user's database."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import attrs
import duckdb

from etlantic.errors import Code, EtlanticError

Connection = duckdb.DuckDBPyConnection
Relation = duckdb.DuckDBPyRelation

_local = threading.local()
_locks: WeakKeyDictionary[Connection, threading.RLock] = WeakKeyDictionary()
# What each setting must be, since no SQL can overrule it. The first value is DuckDB's default.
_SETTINGS: dict[str, tuple[object, ...]] = {
    "default_collation": ("", "binary", "c", "posix"),
    "ieee_floating_point_ops": (True,),
    "arrow_output_list_view": (False,),
    # Without these two, a query cannot read a relation or an Arrow table.
    "python_enable_replacements": (True,),
    "enable_external_access": (True,),
}
_CALL = compile("connection.sql(text, params=values)", "<etlantic query>", "eval")
_EXECUTE = compile("connection.execute(text, values).fetchall()[0][0]", "<etlantic statement>", "eval")


@attrs.frozen(eq=False)
class FileScan:
    """A relation over files, and the call that reads them. A statement binds that in half the time."""

    relation: Relation
    # A table reference, with `{0}`, `{1}`... where its `values` are bound.
    call: str
    values: Sequence[Any]


def relation_of(handle: Any) -> Any:
    return handle.relation if isinstance(handle, FileScan) else handle


@cache
def _database() -> Connection:
    return duckdb.connect()


def own_connection() -> Connection:
    """A connection per thread, to one in-memory database."""
    if not hasattr(_local, "connection"):
        _local.connection = _database().cursor()
        # In an interactive session it would draw on standard output.
        _local.connection.execute("SET enable_progress_bar = false")
    connection: Connection = _local.connection
    return connection


def is_own(connection: Connection) -> bool:
    return connection is getattr(_local, "connection", None)


def turn_on(connection: Connection) -> threading.RLock:
    """A connection runs one query at a time, and a frame keeps its connection when it passes to another thread."""
    return _locks.setdefault(connection, threading.RLock())


def check_settings(connection: Connection) -> None:
    """Refuses a user's connection on which a plan would mean something else, or could not run."""
    try:
        with turn_on(connection):
            (found,) = connection.sql("SELECT " + ", ".join(f"current_setting('{n}')" for n in _SETTINGS)).fetchall()
    except (duckdb.ConnectionException, duckdb.ResourceInUseException):
        message = "The DuckDB connection is closed, or has a result that is not fully fetched. Pass one that is free."
        raise EtlanticError(Code.BAD_ARGUMENT, message) from None
    for (name, allowed), value in zip(_SETTINGS.items(), found, strict=True):
        if (value.lower() if isinstance(value, str) else value) not in allowed:
            raise EtlanticError(
                Code.UNSUPPORTED,
                f"A plan cannot run exactly on this DuckDB connection, because of its {name} setting. "
                f"Use a connection on which it is {allowed[0]!r}, the default.",
            )


def connection_of(relation: Relation) -> Connection:
    # No public call binds parameters over a relation; passing them as a table would cost all pushdown.
    connection = getattr(relation, "_con", None)
    if not isinstance(connection, Connection):
        raise EtlanticError(Code.BAD_INPUT, "Pass the relation's DuckDB connection: et.run(..., connection=con).")
    return connection


def query(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()) -> Relation:
    """A lazy relation that keeps its `tables` alive.

    DuckDB looks an unknown table up among its caller's variables, so the call is made from a frame that has them.
    A table in the database would win, so their names start with `etlantic_`.
    """
    with turn_on(connection):
        relation: Relation = eval(_CALL, _scope(connection, text, tables, values))
    return relation


def statement(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()) -> Any:
    """Runs a statement that is not a query, and gives the one value that it reports."""
    with turn_on(connection):
        return eval(_EXECUTE, _scope(connection, text, tables, values))


def _scope(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any]) -> dict[str, Any]:
    relations = {name: relation_of(handle) for name, handle in tables.items()}
    return {"connection": connection, "text": text, "values": list(values), **relations}
