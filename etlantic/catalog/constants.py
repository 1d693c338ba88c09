"""Works out a constant expression, such as `1 + 1`, where a function needs a literal."""

from __future__ import annotations

import datetime as dt
import decimal
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from etlantic.ir.expressions import CAN_FAIL, Call, Expr, Literal, transform
from etlantic.types import model as t
from etlantic.types.values import Misfit, conform

# Python compares the values of these kinds as Spark does.
PLAIN_KEYS = ("string", "integer", "decimal", "date", "boolean")
_DATE = "([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:[ T].*)?"
_DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
_NUMERALS = {"integer": "[+-]?[0-9]+", "decimal": _DECIMAL, "float": f"{_DECIMAL}([eE][+-]?[0-9]+)?"}


def folded(value: Expr) -> Expr:
    """`value` as a literal, if it is plain arithmetic, casts, lists or text on literals. Otherwise it is unchanged."""
    if not isinstance(value, Call) or value.variables:
        return value
    result = transform(value, _fold)
    return result if isinstance(result, Literal) else value


def without_failing_constants(root: Expr) -> Expr:
    """`root` with its plain constants worked out where they might fail, as that keeps a condition from moving."""
    return transform(root, lambda node: _fold(node) if node.traits == CAN_FAIL else node)


def _fold(node: Expr) -> Expr:
    if not isinstance(node, Call) or node.function not in _RULES:
        return node
    values = [arg.value for arg in node.args if isinstance(arg, Literal)]
    if len(values) < len(node.args):
        return node
    if None in values and node.function not in _TAKE_NULLS:
        return Literal(None, node.type)
    if node.type.kind == "map" and node.type.children[0].kind not in PLAIN_KEYS:
        return node
    try:
        return Literal(conform(_RULES[node.function](node, *values), node.type), node.type)
    except (ArithmeticError, ValueError, Misfit):
        # It fails, or is not plain enough to be sure of. The caller then asks for a literal.
        return node


def _as_number(exact: Fraction, target: t.DataType) -> Any:
    if isinstance(target, t.Decimal):
        units = int(abs(exact) * 10**target.scale + Fraction(1, 2))
        return decimal.Decimal(f"{-units if exact < 0 else units}e-{target.scale}")
    return int(exact)


def _arithmetic(operation: Callable[..., Any]) -> Callable[..., Any]:
    def compute(node: Call, *values: Any) -> Any:
        if node.type == t.Float64:
            return operation(*values)
        if node.type.kind not in ("integer", "decimal"):
            raise ValueError
        return _as_number(operation(*map(Fraction, values)), node.type)

    return compute


def _remainder(dividend: Any, divisor: Any) -> Any:
    return abs(dividend) % abs(divisor) * (-1 if dividend < 0 else 1)


def _converted(value: Any, source: t.DataType, target: t.DataType) -> Any:
    if value is None or source == target:
        return value
    if isinstance(source, t.List) and isinstance(target, t.List):
        return [_converted(item, source.element, target.element) for item in value]
    if isinstance(source, t.Map) and isinstance(target, t.Map):
        return [tuple(map(_converted, entry, source.children, target.children)) for entry in value]
    if target is t.String and source.kind == "integer":
        return str(value)
    if source is t.String:
        value = value.strip(" \t\r\n")
    if source is t.String and target is t.Date and (day := re.fullmatch(_DATE, value)):
        return dt.date(*map(int, day.groups()))
    if source is t.String and target.is_numeric:
        if not re.fullmatch(_NUMERALS[target.kind], value):
            raise ValueError
    elif not (source.is_numeric and target.is_numeric):
        raise ValueError
    if target.kind == "float":
        return float(value)
    # A double becomes a decimal by its shortest digits.
    return _as_number(Fraction(repr(value) if source.kind == "float" and target.kind == "decimal" else value), target)


def _days_later(node: Call, day: Any, count: int, unit: str = "day") -> dt.date:
    if node.type is not t.Date or unit != "day":
        raise ValueError
    return day + dt.timedelta(days=count)  # type: ignore[no-any-return]


def _ascii(change: Callable[[str], str]) -> Callable[[Call, str], str]:
    def compute(node: Call, text: str) -> str:
        if not text.isascii():
            raise ValueError
        return change(text)

    return compute


def _multiple(node: Call, interval: Any, times: Any) -> Any:
    if not isinstance(times, int):
        raise ValueError
    return interval * times


CASTS = ("dtcs:cast", "dtcs:try_cast", "etlantic:legacy_cast", "etlantic:wrapping_cast")
_TAKE_NULLS = ("dtcs:list", "dtcs:map", "dtcs:object", "dtcs:coalesce")
_RULES: dict[str, Callable[..., Any]] = {
    "dtcs:add": _arithmetic(operator.add),
    "dtcs:subtract": _arithmetic(operator.sub),
    "dtcs:multiply": _arithmetic(operator.mul),
    "dtcs:divide": _arithmetic(operator.truediv),
    "dtcs:modulo": _arithmetic(_remainder),
    "dtcs:negate": _arithmetic(operator.neg),
    "dtcs:abs": _arithmetic(abs),
    "etlantic:wrapping_add": _arithmetic(operator.add),
    "etlantic:wrapping_subtract": _arithmetic(operator.sub),
    "etlantic:wrapping_multiply": _arithmetic(operator.mul),
    **dict.fromkeys(
        CASTS,
        lambda node, value, _: _converted(value, node.args[0].type, node.type),
    ),
    "dtcs:date_add": _days_later,
    "dtcs:list": lambda node, *items: list(items),
    "dtcs:map": lambda node, *parts: list(zip(parts[::2], parts[1::2], strict=True)),
    "dtcs:object": lambda node, *parts: parts[1::2],
    "etlantic:map_from_arrays": lambda node, keys, values: list(zip(keys, values, strict=True)),
    "dtcs:coalesce": lambda node, *values: next((value for value in values if value is not None), None),
    "dtcs:concat": lambda node, *parts: "".join(parts),
    "dtcs:lower": _ascii(str.lower),
    "dtcs:upper": _ascii(str.upper),
    "dtcs:length": lambda node, text: len(text),
    "etlantic:interval_of": lambda node, count, _: (
        count if node.type.kind == "months" else dt.timedelta(0, 0, int(count))
    ),
    "etlantic:duration_add": lambda node, left, right: left + right,
    "etlantic:duration_subtract": lambda node, left, right: left - right,
    "etlantic:duration_multiply": _multiple,
    "dtcs:not": lambda node, condition: not condition,
}
