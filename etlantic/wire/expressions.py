"""Expression nodes on the wire."""

from __future__ import annotations

import decimal
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from etlantic.analysis.error_modes import ERROR_MODES, routing
from etlantic.catalog.registry import OpenLambda, call, literal, lookup
from etlantic.errors import Code, EtlanticError, suggest
from etlantic.ir.expressions import Call, ColumnId, Expr, FieldRef, Lambda, Literal, ParamRef, Variable, written_out
from etlantic.ir.schema import Field, Schema
from etlantic.ir.state_rules import STATE_FUNCTIONS
from etlantic.limits import Limits
from etlantic.types.model import DataType
from etlantic.types.parsing import MAX_TYPE_DEPTH
from etlantic.types.values import Misfit
from etlantic.wire.documents import check_budgets
from etlantic.wire.entries import Json, choose, get, get_each, malformed, only_keys, quoted, typed
from etlantic.wire.values import decode_type, decode_value, encode_type, encode_value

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
_KEYS = {
    "literal": ("kind", "value"),
    "fieldRef": ("kind", "target", "name", "scope"),
    "unary": ("kind", "op", "expr", "errorMode"),
    "binary": ("kind", "op", "left", "right", "errorMode"),
    "call": ("kind", "callee", "args", "errorMode"),
    "lambda": ("kind", "parameters", "body"),
}
_NESTING = re.compile(r"[-+*/%!<>=&|(]|in|between|contains")
_MAX_NESTING = 500


def encode_literal(node: Literal) -> Json:
    return {**encode_type(node.type), "value": encode_value(node.value, node.type)}


def decode_literal(entry: Json) -> Literal:
    only_keys(entry, ("type", "constraints", "value"))
    declared, value = decode_type(entry), entry["value"]
    if declared.kind == "decimal" and type(value) in (int, float) and "constraints" not in entry:
        # Another writer's decimal has no precision, so it gets the digits that it is written with.
        return literal(decimal.Decimal(repr(value)))
    try:
        return Literal(decode_value(value, declared), declared)
    except (Misfit, ValueError, TypeError, ArithmeticError):
        raise malformed(f"A literal's value is not one of its type, {declared}.") from None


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
    args = [encode_expression(arg, names, variables) for arg in written_out(node.args)]
    mode = {} if node.mode == "fail" else {"errorMode": node.mode}
    if node.function == "dtcs:in":
        args = [args[0], {"kind": "call", "callee": "dtcs:list", "args": args[1:]}]
    if node.function in UNARY:
        return {"kind": "unary", "op": UNARY[node.function], "expr": args[0], **mode}
    if node.function in BINARY:
        return {"kind": "binary", "op": BINARY[node.function], "left": args[0], "right": args[1], **mode}
    return {"kind": "call", "callee": node.function, "args": args, **mode}


class Reading:
    """What holds for every expression of one document, and what they have used up."""

    def __init__(self, parameters: Mapping[str, ParamRef], limits: Limits, error_mode: str, has_lambdas: bool) -> None:
        self.parameters, self.limits, self.error_mode, self.has_lambdas = parameters, limits, error_mode, has_lambdas
        self.calls: set[str] = set()
        self._nodes = self._size = 0
        # By identity, because comparing two large types costs as much as their size.
        self._types: dict[int, tuple[DataType, int, int]] = {}

    def node(self, expression: object) -> object:
        """An expression is a node, or the reference's string form of one."""
        return _parsed(expression, self.limits) if isinstance(expression, str) else expression

    def count_node(self) -> None:
        self._nodes += 1
        self.limits.check("nodes", self._nodes)

    def spend(self, size: int) -> None:
        self._size += size
        self.limits.check("expanded_size", self._size)

    def measure(self, found: DataType) -> tuple[int, int]:
        """A type's parts and depth. A few steps that each nest a column twice would make it astronomical."""
        if id(found) not in self._types:
            inner = [self.measure(child) if child.is_nested else (1, 0) for child in found.children]
            size, depth = 1 + sum(size for size, _ in inner), 1 + max((depth for _, depth in inner), default=0)
            if depth > MAX_TYPE_DEPTH:
                raise EtlanticError(Code.LIMIT_EXCEEDED, f"A type nests deeper than {MAX_TYPE_DEPTH}. Flatten it.")
            self.limits.check("collection_size", size * depth)
            self._types[id(found)] = found, size, depth
        return self._types[id(found)][1:]


class ExpressionReader:
    """Reads expressions over one relation, through the same typing as authoring."""

    def __init__(self, schema: Schema, reading: Reading, sides: Mapping[str, Schema]) -> None:
        self._schema, self._reading, self._sides = schema, reading, sides

    def has(self, name: str) -> bool:
        return any(self._schema[at].name == name for at in self._schema.positions(name))

    def unknown(self, name: str) -> EtlanticError:
        advice = suggest(name, (known[:200] for known in self._schema.names[:1000]))
        return EtlanticError(Code.UNKNOWN_COLUMN, f"There is no column {quoted(name)}. {advice}")

    def column(self, name: object) -> Field:
        name = typed(name, str, "A column's name")
        side, _, own = name.partition(".")
        for schema, key in ((self._schema, name), (self._sides.get(side), own)):
            with suppress(KeyError):
                if schema is not None:
                    return schema[key]
        raise self.unknown(name)

    def field(self, name: object) -> FieldRef:
        return self.column(name).ref

    def constant(self, value: object) -> Expr:
        """A parameter that the reference gives as plain JSON, unless it is a node."""
        if isinstance(value, dict) and "kind" in value:
            return self.read(value)
        return literal(decimal.Decimal(repr(value)) if isinstance(value, float) else value)

    def call(self, function: str, args: list[Expr], mode: str = "fail") -> Call:
        if lookup(function).is_internal:
            raise EtlanticError(Code.UNKNOWN_OPERATION, f"{function!r} cannot appear in a plan.")
        self._reading.calls.add(function)
        node = call(function, *args, mode=mode)
        if node.type.is_nested:
            self._reading.spend(self._reading.measure(node.type)[0])
        return node

    def read(self, node: object) -> Expr:
        return self._read(self._reading.node(node), {})

    def _read(self, node: Any, variables: Mapping[str, Variable], *, as_argument: bool = False) -> Expr:
        self._reading.count_node()
        if (kind := get(node, "kind", str)) not in _KEYS:
            raise EtlanticError(Code.UNKNOWN_OPERATION, f"There is no expression kind {quoted(kind)}.")
        only_keys(node, _KEYS[kind])
        if kind == "literal":
            return decode_literal(get(node, "value", dict))
        if kind == "fieldRef":
            return self._reference(node, variables)
        if kind == "lambda":
            return self._lambda(node, variables, as_argument)
        function, operands = _call_of(kind, node)
        args = [self._read(operand, variables, as_argument=True) for operand in operands]
        if function == "dtcs:in" and kind == "binary" and not _is_list_call(node["right"]):
            function, args = "dtcs:list_contains", args[::-1]
        elif function == "dtcs:contains" and kind == "binary" and args[0].type.kind == "list":
            function = "dtcs:list_contains"
        if lookup(function).kind != "scalar":
            raise EtlanticError(Code.MISPLACED, f"`{function}` belongs in an aggregate or window action.")
        mode = choose(node, "errorMode", *ERROR_MODES) if "errorMode" in node else self._reading.error_mode
        mode = "fail" if function in STATE_FUNCTIONS else mode
        made = self.call(function, args, "invalid" if mode == "route" else mode)
        return routing(made) if mode == "route" and made.mode == "invalid" else made

    def _reference(self, node: Json, variables: Mapping[str, Variable]) -> Expr:
        name = get(node, "target" if "target" in node else "name", str)
        scope = choose(node, "scope", "row", "lambda", "parameter")
        if scope == "row":
            return self.field(name)
        known: Mapping[str, Expr] = variables if scope == "lambda" else self._reading.parameters
        if name not in known:
            raise malformed(f"{quoted(name)} is referred to, but no {scope} declares it.")
        return known[name]

    def _lambda(self, node: Json, outer: Mapping[str, Variable], as_argument: bool) -> Expr:
        if not self._reading.has_lambdas:
            raise EtlanticError(Code.PLAN_VERSION, "A dtcs.transform-plan/1 document cannot hold a lambda.")
        names = get_each(node, "parameters", str)
        if not as_argument or not names or len(set(names)) < len(names):
            raise malformed("A lambda is an argument of a call, and has one or more parameters of different names.")

        def close(variables: tuple[Variable, ...]) -> Expr:
            return self._read(node.get("body"), {**outer, **dict(zip(names, variables, strict=True))})

        return OpenLambda(len(names), close)


def names_read(node: object) -> Iterator[str]:
    """The columns that an expression names, whether or not it is well formed."""
    pending: list[Any] = [node]
    while pending:
        match pending.pop():
            case {"kind": "fieldRef"} as reference:
                if reference.get("scope") in (None, "row"):
                    yield str(reference.get("target", reference.get("name")))
            case dict() as entry:
                pending += entry.values()
            case list() as items:
                pending += items


def _is_list_call(node: object) -> bool:
    return isinstance(node, dict) and node.get("kind") == "call" and node.get("callee") == "dtcs:list"


def _call_of(kind: str, node: Json) -> tuple[str, list[Any]]:
    if kind == "call":
        callee = get(node, "callee", str)
        return callee if ":" in callee else f"dtcs:{callee}", get(node, "args", list, [])
    function = _FUNCTION_OF.get(op := get(node, "op", str))
    if function is None or (function in UNARY) != (kind == "unary"):
        raise EtlanticError(Code.UNKNOWN_OPERATION, f"There is no {kind} operator {quoted(op)}.")
    if kind == "unary":
        return function, [node.get("expr")]
    left, right = node.get("left"), node.get("right")
    flat = function == "dtcs:in" and _is_list_call(right)
    return function, [left, *get(right, "args", list, [])] if flat else [left, right]


def _parsed(text: str, limits: Limits) -> Json:
    import dtcs

    # The package's parser recurses without a limit, and would take the process down.
    if sum(1 for _ in islice(_NESTING.finditer(text), _MAX_NESTING + 1)) > _MAX_NESTING:
        message = f"A string expression may have {_MAX_NESTING} operators and brackets. Write it as nodes."
        raise EtlanticError(Code.LIMIT_EXCEEDED, message)
    try:
        node: Json = dtcs.expression_to_structured(text)
    except ValueError as failure:
        raise malformed(f"An expression cannot be parsed: {str(failure)[:200]}.") from None
    check_budgets(node, limits)
    return node
