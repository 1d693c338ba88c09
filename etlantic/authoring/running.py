"""`et.run`, `et.compile` and `et.frame`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs

from etlantic.analysis.conformity import as_input
from etlantic.analysis.dialect import PORTABLE, dialect_named, dialect_of_outputs
from etlantic.analysis.enforcement import guarded, is_guard
from etlantic.authoring.contracts import contract_of
from etlantic.authoring.frame_source import source_for
from etlantic.authoring.transformation import Transformation
from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.interface.discovery import Engine, get_compiler
from etlantic.io.session import Dataset
from etlantic.io.source import ReadRequest, open_session
from etlantic.ir.relations import steps
from etlantic.ir.rules import NO_TERMS
from etlantic.ir.schema import Schema
from etlantic.runtime.execution import Compiled, compile_definition
from etlantic.runtime.frames import count_rows
from etlantic.types.model import check_zone
from etlantic.wire.plan import Plan


def plan_of(target: Transformation | Plan) -> Plan:
    if isinstance(target, Transformation):
        return target.plan
    if not isinstance(target, Plan):
        raise EtlanticError(
            Code.BAD_ARGUMENT,
            f"Expected a transformation or a plan, not a {type(target).__name__}. "
            "Decorate the function with @et.transformation, or read JSON with et.load_plan.",
        )
    return target


def run(
    transformation: Transformation | Plan,
    inputs: Mapping[str, Any],
    *,
    params: Mapping[str, Any] | None = None,
    engine: Engine | None = None,
    connection: Any = None,
    timezone: str | None = None,
) -> dict[str, Frame]:
    """Binds inputs and parameters, and gives each output as a lazy frame. A lone output is named "result".

    The engine defaults to that of the inputs or the connection, and otherwise to DuckDB. `timezone` is the zone in
    which instants are read and shown; it defaults to UTC, never to the machine's.
    """
    from etlantic.runtime.run import Job, Run

    if not isinstance(inputs, Mapping):
        raise EtlanticError(Code.BAD_INPUT, "The inputs are a dict from each input's name to its data.")
    if not isinstance(params, Mapping | None):
        raise EtlanticError(Code.BAD_PARAMETER, "params= is a dict from each parameter's name to its value.")
    definition = plan_of(transformation)._definition
    sources = {name: source_for(data) for name, data in inputs.items()}
    datasets = Run.of_job(Job(definition, sources, params or {}, engine, connection, timezone)).outputs()
    given = [data._dialect for data in inputs.values() if isinstance(data, Frame)]
    dialect = dialect_of_outputs(dialect_named(definition.dialect), given)
    return {name: Frame._of(dataset, dialect) for name, dataset in datasets.items()}


def compile(transformation: Transformation | Plan, engine: Engine | None = None, *, timezone: str = "UTC") -> Compiled:
    """Translates a plan for an engine, or refuses it. Needs no data."""
    from etlantic.runtime.rules import enforced

    definition = enforced(plan_of(transformation)._definition)
    return compile_definition(definition, get_compiler(engine), check_zone(timezone))


def frame(
    data: Any,
    schema: Any = None,
    *,
    engine: Engine | None = None,
    connection: Any = None,
    timezone: str | None = None,
    dialect: str | None = None,
) -> Frame:
    """A frame over a file, an Arrow table, a pandas frame, a list of dicts, or an engine's own frame.

    `schema` is optional: a contract, or DDL text such as `"id bigint, name string"`. The dialect is that of `data`
    if that is a frame, and otherwise portable.
    """
    from etlantic.runtime.inputs import open_input
    from etlantic.runtime.rules import is_scanned

    spoken = dialect_named(dialect) if dialect is not None else data._dialect if isinstance(data, Frame) else PORTABLE
    if isinstance(data, Frame) and all(option is None for option in (schema, engine, connection, timezone)):
        return data._in(spoken)
    contract, terms = (None, NO_TERMS) if schema is None else contract_of(schema)
    if contract is not None and len(set(contract.names)) < len(contract):
        raise EtlanticError(Code.BAD_CONTRACT, "The schema has two columns of one name. Rename one.")
    given = source_for(data)
    session = open_session([given], engine, connection, timezone)
    table = open_input(given, ReadRequest(session, contract, "The frame"), terms)
    if contract is None:
        return Frame._of(Dataset(session, table), spoken)
    # The schema must not depend on whether an optional column happens to have nulls.
    optional = {field.name for field in contract if field.nullable}
    declared = Schema(field.with_nullable(field.nullable or field.name in optional) for field in table.schema)
    read = Frame._of(Dataset(session, attrs.evolve(table, schema=declared)), spoken)
    source = read._relation
    typed = source if contract == source.schema else as_input(source, contract, "The frame", PORTABLE)
    checked = guarded(typed, contract, terms, "frame")
    guard = next(filter(is_guard, steps([checked])), None)
    if guard and is_scanned(guard, table, is_native=given.native is not None):
        # Now, so that no later step can spare a row from the rules.
        count_rows(read._with(guard)._dataset())
    return read._with(checked)
