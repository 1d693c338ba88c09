"""A digest of what a frame computes, which leaves out the names and identities of its columns."""

from __future__ import annotations

from collections.abc import Mapping
from hashlib import sha256

import attrs

from etlantic.analysis.provenance import port_read
from etlantic.io.session import Dataset
from etlantic.ir import relations as r
from etlantic.ir.expressions import VOLATILE, Call, Expr, FieldRef, Lambda, Literal, Literals, Variable, subexpressions
from etlantic.ir.python import PythonCall
from etlantic.ir.schema import Field, Schema

# A composite step is defined by its input.
_ONLY_FOR_THE_WIRE = ("recorded_as", "operands", "parameters")


def digest_of(relation: r.Relation, datasets: Mapping[str, Dataset]) -> bytes:
    """Equal digests mean equal rows. Different ones prove nothing."""
    digests: dict[r.Relation, bytes] = {}
    for step in r.steps([relation]):
        if isinstance(step, r.Source):
            dataset = datasets.get(port := port_read(step))
            digests[step] = _digest((id(dataset.session), dataset.recipe) if dataset and dataset.recipe else port)
        elif any(value.traits & VOLATILE for value in step.expressions):
            digests[step] = _digest(id(step))
        else:
            digests[step] = _of_step(step, digests)
    return digests[relation]


def _digest(*parts: object) -> bytes:
    return sha256(repr(parts).encode()).digest()


def _of_step(step: r.Relation, digests: Mapping[r.Relation, bytes]) -> bytes:
    given = {field.id: at for at, field in enumerate(field for below in step.inputs for field in below.schema)}
    made = {field.id: at for at, field in enumerate(step.schema)}
    terms: dict[Expr, bytes] = {}
    variables: dict[Expr, int] = {}

    def own_part(node: Expr) -> object:
        match node:
            case Call():
                return node.function, node.mode
            case PythonCall():
                return node.kernel.identity
            case FieldRef():
                return given[node.id]
            case Literal():
                return node.value
            case Literals():
                return node.values
            case Variable():
                return variables.setdefault(node, len(variables))
            case Lambda():
                return [own_part(parameter) for parameter in node.parameters]
        return repr(node)

    def plain(value: object) -> object:
        match value:
            case Expr():
                return terms[value]
            case r.Relation():
                return digests[value]
            case Field():
                return given.get(value.id), made.get(value.id), str(value.type)
            case Schema() | tuple():
                return [plain(part) for part in value]
        if attrs.has(kind := type(value)):
            return [plain(getattr(value, field.name)) for field in attrs.fields(kind)]
        return value

    for node in subexpressions(*step.expressions):
        terms[node] = _digest(type(node).__name__, str(node.type), own_part(node), [terms[arg] for arg in node.args])
    names = (field.name for field in attrs.fields(type(step)) if field.name not in _ONLY_FOR_THE_WIRE)
    return _digest(type(step).__name__, [plain(getattr(step, name)) for name in names])
