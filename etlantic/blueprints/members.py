"""Finds the members of an answer by their paths."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from etlantic.io.names import fold

ABSENT: Any = object()
_DEEPEST = 4


def member(value: Any, path: str, named: Callable[[str, Mapping[str, Any]], str] | None = None) -> Any:
    """`path` is names and list positions with dots between them, as in `meta.next` or `data.-1.id`.

    `named` gives the key to take for a name that an object lacks.
    """
    while path and value is not None:
        if isinstance(value, Mapping) and path in value:
            return value[path]
        step, _, path = path.partition(".")
        if named and isinstance(value, Mapping) and step not in value:
            step = named(step, value)
        if isinstance(value, Mapping) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.removeprefix("-").isdecimal() and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return ABSENT
    return value


def members_in(value: Any, before: str = "", depth: int = 1) -> Iterator[tuple[str, str, Any]]:
    """The path, name and value of each member of an object and of the objects in it. Lists are not entered."""
    for name, inner in value.items() if isinstance(value, dict) and depth <= _DEEPEST else ():
        yield f"{before}{name}", name, inner
        yield from members_in(inner, f"{before}{name}.", depth + 1)


def meant_path(value: Any, path: str) -> str | None:
    """A member with a value that `path` misses by a slip of one letter, or by its depth."""
    steps = path.split(".")

    def nearest(name: str, among: Mapping[str, Any]) -> str:
        steps[steps.index(name)] = found = next((key for key in among if _is_slip(name, key)), name)
        return found

    if (found := member(value, path, nearest)) is not ABSENT and found:
        return ".".join(steps)
    return next((at for at, name, inner in members_in(value) if inner and fold(name) == fold(steps[-1])), None)


def _is_slip(typed: str, key: str) -> bool:
    typed, key = fold(typed), fold(key)
    if typed[:1] != key[:1] or abs(len(typed) - len(key)) > 1:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, typed, key).get_matching_blocks())
    return shared >= max(len(typed), len(key)) - 1
