"""Reading and writing dates and times: in Spark's patterns, in `dtcs-format/1`, and by casts."""

from __future__ import annotations

from etlantic.catalog.conversions import define_conversion
from etlantic.catalog.registry import Rule, Signature, define, gives_null
from etlantic.catalog.temporal import reading
from etlantic.catalog.temporal.offsets import MIDNIGHT, instant_of, is_zoned, local_micros, own_zone, wall_time
from etlantic.catalog.temporal.rules import constant, moment, required_text
from etlantic.catalog.temporal.ticks import DAY, Ticks
from etlantic.catalog.temporal.writing import ISO_CLOCK, ISO_DATE, clock_text, datetime_text, strftime, write
from etlantic.catalog.terms import run_zone
from etlantic.errors import Advice, Code
from etlantic.ir.expressions import Call, Expr
from etlantic.patterns.datetime_formats import (
    DATE_FIELDS,
    Format,
    bad_format,
    dtcs_format,
    fields_of,
    spark_format,
)
from etlantic.patterns.datetime_syntax import syntax_of
from etlantic.types import model as t

_DTCS_DEFAULTS = {t.Date: ISO_DATE, t.Time: ISO_CLOCK, t.Naive: f"{ISO_DATE}T{ISO_CLOCK}"}
_DTCS_NEEDS = {t.Date: "%Y %m %d", t.Time: "%H %M", t.Naive: "%Y %m %d %H %M"}
_ZONE_FIELDS = frozenset(("offset", "zone"))


def _parsed(text: Expr, tokens: Format, target: t.DataType) -> Expr:
    wall, offset = reading.read_formatted(text, tokens, needs_wall=target in (t.Time, t.Naive))
    if target is t.Time:
        return (wall % DAY).to(target)
    if is_zoned(target):
        instant = instant_of(wall)
        return (instant if offset is None else (wall - offset).or_else(instant)).to(target)
    if target is t.Date:
        # Spark takes the date of the instant in the run's zone.
        return ((wall if offset is None else wall_time(wall - offset).or_else(wall)) // DAY).to(target)
    return wall.to(target)


def _spark_parse_rule(signature: Signature) -> t.DataType:
    signature.coerce(0, t.String)
    syntax_of(spark_format(required_text(signature, 1)))
    if (target := signature.type_argument(2)).kind not in ("date", "datetime"):
        raise signature.error(f"cannot give {target}.")
    return target


def _dtcs_parse_rule(target: t.DataType) -> Rule:
    def rule(signature: Signature) -> t.DataType:
        signature.coerce(0, t.String)
        if len(signature.args) == 2:
            tokens = dtcs_format(required_text(signature, 1))
            if not syntax_of(tokens).groups.keys() >= set(fields_of(dtcs_format(_DTCS_NEEDS[target]))):
                raise bad_format(f"to give a {target.kind}, a dtcs-format/1 pattern needs {_DTCS_NEEDS[target]}.")
        return target

    return rule


def _dtcs_parse(node: Call) -> Expr:
    return _parsed(node.args[0], dtcs_format(constant(node.args, 1, _DTCS_DEFAULTS[node.type])), node.type)


def _spark_format_rule(signature: Signature) -> t.DataType:
    fields = fields_of(spark_format(required_text(signature, 1)))
    if moment(signature, 0) == t.Naive and not _ZONE_FIELDS.isdisjoint(fields):
        raise signature.error("cannot write the zone of a naive datetime.", advice=Advice.cast("timestamp"))
    return t.String


def _spark_format(node: Call) -> Expr:
    value, tokens = node.args[0], spark_format(constant(node.args, 1))
    if value.type is t.Date and not DATE_FIELDS.issuperset(fields_of(tokens)):
        value = instant_of(Ticks(value) * DAY, reading=MIDNIGHT).to(t.Zoned)
    wall = local_micros(value)
    return write(wall, tokens, wall - Ticks(value), run_zone())


def _dtcs_format_rule(source: t.DataType) -> Rule:
    def rule(signature: Signature) -> t.DataType:
        signature.require(0, source.kind, otherwise=source)
        if len(signature.args) == 2:
            fields = fields_of(dtcs_format(required_text(signature, 1)))
            if source is t.Date and not DATE_FIELDS.issuperset(fields):
                raise bad_format("a date has only the dtcs-format/1 fields %Y, %m and %d.")
        return t.String

    return rule


def _dtcs_format(node: Call) -> Expr:
    value = node.args[0]
    pattern = constant(node.args, 1, _DTCS_DEFAULTS[t.Date if value.type is t.Date else t.Naive])
    return write(local_micros(value, own_zone(value)), dtcs_format(pattern))


def _to_text(node: Call) -> Expr:
    value = node.args[0]
    if value.type is t.Date:
        return strftime(Ticks(value) * DAY, ISO_DATE)
    if value.type is t.Time:
        return clock_text(Ticks(value))
    return datetime_text(local_micros(value))


def _from_text(node: Call) -> Expr:
    text, target = node.args[0], node.type
    if isinstance(target, t.Datetime):
        return reading.read_datetime(text, target)
    return reading.read_date(text) if target is t.Date else reading.read_time(text)


ENTRIES = (
    define(
        "etlantic:parse_datetime",
        3,
        _spark_parse_rule,
        fails=Code.BAD_CAST,
        decompose=lambda node: _parsed(node.args[0], spark_format(constant(node.args, 1)), node.type),
        without_ansi=gives_null,
        stand_ins={1: "y"},
    ),
    define("etlantic:date_format", 2, _spark_format_rule, decompose=_spark_format, stand_ins={1: "y"}),
    *(
        define(
            f"dtcs:parse_{target.kind}", (1, 2), _dtcs_parse_rule(target), fails=Code.BAD_CAST, decompose=_dtcs_parse
        )
        for target in (t.Date, t.Time, t.Naive)
    ),
    *(
        define(f"dtcs:format_{source.kind}", (1, 2), _dtcs_format_rule(source), decompose=_dtcs_format)
        for source in (t.Date, t.Naive)
    ),
    define_conversion("internal:temporal_to_text", "date time datetime", "string", decompose=_to_text),
    define_conversion(
        "internal:text_to_temporal", "string", "date time datetime", fails=Code.BAD_CAST, decompose=_from_text
    ),
)
