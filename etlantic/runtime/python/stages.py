"""Cuts a frame's steps where Python runs, and runs the engine's queries and the stages between them in turn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache, partial

import attrs

from etlantic.analysis import relations
from etlantic.analysis.provenance import port_read
from etlantic.catalog.families.windows import ROW_POSITION
from etlantic.catalog.terms import TRUE
from etlantic.errors import Code, EtlanticError
from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable, column_name, total_size
from etlantic.io.files.tables import stored
from etlantic.io.session import Dataset, Session
from etlantic.ir import relations as r
from etlantic.ir.expressions import Expr, columns_read
from etlantic.ir.properties import sorted_by
from etlantic.ir.python import PythonCalls, PythonMap
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import flattened
from etlantic.runtime.column_patterns import with_literal_patterns
from etlantic.runtime.frames import Datasets, compiled_frame, evaluate, source_of
from etlantic.runtime.python.aggregates import plan_aggregates
from etlantic.runtime.python.filters import sink_filters
from etlantic.runtime.python.hoisting import hoist_python
from etlantic.runtime.python.pruning import prune
from etlantic.runtime.python.workers import ColumnCall, Work, Worker, rebatched, with_calls, with_mapper
from etlantic.types.model import Int64

# Fewer would make the row groups of a spilled result slow to scan.
_STORED_ROWS = 100_000
# Beside the calls of Python, a trip to the disk costs little.
_MEMORY_BYTES = 8 << 20


@attrs.define(eq=False)
class _Stage:
    """A query, and what Python makes of its rows. Later queries read that as `port`."""

    query: r.Relation
    names: Sequence[str]
    worker: Worker
    port: str


class StagedFrame:
    """The steps of a frame that has data, some of which are Python."""

    def __init__(self, relation: r.Relation, data: Datasets) -> None:
        datasets, self._hints = data.by_port(), data.join_hints()
        self._datasets = {port: datasets[port] for port in _ports(relation)}
        self._session: Session = next(iter(self._datasets.values())).session
        self._leases = frozenset().union(*(dataset.table.leases for dataset in self._datasets.values()))
        self._size = total_size(dataset.table for dataset in self._datasets.values())
        self._stages: list[_Stage] = []
        # By port. A stage's rows exist only during a run, and only until their last reader is done.
        self._results: dict[str, EngineTable] = {}
        built: dict[r.Relation, r.Relation] = {}
        for step in r.steps([prune(hoist_python(sink_filters(plan_aggregates(relation))))]):
            rebuilt = step.with_inputs([built[source] for source in step.inputs])
            built[step] = self._cut(rebuilt) if isinstance(rebuilt, PythonCalls | PythonMap) else rebuilt
        self._last = built[step]

    def _cut(self, step: PythonCalls | PythonMap) -> r.Relation:
        """Makes `step` a stage, and gives the relation that reads its result."""
        # Rows need at least one column to exist in.
        values: list[Expr] = [field.ref for field in step.input.schema] or [TRUE]
        given = Schema(Field.of(column_name(at), value) for at, value in enumerate(values))
        made = [Field.of(column_name(at), field.ref) for at, field in enumerate(step.schema)]
        # A SparkSession's rows keep the order in which they are stored.
        keeps_order = self._session.owner and ROW_POSITION in self._session.compiler.lowerings
        is_sorted = not keeps_order and sorted_by(step.input) is not None
        made += [Field("position", Int64, nullable=False)] if is_sorted else []
        names, work = _work_of(step, flattened(given), self._session.zone)
        worker = Worker(work, flattened(given), flattened(Schema(made)), is_sorted)

        results = self._results
        table = EngineTable(None, worker.made, leases=self._leases, size=self._size)
        dataset = Dataset(self._session, table, lambda: results[source.port], Schema(made))
        source = source_of(dataset)
        self._datasets[source.port] = dataset
        if hint := self._hints.get(_ports(step)[0]):
            self._hints[source.port] = hint
        self._stages.append(_Stage(r.Project(given, step.input, tuple(values)), names, worker, source.port))
        kept = relations.sort(source, [r.SortKey(source.schema[-1].ref)]) if is_sorted else source
        return r.Project(step.schema, kept, tuple(field.ref for field in source.schema.fields[: len(step.schema)]))

    def _data(self, query: r.Relation) -> Datasets:
        parts = (Datasets(self._datasets[port], join_hint=self._hints.get(port)) for port in _ports(query))
        return Datasets(merged=tuple(parts))

    def explain(self) -> Iterator[str]:
        for number, stage in enumerate(self._stages, 1):
            yield compiled_frame(stage.query, self._data(stage.query)).explain()
            yield f"-- Python stage {number}: {', '.join(stage.names)}"
        yield compiled_frame(self._last, self._data(self._last)).explain()

    def result(self) -> Dataset:
        """No Python runs until its rows are asked for, but what the engine would refuse is refused now."""
        for query in [*(stage.query for stage in self._stages[1:]), self._last]:
            try:
                compiled_frame(query, self._data(query))
            except EtlanticError as error:
                # Patterns that come from a column are known only once the earlier stages have run.
                if error.code != Code.UNSUPPORTED or with_literal_patterns(query, lambda _: ()) is query:
                    raise
        schema = flattened(self._last.schema)
        run = cache(self._run)
        table = EngineTable(None, schema, leases=self._leases, is_repeatable=False, remake=lambda: run().lasting())
        return Dataset(self._session, attrs.evolve(table, size=self._size), run, self._last.schema)

    def _run(self) -> EngineTable:
        queries = [*(stage.query for stage in self._stages), self._last]
        last_reader = {port: query for query in queries for port in _ports(query)}
        try:
            for stage in self._stages:
                self._results[stage.port] = self._made(stage.worker, evaluate(stage.query, self._data(stage.query)))
                for port in _ports(stage.query):
                    if last_reader[port] is stage.query:
                        self._results.pop(port, None)
            return evaluate(self._last, self._data(self._last)).runnable()
        finally:
            self._results.clear()

    def _made(self, worker: Worker, given: Dataset) -> EngineTable:
        compiler, connection = self._session.compiler, self._session.connection
        with given.running() as table:
            handle = compiler.map_batches(table, worker, worker.made, connection)
        if handle is not None:
            return EngineTable(handle, worker.made, leases=table.leases, is_repeatable=False)
        with engine_errors(compiler.name), closing(given.pieces()) as pieces:
            return stored(
                rebatched(worker.rows(pieces), _STORED_ROWS), worker.made, compiler, connection, _MEMORY_BYTES
            )


def _ports(relation: r.Relation) -> list[str]:
    return [port_read(step) for step in r.steps([relation]) if isinstance(step, r.Source)]


def _work_of(step: PythonCalls | PythonMap, given: Schema, zone: str) -> tuple[list[str], Work]:
    if isinstance(step, PythonMap):
        return [step.name], partial(with_mapper, step.name, step.mapper, step.origin, zone)
    # A column that has states is followed by another, which holds them.
    starts = {field.id: given.positions(column_name(at))[0] for at, field in enumerate(step.input.schema)}
    starts |= {field.id: at for at, (field, _) in enumerate(step.calls, len(given))}
    calls = [
        ColumnCall(call.kernel, tuple(starts[column] for arg in call.args for column in columns_read(arg)), call.origin)
        for _, call in step.calls
    ]
    kept = [starts[field.id] + offset for field in step.schema for offset in range(2 if field.states else 1)]
    return [call.kernel.name for call in calls], partial(with_calls, calls, kept, zone)
