"""A Delta table's files as an engine reads and writes them. Where it has workers, no row comes to this process."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa

from etlantic.backend import Code, EtlanticError, Field, Schema, Sink, Table, column_name
from etlantic.errors import code_named
from etlantic.interface.failures import engine_errors
from etlantic.io.arrow import as_declared
from etlantic.io.files import hive
from etlantic.io.files.leases import Lease
from etlantic.io.files.reading.columnar import ColumnarFiles
from etlantic.io.files.reading.locate import Located
from etlantic.io.files.reading.opening import own_scan
from etlantic.io.files.reading.partitions import Partitions
from etlantic.io.files.tables import arrow_schema, as_held, in_memory, stored
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest
from etlantic.stores.delta.drafts import Draft
from etlantic.stores.delta.lake import Lake
from etlantic.stores.delta.parts import DataFile, Part, PartWriter, file_prefix, read_parts
from etlantic.stores.engine_tables import arranged
from etlantic.types import model as t

_TEXT = Schema([Field("text", t.String)])
# The partition values that an engine spells in a folder's name as Delta does in its log.
_PLAIN_KINDS = ("string", "integer", "boolean", "date")


def scan(draft: Draft, session: Session, files: Iterable[str] | None = None) -> Table:
    """The rows of these files, or of all, with the table's columns."""
    schema = draft.schema
    assert schema is not None
    compiler, connection = session.compiler, session.connection
    chosen = {path: draft.files[path] for path in (draft.files if files is None else files)}
    if chosen and not draft.feature:
        if not draft.lake.is_remote and (table := _scanned(draft, schema, chosen, session)):
            return table
        if compiler.files.has_workers:
            with engine_errors(compiler.name):
                paths = in_memory([pa.table([list(chosen)], schema=arrow_schema(_TEXT))], _TEXT, compiler, connection)
                read = partial(_read_by_a_worker, draft.lake, draft.folder, chosen, schema)
                return Table(compiler.map_batches(paths, read, schema, connection), schema)
    wanted = arrow_schema(schema)
    return stored((piece.cast(wanted) for piece in draft.read(schema, files=chosen)), schema, compiler, connection)


def _scanned(draft: Draft, schema: Schema, files: Mapping[str, DataFile], session: Session) -> Table | None:
    paths = tuple(draft.lake.path(draft.folder, path) for path in files)
    located = Located("parquet", paths, paths, draft.lake.path(draft.folder), ((),) * len(paths), Lease(paths))
    try:
        reader = ColumnarFiles(located, ReadRequest(session, None, "The Delta table"))
    except EtlanticError:
        # Files of several ages or writers may disagree, and then the log's types decide.
        return None
    if reader.unreadable or not reader.schema or not {*reader.schema.names} <= {*schema.names} - {*draft.keys}:
        return None
    keys = [schema[key] for key in draft.keys]
    values = [column.to_pylist() for column in draft.partition_values(files).values()]
    table = own_scan(reader, located, Partitions.of(keys, values, len(paths)), session)
    return table and arranged(table, schema, session)


def _read_by_a_worker(
    lake: Lake, folder: str, files: Mapping[str, DataFile], schema: Schema, pieces: Iterable[pa.Table], _: int
) -> Iterator[pa.Table]:
    own = {path: files[path] for piece in pieces for path in piece[0].to_pylist()}
    return (as_held(piece, schema) for piece in read_parts(lake, folder, own, arrow_schema(schema)))


def write(draft: Draft, rows: Table, session: Session) -> list[str]:
    """Adds `rows`, whose columns have the table's names, and gives the paths of the new files."""
    assert draft.schema is not None
    compiler, connection, writer = session.compiler, session.connection, draft.writer()
    if not compiler.files.has_workers:
        return draft.write(Dataset(session, rows).pieces())
    parts = _written_natively(writer, draft.schema, rows, session)
    if parts is None:
        with engine_errors(compiler.name):
            handle = compiler.map_batches(rows, partial(_written_by_a_worker, writer, rows.schema), _TEXT, connection)
        parts = list(map(json.loads, Dataset(session, Table(handle, _TEXT)).to_arrow()[0].to_pylist()))
        if failed := next((part for part in parts if "failure" in part), None):
            raise EtlanticError(code_named(failed["failure"]) or Code.STORE_FAILED, failed["message"])
        if not all(writer.lake.is_remote or writer.lake.has(writer.folder, part["path"]) for part in parts):
            message = f"{writer.lake.shown}: the engine's workers do not see this folder. Mount it on every node."
            raise EtlanticError(Code.BAD_FILE, message)
    return draft.add(parts)


def widen(draft: Draft, session: Session) -> None:
    """Does in the engine what `Draft.change` would do here."""
    if narrower := draft.narrower_files():
        write(draft, scan(draft, session, narrower), session)
        draft.remove(narrower)


def _written_natively(writer: PartWriter, schema: Schema, rows: Table, session: Session) -> list[Part] | None:
    """By the engine's own writer, which needs no Python on its workers."""
    lake, keys, compiler = writer.lake, writer.keys, session.compiler
    if lake.is_remote or writer.strict or any(schema[key].type.kind not in _PLAIN_KINDS for key in keys):
        return None
    if (whole := arranged(rows, schema, session)) is None:
        return None
    lake.make(writer.folder)
    sink = Sink(
        lake.path(writer.folder, file_prefix(writer.run) + uuid.uuid4().hex), True, writer.columns, keys, "snappy"
    )
    with engine_errors(compiler.name):
        if compiler.files.write(compiler.export(whole, session.connection), sink, session.connection) is None:
            return None
    parts = []
    for file in sink.parts():
        texts = _texts(keys, file.relative_to(sink.path).parts[:-1])
        os.rename(file, path := lake.path(writer.folder, name := writer.new_name(texts)))
        if json.loads((part := writer.finished(name, texts))["stats"])["numRecords"]:
            parts.append(part)
        else:
            os.remove(path)
    shutil.rmtree(sink.path)
    return parts


def _texts(keys: Sequence[str], folders: Sequence[str]) -> dict[str, str | None]:
    return {key: text for key, (_, text) in zip(keys, hive.pairs_of(folders), strict=True)}


def _written_by_a_worker(writer: PartWriter, schema: Schema, pieces: Iterable[pa.Table], _: int) -> Iterator[pa.Table]:
    try:
        with writer.lake.coded():
            found = writer.write(as_declared(piece, schema) for piece in pieces)
    except EtlanticError as error:
        # Raised here, it would reach the user as a failure of the engine.
        found = [{"failure": error.code, "message": error.message}]
    yield pa.table([pa.array(map(json.dumps, found), pa.string())], [column_name(0)])
