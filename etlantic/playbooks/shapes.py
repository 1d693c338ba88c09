"""The part of JSON Schema that describes the grammar and the tools' options, and how a value departs from it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from etlantic.errors import suggest

Shape = Mapping[str, Any]
Path = tuple[str | int, ...]

ANY: Shape = {}
TEXT: Shape = {"type": "string"}
FLAG: Shape = {"type": "boolean"}
COUNT: Shape = {"type": "integer", "minimum": 1}
MAPPING: Shape = {"type": "object"}
TEXTS: Shape = {"type": ["string", "array"], "items": TEXT}
DURATION: Shape = {"type": ["number", "string"], "format": "duration"}

TRUE_WORDS, FALSE_WORDS = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
TEXT_AS_CONDITION = (
    "Text such as no, false, off or 0 is not a condition. Make the value true or false, without quotes, or write "
    "`VALUE | bool` to read the text as one, or `VALUE != ''` to ask whether there is any text."
)

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a mapping"),
    "null": ((type(None),), "null"),
}
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "m": 60, "h": 3600, "d": 86400}
_PATH_PART = re.compile(r"""\.([^.\[\]*]+)|\[(-?\d+)\]|\[['"]([^'"]*)['"]\]""")
_AMOUNT = re.compile(rf"(\d{{1,12}}(?:\.\d+)?) ?({'|'.join(_SECONDS)}|$) ?")


def one_of(*words: str) -> Shape:
    return {"enum": list(words)}


def record(keys: Mapping[str, Shape], *required: str, or_else: tuple[str, ...] = ()) -> Shape:
    """A mapping with these keys and no others. `or_else` names the types of its short forms."""
    shape = {"type": ["object", *or_else], "properties": dict(keys), "additionalProperties": False}
    return {**shape, "required": list(required)} if required else shape


def templated(shape: Shape) -> Shape:
    """The same shape, where a template may stand for the value or for any part of it."""
    return {**shape, "templated": True}


def is_template(value: object) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def has_template(value: object) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return is_template(value) or any(map(has_template, parts))


def keys_of(path: str) -> Path | None:
    """The keys and indexes of a path such as `$.paging.pages[0]`. None if it is no such path."""
    text = path.removeprefix("$")
    text = text if text[:1] in ("", ".", "[") else f".{text}"
    if _PATH_PART.sub("", text):
        return None
    return tuple(int(index) if index else key or quoted for key, index, quoted in _PATH_PART.findall(text))


def seconds(value: object) -> float | None:
    """The length of `90`, `"1.5s"` or `"1h30m"`. None if it is no duration."""
    if isinstance(value, str) and value and not _AMOUNT.sub("", value):
        return sum(float(amount) * _SECONDS[unit or "s"] for amount, unit in _AMOUNT.findall(value))
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e12 and math.isfinite(value):
        return float(value)
    return None


def is_false_text(value: object) -> bool:
    """Whether it says no, although as text that is not empty it would count as true."""
    return isinstance(value, str) and len(value) < 16 and value.strip().lower() in FALSE_WORDS


def described(value: object) -> str:
    """What kind of thing a value is. Messages say this in place of the value, which may be data."""
    if isinstance(value, bool):
        return str(value).lower()
    return next((noun for types, noun in _TYPES.values() if isinstance(value, types)), f"a {type(value).__name__}")


def departures(value: Any, shape: Shape, path: Path, *, templates: bool = False) -> Iterator[tuple[Path, str]]:
    """Each place where `value` does not have the shape, with a sentence. A `$ref` is left to whoever reads it."""
    templates = templates or shape.get("templated", False)
    if templates and is_template(value):
        return
    name = next((f"`{part}`" for part in reversed(path) if isinstance(part, str)), "A playbook")
    subject = f"An item of {name}" if path and isinstance(path[-1], int) else name
    if problem := _own_departure(value, shape):
        yield path, f"{subject} {problem}"
    elif isinstance(value, list) and "items" in shape:
        for index, item in enumerate(value):
            yield from departures(item, shape["items"], (*path, index), templates=templates)
    elif isinstance(value, dict):
        known, others = shape.get("properties", {}), shape.get("additionalProperties", ANY)
        for key in shape.get("required", ()):
            if value.get(key) is None:
                yield path, f"{subject} needs the key `{key}`."
        for key, item in value.items():
            if key not in known and others is False:
                yield (*path, key), f"The key {key!r} is unknown here. {suggest(str(key), known, 'keys')}"
            elif item is not None:
                yield from departures(item, known.get(key, others), (*path, key), templates=templates)


def _own_departure(value: Any, shape: Shape) -> str | None:
    if "enum" in shape and value not in shape["enum"]:
        given = repr(value) if isinstance(value, str) and len(value) < 40 else described(value)
        return f"cannot be {given}. {suggest(str(value), shape['enum'], 'choices')}"
    if shape.get("format") == "duration":
        return "is a number of seconds, or text such as 500ms, 30s, 5m or 1h30m." if seconds(value) is None else None
    names = [shape["type"]] if isinstance(shape.get("type"), str) else shape.get("type", ())
    if names and not any(_is_a(value, name) for name in names):
        hint = " Put it in quotes." if "string" in names and isinstance(value, int | float) else ""
        return f"must be {' or '.join(_TYPES[name][1] for name in names)}, not {described(value)}.{hint}"
    if "minimum" in shape and _is_a(value, "number") and value < shape["minimum"]:
        return f"must be {shape['minimum']} or more."
    return None


def _is_a(value: object, name: str) -> bool:
    return isinstance(value, _TYPES[name][0]) and isinstance(value, bool) == (name == "boolean")
