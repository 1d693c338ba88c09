"""JSON as Spark reads it, in regular expressions that RE2 and Rust both take; and Spark's JSON paths."""

from __future__ import annotations

import enum
import re

# A regular expression cannot count, so it spells out each level of nesting.
MAX_DEPTH = 32

WHITESPACE = " \t\r\n"
SPACE = r"[ \t\r\n]*"
STRING = r"""(?:"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\(?s:.))*')"""
_BARE = r"""[^\[\]{}"',: \t\r\n]+"""
INTEGER = r"-?(?:0|[1-9][0-9]*)"
NUMBER = rf"{INTEGER}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
NOT_FINITE = r"NaN|[+-]?Infinity|[+-]INF"


def brackets(depth: int) -> str:
    inner = f"|{brackets(depth - 1)}" if depth > 1 else ""
    return rf"""[\[{{](?:[^\[\]{{}}"']|{STRING}{inner})*[\]}}]"""


# These find where a value ends, and leave it to a parser to say whether it is well formed.
VALUE = f"(?:{STRING}|{brackets(MAX_DEPTH)}|{_BARE})"
NO_ARRAY = rf"""{STRING}|\{{(?:[^\[\]{{}}"']|{STRING}|{brackets(MAX_DEPTH)})*\}}|{_BARE}"""
KEY = f"{STRING}{SPACE}:{SPACE}"
MEMBER = KEY + VALUE
TOKEN = rf"{STRING}|[\[\]{{}},:]+|{_BARE}"
SURROGATE_PAIR = r"\\u[dD][89abAB]..\\u[dD][c-fC-F].."


def well_quoted(control_characters: bool) -> str:
    """Matches a text in which every string has only legal escapes."""
    escape = r"""\\["'\\/bfnrt]|\\u[0-9a-fA-F]{4}"""
    banned = "" if control_characters else r"\x00-\x1f"
    strings = (rf"{quote}(?:[^{quote}\\{banned}]|{escape})*{quote}" for quote in "\"'")
    return rf"""\A(?:[^"']|{"|".join(strings)})*\z"""


class Wildcard(enum.Enum):
    EVERY = "[*]"


Step = str | int | Wildcard
_STEP = re.compile(r"\s*(?:\[\s*(?P<index>[0-9]+|\*)\s*\]|\.\s*+(?P<name>[^.\[]+)|\['\s*+(?P<quoted>[^'?]+)'\])", re.A)


def parse_path(path: str) -> list[Step] | None:
    """The steps of a path such as `$.a[0]['b c'][*]`. None if Spark would find nothing with it in any document."""
    path = path.lstrip()
    if not path.startswith("$"):
        return None
    steps: list[Step] = []
    position = 1
    while path[position:].strip():
        if not (found := _STEP.match(path, position)):
            return None
        position, index, name = found.end(), found["index"], found["name"] or found["quoted"]
        if name == "*" or found[0].strip().startswith(".*") or (index and len(index) > 18):
            return None
        steps.append(name or (Wildcard.EVERY if index == "*" else int(index)))
    return steps
