"""Collects the changes of one table's load, and adds them to its outbox just before the commit."""

from __future__ import annotations

import tempfile
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.interface.store import HISTORY, Counts, Load, Selection, TableName, Transaction
from etlantic.io.files.options import os_errors
from etlantic.io.files.tables import arrow_schema
from etlantic.io.files.writing.render import as_json, json_objects
from etlantic.ir.schema import Field, Schema
from etlantic.stores.outbox.entries import ENTRIES, QUEUED, layout_record

_PIECE_ROWS = 1 << 13


class _Segment(NamedTuple):
    """Changes of one sort, and where they are in the file."""

    change: str
    kind: str
    key: Sequence[str]
    columns: Schema
    offset: int


class Capture:
    """`state` is what the ledger has of the outbox, or None for a new one. The rows wait in a file without a name."""

    def __init__(self, transaction: Transaction, table: TableName, state: Mapping[str, Any] | None) -> None:
        self._transaction, self._table = transaction, table
        self._state = {"next": 1, "step": 0, "layouts": [], **(state or {})}
        # The receiver has not heard of the rows that the table has.
        self._is_behind = state is None
        self._segments: list[_Segment] = []

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def emptying(self, kind: str, key: Sequence[str], columns: Schema) -> None:
        """Called before all the stored rows are removed."""
        if not self._is_behind:
            key = [columns[at].name for name in key for at in columns.positions(name)]
            self._add("delete", kind, key, columns, self._stored(columns))

    def load(self, load: Load, kind: str, pieces: Iterable[pa.Table]) -> Counts:
        """Applies `load` to a table of this `kind`."""
        transaction, columns = self._transaction, load.columns
        if load.kind == "table":
            earlier = len(self._segments)
            self.emptying(kind, (), columns)
            counts = transaction.load(load, self._passing("insert", kind, (), columns, pieces))
            if not (counts.changed or self._is_behind):
                del self._segments[earlier:]
            return counts
        described = transaction.describe(self._table)
        assert described is not None
        whole = Schema([*columns, *(described.schema[name] for name in load.dropped)])
        if self._is_behind:
            self._add("insert", kind, load.key, whole, self._stored(whole, is_history=kind == "scd2"))
        if load.kind == "append":
            return transaction.load(load, self._passing("insert", kind, (), columns, pieces))

        def capture(change: str, rows: Iterable[pa.Table]) -> None:
            self._add(change, kind, load.key, whole, rows)

        return transaction.load(attrs.evolve(load, capture=capture), pieces)

    def enqueue(self, identity: str) -> dict[str, Any]:
        """Gives the outbox's new state."""
        transaction, pieces = self._transaction, self._entries(identity)
        for first in islice(pieces, 1):
            if transaction.describe(ENTRIES.table) is None:
                transaction.shape(ENTRIES.table, ENTRIES.columns)
                # A store that indexes a key does so now, while no other run can be using the table.
                transaction.load(ENTRIES, [first.slice(0, 1)])
                first = first.slice(1)
            transaction.load(Load(ENTRIES.table, "append", ENTRIES.columns), chain([first], pieces))
        return self._state

    def close(self) -> None:
        self._file.close()

    def _stored(self, columns: Schema, *, is_history: bool = False) -> Iterator[pa.Table]:
        selection = Selection(Schema([*columns, HISTORY["is_current"]]) if is_history else columns)
        for piece in map(selection.typed, self._transaction.read(self._table, selection)):
            yield piece.filter(piece["is_current"]).select(columns.names) if is_history else piece

    def _add(self, change: str, kind: str, key: Sequence[str], columns: Schema, pieces: Iterable[pa.Table]) -> None:
        deque(self._passing(change, kind, key, columns, pieces), maxlen=0)

    def _passing(
        self, change: str, kind: str, key: Sequence[str], columns: Schema, pieces: Iterable[pa.Table]
    ) -> Iterator[pa.Table]:
        """Keeps the pieces as they go by."""
        segment, rows = _Segment(change, kind, key, columns, self._file.tell()), 0
        types = [field.type for field in columns] * (2 if change == "update" else 1)
        held = arrow_schema(Schema(Field(f"f{at}", of) for at, of in enumerate(types)))
        with os_errors(tempfile.gettempdir(), "write"), pa.ipc.new_stream(self._file, held) as writer:
            for piece in pieces:
                writer.write_table(piece.rename_columns(held.names).cast(held), _PIECE_ROWS)
                rows += len(piece)
                yield piece
        if rows:
            self._segments.append(segment)

    def _entries(self, identity: str) -> Iterator[pa.Table]:
        # Positions could be given out twice, by a store that is restored or made again.
        state, token = self._state, uuid.uuid4().hex[:16]
        for segment in self._segments:
            if state["layouts"][-1:] != [layout := layout_record(segment.kind, segment.key, segment.columns)]:
                state["layouts"] = [*state["layouts"], layout]
            # Without a key, inserts need no order among themselves, even those of different runs.
            is_ordered = bool(segment.key) or segment.change == "delete"
            state["step"] += is_ordered
            alike = {"table_name": identity, "change": segment.change, "step": state["step"], "state": QUEUED}
            alike |= {"layout": len(state["layouts"]) - 1, "attempts": 0, "is_removed": False}
            self._file.seek(segment.offset)
            for rows in filter(len, pa.ipc.open_stream(self._file)):
                positions = range(state["next"], state["next"] + len(rows))
                state["next"] = positions.stop
                own = {"position": pa.array(positions), "id": pa.array(f"{at:012}-{token}" for at in positions)}
                own |= _as_text(rows, segment)
                wanted = arrow_schema(ENTRIES.columns)
                same = {f.name: pa.repeat(pa.scalar(alike.get(f.name), f.type), len(rows)) for f in wanted}
                yield pa.table(same | own, schema=wanted)
            state["step"] += is_ordered


def _as_text(rows: pa.RecordBatch, segment: _Segment) -> dict[str, pa.Array]:
    columns = segment.columns

    def objects(fields: Sequence[Field], values: Sequence[pa.Array]) -> pa.Array:
        members = [as_json(each, field.type) for field, each in zip(fields, values, strict=True)]
        return json_objects([field.name for field in fields], [[member] for member in members], len(rows))

    after, before = rows.columns[: len(columns)], rows.columns[len(columns) :]
    keys = [after[columns.names.index(name)] for name in segment.key]
    # -0.0 and 0.0 are one key.
    keys = [pc.add(key, pa.scalar(0, key.type)) if pa.types.is_floating(key.type) else key for key in keys]
    texts = {"key": objects([columns[name] for name in segment.key], keys), "row": objects(columns.fields, after)}
    return texts | ({"before": objects(columns.fields, before)} if before else {})
