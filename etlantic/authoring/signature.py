"""Reads a transformation's ports from its function's annotations."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, get_args, get_origin

import attrs

from etlantic.analysis.outside import outside_type
from etlantic.authoring.classes import Declaration, Namespace, resolve_hints
from etlantic.authoring.constraints import Place
from etlantic.authoring.contracts import name_of_contract, read_contract, read_field
from etlantic.authoring.ports import Port, port_of, without_none
from etlantic.authoring.rejects import Rejects, rejects_schema
from etlantic.catalog.registry import literal
from etlantic.errors import Code, EtlanticError
from etlantic.io.columns import completed
from etlantic.ir.definition import OUTPUT_ROLES, ParameterPort
from etlantic.ir.expressions import Literal, ParamRef
from etlantic.ir.rules import NO_TERMS, Terms
from etlantic.ir.schema import Schema

LONE_OUTPUT = "result"


@attrs.frozen
class Contract:
    id: str
    schema: Schema
    role: str
    terms: Terms
    is_optional: bool = False


@attrs.frozen
class Ports:
    inputs: dict[str, Contract]
    parameters: dict[str, ParameterPort]
    outputs: dict[str, Contract]
    returns_dict: bool


def read_ports(function: Callable[..., Any], namespace: Namespace) -> Ports:
    hints = resolve_hints(function, namespace)

    def wrong(complaint: str) -> EtlanticError:
        return EtlanticError(Code.BAD_DEFINITION, f"`{function.__name__}` {complaint}")

    def declared(port: Port) -> Any:
        if not isinstance(port.declared, str):
            return port.declared
        # A quoted name, as in Input["Order"], is resolved like any other annotation.
        holder = type(function.__name__, (), {"__annotations__": {"port": port.declared}})
        holder.__module__, holder.__qualname__ = function.__module__, function.__qualname__
        return resolve_hints(holder, namespace)["port"]

    def contract(port: Port) -> Contract:
        if get_origin(declared(port)) is Rejects:
            (row,) = get_args(declared(port))
            return Contract(f"{name_of_contract(row)}Rejects", rejects_schema(row, namespace), port.kind, NO_TERMS)
        schema, terms = read_contract(declared(port), namespace, Place("", is_output=port.kind in OUTPUT_ROLES))
        return Contract(name_of_contract(declared(port)), schema, port.kind, terms)

    inputs, parameters = {}, {}
    for name, argument in inspect.signature(function).parameters.items():
        hint = hints.get(name)
        port = port_of(hint)
        if (inner := port_of(without_none(hint))) and inner.kind == "input":
            port = inner
        variadic = argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        if port is None or port.kind in OUTPUT_ROLES or variadic:
            raise wrong(f"must annotate {name!r} as one Input[Contract] or Parameter[type].")
        if port.kind == "input":
            is_optional = argument.default is None or without_none(hint) is not hint
            inputs[name] = attrs.evolve(contract(port), is_optional=is_optional)
            continue
        field, terms = read_field(None, Declaration(declared(port)), Place(f"Parameter {name!r}"), namespace)
        if field.states:
            raise wrong(f"cannot let parameter {name!r} be Missing or Invalid. Use `| None`.")
        default = None
        if argument.default is not argument.empty:
            value = completed(field.type, terms, f"Parameter {name!r}", argument.default)
            default = Literal(literal(value, outside_type(field.type, terms)).value, field.type)
        nullable = field.nullable or bool(default and default.nullable)
        parameters[name] = ParameterPort(ParamRef(name, field.type, nullable), default, terms)
    if not inputs:
        raise wrong("needs at least one Input[Contract].")

    returned = hints.get("return")
    returns_dict = hasattr(returned, "__required_keys__")
    outputs = {}
    for name, hint in (resolve_hints(returned, namespace) if returns_dict else {LONE_OUTPUT: returned}).items():
        port = port_of(hint)
        if port is None or port.kind not in OUTPUT_ROLES:
            raise wrong("must return Output[Contract], or a TypedDict of Output, InvalidOutput and SideOutput.")
        outputs[name] = contract(port)
    if not outputs:
        raise wrong("needs at least one output.")
    return Ports(inputs, parameters, outputs, returns_dict)
