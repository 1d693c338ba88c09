"""Arithmetic beyond `Column`'s operators."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import call, cast
from etlantic.facade import temporal
from etlantic.facade.building import ColumnOrName, apply
from etlantic.facade.column import Column
from etlantic.ir.expressions import Call, Expr
from etlantic.types.promotion import common_type

__all__ = ["abs", "negative", "pmod", "try_add", "try_divide", "try_multiply", "try_subtract"]


def _signed(function: str, of_duration: Callable[[Expr], Expr], scope: Scope, value: Expr) -> Expr:
    return of_duration(value) if value.type.kind == "duration" else scope.call(function, value)


def abs(col: ColumnOrName) -> Column:
    """The absolute value. It overflows for the least value of an integer type."""
    return apply("abs", partial(_signed, "dtcs:abs", temporal.magnitude), col)


def negative(col: ColumnOrName) -> Column:
    """The value with the opposite sign. It overflows for the least value of an integer type."""
    return apply("negative", partial(_signed, "dtcs:negate", temporal.negated), col)


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, which for a positive divisor is never negative."""
    return apply("pmod", "etlantic:pmod", dividend, divisor)


def _tolerant(name: str, left: ColumnOrName, right: ColumnOrName) -> Column:
    def build(scope: Scope, *operands: Expr) -> Expr:
        moved = temporal.temporal_arithmetic(scope, name.replace("try_", "dtcs:"), *operands)
        if isinstance(moved, Call):
            return call(moved.function, *moved.args, mode="null")
        result = scope.call(f"etlantic:{name}", *operands)
        met = common_type(*(operand.type for operand in operands), lenient=True)
        if met is None or not met.is_numeric or all(operand.type.kind != "string" for operand in operands):
            return result
        # As in Spark, text that is not a number gives null too.
        return scope.call(result.function, *(cast(operand, met, mode="null") for operand in operands))

    return apply(name, build, left, right)


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left + right`, or null where that overflows."""
    return _tolerant("try_add", left, right)


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left - right`, or null where that overflows."""
    return _tolerant("try_subtract", left, right)


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left * right`, or null where that overflows."""
    return _tolerant("try_multiply", left, right)


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left / right`, or null where the divisor is zero or the result overflows."""
    return _tolerant("try_divide", left, right)
