"""Reads YAML into JSON's types, with the line of each part. It builds no other object, and guesses no type."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any, NamedTuple

from etlantic.errors import Code, EtlanticError, Origin
from etlantic.interface.discovery import missing_engine
from etlantic.playbooks.shapes import Path

try:
    import yaml
except ModuleNotFoundError as missing:
    raise missing_engine("playbooks", missing, "dbos", "jinja2", "PyYAML", kind="package") from None

MOST_BYTES = 2 * 1024 * 1024
MOST_DEPTH = 64
# With each alias counted as a copy.
MOST_VALUES = 200_000
_MOST_CHARACTERS = 8 * MOST_BYTES

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+([eE][-+]?[0-9]{1,3})?")
_TAGS = {"str": str, "int": int, "float": float, "bool": bool, "null": type(None), "map": dict, "seq": list}


class Parsed(NamedTuple):
    value: Any
    # By the pointer of each part, such as `workflow/0/step`.
    lines: dict[str, int]
    # Keys that are repeated.
    problems: list[EtlanticError]


class _Part(NamedTuple):
    value: Any
    line: int


def pointer(path: Path) -> str:
    return "/".join(map(str, path))


def scalar(text: str) -> Any:
    """What a word without quotes stands for. It is a number only if it is plainly written as one, and fits."""
    if text in _WORDS:
        return _WORDS[text]
    if _WHOLE.fullmatch(text):
        return int(text)
    if _FRACTION.fullmatch(text) and Decimal(repr(float(text))) == Decimal(text):
        return float(text)
    return text


def parse(text: str, file: str) -> Parsed:
    reader = _Reader(file)
    try:
        return reader.read(text)
    except yaml.MarkedYAMLError as failure:
        line = failure.problem_mark.line + 1 if failure.problem_mark else 1
        source = "".join(text.split("\n")[line - 1 : line])
        start = f" ({failure.context}, from line {failure.context_mark.line + 1})" if failure.context_mark else ""
        hint = " Indent with spaces, not tabs." if "\t" in source else ""
        hint = hint or " Put a template in quotes." * bool(re.search(r"[:-] +\{[{%]", source))
        raise reader.error(f"This is not YAML: {failure.problem}{start}.{hint}", line) from None
    except yaml.reader.ReaderError as failure:
        line = text.encode()[: failure.position].count(b"\n") + 1
        raise reader.error("This is not YAML: it holds a control character.", line) from None


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._anchors: dict[str, tuple[_Part, int]] = {}
        self._lines: dict[str, int] = {}
        self._problems: list[EtlanticError] = []
        self._values = self._characters = 0

    def error(self, message: str, line: int, code: Code = Code.BAD_PLAYBOOK) -> EtlanticError:
        return EtlanticError(code, message, origin=Origin("", self._file, line))

    def read(self, text: str) -> Parsed:
        self._events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        documents = [self._part(next(self._events), 0) for e in self._events if isinstance(e, yaml.DocumentStartEvent)]
        first, *others = [document for document in documents if document.value is not None] or [_Part(None, 1)]
        if others:
            raise self.error("A second YAML document starts here. Give each playbook its own file.", others[0].line)
        return Parsed(self._expanded(first, ()), self._lines, self._problems)

    def _part(self, event: Any, depth: int) -> _Part:
        line = event.start_mark.line + 1
        before = self._values = self._values + 1
        self._within_limits(line, depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.error(f"The alias *{event.anchor} has no finished anchor before it.", line)
            part, values = self._anchors[event.anchor]
            self._values += values
            self._within_limits(line, depth)
            return part
        value: Any
        tag = event.tag and event.tag.removeprefix("tag:yaml.org,2002:")
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if tag == "str" or (event.style and not tag) else scalar(event.value)
            # The text of a block starts below its mark.
            line += event.style in ("|", ">")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._part(item, depth + 1))
        else:
            value = self._mapping(depth)
        if tag and _TAGS.get(tag) is not type(value):
            raise self.error(f"The tag {tag!r} is not read. A playbook holds only what JSON can.", line)
        if event.anchor:
            self._anchors[event.anchor] = _Part(value, line), self._values - before
        return _Part(value, line)

    def _mapping(self, depth: int) -> dict[str, _Part]:
        own: dict[str, _Part] = {}
        merged: dict[str, _Part] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise self.error("A key must be text. If this is a template, put it in quotes.", line)
            part = self._part(event := next(self._events), depth + 1)
            if key.value == "<<" and not key.style:
                for source in part.value if isinstance(part.value, list) else [part]:
                    if not isinstance(source.value, dict):
                        raise self.error("`<<` merges a mapping, or a list of mappings.", line)
                    merged |= {name: each for name, each in source.value.items() if name not in merged}
            elif key.value in own:
                message = f"The key {key.value!r} is repeated. It is first on line {own[key.value].line}."
                self._problems.append(self.error(message, line))
            else:
                own[key.value] = part if getattr(event, "style", None) in ("|", ">") else _Part(part.value, line)
        return {**merged, **own}

    def _expanded(self, part: _Part, path: Path) -> Any:
        self._lines[place := pointer(path)] = part.line
        self._characters += len(place) + (len(part.value) if isinstance(part.value, str) else 0)
        self._within_limits(part.line, len(path))
        if isinstance(part.value, list):
            return [self._expanded(item, (*path, index)) for index, item in enumerate(part.value)]
        if isinstance(part.value, dict):
            return {key: self._expanded(item, (*path, key)) for key, item in part.value.items()}
        return part.value

    def _within_limits(self, line: int, depth: int) -> None:
        if depth > MOST_DEPTH:
            raise self.error(f"The playbook is nested more than {MOST_DEPTH} deep.", line, Code.LIMIT_EXCEEDED)
        if self._values > MOST_VALUES or self._characters > _MOST_CHARACTERS:
            limit = f"{MOST_VALUES:,} values or {_MOST_CHARACTERS >> 20} MiB"
            message = f"With its aliases written out, the playbook has more than {limit}. Keep data in other files."
            raise self.error(message, line, Code.LIMIT_EXCEEDED)
