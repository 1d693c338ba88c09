"""Writes a definition as a plan document. An action's id names its result, and later actions refer to that."""

from __future__ import annotations

from etlantic.errors import Code, EtlanticError
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition
from etlantic.ir.rules import Terms
from etlantic.ir.schema import Schema
from etlantic.ir.walk import post_order
from etlantic.wire.entries import Json
from etlantic.wire.envelope import envelope
from etlantic.wire.expressions import encode_literal
from etlantic.wire.rules import encode_contract, with_terms
from etlantic.wire.steps import WRITERS
from etlantic.wire.values import encode_type
from etlantic.wire.writer import Writer, Written, unique_names


def _recorded_inputs(step: r.Relation) -> tuple[r.Relation, ...]:
    return step.operands if isinstance(step, r.Composite) else step.inputs


def encode(definition: Definition) -> Json:
    writer = Writer()
    written: dict[r.Relation, Written] = {}
    for step in post_order((port.relation for port in definition.outputs), _recorded_inputs):
        if isinstance(step, r.Source):
            written[step] = Written(step.port, unique_names(step.schema))
        else:
            written[step] = WRITERS[type(step)](writer, step, *(written[source] for source in _recorded_inputs(step)))
    outputs = {}
    for port in definition.outputs:
        schema = port.relation.schema
        if len(set(schema.names)) < len(schema):
            raise EtlanticError(Code.DUPLICATE_COLUMN, f"Output {port.name!r} has two columns of one name. Rename one.")
        last = writer.rename(written[port.relation], schema, unique_names(schema))
        writer.dependencies.append({"from": last.id, "to": port.name, "reason": "lineage"})
        outputs[port.name] = {**_port(port.name, port.contract_id, port.schema, port.terms), "role": port.role}
    inputs = {
        port.name: {**_port(port.name, port.contract_id, port.source.schema, port.terms), "optional": port.is_optional}
        for port in definition.inputs
    }
    parameters = {
        port.name: {
            "id": port.name,
            "nullable": port.ref.nullable,
            **with_terms(encode_type(port.ref.type), port.terms),
            **({"default": encode_literal(port.default)} if port.default else {}),
        }
        for port in definition.parameters
    }
    ports = {"inputs": inputs, "parameters": parameters, "outputs": outputs}
    return envelope(definition, writer.actions, writer.dependencies, writer.functions) | ports


def _port(name: str, contract_id: str | None, schema: Schema, terms: Terms) -> Json:
    return {
        "id": name,
        "schema": encode_contract(schema, terms),
        **({"contractId": contract_id} if contract_id else {}),
    }
