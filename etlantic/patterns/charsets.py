"""Sets of characters, and the classes that a pattern can name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache

import attrs

LAST_CODE_POINT = 0x10FFFF
SURROGATES = range(0xD800, 0xE000)
_LAST_CASED = 0x1E943

Ranges = tuple[tuple[int, int], ...]


class PatternError(ValueError):
    """A pattern is malformed, or cannot mean the same on every engine. The text says why."""


@attrs.frozen
class CharSet:
    """Inclusive code-point ranges plus Unicode properties, or everything but those."""

    ranges: Ranges = ()
    properties: frozenset[str] = frozenset()
    negated: bool = False

    def __invert__(self) -> CharSet:
        return attrs.evolve(self, negated=not self.negated)

    def __or__(self, other: CharSet) -> CharSet:
        if NOTHING in (self, other):
            return other if self == NOTHING else self
        ranges = _merged(self._listed() + other._listed())
        return CharSet(ranges, self.properties | other.properties)

    def __and__(self, other: CharSet) -> CharSet:
        return ~(~self | ~other)

    def without(self, other: CharSet) -> CharSet:
        """For sets without properties. The result is never negated."""
        return CharSet(CharSet(_merged((~self)._listed() + other._listed()), negated=True)._listed())

    def _listed(self) -> Ranges:
        if not self.negated:
            return self.ranges
        if self.properties:
            raise PatternError(
                "a Unicode property cannot be negated or intersected inside a larger class; "
                "negate the whole class, or write alternatives with |"
            )
        starts = [0, *(high + 1 for _, high in self.ranges)]
        ends = [*(low - 1 for low, _ in self.ranges), LAST_CODE_POINT]
        return tuple((low, high) for low, high in zip(starts, ends, strict=True) if low <= high)

    @property
    def only(self) -> str | None:
        """The single character of this set, if it has exactly one."""
        if self.negated or self.properties or len(self.ranges) != 1:
            return None
        low, high = self.ranges[0]
        return chr(low) if low == high else None

    def lists(self, character: str) -> bool:
        """Whether the ranges hold the character, leaving properties and negation aside."""
        return any(low <= ord(character) <= high for low, high in self.ranges)

    def ignoring_case(self, *, unicode: bool) -> CharSet:
        """Add every letter that differs from a listed one by case alone."""
        found = (group for group in _case_groups(unicode) if any(map(self.lists, group)))
        return self | characters("".join(found))


def _merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def characters(listed: str) -> CharSet:
    return CharSet(_merged((ord(each), ord(each)) for each in listed))


def between(*pairs: str) -> CharSet:
    """The ranges given as two-character strings: `between("az", "09")`."""
    return CharSet(_merged((ord(pair[0]), ord(pair[1])) for pair in pairs))


def having(*properties: str) -> CharSet:
    return CharSet(properties=frozenset(properties))


@cache
def _case_groups(unicode: bool) -> tuple[str, ...]:
    def simple(letter: str, *conversions: Callable[[str], str]) -> str:
        return next((to(letter) for to in conversions if len(to(letter)) == 1), letter)

    groups: dict[str, str] = {}
    for letter in map(chr, range(_LAST_CASED + 1 if unicode else 128)):
        key = simple(letter, str.upper, str.title).lower()[0]
        groups[key] = groups.get(key, "") + letter
    return tuple(group for group in groups.values() if len(group) > 1)


NOTHING = CharSet()
ANYTHING = ~NOTHING
ASCII = between("\x00\x7f")
LINE_BREAKS = characters("\n\r\x85\u2028\u2029")
_DIGITS = between("09")
_LETTERS = between("az", "AZ")
_SPACES = characters(" \t\n\x0b\f\r")

ESCAPED_CLASSES = {
    "d": _DIGITS,
    "w": _LETTERS | _DIGITS | characters("_"),
    "s": _SPACES,
    "h": characters(" \t\xa0\u1680\u180e\u202f\u205f\u3000") | between("\u2000\u200a"),
    "v": LINE_BREAKS | characters("\x0b\f"),
}

_ASCII_CLASSES = {
    "ASCII": ASCII,
    "Alnum": _LETTERS | _DIGITS,
    "Alpha": _LETTERS,
    "Blank": characters(" \t"),
    "Cntrl": between("\x00\x1f", "\x7f\x7f"),
    "Digit": _DIGITS,
    "Graph": between("!~"),
    "Lower": between("az"),
    "Print": between(" ~"),
    "Punct": between("!/", ":@", "[`", "{~"),
    "Space": _SPACES,
    "Upper": between("AZ"),
    "XDigit": between("09", "af", "AF"),
}
_BLOCKS = {
    "InBasicLatin": ASCII,
    "InCombiningDiacriticalMarks": between("\u0300\u036f"),
}
_CATEGORIES = frozenset(
    "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So "  # noqa: SIM905
    "Z Zs Zl Zp Cc Cf Co".split()
)
SCRIPTS = frozenset(
    "Arabic Armenian Bengali Cyrillic Devanagari Georgian Greek Han Hangul Hebrew "  # noqa: SIM905
    "Hiragana Katakana Latin Tamil Thai".split()
)
_CASED_LETTERS = ("Lu", "Ll", "Lt")


def named_class(name: str, *, ignore_case: bool) -> CharSet:
    r"""The set that `\p{name}` stands for."""
    if name in _ASCII_CLASSES:
        listed = _ASCII_CLASSES[name]
        return listed.ignoring_case(unicode=False) if ignore_case else listed
    if name in _BLOCKS:
        return _BLOCKS[name]
    category = name.removeprefix("Is").removeprefix("gc=")
    if category == "C":  # engines disagree on whether it holds the unassigned code points
        return ~having(*"LMNPSZ")
    if ignore_case and category in _CASED_LETTERS:
        return having(*_CASED_LETTERS)
    if category in _CATEGORIES:
        return having(category)
    script = name.removeprefix("Is").removeprefix("script=").removeprefix("sc=")
    if script != name and script.title() in SCRIPTS:
        return having(script.title())
    raise PatternError(
        rf"\p{{{name}}} is not a class that every engine knows; use a general category such as "
        r"\p{L}, a script such as \p{IsLatin}, an ASCII class such as \p{Alpha}, or a range"
    )
