"""Rows that a session keeps or observes. Both happen at the first action on any frame that is made from them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from weakref import WeakSet

import attrs

from etlantic.analysis import relations
from etlantic.analysis.provenance import port_read
from etlantic.catalog.terms import TRUE
from etlantic.interface.program import EngineTable, known_size
from etlantic.io.session import Dataset, Session
from etlantic.ir import relations as r
from etlantic.ir.expressions import Expr
from etlantic.ir.properties import sorted_by
from etlantic.ir.schema import Field, Schema
from etlantic.ir.walk import post_order
from etlantic.runtime.frames import Datasets, source_of
from etlantic.types.model import Int64

# Gives the lazy result of a frame, with no regard to caches.
Evaluate = Callable[[r.Relation, Datasets], Dataset]

# Once all the kept rows in memory take this much, any further result that is not tiny goes to disk.
_MEMORY_BYTES = 256 << 20
_TINY_BYTES = 64 << 10
_in_memory: WeakSet[EngineTable] = WeakSet()
_lock = threading.Lock()


@attrs.frozen(eq=False)
class KeptRows:
    dataset: Dataset
    # Reads `dataset`, with the columns of the step by position.
    relation: r.Relation
    # The version of each table that the rows were made from.
    versions: Mapping[Dataset, object]

    @property
    def is_current(self) -> bool:
        return all(dataset.version() == version for dataset, version in self.versions.items())


@attrs.define(eq=False)
class Cache:
    """A wish to keep a step's rows. It must not hold that step, with which it goes."""

    # The `StorageLevel` to report. A checkpoint has none, and outlasts a change to the tables that it read.
    level: Any
    in_memory: bool = True
    rows: KeptRows | None = None
    lock: threading.RLock = attrs.field(factory=threading.RLock)


@attrs.define(eq=False)
class Watch:
    """A wish to aggregate a step's rows once."""

    # Aggregates of the step's input.
    metrics: r.Relation
    report: Callable[[Dataset], None]


def sessions_of(data: Datasets | None) -> list[Session]:
    return list(dict.fromkeys(dataset.session for dataset in data.by_port().values())) if data else []


def with_kept_rows(
    relation: r.Relation, data: Datasets | None, evaluate: Evaluate | None
) -> tuple[r.Relation, Datasets | None]:
    """The frame over the rows that are kept for its steps. With `evaluate`, those that are not yet are computed."""
    sessions = [session for session in sessions_of(data) if session.wishes]
    if data is None or not sessions:
        return relation, data
    reading = _Reading(sessions, data, evaluate)
    return reading.rebuilt(relation), reading.data


class _Reading:
    def __init__(self, sessions: Iterable[Session], data: Datasets, evaluate: Evaluate | None) -> None:
        self._sessions, self.data, self._evaluate = sessions, data, evaluate
        self._built: dict[r.Relation, r.Relation] = {}
        # By port: the versions of the tables that kept rows were made from.
        self._versions: dict[str, Mapping[Dataset, object]] = {}

    def _wish(self, step: r.Relation) -> Cache | Watch | None:
        return next((wish for session in self._sessions if (wish := session.wishes.get(step))), None)

    def rebuilt(self, relation: r.Relation) -> r.Relation:
        built = self._built

        def inputs(step: r.Relation) -> tuple[r.Relation, ...]:
            if step not in built and isinstance(wish := self._wish(step), Cache) and (rows := _usable(wish)):
                built[step] = self._read(step.schema, rows)
            return () if step in built else step.inputs

        for step in post_order([relation], inputs):
            if step not in built:
                below = tuple(built[source] for source in step.inputs)
                built[step] = step if below == step.inputs else step.with_inputs(below)
                if self._evaluate and (wish := self._wish(step)):
                    built[step] = self._granted(step, wish, self._evaluate)
        return built[relation]

    def _granted(self, step: r.Relation, wish: Cache | Watch, evaluate: Evaluate) -> r.Relation:
        current = self._built[step]
        if isinstance(wish, Cache):
            with wish.lock:
                wish.rows = _usable(wish) or self._kept(current, evaluate, in_memory=wish.in_memory)
                return self._read(step.schema, wish.rows)
        (observed,) = step.inputs
        if not evaluate(current, self.data).table.is_repeatable:
            # The action has to see the very rows that were measured.
            current = self._built[observed] = self._read(step.schema, self._kept(current, evaluate, in_memory=True))
        metrics = self.rebuilt(wish.metrics)
        wish.report(evaluate(metrics, self.data))
        for session in self._sessions:
            session.wishes.pop(step, None)
        return current

    def _kept(self, relation: r.Relation, evaluate: Evaluate, *, in_memory: bool) -> KeptRows:
        by_port = self.data.by_port()
        versions: dict[Dataset, object] = {}
        for port in (port_read(step) for step in r.steps([relation]) if isinstance(step, r.Source)):
            own = by_port[port].version()
            versions |= self._versions.get(port, {} if own is None else {by_port[port]: own})
        return attrs.evolve(
            keep(relation, lambda named: evaluate(named, self.data), in_memory=in_memory), versions=versions
        )

    def _read(self, schema: Schema, rows: KeptRows) -> r.Relation:
        self.data = Datasets(rows.dataset, (self.data,))
        self._versions[source_of(rows.dataset).port] = rows.versions
        return r.Relabel(schema, rows.relation)


def _usable(cache: Cache) -> KeptRows | None:
    rows = cache.rows
    return rows if rows and (cache.level is None or rows.is_current) else None


def keep(relation: r.Relation, evaluate: Callable[[r.Relation], Dataset], *, in_memory: bool = True) -> KeptRows:
    """Computes the rows of `relation`, and keeps them in their order."""
    # Rows need at least one column to exist in.
    values: list[Expr] = [field.ref for field in relation.schema]
    values = values or [TRUE]
    named = Schema(Field.of(f"c{at}", value) for at, value in enumerate(values))
    result = evaluate(r.Project(named, relation, tuple(values)))
    # Only a SparkSession's frames take the order of a table for that of its rows.
    needs_positions = result.session.owner is None and sorted_by(relation) is not None
    position = [Field("position", Int64, nullable=False)] if needs_positions else []
    schema, planned = (Schema([*columns, *position]) for columns in (result.table.schema, result.planned or ()))
    table = _stored(result, schema, in_memory=in_memory)
    dataset = Dataset(result.session, table, planned=planned, kept_from="files" if result.table.leases else "local")
    source = source_of(dataset)
    read = relations.sort(source, [r.SortKey(source.schema[-1].ref)]) if needs_positions else source
    return KeptRows(
        dataset, relations.drop(read, [field.id for field in source.schema.fields[len(relation.schema) :]]), {}
    )


def _stored(result: Dataset, schema: Schema, *, in_memory: bool) -> EngineTable:
    import pyarrow as pa

    from etlantic.io.files.tables import kept, stored

    with _lock:
        free = _MEMORY_BYTES - known_size(_in_memory)
    room = max(free if in_memory else 0, _TINY_BYTES)
    if len(schema) == len(result.table.schema):
        table = kept(result, room)
    else:
        rows = result.to_arrow()
        rows = rows.append_column("position", pa.arange(0, len(rows)))
        table = stored([rows], schema, result.session.compiler, result.session.connection, room)
    if not table.leases:
        with _lock:
            _in_memory.add(table)
    return table
