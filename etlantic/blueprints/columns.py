"""Columns as a blueprint sees them: under the API's names, with types in DuckDB's spelling."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from etlantic.blueprints.failures import bad_blueprint
from etlantic.ir.schema import Field
from etlantic.types import model as t

# "BIGINT", ["VARCHAR"] for a list, or {"field": "TYPE"} for a struct.
Spelled = str | list[Any] | dict[str, Any]

_NAMES: dict[t.DataType, str] = {
    t.Int8: "TINYINT",
    t.Int16: "SMALLINT",
    t.Int32: "INTEGER",
    t.Int64: "BIGINT",
    t.Float32: "FLOAT",
    t.Float64: "DOUBLE",
    t.Naive: "TIMESTAMP",
}
_KINDS = {
    "null": "NULL",
    "boolean": "BOOLEAN",
    "binary": "BLOB",
    "date": "DATE",
    "time": "TIME",
    "datetime": "TIMESTAMPTZ",
    "duration": "INTERVAL",
    "months": "INTERVAL",
    "calendar": "INTERVAL",
    "variant": "JSON",
}
_SCHEMAS = {
    r"U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|U?INT\d*|LONG|SHORT": {"type": "integer"},
    r"DECIMAL|NUMERIC|DOUBLE(?: PRECISION)?|FLOAT\d?|REAL": {"type": "number"},
    r"BOOL(?:EAN)?": {"type": "boolean"},
    r"DATE": {"type": "string", "format": "date"},
    r"TIMESTAMP.*|DATETIME": {"type": "string", "format": "date-time"},
}


def described(fields: Iterable[Field]) -> list[dict[str, Any]]:
    return [{"name": str(field.name), "type": _spelled(field.type)} for field in fields]


def to_json_schema(type: Spelled) -> dict[str, Any]:
    """The JSON Schema of a column's `type`. What JSON has no type for, a map included, is a string."""
    if isinstance(type, dict):
        return {"type": "object", "properties": {name: to_json_schema(each) for name, each in type.items()}}
    if isinstance(type, list | tuple) and len(type) == 1:
        return {"type": "array", "items": to_json_schema(type[0])}
    if not isinstance(type, str):
        raise bad_blueprint("to_json_schema takes the `type` of a column: text, a list of one type, or a dict.")
    if type.endswith("[]"):
        return to_json_schema([type.removesuffix("[]")])
    name = type.partition("(")[0].strip().upper()
    return dict(next((schema for names, schema in _SCHEMAS.items() if re.fullmatch(names, name)), {"type": "string"}))


def _spelled(of: t.DataType) -> Spelled:
    if isinstance(of, t.List):
        return [_spelled(of.element)]
    return {name: _spelled(child) for name, child in of.fields} if isinstance(of, t.Struct) else _syntax(of)


def _syntax(of: t.DataType) -> str:
    match of:
        case t.List():
            return f"{_syntax(of.element)}[]"
        case t.Map():
            return f"MAP({_syntax(of.key)}, {_syntax(of.value)})"
        case t.Struct():
            members = ('"{}" {}'.format(name.replace('"', '""'), _syntax(child)) for name, child in of.fields)
            return f"STRUCT({', '.join(members)})"
        case t.Decimal():
            return f"DECIMAL({of.precision},{of.scale})"
    return _NAMES.get(of) or _KINDS.get(of.kind, "VARCHAR")
