"""The values of one run's parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from etlantic.analysis.inner_nulls import nulls_in
from etlantic.analysis.outside import outside_type
from etlantic.analysis.uuids import canonical_value
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.io.columns import completed
from etlantic.ir.definition import Definition, ParameterPort
from etlantic.secrets import revealed
from etlantic.types.values import Misfit, conform


def bind_parameters(definition: Definition, params: Mapping[str, Any]) -> dict[str, Any]:
    ports = {port.name: port for port in definition.parameters}
    for name in params:
        if name not in ports:
            advice = suggest(str(name), ports, "parameters")
            raise EtlanticError(Code.BAD_PARAMETER, f"`{definition.name}` has no parameter {name!r}. {advice}")
    values = {}
    for name, port in ports.items():
        if name in params:
            values[name] = parameter_value(port, revealed(params[name]))
        elif port.default is not None:
            values[name] = checked_value(port, port.default.value)
        else:
            raise EtlanticError(Code.BAD_PARAMETER, f"Parameter {name!r} has no default. Pass a {port.ref.type}.")
    return values


def checked_value(port: ParameterPort, value: Any) -> Any:
    """`value` with its UUIDs in their one spelling, unless it has a null inside that its contract forbids."""
    if path := next(nulls_in(value, port.ref.type, port.terms, port.name), None):
        message = f"Parameter {port.name!r} breaks its contract: {path} is null. {Code.NULL_VALUE.remedy}."
        raise EtlanticError(Code.NULL_VALUE, message)
    return canonical_value(value, port.ref.type, port.terms)


def parameter_value(port: ParameterPort, value: Any) -> Any:
    name, declared = port.name, port.ref.type
    reason = "it is None, and the parameter is not optional"
    if value is not None or port.ref.nullable:
        try:
            whole = completed(declared, port.terms, f"Parameter {name!r}", value)
            return checked_value(port, conform(whole, outside_type(declared, port.terms)))
        except Misfit as misfit:
            reason = str(misfit)
    raise EtlanticError(Code.BAD_PARAMETER, f"The value of parameter {name!r} does not fit: {reason}.")
