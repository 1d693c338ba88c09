"""One run's shared results: each is computed when an output first needs it, and kept while the outputs live."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

import attrs

from etlantic.backend.failures import engine_errors, remember
from etlantic.backend.program import Program, Table
from etlantic.backend.sharing import Parts
from etlantic.ir import relations as r
from etlantic.runtime.session import Dataset, Session


class SharedWork:
    def __init__(self, parts: Parts, inputs: Mapping[str, Table], values: Mapping[str, Any], session: Session) -> None:
        self._parts, self._values, self._session = parts, values, session
        self._tables = dict(inputs)
        self._lock = threading.RLock()

    def output(self, name: str, like: Table) -> Table:
        with self._lock, engine_errors(self._session.compiler.name):
            built = self._built(self._parts.outputs[name])
        return attrs.evolve(like, handle=built.handle, leases=built.leases)

    def _built(self, program: Program) -> Table:
        ((name, root),) = program.outputs.items()
        tables = {step.port: self._table(step.port) for step in r.steps([root]) if isinstance(step, r.Source)}
        handles = {port: table.handle for port, table in tables.items()}
        built = self._session.compiler.translate(program).build(handles, self._values, self._session.connection)
        remember(program.origins)
        return Table(built[name], root.schema, leases=frozenset().union(*(table.leases for table in tables.values())))

    def _table(self, port: str) -> Table:
        if port not in self._tables:
            self._tables[port] = self._kept(Dataset(self._session, self._built(self._parts.shared[port])))
        return self._tables[port]

    def _kept(self, dataset: Dataset) -> Table:
        from etlantic.files.scratch import scratch_path
        from etlantic.files.tables import stored

        compiler, connection, schema = self._session.compiler, self._session.connection, dataset.table.schema
        if (handle := compiler.files.keep(dataset.runnable(), connection)) is not None:
            return Table(handle, schema)
        return stored(dataset.pieces(scratch_path()), schema, compiler, connection)
