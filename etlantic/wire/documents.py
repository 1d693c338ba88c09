"""JSON in and out, within the limits. Nothing here knows what a plan means."""

from __future__ import annotations

import json
import math
import os
import re
import stat
from collections.abc import Mapping
from typing import Any, NoReturn

from etlantic.errors import Code, EtlanticError
from etlantic.limits import Limits
from etlantic.wire.entries import Json, malformed, quoted

BANNED_KEYS = ("$executable", "__repr__", "pyObject", "sqlText")

_NODE_KINDS = ("semanticAction", "literal", "fieldRef", "unary", "binary", "call", "lambda")
# A node is at most a few objects and arrays. This bounds what parsing allocates before nodes can be counted.
_CONTAINERS_PER_NODE = 5
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def canonical(document: Any) -> str:
    return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def read_document(source: object, limits: Limits) -> Json:
    """A private copy of the document in JSON text, a file or a mapping."""
    if isinstance(source, Mapping):
        check_budgets(dict(source), limits)
        source = canonical(dict(source))
    elif isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        source = _read_file(os.fspath(source), limits)
    elif not isinstance(source, str | bytes | bytearray):
        message = f"`load_plan` takes JSON text, a path or a dict, not a {type(source).__name__}."
        raise EtlanticError(Code.BAD_ARGUMENT, message)
    limits.check("bytes", len(source))
    try:
        data = source.encode() if isinstance(source, str) else source
        limits.check("bytes", len(data))
        document = _parse(data.decode("utf-8-sig"), limits)
    except UnicodeError:
        raise malformed("A plan must be UTF-8 text.") from None
    if not isinstance(document, dict):
        raise malformed("A plan must be a JSON object.")
    check_budgets(document, limits)
    return document


def _is_path(text: str) -> bool:
    start = text[:4096].lstrip("\ufeff \t\r\n")[:1]
    looks_like_json = start in ("{", "[", "") or "\n" in text
    return len(text) < 4096 and (not looks_like_json or text.lower().endswith(".json"))


def _read_file(path: str, limits: Limits) -> bytes:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return file.read(limits.bytes + 1)
            limits.check("bytes", status.st_size)
            return file.read()
    except (OSError, ValueError) as failure:
        reason = getattr(failure, "strerror", None) or "It is not a path"
        raise EtlanticError(Code.BAD_FILE, f"Cannot read the plan {quoted(path)}. {reason}.") from None


def _parse(text: str, limits: Limits) -> Any:
    most = limits.nodes * _CONTAINERS_PER_NODE + 1000
    if text.count("{") + text.count("[") > most:
        bare = _STRING.sub("", text)
        if bare.count("{") + bare.count("[") > most:
            raise limits.exceeded("nodes")
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates, parse_constant=_no_constant)
    except RecursionError:
        problem = limits.exceeded("depth")
    except json.JSONDecodeError as failure:
        problem = malformed(f"The plan is not JSON: {failure.msg}, at line {failure.lineno}, column {failure.colno}.")
    except ValueError:
        problem = malformed("The plan has a number with too many digits.")
    raise problem


def _without_duplicates(pairs: list[tuple[str, Any]]) -> Json:
    entry = dict(pairs)
    if len(entry) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise malformed(f"The key {quoted(key)} appears twice in one object, so readers could disagree.")
            seen.add(key)
    return entry


def _no_constant(name: str) -> NoReturn:
    raise malformed(f"{name} is not JSON. Write such a float as a string.")


def check_budgets(document: Json, limits: Limits) -> None:
    """Holds plain data to the limits, a level at a time. A dict that contains itself runs out of depth."""
    level: list[Any] = [document]
    nodes = size = depth = 0
    while level:
        depth += 1
        limits.check("depth", depth)
        below: list[Any] = []
        for container in level:
            if len(container) > limits.collection_size:
                raise limits.exceeded("collection_size")
            if type(container) is dict:
                nodes += container.get("kind") in _NODE_KINDS
                _check_keys(container)
            for value in (*container, *container.values()) if type(container) is dict else container:
                kind = type(value)
                if kind is str:
                    size += len(value)
                    if len(value) * 4 > limits.literal_bytes or not value.isascii():
                        _check_text(value, limits)
                elif kind is dict or kind is list:
                    below.append(value)
                elif kind is not bool and value is not None:
                    _check_number(value)
            size += len(container)
            if size > limits.bytes:
                raise limits.exceeded("bytes")
            if nodes > limits.nodes or len(below) > limits.nodes * _CONTAINERS_PER_NODE + 1000:
                raise limits.exceeded("nodes")
        level = below


def _check_keys(entry: Json) -> None:
    for key in entry:
        if type(key) is not str:
            raise malformed("Every key of a plan must be a string.")
        if key in BANNED_KEYS:
            raise EtlanticError(Code.BAD_LITERAL, f"The key {key!r} marks code, and a plan holds only data. Remove it.")


def _check_text(text: str, limits: Limits) -> None:
    try:
        limits.check("literal_bytes", len(text.encode()))
    except UnicodeError:
        raise malformed("The plan holds a lone surrogate, which is not Unicode text.") from None


def _check_number(value: object) -> None:
    if type(value) is not int and type(value) is not float:
        raise EtlanticError(Code.BAD_LITERAL, f"A plan holds only JSON data, not a {type(value).__name__}.")
    if not (-(2**64) < value < 2**64 if isinstance(value, int) else math.isfinite(value)):
        raise malformed("The plan has a number that JSON readers cannot hold. Write it as a string.")
