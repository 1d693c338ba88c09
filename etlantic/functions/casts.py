"""The DTCS conversion functions. Each is a strict cast by another name."""

from __future__ import annotations

from etlantic.facade.building import ColumnOrName, apply
from etlantic.facade.column import Column

__all__ = ["parse_boolean", "parse_decimal", "to_decimal", "to_integer", "to_string"]


def to_string(col: ColumnOrName) -> Column:
    """The value as text."""
    return apply("to_string", "dtcs:to_string", col)


def to_integer(col: ColumnOrName) -> Column:
    """A string or a number as a 64-bit integer, without its fraction. An integer keeps its type."""
    return apply("to_integer", "dtcs:to_integer", col)


def to_decimal(col: ColumnOrName) -> Column:
    """A string or a number as a decimal(38,18). A decimal keeps its type."""
    return apply("to_decimal", "dtcs:to_decimal", col)


def parse_decimal(col: ColumnOrName) -> Column:
    """The decimal(38,18) that a string spells."""
    return apply("parse_decimal", "dtcs:parse_decimal", col)


def parse_boolean(col: ColumnOrName) -> Column:
    """True for `true`, `t`, `yes`, `y` or `1`, and false for `false`, `f`, `no`, `n` or `0`, in any case."""
    return apply("parse_boolean", "dtcs:parse_boolean", col)
