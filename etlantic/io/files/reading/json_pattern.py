"""The RE2 pattern of a plain line of JSON Lines: known keys in one order, and values that every engine reads alike."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from etlantic.io.files.text.plain import fixed_point, plain_pattern
from etlantic.io.names import fold
from etlantic.ir.schema import Field
from etlantic.types import model as t

_HEX = "[0-9a-fA-F]"
_UNICODE = rf"(?:[0-9a-cA-CefEF]{_HEX}|[dD][0-7]|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]){_HEX}{{2}}"
STRING = rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u{_UNICODE})*"'
_COMMA = ", ?"
# Some readers take a JSON number through a double, which keeps 15 digits.
_EXACT_DIGITS = 15
_LONGEST_ITEM = 100_000


class _NotPlain(Exception):
    pass


def line_pattern(
    fields: Sequence[Field], seen: t.Struct, closed: bool, defaulted: Container[str], *, short: bool
) -> str | None:
    """`seen` is what the first lines hold; it gives the order of the keys and the form of unwanted values."""
    required = {field.name for field in fields if not field.nullable}
    present = required | {field.name for field in fields if "missing" in field.states or field.name in defaulted}
    wanted = t.Struct((field.name, field.type) for field in fields)
    try:
        if not present.issubset(seen.names) or not set(wanted.names) & set(seen.names):
            return None
        return _object(wanted, seen, closed, short, required, present) + r"\r?\n"
    except _NotPlain:
        return None


def _object(
    wanted: t.Struct, seen: t.DataType, closed: bool, short: bool, required: set[str], present: set[str]
) -> str:
    shapes, types = dict(seen.fields) if isinstance(seen, t.Struct) else {}, dict(wanted.fields)
    keys = list(shapes | types)
    # Readers differ on case, and on what is special in a name.
    if len({fold(key) for key in keys}) < len(keys) or not all(re.fullmatch(r"[\w -]+", key, re.ASCII) for key in keys):
        raise _NotPlain
    if not types or (closed and len(keys) > len(types)):
        raise _NotPlain
    members = []
    for at, key in enumerate(keys):
        shape = shapes.get(key, t.Null)
        value = _value(types.get(key, shape), shape, closed, short)
        member = f'{_COMMA if at else ""}"{key}": ?{value if key in required else f"(?:{value}|null)"}'
        members.append(member if key in present or not at else f"(?:{member})?")
    return rf"\{{{''.join(members)}\}}"


def _value(wanted: t.DataType, seen: t.DataType, closed: bool, short: bool) -> str:
    match wanted:
        case t.Struct():
            return _object(wanted, seen, closed, short, set(), set())
        case t.List():
            inside = seen.element if isinstance(seen, t.List) else t.Null
            item = f"(?:{_value(wanted.element, inside, closed, short)}|null)"
            # The item is in the pattern twice, so each level of nesting doubles it.
            if len(item) > _LONGEST_ITEM:
                raise _NotPlain
            return rf"\[(?:{item}(?:{_COMMA}{item})*)?\]"
        case t.Decimal():
            scale = min(wanted.scale, 6)
            return fixed_point(min(wanted.whole_digits, _EXACT_DIGITS - scale), scale)
        case t.Float(bits=32):
            raise _NotPlain
    if fixed := {"string": STRING, "boolean": "(?:true|false)", "null": "null"}.get(wanted.kind):
        return fixed
    if (plain := plain_pattern(wanted, inferred=closed, short=short)) is None:
        raise _NotPlain
    return plain if wanted.is_numeric else f'"{plain}"'
