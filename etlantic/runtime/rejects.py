"""Spares a run that rejects no row from reading its inputs' cells and lines."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import attrs

from etlantic.analysis import relations
from etlantic.analysis.determinism import determinism_of
from etlantic.catalog.registry import call
from etlantic.interface.program import EngineTable
from etlantic.io.session import Session
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, OutputPort
from etlantic.ir.provenance import REJECTED, URI, provenance_field, provenance_of
from etlantic.runtime.execution import execute
from etlantic.runtime.provenance import traced, with_blanks
from etlantic.runtime.rules import enforced


class _Shortcut(NamedTuple):
    # Counts the rejected rows.
    counting: Definition
    # The plan, for when there are none.
    clean: Definition


_shortcuts: WeakKeyDictionary[Definition, _Shortcut | None] = WeakKeyDictionary()


def with_file_names(
    definition: Definition, tables: Mapping[str, EngineTable], session: Session
) -> dict[str, EngineTable]:
    """The tables with every column that the plan reads, but with those that only rejected rows need left blank."""
    found = {}
    for port in definition.inputs:
        names = provenance_of(port.source.schema)
        named = traced(tables[port.name], [URI] * (URI in names), session)
        found[port.name] = with_blanks(named, map(provenance_field, names), session)
    return found


def ready_to_run(
    definition: Definition,
    tables: Mapping[str, EngineTable],
    named: Mapping[str, EngineTable],
    values: Mapping[str, Any],
    session: Session,
) -> tuple[Definition, Mapping[str, EngineTable]]:
    """The plan to run and its tables. `named` is what `with_file_names` made of `tables`."""
    whole = enforced(definition)
    asked = {port.name: provenance_of(port.source.schema) for port in definition.inputs}
    if all(name == URI for names in asked.values() for name in names):
        return whole, named
    if definition not in _shortcuts:
        _shortcuts[definition] = _shortcut(whole)
    if (shortcut := _shortcuts[definition]) and all(table.is_repeatable for table in tables.values()):
        counts = execute(shortcut.counting, named, values, session)["count"].to_arrow()
        if not any(counts[0].to_pylist()):
            return shortcut.clean, named
    return whole, {port: traced(table, asked[port], session) for port, table in tables.items()}


def _shortcut(definition: Definition) -> _Shortcut | None:
    """None if counting could find other rows than the run would."""
    steps = list(r.steps(port.relation for port in definition.outputs))
    rejected = [step for step in steps if isinstance(step, r.Filter) and REJECTED in step.schema.names]
    if not rejected:
        return None
    counts: list[r.Relation] = [relations.group(step, [], [("count", call("dtcs:count_all"))]) for step in rejected]
    counting = attrs.evolve(definition, outputs=(OutputPort("count", reduce(relations.union, counts)),))
    if determinism_of(counting) != "deterministic":
        return None
    done: dict[r.Relation, r.Relation] = {}
    for step in steps:
        again = step.with_inputs([done[source] for source in step.inputs])
        done[step] = relations.limit(again, 0) if step in rejected else again
    outputs = tuple(attrs.evolve(port, relation=done[port.relation]) for port in definition.outputs)
    return _Shortcut(counting, attrs.evolve(definition, outputs=outputs))
