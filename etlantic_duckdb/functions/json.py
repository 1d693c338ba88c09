from __future__ import annotations

import json

from etlantic import types as t
from etlantic.backend import Lowering, Rewrite, fill, ir, json_text, shared, terms
from etlantic_duckdb.types import type_name

# DuckDB's parser also takes a trailing comma, NaN and infinities.
_LAX = r"(?i),\s*[\]}]|(?:^|[\[:,])\s*-?(?:nan|inf)"


def _structure(of: t.DataType) -> object:
    if isinstance(of, t.Struct):
        return {name: _structure(child) for name, child in of.fields}
    return [_structure(of.element)] if isinstance(of, t.List) else type_name(of)


def _with_objects(node: ir.Call) -> ir.Expr | None:
    steps = json_text.parse_path(terms.constant_text(node.args[1]))
    return json_text.extract(node.args[0], steps, objects=True) if steps else None


LOWERINGS: dict[str, Lowering] = {
    "internal:is_standard_json": lambda op: fill(
        op, "(json_valid({0}) AND NOT regexp_matches({0}, {lax}))", lax=op.literal(_LAX)
    ),
    "internal:json_string": "CASE WHEN json_valid({0}) THEN json_extract_string({0}, '$') END",
    "internal:json_number": "TRY_CAST({0} AS {type})",
    "internal:json_quote": "CAST(to_json({0}) AS VARCHAR)",
    "internal:decode_json": lambda op: f"try(from_json({op.args[0]}, '{json.dumps(_structure(op.type))}'))",
    "internal:json_value": "try(json_extract_string({0}, {1}))",
    "internal:parses_as_json": "json_valid({0})",
    "etlantic:get_json_object": Rewrite(_with_objects),
    "etlantic:json_member": Rewrite(lambda node: json_text.member_text(*node.args, objects=True)),
    **shared("etlantic", "from_json to_json json_array_length json_object_keys"),
}
