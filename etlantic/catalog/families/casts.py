"""Strict and tolerant casts, and the conversions between booleans, numbers, strings and binary."""

from __future__ import annotations

import decimal
from collections.abc import Sequence

from etlantic.catalog.conversions import conversion, define_conversion
from etlantic.catalog.families.arithmetic import integer_bounds
from etlantic.catalog.families.legacy_casts import cast_without_ansi
from etlantic.catalog.registry import (
    Failure,
    Nulls,
    Rule,
    Signature,
    call,
    cast,
    define,
    literal,
    takes,
    type_literal,
)
from etlantic.catalog.temporal.ticks import SECOND, Ticks
from etlantic.catalog.terms import case, fail_if, is_present, negate, null
from etlantic.errors import Code
from etlantic.ir.expressions import CAN_FAIL, Call, ColumnId, Expr, FieldRef, Literal
from etlantic.types import model as t
from etlantic.types.promotion import widens

_NUMBERS = "integer decimal float"


def _cast_rule(signature: Signature) -> t.DataType:
    if len(signature.args) > 2:
        signature.choice(2, "fail")
    return _castable(signature, signature.type_argument(1))


def _castable(signature: Signature, target: t.DataType) -> t.DataType:
    source = signature.args[0].type
    if source not in (target, t.Null) and conversion(source, target) is None:
        raise signature.error(f"cannot convert {source} to {target}.")
    return target


def _converted(value: Expr, target: t.DataType, mode: str = "fail") -> Expr:
    if value.type is t.Null:
        # A void such as `raise_error` must still be evaluated. It is never present, so this check itself never fails.
        return fail_if(is_present(value), Code.BAD_CAST, null(target)) if value.traits & CAN_FAIL else null(target)
    if isinstance(value, Literal) and value.type.kind == target.kind == "integer" and _fits(value, target):
        return Literal(value.value, target)
    function = conversion(value.type, target)
    return value if value.type == target or not function else call(function, value, type_literal(target), mode=mode)


def _can_fail(args: Sequence[Expr], target: t.DataType) -> bool:
    if args[0].type.is_numeric and target.is_numeric:
        return not _fits(args[0], target)
    return bool(_converted(FieldRef(ColumnId(), args[0].type, True), target).traits & CAN_FAIL)


def _strict(node: Call) -> Expr:
    return _converted(node.args[0], node.type)


def _tolerant(node: Call) -> Expr:
    return _converted(node.args[0], node.type, "null")


def _fits(value: Expr, target: t.DataType) -> bool:
    """Whether every number that `value` can be is within the range of `target`, once rounded."""
    source = value.type
    if isinstance(source, t.Integer) and isinstance(target, t.Integer | t.Decimal):
        low, high = integer_bounds(value)
        if isinstance(target, t.Decimal):
            return bool(max(-low, high) < 10**target.whole_digits)
        return target.min <= low and high <= target.max
    if isinstance(source, t.Decimal) and isinstance(target, t.Integer):
        return source.whole_digits < len(str(target.max))
    if isinstance(source, t.Decimal) and isinstance(target, t.Decimal):
        return source.whole_digits < target.whole_digits or widens(source, target)
    # A number too large for a float becomes infinite.
    return target.kind == "float"


def _narrowing(args: Sequence[Expr], target: t.DataType) -> list[Failure]:
    return [] if _fits(args[0], target) else [Failure(Code.OVERFLOW)]


def _no_room_for_one(args: Sequence[Expr], target: t.DataType) -> list[Failure]:
    return [Failure(Code.OVERFLOW)] if isinstance(target, t.Decimal) and not target.whole_digits else []


def _from_boolean(node: Call) -> Expr:
    value = node.args[0]
    true, false = ("true", "false") if node.type is t.String else (1, 0)
    return case(value, _constant(true, node.type), negate(value), _constant(false, node.type))


def _constant(value: object, of: t.DataType) -> Expr:
    return cast(literal(value), of, mode="null")


def _to_boolean(node: Call) -> Expr:
    return call("dtcs:not_eq", node.args[0], _constant(0, node.args[0].type))


def _time_as_number(node: Call) -> Expr:
    micros = Ticks(node.args[0])
    if node.type.kind == "integer":
        return cast(micros.quotient(SECOND).expr, node.type)
    return cast(call("dtcs:multiply", cast(micros.expr, t.Decimal(11, 0)), decimal.Decimal("0.000001")), node.type)


def _converting(target: t.DataType, *kinds: str) -> Rule:
    """The rule of a DTCS function that is a cast by another name."""

    def rule(signature: Signature) -> t.DataType:
        source = signature.require(0, *kinds, "null") if kinds else signature.args[0].type
        return source if source.kind == target.kind else _castable(signature, target)

    return rule


ENTRIES = (
    define("dtcs:cast", (2, 3), _cast_rule, may_fail=_can_fail, decompose=_strict, without_ansi=cast_without_ansi),
    define("dtcs:try_cast", 2, _cast_rule, nulls=Nulls.STRICT, decompose=_tolerant),
    *(
        define(f"dtcs:{name}", 1, rule, may_fail=_can_fail, decompose=_strict)
        for name, rule in {
            "to_string": _converting(t.String),
            "to_integer": _converting(t.Int64, "string", "integer", "decimal", "float"),
            "to_decimal": _converting(t.DefaultDecimal, "string", "integer", "decimal", "float"),
            "parse_decimal": takes(t.String, returns=t.DefaultDecimal),
            "parse_boolean": takes(t.String, returns=t.Boolean),
        }.items()
    ),
    define_conversion("internal:convert_number", _NUMBERS, _NUMBERS, fails=_narrowing),
    define_conversion("internal:format_number", _NUMBERS, "string"),
    define_conversion("internal:parse_number", "string", _NUMBERS, fails=Code.BAD_CAST),
    # (text, type): what `parse_number` gives, or null where the engine's own parser is not sure to. It is optional.
    define("internal:parse_usual_number", 2, lambda signature: signature.type_argument(1), nulls=Nulls.STRICT),
    define_conversion("internal:parse_boolean", "string", "boolean", fails=Code.BAD_CAST),
    define_conversion(
        "internal:from_boolean", "boolean", f"{_NUMBERS} string", fails=_no_room_for_one, decompose=_from_boolean
    ),
    define_conversion("internal:to_boolean", _NUMBERS, "boolean", decompose=_to_boolean),
    define_conversion(
        "internal:time_to_number", "time", "integer decimal", fails=Code.OVERFLOW, decompose=_time_as_number
    ),
    define_conversion("internal:to_utf8", "string", "binary"),
    define_conversion("internal:from_utf8", "binary", "string", fails=Code.BAD_CAST),
)
