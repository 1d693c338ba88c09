"""The two assertions of `pyspark.testing`, with PySpark's defaults: any row order, and floats within a tolerance."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import Any

from etlantic.errors import Code, EtlanticError
from etlantic.facade.differences import row_differences
from etlantic.facade.frame import Frame
from etlantic.types.spark import ArrayType, DataType, MapType, StructType, as_spark_type

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]


def assertSchemaEqual(
    actual: StructType,
    expected: StructType,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
) -> None:
    __tracebackhide__ = True
    sides = []
    for schema in (actual, expected):
        fields = sorted(schema, key=lambda field: field.name) if ignoreColumnOrder else list(schema)
        names = map(str, range(len(fields))) if ignoreColumnName else (field.name for field in fields)
        sides.append(
            [
                (name, _outline(as_spark_type(field.dataType)) if ignoreNullable else (field.dataType, field.nullable))
                for name, field in zip(names, fields, strict=True)
            ]
        )
    if sides[0] != sides[1]:
        raise AssertionError(f"The schemas differ.\n  actual: {actual!r}\nexpected: {expected!r}")


def _outline(kind: DataType) -> object:
    """What is compared when nullability is not."""
    match kind:
        case StructType():
            return [(field.name, _outline(field.dataType)) for field in kind]
        case ArrayType():
            return "array", _outline(kind.elementType)
        case MapType():
            return "map", _outline(kind.keyType), _outline(kind.valueType)
    return kind.simpleString()


def assertDataFrameEqual(
    actual: Frame | list[Any],
    expected: Frame | list[Any],
    checkRowOrder: bool = False,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
    ignoreColumnType: bool = False,
) -> None:
    __tracebackhide__ = True
    sides = [actual, expected]
    if not all(isinstance(side, Frame | list) for side in sides):
        raise EtlanticError(Code.BAD_ARGUMENT, "`assertDataFrameEqual` compares frames or lists of rows.")
    sides = [
        _prepared(side, ignoreColumnOrder, ignoreColumnType) if isinstance(side, Frame) else side for side in sides
    ]
    if isinstance(sides[0], Frame) and isinstance(sides[1], Frame):
        assertSchemaEqual(sides[0]._struct_type(), sides[1]._struct_type(), ignoreNullable, False, ignoreColumnName)
    ours, theirs = (side.collect() if isinstance(side, Frame) else side for side in sides)
    if report := row_differences(ours, theirs, checkRowOrder, lambda a, b: _close(a, b, rtol, atol)):
        raise AssertionError(report)


def _prepared(frame: Frame, sort_columns: bool, as_text: bool) -> Frame:
    names = frame.columns
    positions = sorted(range(len(names)), key=names.__getitem__) if sort_columns else range(len(names))
    return frame.select(*(frame[at].cast("string") if as_text else frame[at] for at in positions))


def _close(a: Any, b: Any, rtol: float, atol: float) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_close(a[key], b[key], rtol, atol) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(_close(x, y, rtol, atol) for x, y in zip(a, b, strict=True))
    if isinstance(a, float) and isinstance(b, float):
        finite = math.isfinite(a) and math.isfinite(b)
        return abs(a - b) <= atol + rtol * abs(b) if finite else repr(a) == repr(b)
    if isinstance(a, Decimal) and isinstance(b, Decimal):
        return abs(a - b) <= Decimal(atol) + Decimal(rtol) * abs(b)
    return bool(a == b)
