"""Splitting delimited text into cells.

The standard `csv` module cannot tell a quoted cell from a bare one and has a process-wide limit on their size.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import attrs

from etlantic.io.files.text import limits

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

UNCLOSED_QUOTE = "a quote opens here and never closes"
STRAY_QUOTE = "text follows a closing quote"


class Record(NamedTuple):
    line: int
    cells: list[str]
    # The positions of the cells that were in quotes.
    quoted: frozenset[int]
    # As it is in the file, with its line end.
    text: str
    # Why the cells cannot be trusted, if they cannot.
    fault: str | None = None


class Lines:
    """Numbered lines with their ends. `more` is given the next line's number when they run out, for further text."""

    def __init__(self, path: str, text: str, number: int = 1, more: Callable[[int], str] = lambda _: "") -> None:
        self.path, self.number, self._more = path, number, more
        self.pending = deque(_LINE.findall(text))

    def again(self) -> Lines:
        """The same lines, for another reader."""
        other = Lines(self.path, "", self.number, self._more)
        other.pending = self.pending.copy()
        return other

    def take(self) -> str:
        if not self.pending:
            self.pending.extend(_LINE.findall(self._more(self.number)))
        self.number += 1
        return self.pending.popleft() if self.pending else ""

    def at_hand(self) -> Iterator[str]:
        """The lines until they first run out."""
        while self.pending:
            yield self.take()

    def __iter__(self) -> Iterator[str]:
        return iter(self.take, "")


class _Patterns(NamedTuple):
    opening: re.Pattern[str]
    inside: re.Pattern[str]
    closing: re.Pattern[str]
    escaped: re.Pattern[str]


_NONE: frozenset[int] = frozenset()


@attrs.frozen
class Splitter:
    separator: str
    escape: str = '"'
    quote: str = '"'
    # Whether a quote that follows spaces opens a quoted cell.
    spaces_before_quote: bool = True
    # Whether a quoted cell may go on in the next line.
    multi_line: bool = True
    # Whether, in a run of quotes that ends a cell, all but the last are text even if they are not escaped.
    lenient: bool = False

    @cached_property
    def _patterns(self) -> _Patterns:
        gap, quote, escape = map(re.escape, (self.separator, self.quote, self.escape))
        spaces = rf"(?:(?!{gap})[ \t])*+"
        run = rf"|{quote}+(?={quote}(?:{gap}|[\r\n]*\Z))" if self.lenient else ""
        return _Patterns(
            re.compile(f"{spaces if self.spaces_before_quote else ''}{quote}"),
            re.compile(rf"(?:[^{quote}{escape}]++|{escape}[{quote}{escape}]|[^{quote}]{run})*+"),
            re.compile(f"{quote}{spaces}"),
            re.compile(rf"{escape}([{quote}{escape}])"),
        )

    def record(self, line: str, lines: Lines) -> Record:
        """The record that starts with `line`, which has just been taken from `lines`."""
        number = lines.number - 1
        if self.quote in line:
            record = self._quoted_record(number, line, lines)
        else:
            record = Record(number, line.rstrip("\r\n").split(self.separator, limits.MAX_COLUMNS), _NONE, line)
        if len(record.cells) > limits.MAX_COLUMNS:
            raise limits.too_many_columns(f"{lines.path}, line {number}")
        return record

    def _quoted_record(self, number: int, line: str, lines: Lines) -> Record:
        opening, inside, closing, escaped = self._patterns
        cells: list[str] = []
        quoted, taken, length = [], [line], len(line)
        at, fault = 0, None
        while True:
            if opened := opening.match(line, at):
                parts, at = [], opened.end()
                while True:
                    body = next(inside.finditer(line, at))
                    parts.append(body[0])
                    if (closed := closing.match(line, body.end())) or not (self.multi_line and (line := lines.take())):
                        break
                    taken.append(line)
                    at, length = 0, length + len(line)
                    if length > limits.MAX_RECORD_BYTES or len(taken) > limits.MAX_RECORD_LINES:
                        raise limits.record_too_long(f"{lines.path}, line {number}")
                cell = "".join(parts)
                cell = escaped.sub(r"\1", cell) if self.escape in cell else cell
                if closed is None:
                    cell, end, fault = cell.rstrip("\r\n"), -1, UNCLOSED_QUOTE
                else:
                    end = line.find(self.separator, closed.end())
                    if (rest := line[closed.start() : end if end >= 0 else None].rstrip("\r\n")) != closed[0]:
                        cell, fault = self.quote + cell + rest, STRAY_QUOTE
                quoted.append(len(cells))
            else:
                end = line.find(self.separator, at)
                cell = line[at:end] if end >= 0 else line[at:].rstrip("\r\n")
            cells.append(cell)
            if end < 0 or len(cells) > limits.MAX_COLUMNS:
                return Record(number, cells, frozenset(quoted), "".join(taken), fault)
            at = end + len(self.separator)
