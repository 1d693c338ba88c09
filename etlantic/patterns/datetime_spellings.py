"""The usual spellings of a date and time format, which every engine's `strptime` reads as Spark does."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from etlantic.patterns.datetime_formats import (
    MONTHS,
    Format,
    Fraction,
    Name,
    Number,
    Offset,
    Section,
    Text,
    Token,
    fields_of,
)
from etlantic.patterns.pieces import any_case, escape, whole

# Each one is a search of the rows that the earlier ones left, and takes time to plan.
_MOST_SPELLINGS = 4
_MICROSECOND_DIGITS = 6
# For each field: its directive's letter, its usual text in full, and that of one digit.
_NUMBERS = {
    "year": ("Y", "[1-9][0-9]{3}", None),
    # Past 68, engines count from 1900 and Spark from 2000.
    "short_year": ("y", "[0-5][0-9]|6[0-8]", None),
    "month": ("m", "[0-9]{2}", "[0-9]"),
    "day": ("d", "[0-9]{2}", "[0-9]"),
    "hour": ("H", "[01][0-9]|2[0-3]", "[0-9]"),
    "hour_1_to_12": ("I", "0[1-9]|1[0-2]", "[1-9]"),
    "minute": ("M", "[0-5][0-9]", "[0-9]"),
    "second": ("S", "[0-5][0-9]", "[0-9]"),
}
# An engine wants at least a year and a month. With any part of a time, it wants all fields down to the minute.
_MONTH_DEFAULTS = (("Yy", "1970"), ("mbB", "01"))
_TIME_DEFAULTS = (*_MONTH_DEFAULTS, ("d", "01"), ("HI", "00"), ("M", "00"))


class Spelling(NamedTuple):
    # Matches the whole text.
    syntax: str
    # What the engine parses is `prefix`, which gives the fields that the format lacks, and then the text.
    prefix: str
    directives: str
    # Matches what the engine parses, with a group for each directive.
    parsed_syntax: str
    # Whether the fraction of a second may have more than six digits, which must be cut from the text.
    has_long_fraction: bool

    @property
    def has_offset(self) -> bool:
        return "%z" in self.directives


def has_one_width(directives: str) -> bool:
    """Whether each field starts in the same place in every text."""
    return not any(directive in directives for directive in ("%-", "%f", "%B"))


@lru_cache(maxsize=256)
def usual_spellings(tokens: Format) -> tuple[Spelling, ...]:
    """The fullest come first. Text in none of them may still be in the format."""
    if "era" in fields_of(tokens):
        # Even a section that is left out then changes what the year means.
        return ()
    choices = ((flat, is_long) for is_long in (False, True) for flat in islice(_flattened(tokens), 16))
    return tuple(islice(filter(None, (_spelling(*choice) for choice in choices)), _MOST_SPELLINGS))


def _flattened(tokens: Format) -> Iterator[Format]:
    """The format with each optional section either written or left out."""
    at = next((at for at, token in enumerate(tokens) if isinstance(token, Section)), None)
    if at is None:
        yield tokens
        return
    section = tokens[at]
    assert isinstance(section, Section)
    for inside in (section.tokens, ()):
        yield from _flattened((*tokens[:at], *inside, *tokens[at + 1 :]))


def _spelling(tokens: Format, has_long_fraction: bool) -> Spelling | None:
    fields = fields_of(tokens)
    if not fields or ("hour_1_to_12" in fields) != ("half_day" in fields):
        return None
    directives, syntax, is_cut = "", "", False
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        if has_long_fraction and isinstance(token, Fraction):
            # The digits are cut after the first point that has more than six.
            is_cut = token.digits > _MICROSECOND_DIGITS and directives.endswith("%S.") and directives.count(".") == 1
            piece: tuple[str, str] | None = ("%f", f"([0-9]{{6,{token.digits}}})")
        else:
            piece = _piece(token, directives, after)
        if piece is None:
            return None
        directives, syntax = directives + piece[0], syntax + piece[1]
    if has_long_fraction and not is_cut:
        return None
    letters = {part.lstrip("-36")[0] for part in directives.split("%")[1:]}
    defaults = _MONTH_DEFAULTS if letters <= set("YymbBd") else _TIME_DEFAULTS
    absent = {names[0]: text for names, text in defaults if letters.isdisjoint(names)}
    parsed = "".join(f"({text}) " for text in absent.values()) + syntax
    prefix, named = "".join(f"{text} " for text in absent.values()), "".join(f"%{letter} " for letter in absent)
    return Spelling(whole(syntax), prefix, named + directives, whole(parsed), has_long_fraction)


def _piece(token: Token, before: str, after: Token | None) -> tuple[str, str] | None:
    """The token's directive and the syntax of its usual text. `before` has the directives so far."""
    match token:
        case Text(text) if text.isprintable() and not any(char.isdigit() or char == "%" for char in text):
            return text, escape(text)
        case Number(field) if field in _NUMBERS and token.width <= (4 if field == "year" else 2):
            letter, full, one_digit = _NUMBERS[field]
            if one_digit and token.fewest == 1 and not isinstance(after, Number | Fraction):
                return f"%-{letter}", f"({full}|{one_digit})"
            return f"%{letter}", f"({full})"
        case Name("month", words):
            # Some engines take a short name where a full one is asked for.
            return ("%B", f"({'|'.join(map(any_case, words))})") if words == MONTHS else ("%b", "([A-Za-z]{3})")
        case Name("half_day"):
            return "%p", "([AaPp][Mm])"
        case Fraction(digits) if before.endswith(("%S.", "%-S.")):
            return "%f", f"([0-9]{{1,{min(digits, _MICROSECOND_DIGITS)}}})"
        case Fraction(3 | 6 as digits) if "%S" in before:
            return f"%{digits}f", f"([0-9]{{{digits}}})"
        case Offset(zero, separator, least, most, prefix="") if after is None and least <= 2:
            minutes = f"(?:{escape(separator)}[0-5][0-9])"
            if zero != "Z" and least < most:
                # Java stops at '+00', whatever follows.
                return None
            signed = f"[+-](?:0[0-9]|1[0-7]){minutes}{'?' if least == 1 else ''}"
            return "%z", f"(Z|{signed})" if zero == "Z" else f"({signed})"
    return None
