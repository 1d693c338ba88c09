"""The text that a date and time format reads, as a regular expression that every engine understands alike.

Spark reads left to right and never goes back, while a regular expression does. The two agree when the next character
always decides what comes next, so a format for which it does not is refused.
"""

from __future__ import annotations

import string
from functools import lru_cache
from typing import NamedTuple

from etlantic.patterns.datetime_formats import (
    HOUR_FIELDS,
    Format,
    Fraction,
    Name,
    Number,
    Offset,
    Section,
    Text,
    Token,
    bad_format,
    fields_of,
    leaves,
)
from etlantic.patterns.pieces import any_case, escape, letter_cases, whole

_DIGITS = frozenset(string.digits)
_ONLY_WRITTEN = {
    "quarter": "a quarter ('Q')",
    "weekday": "the day of the week ('E')",
    "day_in_7": "'F'",
    "zone": "a zone's name ('VV')",
}
_SAME_INFORMATION = (HOUR_FIELDS, ("year", "short_year"))


class Syntax(NamedTuple):
    """A regular expression for a whole text, and the group and token of each field in it."""

    regex: str
    groups: dict[str, tuple[int, Token]]


@lru_cache(maxsize=256)
def syntax_of(tokens: Format) -> Syntax:
    """How to read text in this format. Refuses a format that cannot be read exactly."""
    fields = fields_of(tokens)
    for field in _ONLY_WRITTEN.keys() & set(fields):
        raise bad_format(f"{_ONLY_WRITTEN[field]} can be written but not read. Cut that part from the text first.")
    check_no_repeats(fields)
    _check_decisive(tokens, frozenset())
    captured = [token for token in leaves(tokens) if not isinstance(token, Text)]
    groups: dict[str, tuple[int, Token]] = {
        field: (group, token) for group, (field, token) in enumerate(zip(fields, captured, strict=True), 1)
    }
    return Syntax(whole("".join(map(_regex, tokens))), groups)


def check_no_repeats(fields: list[str]) -> None:
    for same in (*_SAME_INFORMATION, *((field,) for field in fields)):
        if sum(field in same for field in fields) > 1:
            is_mix_up = same[0] in ("month", "minute")
            advice = "Mind 'MM' and 'mm'." if is_mix_up else "Try one format after another with F.coalesce."
            raise bad_format(f"it gives the {same[0].replace('_', ' ')} twice. {advice}")


def _regex(token: Token) -> str:
    match token:
        case Text():
            return any_case(token.text) if token.any_case else escape(token.text)
        case Section():
            return f"(?:{''.join(map(_regex, token.tokens))})?"
        case Name():
            return f"({'|'.join(map(any_case, token.words))})"
        case Fraction():
            return f"([0-9]{{1,{token.digits}}})"
        case Offset():
            return f"({_offset_regex(token)})"
        case Number("year", width, _, most):
            # Past its width a year of four or more digits needs a plus sign, and there is no year minus zero.
            plain = f"[0-9]{{{width},{most}}}" if width < 4 else rf"[0-9]{{{width}}}|\+[0-9]{{{width + 1},19}}"
            negative = "|".join(f"-0{{{zeros},}}[1-9][0-9]{{{width - zeros - 1},}}" for zeros in range(width))
            return f"({plain}|{negative})"
    assert isinstance(token, Number)
    return f"([0-9]{{{token.fewest},{token.most}}})"


def _offset_regex(token: Offset) -> str:
    if token.prefix:
        raise bad_format("'O', 'OOOO' and 'ZZZZ' can be written but not read. Write \"'GMT'XXX\".")
    part = f"{token.separator}[0-9]{{2}}"
    rest = part * (token.least - 1) + f"(?:{part}){{0,{token.most - token.least}}}"
    if token.zero.startswith("+") and token.least < token.most:
        if token.least > 1:
            raise bad_format("'xxxx' and 'xxxxx' can be written but not read. Write 'XXXX' or 'XXXXX'.")
        # Java stops at '+00', whatever follows.
        return rf"\+00|(?:-[0-9]{{2}}|\+0[1-9]|\+[1-9][0-9]){rest}"
    return f"[+-][0-9]{{2}}{rest}|{any_case(token.zero)}"


def _check_decisive(tokens: Format, after: frozenset[str]) -> None:
    for index, token in enumerate(tokens):
        rest = tokens[index + 1 :]
        if isinstance(token, Section):
            following = _first_characters(rest, after)
            if following & _first_characters(token.tokens, frozenset()):
                raise bad_format(
                    "an optional section starts like what follows it. Nest the sections, as in 'yyyy[-MM[-dd]]', "
                    "or try one format after another with F.coalesce."
                )
            _check_decisive(token.tokens, following)
            continue
        # Digits of a fixed count may follow a number of any length: they are counted from the end.
        while isinstance(token, Number) and rest and isinstance(rest[0], Number) and rest[0].fewest == rest[0].most:
            rest = rest[1:]
        if _continuations(token) & _first_characters(rest, after):
            raise bad_format(
                "it is not clear where one field ends and the next begins. Put a separator between them, or use "
                "F.parse_datetime, whose '%Y%m%d%H%M%S%f' has fixed widths."
            )


def _continuations(token: Token) -> frozenset[str]:
    """The characters that `token` would take for its own if they came right after it."""
    match token:
        case Number() if token.fewest < token.most:
            return _DIGITS
        case Fraction() if token.digits > 1:
            return _DIGITS
        case Offset() if token.least < token.most:
            return _DIGITS | set(token.separator)
    return frozenset()


def _first_characters(tokens: Format, after: frozenset[str]) -> frozenset[str]:
    """What text in this format can start with, given what can come `after` it."""
    if not tokens:
        return after
    match token := tokens[0]:
        case Section():
            return _first_characters(token.tokens, frozenset()) | _first_characters(tokens[1:], after)
        case Text():
            return frozenset(letter_cases(token.text[0]))
        case Name():
            return frozenset("".join(letter_cases(word[0]) for word in token.words))
        case Offset():
            return frozenset(letter_cases(token.zero[0]) + "+-")
        case Number("year"):
            return _DIGITS | set("+-")
    return _DIGITS
