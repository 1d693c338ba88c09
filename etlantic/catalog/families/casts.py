"""Strict and tolerant casts."""

from __future__ import annotations

from collections.abc import Sequence

from etlantic.catalog.conversions import conversion, define_conversion
from etlantic.catalog.registry import Failure, Nulls, Signature, call, define, type_literal
from etlantic.catalog.terms import null
from etlantic.errors import Code
from etlantic.ir.expressions import CAN_FAIL, Call, ColumnId, Expr, FieldRef
from etlantic.types import model as t
from etlantic.types.promotion import widens


def _cast_rule(signature: Signature) -> t.DataType:
    source, target = signature.args[0].type, signature.type_argument(1)
    if source not in (target, t.Null) and conversion(source, target) is None:
        raise signature.error(f"cannot convert {source} to {target}.")
    return target


def _converted(value: Expr, target: t.DataType, mode: str = "fail") -> Expr:
    if value.type is t.Null:
        return null(target)
    function = conversion(value.type, target)
    return value if value.type == target or not function else call(function, value, type_literal(target), mode=mode)


def _can_fail(args: Sequence[Expr], target: t.DataType) -> bool:
    return bool(_converted(FieldRef(ColumnId(), args[0].type, True), target).traits & CAN_FAIL)


def _strict(node: Call) -> Expr:
    return _converted(node.args[0], node.type)


def _tolerant(node: Call) -> Expr:
    return _converted(node.args[0], node.type, "null")


def _narrowing(args: Sequence[Expr], target: t.DataType) -> list[Failure]:
    return [] if target == t.Float64 or widens(args[0].type, target) else [Failure(Code.OVERFLOW)]


define("dtcs:cast", 2, _cast_rule, may_fail=_can_fail, decompose=_strict)
define("dtcs:try_cast", 2, _cast_rule, nulls=Nulls.STRICT, decompose=_tolerant)
define_conversion("internal:convert_number", "integer decimal float", "integer decimal float", fails=_narrowing)
