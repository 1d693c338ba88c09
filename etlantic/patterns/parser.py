"""Reads a regular expression: Java's syntax and meaning, within what `dtcs-regex/1` allows."""

from __future__ import annotations

import re
from functools import lru_cache

from etlantic.patterns import charsets
from etlantic.patterns.charsets import CharSet, PatternError, characters
from etlantic.patterns.tree import Anchor, Choice, Group, Node, Pattern, Repeat, Sequence, children

MAX_BYTES = 16 * 1024
MAX_DEPTH = 40
MAX_REPEAT = 1000
# Automata hold a copy of each class per repeat, and a Unicode property is hundreds of ranges.
MAX_SIZE = 20_000
_PROPERTY_SIZE = 100

_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "a": "\a", "e": "\x1b"}
_ANCHORS = {
    "A": Anchor.TEXT_START,
    "z": Anchor.TEXT_END,
    "Z": Anchor.LAST_LINE_END,
    "b": Anchor.WORD_EDGE,
    "B": Anchor.NOT_WORD_EDGE,
}
_QUANTIFIERS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)


class BacktrackingError(PatternError):
    """The pattern has a part that only a backtracking library can match."""


@lru_cache(maxsize=256)
def parse(text: str) -> Pattern:
    """Parse a regular expression, or raise `PatternError`."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise PatternError(f"it is longer than {MAX_BYTES} bytes; split it into several patterns")
    parser = _Parser(_QUOTED.sub(_unquoted, text))
    root = parser.choice()
    if parser.take(r"\)"):
        raise PatternError(r"a ) closes nothing; write \) for the character")
    if written_size(root) > MAX_SIZE:
        raise PatternError("it is too large once its counted repeats are written out; use + or *")
    return Pattern(root, tuple(parser.names))


def backtracks(text: str) -> bool:
    """Whether the first thing that keeps a pattern from being portable is that it needs backtracking."""
    try:
        parse(text)
    except PatternError as reason:
        return isinstance(reason, BacktrackingError)
    return False


def _unquoted(found: re.Match[str]) -> str:
    return found[0] if found[1] is None else "".join(rf"\x{{{ord(c):x}}}" for c in found[1])


def written_size(node: Node, copies: int = 1) -> int:
    """A measure of what a library compiles, with each counted repeat written out."""
    if isinstance(node, Repeat):
        copies *= max(node.least, node.most or 1)
        if copies > MAX_REPEAT:
            raise PatternError(f"it repeats something over {MAX_REPEAT} times; use + or *")
    if isinstance(node, CharSet):
        return copies * (_PROPERTY_SIZE if node.properties else 1 + len(node.ranges) // 8)
    return sum(written_size(child, copies) for child in children(node))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.depth = 0
        self.flags: frozenset[str] = frozenset()
        self.names: list[str | None] = []

    def take(self, expected: str) -> re.Match[str] | None:
        found = re.compile(expected, re.DOTALL).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def skip_comments(self) -> None:
        if "x" in self.flags:
            self.take(r"(?:[ \t\n\x0b\f\r]|#[^\n\r]*)*")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise PatternError(f"it nests more than {MAX_DEPTH} deep; flatten it")

    def choice(self) -> Node:
        parts = [self.sequence()]
        while self.take(r"\|"):
            parts.append(self.sequence())
        return parts[0] if len(parts) == 1 else Choice(tuple(parts))

    def sequence(self) -> Node:
        parts: list[Node] = []
        while True:
            self.skip_comments()
            if self.take(r"(?=[|)]|\Z)"):
                return Sequence(tuple(parts))
            if flags := self.take(r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?\)"):
                self.set_flags(flags)
            else:
                parts.append(self.repeated(self.atom()))

    def set_flags(self, found: re.Match[str]) -> None:
        on, off = set(found[1]), set(found[2] or "")
        if unknown := (on | off) - set("imsux"):
            raise PatternError(f"the flag {min(unknown)} is not one of i, m, s, u and x")
        self.flags = (self.flags | on) - off

    def repeated(self, body: Node) -> Node:
        self.skip_comments()
        least: int
        most: int | None
        if found := self.take(r"[*+?]"):
            least, most = _QUANTIFIERS[found[0]]
        elif found := self.take(r"\{([0-9]{1,9})(,([0-9]{1,9})?)?\}"):
            least = int(found[1])
            most = int(found[3]) if found[3] else None if found[2] else least
            if most is not None and most < least:
                raise PatternError(f"the counts in {found[0]} are in the wrong order")
        else:
            return body
        self.skip_comments()
        if self.take(r"\+"):
            raise BacktrackingError("possessive repeats need backtracking; remove the last +")
        return Repeat(body, least, most, lazy=bool(self.take(r"\?")))

    def atom(self) -> Node:
        if self.take(r"\("):
            return self.group()
        if self.take(r"\["):
            return self.bracketed()
        if self.take(r"\."):
            return charsets.ANYTHING if "s" in self.flags else ~charsets.LINE_BREAKS
        if self.take(r"\^"):
            return Anchor.LINE_START if "m" in self.flags else Anchor.TEXT_START
        if self.take(r"\$"):
            return Anchor.LINE_END if "m" in self.flags else Anchor.LAST_LINE_END
        if found := self.take(r"\\([AzZbB])"):
            return _ANCHORS[found[1]]
        if found := self.take(r"[*+?{]"):
            raise PatternError(f"a {found[0]} does not make a repeat here; write \\{found[0]} for the character")
        return self.escaped_class() or self.cased(characters(self.character()))

    def group(self) -> Node:
        outer_flags, number = self.flags, None
        if self.take(r"\?<?[=!]"):
            raise BacktrackingError(
                "look-ahead and look-behind need backtracking; match the neighbouring text in a "
                "group, or combine two patterns with & and ~"
            )
        if self.take(r"\?>"):
            raise BacktrackingError("atomic groups need backtracking; write (?: instead")
        if flags := self.take(r"\?([a-zA-Z]*)(?:-([a-zA-Z]*))?:"):
            self.set_flags(flags)
        elif opened := self.take(r"\?P?<([a-zA-Z][a-zA-Z0-9_]*)>|(?!\?)"):
            if opened[1] and opened[1] in self.names:
                raise PatternError(f"two groups are named {opened[1]}; rename one")
            self.names.append(opened[1])
            number = len(self.names)
        else:
            raise PatternError("a group must start with (, (?:, (?<name> or (?flags:")
        self.descend()
        body = self.choice()
        if not self.take(r"\)"):
            raise PatternError(r"a ( is never closed; write \( for the character")
        self.flags, self.depth = outer_flags, self.depth - 1
        return body if number is None else Group(body, number)

    def bracketed(self) -> CharSet:
        if self.take(r":\^?[a-z]+:\]"):
            raise PatternError(r"Spark reads [:name:] as plain characters; write a class such as \p{Alpha}")
        self.descend()
        negated = self.take(r"\^")
        members = self.class_members()
        while self.take("&&"):
            if self.take(r"[&\]]"):
                raise PatternError(r"&& needs a class on each side; write \& for the character")
            members &= self.class_members()
        self.take(r"\]")
        self.depth -= 1
        return ~members if negated else members

    def class_members(self) -> CharSet:
        if self.take("&&"):
            raise PatternError(r"&& needs a class on each side; write \& for the character")
        members = self.class_member()  # a ] in first place is a character
        while not self.take(r"(?=\]|&&)"):
            members |= self.class_member()
        return members

    def class_member(self) -> CharSet:
        if self.at == len(self.text):
            raise PatternError(r"a [ is never closed; write \[ for the character")
        if "x" in self.flags and self.take(r"[\s#]"):
            raise PatternError("under the flag x, put a backslash before a space or # in a class")
        if self.take(r"\["):
            return self.bracketed()
        if named := self.escaped_class():
            return named
        low = high = self.character()
        if self.take(r"-(?=[^\[\]])"):
            high = "" if self.escaped_class() else self.character()
            if high < low:
                raise PatternError(r"a range in a class is out of order; write \- for a hyphen")
        return self.cased(charsets.between(low + high))

    def cased(self, listed: CharSet) -> CharSet:
        return listed.ignoring_case(unicode="u" in self.flags) if "i" in self.flags else listed

    def escaped_class(self) -> CharSet | None:
        if found := self.take(r"\\([dwshvDWSHV])"):
            members = charsets.ESCAPED_CLASSES[found[1].lower()]
        elif found := self.take(r"\\([pP])(?:\{([^}]*)\}|(.))"):
            name = found[3] or found[2]
            members = charsets.named_class(name, ignore_case="i" in self.flags)
        else:
            return None
        return ~members if found[1].isupper() else members

    def character(self) -> str:
        if found := self.take(r"([^\\])|\\([^a-zA-Z0-9])"):
            code = ord(found[1] or found[2])
        elif found := self.take(r"\\([tnrfae])"):
            code = ord(_CONTROLS[found[1]])
        elif found := self.take(r"(?i)(?-i:\\u)(d[89ab][0-9a-f]{2})(?-i:\\u)(d[c-f][0-9a-f]{2})"):
            code = ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        elif found := self.take(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|x\{[0-9a-fA-F]+\})"):
            code = int(found[0][2:].strip("{}"), 16)
        elif found := self.take(r"\\0([0-3][0-7]{2}|[0-7]{1,2})"):
            code = int(found[1], 8)
        elif found := self.take(r"\\c([@-_])"):
            code = ord(found[1]) ^ 64
        elif self.take(r"\\[1-9k]"):
            raise BacktrackingError("backreferences need backtracking; extract the groups and compare them")
        else:
            escape = self.text[self.at : self.at + 2]
            raise PatternError(rf"{escape} is not a supported escape; write \\ for a backslash")
        if code in charsets.SURROGATES or code > charsets.LAST_CODE_POINT:
            raise PatternError(rf"U+{code:04X} is not a character; write \x{{...}} for a whole one")
        return chr(code)
