"""Expression nodes on the wire."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from etlantic.catalog.registry import OpenLambda, call, lookup
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.ir.expressions import Call, ColumnId, Expr, FieldRef, Lambda, Literal, ParamRef, Variable
from etlantic.ir.schema import Schema
from etlantic.wire.values import Json, decode_type, decode_value, encode_type, encode_value

UNARY = {"dtcs:not": "not", "dtcs:negate": "negate"}
BINARY = {
    **{f"dtcs:{name}": name for name in ("eq", "lt", "lte", "gt", "gte", "and", "or", "in")},
    "dtcs:not_eq": "neq",
    "dtcs:null_safe_eq": "nullSafeEq",
    "dtcs:add": "add",
    "dtcs:subtract": "sub",
    "dtcs:multiply": "mul",
    "dtcs:divide": "div",
    "dtcs:modulo": "mod",
}
_FUNCTION_OF = {op: function for function, op in (UNARY | BINARY).items()} | {"contains": "dtcs:contains"}


def encode_literal(node: Literal) -> Json:
    return {**encode_type(node.type), "value": encode_value(node.value, node.type)}


def decode_literal(entry: Json) -> Literal:
    declared = decode_type(entry)
    return Literal(decode_value(entry["value"], declared), declared)


def encode_expression(node: Expr, names: Mapping[ColumnId, str], variables: tuple[Variable, ...] = ()) -> Json:
    """Recursion is safe here: `spilling` has cut every expression to a bounded depth."""
    match node:
        case Literal():
            return {"kind": "literal", "value": encode_literal(node)}
        case FieldRef():
            return {"kind": "fieldRef", "target": names[node.id], **({"scope": "row"} if variables else {})}
        case ParamRef():
            return {"kind": "fieldRef", "target": node.name, "scope": "parameter"}
        case Variable():
            return {"kind": "fieldRef", "target": f"x{variables.index(node)}", "scope": "lambda"}
        case Lambda():
            inside = variables + node.parameters
            parameters = [f"x{index}" for index in range(len(variables), len(inside))]
            return {"kind": "lambda", "parameters": parameters, "body": encode_expression(node.body, names, inside)}
    assert isinstance(node, Call)
    args = [encode_expression(arg, names, variables) for arg in node.args]
    mode = {} if node.mode == "fail" else {"errorMode": node.mode}
    if node.function == "dtcs:in":
        args = [args[0], {"kind": "call", "callee": "dtcs:list", "args": args[1:]}]
    if node.function in UNARY:
        return {"kind": "unary", "op": UNARY[node.function], "expr": args[0], **mode}
    if node.function in BINARY:
        return {"kind": "binary", "op": BINARY[node.function], "left": args[0], "right": args[1], **mode}
    return {"kind": "call", "callee": node.function, "args": args, **mode}


class ExpressionReader:
    """Reads expressions over one relation, through the same typing as authoring."""

    def __init__(self, schema: Schema, parameters: Mapping[str, ParamRef]) -> None:
        self._schema, self._parameters = schema, parameters

    def field(self, name: str) -> FieldRef:
        try:
            return self._schema[str(name)].ref
        except KeyError:
            advice = suggest(str(name), self._schema.names)
            raise EtlanticError(Code.UNKNOWN_COLUMN, f"There is no column {name!r}. {advice}") from None

    def call(self, function: str, args: list[Expr], mode: str = "fail") -> Call:
        if lookup(function).is_internal:
            raise EtlanticError(Code.UNKNOWN_OPERATION, f"{function!r} cannot appear in a plan.")
        return call(function, *args, mode=mode)

    def read(self, node: Json, variables: Mapping[str, Variable] | None = None) -> Expr:
        variables = variables or {}
        match node["kind"]:
            case "literal":
                return decode_literal(node["value"])
            case "fieldRef":
                name, scope = node["target"] if "target" in node else node["name"], node.get("scope", "row")
                return (
                    self.field(name)
                    if scope == "row"
                    else {"parameter": self._parameters, "lambda": variables}[scope][name]
                )
            case "lambda":
                return OpenLambda(len(node["parameters"]), partial(self._body, node, variables))
            case "unary":
                function, args = _FUNCTION_OF[node["op"]], [node["expr"]]
            case "binary":
                function, args = _FUNCTION_OF[node["op"]], [node["left"], node["right"]]
                if function == "dtcs:in" and args[1].get("callee") == "dtcs:list":
                    args = [args[0], *args[1]["args"]]
            case "call":
                function, args = node["callee"], node["args"]
            case kind:
                raise EtlanticError(Code.INVALID_PLAN, f"There is no expression kind {str(kind)[:50]!r}.")
        return self.call(function, [self.read(arg, variables) for arg in args], node.get("errorMode", "fail"))

    def _body(self, node: Json, outer: Mapping[str, Variable], variables: tuple[Variable, ...]) -> Expr:
        return self.read(node["body"], {**outer, **dict(zip(node["parameters"], variables, strict=True))})
