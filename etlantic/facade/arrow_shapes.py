"""Spark's nullability and metadata in Arrow's schemas."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from etlantic.analysis.shapes.model import Shape
from etlantic.types.arrow import is_list, retyped

_METADATA = b"SPARK::metadata::json"


def _children(kind: pa.DataType) -> Sequence[pa.Field]:
    if pa.types.is_map(kind):
        return kind.key_field, kind.item_field
    return [kind.value_field] if is_list(kind) else list(kind) if pa.types.is_struct(kind) else ()


def shape_of(field: pa.Field) -> Shape:
    metadata = json.loads((field.metadata or {}).get(_METADATA, b"{}"))
    return Shape(field.nullable, tuple(map(shape_of, _children(field.type))), metadata or None)


def _shaped(field: pa.Field, shape: Shape) -> pa.Field:
    parts = [_shaped(child, shape.part(at)) for at, child in enumerate(_children(field.type))]
    if pa.types.is_map(field.type):
        field = field.with_type(pa.map_(parts[0].with_nullable(False), parts[1]))
    elif parts:
        field = field.with_type(pa.struct(parts) if pa.types.is_struct(field.type) else pa.list_(*parts))
    if shape.metadata:
        field = field.with_metadata((field.metadata or {}) | {_METADATA: json.dumps(shape.metadata)})
    return field.with_nullable(shape.nullable)


def with_shapes(table: pa.Table, shapes: Sequence[Shape]) -> pa.Table:
    for position, (field, column, shape) in enumerate(zip(table.schema, table.columns, shapes, strict=False)):
        shaped = _shaped(field, shape.or_null(column.null_count > 0))
        # Arrow refuses to call a field non-null that an engine left null beneath a null struct.
        with suppress(pa.ArrowInvalid):
            if shaped.type != field.type:
                column = retyped(column, shaped.type, pa.Array.view)
        table = table.set_column(position, shaped.with_type(column.type), column)
    return table
