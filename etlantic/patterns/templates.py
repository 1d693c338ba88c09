"""Reads the replacement text of a regular expression."""

from __future__ import annotations

import re

from etlantic.patterns.charsets import PatternError
from etlantic.patterns.tree import Pattern

Template = tuple[str | int, ...]
"""Text to insert, and numbers of the groups to copy."""

# RE2 writes a group's number as one digit.
MAX_COPIED_GROUPS = 9

_PIECE = re.compile(r"([^\\$]+)|\\(.)|\$([0-9]+)|\$\{(\w+)\}|.", re.DOTALL)


def parse_template(text: str, pattern: Pattern) -> Template:
    r"""Read `$1`, `${name}` and `\x` as Java does, or raise `PatternError`."""
    pieces: list[str | int] = []
    for found in _PIECE.finditer(text):
        plain, escaped, digits, name = found.groups()
        if plain or escaped:
            pieces.append(plain or escaped)
        elif digits:
            # A further digit belongs to the number only while such a group exists.
            size = 1
            while size < len(digits[:9]) and int(digits[: size + 1]) <= len(pattern.names):
                size += 1
            pieces += [check_group(int(digits[:size]), pattern), digits[size:]]
        elif name and name in pattern.names:
            pieces.append(pattern.names.index(name) + 1)
        elif name:
            raise PatternError(f"it has no group named {name}")
        else:
            raise PatternError(f"its replacement has a stray {found[0]}; write \\{found[0]} for the character")
    template = tuple(piece for piece in pieces if piece != "")
    if len(groups_of(template)) > MAX_COPIED_GROUPS:
        raise PatternError(f"its replacement copies over {MAX_COPIED_GROUPS} different groups; replace in two steps")
    return template


def check_group(number: int, pattern: Pattern) -> int:
    if not 0 <= number <= len(pattern.names):
        raise PatternError(f"it has no group {number}; its groups run from 0, the whole match, to {len(pattern.names)}")
    return number


def groups_of(template: Template) -> tuple[int, ...]:
    """The groups that a template copies, in order, without the whole match."""
    return tuple(sorted({piece for piece in template if isinstance(piece, int) and piece}))
