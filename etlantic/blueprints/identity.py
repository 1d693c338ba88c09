"""What makes two fetches the same: their code, and the values that they are given."""

from __future__ import annotations

import ast
import datetime as dt
import dis
import hashlib
import inspect
import json
import os
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import partial
from itertools import islice, pairwise
from types import CodeType, FunctionType, NoneType
from typing import Any
from uuid import UUID, uuid4

import attrs

from etlantic.blueprints.failures import is_users

# The values that JSON would not give back as they were, and how each is read from its text.
_READ: dict[type, Callable[[str], Any]] = {
    Decimal: Decimal,
    UUID: UUID,
    dt.date: dt.date.fromisoformat,
    dt.datetime: dt.datetime.fromisoformat,
    dt.time: dt.time.fromisoformat,
}
_CONSTANTS = (str, int, float, bytes, tuple, frozenset, *_READ)
_MOST_PARTS = 20_000
_CHANGING_METHODS = ("append", "add", "extend", "pop")
_BY_NAME = {kind.__name__: read for kind, read in _READ.items()}


def frozen(value: Any, other: Callable[[Any], Any]) -> Any:
    """JSON from which `thawed` makes `value` again. `other` gives what stands for a part that is not plain data."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if kind in _READ:
        return [kind.__name__, str(value)]
    if kind is bytes:
        return ["bytes", value.hex()]
    if kind in (list, tuple, dict):
        return [kind.__name__, [frozen(item, other) for item in (value.items() if kind is dict else value)]]
    return other(value)


def thawed(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    name, content = value
    if isinstance(content, list):
        return {"list": list, "tuple": tuple, "dict": dict}[name](map(thawed, content))
    return bytes.fromhex(content) if name == "bytes" else _BY_NAME[name](content)


def digest(value: Any, other: Callable[[Any], Any] = repr) -> str:
    """Equal in every process for equal plain data. Any other object counts as what `other` gives for it."""

    def described(part: Any) -> Any:
        if isinstance(part, set | frozenset):
            return sorted(digest(item, other) for item in part)
        if isinstance(part, Mapping | list | tuple):
            return frozen(dict(part) if isinstance(part, Mapping) else list(part), described)
        is_data = isinstance(part, str | int | float | Enum | dt.date | dt.timedelta | os.PathLike | range)
        return repr(part) if is_data else other(part)

    return hashlib.sha256(json.dumps(frozen(value, described)).encode()).hexdigest()


def code_digest(functions: list[Callable[..., Any]]) -> str:
    """Covers the user's functions that these call by name, and the constants in capitals that any of them reads.

    Comments, docstrings, decorators and layout do not count.
    """
    return digest([[_text(function), *_assignments(function)] for function in _reached(functions)])


def constants(functions: list[Callable[..., Any]]) -> str:
    """A digest of the text, numbers and dates that the functions read from outside themselves, as they are now."""
    return digest([each for each in _surroundings(functions) if _is_constant(each)], _kind)


def settings(functions: list[Callable[..., Any]]) -> str:
    """A digest of the lists, dicts and objects that they read. Take it before a run can change those.

    Where those are too large to go through, it is like no other.
    """
    outside = (each for each in _surroundings(functions) if not (callable(each) or inspect.ismodule(each)))
    objects = [each for each in outside if not (_is_constant(each) or isinstance(each, bool | NoneType))]
    objects += [each.__self__ for each in functions if inspect.ismethod(each)]
    # Another thread may be changing them, and they may nest without end.
    with suppress(RuntimeError):
        if _is_small(found := [[each, _members(each)] for each in objects]):
            return digest(found, _kind)
    return uuid4().hex


def _is_constant(value: object) -> bool:
    return type(value) in _CONSTANTS and _is_small(value)


def _members(value: Any) -> object:
    if attrs.has(type(value)):
        return [getattr(value, field.name, None) for field in attrs.fields(type(value))]
    return getattr(value, "__dict__", None)


def _is_small(value: object) -> bool:
    waiting, size = [value], 0
    while waiting and size <= _MOST_PARTS:
        part = waiting.pop()
        if isinstance(part, Mapping | list | tuple | set | frozenset):
            size += len(part)
            waiting += islice(part.values() if isinstance(part, Mapping) else part, _MOST_PARTS)
        elif isinstance(part, str | bytes):
            size += len(part) // 64
    return size <= _MOST_PARTS


def _kind(part: object) -> str:
    return type(part).__name__


def _surroundings(functions: list[Callable[..., Any]]) -> Iterator[Any]:
    for given in functions:
        if isinstance(given, partial):
            yield from (*given.args, *given.keywords.values())
    for function in _reached(functions):
        yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        yield from _outside(function).values()


def _reached(functions: list[Callable[..., Any]]) -> list[FunctionType]:
    found: dict[FunctionType, None] = {}
    waiting: list[Any] = list(functions)
    while waiting:
        each = waiting.pop()
        if isinstance(each, partial) or inspect.ismethod(each):
            waiting.append(each.func if isinstance(each, partial) else each.__func__)
        elif isinstance(each, FunctionType) and each not in found:
            if is_users(each.__code__.co_filename) or each in functions:
                found[each] = None
                waiting += _outside(each).values()
            waiting.append(getattr(each, "__wrapped__", None))
    return list(found)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for instruction in dis.get_instructions(code):
        yield from _instructions(instruction.argval) if isinstance(instruction.argval, CodeType) else [instruction]


def _outside(function: FunctionType) -> dict[str, Any]:
    """What it sets itself, such as a counter or a log, is left out."""
    steps = list(_instructions(function.__code__))
    read = (step.argval for step in steps if step.opname == "LOAD_GLOBAL")
    found = {name: function.__globals__[name] for name in read if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            found[name] = cell.cell_contents
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    written |= {str(step.argval) for step, after in pairwise(steps) if _changes(after)}
    return {name: value for name, value in found.items() if name not in written}


def _changes(step: dis.Instruction) -> bool:
    return step.opname in ("LOAD_METHOD", "LOAD_ATTR") and step.argval in _CHANGING_METHODS


def _text(function: FunctionType) -> str:
    """The source if there is one, since bytecode differs between versions of Python."""
    with suppress(OSError, SyntaxError):
        node = ast.parse(textwrap.dedent(inspect.getsource(function.__code__))).body[0]
        if isinstance(node, ast.FunctionDef) and node.name == function.__code__.co_name:
            node.decorator_list, node.body = [], node.body[ast.get_docstring(node) is not None :]
            return ast.unparse(node)
    return digest([(step.opname, step.argval) for step in _instructions(function.__code__)])


def _assignments(function: FunctionType) -> list[str]:
    """The statements that set them, and not their values, which may come from the environment or the clock."""
    if names := {name for name in _outside(function) if name.isupper()}:
        with suppress(OSError, SyntaxError):
            statements = ast.parse("".join(inspect.findsource(function.__code__)[0])).body
            return [
                ast.unparse(each)
                for each in statements
                if isinstance(each, ast.Assign | ast.AnnAssign)
                and ast.unparse(each.targets[0] if isinstance(each, ast.Assign) else each.target) in names
            ]
    return []
