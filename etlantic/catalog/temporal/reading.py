"""Text as dates and times. Each function gives null for text that it cannot read.

An engine's own parser is fast but has its own idea of what to accept. It gets only the usual spellings, picked out by a
regular expression; the remaining rows are taken apart field by field.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import lru_cache

from etlantic.catalog.families._searching import substituted
from etlantic.catalog.registry import Nulls, Signature, call, define, type_literal
from etlantic.catalog.temporal.calendar import date_field, make_days
from etlantic.catalog.temporal.offsets import instant_of
from etlantic.catalog.temporal.text import (
    capture,
    fraction_micros,
    joined,
    matches,
    number,
    offset_micros,
    position,
    unless_read,
)
from etlantic.catalog.temporal.ticks import DAY, HOUR, MINUTE, SECOND, Ticks, choose, named_type
from etlantic.catalog.temporal.writing import ISO_DATE
from etlantic.catalog.terms import all_of, any_of, case, is_null, is_present, null, stop_if
from etlantic.errors import Code
from etlantic.ir.expressions import Call, Expr, Lambda, Literal, ParamRef, Variable, substitute
from etlantic.patterns import datetime_formats as f
from etlantic.patterns.datetime_spellings import Spelling, usual_spellings
from etlantic.patterns.datetime_syntax import Syntax, syntax_of
from etlantic.patterns.pieces import whole
from etlantic.types import model as t
from etlantic.types.zones import OFFSET_SYNTAX, zone_names

NOW = ParamRef("$now", t.Zoned, False)
TODAY = ParamRef("$today", t.Date, False)
# What the slow way gives for a time in a named zone. It lies beyond the supported years.
_IN_A_NAMED_ZONE = 2**63 - 1

# What Spark's casts accept.
BLANKS = r"[\x00-\x20\x7f]*"
_DATE = whole(rf"{BLANKS}([+-]?[0-9]{{4,7}})(?:-([0-9]{{1,2}})(?:-([0-9]{{1,2}})(?:[ T](?s:.*))?)?)?{BLANKS}")
_SECONDS = r":([0-9]{1,2})(?:\.([0-9]+)?)?"
_ZONE = f"(?:{OFFSET_SYNTAX}|[A-Z][A-Za-z0-9/_+-]+)"
_CLOCK = rf"([0-9]{{1,2}})(?::([0-9]{{1,2}})(?:{_SECONDS}(?:[\x00-\x20]*{_ZONE})?)?)?"
_DATETIME = rf"([+-]?[0-9]{{4,6}})(?:-([0-9]{{1,2}})(?:-([0-9]{{1,2}})(?:[ T]{_CLOCK})?)?)?"
_CLOCK_ALONE = rf"\A(?:T|{BLANKS}[0-9]{{1,2}}:)"
_TRAILING_ZONE = rf":[0-9]+:[0-9]+(?:\.[0-9]*)?[\x00-\x20]*({_ZONE}){BLANKS}\z"

# What every engine's parser reads alike.
_USUAL_DATE = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_USUAL_MINUTE = "[ T](?:[01][0-9]|2[0-3]):[0-5][0-9]"
_USUAL_CLOCK = rf"{_USUAL_MINUTE}:[0-5][0-9](?:\.[0-9]{{1,6}})?"
_USUAL_OFFSET = "(?:Z|[+-](?:0[0-9]|1[0-7]):[0-5][0-9])?"


def read_date(text: Expr) -> Expr:
    """As a cast reads it."""
    return _known(text, _USUAL_DATE, dt.date.fromisoformat, t.Date) or call("internal:read_date", text)


def _read_date(node: Call) -> Expr:
    (text,) = node.args
    usual = call("internal:read_iso", text, whole(_USUAL_DATE), type_literal(t.Date))
    return _or_rarely(usual, text, _slow_way(_read_any_date)).to(t.Date)


def _read_any_date(text: Expr) -> Ticks:
    year, month, day = (capture(text, _DATE, group) for group in (1, 2, 3))
    return make_days(number(year), number(month, 1), number(day, 1))


def read_datetime(text: Expr, target: t.Datetime) -> Expr:
    """As a cast reads it. An offset or a zone in the text is ignored for a naive target."""
    if known := _known(text, f"{_USUAL_DATE}(?:{_USUAL_CLOCK}|{_USUAL_MINUTE})?", dt.datetime.fromisoformat, t.Naive):
        return instant_of(Ticks(known)).to(target) if target.zone else known
    if target.zone and (known := _known(text, _USUAL_DATE + _USUAL_CLOCK + _USUAL_OFFSET, _in_utc, target)):
        return known
    syntax = whole(f"{_USUAL_DATE}(?:{_USUAL_CLOCK}{_USUAL_OFFSET})?")
    usual = Ticks(call("internal:read_iso", text, syntax, type_literal(t.Naive)))
    if not target.zone:
        return _or_rarely(usual.expr, text, _slow_way(_read_any_datetime, False)).to(target)
    usual = (usual - _usual_offset(text)).or_else(instant_of(usual))
    instant = _or_rarely(usual.expr, text, _slow_way(_read_any_datetime, True))
    readable = instant.only_if(instant < _IN_A_NAMED_ZONE)
    # The offsets of every zone take seconds to build and a megabyte to bind, which no plain cast should pay for.
    return Ticks(stop_if(instant.equals(_IN_A_NAMED_ZONE), Code.NAMED_ZONE, readable.expr)).to(target)


def _in_utc(text: str) -> dt.datetime:
    """The text ends in an offset."""
    return dt.datetime.fromisoformat(text).astimezone(dt.UTC)


def _usual_offset(text: Expr) -> Ticks:
    """Null if there is none."""
    tail = call("etlantic:right", case(call("dtcs:gt", call("dtcs:length", text), 24), text), 6)
    # Only a sign sorts before the point.
    signed = number(call("dtcs:replace", case(call("dtcs:lt", tail, "."), tail), ":", "")).within(-9999, 9999)
    return choose(call("dtcs:ends_with", text, "Z"), 0, (signed - signed.toward_zero(100) * 40) * MINUTE)


def _read_any_datetime(zoned: bool, text: Expr) -> Ticks:
    zone = capture(text, _TRAILING_ZONE)
    offset = offset_micros(zone)
    is_named = all_of([is_null(offset.expr), is_present(position(zone, zone_names()).expr)])
    syntax = whole(f"{BLANKS}{_DATETIME}{BLANKS}")
    year, month, day = (capture(text, syntax, group) for group in (1, 2, 3))
    days = make_days(number(year), number(month, 1), number(day, 1))
    if not zoned:
        return (days * DAY + _clock(text, syntax, 4)).only_if(
            any_of([is_null(zone), is_present(offset.expr), is_named])
        )
    # Spark takes a time of day alone to be today's.
    syntax = whole(f"(?:{BLANKS}[+-]?[0-9]{{4,6}}-[0-9]+-[0-9]+[ T]|T|{BLANKS}){_CLOCK}{BLANKS}")
    today = ((Ticks(NOW) + offset) // DAY).or_else(Ticks(TODAY))
    days = days.or_else(today.only_if(all_of([matches(text, _CLOCK_ALONE), matches(text, syntax)])))
    wall = days * DAY + _clock(text, syntax, 1)
    instant = choose(is_null(zone), instant_of(wall), wall - offset)
    return choose(all_of([is_named, is_present(wall.expr)]), _IN_A_NAMED_ZONE, instant)


@lru_cache(maxsize=64)
def _slow_way(read: Callable[..., Ticks], *settings: Hashable) -> Lambda:
    """One lambda for all the texts that are read alike, so that it is built once and columns can share it."""
    text = Variable(t.String)
    return Lambda((text,), read(*settings, text).expr)


def _or_rarely(usual: Expr, text: Expr, slow: Lambda) -> Ticks:
    """`usual`, or where that is null, what `slow` makes of the text. A date stays one, which spares two casts."""
    usual = usual if usual.type is t.Date else Ticks(usual).expr
    rare = Ticks(call("internal:rarely", unless_read(text, usual), slow))
    return Ticks(call("dtcs:coalesce", usual, rare.to(usual.type)))


def _inlined(node: Call) -> Expr:
    text, slow = node.args
    assert isinstance(slow, Lambda)
    return substitute(slow.body, {slow.parameters[0]: text})


def read_time(text: Expr) -> Expr:
    """As a cast reads it."""
    syntax = whole(rf"{BLANKS}T?([0-9]{{1,2}}):([0-9]{{1,2}})(?:{_SECONDS})?{BLANKS}")
    return _clock(text, syntax, 1).only_if(matches(text, syntax)).to(t.Time)


def _clock(text: Expr, syntax: str, first_group: int) -> Ticks:
    hour, minute, second, fraction = (capture(text, syntax, first_group + index) for index in range(4))
    return since_midnight(number(hour, 0), number(minute, 0), number(second, 0), fraction_micros(fraction))


def since_midnight(hour: Ticks, minute: Ticks, second: Ticks, micros: Ticks) -> Ticks:
    return hour.within(0, 23) * HOUR + minute.within(0, 59) * MINUTE + second.within(0, 59) * SECOND + micros


def _known(text: Expr, syntax: str, parse: Callable[[str], object], target: t.DataType) -> Literal | None:
    """A literal in the usual spelling, read at once so that a comparison with it can reach a file's statistics."""
    if isinstance(text, Literal) and re.fullmatch(syntax, text.value or ""):
        with suppress(ValueError, OverflowError):
            return Literal(parse(text.value), target)
    return None


def read_formatted(text: Expr, tokens: f.Format, *, needs_wall: bool) -> tuple[Ticks, Ticks | None]:
    """The wall-clock time that `text` gives, and its offset if the format has one. An absent offset is null.

    Unless the caller `needs_wall`, a time with an offset may come as the same instant in UTC, with an offset of zero.
    """
    syntax_of(tokens)
    spellings = [spelling for spelling in usual_spellings(tokens) if not (needs_wall and spelling.has_offset)]
    if not spellings:
        return _read_fields(text, tokens)
    is_iso_date = [spelling.directives.replace("%-", "%") for spelling in spellings] == [ISO_DATE]
    if is_iso_date and (known := _known(text, _USUAL_DATE, dt.datetime.fromisoformat, t.Naive)):
        return Ticks(known), None
    results, unread = [], text
    for spelling in spellings:
        results.append(_read_usual(unread, spelling))
        unread = unless_read(unread, results[-1])
    # A date stays one, unless a rare spelling may have a time of day.
    unit = DAY if f.DATE_FIELDS.issuperset(f.fields_of(tokens)) else 1
    counts = results if unit == DAY else [(Ticks(read) * (DAY if read.type is t.Date else 1)).expr for read in results]
    usual = _first_present(counts)
    wall = _or_rarely(usual, text, _slow_way(_count_fields, tokens, unit)) * unit
    if needs_wall or "offset" not in f.fields_of(tokens):
        return wall, None
    zeros = [Ticks(0).only_if(is_present(read)).expr for read in results if read.type == t.Zoned]
    rare = call("internal:rarely", unless_read(text, usual), _slow_way(_read_offset, tokens))
    return wall, Ticks(_first_present([*zeros, rare]))


def _first_present(values: Sequence[Expr]) -> Expr:
    return call("dtcs:coalesce", *values) if len(values) > 1 else values[0]


def _read_usual(text: Expr, spelling: Spelling) -> Expr:
    text = case(matches(text, spelling.syntax), text)
    if spelling.has_long_fraction:
        text = substituted(text, r"(\.[0-9]{6})[0-9]+", "$1")
    return call("internal:strptime", joined(spelling.prefix, text), spelling.directives, spelling.parsed_syntax)


def _count_fields(tokens: f.Format, unit: int, text: Expr) -> Ticks:
    return _read_fields(text, tokens)[0] // unit


def _read_offset(tokens: f.Format, text: Expr) -> Ticks:
    return offset_micros(call("dtcs:upper", FieldTexts(text, syntax_of(tokens)).texts["offset"]))


def _strptime_rule(signature: Signature) -> t.DataType:
    directives = signature.constant(1, t.String).replace("%-", "%")
    return t.Zoned if "%z" in directives else t.Naive if "%M" in directives else t.Date


class FieldTexts:
    """What a text gives for each field of a format."""

    def __init__(self, text: Expr, syntax: Syntax) -> None:
        self.texts = {field: capture(text, syntax.regex, group) for field, (group, _) in syntax.groups.items()}
        self.tokens = {field: token for field, (_, token) in syntax.groups.items()}

    def value(self, field: str, default: int) -> Ticks:
        if field not in self.texts:
            return Ticks(default)
        if isinstance(token := self.tokens[field], f.Name):
            start = call("dtcs:upper", call("dtcs:substr", self.texts[field], 0, 3))
            return position(start, (word[:3].upper() for word in token.words)).or_else(default)
        return self.digits(field, default)

    def digits(self, field: str, default: int) -> Ticks:
        return number(self.texts[field], default)


def hour_of(fields: FieldTexts) -> Ticks:
    texts, value = fields.texts, fields.value
    half = value("half_day", 0)
    afternoon = choose(half.equals(2), 12, 0)
    hour = value("hour", 0)
    if "hour_1_to_24" in texts:
        hour = value("hour_1_to_24", 24).within(1, 24) % 24
    if whole_day := next((texts[field] for field in ("hour", "hour_1_to_24") if field in texts), None):
        if "half_day" in texts:
            agreeing = hour.only_if(any_of([half.equals(0), half.equals(hour // 12 + 1)]))
            hour = choose(is_null(whole_day), afternoon, agreeing)
    else:
        hour = value("hour_1_to_12", 12).within(1, 12) % 12 + value("hour_0_to_11", 0).within(0, 11) + afternoon
    return hour


def _read_fields(text: Expr, tokens: f.Format) -> tuple[Ticks, Ticks | None]:
    regex, groups = syntax = syntax_of(tokens)
    fields = FieldTexts(text, syntax)
    texts, value = fields.texts, fields.value
    year = value("short_year", -30) + 2000 if "short_year" in groups else value("year", 1970)
    if "era" in groups and (digits := texts.get("year") or texts.get("short_year")):
        # A year of an era counts for nothing without the era.
        in_era = choose(value("era", 2).equals(1), -year + 1, year).only_if(year > 0)
        year = choose(any_of([is_null(texts["era"]), is_null(digits)]), 1970, in_era)
    days = make_days(year, value("month", 1), value("day", 1))
    if "day_of_year" in groups:
        counted = make_days(year, Ticks(1), Ticks(1)) + value("day_of_year", 1).within(1, 366) - 1
        # A month or day that is given too must agree.
        agrees = [
            any_of([is_null(texts[field]), date_field(counted, field).equals(value(field, 1))])
            for field in ("month", "day")
            if field in groups
        ]
        counted = counted.only_if(all_of([date_field(counted, "year").equals(year), *agrees]))
        days = choose(is_null(texts["day_of_year"]), days, counted)

    micros = fraction_micros(texts["fraction"]) if "fraction" in groups else Ticks(0)
    wall = days * DAY + since_midnight(hour_of(fields), value("minute", 0), value("second", 0), micros)
    wall = wall.only_if(matches(text, regex))
    if "offset" not in groups:
        return wall, None
    offset = _read_offset(tokens, text)
    return wall.only_if(any_of([is_null(texts["offset"]), is_present(offset.expr)])), offset


ENTRIES = (
    define("internal:read_date", 1, lambda signature: t.Date, nulls=Nulls.STRICT, decompose=_read_date),
    # An engine without a parser of its own may leave this one to the slower way.
    # (text, directives, syntax): a date, a naive datetime or, with `%z`, an instant. The arguments are a `Spelling`'s.
    define("internal:strptime", 3, _strptime_rule, nulls=Nulls.STRICT, decompose=lambda node: null(node.type)),
    # (text, syntax, type): a date, or a naive datetime without its offset. Null for text of another syntax.
    define("internal:read_iso", 3, named_type, nulls=Nulls.STRICT),
    # (text, lambda): the lambda's result, which is null for null. An engine may skip it for a batch that has no text.
    define("internal:rarely", 2, lambda signature: t.Int64, nulls=Nulls.MAYBE, decompose=_inlined),
)
