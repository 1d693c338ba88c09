"""Polars wraps on integer overflow and rounds decimals in its own way, so both are worked out here."""

from __future__ import annotations

import io
import math
import operator
from collections.abc import Callable
from functools import cache, partial

import polars as pl

from etlantic import types as t
from etlantic.backend import Lowering, formulas, ir, numbers
from etlantic_polars.expressions import PolarsOp
from etlantic_polars.formulas import spread, translate
from etlantic_polars.types import dtype

Operator = Callable[[pl.Expr, pl.Expr], pl.Expr]
Lower = Callable[[PolarsOp], pl.Expr]


def _by_formula(formula: formulas.Formula) -> Lower:
    return lambda op: translate(numbers.on_decimals(op, formula), *op.args)


def _decimal_sum(sign: int, op: PolarsOp) -> pl.Expr:
    """Operands that are known to be small need no care for overflow."""
    *operands, result = numbers.decimal_types(op)
    left, right = (
        t.Decimal(min(len(str(int(op.magnitude(index)))) + of.scale, of.precision), of.scale)
        for index, of in enumerate(operands)
    )
    return translate(partial(formulas.decimals.add, left=left, right=right, result=result, sign=sign), *op.args)


def _safe_range(op: PolarsOp, function: Operator, variable: int) -> tuple[int, int]:
    """The values of one operand for which the result fits, given that the other is a constant."""
    low, high, constant = numbers.least_integer(op), -numbers.least_integer(op) - 1, op.constant(1 - variable)
    if function is operator.add:
        return low - constant, high - constant
    if function is operator.sub:
        return (constant - high, constant - low) if variable else (low + constant, high + constant)
    if constant < 0:
        return -(high // -constant), -low // -constant
    return -(-low // constant), high // constant


def _integers(function: Operator, checked: Lower) -> Lower:
    def lower(op: PolarsOp) -> pl.Expr:
        if not numbers.is_checked(op):
            return function(*op.args)
        for variable in (0, 1):
            if op.is_constant(1 - variable) and op.constant(1 - variable):
                x, (low, high), least = (
                    op.operand(variable),
                    _safe_range(op, function, variable),
                    numbers.least_integer(op),
                )
                tests = [*([x >= low] if low > least else []), *([x <= high] if high < -least - 1 else [])]
                return pl.when(*tests or [pl.lit(True)]).then(function(*op.args))
        return checked(op)

    return lower


def _checked_sum(op: PolarsOp) -> pl.Expr:
    a, b = op.bound
    return pl.when((a + b < a) == (b < 0)).then(a + b)


def _checked_difference(op: PolarsOp) -> pl.Expr:
    a, b = op.bound
    return pl.when((a - b > a) == (b < 0)).then(a - b)


def _checked_product(op: PolarsOp) -> pl.Expr:
    if op.type != t.Int64:
        a, b = op.args
        return (a.cast(pl.Int64) * b).cast(dtype(op.type), strict=False)
    a, b = op.bound
    # The slow 128-bit branch runs only if a product is near the limit.
    near = (a.cast(pl.Float64) * b.cast(pl.Float64)).abs() > 9e18
    return pl.when(near).then((a.cast(pl.Int128) * b).cast(pl.Int64, strict=False)).otherwise(a * b)


def _integer_quotient(op: PolarsOp) -> pl.Expr:
    a, b = op.bound
    return pl.when((a != numbers.least_integer(op)) | (b != -1)).then(a.truncdiv(b))


def _integer_remainder(op: PolarsOp) -> pl.Expr:
    a, b = op.bound
    return a - a.truncdiv(b) * b


def _floats(function: Operator, op: PolarsOp) -> pl.Expr:
    if function is operator.mul or any(op.is_constant(index) and op.constant(index) != 0 for index in (0, 1)):
        return function(*op.args)
    for index, arg in enumerate(op.call.args):
        if not arg.traits & ir.READS_ROW:
            op.args[index] = spread(op.args[index], op.operand(1 - index), op.type)
            break
    # `+` and `-` skip a column that repeats one zero, and so can give a zero of the wrong sign.
    a, b = op.args
    return pl.sum_horizontal(a, b if function is operator.add else -b, ignore_nulls=False)


def _float_quotient(op: PolarsOp) -> pl.Expr:
    if op.is_constant(1) and abs(math.frexp(op.constant(1) or 0)[0]) == 0.5 and abs(op.constant(1)) >= 1:
        # The reciprocal of such a power of two is exact.
        return op.args[0] / op.args[1]
    a, b = op.bound
    return _unless_zero(op, a / spread(b, a))


def _float_remainder(op: PolarsOp) -> pl.Expr:
    a, b = op.args[0], op.operand(1)
    return _unless_zero(op, pl.struct(a=a, b=b).struct.with_fields(a=_remainder_of_fields()).struct.field("a"))


@cache
def _remainder_of_fields() -> pl.Expr:
    """Only Polars' SQL has the exact remainder, and it can only name columns. This points it at struct fields."""
    text = pl.sql_expr("a % b").meta.serialize(format="json")
    for name in "ab":
        text = text.replace(pl.col(name).meta.serialize(format="json"), pl.field(name).meta.serialize(format="json"))
    return pl.Expr.deserialize(io.StringIO(text), format="json")


def _unless_zero(op: PolarsOp, value: pl.Expr) -> pl.Expr:
    return pl.when(op.args[1] != 0).then(value) if numbers.is_checked(op) else value


def _operator(function: Operator, checked: Lower, decimal: Lower) -> Lowering:
    return numbers.by_kind(integer=_integers(function, checked), decimal=decimal, float=partial(_floats, function))


def _unary(function: Callable[[pl.Expr], pl.Expr]) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        if not numbers.is_checked(op):
            return function(op.args[0])
        return pl.when(op.operand(0) != numbers.least_integer(op)).then(function(op.operand(0)))

    return lower


LOWERINGS: dict[str, Lowering] = {
    **numbers.SHARED_ARITHMETIC,
    "dtcs:add": _operator(operator.add, _checked_sum, partial(_decimal_sum, 1)),
    "dtcs:subtract": _operator(operator.sub, _checked_difference, partial(_decimal_sum, -1)),
    "dtcs:multiply": _operator(operator.mul, _checked_product, _by_formula(formulas.decimals.multiply)),
    "dtcs:divide": numbers.by_kind(
        integer=_integer_quotient, decimal=_by_formula(formulas.decimals.divide), float=_float_quotient
    ),
    "dtcs:modulo": numbers.by_kind(
        integer=_integer_remainder, decimal=_by_formula(formulas.decimals.remainder), float=_float_remainder
    ),
    "etlantic:decimal_add": partial(_decimal_sum, 1),
    "etlantic:decimal_subtract": partial(_decimal_sum, -1),
    "etlantic:decimal_multiply": _by_formula(formulas.decimals.multiply),
    "etlantic:decimal_divide": _by_formula(formulas.decimals.divide),
    "internal:add_divisor": partial(_decimal_sum, 1),
    "dtcs:negate": _unary(operator.neg),
    "dtcs:abs": _unary(pl.Expr.abs),
}
