"""Our types and values as DuckDB's, and back."""

from __future__ import annotations

import json
from typing import Any

from etlantic import types as t
from etlantic.backend import Code, conversions, sql, tables
from etlantic_duckdb.structs import LAMBDAS, with_each_duration, with_each_time, with_stored_names

_NAMES: dict[t.DataType, str] = {
    t.Null: "BOOLEAN",
    t.Boolean: "BOOLEAN",
    t.Int8: "TINYINT",
    t.Int16: "SMALLINT",
    t.Int32: "INTEGER",
    t.Int64: "BIGINT",
    t.Float32: "FLOAT",
    t.Float64: "DOUBLE",
    t.String: "VARCHAR",
    t.Binary: "BLOB",
    t.Date: "DATE",
    t.Time: "TIME",
    t.Duration: "INTERVAL",
    t.Naive: "TIMESTAMP",
}
_SAME = {name.lower(): ours for ours, name in _NAMES.items()} | {"timestamp with time zone": t.Zoned}
_WIDENED: dict[str, t.DataType] = {
    "utinyint": t.Int16,
    "usmallint": t.Int32,
    "uinteger": t.Int64,
    "enum": t.String,
    "uuid": t.String,
    "timestamp_s": t.Naive,
    "timestamp_ms": t.Naive,
    "null": t.Null,
    '"null"': t.Null,
}
# The type that holds each of these, and the test for a value that it cannot hold.
_CHECKED: dict[str, tuple[t.DataType, str]] = {
    "ubigint": (t.Int64, "TRY_CAST({0} AS BIGINT) IS NULL AND {0} IS NOT NULL"),
    "hugeint": (t.Decimal(38, 0), "TRY_CAST({0} AS DECIMAL(38, 0)) IS NULL AND {0} IS NOT NULL"),
    "uhugeint": (t.Decimal(38, 0), "TRY_CAST({0} AS DECIMAL(38, 0)) IS NULL AND {0} IS NOT NULL"),
    "time": (t.Time, "{0} = TIME '24:00:00'"),
    "time_ns": (t.Time, "epoch_ns({0}) % 1000 <> 0 OR hour({0}) = 24"),
    "timestamp_ns": (t.Naive, "epoch_ns({0}) % 1000 <> 0"),
    "interval": (t.Duration, "datepart('year', {0}) <> 0 OR datepart('month', {0}) <> 0"),
}


def type_name(ours: t.DataType) -> str:
    match ours:
        case t.Decimal():
            return f"DECIMAL({ours.precision}, {ours.scale})"
        case t.Datetime(zone=str()):
            return "TIMESTAMPTZ"
        case t.List():
            return f"{type_name(ours.element)}[]"
        case t.Map():
            return f"MAP({type_name(ours.key)}, {type_name(ours.value)})"
        case t.Struct():
            fields = zip(map(tables.quote, t.stored_names(ours)), map(type_name, ours.children), strict=True)
            return f"STRUCT({', '.join(map(' '.join, fields))})" if ours.fields else "STRUCT"
    return _NAMES[t.held_as(ours)]


def type_under_own_names(ours: t.DataType) -> str:
    """The type as a file or a table has it, with the names of its structs' fields."""
    if isinstance(ours, t.Struct):
        return (
            f"STRUCT({', '.join(f'{tables.quote(name)} {type_under_own_names(child)}' for name, child in ours.fields)})"
        )
    inner = ", ".join(map(type_under_own_names, ours.children))
    return {"list": f"{inner}[]", "map": f"MAP({inner})"}.get(ours.kind) or type_name(ours)


def typed_parameter(placeholder: str, ours: t.DataType) -> str:
    """Without a cast, the bound value would choose the type."""
    if ours.is_nested:
        return _NESTED.decode(placeholder, ours)
    if isinstance(ours, t.Datetime) and ours.zone:
        return f"make_timestamptz(CAST({placeholder} AS BIGINT))"
    if ours.kind == "duration":
        return f"to_microseconds(CAST({placeholder} AS BIGINT))"
    return f"CAST({placeholder} AS {type_name(ours)})"


def bindable(value: Any, ours: t.DataType) -> Any:
    """The Python value to bind for `typed_parameter`."""
    if value is None:
        return None
    if isinstance(ours, t.List) and ours.element.kind in ("integer", "string"):
        # A long list is written in one call. DuckDB reads a JSON number as text too.
        return json.dumps(value, ensure_ascii=False)
    if ours.is_nested:
        return _NESTED.encode(value, ours)
    if ours.kind == "duration" or (isinstance(ours, t.Datetime) and ours.zone):
        return conversions.microseconds(value)
    # As text, NaN cannot be taken for null, nor a long decimal for a float.
    return format(value, "f") if ours.kind == "decimal" else repr(value) if ours.kind == "float" else value


_NESTED = sql.NestedParameters(
    type_name,
    bindable,
    typed_parameter,
    parse="CAST(CAST(CAST({text} AS VARCHAR) AS JSON) AS {type})",
    to_map="map({keys}, {values})",
    syntax=LAMBDAS,
)


def read_column(column: str, theirs: Any) -> tuple[t.DataType, str]:
    """The type of a user's column, and the SQL that reads it as that type."""
    if theirs.id in _CHECKED:
        return _CHECKED[theirs.id][0], _checked(column, theirs.id)
    ours = _read_type(theirs)
    # JSON has the id of text, and rules of its own.
    if (theirs.id in _SAME or theirs.id == "decimal") and str(theirs) != "JSON":
        return ours, column
    converted = f"CAST({with_stored_names(column, ours)} AS {type_name(ours)})"
    converted = with_each_time(converted, ours, _checked("{0}", "time"))
    return ours, with_each_duration(converted, ours, _checked("{0}", "interval"))


def _checked(value: str, theirs: str) -> str:
    ours, lossy = _CHECKED[theirs]
    converted = f"TRY_CAST({value} AS {type_name(ours)})"
    return f"CASE WHEN {lossy.format(value)} THEN error('{Code.LOSSY_INPUT}') ELSE {converted} END"


def _read_type(theirs: Any) -> t.DataType:
    if found := _SAME.get(theirs.id) or _WIDENED.get(theirs.id):
        return found
    if theirs.id in ("decimal", "list", "array", "map", "struct"):
        children = [child for _, child in theirs.children]
        if theirs.id == "decimal":
            return t.Decimal(*children)
        if theirs.id == "struct":
            return t.Struct((name, _read_type(child)) for name, child in theirs.children)
        return t.Map(*map(_read_type, children)) if theirs.id == "map" else t.List(_read_type(children[0]))
    raise conversions.Misfit(f"its type, {theirs}, has no portable counterpart")
