"""A load by key.

The stored rows that it may concern go into a scratch DuckDB database, the bench, where it is applied as it would be to
any DuckDB table. So it means the same in both stores. The files of those rows are then written anew.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain
from operator import and_
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from etlantic.backend import Field, Schema, scratch_path, tables
from etlantic.io.files.parallel import in_order
from etlantic.io.files.tables import arrow_schema
from etlantic.stores.delta.drafts import Draft
from etlantic.stores.delta.parts import GROUP_ROWS
from etlantic.types import model as t

# Of more arriving rows than this, only the bounds of the keys are kept in memory.
_LISTED_ROWS = 1 << 20
# On the bench, it is null in the rows that the load has added.
_WAS_STORED = Field(f"etlantic_{uuid.uuid4().hex}", t.Boolean)


class _Concerned:
    """Tells the stored rows that a load may change. It may take too many, but never too few."""

    def __init__(self, load: tables.Load) -> None:
        # Arrow tells -0.0 from 0.0.
        self._load, self._keys = load, [name for name in load.key if load.columns[name].type.kind != "float"]
        self._listed: list[dict[str, pa.Array]] = []
        self._ends: list[pa.Table] = []
        self._rows = 0

    def note(self, piece: pa.Table) -> None:
        self._rows += len(piece)
        if self._keys and len(piece):
            keys = piece.select(self._keys)
            if self._rows <= _LISTED_ROWS:
                self._listed.append({name: pc.unique(keys[name]) for name in self._keys})
            else:
                self._listed.clear()
            self._ends.append(pa.table([_ends_of(column) for column in keys.columns], self._keys))

    def settle(self) -> None:
        """Follows the last `note`."""
        absent = self._load.deletes_absent
        takes_all = absent == "always" or (absent == "unless_empty" and self._rows > 0)
        self.is_none = not (takes_all or self._rows)
        self._keys = [] if takes_all or self.is_none else self._keys
        listed = self._keys if self._listed else []
        self._values = {name: pa.chunked_array(piece[name] for piece in self._listed) for name in listed}
        self._bounds = {name: _ends_of(pa.concat_tables(self._ends)[name]) for name in self._keys}
        self._listed.clear()
        # Closed versions never change.
        self._flags = ["is_current"] if self._load.kind == "scd2" else []
        self.names = [*self._keys, *self._flags]
        # The bounds let the statistics rule a file out, or a part of one.
        near = [_between(name, ends) for name, ends in self._bounds.items() if not ends.null_count]
        self.near = reduce(and_, near) if near else None

    def among(self, piece: pa.Table) -> pa.ChunkedArray:
        tests = [_is_among(piece[name], values) for name, values in self._values.items()]
        for name, ends in self._bounds.items():
            if not self._values and not ends.null_count:
                tests += [pc.greater_equal(piece[name], ends[0]), pc.less_equal(piece[name], ends[1])]
        tests += [piece[name] for name in self._flags]
        return pc.fill_null(reduce(pc.and_, tests), False) if tests else pa.repeat(True, len(piece))


def _is_among(column: pa.ChunkedArray, values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow hashes the values at each call, so it gets only those that lie within the column's bounds."""
    low, high = pc.min_max(column).values()
    is_near = pc.and_(pc.greater_equal(values, low), pc.less_equal(values, high))
    return pc.is_in(column, values.filter(pc.fill_null(is_near, True)).combine_chunks())


def _ends_of(values: pa.ChunkedArray) -> pa.Array:
    """The least and the greatest, and a third that is null if any value is."""
    low, high = pc.min_max(values).values()
    return pa.array([low, high, pa.scalar(None, values.type) if values.null_count else high], values.type)


def _between(name: str, ends: pa.Array) -> ds.Expression:
    return (ds.field(name) >= ends[0]) & (ds.field(name) <= ends[1])


def load_by_key(
    draft: Draft, load: tables.Load, pieces: Iterable[pa.Table], bench: tables.Transaction
) -> tables.Counts:
    schema = draft.schema
    assert schema is not None
    concerned, marked = _Concerned(load), Schema([*schema, _WAS_STORED])

    def has_one(file: str) -> bool:
        found = draft.read(Schema(schema[name] for name in concerned.names), concerned.near, [file])
        return any(pc.any(concerned.among(piece)).as_py() for piece in found)

    def checked_out(file: str) -> Iterator[pa.Table]:
        for piece in draft.read(schema, concerned.near, [file]):
            rows = piece.filter(concerned.among(piece))
            yield rows.append_column(_WAS_STORED.name, pa.repeat(True, len(rows)))

    def left_in(file: str) -> Iterator[pa.Table]:
        if concerned.names:
            for piece in draft.read(schema, files=[file]):
                yield piece.filter(pc.invert(concerned.among(piece)))

    bench.shape(load.table, marked)
    files: list[str] = []
    with TemporaryFile(dir=os.path.dirname(scratch_path())) as spool:
        if draft.files:
            with pa.ipc.new_stream(spool, arrow_schema(load.columns)) as stream:
                for piece in pieces:
                    concerned.note(piece)
                    stream.write_table(piece)
            concerned.settle()
            spool.seek(0)
            pieces = map(pa.table, pa.ipc.open_stream(spool))
            files = [] if concerned.is_none else [file for file in draft.files if not concerned.names or has_one(file)]
            bench.load(tables.Load(load.table, "append", marked), chain.from_iterable(map(checked_out, files)))
        counts = bench.load(load, pieces)
    if counts.changed:
        whole, writer = tables.Selection(marked), draft.writer()
        rows: Iterable[pa.Table] = map(whole.typed, bench.read(load.table, whole))
        if not (counts.updated or counts.deleted):
            files, rows = [], (piece.filter(pc.is_null(piece[_WAS_STORED.name])) for piece in rows)
        # What is left of small files joins the changed rows.
        large = {file for file in files if draft.count([file]) >= GROUP_ROWS}
        small = chain.from_iterable(left_in(file) for file in files if file not in large)
        written = list(in_order(writer.write, map(left_in, sorted(large))))
        draft.add(chain(*written, writer.write(chain(small, rows))))
        draft.remove(files)
    bench.drop(load.table)
    return counts
