import re

import polars as pl

from etlantic.backend import Lowering, json_text, shared
from etlantic_polars.expressions import PolarsOp, direct, repeating
from etlantic_polars.types import dtype

_ESCAPES = {chr(code): f"\\u{code:04X}" for code in range(32)} | {
    character: f"\\{letter}" for character, letter in zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True)
}

# A pattern for deeper documents takes too long to compile.
_SHALLOW = json_text.standard(depth=3)


def _parses(text: pl.Expr) -> pl.Expr:
    """Unlike `json_decode`, this gives null for malformed text instead of raising."""
    return pl.when(text.is_not_null()).then(text.str.json_path_match("$").is_not_null())


def _decodable(op: PolarsOp) -> pl.Expr:
    """The pattern is several times faster than the parser."""
    text = op.operand(0)
    rest = op.bind(pl.when(~text.str.contains(_SHALLOW)).then(text))
    return (_parses(rest) & ~rest.str.contains(json_text.LONG_NUMBER)).fill_null(text.is_not_null())


def _decode(op: PolarsOp) -> pl.Expr:
    return pl.when(_decodable(op)).then(op.operand(0)).str.json_decode(dtype(op.type))


def _value(op: PolarsOp) -> pl.Expr:
    return op.args[0].str.json_path_match(re.sub(r'\."([^"]*)"', r"['\1']", op.constant(1)))


LOWERINGS: dict[str, Lowering] = {
    "internal:is_standard_json": repeating(_parses),
    "internal:parses_as_json": _decodable,
    "internal:decode_json": _decode,
    "internal:json_value": _value,
    "internal:json_string": direct(lambda text: text.str.json_path_match("$")),
    "internal:json_number": lambda op: op.args[0].cast(dtype(op.type), strict=False),
    "internal:json_quote": direct(lambda text: '"' + text.str.replace_many(_ESCAPES) + '"'),
    **shared("etlantic", "get_json_object from_json to_json json_array_length json_object_keys json_member"),
}
