"""Exact matching on a library whose anchors and empty matches differ from ours.

The text is rewritten so that every place between two characters becomes something that a
pattern can consume. Each character is wrapped as `<c>`. Each gap is `||`, where a match starts,
between copies of a list of letters, one letter for each anchor that holds there:

    a b   becomes   w,||w,<a>w,||w,< >w,||w,<b>w,||w,!

An anchor then consumes one list, and no match is empty. This is several times slower than a
direct search, so it is kept for the rows and patterns that need it.
"""

from __future__ import annotations

import attrs

from etlantic.patterns.charsets import CharSet
from etlantic.patterns.parser import parse
from etlantic.patterns.templates import Template, parse_template
from etlantic.patterns.tree import Anchor, Node, Sequence, anchors, exactly, map_leaves

# How many combining marks after a letter still belong to its word.
MARKS_ON_A_LETTER = 30


@attrs.frozen
class Substitution:
    """Replace every match."""

    pattern: Node
    template: Template


def substitution(pattern: str, replacement: str) -> Substitution:
    parsed = parse(f"(?s){pattern}")
    return Substitution(parsed.root, parse_template(replacement, parsed))


_WORD = rf"(?:<[\p{{L}}\p{{Nd}}]>(?:~<.>){{0,{MARKS_ON_A_LETTER}}}|<_>)+"
_BREAK = r"(?:<\r>[a-z]*<\n>|<[\n\r\x85\u2028\u2029]>)"

# Words come first, while no letter lies between the characters.
_MARKS = {
    # Counting tags takes a far smaller automaton than counting marks.
    "w": [(r"<\p{Mn}>", "~$0"), (_WORD, "w$0w"), ("~<", "<")],
    "a": [(r"\A", "a")],
    "z": [(r"\z", "z")],
    "f": [(rf"{_BREAK}[a-z]*\z", "f$0"), (r"\z", "f")],
    "e": [(_BREAK, "e$0"), (r"\z", "e")],
    "s": [(_BREAK, "$0s"), (r"\A", "s"), (r"s([a-z]*)\z", "$1")],
}
_LETTERS = {
    Anchor.WORD_EDGE: "w",
    Anchor.NOT_WORD_EDGE: "w",
    Anchor.TEXT_START: "a",
    Anchor.TEXT_END: "z",
    Anchor.LAST_LINE_END: "f",
    Anchor.LINE_END: "e",
    Anchor.LINE_START: "s",
}


def mark(node: Node) -> tuple[Substitution, ...]:
    """The steps that prepare a text for `marked(node)`."""
    letters = [_LETTERS[anchor] for anchor in anchors(node)]
    lists = "$1," * len(letters)
    steps = [
        (".", "<$0>"),
        *(step for letter in _MARKS if letter in letters for step in _MARKS[letter]),
        (r"\z", "!"),
        ("([a-z]*)(<.>|!)", f"{lists}||{lists}$2"),
    ]
    return tuple(substitution(*step) for step in steps)


def marked(node: Node) -> Node:
    """The pattern that finds, in a marked text, what `node` finds in the original."""
    gap = parse("[a-z,|]*<").root

    def consuming(leaf: CharSet | Anchor) -> Node:
        if isinstance(leaf, CharSet):
            return Sequence((gap, leaf, exactly(">")))
        if leaf is Anchor.NOT_WORD_EDGE:
            return parse("[a-vx-z]*,").root
        return parse(f"[a-z]*{_LETTERS[leaf]}[a-z]*,").root

    return Sequence((exactly("||"), map_leaves(node, consuming)))


def marked_template(template: Template) -> Template:
    return tuple("".join(f"<{each}>" for each in piece) if isinstance(piece, str) else piece for piece in template)


def mark_separators(node: Node) -> tuple[tuple[Substitution, ...], Node]:
    """The steps that bracket each separator, and the pattern to split the result on."""
    bracket = Substitution(marked(node), ("((", 0, "))"))
    # An empty match at the very start separates nothing.
    drop_first = substitution(r"\A[a-z,]*\(\([a-z,|]*\)\)", "")
    return (*mark(node), bracket, drop_first), parse(r"(?s)\(\((?:<.>|[a-z,|])*\)\)").root


def unmark() -> Substitution:
    """The step that turns any part of a marked text back into plain text."""
    return substitution("<(.)>|[^<]+", "$1")
