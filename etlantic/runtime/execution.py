"""Compiles a definition for an engine, and binds one run's inputs and parameters to it."""

from __future__ import annotations

import datetime as dt
import os
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import attrs

from etlantic.analysis.determinism import sorted_by
from etlantic.backend.compiler import Compiler, Executable
from etlantic.backend.failures import engine_errors, remember
from etlantic.backend.lowering import refusal
from etlantic.backend.planner import Planner
from etlantic.backend.program import NO_FACTS, Facts, Program, Table
from etlantic.backend.sharing import cut_at_shared_work, is_unrepeatable
from etlantic.catalog.temporal.offsets import constant_offset
from etlantic.catalog.temporal.ticks import SECOND
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.files.options import File
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, InputPort, OutputPort
from etlantic.ir.expressions import Call
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import flattened, folded
from etlantic.rewrites.states import without_states
from etlantic.runtime.inputs import open_input, open_session
from etlantic.runtime.session import Dataset, Session
from etlantic.runtime.shared_work import SharedWork
from etlantic.types.secrets import revealed
from etlantic.types.values import Misfit, conform
from etlantic.wire.versions import PLAN_IDENTITY, second_version_constructs

_MAX_CACHED = 16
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
        return not any(map(is_unrepeatable, r.steps(self._program.outputs.values())))

    def explain(self) -> str:
        """The SQL or engine plan as text. It shows no parameter value."""
        return self._executable.explain()

    def _build(self, tables: Mapping[str, Table], values: Mapping[str, Any], session: Session) -> dict[str, Any]:
        handles = {port: table.handle for port, table in tables.items()}
        with engine_errors(self.engine):
            outputs = self._executable.build(handles, values, session.connection)
        remember(self._program.origins)
        return outputs

    def __repr__(self) -> str:
        return f"<{self._program.name} compiled for {self.engine}>"


def compile_definition(
    definition: Definition, compiler: Compiler[Any], zone: str, tables: Mapping[str, Table] | None = None
) -> Compiled:
    """Without `tables`, each input is taken to have its contract's types, and any values, nulls included."""
    if tables is None:
        tables = {
            port.name: Table(None, Schema(Field(field.name, field.type) for field in flattened(port.source.schema)))
            for port in definition.inputs
        }
    given = {port: table.schema for port, table in tables.items()}
    read_facts = {port: table.facts for port, table in tables.items()}
    relied_on: dict[tuple[str, int], Facts] = {}

    def facts(port: str, position: int) -> Facts:
        read = read_facts.get(port)
        return relied_on.setdefault((port, position), read(position) if read else NO_FACTS)

    rewrites = os.environ.get("ETLANTIC_REWRITES") != "off"
    cached, key = _compiled.setdefault(definition, {}), (compiler, zone, rewrites, tuple(given.items()))
    if key in cached and all(facts(*column) == earlier for column, earlier in cached[key][1].items()):
        return cached[key][0]
    if PLAN_IDENTITY not in compiler.protocols and (construct := next(second_version_constructs(definition), None)):
        raise refusal(compiler.name, construct, f"it reads only {', '.join(compiler.protocols)}")
    plain = without_states(definition, given, partial(_require, compiler))
    program = Planner(compiler, zone, facts, rewrites=rewrites).plan(plain, given)
    compiled = Compiled(compiler.name, program, compiler.translate(program))
    # The cache must not keep this run's data alive.
    read_facts.clear()
    if len(cached) >= _MAX_CACHED:
        cached.clear()
    cached[key] = compiled, relied_on
    return compiled


def _require(compiler: Compiler[Any], node: Call) -> None:
    if node.function not in compiler.lowerings:
        raise refusal(compiler.name, f"`{node.function}`", "it has no lowering for it", node)


def execute(
    definition: Definition, tables: Mapping[str, Table], values: Mapping[str, Any], session: Session
) -> dict[str, Dataset]:
    """Each output as a lazy dataset."""
    compiled = compile_definition(definition, session.compiler, session.zone, tables)
    values = {**values, **run_constants(session.zone)}
    handles = compiled._build(tables, values, session)
    leases = frozenset().union(*(table.leases for table in tables.values()))
    varying = [port for port, table in tables.items() if not table.is_repeatable]
    repeatable = not varying and compiled._is_repeatable
    parts = cut_at_shared_work(compiled._program, varying) if len(definition.outputs) > 1 else None
    shared = parts and SharedWork(parts, tables, values, session)
    unsorted_inputs = all(table.is_unordered for table in tables.values())
    datasets = {}
    for port in definition.outputs:
        table = Table(
            handles[port.name],
            _detached(flattened(port.relation.schema)),
            leases=leases,
            is_repeatable=repeatable,
            is_unordered=unsorted_inputs and sorted_by(port.relation) is None,
        )
        after_shared_work = partial(shared.output, port.name, table) if shared else None
        datasets[port.name] = Dataset(
            session, table, after_shared_work, bool(parts and parts.is_needed), port.relation.schema
        )
    return datasets


def run_constants(zone: str) -> dict[str, Any]:
    """What is fixed for one run. A decomposition reads these as parameters; no user's name can start with `$`."""
    now, entropy = dt.datetime.now(dt.UTC), os.urandom(24)
    run_id = entropy[:16].hex()
    return {
        "$now": now,
        "$today": (now + dt.timedelta(microseconds=constant_offset(int(now.timestamp()) * SECOND, zone))).date(),
        "$run_id": f"{run_id[:8]}-{run_id[8:12]}-4{run_id[13:16]}-a{run_id[17:20]}-{run_id[20:]}",
        "$seed": int.from_bytes(entropy[16:]) >> 2,
    }


def _detached(schema: Schema) -> Schema:
    return Schema(Field(field.name, field.type, field.nullable, field.states) for field in schema)


def bind_parameters(definition: Definition, params: Mapping[str, Any]) -> dict[str, Any]:
    ports = {port.name: port for port in definition.parameters}
    for name in params:
        if name not in ports:
            advice = suggest(str(name), ports, "parameters")
            raise EtlanticError(Code.BAD_PARAMETER, f"`{definition.name}` has no parameter {name!r}. {advice}")
    values = {}
    for name, port in ports.items():
        if name in params:
            values[name] = parameter_value(name, revealed(params[name]), port.ref.type, port.ref.nullable)
        elif port.default is not None:
            values[name] = port.default.value
        else:
            raise EtlanticError(Code.BAD_PARAMETER, f"Parameter {name!r} has no default. Pass a {port.ref.type}.")
    return values


def parameter_value(name: str, value: Any, declared: Any, nullable: bool) -> Any:
    reason = "it is None, and the parameter is not optional"
    if value is not None or nullable:
        try:
            return conform(value, declared)
        except Misfit as misfit:
            reason = str(misfit)
    raise EtlanticError(Code.BAD_PARAMETER, f"The value of parameter {name!r} does not fit: {reason}.")


def run_definition(
    definition: Definition,
    inputs: Mapping[str, Any],
    params: Mapping[str, Any],
    engine: Any = None,
    connection: Any = None,
    zone: str | None = None,
) -> dict[str, Dataset]:
    ports = {port.name: port.source.schema for port in definition.inputs}
    for name in inputs:
        if name not in ports:
            advice = suggest(str(name), ports, "inputs")
            raise EtlanticError(Code.BAD_INPUT, f"`{definition.name}` has no input {name!r}. {advice}")
    if absent := [name for name in ports if name not in inputs]:
        raise EtlanticError(Code.BAD_INPUT, f"`{definition.name}` also needs {', '.join(map(repr, absent))} as input.")
    values = bind_parameters(definition, params)
    session = open_session(inputs.values(), engine, connection, zone)
    if any(isinstance(data, str | os.PathLike | File) for data in inputs.values()):
        # Opening a text file reads it, and a refusal has to come first.
        compile_definition(definition, session.compiler, session.zone)
    tables = {name: open_input(inputs[name], schema, session, f"Input {name!r}") for name, schema in ports.items()}
    return execute(definition, tables, values, session)


def standalone(relation: r.Relation) -> tuple[Definition, dict[str, Table], Session]:
    """A frame that has data as a definition of its own, with its tables and their session."""
    datasets: dict[r.Source, Dataset] = {}
    for step in r.steps([relation]):
        if isinstance(step, r.Source):
            if step.data is None:
                raise EtlanticError(
                    Code.NO_DATA,
                    "This frame is symbolic: inside a transformation there is no data to act on. "
                    "Return the frame, and call the action on an output of et.run(...).",
                )
            datasets[step] = step.data
    first = next(iter(datasets.values())).session
    if {dataset.session.compiler.name for dataset in datasets.values()} != {first.compiler.name}:
        raise EtlanticError(Code.BAD_INPUT, "These frames belong to different engines. Make them with one engine=.")
    if len(zones := sorted({dataset.session.zone for dataset in datasets.values()})) > 1:
        message = f"These frames have different time zones, {' and '.join(zones)}. Make them with one timezone=."
        raise EtlanticError(Code.BAD_INPUT, message)
    tables = {source.port: open_input(dataset, None, first, "The frame") for source, dataset in datasets.items()}
    definition = Definition("frame", tuple(map(InputPort, datasets)), (), (OutputPort("result", relation),))
    return definition, tables, first


def evaluate(relation: r.Relation) -> Dataset:
    """The lazy result of a frame that has data."""
    if isinstance(relation, r.Source) and relation.data is not None:
        dataset: Dataset = relation.data
        # The user's own state columns may stand anywhere, and have yet to be applied to their values.
        if dataset.planned is not None or relation.schema is dataset.table.schema:
            return dataset
    definition, tables, session = standalone(relation)
    return execute(definition, tables, {}, session)["result"]


def source_of(dataset: Dataset) -> r.Source:
    """A relation that reads `dataset`. Its port only has to differ from those of the frames it may meet."""
    schema = folded(dataset.table.schema)
    if schema is not dataset.table.schema and dataset.planned is not None and len(schema) == len(dataset.planned):
        pairs = zip(schema, dataset.planned, strict=True)
        schema = Schema(attrs.evolve(own, states=known.states, nullable=known.nullable) for own, known in pairs)
    return r.Source(schema, f"frame_{id(dataset):x}", dataset)
