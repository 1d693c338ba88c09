r"""Words of any script, on a library whose `\b` knows only ASCII.

Its own `\b` is right unless a match could have one beside a foreign letter, and `hazard` finds those texts. In them, a
line feed is put at each edge of a word, so that the library's end of a line can stand for `\b`.
"""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from etlantic.patterns.charsets import ASCII, NOTHING, CharSet, between, characters, having
from etlantic.patterns.marking import MARKS_ON_A_LETTER, Substitution, substitution
from etlantic.patterns.parser import MAX_SIZE, written_size
from etlantic.patterns.templates import Template
from etlantic.patterns.tree import (
    Anchor,
    Choice,
    Group,
    Node,
    Repeat,
    Sequence,
    anchors,
    can_be_empty,
    children,
    exactly,
    map_leaves,
)

EDGES = frozenset((Anchor.WORD_EDGE, Anchor.NOT_WORD_EDGE))
# Every letter, digit and mark beyond ASCII, without the commonest punctuation.
_FOREIGN = ~(ASCII | between("\x80\xa9", "\xab\xb4", "\xb6\xb9", "\xbb\xbf", "\u2000\u2070", "\u20a0\u20cf"))
_EMPTY = Sequence(())
_NO_WORD = ~(having("L", "Nd") | characters("_"))
MARK = having("Mn")


def consumed(node: Node) -> Node | None:
    r"""For a test: `node` with each `\b` as the character beyond it, or None. Only beside a `MARK` it finds more."""
    node = _consumed_at(_consumed_at(node, 0), -1)
    return node if EDGES.isdisjoint(anchors(node)) and written_size(node) <= MAX_SIZE else None


def _consumed_at(node: Node, end: int) -> Node:
    if isinstance(node, Group):
        return _consumed_at(node.body, end)
    if isinstance(node, Choice):
        return Choice(tuple(_consumed_at(part, end) for part in node.parts))
    if not isinstance(node, Sequence) or not node.parts:
        return node
    parts = list(node.parts)
    outermost = parts.pop(end)
    if outermost is Anchor.WORD_EDGE and _ends_in_word(Sequence(tuple(parts)), end):
        outermost = Choice((Anchor.TEXT_END if end else Anchor.TEXT_START, _NO_WORD))
    else:
        outermost = _consumed_at(outermost, end)
    return Sequence((*parts, outermost) if end else (outermost, *parts))


def _ends_in_word(node: Node, end: int) -> bool:
    if can_be_empty(node):
        return False
    if isinstance(node, CharSet):
        listed = (chr(code) for low, high in node.ranges for code in range(low, high + 1))
        in_words = all(each.isalpha() or each.isdecimal() or each == "_" for each in listed)
        return in_words and not node.negated and node.properties <= {"L", "Lu", "Ll", "Nd"}
    parts = children(node)
    return all(_ends_in_word(part, end) for part in ((parts[end],) if isinstance(node, Sequence) else parts))


def hazard(node: Node) -> Node:
    r"""Matches each text in which `node`, with its anchors ignored, could test a `\b` beside a foreign letter."""
    if can_be_empty(node):
        return ~ASCII
    places: list[Node] = []
    size = 0
    for before, after in _around_edges(node, _EMPTY, _EMPTY):
        if opening := _foreign_end(after, 0):
            places.append(Sequence((before, opening)))
        if closing := _foreign_end(before, -1):
            places.append(Sequence((closing, after)))
        size += 2 * written_size(Sequence((before, after, _FOREIGN)))
        if size > MAX_SIZE:
            return _FOREIGN
    return Choice(tuple(dict.fromkeys(places))) if places else NOTHING


def _around_edges(node: Node, before: Node, after: Node) -> Iterator[tuple[Node, Node]]:
    """For each edge, what must match just before it and just after it."""
    if isinstance(node, Anchor) and node in EDGES:
        yield before, after
    for at, child in enumerate(children(node)):
        if EDGES.isdisjoint(anchors(child)):
            continue
        if isinstance(node, Sequence):
            earlier, later = (before, *node.parts[:at]), (*node.parts[at + 1 :], after)
            yield from _around_edges(child, _without_anchors(earlier), _without_anchors(later))
        elif isinstance(node, Repeat) and node.most != 1:
            yield from _around_edges(child, _EMPTY, _EMPTY)
        else:
            yield from _around_edges(child, before, after)


def _without_anchors(parts: tuple[Node, ...]) -> Node:
    return map_leaves(Sequence(parts), lambda leaf: _EMPTY if isinstance(leaf, Anchor) else leaf)


def _foreign_end(node: Node, end: int) -> Node | None:
    """What the text has at one end of `node` if the character there is foreign. None if it cannot be."""
    if isinstance(node, Anchor) or can_be_empty(node):
        return _FOREIGN
    if isinstance(node, CharSet):
        shared = _FOREIGN if node.properties else node.without(~_FOREIGN)
        return None if shared == NOTHING else shared
    if isinstance(node, Repeat | Group):
        return _foreign_end(node.body, end)
    if isinstance(node, Choice):
        options = tuple(option for part in node.parts if (option := _foreign_end(part, end)))
        return Choice(options) if options else None
    parts = [part for part in node.parts if written_size(part)]
    # Only a single character leaves its neighbours next to it.
    if (outermost := _foreign_end(parts[end], end)) is None or not isinstance(parts[end], CharSet):
        return outermost
    parts[end] = outermost
    return Sequence(tuple(parts))


# The text's own line feeds, and the three characters that spell them, are written as codes that no match can start in.
_OPEN, _FILL, _CLOSE = "\x01\x02\x03"
_CODES = {each: f"{_OPEN}{each}{_CLOSE}" for each in (_OPEN, _FILL, _CLOSE)} | {"\n": f"{_OPEN}{_FILL * 2}{_CLOSE}"}
_CODED = characters("".join(_CODES))
_CONTROLS = between("\x00\x1f", "\x7f\x9f")
_WORD = rf"(?:[\p{{L}}\p{{Nd}}](?:{_FILL}.){{0,{MARKS_ON_A_LETTER}}}|_)+"


def suits(node: Node) -> bool:
    return not can_be_empty(node) and set(anchors(node)) <= {Anchor.WORD_EDGE, Anchor.TEXT_START}


def encode() -> tuple[Substitution, ...]:
    return substitution(f"[{''.join(_CODES)}]", f"{_OPEN}$0{_CLOSE}"), substitution("\n", _FILL * 2)


def mark() -> tuple[Substitution, ...]:
    """The steps after `encode`."""
    return (
        # Counting tags takes a far smaller automaton than counting marks.
        substitution(r"\p{Mn}", f"{_FILL}$0"),
        substitution(_WORD, "\n$0\n"),
        substitution(rf"{_FILL}(\P{{ASCII}})", "$1"),
        # The end of the text must not be the end of a line.
        substitution(r"\z", _FILL),
    )


def unmark() -> tuple[Substitution, ...]:
    return (
        substitution("\n", ""),
        substitution(_FILL * 2 + _CLOSE, f"\n{_CLOSE}"),
        substitution(f"{_OPEN}(.){_CLOSE}|{_FILL}", "$1"),
    )


def marked(node: Node) -> Node:
    """Each character takes the line feed before it, so an edge is always tested in front of one."""

    def past_edge(leaf: CharSet | Anchor) -> Node:
        if isinstance(leaf, Anchor):
            return Anchor.LINE_END if leaf is Anchor.WORD_EDGE else leaf
        listed = CharSet(leaf.ranges) | (_CONTROLS if "Cc" in leaf.properties else NOTHING)
        codes = [exactly(code) for each, code in _CODES.items() if listed.lists(each) != leaf.negated]
        ranges = (listed | _CODED if leaf.negated else listed.without(_CODED)).ranges
        plain = attrs.evolve(leaf, ranges=ranges, properties=leaf.properties - {"Cc"})
        return Sequence((Repeat(characters("\n"), 0, 1), Choice((plain, *codes)) if codes else plain))

    return map_leaves(node, past_edge)


def marked_template(template: Template) -> Template:
    return tuple(piece.translate(str.maketrans(_CODES)) if isinstance(piece, str) else piece for piece in template)
