"""Patterns of fixed width as globs, which an engine tests faster."""

from __future__ import annotations

from etlantic.patterns.charsets import CharSet, PatternError
from etlantic.patterns.parser import parse
from etlantic.patterns.tree import Anchor, Group, Node, Repeat, Sequence


def as_glob(pattern: str) -> str | None:
    """The glob that matches just where `pattern` does, if digits and plain ASCII characters can spell one."""
    try:
        root = parse(pattern).root
    except PatternError:
        return None
    if not isinstance(root, Sequence) or root.parts[:1] + root.parts[-1:] != (Anchor.TEXT_START, Anchor.TEXT_END):
        return None
    return _spelled(Sequence(root.parts[1:-1]))


def _spelled(node: Node) -> str | None:
    match node:
        case CharSet(only=str(character)) if character.isascii() and (character.isalnum() or character in " ,-./:_"):
            return character
        case CharSet(((low, high),), properties, False) if ord("0") <= low and high <= ord("9") and not properties:
            return f"[{chr(low)}-{chr(high)}]"
        case Group(body):
            return _spelled(body)
        case Repeat(body, least, most) if least == most:
            return _spelled(Sequence((body,) * least))
        case Sequence(parts):
            pieces = [_spelled(part) for part in parts]
            return None if None in pieces else "".join(filter(None, pieces))
    return None
