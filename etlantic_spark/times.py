"""Times of day. A Spark session has no TIME type unless it enables one, so inside a plan they are microseconds."""

from __future__ import annotations

import pyarrow as pa
from pyspark.sql import SparkSession

from etlantic.backend import Field, Schema
from etlantic.errors import Code, EtlanticError
from etlantic.types import model as t
from etlantic.types.values import Misfit

MICROSECONDS, TIMES = pa.int64(), pa.time64("us")
_SETTING = "spark.sql.timeType.enabled"


def with_times_as(data: pa.Table, schema: Schema, wanted: pa.DataType) -> pa.Table:
    for position, field in enumerate(schema):
        if t.Time in field.type.parts():
            column = data[position].cast(_retyped(data[position].type, field.type, wanted))
            data = data.set_column(position, data.column_names[position], column)
    return data


def _retyped(theirs: pa.DataType, ours: t.DataType, wanted: pa.DataType) -> pa.DataType:
    if isinstance(ours, t.List):
        return pa.list_(_retyped(theirs.value_type, ours.element, wanted))
    if isinstance(ours, t.Map):
        return pa.map_(_retyped(theirs.key_type, ours.key, wanted), _retyped(theirs.item_type, ours.value, wanted))
    if isinstance(ours, t.Struct):
        fields = zip(theirs, ours.children, strict=True)
        return pa.struct([(field.name, _retyped(field.type, child, wanted)) for field, child in fields])
    return wanted if ours is t.Time else theirs


def adopted(column: str, found: t.DataType) -> str:
    """The SQL that reads a column of a user's frame."""
    if found.is_nested and t.Time in found.parts():
        raise Misfit("it has a time of day inside a list, map or struct, which only Arrow input can have on Spark")
    return f"time_to_micros({column})" if found is t.Time else column


def exported(column: str, field: Field, session: SparkSession) -> str:
    """The SQL that gives a column to the user."""
    if t.Time not in field.type.parts():
        return column
    if field.type.is_nested or str(session.conf.get(_SETTING)).lower() != "true":
        raise EtlanticError(
            Code.UNSUPPORTED,
            f"{field.name!r} holds times of day, which a Spark frame can have only at the top level and with "
            f"{_SETTING}=true. Cast them to strings, or take the result as Arrow, rows or a file.",
        )
    return f"time_from_micros({column}) AS {column}"
