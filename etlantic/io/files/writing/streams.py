"""Writing a stream of Arrow rows to a file, or to a folder that may be partitioned."""

from __future__ import annotations

import contextlib
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa

from etlantic.io.files import hive
from etlantic.io.files.parallel import in_order
from etlantic.io.files.tables import arrow_schema
from etlantic.io.files.writing.changes import Part
from etlantic.io.files.writing.contents import Names
from etlantic.io.files.writing.file_writer import FileWriter
from etlantic.io.files.writing.render import as_text
from etlantic.io.files.writing.target import Target
from etlantic.ir.schema import Schema

_PIECE_ROWS = 1 << 16
_MAX_OPEN_FILES = 128
# Rows are gathered up to this size before they are dealt out, so that each partition gets long runs.
_DEAL_BYTES = 32 << 20


class Parts:
    """Gives out places for files. They lie side by side, under names that no reader takes for data."""

    def __init__(self, stage: Path, suffix: str) -> None:
        self.stage, self._ending = stage, f"{uuid.uuid4()}{suffix}"
        self.made: list[Part] = []

    def add(self, folders: Names = (), name: str | None = None) -> Path:
        number = len(self.made)
        self.made.append(Part(folders, name or f"part-{number:05}-{self._ending}", self.stage / f"{number}.partial"))
        return self.made[-1].staged


class _Series(FileWriter):
    """Starts a new file whenever one has `max_rows`."""

    def __init__(self, open_next: Callable[[], FileWriter], max_rows: int) -> None:
        self._open_next, self._max_rows = open_next, max_rows
        self._writer, self._room = open_next(), max_rows

    def add(self, encoded: pa.Table) -> None:
        while len(encoded):
            if not self._room:
                self._writer.close()
                self._writer, self._room = self._open_next(), self._max_rows
            rows, encoded = encoded[: self._room], encoded[self._room :]
            self._writer.add(self._writer.encode(rows))
            self._room -= len(rows)

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()


def _opened(parts: Parts, folders: Names, schema: Schema, arrow: pa.Schema, target: Target) -> FileWriter:
    def open_next() -> FileWriter:
        return target.encoding.open(parts.add(folders), schema, arrow)

    return _Series(open_next, target.encoding.max_rows) if target.encoding.max_rows else open_next()


def write_stream(pieces: Iterable[pa.Table], schema: Schema, parts: Parts, target: Target) -> int:
    """Gives the number of rows."""
    rows = 0

    def counted() -> Iterator[pa.Table]:
        nonlocal rows
        for piece in pieces:
            rows += len(piece)
            yield from (piece[start : start + _PIECE_ROWS] for start in range(0, len(piece), _PIECE_ROWS))

    if target.file.partition_by:
        _write_partitions(counted(), schema, parts, target)
    else:
        writer = _opened(parts, (), schema, arrow_schema(schema), target)
        with contextlib.closing(writer):
            for encoded in in_order(writer.encode, counted()):
                writer.add(encoded)
    return rows


def _write_partitions(pieces: Iterable[pa.Table], schema: Schema, parts: Parts, target: Target) -> None:
    """Each partition gets one file. Where too many would be open at once, the rows of the rest wait on disk."""
    keys = target.file.partition_by
    kept = Schema(field for field in schema if field.name not in keys)
    writers: dict[Names, FileWriter] = {}
    open_for = partial(_opened, parts, schema=kept, arrow=arrow_schema(kept), target=target)
    with contextlib.ExitStack() as closing:
        waiting = closing.enter_context(contextlib.closing(_Waiting(parts.stage / "waiting.partial")))
        last: dict[Names, pa.Table] = {}
        for rows, is_last in _gathered(pieces):
            for place, own in _dealt(rows, schema, keys):
                if place not in writers and len(writers) < _MAX_OPEN_FILES and not is_last:
                    writers[place] = closing.enter_context(contextlib.closing(open_for(place)))
                if writer := writers.get(place):
                    writer.add(writer.encode(own))
                    writer.flush()
                elif is_last:
                    last[place] = own
                else:
                    waiting.add(place, own)
        for place in dict.fromkeys([*waiting.places, *last]):
            with contextlib.closing(open_for(place)) as writer:
                for own in chain(waiting.rows_of(place), [last[place]] if place in last else ()):
                    writer.add(writer.encode(own))


def _dealt(rows: pa.Table, schema: Schema, keys: Sequence[str]) -> Iterator[tuple[Names, pa.Table]]:
    """The rows of each partition, in their order and without the keys."""
    texts = [as_text(rows[key].combine_chunks(), schema[key].type) for key in keys]
    labels = [str(at) for at in range(len(keys))]
    numbered = pa.table([*texts, pa.arange(0, len(rows))], [*labels, "row"])
    groups = numbered.group_by(labels, use_threads=False).aggregate([("row", "list")])
    members = groups["row_list"].combine_chunks()
    stored = rows.select([at for at, field in enumerate(schema) if field.name not in keys]).take(members.flatten())
    values, start = zip(*(groups[label].to_pylist() for label in labels), strict=True), 0
    for value, count in zip(values, members.value_lengths().to_pylist(), strict=True):
        yield tuple(map(hive.folder_name, keys, value)), stored.slice(start, count)
        start += count


class _Waiting:
    """Rows in one file of Arrow messages, by their partitions."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("w+b")
        self._schema: pa.Schema | None = None
        # Where each batch starts, and its length.
        self.places: dict[Names, list[tuple[int, int]]] = defaultdict(list)

    def add(self, place: Names, rows: pa.Table) -> None:
        self._schema = rows.schema
        for batch in rows.to_batches():
            self.places[place].append((self._file.tell(), self._file.write(batch.serialize())))

    def rows_of(self, place: Names) -> Iterator[pa.Table]:
        for start, length in self.places.get(place, ()):
            self._file.seek(start)
            yield pa.Table.from_batches([pa.ipc.read_record_batch(pa.py_buffer(self._file.read(length)), self._schema)])

    def close(self) -> None:
        self._file.close()
        self._path.unlink()


def _gathered(pieces: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, bool]]:
    """Says of each whether it is the last."""
    held: list[pa.Table] = []
    size = 0
    for piece in pieces:
        if size > _DEAL_BYTES:
            yield pa.concat_tables(held), False
            held, size = [], 0
        held.append(piece)
        size += piece.nbytes
    if held:
        yield pa.concat_tables(held), True
