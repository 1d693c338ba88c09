"""Plans a search for libraries built on automata, which have no look-around."""

from __future__ import annotations

import enum

import attrs

from etlantic.patterns import marking, word_edges
from etlantic.patterns.charsets import CharSet, PatternError
from etlantic.patterns.parser import parse
from etlantic.patterns.templates import Template, groups_of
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
    only_at_start,
    walk,
)


class Use(enum.Enum):
    """What is done with the matches."""

    TEST = enum.auto()
    FIRST = enum.auto()
    ALL = enum.auto()
    REPLACE = enum.auto()
    SPLIT = enum.auto()


@attrs.frozen
class Route:
    """Rewrite the text with `encode` and `mark`, search it, and rewrite each result with `restore`."""

    pattern: Node
    template: Template
    # Text that a replacement inserts goes through these too.
    encode: tuple[marking.Substitution, ...] = ()
    mark: tuple[marking.Substitution, ...] = ()
    restore: tuple[marking.Substitution, ...] = ()


@attrs.frozen
class Search:
    """A text that contains `hazard` takes the `detour`, and any other the `route`."""

    route: Route
    hazard: Node | None = None
    detour: Route | None = None
    # Whether no ASCII text contains the hazard.
    spares_ascii: bool = False
    # For a test: whether the route is right wherever it finds nothing.
    misses_nothing: bool = False


# The texts on which an automaton's own anchor for lines, which end in \n, is not ours.
_OTHER_BREAKS = r"[\r\x85\u2028\u2029]"
_HAZARDS = {
    Anchor.LAST_LINE_END: r"[\n\r\x85\u2028\u2029]\z",
    Anchor.LINE_END: _OTHER_BREAKS,
    Anchor.LINE_START: rf"{_OTHER_BREAKS}|(?:\A|\n)\z",
}


def check_use(node: Node, use: Use) -> None:
    """Refuse a loop over something empty where backtracking and automata leave it differently."""
    for each in walk(node):
        loops = isinstance(each, Repeat) and each.most not in (0, 1) and can_be_empty(each.body)
        if loops and (use is not Use.TEST or anchors(each)):
            raise PatternError(
                "it repeats a part that can match nothing, as (a*)+ does, and engines disagree "
                "on what that matches; make the repeated part match at least one character"
            )


def plan_search(node: Node, use: Use, template: Template = ()) -> Search:
    """Plan a search. `template` is the replacement, or the one group to extract."""
    if use is Use.TEST or (use is Use.FIRST and groups_of(template)):
        node = _consume_last_line_end(node)
    if can_be_empty(node) and _empty_matches_show(node, use, template):
        return Search(marked_route(node, use, template))
    of_lines = [parse(_HAZARDS[each]).root for each in dict.fromkeys(anchors(node)) if each in _HAZARDS]
    has_edges = not word_edges.EDGES.isdisjoint(anchors(node))
    consumed = word_edges.consumed(node) if has_edges and use is Use.TEST else None
    of_words = [word_edges.MARK if consumed else word_edges.hazard(node)] if has_edges else []
    if not (of_lines or of_words):
        return Search(Route(node, template))
    detour = _word_route(node, template) if word_edges.suits(node) else marked_route(node, use, template)
    hazard = Choice((*of_lines, *of_words))
    return Search(Route(consumed or node, template), hazard, detour, not of_lines, bool(consumed) and not of_lines)


def _empty_matches_show(node: Node, use: Use, template: Template) -> bool:
    """Automata skip an empty match that touches the match before it. Would that be seen?"""
    if use is Use.REPLACE:
        return any(isinstance(piece, str) for piece in template) and not only_at_start(node)
    return use in (Use.ALL, Use.SPLIT)


def marked_route(node: Node, use: Use, template: Template) -> Route:
    if use is Use.SPLIT:
        prepare, pattern = marking.mark_separators(node)
    else:
        prepare, pattern = marking.mark(node), marking.marked(node)
    # The first step wraps each character.
    return Route(pattern, marking.marked_template(template), prepare[:1], prepare[1:], (marking.unmark(),))


def _word_route(node: Node, template: Template) -> Route:
    steps = word_edges.encode(), word_edges.mark(), word_edges.unmark()
    return Route(word_edges.marked(node), word_edges.marked_template(template), *steps)


def _consume_last_line_end(node: Node) -> Node:
    """Turn a closing `$` into an optional line break, which needs no detour."""
    if isinstance(node, Choice):
        return Choice(tuple(map(_consume_last_line_end, node.parts)))
    if not isinstance(node, Sequence) or node.parts[-1:] != (Anchor.LAST_LINE_END,):
        return node
    before = Sequence(node.parts[:-1])
    # `$` does not hold between \r and \n, and only a look-behind could tell.
    if may_end_in_return(before) or (can_be_empty(before) and not only_at_start(before)):
        return node
    return Sequence((before, parse(r"(?:\r\n|[\n\r\x85\u2028\u2029])?\z").root))


def may_end_in_return(node: Node) -> bool:
    if isinstance(node, CharSet):
        return (node.lists("\r") or "Cc" in node.properties) != node.negated
    if isinstance(node, Choice | Repeat | Group):
        return any(map(may_end_in_return, children(node)))
    for part in reversed(children(node)):
        if may_end_in_return(part):
            return True
        if not can_be_empty(part):
            break
    return False
