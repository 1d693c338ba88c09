"""Types, fields and literal values on the wire."""

from __future__ import annotations

import datetime as dt
import decimal
from typing import Any

from etlantic.catalog.registry import DTCS_TYPES
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t
from etlantic.types.parsing import parse_type
from etlantic.types.values import conform

Json = dict[str, Any]

# Holds the width, precision or zone, wherever the DTCS type alone would mean another.
EXACT_TYPE = "etlantic:type"
_MICROSECOND = dt.timedelta(microseconds=1)


def logical_type(ours: t.DataType) -> str:
    if isinstance(ours, t.Float):
        return f"etlantic:float{ours.bits}"
    if isinstance(ours, t.Struct):
        names = (name if name.isascii() and name.isidentifier() else f"_{at}" for at, name in enumerate(ours.names))
        return f"object<{','.join(f'{name}:{logical_type(child)}' for name, child in zip(names, ours.children, strict=True))}>"
    if ours.is_nested:
        return f"{ours.kind}<{','.join(map(logical_type, ours.children))}>"
    return "etlantic:null" if ours is t.Null else ours.kind


def encode_type(ours: t.DataType) -> Json:
    if ours.kind in ("float", "null") or DTCS_TYPES.get(ours.kind) == ours:
        return {"type": logical_type(ours)}
    return {"type": logical_type(ours), "constraints": {EXACT_TYPE: str(ours)}}


def decode_type(entry: Json) -> t.DataType:
    spelled = entry.get("constraints", {}).get(EXACT_TYPE)
    if spelled is not None:
        return parse_type(spelled)
    return DTCS_TYPES.get(entry["type"]) or parse_type(entry["type"].removeprefix("etlantic:"))


def encode_schema(schema: Schema) -> Json:
    return {"fields": [{"name": field.name, "nullable": field.nullable, **encode_type(field.type)} for field in schema]}


def decode_schema(entry: Json) -> Schema:
    return Schema(Field(field["name"], decode_type(field), field.get("nullable", True)) for field in entry["fields"])


def encode_value(value: Any, of: t.DataType) -> Any:
    """Whatever JSON would not keep exactly is a string."""
    if value is None or of.kind in ("boolean", "integer", "string"):
        return value
    match of:
        case t.List():
            return [encode_value(item, of.element) for item in value]
        case t.Map():
            return [[encode_value(key, of.key), encode_value(item, of.value)] for key, item in value]
        case t.Struct():
            return list(map(encode_value, value, of.children))
        case t.Decimal():
            return format(value, "f")
        case t.Float():
            return repr(value)
    return value.hex() if of is t.Binary else value // _MICROSECOND if of.kind == "duration" else value.isoformat()


_READERS: dict[str, Any] = {
    "decimal": lambda value: decimal.Decimal(str(value)),
    "float": float,
    "binary": bytes.fromhex,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "datetime": dt.datetime.fromisoformat,
    "duration": lambda value: value * _MICROSECOND,
}


def decode_value(value: Any, of: t.DataType) -> Any:
    if value is None:
        return None
    match of:
        case t.List():
            value = [decode_value(item, of.element) for item in value]
        case t.Map():
            value = [(decode_value(key, of.key), decode_value(item, of.value)) for key, item in value]
        case t.Struct():
            value = [decode_value(item, child) for item, child in zip(value, of.children, strict=True)]
        case _ if of.kind in _READERS:
            value = _READERS[of.kind](value)
    return conform(value, of)
