"""`duckdb`: SQL on a DuckDB file, or in memory."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from etlantic.errors import EtlanticError
from etlantic.playbooks.shapes import TEXT
from etlantic.playbooks.tool import Context, Failure, Outcome, Tool, timed_out
from etlantic.playbooks.tools import statements as sql

_ABOUT_VALUES = ("ConversionException", "ConstraintException", "InvalidInputException", "OutOfRangeException")
_MAY_PASS = ("TransactionException", "IOException", "HTTPException")


class DuckDBTool(Tool):
    options = {"database": TEXT, **sql.OPTIONS}
    required = (sql.COMMANDS,)
    in_pieces = sql.COMMANDS
    keeps_time = True

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        statements = sql.statements_of(options)
        is_wrapped = sql.needs_transaction(statements, options)
        with _connected(options, context) as connection, _interrupted(connection, context.timeout):
            try:
                connection.execute("SET TimeZone = 'UTC'")
                connection.execute("SET file_search_path = ?", [str(context.folder)])
                if is_wrapped:
                    connection.begin()
                for statement in statements:
                    connection.execute(*statement)
                result = _result(connection, statements[-1].text)
                if is_wrapped:
                    connection.commit()
            except EtlanticError:
                raise
            except Exception as failure:
                return _failed(failure, context)
        return Outcome(result)


def _connected(options: Mapping[str, Any], context: Context) -> AbstractContextManager[Any]:
    from etlantic.stores.discovery import store_at

    database = options.get("database", ":memory:").removeprefix("duckdb:")
    # As a store, it waits for the runs and tasks that have the file.
    store: Any = store_at(f"duckdb:{database if database == ':memory:' else context.path(database)}")
    connected: AbstractContextManager[Any] = store.connected()
    return connected


@contextmanager
def _interrupted(connection: Any, seconds: float | None) -> Iterator[None]:
    timer = threading.Timer(seconds or 0, connection.interrupt)
    if seconds:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _result(connection: Any, statement: str) -> dict[str, Any]:
    columns, rows = [column[0] for column in connection.description or ()], connection.fetchall()
    # A statement that gives no rows gives one of these columns.
    if columns in (["Count"], ["Success"]) and not re.match(r"\W*(select|from|with)\b", statement, re.I):
        return sql.result_of([], [], sum(count for (count,) in rows))
    return sql.result_of(columns, [dict(zip(columns, row, strict=True)) for row in rows], len(rows))


def _failed(failure: Exception, context: Context) -> Outcome:
    if (name := type(failure).__name__) == "InterruptException":
        return timed_out(context.timeout)
    message = sql.without_values(str(failure)) if name in _ABOUT_VALUES else str(failure).partition("\n\n")[0]
    message = sql.with_advice(message)
    return Outcome(error=Failure("duckdb", message, retryable=name in _MAY_PASS, details={"exception_type": name}))
