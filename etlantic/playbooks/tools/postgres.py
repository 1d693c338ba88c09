"""`postgres`: SQL on a Postgres server."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.keychain import conceal_password
from etlantic.playbooks.shapes import TEXT
from etlantic.playbooks.tool import Context, Failure, Outcome, Tool, timed_out
from etlantic.playbooks.tools import statements as sql

_ADDRESSES = ("auth", "url", "dsn", "connection", "database")
# Classes of SQLSTATE: a lost connection, a deadlock or conflict, no resources, a lock, and a server that is stopping.
_MAY_PASS = ("08", "40", "53", "55P03", "57P")
_CANCELLED = "57014"
_CONNECT_SECONDS = 30


class PostgresTool(Tool):
    options = {**dict.fromkeys(_ADDRESSES, TEXT), **sql.OPTIONS}
    required = (_ADDRESSES, sql.COMMANDS)
    in_pieces = sql.COMMANDS
    keeps_time = True

    def run(self, options: Mapping[str, Any], context: Context) -> Outcome:
        # DBOS brings it.
        import psycopg
        from psycopg.rows import dict_row

        statements = sql.statements_of(options)
        try:
            with psycopg.connect(**_settings(options, context), autocommit=True) as connection:
                connection.execute("SET TimeZone = 'UTC'")
                if context.timeout:
                    connection.execute(f"SET statement_timeout = {max(int(context.timeout * 1000), 1)}")
                cursor = psycopg.RawCursor(connection, row_factory=dict_row)
                with connection.transaction() if sql.needs_transaction(statements, options) else nullcontext():
                    for text, values in statements:
                        cursor.execute(text.encode(), list(map(_adapted, values)) or None)
                    columns = [column.name for column in cursor.description or ()]
                    result = sql.result_of(columns, cursor.fetchall() if columns else [], max(cursor.rowcount, 0))
        except psycopg.Error as failure:
            state = failure.sqlstate
            facts = {"pg": {"code": state, "sqlstate": state}}
            if state == _CANCELLED and context.timeout:
                return attrs.evolve(timed_out(context.timeout), facts=facts)
            # The details, which are left out, quote the row.
            message = failure.diag.message_primary or str(failure).partition("\n")[0]
            message = sql.without_values(message) if state and state.startswith("22") else sql.with_advice(message)
            may_pass = state.startswith(_MAY_PASS) if state else isinstance(failure, psycopg.OperationalError)
            return Outcome(error=Failure("postgres", message, retryable=may_pass), facts=facts)
        return Outcome(result, facts={"pg": {"code": None, "sqlstate": None}})


def _settings(options: Mapping[str, Any], context: Context) -> dict[str, Any]:
    import psycopg

    if "auth" in options:
        address = context.keychain[context.keychain.entry(options["auth"]).name]
    else:
        address = conceal_password(next(options[name] for name in _ADDRESSES if name in options))
    try:
        return {"connect_timeout": _CONNECT_SECONDS, **psycopg.conninfo.conninfo_to_dict(address)}
    except psycopg.Error:
        # Its message quotes any part of the address.
        message = "The database's address is not of the form postgresql://user:password@host/database."
        raise EtlanticError(Code.BAD_OPTION, message) from None


def _adapted(value: Any) -> Any:
    """A list of plain values is an array. Whatever has a mapping in it is `jsonb`."""
    from psycopg.types.json import Jsonb

    is_json = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))
    return Jsonb(value) if is_json else value
