"""Writes datasets to their destinations: all of the local ones, or none."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from etlantic.backend.failures import engine_errors
from etlantic.backend.files import Sink
from etlantic.backend.program import Table
from etlantic.errors import Code, EtlanticError
from etlantic.files.options import file_error, os_errors, remote_errors
from etlantic.files.scratch import scratch_path
from etlantic.files.tables import arrow_schema
from etlantic.files.writing.destination import Destination
from etlantic.files.writing.staging import Staging
from etlantic.files.writing.streams import write_empty_part, write_stream
from etlantic.ir.schema import Schema
from etlantic.ir.states import state_positions
from etlantic.runtime.session import Dataset
from etlantic.types import model as t

# Told the position of each output as its turn comes, and the folder in which it grows.
Observer = Callable[[int, Path | None], None]


def write_outputs(outputs: Sequence[tuple[Dataset, Destination]], observer: Observer | None = None) -> list[int]:
    """Gives the number of rows written to each."""
    for dataset, destination in outputs:
        destination.check(dataset.table.schema)
    rows = [0] * len(outputs)
    printed = []
    with os_errors(None, "write"), Staging() as staging:
        places: dict[int, Path | None] = {}
        for position, (_, destination) in enumerate(outputs):
            if destination.file.path == "-":
                printed.append(Path(scratch_path()))
                places[position] = printed[-1]
            elif not destination.file.is_remote and not _is_left_alone(destination):
                with os_errors(destination.file.path, "write"):
                    places[position] = staging.place_for(destination.file.path, append=destination.mode == "append")
        # What goes to a URI cannot be taken back, so it goes last.
        places |= {position: None for position, (_, destination) in enumerate(outputs) if destination.file.is_remote}
        for position, place in places.items():
            if observer:
                observer(position, place and place.parent)
            dataset, destination = outputs[position]
            rows[position] = _write_local(dataset, destination, place) if place else _write_remote(dataset, destination)
    for copy in printed:
        _print(copy)
    return rows


def _is_left_alone(destination: Destination) -> bool:
    if destination.mode in ("overwrite", "append") or not os.path.lexists(destination.file.path):
        return False
    if destination.mode == "error":
        raise file_error(destination.file.path, 'it exists already. To replace it, write with mode("overwrite")')
    return True


def _write_local(dataset: Dataset, destination: Destination, place: Path) -> int:
    schema, compiler = dataset.table.schema, dataset.session.compiler
    with engine_errors(compiler.name), os_errors(destination.file.path, "write"):
        rows = None
        if destination.encoding.format == "parquet" and _is_ordinary(schema, destination.file.partition_by):
            sink = _sink(destination, str(place), dataset.table, "overwrite")
            rows = compiler.files.write(dataset.exported(), sink, dataset.session.connection)
        if rows is None:
            with closing(dataset.pieces(f"{place}.parts")) as pieces:
                rows = write_stream(pieces, schema, place, destination)
        if destination.is_folder:
            if (
                not rows
                and destination.file.partition_by
                and not (destination.mode == "append" and os.path.isdir(destination.file.path))
            ):
                write_empty_part(schema, place, destination)
            (place / "_SUCCESS").touch()
    return rows


def _is_ordinary(schema: Schema, partition_by: Sequence[str]) -> bool:
    """Whether the engines' own Parquet writers all keep these names and types, and spell these folders alike."""
    parts = list(t.Struct((field.name, field.type) for field in schema).parts())
    groups = [[name.lower() for name in part.names] for part in parts if isinstance(part, t.Struct)]
    return (
        all(
            names and len(set(names)) == len(names) and all(name and "\0" not in name for name in names)
            for names in groups
        )
        and not {"null", "duration", "time"} & {part.kind for part in parts}
        and all(schema[key].type.kind in ("string", "integer", "date", "boolean") for key in partition_by)
    )


def _write_remote(dataset: Dataset, destination: Destination) -> int:
    file, encoding, compiler = destination.file, destination.encoding, dataset.session.compiler
    rows = None
    has_tokens = encoding.format != "parquet" and state_positions(dataset.table.schema)
    if not has_tokens and not (encoding.csv.null or encoding.csv.quote_all or encoding.csv.spreadsheet_safe):
        with remote_errors(file, compiler.name, "write"):
            sink = _sink(destination, file.path, dataset.table, destination.mode)
            rows = compiler.files.write(dataset.exported(), sink, dataset.session.connection)
    if rows is None:
        raise EtlanticError(
            Code.UNSUPPORTED,
            f"The {compiler.name} engine cannot write {encoding.format} to a URI with these options and in mode "
            f"{destination.mode!r}. Use Parquet and mode 'overwrite', or write locally and copy it to {file.shown}.",
        )
    return rows


def _sink(destination: Destination, path: str, table: Table, mode: str) -> Sink:
    file, encoding = destination.file, destination.encoding
    return Sink(
        encoding.format,
        path,
        file.is_remote,
        destination.is_folder,
        arrow_schema(table.schema),
        file.partition_by,
        encoding.compression,
        mode,
        {"separator": encoding.csv.separator, "header": encoding.csv.header, "escape": encoding.csv.escape},
        keeps_order=not table.is_unordered,
    )


def _print(path: Path) -> None:
    sys.stdout.flush()
    with path.open("rb") as written:
        shutil.copyfileobj(written, sys.stdout.buffer)
    path.unlink()
