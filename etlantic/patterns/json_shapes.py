"""Patterns for the JSON that an engine's own parser reads as Spark does.

A shape leaves it to that parser to refuse a missing comma or a wrong bracket. It does exclude what a lax parser lets
pass: a trailing comma, NaN and the infinities.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from etlantic.patterns.json import SPACE, Step

_HEX = "[0-9a-fA-F]"
_PLAIN_STRING = r'"(?:[^"\\]|\\.)*"'
# Without half a surrogate pair.
STRING = r'"(?:[^"\\]|\\[^u]|\\u[^dD]|\\u[dD][0-7]|\\u[dD][89abAB]..\\u[dD][c-fC-F])*"'
_WORD = "true|false|null"
# Parsers refuse a number that a double or a 64-bit integer cannot hold, even where it is not asked for.
_NUMBER = r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][+-]?[0-9][0-9]?)?"
# It finds such a number in well-formed text.
LONG_NUMBER = rf'\A(?:[^"]|{_PLAIN_STRING})*(?:[^".0-9][0-9]{{20}}|-9[0-9]{{18}}|[eE][+-]?[0-9]{{3}})'
# Values whose text comes out of a parser as it does from Spark.
WHOLE = "0|-?[1-9][0-9]{0,17}"
_FRACTION = r"-?(?:(?:[1-9][0-9]{0,5}|[1-8][0-9]{6})\.[0-9]{1,17}|0\.0{0,2}[1-9][0-9]{0,17}|0\.0)"
# How far a value that is not read may nest.
_DEPTH = 8
# An automaton needs a state for each set of keys that it may have seen.
_KEYS_AT_ONCE = 8


def whole(shape: str) -> str:
    return rf"\A{SPACE}(?:{shape}){SPACE}\z"


def _nested(scalar: str, depth: int) -> str:
    """A value that is made of such scalars."""
    if not depth:
        return f"(?:{scalar})"
    return rf"(?:{scalar}|[\[{{](?:{SPACE}(?:[,:]{SPACE})?{_nested(scalar, depth - 1)})*{SPACE}[\]}}])"


def _unread(depth: int) -> str:
    return _nested(f"{_PLAIN_STRING}|{_WORD}|[-+.0-9eE]+", depth)


def standard(depth: int) -> str:
    """Exactly RFC 8259, but for large numbers, half surrogate pairs and deeper nesting."""
    pair = rf"[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
    point = rf"[0-9a-cefA-CEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}"
    string = rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:{point}|{pair}))*"'
    value = scalar = f"{string}|{_WORD}|{_NUMBER}"
    for _ in range(depth):
        value = rf"{scalar}|\[{_listed(value)}\]|\{{{_listed(f'{string}{SPACE}:{SPACE}(?:{value})')}\}}"
    return whole(value)


def _listed(item: str, separator: str = ",") -> str:
    return f"{SPACE}(?:(?:{item}){SPACE}(?:{separator}{SPACE}(?:{item}){SPACE})*)?"


def array(element: str, *, of_scalars: bool) -> str:
    # Without the commas, a long number would pass for two short ones.
    return rf"\[{_listed(element)}\]" if of_scalars else rf"\[{_loosely(element)}*{SPACE}\]"


def _loosely(item: str) -> str:
    return f"(?:{SPACE}(?:,{SPACE})?(?:{item}))"


def _member(key: str, value: str) -> str:
    return f'"{key}"{SPACE}:{SPACE}(?:{value})'


def _literally(name: str) -> str:
    return re.sub("[^0-9A-Za-z_]", lambda found: rf"\x{{{ord(found[0]):x}}}", name)


def is_plain_key(name: str) -> bool:
    """Whether it can be written without escapes, and is short enough to spell out."""
    return len(name) <= 100 and not re.search(r'["\\\x00-\x1f\ud800-\udfff]', name)


def record(values: dict[str, str], *, in_order: bool, depth: int = _DEPTH) -> str:
    """An object with any of these members among others. Unless they are `in_order`, they may also repeat."""
    members = [_member(_literally(name), value) for name, value in values.items()]
    other = _member(_other_than(tuple(values)), _unread(depth))
    if not in_order:
        return rf"\{{{_loosely('|'.join([*members, other]))}*{SPACE}\}}"
    others = _loosely(other) + "*"
    return rf"\{{{others}{''.join(f'(?:{_loosely(member)}{others})?' for member in members)}{SPACE}\}}"


def _other_than(names: tuple[str, ...]) -> str:
    """A key that is none of `names`. Until that is certain it has no escapes."""
    firsts = sorted({name[0] for name in names if name})
    choices = [rf"""[^"\\{_literally("".join(firsts))}](?:[^"\\]|\\.)*""", *([] if "" in names else [""])]
    for first in firsts:
        choices.append(_literally(first) + _other_than(tuple(name[1:] for name in names if name[:1] == first)))
    return f"(?:{'|'.join(choices)})"


def _written_alike(objects: bool, null: bool) -> str:
    """The values that a parser gives as Spark does: without escapes, unless the value is one string."""
    value = scalar = rf'"[^"\\\x{{10000}}-\x{{10ffff}}]*"|true|false|{WHOLE}|{_FRACTION}'
    for _ in range(2):
        value = rf"{scalar}|[\[{'{' * objects}]{_listed(f'{value}|null', '[,:]')}[\]}}]"
    return f"{STRING}|{value}{'|null' * null}"


def along(steps: Sequence[Step], *, objects: bool) -> str:
    """A document in which the path meets no repeated key, and leads to nothing or to a value with a certain text."""
    step, *rest = steps
    # Spark gives the text "null" for an element of an array.
    inner = along(rest, objects=objects) if rest else _written_alike(objects, null=isinstance(step, str))
    if isinstance(step, str):
        container = record({step: inner}, in_order=True)
    elif step == 0:
        container = rf"\[{SPACE}(?:(?:{inner})(?:{SPACE},{SPACE}{_unread(_DEPTH)})*{SPACE})?\]"
    else:
        # The elements before the one that is read cannot be counted cheaply, so each has to fit.
        container = array(inner, of_scalars=not rest)
    return f"{container}|null"


def repeats(keys: Sequence[tuple[tuple[str | None, ...], str]], depth: int) -> Iterator[str]:
    """Patterns, of which one matches if an object has a key twice. The document is known to be well formed.

    Each key comes with the way to its object, in which None stands for any element of an array. No value that is read
    nests deeper than `depth`.
    """
    passed = rf"""[^\[\]{{}}"]|{_PLAIN_STRING}"""
    within = f"(?:{passed})*"
    for _ in range(depth + _DEPTH):
        within = rf"(?:{passed}|[\[{{]{within}[\]}}])*"

    def named(name: str) -> str:
        return _member(_literally(name), "")

    for start in range(0, len(keys), _KEYS_AT_ONCE):
        choices = []
        for way, group in groupby(keys[start : start + _KEYS_AT_ONCE], lambda key: key[0]):
            opening = "".join(rf"\[{within}" if step is None else rf"\{{{within}{named(step)}" for step in way)
            twice = "|".join(named(name) + within + named(name) for _, name in group)
            choices.append(rf"{opening}\{{{within}(?:{twice})")
        yield rf"\A{SPACE}(?:{'|'.join(choices)})"
