"""What a fetch returns, checked, and its rows as the bytes that are kept: JSON Lines, or an Arrow stream."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

import msgspec
import pyarrow as pa

from etlantic.blueprints.failures import bad_page
from etlantic.blueprints.hiding import holds_credential
from etlantic.blueprints.json_values import ENCODER
from etlantic.blueprints.quick_columns import early_typed
from etlantic.blueprints.urls import without_key
from etlantic.errors import may_be_data
from etlantic.io.columns import ColumnRules
from etlantic.io.names import fold
from etlantic.ir.schema import Schema

Rows: TypeAlias = list[dict[str, Any]] | pa.Table
_MEMBERS = ("rows", "next", "empty_result")
_PACKER = msgspec.msgpack.Encoder()
# How MessagePack begins a float that is infinite or NaN.
_NOT_FINITE = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")


class Result(NamedTuple):
    rows: Rows
    # None on the last page.
    next: Any
    deletes_missing: bool


def checked_result(given: object) -> Result:
    if not isinstance(given, Mapping) or "rows" not in given:
        found = "a dict without 'rows'" if isinstance(given, Mapping) else _called(given)
        raise bad_page(f"A fetch returns {{'rows': ..., 'next': ...}}, and this is {found}")
    if "next" not in given and (others := [key for key in given if key not in _MEMBERS]):
        # A misspelled `next` would end the fetch at its first page.
        names = [key for key in others if isinstance(key, str) and key.isidentifier() and not may_be_data(key)]
        called = f"the key {names[0]!r}, which" if names else "a key that"
        raise bad_page(f"The result has no 'next', and {called} is none of {', '.join(map(repr, _MEMBERS))}")
    following = given.get("next")
    is_last = following is False or (isinstance(following, str) and not following)
    return Result(
        checked_rows(given["rows"]), None if is_last else following, given.get("empty_result") == "delete_missing"
    )


def checked_rows(rows: object) -> Rows:
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return pa.table(rows)
    if not isinstance(rows, list | tuple | Iterator):
        raise bad_page(f"The rows are a list of dicts or an Arrow table, and this is {_called(rows)}")
    listed = list(rows)
    if {*map(type, listed)} <= {dict}:
        return listed
    for number, row in enumerate(listed, 1):
        if not isinstance(row, Mapping):
            raise bad_page(f"A row is a JSON object or a dict, and row {number} is {_called(row)}")
    return list(map(dict, listed))


def body_of(rows: Rows, contract: Schema | None, rules: ColumnRules | None) -> tuple[bytes, bool]:
    """The bytes, and whether they are Arrow. With `rules`, rows that are plainly typed are kept as columns."""
    if not isinstance(rows, list):
        return _stream_of(rows), True
    typed = early_typed(rows, contract.fields, rules) if contract and rules else None
    if typed is not None and not holds_credential(body := _stream_of(typed)):
        return body, True
    if holds_credential(body := lines_of(rows)):
        # The API repeats it. It stays out of links, and out of the members that are not used.
        used = {fold(name) for name in contract.names} if contract else None
        body = lines_of(
            [{k: _keyless(v) if not used or fold(str(k)) in used else None for k, v in r.items()} for r in rows]
        )
    return body, False


def _stream_of(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return bytes(sink.getvalue())


def lines_of(values: list[Any]) -> bytes:
    try:
        with suppress(ValueError, OverflowError):
            body = ENCODER.encode_lines(values)
            # The encoder writes null for a float that is not finite. Packing is the quickest way to look for one.
            if b"null" not in body or not _NOT_FINITE.search(_packed(values)):
                return body
        return "".join(f"{_spelled(value)}\n" for value in values).encode()
    except TypeError as failure:
        problem = f"A row is not plain data ({failure})"
    except (ValueError, RecursionError):
        problem = "A row nests too deeply, or has a number of thousands of digits"
    raise bad_page(problem)


def _packed(values: list[Any]) -> bytes:
    try:
        return _PACKER.encode(values)
    except TypeError:
        return _PACKER.encode(msgspec.to_builtins(values, enc_hook=dict))


def _spelled(value: Any) -> str:
    """Slow, and for what Python's reader of JSON takes beyond the standard."""
    if isinstance(value, Mapping):
        return f"{{{','.join(f'{json.dumps(str(key))}:{_spelled(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, Decimal):
        return str(value) if value.is_finite() else json.dumps(float(value))
    return json.dumps(value) if isinstance(value, str | float) else ENCODER.encode(value).decode()


def _keyless(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _keyless(item) for key, item in value.items()}
    return list(map(_keyless, value)) if isinstance(value, list) else without_key(value)


def _called(value: object) -> str:
    return "None" if value is None else f"of the type {type(value).__name__}"
