"""Reading and writing JSON text, as Spark does."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from etlantic.catalog.json import lenience, options, ordinary, reading, tokens, writing
from etlantic.catalog.json.options import options_of
from etlantic.catalog.nested_terms import constant, size
from etlantic.catalog.registry import Failure, Nulls, Rule, Signature, define, takes
from etlantic.catalog.terms import null
from etlantic.errors import Code
from etlantic.ir.expressions import Call, Expr
from etlantic.patterns.json import Wildcard, parse_path
from etlantic.types import model as t

_MEMBERS = t.List(t.Struct({"key": t.String, "value": t.String}))
_WRITABLE_KEYS = ("string", "integer", "boolean", "null", "decimal", "float", "date", "datetime")
_READABLE = ("list", "map", "object", "string", "boolean", "integer", "decimal", "float", "date", "datetime")


def _path_rule(signature: Signature) -> t.DataType:
    steps = parse_path(signature.constant(1, t.String) or "") or []
    if (Wildcard.EVERY, Wildcard.EVERY) in pairwise(steps) and steps.count(Wildcard.EVERY) > 2:
        raise signature.error("takes no other `[*]` beside `[*][*]`. Use `from_json` and `flatten`.", Code.BAD_PATTERN)
    return signature.coerce(0, t.String)


def _extract(node: Call) -> Expr:
    steps = parse_path(constant(node.args[1]))
    return null(t.String) if steps is None else ordinary.extract(node.args[0], steps)


def _read_rule(signature: Signature) -> t.DataType:
    signature.coerce(0, t.String)
    options.check(signature, 2, options.READING)
    target = signature.type_argument(1)
    if not target.is_nested:
        raise signature.error(f"reads a struct, a list or a map, not {target}. Use `get_json_object`.")
    for part in target.parts():
        if part.kind not in _READABLE or (isinstance(part, t.Map) and part.key is not t.String):
            raise signature.error(f"cannot read {part}. Read it with strings in its place, and cast those.")
        if isinstance(part, t.Struct) and len(set(part.names)) < len(part.names):
            raise signature.error("cannot read two fields of one name.", Code.DUPLICATE_COLUMN)
    corrupt = options.corrupt_field(options_of(signature.args[2]))
    if isinstance(target, t.Struct) and dict(target.fields).get(corrupt, t.String) is not t.String:
        raise signature.error(f"puts a malformed document in {corrupt}, which has to be a string.")
    return target


def _malformed(args: Sequence[Expr], result: t.DataType) -> list[Failure]:
    chosen = options_of(args[2])

    def has_value(node: Call) -> Expr:
        return reading.is_filled(lenience.without_comments(node.args[0], chosen))

    return [Failure(Code.BAD_CAST, has_value)] if chosen.get("mode") == "FAILFAST" else []


def _write_rule(signature: Signature) -> t.DataType:
    options.check(signature, 1, options.WRITING)
    for part in signature.require(0, "object", "list", "map", "variant").parts():
        if isinstance(part, t.Map) and part.key.kind not in _WRITABLE_KEYS:
            raise signature.error(f"cannot write keys of type {part.key}. Cast them to strings first.")
    return t.String


def _text_rule(result: t.DataType) -> Rule:
    """Spark turns nothing into text for these."""

    def rule(signature: Signature) -> t.DataType:
        for index in range(len(signature.args)):
            signature.require(index, "string", "null")
            signature.coerce(index, t.String)
        return result

    return rule


def _document(node: Call) -> Expr:
    return tokens.document(node.args[0], typed=False)


ENTRIES = (
    *(
        define(f"etlantic:json_{name}", arity, _text_rule(result), nulls=Nulls.STRICT, may_fail=True, decompose=steps)
        for name, arity, result, steps in (
            ("array_length", 1, t.Int32, lambda node: size(tokens.elements(_document(node)))),
            ("object_keys", 1, t.List(t.String), lambda node: tokens.members(_document(node))[0]),
            # (text, key): one column of `json_tuple`.
            ("member", 2, t.String, lambda node: ordinary.member_text(*node.args)),
        )
    ),
    # (text): the members of an object as text, with repeated keys, or null for any other document.
    define("internal:json_members", 1, takes(t.String, returns=_MEMBERS), nulls=Nulls.STRICT),
    define(
        "etlantic:get_json_object",
        2,
        _path_rule,
        nulls=Nulls.STRICT,
        may_fail=True,
        decompose=_extract,
        stand_ins={1: "$"},
    ),
    # (text, type, options)
    define(
        "etlantic:from_json",
        3,
        _read_rule,
        nulls=Nulls.STRICT,
        fails=_malformed,
        may_fail=True,
        decompose=lambda node: ordinary.read(node.args[0], node.type, options_of(node.args[2])),
    ),
    # (value, options)
    define(
        "etlantic:to_json", 2, _write_rule, decompose=lambda node: writing.write(node.args[0], options_of(node.args[1]))
    ),
    # True only for RFC 8259 text. It may be false for such text too, unless its strings are empty and its numbers 0.
    define("internal:is_standard_json", 1, takes(t.String, returns=t.Boolean)),
    # The same, for text that is known to have no trailing comma, NaN or infinity.
    define("internal:parses_as_json", 1, takes(t.String, returns=t.Boolean)),
    # These two take text that has a shape of `patterns.json_shapes`, and give null if the engine cannot parse it.
    # (text, type)
    define("internal:decode_json", 2, lambda signature: signature.type_argument(1), nulls=Nulls.STRICT),
    # (text, path): the text of the value there, or null. The path has its keys in double quotes.
    define("internal:json_value", 2, takes(t.String, returns=t.String), nulls=Nulls.STRICT),
    # (text, type): the float for a JSON number, for NaN or for Infinity with any sign.
    define("internal:json_number", 2, lambda signature: signature.type_argument(1), nulls=Nulls.STRICT),
    # The text of a standard JSON string, or null.
    define("internal:json_string", 1, takes(t.String, returns=t.String), nulls=Nulls.STRICT),
    # Escapes quotes, backslashes and control characters, with upper-case hexadecimal digits.
    define("internal:json_quote", 1, takes(t.String, returns=t.String)),
)
