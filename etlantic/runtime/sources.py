"""Inputs that are named rather than passed: local files, URIs and tables."""

from __future__ import annotations

import os

from etlantic.analysis import relations
from etlantic.backend.program import Table
from etlantic.catalog.registry import cast
from etlantic.errors import Code, EtlanticError
from etlantic.files import options
from etlantic.files.reading.opening import open_file, open_remote
from etlantic.files.text.names import candidates
from etlantic.ir.schema import Field, Schema
from etlantic.runtime.session import Dataset, Session
from etlantic.types import model as t


def open_source(
    source: str | os.PathLike[str] | options.File | options.Table,
    contract: Schema | None,
    session: Session,
    subject: str,
) -> Table:
    compiler, connection = session.compiler, session.connection
    if isinstance(source, options.Table):
        try:
            native = compiler.files.table(source.name, connection)
        except LookupError:
            message = f"{subject}: there is no table {source.name!r}. Pass the connection= that has it."
            raise EtlanticError(Code.BAD_INPUT, message) from None
        if native is None:
            raise EtlanticError(Code.UNSUPPORTED, f"The {compiler.name} engine has no tables. Pass a file or a frame.")
        return compiler.adopt(native, connection)
    file = options.as_file(source)
    if not file.is_remote:
        return open_file(file, contract, compiler, connection)
    table, kind = open_remote(file, compiler, connection)
    return (
        _cast_to_contract(table, contract, file.header, session)
        if contract and kind not in ("parquet", "ipc")
        else table
    )


def _cast_to_contract(table: Table, contract: Schema, has_header: bool, session: Session) -> Table:
    """Text at a URI cannot be looked over first, so its cells get the strict casts of any plan."""
    from etlantic.runtime.execution import evaluate, source_of

    source = source_of(Dataset(session, table))
    found = (
        candidates(contract.names, source.schema.names) if has_header else [[at] for at in range(len(source.schema))]
    )
    wanted = {positions[0]: field for field, positions in zip(contract, found, strict=False) if len(positions) == 1}
    columns = []
    for position, field in enumerate(source.schema):
        value, declared = field.ref, wanted.get(position, field)
        exact = field.type is t.String or field.type.kind == declared.type.kind or declared.type.kind == "decimal"
        converted = cast(value, declared.type) if exact else value
        columns.append((Field.of(declared.name, converted), converted))
    return evaluate(relations.project(source, columns)).table
