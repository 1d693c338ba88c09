"""Ranking, offset and value functions, for use with `Column.over`."""

from __future__ import annotations

from typing import Any

from etlantic.facade.building import ColumnOrName, apply, text
from etlantic.facade.column import Column
from etlantic.functions.aggregates import flag, pick

__all__ = [
    "cume_dist",
    "dense_rank",
    "first_value",
    "lag",
    "last_value",
    "lead",
    "nth_value",
    "ntile",
    "percent_rank",
    "rank",
    "row_number",
]


def row_number() -> Column:
    """The row's position in its partition, from 1."""
    return apply("row_number", "dtcs:row_number")


def rank() -> Column:
    """One more than the number of rows that sort before this one: 1, 2, 2, 4."""
    return apply("RANK", "dtcs:rank")


def dense_rank() -> Column:
    """The rank without gaps after ties: 1, 2, 2, 3."""
    return apply("DENSE_RANK", "dtcs:dense_rank")


def percent_rank() -> Column:
    """The share of the other rows that sort before this one, from 0 to 1."""
    return apply("PERCENT_RANK", "etlantic:percent_rank")


def cume_dist() -> Column:
    """The share of the rows that sort before this one or tie with it."""
    return apply("cume_dist", "etlantic:cume_dist")


def ntile(n: int) -> Column:
    """Which of `n` consecutive groups the row is in, from 1. Earlier groups take the rows left over."""
    return apply("ntile", "dtcs:ntile", text(n))


def lag(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    """The value `offset` rows earlier, or `default` where there is no such row."""
    return apply("lag", "dtcs:lag", col, text(offset), text(default))


def lead(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    """The value `offset` rows later, or `default` where there is no such row."""
    return apply("lead", "dtcs:lead", col, text(offset), text(default))


def first_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The first value in the frame or group."""
    return pick("first_value", "first", col, flag(ignoreNulls, "ignoreNulls"))


def last_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The last value in the frame or group. An ordered window's default frame ends at the current row's ties."""
    return pick("last_value", "last", col, flag(ignoreNulls, "ignoreNulls"))


def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool | None = False) -> Column:
    """The value at position `offset` in the frame, from 1, or null if the frame is shorter."""
    if flag(ignoreNulls, "ignoreNulls"):
        return apply("nth_value({0}, {1}) ignore nulls", "etlantic:nth_present", col, text(offset))
    return apply("nth_value", "dtcs:nth_value", col, text(offset))
