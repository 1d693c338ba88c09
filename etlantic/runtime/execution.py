"""Compiles a definition for an engine, and binds one run's inputs and parameters to it."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Collection, Mapping
from functools import cache, cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import attrs

from etlantic.catalog.temporal.offsets import constant_offset
from etlantic.catalog.temporal.ticks import SECOND
from etlantic.garbage import collected_later
from etlantic.interface.compiler import Compiler, Executable
from etlantic.interface.failures import engine_errors, remember
from etlantic.interface.program import NO_FACTS, EngineTable, Facts, Program, known_size, total_size
from etlantic.io.session import Dataset, Session
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition
from etlantic.ir.properties import is_repeatable, sorted_by
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import flattened
from etlantic.rewrites import are_on
from etlantic.runtime.shared_work import SharedWork

_MAX_CACHED = 16
_LARGE_BYTES = 128 << 20
_compiled: WeakKeyDictionary[Definition, dict[object, tuple[Compiled, dict[tuple[str, int], Facts]]]] = (
    WeakKeyDictionary()
)


@attrs.frozen(eq=False)
class Compiled:
    """A plan translated for one engine."""

    engine: str
    _program: Program
    _executable: Executable[Any]

    @cached_property
    def _is_repeatable(self) -> bool:
        return all(map(is_repeatable, r.steps(self._program.outputs.values())))

    def explain(self) -> str:
        """The SQL or engine plan as text. It shows no parameter value."""
        return self._executable.explain()

    def _build(self, tables: Mapping[str, EngineTable], values: Mapping[str, Any], session: Session) -> dict[str, Any]:
        handles = {port: table.handle for port, table in tables.items()}
        with engine_errors(self.engine):
            outputs = self._executable.build(handles, values, session.connection)
        remember(self._program.origins)
        return outputs

    def __repr__(self) -> str:
        return f"<{self._program.name} compiled for {self.engine}>"


def compile_definition(
    definition: Definition, compiler: Compiler[Any], zone: str, tables: Mapping[str, EngineTable] | None = None
) -> Compiled:
    """Without `tables`, each input is taken to have its contract's types, and any values, nulls included."""
    # Code that only defines or checks transformations never loads the compiler.
    from etlantic.compiler.compilation import Compilation
    from etlantic.compiler.driver import compile_program
    from etlantic.runtime.checks import checks_of

    if checks := checks_of(definition):
        definition = checks.definition
    if tables is None:
        tables = {
            port.name: EngineTable(
                None, Schema(Field(field.name, field.type) for field in flattened(port.source.schema))
            )
            for port in definition.inputs
        }
    given = {port: table.schema for port, table in tables.items()}
    read_facts = {port: table.facts for port, table in tables.items()}
    relied_on: dict[tuple[str, int], Facts] = {}

    def facts(port: str, position: int) -> Facts:
        read = read_facts.get(port)
        return relied_on.setdefault((port, position), read(position) if read else NO_FACTS)

    rewrites, is_large = are_on(), known_size(tables.values()) > _LARGE_BYTES
    cached, key = _compiled.setdefault(definition, {}), (compiler, zone, rewrites, is_large, tuple(given.items()))
    if key in cached and all(facts(*column) == earlier for column, earlier in cached[key][1].items()):
        return cached[key][0]
    arrivals = {port.name: port.arrival for port in definition.inputs if port.arrival}
    with collected_later():
        program = compile_program(definition, Compilation(compiler, zone, given, facts, rewrites, arrivals, is_large))
        compiled = Compiled(compiler.name, program, compiler.translate(program))
    # The cache must not keep this run's data alive.
    read_facts.clear()
    if len(cached) >= _MAX_CACHED:
        cached.clear()
    cached[key] = compiled, relied_on
    return compiled


def execute(
    definition: Definition,
    tables: Mapping[str, EngineTable],
    values: Mapping[str, Any],
    session: Session,
    whole: Collection[str] = (),
) -> dict[str, Dataset]:
    """Each output as a lazy dataset, once the plan's checks have passed. The caller will compute all of `whole`."""
    from etlantic.runtime.checks import checks_of

    if checks := checks_of(definition, whole if all(table.is_repeatable for table in tables.values()) else ()):
        return checks.judge(_lazy_outputs(checks.definition, tables, values, session))
    return _lazy_outputs(definition, tables, values, session)


def _lazy_outputs(
    definition: Definition, tables: Mapping[str, EngineTable], values: Mapping[str, Any], session: Session
) -> dict[str, Dataset]:
    from etlantic.compiler.sharing import cut_at_shared_work

    values = {**values, **run_constants(session.zone)}
    compiled, outputs = _built(definition, tables, values, session)
    varying = [port for port, table in tables.items() if not table.is_repeatable]
    repeatable = not varying and compiled._is_repeatable
    parts = cut_at_shared_work(compiled._program, varying) if len(definition.outputs) > 1 else None
    shared = parts and SharedWork(parts, tables, values, session)
    unsorted_inputs = all(table.is_unordered for table in tables.values()) and session.owner is None
    relies_on_inputs = any(table.facts or table.remake for table in tables.values())

    @cache
    def with_every_check() -> dict[str, EngineTable]:
        return _built(definition, {port: table.lasting() for port, table in tables.items()}, values, session)[1]

    def remade(name: str) -> EngineTable:
        if not (shared and parts and parts.is_needed):
            return with_every_check()[name]
        # Built again, this output would draw other rows than its fellows.
        table = shared.output(name, outputs[name])
        return shared.kept(Dataset(session, table)) if relies_on_inputs else table

    datasets = {}
    for port in definition.outputs:
        table = attrs.evolve(
            outputs[port.name],
            is_repeatable=repeatable,
            size=total_size(tables.values()),
            is_unordered=unsorted_inputs and sorted_by(port.relation) is None,
            remake=partial(remade, port.name) if relies_on_inputs or (parts and parts.is_needed) else None,
        )
        after_shared_work = partial(shared.output, port.name, table) if shared else None
        datasets[port.name] = Dataset(session, table, after_shared_work, port.relation.schema)
    return datasets


def _built(
    definition: Definition, tables: Mapping[str, EngineTable], values: Mapping[str, Any], session: Session
) -> tuple[Compiled, dict[str, EngineTable]]:
    compiled = compile_definition(definition, session.compiler, session.zone, tables)
    handles = compiled._build(tables, values, session)
    leases = frozenset().union(*(table.leases for table in tables.values()))
    return compiled, {
        port.name: EngineTable(handles[port.name], _detached(flattened(port.relation.schema)), leases=leases)
        for port in definition.outputs
    }


def run_constants(zone: str) -> dict[str, Any]:
    """What is fixed for one run. A decomposition reads these as parameters; no user's name can start with `$`."""
    import uuid

    now = dt.datetime.now(dt.UTC)
    return {
        "$now": now,
        "$today": (now + dt.timedelta(microseconds=constant_offset(int(now.timestamp()) * SECOND, zone))).date(),
        "$run_id": str(uuid.uuid4()),
        "$seed": int.from_bytes(os.urandom(8)) >> 2,
    }


def _detached(schema: Schema) -> Schema:
    return Schema(Field(field.name, field.type, field.nullable, field.states) for field in schema)
