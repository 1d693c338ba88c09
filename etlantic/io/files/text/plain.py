"""The plain spelling of each type, on which Arrow and every engine's native reader agree, as RE2 patterns.

A pattern admits only values of its type (no 30 February, no 128 for a byte), so text that matches cannot fail to parse.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.io.files.text.encoding import as_array
from etlantic.ir.schema import Field
from etlantic.types import model as t

LEAP_YEAR = r"(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)"
_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?"


class Form(NamedTuple):
    """One way to spell the cells of a column. Python's `re` and RE2 both take the pattern."""

    pattern: str
    # Takes cells that match, or are null. It may give null for a cell that it leaves unread.
    read: Callable[[pa.Array], pa.Array]


def _date(year: str) -> str:
    return rf"(?:{year}-{_DAY}|{LEAP_YEAR}-02-29)"


def _up_to(limit: int) -> str:
    """The whole numbers from 0 to `limit`, with no leading zero."""
    digits = str(limit)
    forms = ["0", rf"[1-9]\d{{0,{len(digits) - 2}}}", digits]
    for at, digit in enumerate(map(int, digits)):
        if digit > (least := 0 if at else 1):
            forms.append(rf"{digits[:at]}[{least}-{digit - 1}]\d{{{len(digits) - at - 1}}}")
    return f"(?:{'|'.join(forms)})"


def fixed_point(whole_digits: int, scale: int) -> str:
    whole = rf"(?:0|[1-9]\d{{0,{whole_digits - 1}}})" if whole_digits else "0"
    return rf"-?{whole}(?:\.\d{{1,{scale}}})?" if scale else f"-?{whole}"


def short_digits(target: t.Integer) -> int:
    return min(len(str(target.max)) - 1, 15)


@lru_cache(maxsize=256)
def plain_pattern(target: t.DataType, *, inferred: bool = False, short: bool = False) -> str | None:
    """None for a type that only our own reader parses. An `inferred` float has a short whole part.

    The `short` pattern of a number admits fewer digits and is far smaller. If `inferred`, it has no long fraction.
    """
    match target:
        case t.Integer() if short:
            return fixed_point(short_digits(target), 0)
        case t.Float() if short and inferred:
            return r"(?:0|-?[1-9]\d{0,7}(?:\.\d{1,9})?|-?0\.\d{1,9})"
        case t.Integer():
            return f"-?{_up_to(target.max)}"
        case t.Decimal():
            return fixed_point(target.whole_digits, target.scale)
        case t.Float():
            # The bounds keep it finite. A bare `-0` is an integer to some readers, and so loses its sign.
            exponent = r"[eE](?:-\d{1,3}|\+?\d\d?)" if target.bits == 64 else r"[eE](?:-\d\d?|\+?[01]?\d)"
            whole = rf"[1-9]\d{{0,{14 if inferred else 17}}}"
            return rf"(?:0|-?{whole}(?:{exponent})?|-?(?:0|{whole})\.\d+(?:{exponent})?)"
        case t.Datetime(zone=None):
            return rf"{_date('[1-9][0-9]{3}')}[T ]{_CLOCK}"
        case t.Datetime():
            return rf"{_date('[1-8][0-9]{3}')}[T ]{_CLOCK}(?:Z|[-+](?:0\d|1[0-4]):[0-5]\d)"
    return {"boolean": "(?:true|false|True|False|TRUE|FALSE)", "date": _date("[1-9][0-9]{3}")}.get(target.kind)


def matches_whole(block: bytes, pattern: str) -> bool:
    """Whether `block` is nothing but repeats of `pattern`. RE2 does this in linear time, and without the GIL."""
    try:
        return has_match(block, rf"\A(?:{pattern})*\z")
    except pa.ArrowInvalid:
        # The pattern of a table with thousands of columns is too large to compile.
        return False


def has_match(block: bytes, pattern: str) -> bool:
    return bool(pc.match_substring_regex(as_array(block), pattern)[0].as_py())


def all_match(columns: Sequence[pa.Array], pattern: str) -> bool:
    """Whether every cell that is not null does. One search through them all is twice as quick as one for each."""
    cells = (pa.concat_arrays(columns) if columns[1:] else columns[0]).drop_null().view(pa.binary())
    if not len(cells):
        return True
    # No UTF-8 has this byte.
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(cells)], cells), b"\xff")
    return bool(pc.match_substring_regex(text, rf"\A(?:{pattern})(?:\xff(?:{pattern}))*\z")[0].as_py())


def has_long_fraction(block: bytes) -> bool:
    """Whether a number without an exponent has more than the 17 digits that are ever printed of a double."""
    starts = [r"0\.0*[1-9]\d{16}", *(rf"[1-9]\d{{{whole - 1}}}\.\d{{{17 - whole}}}" for whole in range(1, 16))]
    return has_match(block, rf"(?:^|[^\d.])(?:{'|'.join(starts)})0*[1-9]\d*[^\deE]")


def blank_line(separator: str, quotes_everything: bool) -> str:
    """The pattern of a line of only separators and spaces, up to its line feed."""
    quote = '"' if quotes_everything else ""
    return rf"(?:[ \t\x1a{quote}\x{ord(separator) % 128:02x}]*|```\s*)\r?"


def has_blank_row(block: bytes, separator: str, quotes_everything: bool) -> bool:
    """One inside quotes counts too, which costs only speed."""
    return any(has_match(block, rf"{start}{blank_line(separator, quotes_everything)}\n") for start in (r"\A", r"\n"))


def row_pattern(
    separator: str,
    fields: Sequence[Field | None],
    ending: str,
    *,
    quoted_newlines: bool = False,
    quoted_nulls: bool = False,
    inferred: bool = False,
    short: bool = False,
) -> str:
    """The pattern of a row whose cells fit `fields`. Spark changes a carriage return inside quotes, so none may be."""
    gap = f"\\x{{{ord(separator):x}}}"
    bare, inside = rf'[^"\r\n{gap}]', r'(?:[^"\r]|"")' if quoted_newlines else r'(?:[^"\r\n]|"")'
    cells = []
    for field in fields:
        if field is None or field.type is t.String:
            repeat = "*" if field is None or field.nullable else "+"
            cells.append(f'(?:{bare}{repeat}|"{inside}{repeat if quoted_nulls else "*"}")')
        elif field.type is t.Null:
            cells.append("")
        else:
            plain = plain_pattern(field.type, inferred=inferred, short=short)
            nulls = "" if not field.nullable else '||""' if quoted_nulls else "|"
            cells.append(f'(?:{plain}|"{plain}"{nulls})')
    return gap.join(cells) + ending
