"""What `createDataFrame` is given, as an Arrow table under the schema that PySpark would infer or check."""

from __future__ import annotations

import array
import datetime as dt
import decimal
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import starmap, zip_longest
from typing import Any

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.analysis.shapes.model import Shape, declared_shape
from etlantic.analysis.shapes.steps import declare
from etlantic.clock import on_machine_clock, zone_info
from etlantic.errors import Code, EtlanticError
from etlantic.facade.arrow_shapes import shape_of
from etlantic.facade.frame import Frame
from etlantic.facade.variant_values import VariantVal
from etlantic.io.plain_values import classes_of, plain_array, transposed
from etlantic.pyspark.inference import Inference, named_items, uniform_columns
from etlantic.pyspark.settings import RuntimeConfig
from etlantic.secrets import SecretValue
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_type, to_arrow_field, to_arrow_type
from etlantic.types.parsing import parse_type
from etlantic.types.spark import ArrayType, DataType, MapType, StructType, as_spark_type
from etlantic.types.values import EXACT, Misfit, conform

_SETTINGS = {
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
}
_UNVERIFIED: dict[str, type | tuple[type, ...]] = {
    "boolean": bool,
    "float": float,
    "decimal": decimal.Decimal,
    "binary": (bytes, bytearray),
    "list": (),
    "map": (),
}


@attrs.frozen
class Reading:
    """The settings and arguments that decide how local data is read."""

    # That of the naive times in pandas or Arrow data.
    zone: str
    verifies: bool = True
    # Without it, pandas data is read row by row, and a NaN stays one.
    uses_arrow: bool = True
    inference: Inference = attrs.field(factory=Inference)


def arrow_table(data: Any, schema: Any, zone: str) -> pa.Table:
    return _local_table(data, schema, Reading(zone))[0]


def local_frame(
    opened: Callable[[pa.Table], Frame], conf: RuntimeConfig, data: Any, schema: Any, verifies: bool
) -> Frame:
    uses_arrow, as_structs = (conf.get(key, default).lower() == "true" for key, default in _SETTINGS.items())
    table, shapes = _local_table(data, schema, Reading(conf._zone, verifies, uses_arrow, Inference(as_structs)))
    declare((frame := opened(table))._relation, shapes)
    return frame


def _local_table(data: Any, schema: Any, reading: Reading) -> tuple[pa.Table, list[Shape]]:
    """The rows, and what Spark reports of their columns. `schema` is None, a list of names, DDL text or a type."""
    names = list(schema) if isinstance(schema, list | tuple) else None
    declared = None if schema is None or names is not None else as_spark_type(schema)
    if names is not None and not all(isinstance(name, str) for name in names):
        raise EtlanticError(Code.BAD_ARGUMENT, "A schema given as a list holds names. Wrap fields in StructType(...).")
    wraps_values = declared is not None and not isinstance(declared, StructType)
    if declared is not None and not isinstance(declared, StructType):
        declared = StructType().add("value", declared)
    try:
        if type(data).__name__ == "ndarray":
            data = _numpy_table(data, declared.names if declared else None)
        if isinstance(data, pa.Table):
            table = _from_columns(data, names, declared, reading.zone)
        elif type(data).__module__.partition(".")[0] == "pandas":
            table = _from_pandas(data, names, declared, reading)
        elif isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
            raise Misfit(f"it is a {type(data).__name__}, not a list of rows, a pandas frame or an Arrow table")
        else:
            table = _from_rows([(value,) for value in data] if wraps_values else list(data), names, declared, reading)
        for field, column in zip(declared or (), table.columns, strict=False):
            if not all(_keeps_promises(chunk, field.dataType) for chunk in column.chunks):
                raise Misfit(f"column {field.name!r} holds a null inside it, where its type allows none")
    except Misfit as misfit:
        raise EtlanticError(Code.BAD_INPUT, f"createDataFrame cannot use this data: {misfit}.") from None
    if declared is not None:
        return table, list(declared_shape(declared).parts)
    return table, list(map(shape_of, (data if isinstance(data, pa.Table) else table).schema))


def _keeps_promises(values: pa.Array, declared: DataType) -> bool:
    """Whether the items and fields that `declared` calls non-null are so. The portable type does not record that."""
    parts: Iterable[tuple[pa.Array, DataType, bool]] = ()
    if isinstance(declared, ArrayType):
        parts = [(values.flatten(), declared.elementType, declared.containsNull)]
    elif isinstance(declared, MapType):
        parts = [(values.items, declared.valueType, declared.valueContainsNull)]
    elif isinstance(declared, StructType):
        fields = zip(values.drop_null().flatten(), declared, strict=True)
        parts = [(member, field.dataType, field.nullable) for member, field in fields]
    return all((nullable or not part.null_count) and _keeps_promises(part, kind) for part, kind, nullable in parts)


def _from_rows(rows: list[Any], names: list[str] | None, declared: StructType | None, reading: Reading) -> pa.Table:
    uniform = uniform_columns(rows)
    if declared is None:
        row_type = reading.inference.of_rows(rows, uniform)
        fields = [
            (name, kind, True) for name, kind in zip(_renamed(row_type.names, names), row_type.children, strict=True)
        ]
    else:
        fields = [(field.name, parse_type(field.dataType), field.nullable) for field in declared]
        row_type = t.Struct((name, kind) for name, kind, _ in fields)
    if uniform and isinstance(rows[0], dict):
        columns = [uniform.get(name) or [None] * len(rows) for name in row_type.names]
    elif uniform and len(uniform) == len(fields):
        columns = list(uniform.values())
    else:
        columns = transposed([_items(row, row_type) for row in rows], range(len(fields)))
    arrays = [
        _array(values, name, kind, reading.verifies) for values, (name, kind, _) in zip(columns, fields, strict=True)
    ]
    return _table(arrays, fields, len(rows))


def _table(arrays: Sequence[Any], columns: Sequence[tuple[str, t.DataType, bool]], length: int) -> pa.Table:
    if not arrays:
        return pa.table({"": pa.nulls(length)}).select([])
    fields = [to_arrow_field(*column).with_type(own.type) for own, column in zip(arrays, columns, strict=True)]
    for field, values in zip(fields, arrays, strict=True):
        if values.null_count and not field.nullable:
            raise Misfit(f"column {field.name!r} holds a null, but is declared not nullable")
    return pa.table(arrays, schema=pa.schema(fields))


def _renamed(found: Sequence[str], names: list[str] | None) -> list[str]:
    if len(names or ()) > len(found):
        raise Misfit(f"the rows have {len(found)} values, but there are {len(names or ())} names")
    return [old if new is None else new for old, new in zip_longest(found, names or ())]


def _items(row: Any, kind: t.Struct) -> Sequence[Any]:
    if isinstance(row, tuple | list):
        if len(row) != len(kind.fields):
            raise Misfit(f"a row or struct has {len(row)} values where {len(kind.fields)} are expected")
        return row
    named = row if isinstance(row, Mapping) else dict(named_items(row))
    return [named.get(name) for name in kind.names]


def _array(values: Sequence[Any], name: str, kind: t.DataType, verifies: bool = True) -> pa.Array:
    if kind == t.Zoned and classes_of(values) == {dt.datetime}:
        values = [value and on_machine_clock(value) for value in values]
    # What needs no conversion is left as it is, unless it goes unchecked.
    if verifies and (plain := plain_array(values, kind)) is not None:
        return plain
    held = t.with_leaves(kind, lambda leaf: t.String if leaf is t.Variant else leaf)
    try:
        converted = [_convert(value, kind, verifies) for value in values]
        if (plain := plain_array(converted, kind)) is not None:
            return plain
        return pa.array([conform(value, held) for value in converted], to_arrow_type(kind))
    except Misfit as misfit:
        raise Misfit(f"a value in column {name!r} does not fit, since {misfit}") from None


def _convert(value: Any, kind: t.DataType, verifies: bool) -> Any:
    """The conversions that PySpark makes on the way in; anything else is left for `conform` to refuse."""
    match kind, value:
        case (_, None) | (t.Null, _):
            return None
        case t.Variant, VariantVal():
            return value.text
        case t.Variant, _:
            raise Misfit(f"it is a {type(value).__name__}, not one of this library's VariantVal objects")
        case t.Struct(), _:
            return _each(_items(value, kind), kind, verifies)
        case t.List(), list() | tuple() | array.array():
            return [_convert(item, kind.element, verifies) for item in value]
        case t.Map(), Mapping() | list():
            pairs = value.items() if isinstance(value, Mapping) else value
            return [_each(pair, kind, verifies) if isinstance(pair, tuple) else pair for pair in pairs]
        case t.Decimal(), decimal.Decimal() if value.is_nan():
            return None
        case t.Decimal(), decimal.Decimal() if value.is_finite() and value.adjusted() < t.MAX_PRECISION:
            return value.quantize(decimal.Decimal(1).scaleb(-kind.scale), decimal.ROUND_HALF_UP, EXACT)
        case t.Datetime(), dt.datetime():
            return on_machine_clock(value) if kind.zone else value.replace(tzinfo=None)
        case t.Primitive(kind="date"), dt.datetime():
            return value.date()
        case t.Primitive(kind="string"), bool():
            return str(value).lower()
        case t.Primitive(kind="string"), _ if not isinstance(value, SecretValue):
            return str(value)
    return value if verifies else _unverified(value, kind)


def _each(values: Iterable[Any], kind: t.DataType, verifies: bool) -> tuple[Any, ...]:
    return tuple(_convert(value, child, verifies) for value, child in zip(values, kind.children, strict=False))


def _unverified(value: Any, kind: t.DataType) -> Any:
    """Unchecked, an integer wraps, and a value of another kind is null."""
    if isinstance(kind, t.Integer):
        return (value - kind.min) % 2**kind.bits + kind.min if type(value) is int else None
    if kind is t.Binary and isinstance(value, str):
        return value.encode()
    wanted = _UNVERIFIED.get(kind.kind)
    return value if wanted is None or isinstance(value, wanted) else None


def _numpy_table(data: Any, names: list[str] | None) -> pa.Table:
    if data.ndim not in (1, 2):
        raise Misfit(f"an array has one or two dimensions, not {data.ndim}")
    columns = [data] if data.ndim == 1 else list(data.T)
    own = ["value"] if len(columns) == 1 else [f"_{position + 1}" for position in range(len(columns))]
    try:
        return pa.table(list(map(pa.array, columns)), _renamed(own, names))
    except pa.ArrowException:
        raise Misfit("the array's values have no one type") from None


def _from_pandas(data: Any, names: list[str] | None, declared: StructType | None, reading: Reading) -> pa.Table:
    if not hasattr(data, "columns"):
        raise Misfit(f"it is a pandas {type(data).__name__}, not a DataFrame")
    # As in PySpark, what Arrow cannot convert is read row by row.
    with suppress(Misfit):
        if reading.uses_arrow:
            return _from_columns(_pandas_table(data, declared), names, declared, reading.zone)
    kinds = [parse_type(field.dataType) for field in declared or ()]

    def cell(value: Any, kind: t.DataType | None) -> Any:
        if type(value).__name__ in ("NaTType", "NAType"):
            return None
        if isinstance(value, dt.datetime) and value.tzinfo is None and kind != t.Naive:
            return value.replace(tzinfo=zone_info(reading.zone))
        return value.tolist() if type(value).__module__ == "numpy" else value

    rows = [tuple(starmap(cell, zip_longest(row, kinds[: len(row)]))) for row in data.itertuples(False, None)]
    return _from_rows(rows, _renamed(list(map(str, data.columns)), names), declared, reading)


def _from_columns(data: pa.Table, names: list[str] | None, declared: StructType | None, zone: str) -> pa.Table:
    if declared is not None and declared.names != data.column_names:
        raise Misfit("an Arrow table's columns must have the schema's names, in its order")
    if declared is None:
        kinds = [_zoned(from_arrow_type(field.type)) for field in data.schema]
        nullable = [field.nullable for field in data.schema]
        columns = list(zip(_renamed(data.column_names, names), nullable, strict=True))
    elif len(declared) == data.num_columns:
        kinds = [parse_type(field.dataType) for field in declared]
        columns = [(field.name, field.nullable) for field in declared]
    else:
        raise Misfit(f"it has {data.num_columns} columns, but the schema has {len(declared)}")
    arrays = [_cast(column, name, kind, zone) for column, (name, _), kind in zip(data, columns, kinds, strict=True)]
    return _table(
        arrays, [(name, kind, nullable) for (name, nullable), kind in zip(columns, kinds, strict=True)], len(data)
    )


def _pandas_table(data: Any, declared: StructType | None) -> pa.Table:
    kinds = [parse_type(field.dataType) for field in declared or ()]
    arrays = []
    for position, (label, series) in enumerate(data.items()):
        # Left to itself, Arrow reads a dict as a struct.
        has_map = position < len(kinds) and any(part.kind == "map" for part in kinds[position].parts())
        try:
            arrays.append(pa.array(series, to_arrow_type(kinds[position]) if has_map else None, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            raise Misfit(f"the values in column {str(label)!r} have no one type") from None
        is_text = kinds[position : position + 1] == [t.String]
        if is_text and pa.types.is_primitive(arrays[-1].type) and arrays[-1].null_count < len(series):
            raise Misfit("Arrow would not spell these values as Python does")
    return pa.table(arrays, _renamed(list(map(str, data.columns)), declared.names if declared else None))


def _zoned(kind: t.DataType) -> t.DataType:
    return t.Zoned if isinstance(kind, t.Datetime) else t.with_children(kind, map(_zoned, kind.children))


def _cast(column: pa.ChunkedArray, name: str, kind: t.DataType, zone: str) -> Any:
    if t.Variant in kind.parts():
        raise Misfit(f"column {name!r} cannot be read as {kind}. Read it as text, and use F.parse_json")
    try:
        if pa.types.is_timestamp(column.type) and column.type.tz is None and kind == t.Zoned:
            column = pc.assume_timezone(column, zone, ambiguous="latest")
        elif kind.is_nested and not {t.Zoned, t.Null}.isdisjoint(kind.parts()):
            return _array(column.to_pylist(), name, kind)
        return column.cast(to_arrow_type(kind))
    except pa.ArrowException:
        raise Misfit(f"a value in column {name!r} cannot be converted to {kind} without loss") from None
