"""Scans and streams of Arrow rows as an engine's tables, and tables as streams."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import attrs
import pyarrow as pa

from etlantic.errors import Code, EtlanticError
from etlantic.interface.compiler import Compiler
from etlantic.interface.failures import engine_errors
from etlantic.interface.files import Scan
from etlantic.interface.program import EngineTable, column_name
from etlantic.io.arrow import respelled
from etlantic.io.blame import Suspect
from etlantic.io.files.leases import Lease
from etlantic.io.session import Dataset, Session
from etlantic.ir.schema import Schema
from etlantic.scratch.paths import scratch_path
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type

# Rows that we had to read or keep ourselves stay in memory up to this size, and go to disk beyond it.
MEMORY_BYTES = 64 << 20
_ODD_NAME = re.compile(r"|\*|\^.*\$|.*\0.*", re.S)


def arrow_schema(schema: Schema) -> pa.Schema:
    return pa.schema([(field.name, to_arrow_type(field.type)) for field in schema])


def _bare(found: t.DataType) -> t.DataType:
    """What an engine holds: neither the labels of zones nor the names in a struct."""
    if isinstance(found, t.Struct):
        return t.Struct(("", _bare(child)) for child in found.children)
    return t.with_children(_unlabelled(found), map(_bare, found.children))


def _unlabelled(found: t.DataType) -> t.DataType:
    return t.Zoned if isinstance(found, t.Datetime) and found.zone else found


def are_plain(names: Sequence[str]) -> bool:
    """Engines match names without case, rename an empty one, take some for patterns, and want at least one."""
    return 0 < len(names) == len({name.lower() for name in names}) and not any(map(_ODD_NAME.fullmatch, names))


def has_plain_names(of: t.DataType) -> bool:
    return all(are_plain(part.names) for part in of.parts() if isinstance(part, t.Struct))


def scanned(scan: Scan, schema: Schema, lease: Lease, compiler: Compiler[Any], connection: Any) -> EngineTable | None:
    """The engine's own scan under `schema`, unless it declines or would give other types."""
    try:
        with engine_errors(compiler.name):
            table = _adopted(scan, schema, lease, compiler, connection)
    except EtlanticError as failure:
        # An engine may be stricter than Arrow about parts of a footer that Arrow does not show.
        if scan.verify is None or failure.code not in (Code.ENGINE_FAILED, Code.BAD_FILE):
            raise
        return None
    if table is None:
        return None

    def remake() -> EngineTable:
        # What was proved of text cannot last, but a columnar file describes itself to the engine.
        again = attrs.evolve(scan, is_lasting=True, facts=None)
        if scan.format in ("parquet", "ipc") and (lazy := _adopted(again, schema, lease, compiler, connection)):
            return lazy
        return stored(Dataset(Session(compiler, connection, "UTC"), table).pieces(), schema, compiler, connection)

    return attrs.evolve(table, remake=remake)


def _adopted(scan: Scan, schema: Schema, lease: Lease, compiler: Compiler[Any], connection: Any) -> EngineTable | None:
    is_by_name = scan.format != "csv"
    if is_by_name and not has_plain_names(t.Struct((*scan.columns, *scan.partitions))):
        return None
    native = compiler.files.scan(scan, connection)
    if native is None:
        return None
    table = compiler.adopt(native, connection)
    if [_bare(field.type) for field in table.schema] != [_bare(field.type) for field in schema]:
        return None
    leases = frozenset((lease, Suspect(scan.verify)) if scan.verify else (lease,))
    return EngineTable(table.handle, schema, leases=leases, is_unordered=True, facts=scan.facts, size=lease.size)


def kept(dataset: Dataset, room: int | None = None) -> EngineTable:
    """Runs `dataset`, and gives a table of its rows: the engine's own if it has such, or else ours."""
    compiler, connection, schema = dataset.session.compiler, dataset.session.connection, dataset.table.schema
    with dataset.running() as table:
        if (handle := compiler.files.keep(table, connection)) is not None:
            return EngineTable(handle, schema, size=dataset.table.size)
    # Making `table` may have run Python, which must not run again.
    return stored(Dataset(dataset.session, table).pieces(), schema, compiler, connection, room)


def stored(
    pieces: Iterable[pa.Table],
    schema: Schema,
    compiler: Compiler[Any],
    connection: Any,
    room: int | None = None,
    *,
    packs: bool = True,
) -> EngineTable:
    """A table of `pieces`, which have exactly the types of `schema`. Less `room` sends them to disk sooner.

    Unless it `packs` them there, they take about the room of their text, and half the time.
    """
    most = MEMORY_BYTES if room is None else min(room, MEMORY_BYTES)
    # Parquet has no struct without fields.
    may_spill = has_plain_names(_inner(schema))
    rest, held, size = iter(pieces), [], 0
    for piece in rest:
        held.append(piece)
        if (size := size + piece.nbytes) > most and may_spill:
            return _spilled(chain(_drained(held), rest), schema, compiler, connection, packs)
    return in_memory(held, schema, compiler, connection)


def in_memory(pieces: Iterable[pa.Table], schema: Schema, compiler: Compiler[Any], connection: Any) -> EngineTable:
    inner = _inner(schema)
    held = [_viewed(piece, inner) for piece in pieces] or [pa.schema(to_arrow_type(inner)).empty_table()]
    rows = pa.concat_tables(held)
    return EngineTable(compiler.from_arrow(rows, schema, connection), schema, size=rows.nbytes)


def as_held(piece: pa.Table, schema: Schema) -> pa.Table:
    """A piece that has exactly the types of `schema`, as `Compiler.from_arrow` takes it."""
    return _viewed(piece, _inner(schema))


def _inner(schema: Schema) -> t.Struct:
    """The columns under the names that they have inside an engine."""
    return t.Struct((column_name(position), t.stored_type(field.type)) for position, field in enumerate(schema))


def _viewed(piece: pa.Table, columns: t.DataType) -> pa.Table:
    return pa.table(list(map(respelled, piece.columns, columns.children)), schema=pa.schema(to_arrow_type(columns)))


def _spilled(
    pieces: Iterable[pa.Table], schema: Schema, compiler: Compiler[Any], connection: Any, packs: bool
) -> EngineTable:
    import pyarrow.parquet as pq

    # An engine may not know a zone's label, and holds none anyway.
    inner = _inner(schema)
    columns = t.Struct((name, t.with_leaves(found, _unlabelled)) for name, found in inner.fields)
    path = scratch_path(".parquet")
    codec = "snappy" if packs else "none"
    with pq.ParquetWriter(path, pa.schema(to_arrow_type(columns)), use_dictionary=False, compression=codec) as writer:
        for piece in pieces:
            writer.write_table(_viewed(piece, columns))
    lease = Lease([path], temporary=True)
    if table := _adopted(Scan("parquet", (path,), columns.fields), schema, lease, compiler, connection):
        return table
    with pq.ParquetFile(path) as kept:
        return in_memory(map(pa.table, kept.iter_batches()), schema, compiler, connection)


def _drained(held: list[pa.Table]) -> Iterator[pa.Table]:
    while held:
        yield held.pop(0)
