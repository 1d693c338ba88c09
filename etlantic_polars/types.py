"""Our types and values as Polars', and back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import polars as pl

from etlantic import types as t
from etlantic.backend import Code, conversions
from etlantic_polars.checks import raising
from etlantic_polars.nested import renamed

_DTYPES: dict[t.DataType, pl.DataType] = {
    t.Null: pl.Null(),
    t.Boolean: pl.Boolean(),
    t.Int8: pl.Int8(),
    t.Int16: pl.Int16(),
    t.Int32: pl.Int32(),
    t.Int64: pl.Int64(),
    t.Float32: pl.Float32(),
    t.Float64: pl.Float64(),
    t.String: pl.String(),
    t.Binary: pl.Binary(),
    t.Date: pl.Date(),
    t.Time: pl.Time(),
    t.Duration: pl.Duration("us"),
}
_OURS: dict[type, t.DataType] = {type(theirs): ours for ours, theirs in _DTYPES.items()} | {
    pl.UInt8: t.Int16,
    pl.UInt16: t.Int32,
    pl.UInt32: t.Int64,
    pl.UInt64: t.Int64,
    pl.Int128: t.Decimal(38, 0),
    pl.Float16: t.Float32,
    pl.Categorical: t.String,
    pl.Enum: t.String,
}
_LISTED = ("boolean", "integer", "decimal", "float", "string", "date", "datetime")


@cache
def dtype(ours: t.DataType, *, labelled: bool = False) -> pl.DataType:
    """Inside a plan every instant is in UTC; `labelled` gives it the zone of its type."""
    children = [dtype(child, labelled=labelled) for child in ours.children]
    match ours:
        case t.Decimal():
            return pl.Decimal(ours.precision, ours.scale)
        case t.Datetime():
            return pl.Datetime("us", ours.zone and (_known_zone(ours.zone) if labelled else "UTC"))
        case t.List():
            return pl.List(*children)
        case t.Map():
            return pl.Map(*children)
        case t.Struct():
            return pl.Struct(dict(zip(t.stored_names(ours), children, strict=True)))
    return _DTYPES[t.held_as(ours)]


def unlabelled(ours: t.DataType) -> t.DataType:
    return t.Zoned if isinstance(ours, t.Datetime) and ours.zone else ours


def _known_zone(zone: str) -> str:
    """Polars' name for `zone`. Where it has none, as for +05:30, the same instants are shown in UTC."""
    try:
        known: Any = pl.Series([], dtype=pl.Datetime("us", "UTC")).dt.convert_time_zone(zone).dtype
    except pl.exceptions.ComputeError:
        return "UTC"
    return str(known.time_zone)


@lru_cache(maxsize=512, typed=True)
def _small_constant(value: int | None, ours: t.DataType) -> pl.Expr:
    return pl.lit(value, dtype(ours))


def constant(value: Any, ours: t.DataType) -> pl.Expr:
    # With a type, `lit` goes by way of a series, which takes ten times as long.
    if type(value) is str and ours is t.String:
        return pl.lit(value)
    if value is None or (isinstance(value, int) and abs(value) <= 100):
        return _small_constant(value, ours)
    if not ours.is_nested:
        return pl.lit(value, dtype(ours))
    if isinstance(ours, t.List) and ours.element.kind in _LISTED:
        # Polars would copy the form below into every row before it looks an element up.
        return pl.lit(list(value), dtype(ours))
    return pl.lit(nested_series([value], ours)).first()


def nested_series(values: Sequence[Any], ours: t.DataType) -> pl.Series:
    """By way of Arrow, as Polars guesses at the types inside a nested value."""
    import pyarrow as pa

    arrow = conversions.to_arrow_type(t.stored_type(t.with_leaves(ours, unlabelled)))
    return pl.Series(pa.array(values, arrow)).cast(dtype(ours))


def plain_types(theirs: Sequence[pl.DataType]) -> list[t.DataType] | None:
    """The types of a user's columns, if `read_column` would leave them all as they are."""
    ours = {}
    for kind in set(theirs):
        try:
            ours[kind], read = read_column(column := pl.first(), kind)
        except conversions.Misfit:
            return None
        if read is not column:
            return None
    return [ours[kind] for kind in theirs]


def read_column(column: pl.Expr, theirs: pl.DataType) -> tuple[t.DataType, pl.Expr]:
    """The type of a user's column, and the expression that reads it as that type."""
    ours = _read_type(theirs)
    wanted = dtype(ours)
    if t.stored_type(ours) != ours:
        column, theirs = renamed(column, ours, t.stored_names), _with_stored_names(theirs, ours)
    if ours is t.Time:
        return ours, raising(column.to_physical() % 1000 != 0, Code.LOSSY_INPUT, column)
    if theirs == wanted:
        return ours, column
    if not _may_lose(theirs):
        return ours, column.cast(wanted)
    converted = column.cast(wanted, strict=False)
    return ours, raising(converted.cast(theirs, strict=False).ne_missing(column), Code.LOSSY_INPUT, converted)


def _with_stored_names(theirs: Any, ours: t.DataType) -> Any:
    children = list(map(_with_stored_names, _children(theirs), ours.children))
    if isinstance(ours, t.Struct):
        return pl.Struct(dict(zip(t.stored_names(ours), children, strict=True)))
    return pl.Map(*children) if isinstance(ours, t.Map) else pl.List(*children) if children else theirs


def _may_lose(theirs: Any) -> bool:
    other_unit = getattr(theirs, "time_unit", "us") != "us"
    return other_unit or isinstance(theirs, pl.UInt64 | pl.Int128) or any(map(_may_lose, _children(theirs)))


def _children(theirs: Any) -> list[Any]:
    if isinstance(theirs, pl.Map):
        return [theirs.key, theirs.value]
    if isinstance(theirs, pl.Struct):
        return [field.dtype for field in theirs.fields]
    return [theirs.inner] if isinstance(theirs, pl.List | pl.Array) else []


def _read_type(theirs: Any) -> t.DataType:
    children = [_read_type(child) for child in _children(theirs)]
    if isinstance(theirs, pl.Decimal):
        return t.Decimal(theirs.precision or t.MAX_PRECISION, theirs.scale)
    if isinstance(theirs, pl.Datetime):
        return t.Datetime(theirs.time_zone)
    if isinstance(theirs, pl.Struct):
        return t.Struct(zip((field.name for field in theirs.fields), children, strict=True))
    if children:
        return t.Map(*children) if isinstance(theirs, pl.Map) else t.List(*children)
    if type(theirs) not in _OURS:
        raise conversions.Misfit(f"its type, {theirs}, has no portable counterpart")
    return _OURS[type(theirs)]
