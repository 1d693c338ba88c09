"""Our types as Arrow's, and back. Imported on use, because pyarrow is slow to load."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import pyarrow as pa

from etlantic.errors import EtlanticError
from etlantic.types import model as t
from etlantic.types.parsing import parse_type
from etlantic.types.values import Misfit
from etlantic.types.zones import zone_label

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
    pa.month_day_nano_interval(): t.Duration,
}
# To hash an Arrow type is to spell it. One without parameters is known by its id.
_BY_ID = {arrow.id: ours for arrow, ours in _FROM_ARROW.items() if type(arrow) is pa.DataType}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
# Any other extension type is read as its storage. These would pass for numbers or bytes that they are not.
_NOT_THEIR_STORAGE = ("pandas.period", "arrow.opaque")
_EXACT_TYPE = b"etlantic:type"


@cache
def to_arrow_type(ours: t.DataType) -> pa.DataType:
    match ours:
        case t.Decimal():
            return pa.decimal128(ours.precision, ours.scale)
        case t.Datetime():
            return pa.timestamp("us", ours.zone)
        case t.List():
            return pa.list_(to_arrow_type(ours.element))
        case t.Map():
            return pa.map_(to_arrow_type(ours.key), to_arrow_type(ours.value))
        case t.Struct():
            return pa.struct([(name, to_arrow_type(child)) for name, child in ours.fields])
    return _TO_ARROW[t.held_as(ours)]


def to_arrow_field(name: str, ours: t.DataType, nullable: bool = True) -> pa.Field:
    """Arrow has no type for an interval's fields or months, so the field's metadata tells them."""
    is_plain = t.with_leaves(ours, t.held_as) == ours
    return pa.field(name, to_arrow_type(ours), nullable, None if is_plain else {_EXACT_TYPE: str(ours)})


def recast(data: pa.Table, types: Mapping[int, t.DataType]) -> pa.Table:
    """`data` with the columns at these positions cast. Its structs have their `stored_names`."""
    for position, ours in types.items():
        column = retyped(data[position], to_arrow_type(t.stored_type(ours)), pa.Array.cast)
        data = data.set_column(position, data.column_names[position], column)
    return data


def retyped(column: Any, wanted: pa.DataType, change: Callable[[pa.Array, pa.DataType], pa.Array]) -> Any:
    """`change` is Arrow's `cast` or `view`. Neither is given `void`, since both cut a list of it short."""
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array([retyped(chunk, wanted, change) for chunk in column.chunks], wanted)
    if pa.types.is_null(wanted):
        return pa.nulls(len(column))
    if not _has_void(wanted):
        return change(column, wanted)
    # Arrow takes a mask only with offsets that are not a slice.
    array = pa.concat_arrays([column])
    if pa.types.is_struct(wanted):
        fields = [retyped(child, field.type, change) for child, field in zip(array.flatten(), wanted, strict=True)]
        return pa.StructArray.from_arrays(fields, fields=list(wanted), mask=array.is_null())
    if is_list(wanted):
        items = retyped(array.values, wanted.value_type, change)
        return pa.ListArray.from_arrays(array.offsets.cast(pa.int32()), items, wanted, mask=array.is_null())
    keys, items = retyped(array.keys, wanted.key_type, change), retyped(array.items, wanted.item_type, change)
    return pa.MapArray.from_arrays(array.offsets, keys, items, wanted, mask=array.is_null())


def _has_void(arrow: pa.DataType) -> bool:
    return pa.types.is_null(arrow) or any(_has_void(arrow.field(at).type) for at in range(arrow.num_fields))


def is_list(arrow: pa.DataType) -> bool:
    return isinstance(arrow, _LISTS) and not pa.types.is_map(arrow)


def extension_name(field: pa.Field) -> str | None:
    """Arrow leaves the name in the field's metadata unless the type's own library has been imported."""
    if isinstance(field.type, pa.BaseExtensionType):
        return str(field.type.extension_name)
    return (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace") or None


def from_arrow_field(field: pa.Field) -> t.DataType:
    if not isinstance(field.type, pa.BaseExtensionType) and (name := extension_name(field)) in _NOT_THEIR_STORAGE:
        raise Misfit(f"its type, {name}, has no portable counterpart")
    if spelled := (field.metadata or {}).get(_EXACT_TYPE):
        # Other tools keep the metadata of a column whose type they change.
        with suppress(EtlanticError):
            if to_arrow_type(exact := parse_type(spelled.decode(errors="replace"))) == field.type:
                return exact
    return from_arrow_type(field.type)


def from_arrow_type(arrow: pa.DataType) -> t.DataType:
    """The type that holds `arrow`'s values; nanoseconds and 64-bit unsigned integers still need a check."""
    if type(arrow) is pa.DataType and (plain := _BY_ID.get(arrow.id)):
        return plain
    if isinstance(arrow, pa.BaseExtensionType):
        if arrow.extension_name in _NOT_THEIR_STORAGE:
            raise Misfit(f"its type, {arrow.extension_name}, has no portable counterpart")
        return t.Boolean if arrow.extension_name == "arrow.bool8" else from_arrow_type(arrow.storage_type)
    kinds = pa.types
    if kinds.is_map(arrow):
        return t.Map(from_arrow_field(arrow.key_field), from_arrow_field(arrow.item_field))
    if kinds.is_struct(arrow):
        return t.Struct((field.name, from_arrow_field(field)) for field in arrow)
    if is_list(arrow):
        return t.List(from_arrow_field(arrow.value_field))
    if kinds.is_dictionary(arrow) or kinds.is_run_end_encoded(arrow):
        return from_arrow_type(arrow.value_type)
    if found := _FROM_ARROW.get(arrow):
        return found
    if kinds.is_decimal(arrow):
        # Arrow's scale may be negative, or greater than the precision.
        whole, scale = max(arrow.precision - arrow.scale, 0), max(arrow.scale, 0)
        if whole + scale <= t.MAX_PRECISION:
            return t.Decimal(whole + scale, scale)
    if kinds.is_timestamp(arrow):
        return t.Datetime(arrow.tz and _zone(arrow.tz))
    if kinds.is_time(arrow):
        return t.Time
    if kinds.is_duration(arrow):
        return t.Duration
    if kinds.is_fixed_size_binary(arrow):
        return t.Binary
    raise Misfit(f"its type, {arrow}, has no portable counterpart")


def _zone(label: str) -> str:
    """A zone only says how to show an instant, so one that no type can name gives the same instants in UTC."""
    if label in ("UTC", "Etc/UTC", "utc"):
        return "UTC"
    try:
        return zone_label(label)
    except EtlanticError:
        return "UTC"
