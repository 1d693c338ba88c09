"""Writes a parsed pattern for a regex library, leaving nothing to that library's defaults."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from etlantic.patterns import charsets
from etlantic.patterns.charsets import CharSet
from etlantic.patterns.templates import Template
from etlantic.patterns.tree import Anchor, Choice, Group, Node, Repeat, Sequence, walk

_QUANTIFIERS = {(0, None): "*", (1, None): "+", (0, 1): "?"}


def automaton_anchors(word_edge: str, not_word_edge: str) -> dict[Anchor, str]:
    """An automaton's nearest anchors. `patterns.search` keeps them away from the texts on which they differ."""
    return {
        Anchor.TEXT_START: r"\A",
        Anchor.TEXT_END: r"\z",
        Anchor.LAST_LINE_END: r"\z",
        Anchor.LINE_START: "(?m:^)",
        Anchor.LINE_END: "(?m:$)",
        Anchor.WORD_EDGE: word_edge,
        Anchor.NOT_WORD_EDGE: not_word_edge,
    }


@attrs.frozen(eq=False)
class Syntax:
    """How one regex library spells the things that libraries spell differently."""

    anchors: Mapping[Anchor, str]
    # A copy of group `%d` in a replacement.
    group_reference: str
    replacement_escapes: Mapping[str, str]
    script: str = r"\p{%s}"
    # Written before a pattern that can match nothing.
    empty_match_guard: str = ""
    # Something that never matches, for a library that would otherwise read [Kk] as k in any case.
    case_pair_padding: str = ""

    def pattern(self, node: Node, groups: tuple[int, ...] = ()) -> str:
        """Write a pattern in which only `groups` capture, numbered from 1 in that order."""
        match node:
            case Anchor():
                return self.anchors[node]
            case CharSet():
                return self._class(node)
            case Sequence(parts):
                return "".join(self.pattern(part, groups) for part in parts)
            case Choice(parts):
                options = [self.pattern(part, groups) for part in parts]
                if self.case_pair_padding and _is_case_pair(node):
                    options.append(self.case_pair_padding)
                return f"(?:{'|'.join(options)})"
            case Group(body, number):
                inner = self.pattern(body, groups)
                return f"({inner})" if number in groups else inner
            case Repeat(body, least, most, lazy):
                inner = self.pattern(body, groups)
                counts = f"{{{least},{'' if most is None else most}}}"
                quantifier = _QUANTIFIERS.get((least, most), counts) + "?" * lazy
                return (inner if isinstance(body, CharSet) else f"(?:{inner})") + quantifier

    def template(self, template: Template, groups: tuple[int, ...]) -> str:
        """Write a replacement for a pattern that was written with the same `groups`."""
        escapes = str.maketrans(dict(self.replacement_escapes))
        return "".join(
            piece.translate(escapes) if isinstance(piece, str) else self.group_reference % (0, *groups).index(piece)
            for piece in template
        )

    def _class(self, members: CharSet) -> str:
        if members.only is not None:
            return _character(ord(members.only))
        listed = "".join(_range(low, high) for low, high in members.ranges) + "".join(
            (self.script if name in charsets.SCRIPTS else r"\p{%s}") % name for name in sorted(members.properties)
        )
        if not listed:
            return "(?s:.)" if members.negated else rf"[^{_range(0, charsets.LAST_CODE_POINT)}]"
        return f"[{'^' * members.negated}{listed}{self.case_pair_padding * _is_case_pair(members)}]"


def _is_case_pair(node: Node) -> bool:
    """Whether the only characters named are the two cases of one ASCII letter."""
    named = {span for each in walk(node) if isinstance(each, CharSet) for span in each.ranges}
    capital = min(named, default=(0, 0))[0]
    return chr(capital).isupper() and named == {(capital, capital), (capital + 32, capital + 32)}


def _character(code: int) -> str:
    return chr(code) if code < 128 and chr(code).isalnum() else rf"\x{{{code:x}}}"


def _range(low: int, high: int) -> str:
    # The complement of a class can end on a surrogate, which is not a character.
    low = charsets.SURROGATES.stop if low in charsets.SURROGATES else low
    high = charsets.SURROGATES.start - 1 if high in charsets.SURROGATES else high
    if low >= high:
        return _character(low) if low == high else ""
    return f"{_character(low)}-{_character(high)}"
