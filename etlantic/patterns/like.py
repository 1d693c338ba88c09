"""Reads a LIKE pattern."""

from __future__ import annotations

import enum

from etlantic.patterns.charsets import ANYTHING, PatternError, characters
from etlantic.patterns.tree import Anchor, Node, Repeat, Sequence


class Wildcard(enum.Enum):
    ANY = "%"
    ONE = "_"


Like = tuple[str | Wildcard, ...]


def parse_like(text: str, escape: str) -> Like:
    """Runs of plain text and the wildcards between them, or `PatternError`."""
    pieces: list[str | Wildcard] = []
    remaining = iter(text)
    for character in remaining:
        if character == escape:
            character = next(remaining, "")
            if character not in ("%", "_", escape):
                raise PatternError(f"its escape {escape} must come before %, _ or itself; write it twice")
        elif character in "%_":
            if character == "_" or pieces[-1:] != [Wildcard.ANY]:
                pieces.append(Wildcard(character))
            continue
        if pieces and isinstance(pieces[-1], str):
            pieces[-1] += character
        else:
            pieces.append(character)
    return tuple(pieces)


def like_text(pieces: Like) -> str:
    """The pattern written with a backslash as its escape."""
    escapes = str.maketrans({special: f"\\{special}" for special in "\\%_"})
    return "".join(piece.translate(escapes) if isinstance(piece, str) else piece.value for piece in pieces)


def like_regex(pieces: Like) -> Node:
    """A regular expression that is found in exactly the texts that match."""
    parts: list[Node] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts += map(characters, piece)
        else:
            parts.append(ANYTHING if piece is Wildcard.ONE else Repeat(ANYTHING, 0, None))
    parts = parts[1:] if pieces[:1] == (Wildcard.ANY,) else [Anchor.TEXT_START, *parts]
    parts = parts[:-1] if pieces[-1:] == (Wildcard.ANY,) else [*parts, Anchor.TEXT_END]
    return Sequence(tuple(parts))
