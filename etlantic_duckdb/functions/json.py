from etlantic.backend import Lowering, fill, shared

# DuckDB's parser also takes a trailing comma, NaN and infinities.
_LAX = r"(?i),\s*[\]}]|(?:^|[\[:,])\s*-?(?:nan|inf)"

LOWERINGS: dict[str, Lowering] = {
    "internal:is_standard_json": lambda op: fill(
        op, "(json_valid({0}) AND NOT regexp_matches({0}, {lax}))", lax=op.literal(_LAX)
    ),
    "internal:json_string": "CASE WHEN json_valid({0}) THEN json_extract_string({0}, '$') END",
    "internal:json_quote": "CAST(to_json({0}) AS VARCHAR)",
    **shared("etlantic", "get_json_object from_json to_json"),
}
