"""Checked arithmetic, with Spark's result types."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from etlantic.catalog.registry import Failure, Rule, Signature, call, cast, define
from etlantic.errors import Code
from etlantic.ir.expressions import Call, Expr
from etlantic.types import model as t
from etlantic.types.promotion import as_decimal

_MIN_CAPPED_SCALE = 6

Digits = Callable[[t.Decimal, t.Decimal], tuple[int, int]]


def capped(precision: int, scale: int) -> t.Decimal:
    """Past 38 digits, Spark gives up fraction digits, but keeps six."""
    if precision <= t.MAX_PRECISION:
        return t.Decimal(precision, scale)
    return t.Decimal(t.MAX_PRECISION, max(t.MAX_PRECISION - (precision - scale), min(scale, _MIN_CAPPED_SCALE)))


def sum_digits(a: t.Decimal, b: t.Decimal) -> tuple[int, int]:
    scale = max(a.scale, b.scale)
    return max(a.whole_digits, b.whole_digits) + scale + 1, scale


def product_digits(a: t.Decimal, b: t.Decimal) -> tuple[int, int]:
    return a.precision + b.precision + 1, a.scale + b.scale


def _binary(digits: Digits) -> Rule:
    def rule(signature: Signature) -> t.DataType:
        signature.narrow_literals()
        if not all(found.is_numeric for found in signature.types):
            signature.unify()
        kinds = {signature.number(0).kind, signature.number(1).kind}
        if "decimal" not in kinds or "float" in kinds:
            return signature.unify()
        a, b = map(as_decimal, signature.types)
        signature.args[:] = cast(signature.args[0], a), cast(signature.args[1], b)
        return capped(*digits(a, b))

    return rule


def _overflow(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    exact = result.kind == "integer" or (isinstance(result, t.Decimal) and result.precision == t.MAX_PRECISION)
    return [Failure(Code.OVERFLOW)] if exact else []


def _float_quotient(signature: Signature) -> t.DataType:
    signature.coerce(0, t.Float64)
    return signature.coerce(1, t.Float64)


def _zero_divisor(node: Call) -> Expr:
    return call("dtcs:eq", node.args[1], 0)


define("dtcs:add", 2, _binary(sum_digits), fails=_overflow)
define("dtcs:subtract", 2, _binary(sum_digits), fails=_overflow)
define("dtcs:multiply", 2, _binary(product_digits), fails=_overflow)
define("dtcs:divide", 2, _float_quotient, fails=Failure(Code.DIVIDE_BY_ZERO, _zero_divisor), evaluation="last_first")
