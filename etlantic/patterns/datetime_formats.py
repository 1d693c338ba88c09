"""Spark's datetime patterns and `dtcs-format/1`, parsed into one list of tokens."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from functools import lru_cache

import attrs

from etlantic.errors import Code, EtlanticError

MAX_FORMAT_LENGTH = 256

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@attrs.frozen
class Text:
    text: str
    any_case: bool = True


@attrs.frozen
class Number:
    """A field written with at least `width` digits, and read from `fewest` to `most` of them."""

    field: str
    width: int
    fewest: int
    most: int


@attrs.frozen
class Name:
    """A field written as a word. The first word stands for 1."""

    field: str
    words: tuple[str, ...]


@attrs.frozen
class Fraction:
    """The first `digits` digits of the fraction of a second. Fewer may be read."""

    digits: int


@attrs.frozen
class Offset:
    """The offset from UTC: `prefix`, a sign, and `least` to `most` of hours, minutes and seconds; or `zero`."""

    zero: str
    separator: str
    least: int
    most: int
    prefix: str = ""
    hour_width: int = 2


@attrs.frozen
class ZoneName:
    pass


@attrs.frozen
class Section:
    """Always written; may be absent from text that is read."""

    tokens: tuple[Token, ...]


Token = Text | Number | Name | Fraction | Offset | ZoneName | Section
Format = tuple[Token, ...]

DATE_FIELDS = frozenset(("era", "year", "short_year", "quarter", "month", "day", "day_of_year", "weekday", "day_in_7"))
HOUR_FIELDS = ("hour", "hour_1_to_24", "hour_1_to_12", "hour_0_to_11")

_ANY_LENGTH = 19
_TWO_DIGIT_LETTERS = {
    **dict(zip("HkhK", HOUR_FIELDS, strict=True)),
    **{"Q": "quarter", "q": "quarter", "M": "month", "L": "month", "d": "day", "m": "minute", "s": "second"},
}
_QUARTERS = ("1st quarter", "2nd quarter", "3rd quarter", "4th quarter")
_OFFSET_SHAPES = (("", 1, 2), ("", 2, 2), (":", 2, 2), ("", 2, 3), (":", 2, 3))
_FULL_GMT = Offset("GMT", ":", 2, 3, prefix="GMT")


def _spark_fields() -> Iterator[tuple[str, Token]]:
    for letter, field in _TWO_DIGIT_LETTERS.items():
        yield letter, Number(field, 1, 1, _ANY_LENGTH)
        yield letter * 2, Number(field, 2, 2, 2)
    for width in (1, 3, 4, 5, 6):
        yield "y" * width, Number("year", width, width, _ANY_LENGTH)
    yield "yy", Number("short_year", 2, 2, 2)
    for width in (1, 2, 3):
        yield "D" * width, Number("day_of_year", width, width, 3 if width > 1 else _ANY_LENGTH)
        yield "E" * width, Name("weekday", tuple(name[:3] for name in WEEKDAYS))
        yield "G" * width, Name("era", ("BC", "AD"))
        yield "Z" * width, Offset("+0000", "", 2, 2)
    for letter in "ML":
        yield letter * 3, Name("month", tuple(name[:3] for name in MONTHS))
        yield letter * 4, Name("month", MONTHS)
    for letter in "Qq":
        yield letter * 3, Name("quarter", ("Q1", "Q2", "Q3", "Q4"))
        yield letter * 4, Name("quarter", _QUARTERS)
    for digits in range(1, 10):
        yield "S" * digits, Fraction(digits)
    for count, (separator, least, most) in enumerate(_OFFSET_SHAPES, 1):
        yield "X" * count, Offset("Z", separator, least, most)
        yield "x" * count, Offset("+" + separator.join(["00"] * least), separator, least, most)
    yield "EEEE", Name("weekday", WEEKDAYS)
    yield "GGGG", Name("era", ("Before Christ", "Anno Domini"))
    yield "F", Number("day_in_7", 1, 1, 1)
    yield "a", Name("half_day", ("AM", "PM"))
    yield "O", Offset("GMT", ":", 1, 3, prefix="GMT", hour_width=1)
    yield "OOOO", _FULL_GMT
    yield "ZZZZ", _FULL_GMT
    yield "ZZZZZ", Offset("Z", ":", 2, 3)
    yield "VV", ZoneName()


_SPARK_FIELDS = dict(_spark_fields())
_SPARK_HINTS = {
    "Y": "Write 'yyyy' for the year.",
    "w": "Use F.weekofyear for the week.",
    "u": "Use F.weekday for the day of the week as a number.",
    "z": "Zone abbreviations differ between Java releases; use 'XXX' for the offset. 'VV' writes the zone's name.",
}
_DTCS_FIELDS = {"m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}


def bad_format(problem: str) -> EtlanticError:
    return EtlanticError(Code.BAD_PATTERN, f"This date and time format cannot be used: {problem}")


@lru_cache(maxsize=256)
def spark_format(pattern: str) -> Format:
    """The tokens of a pattern such as `yyyy-MM-dd'T'HH:mm`."""
    check_length(pattern)
    sections: list[list[Token]] = [[]]
    for piece in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        text = piece[0]
        if piece[1] is not None:
            sections[-1].append(Text(piece[1].replace("''", "'") or "'"))
        elif text in _SPARK_FIELDS:
            sections[-1].append(_SPARK_FIELDS[text])
        elif text[0] in string.ascii_letters:
            hint = _SPARK_HINTS.get(text[0], "Put plain letters in single quotes.")
            hint = "Write 'yyyy-MM-dd', not '%Y-%m-%d'." if "%" in pattern else hint
            raise bad_format(f"{text!r} is not a field. {hint}")
        elif text == "[":
            sections.append([])
        elif text == "]" and len(sections) > 1:
            _close_section(sections)
        elif text in "']{}#":
            raise bad_format(f"{text!r} is unmatched or reserved. Put it in single quotes, and double a quote.")
        else:
            sections[-1].append(Text(text))
    while len(sections) > 1:
        _close_section(sections)
    return tuple(sections[0])


def _close_section(sections: list[list[Token]]) -> None:
    closed = Section(tuple(sections.pop()))
    sections[-1].append(closed)


@lru_cache(maxsize=256)
def dtcs_format(pattern: str) -> Format:
    """The tokens of a `dtcs-format/1` pattern such as `%Y-%m-%d`."""
    check_length(pattern)
    pieces = re.findall(r"%?.", pattern, re.DOTALL)
    tokens: list[Token] = []
    for piece, after in zip(pieces, [*pieces[1:], ""], strict=False):
        # A field with a digit right behind it has to be written in full.
        crowded = re.fullmatch(r"%[^%]|[0-9]", after) is not None
        if piece == "%%" or piece[0] != "%":
            tokens.append(Text(piece[-1], any_case=False))
        elif piece == "%Y":
            tokens.append(Number("year", 4, 4, 4))
        elif piece == "%f":
            tokens.append(Fraction(9))
        elif piece[1:] in _DTCS_FIELDS:
            tokens.append(Number(_DTCS_FIELDS[piece[1]], 2, 2 if crowded else 1, 2))
        else:
            raise bad_format(f"dtcs-format/1 has no {piece!r}. Use %Y, %m, %d, %H, %M, %S, %f and %%.")
    return tuple(tokens)


def check_length(pattern: str) -> None:
    if len(pattern) > MAX_FORMAT_LENGTH or pattern.count("[") > 16:
        raise bad_format(f"it has more than {MAX_FORMAT_LENGTH} characters or 16 sections. Split it.")


def leaves(tokens: Format) -> Iterator[Token]:
    """The tokens in order, with sections opened."""
    for token in tokens:
        if isinstance(token, Section):
            yield from leaves(token.tokens)
        else:
            yield token


def field_of(token: Token) -> str | None:
    match token:
        case Number() | Name():
            return token.field
        case Fraction():
            return "fraction"
        case Offset():
            return "offset"
        case ZoneName():
            return "zone"
    return None


def fields_of(tokens: Format) -> list[str]:
    return [field for token in leaves(tokens) if (field := field_of(token))]
