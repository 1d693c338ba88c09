"""Turns what a tool gives into JSON's types, without losing a digit."""

from __future__ import annotations

import base64
import dataclasses
import datetime as dt
import enum
import json
import math
import os
import uuid
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from decimal import Decimal
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.playbooks.keychain import hidden

_DEEPEST = 200
# Python prints no longer number.
_MOST_BITS = 14_000


def as_json(value: Any, depth: int = 0) -> Any:
    """Times become ISO text and bytes Base64. A decimal is a number if a float prints it exactly, and else text."""
    if value is None or type(value) is bool or (type(value) is int and value.bit_length() < _MOST_BITS):
        return value
    if depth > _DEEPEST:
        raise EtlanticError(Code.TASK_FAILED, f"The result is nested over {_DEEPEST} deep, or holds itself.")
    if isinstance(value, enum.Enum):
        return as_json(value.value, depth + 1)
    if isinstance(value, str):
        return str(value) if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, Mapping):
        converted = {_key(key): as_json(item, depth + 1) for key, item in value.items()}
        if len(converted) < len(value):
            raise EtlanticError(Code.TASK_FAILED, "The result has two keys that are the same as text.")
        return converted
    if isinstance(value, bytes | bytearray | memoryview):
        # In Base64, a credential would no longer be recognised.
        return base64.b64encode(hidden(bytes(value))).decode()
    if isinstance(value, Sequence | Iterator | MappingView):
        return [as_json(item, depth + 1) for item in value]  # type: ignore[union-attr]
    return as_json(_simpler(value), depth + 1)


def _key(key: Any) -> str:
    return text if isinstance(text := as_json(key), str) else json.dumps(text)


def _simpler(value: Any) -> Any:
    match value:
        case Decimal() if value.is_finite() and value.as_tuple().exponent == 0:
            return int(value)
        case Decimal():
            return float(value) if value.is_finite() and Decimal(repr(float(value))) == value else str(value)
        case dt.date() | dt.time():
            return value.isoformat()
        case dt.timedelta():
            return value.total_seconds()
        case uuid.UUID() | os.PathLike():
            return str(value)
        case Set():
            return sorted(value, key=lambda item: (type(item).__name__, item))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    # Arrow, Polars, NumPy and Pydantic.
    for method in ("to_pylist", "to_dicts", "tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise EtlanticError(Code.TASK_FAILED, f"The result holds a {type(value).__name__}, which JSON cannot. Convert it.")
