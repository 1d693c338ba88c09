"""Python values as typed data: the type that a value has, and whether it fits a declared one.

The canonical form of a list is a tuple, of a map a tuple of pairs, and of a struct a tuple in field order.
"""

from __future__ import annotations

import datetime as dt
import decimal
import enum
import math
import re
import struct
from collections.abc import Iterable, Mapping
from typing import Any

from etlantic.secrets import SecretValue
from etlantic.types import model as t
from etlantic.types.parsing import MAX_TYPE_DEPTH
from etlantic.types.promotion import common_type

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_BUILT_IN = frozenset((type(None), bool, int, float, str, decimal.Decimal, dt.date))
EXACT = decimal.Context(prec=120)


class Misfit(Exception):
    """Says why a value does not fit, without quoting it. Callers turn it into their own coded error."""


def microseconds(value: dt.datetime | dt.time | dt.timedelta) -> int:
    """Of a duration, since midnight, or for an instant since the epoch."""
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, dt.UTC)
    return (value - _EPOCH if isinstance(value, dt.datetime) else value) // dt.timedelta(microseconds=1)


def infer_type(value: object, depth: int = 0) -> t.DataType:
    """The type of `value` as a literal, as in Spark: an `int` is 32-bit if it fits."""
    if depth > MAX_TYPE_DEPTH:
        raise Misfit(f"it nests deeper than {MAX_TYPE_DEPTH}")
    match value := _plain(value):
        case None:
            return t.Null
        case bool():
            return t.Boolean
        case int():
            return t.Int32 if t.Int32.min <= value <= t.Int32.max else t.Int64
        case float():
            return t.Float64
        case str():
            return t.String
        case bytes() | bytearray():
            return t.Binary
        case decimal.Decimal():
            return _decimal_type(value)
        case dt.datetime():
            return t.Naive if value.utcoffset() is None else t.Zoned
        case dt.date():
            return t.Date
        case dt.time():
            return t.Time
        case dt.timedelta():
            return t.Duration
        case list() | tuple():
            return t.List(_element_type(value, depth))
        case dict():
            return t.Map(_element_type(value, depth), _element_type(value.values(), depth))
    raise Misfit(f"a {type(value).__name__} is not plain data")


def conform(value: Any, target: t.DataType) -> Any:
    """`value` in canonical form, if it is exactly a value of `target`."""
    value = _plain(value)
    if value is None:
        return None
    number = isinstance(value, int | float | decimal.Decimal) and not isinstance(value, bool)
    match target:
        case t.Interval(kind="months") if number and isinstance(value, int):
            return conform(value, t.Int32)
        case t.Integer() if number and isinstance(value, int):
            if not target.min <= value <= target.max:
                raise Misfit(f"it is outside the range of {target}")
            return int(value)
        case t.Float() if number and not isinstance(value, decimal.Decimal):
            return _conform_float(value, target)
        case t.Decimal() if number and not isinstance(value, float):
            return _conform_decimal(decimal.Decimal(value), target)
        case t.Datetime() if isinstance(value, dt.datetime):
            return _conform_datetime(value, target)
        case t.List() if isinstance(value, list | tuple):
            return tuple(conform(item, target.element) for item in value)
        case t.Map() if isinstance(value, Mapping | list | tuple):
            return _conform_map(value, target)
        case t.Struct() if (items := _struct_items(value, target)) is not None:
            return tuple(map(conform, items, target.children))
        case t.Primitive() if isinstance(value, _PRIMITIVES[target.kind]) and not isinstance(value, dt.datetime):
            return _conform_primitive(value)
    raise Misfit(f"it is a {type(value).__name__}, not {target}")


_PRIMITIVES: dict[str, type | tuple[type, ...]] = {
    "null": (),
    "boolean": bool,
    "string": str,
    "binary": (bytes, bytearray),
    "date": dt.date,
    "time": dt.time,
    "duration": dt.timedelta,
    "months": (),
    "calendar": (),
    "variant": (),
}


def is_uuid_class(hint: object) -> bool:
    """By name, because the module is slow to import."""
    return getattr(hint, "__module__", None) == "uuid" and getattr(hint, "__name__", None) == "UUID"


def _plain(value: Any) -> Any:
    if type(value) in _BUILT_IN:
        return value
    if isinstance(value, SecretValue):
        raise Misfit("a SecretValue can only be the whole value of a run's parameter")
    if isinstance(value, enum.Enum):
        return value.value
    if is_uuid_class(type(value)):
        return str(value)
    if type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return _in_microseconds(value).item() if value.dtype.kind in "mM" else value.item()
    return value


def _in_microseconds(moment: Any) -> Any:
    """NumPy gives a time that is finer than Python's as a bare count."""
    if not isinstance(moment.item(), int):
        return moment
    if (coarser := moment.astype(f"{moment.dtype.kind}8[us]")) != moment:
        raise Misfit("it is finer than a microsecond")
    return coarser


def _element_type(values: Iterable[object], depth: int) -> t.DataType:
    merged: t.DataType | None = t.Null
    for found in dict.fromkeys(infer_type(value, depth + 1) for value in values):
        merged = merged and common_type(merged, found)
    if merged is None:
        raise Misfit("its items have no common type")
    return merged


def _decimal_type(value: decimal.Decimal) -> t.Decimal:
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise Misfit("a decimal cannot be NaN or infinite")
    scale = max(-exponent, 0)
    precision = max(len(digits) + max(exponent, 0), scale)
    if precision > t.MAX_PRECISION:
        raise Misfit("it has more than 38 digits")
    return t.Decimal(precision, scale)


def _conform_float(value: int | float, target: t.Float) -> float:
    try:
        converted = float(value)
        if target.bits == 32:
            converted = struct.unpack("<f", struct.pack("<f", converted))[0]
    except OverflowError:
        raise Misfit(f"it is outside the range of {target}") from None
    if isinstance(value, int) and converted != value:
        raise Misfit(f"{target} cannot hold it exactly")
    return math.nan if math.isnan(converted) else converted


def _conform_decimal(value: decimal.Decimal, target: t.Decimal) -> decimal.Decimal:
    if not value.is_finite() or (value and value.adjusted() >= target.whole_digits):
        raise Misfit(f"it is outside the range of {target}")
    scaled = value.quantize(decimal.Decimal(1).scaleb(-target.scale), context=EXACT)
    if scaled != value:
        raise Misfit(f"it has more fraction digits than {target}")
    return scaled if scaled else scaled.copy_abs()


def _conform_datetime(value: dt.datetime, target: t.Datetime) -> dt.datetime:
    if (value.utcoffset() is None) != (target.zone is None):
        raise Misfit("it is naive where a zone is declared" if target.zone else "it has a zone where none is declared")
    if getattr(value, "nanosecond", 0):
        raise Misfit("it is finer than a microsecond")
    try:
        value = value.astimezone(dt.UTC) if target.zone else value
    except OverflowError:
        raise Misfit("it is outside the years 1 to 9999") from None
    return dt.datetime.combine(value.date(), value.timetz())


def _conform_primitive(value: Any) -> Any:
    if isinstance(value, str):
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise Misfit("it holds a lone surrogate, which is not Unicode text")
        return str.__str__(value)
    if isinstance(value, dt.time) and value.tzinfo is not None:
        raise Misfit("a time of day cannot have a zone")
    if isinstance(value, dt.timedelta) and not t.Int64.min <= microseconds(value) <= t.Int64.max:
        raise Misfit("it is outside the range of a duration")
    if getattr(value, "nanoseconds", None):
        raise Misfit("it is finer than a microsecond")
    return bytes(value) if isinstance(value, bytearray) else value


def _conform_map(value: Any, target: t.Map) -> tuple[tuple[Any, Any], ...]:
    entries = list(value.items() if isinstance(value, Mapping) else value)
    if not all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in entries):
        raise Misfit(f"it is a {type(value).__name__}, not {target}")
    pairs = tuple((conform(key, target.key), conform(item, target.value)) for key, item in entries)
    keys = {key for key, _ in pairs}
    if None in keys or len(keys) < len(pairs):
        raise Misfit("a map key is null or repeated")
    return pairs


def _struct_items(value: Any, target: t.Struct) -> list[Any] | None:
    if isinstance(value, Mapping):
        return [value.get(name) for name in target.names]
    if isinstance(value, tuple | list):
        return list(value) if len(value) == len(target.fields) else None
    if not isinstance(value, str) and all(hasattr(value, name) for name in target.names):
        return [getattr(value, name) for name in target.names]
    return None
