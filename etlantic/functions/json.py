"""JSON text."""

from __future__ import annotations

import re
from collections.abc import Mapping

from etlantic.analysis import syntax as s
from etlantic.analysis.scope import Scope
from etlantic.catalog.json.options import OPTIONS, canonical
from etlantic.catalog.registry import literal, type_literal
from etlantic.errors import Code, EtlanticError
from etlantic.facade.building import ColumnOrName, apply, text
from etlantic.facade.column import Column
from etlantic.ir.expressions import Expr, Literal
from etlantic.types import model as t
from etlantic.types.parsing import parse_columns, parse_json_type, parse_type

__all__ = ["from_json", "get_json_object", "to_json"]


def get_json_object(col: ColumnOrName, path: str) -> Column:
    """The text at a path such as `$.user.tags[0]`, or null if there is none or the document is malformed."""
    return apply("get_json_object", "etlantic:get_json_object", col, text(path))


def from_json(col: ColumnOrName, schema: object, options: Mapping[str, object] | None = None) -> Column:
    """A struct, list or map read from JSON. What does not fit is null, unless the option `mode` is `FAILFAST`."""
    target, chosen = _schema(schema), _options(options)

    def build(scope: Scope, document: Expr) -> Expr:
        return scope.call("etlantic:from_json", document, type_literal(target), chosen)

    return apply((lambda _: "entries") if target.kind == "map" else "from_json", build, col)


def to_json(col: ColumnOrName, options: Mapping[str, object] | None = None) -> Column:
    """A struct, list or map as JSON. Null fields are left out, unless the option `ignoreNullFields` is false."""
    chosen = _options(options)
    return apply("to_json", lambda scope, value: scope.call("etlantic:to_json", value, chosen), col)


def _options(options: Mapping[str, object] | None) -> Literal:
    if not isinstance(options, Mapping | None):
        raise EtlanticError(Code.BAD_ARGUMENT, f"The options are a dict, not a {type(options).__name__}.")
    return literal(canonical(options or {}), OPTIONS)


def _schema(schema: object) -> t.DataType:
    if isinstance(schema, Column):
        if not isinstance(schema._syntax, s.Constant):
            raise EtlanticError(Code.BAD_ARGUMENT, "`from_json` needs its schema as a type or as literal text.")
        schema = schema._syntax.literal.value
    # Fields are written with a space or a colon after the first name, and a type is not.
    if isinstance(schema, str) and not re.fullmatch(r"(?is)\s*(\w+|(array|map|struct)\s*<.*)\s*", schema):
        if schema.lstrip().startswith("{"):
            return parse_json_type(schema)
        return t.Struct((name, found) for name, found, _ in parse_columns(schema))
    return parse_type(schema)
