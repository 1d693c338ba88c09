"""Chooses the engine for what the user passes, and opens each input as a table in it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from etlantic.backend.compiler import Compiler
from etlantic.backend.discovery import Engine, get_compiler, owner_of
from etlantic.backend.failures import engine_errors
from etlantic.backend.program import Table
from etlantic.errors import Code, EtlanticError
from etlantic.files.options import File
from etlantic.files.options import Table as CatalogTable
from etlantic.ir.schema import Schema
from etlantic.runtime.session import Dataset, Session
from etlantic.types.model import check_zone


def _package(data: object) -> str:
    return type(data).__module__.partition(".")[0]


def native_owner(data: object) -> Compiler[Any] | None:
    """The engine whose own frame `data` is, if any."""
    plain = isinstance(data, str | os.PathLike | File | CatalogTable | list | tuple | Mapping | Dataset)
    return None if plain or _package(data) in ("pyarrow", "pandas") else owner_of(data)


def open_session(inputs: Iterable[Any], engine: Engine | None, connection: Any, zone: str | None) -> Session:
    """The engine is the one named, else that of the native inputs, else that of the connection, else the default."""
    inputs = list(inputs)
    earlier = [data.session for data in inputs if isinstance(data, Dataset)]
    owners = [session.compiler for session in earlier] + [owner for data in inputs if (owner := native_owner(data))]
    if engine is None and len({owner.name for owner in owners}) > 1:
        names = " and ".join(sorted({owner.name for owner in owners}))
        raise EtlanticError(Code.BAD_INPUT, f"The inputs belong to {names}. Choose one with engine=.")
    if engine is None and (owners or connection is not None):
        engine = owners[0] if owners else owner_of(connection)
    compiler = get_compiler(engine)
    earlier = [session for session in earlier if session.compiler.name == compiler.name]
    if connection is None and earlier:
        connection = earlier[0].connection
    zone = check_zone(zone or (earlier[0].zone if earlier else "UTC"))
    with engine_errors(compiler.name):
        return Session(compiler, compiler.connect(connection, [data for data in inputs if compiler.owns(data)]), zone)


def open_input(data: Any, contract: Schema | None, session: Session, subject: str) -> Table:
    """`data` as a table of the session's engine. Without a contract, every column must have a portable type."""
    with engine_errors(session.compiler.name):
        table = _open(data, contract, session, subject)
    for name, reason in table.unreadable.items():
        if contract is None or name in contract.names:
            raise EtlanticError(Code.BAD_INPUT, f"{subject} cannot use column {name!r}: {reason}. Cast or drop it.")
    return table


def _open(data: Any, contract: Schema | None, session: Session, subject: str) -> Table:
    compiler = session.compiler
    if isinstance(data, str | os.PathLike | File | CatalogTable):
        from etlantic.runtime.sources import open_source

        return open_source(data, contract, session, subject)
    if isinstance(data, Dataset):
        if data.session.compiler.name == compiler.name and data.session.connection is session.connection:
            return data.runnable()
        data = data.to_arrow()
    elif compiler.owns(data):
        return compiler.adopt(data, session.connection)
    elif owner := native_owner(data):
        foreign = open_session([data], owner, None, session.zone)
        data = Dataset(foreign, open_input(data, contract, foreign, subject)).to_arrow()
    from etlantic.files.statistics import arrow_facts
    from etlantic.runtime import arrow

    converted, schema, unreadable = arrow.normalized(_as_arrow(data, contract, subject), contract, subject)
    return Table(
        compiler.from_arrow(converted, schema, session.connection), schema, unreadable, facts=arrow_facts(converted)
    )


def _as_arrow(data: Any, contract: Schema | None, subject: str) -> Any:
    import pyarrow as pa

    from etlantic.runtime import arrow

    if isinstance(data, pa.Table):
        return data
    if _package(data) == "pandas" and hasattr(data, "columns"):
        return arrow.from_pandas(data, contract, subject)
    if isinstance(data, list | tuple):
        return arrow.from_rows(data, contract, subject)
    if isinstance(data, Mapping):
        return arrow.from_columns(data, contract, subject)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        # A lone column has these methods too.
        with suppress(pa.ArrowInvalid):
            return pa.table(data)
    raise EtlanticError(
        Code.BAD_INPUT,
        f"{subject} is a {type(data).__name__}. Pass a file path, an Arrow table, a pandas frame, "
        "a list of dicts, or an engine's own frame.",
    )
