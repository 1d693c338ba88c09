"""The steps that hold rows to a contract's rules."""

from __future__ import annotations

from collections.abc import Callable

import attrs

from etlantic.analysis import relations
from etlantic.analysis.inner_nulls import unproven
from etlantic.analysis.rules import breaches
from etlantic.analysis.uuids import canonical
from etlantic.catalog.registry import call
from etlantic.catalog.terms import TRUE, case, fail_if
from etlantic.errors import Code, Origin, located
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, OutputPort
from etlantic.ir.expressions import VOLATILE, ColumnId, Expr, Literal, is_call, subexpressions
from etlantic.ir.rules import Terms
from etlantic.ir.schema import Field, Schema

# The action that a plan records where one transformation calls another.
ENFORCE = "etlantic:enforce"


def guarded(relation: r.Relation, contract: Schema, terms: Terms, subject: str) -> r.Relation:
    """`relation`, whose columns are the contract's, with a breach failing the run or making the value invalid."""
    relation = _with_canonical_uuids(relation, contract, terms)
    checks: list[tuple[Code, str, Expr]] = []
    marked: list[tuple[str, Expr, int | None]] = []
    for position, (wanted, said) in enumerate(terms.of_fields(contract) if terms.parts else ()):
        value = relation.schema[position].ref
        found = list(breaches(said, call("dtcs:coalesce", value) if value.states else value, wanted.name))
        if "invalid" not in wanted.states:
            checks += found
        elif found:
            reasons = ((bad, call("etlantic:invalid", f"{code} {label}")) for code, label, bad in found)
            marked.append(
                (relation.schema[position].name, case(*(part for pair in reasons for part in pair), value), position)
            )

    passed: Expr = TRUE
    for code, label, bad in reversed(checks):
        with located(Origin(f"{subject}/{label}")):
            passed = fail_if(bad, code, passed)
    if checks:
        # A filter, unlike a column, is worked out whichever columns are used afterwards.
        relation = r.Filter(relation.schema, relation, passed)
    return relations.with_columns(relation, marked) if marked else relation


def _with_canonical_uuids(relation: r.Relation, contract: Schema, terms: Terms) -> r.Relation:
    columns = [
        (relation.schema[position].name, canonical(relation.schema[position].ref, said), position)
        for position, (_, said) in enumerate(terms.of_fields(contract))
        if said.has_uuids
    ]
    return relations.with_columns(relation, columns) if columns else relation


def is_guard(step: r.Relation) -> bool:
    return isinstance(step, r.Filter) and is_call(step.predicate, "internal:fail_if")


def checks_only_nulls(guard: r.Relation) -> bool:
    """Whether neither `guard` nor a step below it enforces any other rule."""
    nodes = subexpressions(*(value for step in r.steps([guard]) if is_guard(step) for value in step.expressions))
    codes = {node.args[2] for node in nodes if is_call(node, "internal:fail_if")}
    return all(isinstance(code, Literal) and code.value == Code.NULL_VALUE.value for code in codes)


def recorded(relation: r.Relation, contract: Schema, terms: Terms, subject: str) -> r.Relation:
    """`guarded`, as one step that a plan can hold."""
    terms = terms.only_rules()
    if (body := guarded(relation, contract, terms, subject)) is relation:
        return relation
    return r.Composite(body.schema, body, ENFORCE, (relation,), {"of": subject, "contract": contract, "terms": terms})


def with_checked_value(relation: r.Relation, name: str, value: Expr, terms: Terms, subject: str) -> r.Relation:
    """`relation`, whose rows fail the run if a value that is the same for all of them breaks its rules."""
    extended = relations.with_columns(relation, [(f"${name}", value, None)])
    contract = Schema(
        [*(Field(f"${at}", field.type) for at, field in enumerate(relation.schema)), Field.of(name, value)]
    )
    said = Terms(parts=[*(Terms() for _ in relation.schema), terms])
    return relations.keep_only(recorded(extended, contract, said, subject), relation.schema)


def with_guards(definition: Definition) -> Definition:
    return with_guarded_outputs(with_guarded_inputs(definition))


def with_guarded_inputs(definition: Definition) -> Definition:
    inputs = []
    done: dict[r.Relation, r.Relation] = {}
    for port in definition.inputs:
        if port.terms.only_rules():
            source = r.Source(Schema(attrs.evolve(field, id=ColumnId()) for field in port.source.schema), port.name)
            done[port.source] = r.Relabel(
                port.source.schema, guarded(source, source.schema, port.terms, f"inputs/{port.name}")
            )
            port = attrs.evolve(port, source=source)
        inputs.append(port)
    if not done:
        return definition
    for step in r.steps(port.relation for port in definition.outputs):
        if step not in done:
            done[step] = step.with_inputs([done[source] for source in step.inputs])
    return _with_outputs(attrs.evolve(definition, inputs=tuple(inputs)), lambda port: done[port.relation])


def with_guarded_outputs(definition: Definition) -> Definition:
    if not any(port.terms.only_rules() for port in definition.outputs):
        return definition
    return _with_outputs(
        definition, lambda port: guarded(port.relation, port.schema, unproven(definition, port), f"outputs/{port.name}")
    )


def _with_outputs(definition: Definition, relation_of: Callable[[OutputPort], r.Relation]) -> Definition:
    outputs = tuple(attrs.evolve(port, relation=relation_of(port)) for port in definition.outputs)
    return attrs.evolve(definition, outputs=outputs)


def first_guards(definition: Definition) -> list[r.Relation]:
    """The checks that one scan of an input settles. None of them lies below another."""
    below: dict[r.Relation, r.Relation | None] = {}
    found: dict[r.Relation, None] = {}
    roots = [port.relation for port in definition.outputs]
    read = set(r.steps(roots))
    unread = [port for port in definition.inputs if port.source not in read]
    roots += [guarded(port.source, port.source.schema, port.terms, f"inputs/{port.name}") for port in unread]
    for step in r.steps(roots):
        if isinstance(step, r.Source):
            below[step] = None
        elif not isinstance(step, r.Unary) or step.input not in below:
            continue
        elif is_guard(step):
            found.pop(below[step.input] or step, None)
            below[step], found[step] = step, None
        elif isinstance(step, r.Project | r.WithColumns | r.Relabel | r.Drop) and not any(
            value.traits & VOLATILE for value in step.expressions
        ):
            below[step] = below[step.input]
    return list(found)
