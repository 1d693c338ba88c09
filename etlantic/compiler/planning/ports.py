"""The two ends of a plan: an input's table as its contract wants it, and an output in its order."""

from __future__ import annotations

from collections.abc import Callable

from etlantic.analysis.conformity import input_value, match_input
from etlantic.analysis.dialect import PORTABLE
from etlantic.analysis.ranges import is_exact
from etlantic.compiler.planning.drafts import Draft, Planner, is_leaf
from etlantic.errors import Origin, located
from etlantic.interface.program import NO_FACTS, Facts, column_name
from etlantic.ir import relations as r
from etlantic.ir.expressions import CAN_FAIL
from etlantic.ir.schema import Field, Schema


def plan_source(planner: Planner, source: r.Source) -> Draft:
    compilation = planner.compilation
    given = compilation.given[source.port]
    positions = {field.id: position for position, field in enumerate(given)}
    # Most columns of a wide table are never read. Rows need one to exist in, and a contract is matched with all.
    kept = [
        field for at, field in enumerate(given) if field.id in planner.needed or not at or given is not source.schema
    ]
    physical = {field.id: planner.new_field(field, column_name(positions[field.id])) for field in kept}
    draft = Draft(r.Source(Schema(physical.values()), source.port), {key: new.ref for key, new in physical.items()})
    # The program keeps these closures, so they hold no more than they need.
    read, port = compilation.facts if compilation.rewrites else None, source.port

    def facts(field: Field) -> Facts:
        return read(port, positions[field.id]) if read else NO_FACTS

    for field in kept:
        if is_exact(field.type):
            compilation.ranges.statistics[draft.values[field.id]] = lambda field=field: facts(field).bounds  # type: ignore[misc]
        elif field.type.kind == "string":
            compilation.ranges.ascii[draft.values[field.id]] = lambda field=field: facts(field).is_ascii  # type: ignore[misc]
    if given is not source.schema:
        with located(Origin(f"inputs/{port}")):
            _conform(planner, draft, source, facts)
    return draft


def _conform(planner: Planner, draft: Draft, source: r.Source, facts: Callable[[Field], Facts]) -> None:
    """Widens the table's columns to the contract's types, and checks those that may hold a null which it forbids."""
    matched = match_input(planner.compilation.given[source.port], source.schema, f"Input {source.port!r}", PORTABLE)
    for at, (field, wanted) in enumerate(zip(matched, source.schema, strict=True)):
        if field.nullable and not wanted.nullable and not facts(field).may_be_null:
            matched[at] = field.with_nullable(False)
    values = planner.expand(draft, map(input_value, matched, source.schema))
    for value, field, wanted in zip(values, matched, source.schema, strict=True):
        if planner.rewrites and not is_leaf(value):
            (plain,) = planner.expand(draft, [input_value(field, wanted.with_nullable(True))])
            planner.unchecked.update({} if plain.traits & CAN_FAIL else {value: plain})
    draft.values = {field.id: value for field, value in zip(source.schema, values, strict=True)}


def plan_output(planner: Planner, draft: Draft, schema: Schema) -> r.Relation:
    draft.values = {field.id: draft.values[field.id] for field in schema}
    if draft.order:
        planner.settle(draft)
    base = planner.sorted_base(draft)
    fields = (planner.new_field(field, column_name(position)) for position, field in enumerate(schema))
    return r.Project(Schema(fields), base, tuple(draft.values.values()))
