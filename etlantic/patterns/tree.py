"""The parsed form of a pattern, and the questions asked of it."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator

import attrs

from etlantic.patterns.charsets import CharSet, characters


class Anchor(enum.Enum):
    """A test of the place between two characters."""

    TEXT_START = enum.auto()
    TEXT_END = enum.auto()
    LAST_LINE_END = enum.auto()  # the end, or just before a line break that ends the text
    LINE_START = enum.auto()
    LINE_END = enum.auto()
    WORD_EDGE = enum.auto()
    NOT_WORD_EDGE = enum.auto()


@attrs.frozen
class Sequence:
    parts: tuple[Node, ...]


@attrs.frozen
class Choice:
    parts: tuple[Node, ...]


@attrs.frozen
class Repeat:
    body: Node
    least: int
    most: int | None
    lazy: bool = False


@attrs.frozen
class Group:
    body: Node
    number: int


Node = CharSet | Anchor | Sequence | Choice | Repeat | Group


@attrs.frozen
class Pattern:
    """A regular expression with its flags applied. `names` has one entry for each group."""

    root: Node
    names: tuple[str | None, ...] = ()


def exactly(text: str) -> Sequence:
    return Sequence(tuple(map(characters, text)))


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Sequence | Choice):
        return node.parts
    return (node.body,) if isinstance(node, Repeat | Group) else ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def anchors(node: Node) -> list[Anchor]:
    return [each for each in walk(node) if isinstance(each, Anchor)]


def map_leaves(node: Node, change: Callable[[CharSet | Anchor], Node]) -> Node:
    if isinstance(node, Sequence | Choice):
        return type(node)(tuple(map_leaves(part, change) for part in node.parts))
    if isinstance(node, Repeat):
        return attrs.evolve(node, body=map_leaves(node.body, change))
    if isinstance(node, Group):
        return Group(map_leaves(node.body, change), node.number)
    return change(node)


def can_be_empty(node: Node) -> bool:
    if isinstance(node, CharSet):
        return False
    if isinstance(node, Repeat) and node.least == 0:
        return True
    return (any if isinstance(node, Choice) else all)(map(can_be_empty, children(node)))


def only_at_start(node: Node) -> bool:
    """Whether every match begins at the start of the text, so that there is at most one."""
    if isinstance(node, Choice):
        return all(map(only_at_start, node.parts))
    if isinstance(node, Sequence | Group):
        return any(map(only_at_start, children(node)))
    return node is Anchor.TEXT_START


def plain_text(node: Node) -> str | None:
    """The one string that a pattern without groups, anchors or choices matches."""
    parts = node.parts if isinstance(node, Sequence) else (node,)
    letters = [part.only if isinstance(part, CharSet) else None for part in parts]
    return None if None in letters else "".join(filter(None, letters))
