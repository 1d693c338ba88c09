"""An input's files as an engine's table."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

import attrs
import pyarrow as pa

from etlantic.interface.program import EngineTable
from etlantic.io.files.options import File, file_error, os_errors
from etlantic.io.files.reading import fetching
from etlantic.io.files.reading.columnar import ColumnarFiles
from etlantic.io.files.reading.gathering import gather, uri_of
from etlantic.io.files.reading.listing import Listing
from etlantic.io.files.reading.locate import COLUMNAR, Located
from etlantic.io.files.reading.partitions import (
    Partitions,
    check_stored_keys,
    read_keys,
    read_partitions,
    repeated,
    under_contract,
)
from etlantic.io.files.reading.reader import Reader
from etlantic.io.files.tables import MEMORY_BYTES, in_memory, scanned, stored
from etlantic.io.session import Session
from etlantic.io.source import ReadRequest
from etlantic.ir.provenance import FILE, URI
from etlantic.ir.schema import Field, Schema
from etlantic.types.model import String

_KEY_OPTIONS = {"date_order", "time_zone"}
_TEXT_OPTIONS = {"format", "encoding", "null", "decimal", "date_format", *_KEY_OPTIONS}
_ROW_OPTIONS = {"header", "skip_lines", "skip_rows", "skip_footer", "trim", *_TEXT_OPTIONS}
_CSV_OPTIONS = {"separator", "escape", "spreadsheet_safe", *_ROW_OPTIONS}
_OPTIONS = {"csv": _CSV_OPTIONS, "tsv": _CSV_OPTIONS, "xlsx": {"sheet", *_ROW_OPTIONS} - {"encoding"}}


def open_files(files: Sequence[File], request: ReadRequest, listings: Sequence[Listing] | None = None) -> EngineTable:
    """Files, folders, globs, archives and URIs. With a contract, text is read as its types."""
    located = gather(files, listings, request)
    if formats := dict.fromkeys(reading.format for reading in located.readings if reading.file.format is None):
        request.inferred["format"] = " or ".join(formats)
    for why, names in located.skipped.items():
        request.inferred[f"left out ({why})"] = str(len(names))
    table = _table(located, request)
    request.inferred.update({key: located.as_shown(text) for key, text in request.inferred.items()})

    def trace(names: Sequence[str]) -> EngineTable:
        located.lease.check()
        return _table(located, attrs.evolve(request, inferred={}), names)

    return attrs.evolve(table, trace=trace)


def _table(located: Located, request: ReadRequest, provenance: Sequence[str] = ()) -> EngineTable:
    file = located.readings[0].file
    with os_errors(file.shown, "read"), located.named_in_errors():
        located, keyed = under_contract(located, request)
        reader = _reader(located, keyed, [name for name in provenance if name not in (URI, FILE)])
        partitions = read_partitions(located, file, request, reader.schema.names)
        lacks_keys = check_stored_keys(reader, located, file, request.session.zone)
        partitions = _with_names(partitions, located, [name for name in provenance if name in (URI, FILE)])
        return table_of(reader, located, partitions, request.session, may_scan=not lacks_keys)


def _with_names(partitions: Partitions, located: Located, wanted: Sequence[str]) -> Partitions:
    """What each file is called is one more key, so the engine's own scan can give it."""
    if not wanted:
        return partitions
    rows = []
    for keys, path, (file, _, label) in zip(partitions.values, located.shown, located.readings, strict=True):
        shown = path.encode(errors="replace").decode()
        names = {URI: uri_of(shown, file) + label, FILE: shown + label}
        rows.append((*keys, *(names[name] for name in wanted)))
    return Partitions((*partitions.fields, *(Field(name, String) for name in wanted)), tuple(rows))


def _reader(located: Located, request: ReadRequest, provenance: Sequence[str]) -> Reader:
    for file, kind, _ in dict.fromkeys(located.readings):
        stored_options = {"format", *(_KEY_OPTIONS if located.keys else ())}
        file.refuse_options_but(
            stored_options if kind in COLUMNAR else _OPTIONS.get(kind, _TEXT_OPTIONS), f"reading {kind}"
        )
    if located.format in COLUMNAR:
        return ColumnarFiles(located, request)
    from etlantic.io.files.reading.stored_keys import stored_keys
    from etlantic.io.files.reading.textual import TextFiles

    added = {*located.keys} - {*stored_keys(located, request)}
    own = request.contract and Schema(field for field in request.contract if field.name not in added)
    return TextFiles(located, attrs.evolve(request, contract=own), provenance)


def table_of(
    reader: Reader, located: Located, partitions: Partitions, session: Session, *, may_scan: bool = True
) -> EngineTable:
    """The engine's own scan where that is sure to agree with `reader`, and otherwise what `reader` reads."""
    if not reader.schema and not partitions.fields and not reader.unreadable:
        raise file_error(located.shown[0], "it has no columns. Give a contract, or check the export that made it")
    schema, pieces = Schema((*reader.schema, *partitions.fields)), _pieces(reader, located, partitions, session.zone)
    if located.is_for_cluster:
        table = _handed_over(pieces, schema, located, session)
    else:
        scan = own_scan(reader, located, partitions, session) if may_scan else None
        is_text = located.format not in (*COLUMNAR, "orc")
        # Rows that are likely to go to disk need not fill the memory first.
        room = 0 if is_text and located.lease.size > 2 * MEMORY_BYTES else None
        table = scan or stored(pieces, schema, session.compiler, session.connection, room, packs=not is_text)
    return attrs.evolve(table, unreadable={name: located.as_shown(why) for name, why in reader.unreadable.items()})


def own_scan(reader: Reader, located: Located, partitions: Partitions, session: Session) -> EngineTable | None:
    if not (plain := reader.native()):
        return None
    scan, schema = plain
    # Engines match names without case, and a text file may have a column that the contract takes from its folder.
    if {name.lower() for name, _ in scan.columns} & {field.name.lower() for field in partitions.fields}:
        return None
    scan = attrs.evolve(
        scan,
        base=os.path.abspath(located.base),
        partitions=tuple((field.name, field.type) for field in partitions.fields),
        partition_values=partitions.values,
    )
    return scanned(scan, Schema((*schema, *partitions.fields)), located.lease, session.compiler, session.connection)


def _pieces(reader: Reader, located: Located, partitions: Partitions, zone: str) -> Iterator[pa.Table]:
    keys = {*located.keys} - {field.name for field in partitions.fields}
    stored_keys = [(at, field) for at, field in enumerate(reader.schema) if field.name in keys]
    for position, texts in enumerate(located.partitions):
        for columns, rows in reader.pieces(position):
            columns = [*columns, *partitions.columns(position, rows)]
            for at, field in stored_keys:
                columns[at] = _filled(columns[at], field, texts.get(field.name), located.shown[position], zone)
            yield pa.table(columns, list(map(str, range(len(columns)))))


def _filled(column: pa.Array, field: Field, text: str | None, place: str, zone: str) -> pa.Array:
    """Where only some files store a key, the others have it from their folders."""
    if text is not None and text != "NULL" and column.null_count == len(column):
        return repeated(read_keys([text], field, File(place), zone)[text], field.type, len(column))
    return column


def _handed_over(pieces: Iterable[pa.Table], schema: Schema, located: Located, session: Session) -> EngineTable:
    """For an engine on other machines, which cannot open a file of ours."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + piece.nbytes) > fetching.CLUSTER_BYTES:
            raise fetching.too_large_for_a_cluster(f"{located.shown[0]}, with any files beside it,")
    return in_memory(held, schema, session.compiler, session.connection)
