"""Runs SQL over relations and Arrow tables without leaving anything in the user's database."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import duckdb

from etlantic.errors import Code, EtlanticError

Connection = duckdb.DuckDBPyConnection
Relation = duckdb.DuckDBPyRelation

_local = threading.local()
_CALL = compile("connection.sql(text, params=values)", "<etlantic query>", "eval")
_EXECUTE = compile("connection.execute(text, values).fetchall()[0][0]", "<etlantic statement>", "eval")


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


def connection_of(relation: Relation) -> Connection:
    # No public call binds parameters over a relation; passing them as a table would cost all pushdown.
    connection = getattr(relation, "_con", None)
    if not isinstance(connection, Connection):
        raise EtlanticError(Code.BAD_INPUT, "Pass the relation's DuckDB connection: et.run(..., connection=con).")
    return connection


def query(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()) -> Relation:
    """A lazy relation that keeps its `tables` alive.

    DuckDB looks an unknown table up among its caller's variables, so the call is made from a frame that has them.
    """
    relation: Relation = eval(_CALL, {"connection": connection, "text": text, "values": list(values), **tables})
    return relation


def statement(connection: Connection, text: str, tables: Mapping[str, Any], values: Sequence[Any] = ()) -> Any:
    """Runs a statement that is not a query, and gives the one value that it reports."""
    return eval(_EXECUTE, {"connection": connection, "text": text, "values": list(values), **tables})
