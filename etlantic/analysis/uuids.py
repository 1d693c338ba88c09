"""A UUID is text in one spelling: lower case, with its four hyphens."""

from __future__ import annotations

import re
from typing import Any

from etlantic.catalog.nested_terms import each, member, struct_of, unless_null
from etlantic.catalog.registry import call
from etlantic.ir.expressions import Expr
from etlantic.ir.rules import Terms
from etlantic.types import model as t

_GROUPS = [f"([0-9a-f]{{{size}}})" for size in (8, 4, 4, 4, 12)]
# In lower case. Windows writes braces, and many databases leave out the hyphens.
_SPELLINGS = rf" *(?:urn:uuid:)?\{{?{'-?'.join(_GROUPS)}\}}? *"


def is_canonical(text: Expr) -> Expr:
    return call("dtcs:regex_contains", text, rf"\A{'-'.join(_GROUPS)}\z")


def canonical(value: Expr, terms: Terms) -> Expr:
    """`value` with each UUID in it respelled. Text that is no UUID is left for the rule to find."""
    of = value.type
    if not terms.has_uuids:
        return value
    if isinstance(of, t.List):
        return each(value, lambda item: canonical(item, terms.part(0)))
    if isinstance(of, t.Map):
        sides = zip(("dtcs:map_keys", "dtcs:map_values"), terms.parts, strict=True)
        keys, items = (canonical(call(side, value), Terms(parts=[part])) for side, part in sides)
        return call("etlantic:map_from_arrays", keys, items)
    if isinstance(of, t.Struct):
        members = [(name, canonical(member(value, at), terms.part(at))) for at, name in enumerate(of.names)]
        return unless_null([value], struct_of(members))
    return call("dtcs:regex_replace", call("dtcs:lower", value), rf"\A{_SPELLINGS}\z", "$1-$2-$3-$4-$5")


def canonical_value(value: Any, of: t.DataType, terms: Terms) -> Any:
    """As `canonical`, for a value that `conform` gave."""
    if value is None or not terms.has_uuids:
        return value
    if isinstance(of, t.List):
        return tuple(canonical_value(item, of.element, terms.part(0)) for item in value)
    if isinstance(of, t.Map):
        return tuple(tuple(map(canonical_value, entry, of.children, terms.parts)) for entry in value)
    if isinstance(of, t.Struct):
        return tuple(map(canonical_value, value, of.children, terms.parts))
    return "-".join(found.groups()) if (found := re.fullmatch(_SPELLINGS, value.lower())) else value
