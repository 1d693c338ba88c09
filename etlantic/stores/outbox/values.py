"""From the JSON in an outbox, which is spelled as in our files, back to the very values that the table had."""

from __future__ import annotations

import base64
import datetime as dt
import json
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from struct import pack, unpack
from typing import Any

from etlantic.types import model as t
from etlantic.types.values import EXACT

Reader = Callable[[Any], Any]


@cache
def reader_of(of: t.DataType) -> Reader:
    """It takes what `json.loads` gives when it reads fractions as decimals."""
    read = _present(of)
    return lambda value: None if value is None else read(value)


def _present(of: t.DataType) -> Reader:
    match of:
        case t.Struct():
            members = {name: reader_of(child) for name, child in of.fields}
            return lambda value: {name: read(value[name]) for name, read in members.items()}
        case t.List():
            element = reader_of(of.element)
            return lambda value: list(map(element, value))
        case t.Map():
            key, item = _key_reader(of.key), reader_of(of.value)
            # A list or a struct cannot be the key of a dict.
            whole = list if of.key.is_nested else dict
            return lambda value: whole((key(text), item(each)) for text, each in value.items())
        case t.Float():
            return float if of is t.Float64 else lambda value: unpack("f", pack("f", float(value)))[0]
        case t.Decimal():
            return Decimal
        case t.Datetime():
            return partial(_in_range, dt.datetime.fromisoformat)
    if of.kind == "duration":
        return _duration
    readers: dict[t.DataType, Reader] = {
        t.Binary: base64.b64decode,
        t.Date: partial(_in_range, dt.date.fromisoformat),
        t.Time: dt.time.fromisoformat,
    }
    return readers.get(of, lambda value: value)


def _key_reader(of: t.DataType) -> Reader:
    """A map's keys are text, whatever their type."""
    read = reader_of(of)
    if of.is_nested or of.kind in ("integer", "boolean"):
        return lambda text: read(json.loads(text, parse_float=Decimal))
    return read


def _in_range(read: Reader, text: str) -> Any:
    """A year that Python cannot hold stays text, since failing would stop every later change."""
    try:
        return read(text)
    except ValueError:
        return text


def _duration(text: str) -> dt.timedelta:
    seconds = Decimal(text.replace("PT", "").removesuffix("S"))
    return dt.timedelta(microseconds=int(seconds.scaleb(6, EXACT)))
