"""Arithmetic beyond `Column`'s operators."""

from __future__ import annotations

from etlantic.facade.building import ColumnOrName, apply
from etlantic.facade.column import Column

__all__ = ["abs", "negative", "pmod", "try_add", "try_divide", "try_multiply", "try_subtract"]


def abs(col: ColumnOrName) -> Column:
    """The absolute value. It overflows for the least value of an integer type."""
    return apply("abs", "dtcs:abs", col)


def negative(col: ColumnOrName) -> Column:
    """The value with the opposite sign. It overflows for the least value of an integer type."""
    return apply("negative", "dtcs:negate", col)


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, which for a positive divisor is never negative."""
    return apply("pmod", "etlantic:pmod", dividend, divisor)


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left + right`, or null where that overflows."""
    return apply("try_add", "etlantic:try_add", left, right)


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left - right`, or null where that overflows."""
    return apply("try_subtract", "etlantic:try_subtract", left, right)


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left * right`, or null where that overflows."""
    return apply("try_multiply", "etlantic:try_multiply", left, right)


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left / right`, or null where the divisor is zero or the result overflows."""
    return apply("try_divide", "etlantic:try_divide", left, right)
