"""Our types as Arrow's, and back. Imported on use, because pyarrow is slow to load."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

import pyarrow as pa

from etlantic.types import model as t
from etlantic.types.values import Misfit

_TO_ARROW: dict[t.DataType, pa.DataType] = {
    t.Null: pa.null(),
    t.Boolean: pa.bool_(),
    t.Int8: pa.int8(),
    t.Int16: pa.int16(),
    t.Int32: pa.int32(),
    t.Int64: pa.int64(),
    t.Float32: pa.float32(),
    t.Float64: pa.float64(),
    t.String: pa.string(),
    t.Binary: pa.binary(),
    t.Date: pa.date32(),
    t.Time: pa.time64("us"),
    t.Duration: pa.duration("us"),
}
_FROM_ARROW: dict[pa.DataType, t.DataType] = {arrow: ours for ours, arrow in _TO_ARROW.items()} | {
    pa.uint8(): t.Int16,
    pa.uint16(): t.Int32,
    pa.uint32(): t.Int64,
    pa.uint64(): t.Int64,
    pa.float16(): t.Float32,
    pa.large_string(): t.String,
    pa.string_view(): t.String,
    pa.large_binary(): t.Binary,
    pa.binary_view(): t.Binary,
    pa.date64(): t.Date,
}


@cache
def to_arrow_type(ours: t.DataType) -> pa.DataType:
    match ours:
        case t.Decimal():
            return pa.decimal128(ours.precision, ours.scale)
        case t.Datetime():
            return pa.timestamp("us", ours.zone)
        case t.Days:
            return _TO_ARROW[t.Duration]
        case t.List():
            return pa.list_(to_arrow_type(ours.element))
        case t.Map():
            return pa.map_(to_arrow_type(ours.key), to_arrow_type(ours.value))
        case t.Struct():
            return pa.struct([(name, to_arrow_type(child)) for name, child in ours.fields])
    return _TO_ARROW[ours]


def recast(data: pa.Table, types: Mapping[int, t.DataType]) -> pa.Table:
    """`data` with the columns at these positions cast. Its structs have their `stored_names`."""
    for position, ours in types.items():
        column = data[position].cast(to_arrow_type(t.stored_type(ours)))
        data = data.set_column(position, data.column_names[position], column)
    return data


def from_arrow_type(arrow: pa.DataType) -> t.DataType:
    """The type that holds `arrow`'s values; nanoseconds and 64-bit unsigned integers still need a check."""
    if found := _FROM_ARROW.get(arrow):
        return found
    kinds = pa.types
    if kinds.is_decimal(arrow) and arrow.precision <= t.MAX_PRECISION and 0 <= arrow.scale <= arrow.precision:
        return t.Decimal(arrow.precision, arrow.scale)
    if kinds.is_timestamp(arrow):
        return t.Datetime("UTC" if arrow.tz in ("Etc/UTC", "+00:00", "Z", "utc") else arrow.tz)
    if kinds.is_time(arrow):
        return t.Time
    if kinds.is_duration(arrow):
        return t.Duration
    if kinds.is_fixed_size_binary(arrow):
        return t.Binary
    if kinds.is_map(arrow):
        return t.Map(from_arrow_type(arrow.key_type), from_arrow_type(arrow.item_type))
    if kinds.is_struct(arrow):
        return t.Struct((field.name, from_arrow_type(field.type)) for field in arrow)
    if kinds.is_dictionary(arrow):
        return from_arrow_type(arrow.value_type)
    if kinds.is_list(arrow) or kinds.is_large_list(arrow) or kinds.is_fixed_size_list(arrow):
        return t.List(from_arrow_type(arrow.value_type))
    raise Misfit(f"its type, {arrow}, has no portable counterpart")
