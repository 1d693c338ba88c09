"""The cells of CSV and JSON files, from text to the types that Spark's readers give them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from etlantic import functions as F
from etlantic.errors import Code, EtlanticError
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.io.files.reading.spark_csv_types import DOUBLE, PlainMoments, column_types
from etlantic.types import model as t

Settings = Mapping[str, Any]
_FLOAT_WORDS = {"nanValue": "NaN", "positiveInf": "Infinity", "negativeInf": "-Infinity"}
# Text that is no date takes a parser's slowest way. In a long file, the first rows nearly always rule it out.
_FIRST_ROWS, _MANY_ROWS = 200, 10_000
# How every date or timestamp starts that Spark reads without a format.
_LIKE_A_MOMENT = r"\A[\x00-\x20]*(?:[-+]?[0-9]{4,7}(?:-[0-9]|[\x00-\x20]*\z)|T[0-9]|[0-9][0-9]?:[0-9])"


def _format_of(kind: t.DataType, settings: Settings) -> str | None:
    name = "dateFormat" if kind is t.Date else "timestampNTZFormat" if kind == t.Naive else "timestampFormat"
    return settings[name] if kind.kind in ("date", "datetime") else None


def parsed(text: Column, kind: t.DataType, settings: Settings, *, is_known_to_fit: bool = False) -> Column:
    """Spark's readers are stricter than its casts about spaces and booleans, and drop the commas in a decimal."""
    if kind.is_nested and any(_format_of(part, settings) for part in kind.parts()):
        return _parsed_inside(text, kind, settings)
    if pattern := _format_of(kind, settings):
        if kind == t.Naive:
            message = "The option 'timestampNTZFormat' is not supported. Read text, and use F.to_timestamp_ntz."
            raise EtlanticError(Code.UNSUPPORTED_NAME, message)
        return F.try_to_date(text, pattern) if kind is t.Date else F.try_to_timestamp(text, F.lit(pattern))
    if isinstance(kind, t.Float):
        value = text.try_cast(kind) if is_known_to_fit else F.when(text.rlike(rf"\A{DOUBLE}\z"), text.try_cast(kind))
        for option, spelling in _FLOAT_WORDS.items():
            value = F.when(text == settings[option], F.lit(float(spelling)).cast(kind)).otherwise(value)
        return value
    if is_known_to_fit:
        return text.try_cast(kind)
    if isinstance(kind, t.Integer):
        return F.when(text.rlike(r"\A[-+]?[0-9]+\z"), text.try_cast(kind))
    if isinstance(kind, t.Decimal):
        return F.when(~text.contains(" "), F.replace(text, F.lit(","), F.lit("")).try_cast(kind))
    if kind is t.Boolean:
        return F.when(F.lower(text).isin("true", "false"), F.lower(text) == "true")
    return text.try_cast(kind)


def _parsed_inside(value: Column, kind: t.DataType, settings: Settings) -> Column:
    """In a JSON value, only the dates and timestamps are still text."""

    def inner(part: Column, of: t.DataType) -> Column:
        return parsed(part, of, settings) if any(each.kind in ("date", "datetime") for each in of.parts()) else part

    if isinstance(kind, t.Struct):
        members = (inner(value.getField(name), child).alias(name) for name, child in kind.fields)
        return F.when(value.isNotNull(), F.struct(*members))
    if isinstance(kind, t.Map):
        return F.transform_values(value, lambda _, item: inner(item, kind.children[1]))
    return F.transform(value, lambda item: inner(item, kind.children[0]))


def inferred(frame: Frame, width: int, header: Sequence[str | None] | None, settings: Settings) -> list[t.DataType]:
    """The types of the first `width` columns of `frame`, which are text."""
    plain = PlainMoments(width)
    kinds = column_types(
        plain.watching(frame._dataset().pieces()), width, header, [settings[name] for name in _FLOAT_WORDS]
    )
    doubtful = {at: frame[at] for at, kind in enumerate(kinds) if kind == t.Zoned}
    if not (settings["dateFormat"] or settings["timestampFormat"]):
        for at in doubtful.keys() & set().union(*plain.columns.values()):
            kinds[at] = t.Date if at in plain.columns[t.Date] and settings["preferDate"] else t.Zoned
            del doubtful[at]
    if header:
        doubtful = {at: F.when(~text.eqNullSafe(header[at]), text) for at, text in doubtful.items()}
    settle = partial(_settle, [frame.limit(_FIRST_ROWS), frame] if plain.rows > _MANY_ROWS else [frame], kinds)
    if doubtful and not (settings["dateFormat"] or settings["timestampFormat"]):
        # Most are codes and addresses, and this is far quicker to plan than a parser of timestamps.
        doubtful = settle(doubtful, lambda text: text.rlike(_LIKE_A_MOMENT), t.String, if_all=False)
    if doubtful and settings["preferDate"]:
        doubtful = settle(doubtful, lambda text: _is_date(text, settings), t.Date, if_all=True)
    if doubtful:
        is_moment = lambda text: parsed(text, t.Zoned, settings).isNotNull()  # noqa: E731
        settle(doubtful, is_moment, t.String, if_all=False)
    return kinds


def _is_date(text: Column, settings: Settings) -> Column:
    is_date = parsed(text, t.Date, settings).isNotNull()
    return is_date if settings["dateFormat"] else is_date & text.rlike(r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}\z")


def _settle(
    frames: Sequence[Frame],
    kinds: list[t.DataType],
    texts: Mapping[int, Column],
    test: Callable[[Column], Column],
    kind: t.DataType,
    *,
    if_all: bool,
) -> dict[int, Column]:
    """Gives `kind` to the columns whose cells all pass `test`, or without `if_all` to the others. Returns the rest.

    The last of `frames` has all the rows. A column that fails in an earlier one is not read further.
    """
    passed: dict[int, bool | None] = dict.fromkeys(texts)
    for frame in frames:
        if undecided := [at for at in texts if passed[at] is not False]:
            (found,) = frame.agg(*(F.min(F.when(texts[at].isNotNull(), test(texts[at]))) for at in undecided)).collect()
            passed.update(zip(undecided, found, strict=True))
    for at in texts:
        if bool(passed[at]) == if_all:
            kinds[at] = kind
    return {at: text for at, text in texts.items() if bool(passed[at]) != if_all}
