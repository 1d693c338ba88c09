"""Our types and values as Spark's, and back."""

from __future__ import annotations

import datetime as dt
from typing import Any

from pyspark.sql import types as spark

from etlantic.errors import EtlanticError
from etlantic.types import model as t
from etlantic.types.parsing import parse_type
from etlantic.types.values import Misfit

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MICROSECOND = dt.timedelta(microseconds=1)


def type_name(ours: t.DataType) -> str:
    match ours:
        case t.Datetime(zone=str()):
            # Plain TIMESTAMP means whichever kind the session prefers.
            return "TIMESTAMP_LTZ"
        case t.List() | t.Map():
            return f"{'ARRAY' if ours.kind == 'list' else 'MAP'}<{', '.join(map(type_name, ours.children))}>"
        case t.Struct():
            return f"STRUCT<{', '.join(f'{t.quote_name(name)}: {type_name(child)}' for name, child in ours.fields)}>"
    return str(ours).upper()


def typed_parameter(placeholder: str, ours: t.DataType) -> str:
    """PySpark would read a datetime in the machine's zone, so times travel as numbers or text."""
    if isinstance(ours, t.Datetime) and ours.zone:
        return f"timestamp_micros(CAST({placeholder} AS BIGINT))"
    if ours.kind == "duration":
        return f"CAST(make_dt_interval(0, 0, 0, 0.000001) * CAST({placeholder} AS BIGINT) AS {type_name(ours)})"
    return f"CAST({placeholder} AS {type_name(ours)})"


def bindable(value: Any, ours: t.DataType) -> Any:
    """The Python value to bind for `typed_parameter`."""
    if value is None:
        return None
    if isinstance(ours, t.Datetime) and ours.zone:
        return (value - _EPOCH) // _MICROSECOND
    if ours.kind == "duration":
        return value // _MICROSECOND
    if ours.kind in ("date", "time", "datetime"):
        return value.isoformat()
    return format(value, "f") if ours.kind == "decimal" else value


def read_type(theirs: spark.DataType) -> t.DataType:
    if isinstance(theirs, spark.CharType | spark.VarcharType):
        return t.String
    try:
        return parse_type(theirs)
    except EtlanticError:
        raise Misfit(f"its type, {theirs.simpleString()}, has no portable counterpart") from None
