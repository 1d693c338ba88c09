"""Typed access to a document that nobody has vouched for."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeVar

from etlantic.errors import Code, EtlanticError

Json = dict[str, Any]
T = TypeVar("T")

_REQUIRED: Any = object()
_NOUNS = {str: "a string", int: "an integer", bool: "true or false", list: "an array", dict: "an object"}
# Source positions and notes for people change nothing.
_DISPLAY_KEYS = ("span", "metadata", "description")


def malformed(message: str) -> EtlanticError:
    return EtlanticError(Code.INVALID_PLAN, message)


def quoted(name: object) -> str:
    return repr(name[:100]) if isinstance(name, str) else f"<{type(name).__name__}>"


def typed(value: object, kind: type[T], subject: str) -> T:
    if type(value) is not kind:
        raise malformed(f"{subject} must be {_NOUNS[kind]}.")
    return value


def get(entry: object, key: str, kind: type[T], default: T = _REQUIRED) -> T:
    """The value under `key`. With a `default`, it may be absent or null."""
    if not isinstance(entry, dict):
        raise malformed(f"`{key}` must be inside an object.")
    value = entry.get(key)
    if value is None:
        if default is _REQUIRED:
            raise malformed(f"`{key}` is required.")
        return default
    return value if type(value) is kind else typed(value, kind, f"`{key}`")


def get_each(entry: object, key: str, kind: type[T], default: list[T] = _REQUIRED) -> list[T]:
    return [typed(item, kind, f"Each item of `{key}`") for item in get(entry, key, list, default)]


def choose(entry: object, key: str, *options: str) -> str:
    """One of `options`, by default the first."""
    if (chosen := get(entry, key, str, options[0])) not in options:
        raise malformed(f"`{key}` is one of {', '.join(options)}, not {quoted(chosen)}.")
    return chosen


def only_keys(entry: Json, known: Collection[str]) -> None:
    """A key that we do not know may change the meaning, unless its namespace marks it as someone's extension."""
    for key, value in entry.items():
        if key not in known and key not in _DISPLAY_KEYS and not is_optional_extension(key, value):
            raise EtlanticError(
                Code.UNKNOWN_OPERATION,
                f"The key {quoted(key)} is not understood here, and may change the result. "
                "Remove it, or upgrade ETLantic.",
            )


def is_optional_extension(key: str, value: object) -> bool:
    namespace, colon, _ = key.partition(":")
    return bool(colon) and namespace not in ("dtcs", "etlantic") and not is_mandatory(value)


def is_mandatory(extension: object) -> bool:
    return isinstance(extension, dict) and bool(extension.get("mandatory") or extension.get("required"))
