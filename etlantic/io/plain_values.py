"""Whole columns of ordinary Python values as Arrow arrays, and back, without a call of ours for each value."""

from __future__ import annotations

import datetime as dt
import decimal
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, repeat
from operator import attrgetter, itemgetter
from typing import Any

import pyarrow as pa

from etlantic.io.arrow import ARROW_FAILURES
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type
from etlantic.types.row import Row
from etlantic.types.values import EXACT

# Fewer values are converted one by one.
MANY = 100
_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)
# Arrow takes a value of these classes as `conform` does, or refuses it. A subclass may mean something else.
_CLASSES: dict[str, set[type]] = {
    "boolean": {bool},
    "integer": {int},
    "float": {float, int},
    "decimal": {decimal.Decimal},
    "string": {str},
    "binary": {bytes},
    "date": {dt.date},
    "datetime": {dt.datetime},
    "list": {list},
    "map": {dict},
    "object": {dict, tuple, Row},
}


def classes_of(values: Iterable[Any]) -> set[type]:
    """Those of the values that are not None."""
    return set(map(type, values)) - {type(None)}


def transposed(rows: Sequence[Any], keys: Iterable[Any]) -> list[list[Any]]:
    return [list(map(itemgetter(key), rows)) for key in keys]


def flattened(values: Iterable[Iterable[Any] | None]) -> list[Any]:
    return list(chain.from_iterable(filter(None, values)))


def plain_array(values: Sequence[Any], kind: t.DataType) -> pa.Array | None:
    """The array of each value after `conform`. None leaves the values to that, which may yet accept them."""
    if len(values) < MANY:
        return None
    try:
        return _array(values, kind)
    except (*ARROW_FAILURES, ArithmeticError):
        return None


def _array(values: Sequence[Any], kind: t.DataType) -> pa.Array | None:
    if kind.kind not in _CLASSES or not classes_of(values) <= _CLASSES[kind.kind]:
        return None
    match kind:
        case t.Float():
            return _floats(values, kind)
        case t.Decimal():
            # With exactly the type's places, a value cannot overflow as Arrow reads its digits.
            unit = decimal.Decimal(1).scaleb(-kind.scale)
            scaled = [None if value is None else EXACT.quantize(value, unit) for value in values]
            if scaled != list(values):
                return None
            values = scaled
        case t.Datetime(zone=None):
            if set(map(attrgetter("tzinfo"), filter(None, values))) - {None}:
                return None
        case t.Datetime():
            if None in set(map(dt.datetime.utcoffset, filter(None, values))):
                return None
            values = [value and value.astimezone(dt.UTC) for value in values]
        case t.List() | t.Map() | t.Struct():
            return _nested(values, kind)
    return pa.array(values, to_arrow_type(kind))


def _nested(values: Sequence[Any], kind: t.DataType) -> pa.Array | None:
    if (parts := _parts(values, kind)) is None:
        return None
    children = list(map(_array, parts, kind.children))
    if not all(isinstance(child, pa.Array) for child in children):
        return None
    arrow, absent = to_arrow_type(kind), pa.array([value is None for value in values], pa.bool_())
    if isinstance(kind, t.Struct):
        return pa.StructArray.from_arrays(children, fields=list(arrow), mask=absent)
    ends = pa.array(list(accumulate((len(value or ()) for value in values), initial=0)), pa.int32())
    return (pa.MapArray if isinstance(kind, t.Map) else pa.ListArray).from_arrays(ends, *children, arrow, mask=absent)


def _parts(values: Sequence[Any], kind: t.DataType) -> list[list[Any]] | None:
    """For each child of the type, its values. None if they are better taken one by one."""
    if isinstance(kind, t.List):
        return [flattened(values)]
    if isinstance(kind, t.Map):
        # Only these keys stay distinct when they are converted.
        if kind.key.kind not in ("string", "integer") or None in (keys := flattened(values)):
            return None
        return [keys, flattened(map(dict.values, filter(None, values)))]
    assert isinstance(kind, t.Struct)
    if not kind.fields:
        return None
    if (classes := classes_of(values)) == {dict}:
        present = [value or {} for value in values]
        return [list(map(dict.get, present, repeat(name))) for name in kind.names]
    blank = (None,) * len(kind.fields)
    records = [blank if value is None else tuple(value) for value in values]
    is_even = dict not in classes and set(map(len, records)) <= {len(blank)}
    return transposed(records, range(len(blank))) if is_even else None


def _floats(values: Sequence[Any], kind: t.Float) -> pa.Array | None:
    import pyarrow.compute as pc

    array = pa.array(values, to_arrow_type(kind))
    if pc.all(pc.is_finite(array), min_count=0).as_py():
        return array
    if kind.bits == 32 and not pc.is_inf(array).equals(pc.is_inf(pa.array(values, pa.float64()))):
        return None
    # There is one NaN, whatever its sign and payload.
    return pc.if_else(pc.is_nan(array), pa.scalar(math.nan, array.type), array)


def plain_list(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """As `to_pylist`, which for dates, times and decimals makes an Arrow scalar of each value first."""
    convert = _CONVERTERS.get(column.type.id) if len(column) >= MANY else None
    if convert is None or getattr(column.type, "unit", "us") != "us":
        return column.to_pylist()  # type: ignore[no-any-return]
    if not column.null_count:
        return list(convert(column))
    present = iter(convert(column.drop_null()))
    return [next(present) if is_valid else None for is_valid in column.is_valid().to_pylist()]


def _dates(column: Any) -> Iterable[dt.date]:
    """There are few days, so rows share their objects."""
    days = column.cast(pa.int32())
    by_number = {day: dt.date.fromordinal(_EPOCH.toordinal() + day) for day in days.unique().to_pylist()}
    return map(by_number.__getitem__, days.to_pylist())


def _datetimes(column: Any) -> Iterable[dt.datetime]:
    spans = map(_MICROSECOND.__mul__, column.cast(pa.int64()).to_pylist())
    if (zone := pa.scalar(0, column.type).as_py().tzinfo) is None:
        return map(_EPOCH.__add__, spans)
    return map(dt.datetime.astimezone, map(_EPOCH.replace(tzinfo=dt.UTC).__add__, spans), repeat(zone))


def _decimals(column: Any) -> Iterable[decimal.Decimal]:
    return map(decimal.Decimal, column.cast(pa.string()).to_pylist())


_CONVERTERS: dict[int, Callable[[Any], Iterable[Any]]] = {
    pa.date32().id: _dates,
    pa.timestamp("us").id: _datetimes,
    pa.decimal128(1).id: _decimals,
}
