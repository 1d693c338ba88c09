"""The records of JSON text, one by one or, where they are shaped like those before them, in whole runs."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import EtlanticError
from etlantic.io.files.options import file_error
from etlantic.io.files.reading.json_shapes import SPACE, Shape, read_columns
from etlantic.io.files.text import inference, limits
from etlantic.io.files.text.cells import JSON
from etlantic.io.files.text.encoding import as_array
from etlantic.types import model as t
from etlantic.types.values import Misfit

# What may stand between records: space, commas, comment lines and the fences of a Markdown code block.
_BETWEEN = re.compile(r"(?:[\s,\x1e\ufeff]+|(?://|```)[^\r\n]*)*")
# How many records are parsed before the first run is looked for, and the fewest and most between two tries.
FIRST_RECORDS, FEWEST_RECORDS, _MOST_RECORDS = 200, 4, 1 << 14
# In bytes: a run that is worth its search, the longest, and the longest of an array, as Arrow takes no larger object.
SHORT_RUN, _LONGEST_RUN, _LONGEST_DOCUMENT = 1 << 14, 3 << 20, 990_000


class Record(NamedTuple):
    line: int
    values: dict[str, Any]
    # How many characters it takes up.
    size: int
    fault: str | None = None


class Run(NamedTuple):
    """Whole records of one shape, each with what follows it."""

    line: int
    data: bytes
    shape: Shape
    has_commas: bool

    def columns(self) -> list[pa.Array] | None:
        return read_columns(self.data, self.shape.stored, has_commas=self.has_commas)

    def records(self) -> list[Record]:
        return [each for each in records_in(Window("", [self.data.decode()], self.line)) if isinstance(each, Record)]


class RunFinder:
    """Learns from the records that are parsed one by one, and looks for runs less often the less that pays."""

    def __init__(self, shape_for: Callable[[t.Struct], Shape | None]) -> None:
        self._shape_for = shape_for
        self._seen = t.Struct(())
        self._shape: Shape | None = None
        self._recent: list[dict[str, Any]] = []
        self._wait, self._patience, self._reach = FIRST_RECORDS, FEWEST_RECORDS, SHORT_RUN * 16

    def note(self, record: Record) -> None:
        self._wait -= 1
        if len(self._recent) < FIRST_RECORDS and record.size < SHORT_RUN * 4:
            self._recent.append(record.values)

    def run_at(self, text: Window, in_array: bool) -> Run | None:
        if self._wait > 0:
            return None
        line, data, at_hand = text.line, b"", text.at_hand(self._reach // 4)
        if shape := self._learnt():
            data = text.take_run(f"{shape.pattern}{SPACE}{f',{SPACE}' * in_array}", self._reach)
        has_met_oddity = len(data) < min(self._reach, at_hand) * 0.9
        self._reach = min(max(len(data) * 16, SHORT_RUN * 4), _LONGEST_DOCUMENT if in_array else _LONGEST_RUN)
        self._patience = min(self._patience * 4, _MOST_RECORDS) if len(data) < SHORT_RUN else FEWEST_RECORDS
        self._wait = self._patience if has_met_oddity else 0
        if not data:
            # One odd record may have spoilt the shape.
            self._seen = t.Struct(())
        return Run(line, data, shape, in_array) if shape and data else None

    def _learnt(self) -> Shape | None:
        recent, self._recent = self._recent, []
        try:
            seen = inference.merge_columns([self._seen, inference.type_of_groups([recent], "")])
        except EtlanticError:
            return None
        if seen != self._seen:
            self._seen, self._shape = seen, self._shape_for(seen)
        return self._shape


def records_in(text: Window, finder: RunFinder | None = None) -> Iterator[Record | Run]:
    in_array = False
    while next_char := text.skip_to_value():
        if next_char == ("]" if in_array else "["):
            in_array = not in_array
            text.advance(text.at + 1)
        elif finder and (run := finder.run_at(text, in_array)):
            yield run
        else:
            yield (record := _record(text, in_array))
            if finder:
                finder.note(record)
    if in_array:
        raise file_error(text.path, "its JSON array never closes. The file may be cut short")


def _record(text: Window, in_array: bool) -> Record:
    line = text.line
    try:
        value, size = text.take_value()
    except Misfit as misfit:
        if in_array or not text.skip_line():
            raise file_error(f"{text.path}, line {text.failed_line}", f"{misfit}. Mend or export it again") from None
        return Record(line, {}, 0, str(misfit))
    return Record(line, value, size) if isinstance(value, dict) else Record(line, {}, 0, "it is not a JSON object")


class Window:
    """A window on the file that moves forward, and grows to hold one value."""

    def __init__(self, path: str, blocks: Iterable[str], line: int = 1) -> None:
        self.path, self._blocks = path, filter(None, blocks)
        self._text = ""
        self.at, self.line, self.failed_line = 0, line, line

    def _grow(self) -> bool:
        held = len(self._text) - self.at
        if held > limits.MAX_RECORD_BYTES:
            raise limits.record_too_long(f"{self.path}, line {self.line}")
        # Doubling keeps the work of parsing a long value again and again in proportion to it.
        more = "".join(islice(self._blocks, 1 + (min(held, limits.MAX_RECORD_BYTES - held) >> 22)))
        self._text, self.at = self._text[self.at :] + more, 0
        return bool(more)

    def advance(self, to: int) -> None:
        self.line += self._text.count("\n", self.at, to)
        self.at = to

    def skip_to_value(self) -> str:
        """Moves to the next character that matters and returns it; the end of the file gives ''."""
        while (end := next(_BETWEEN.finditer(self._text, self.at)).end()) > len(self._text) - 3 and self._grow():
            pass
        if end > len(self._text) - 3:
            end = next(_BETWEEN.finditer(self._text, self.at)).end()
        self.advance(end)
        return self._text[end : end + 1]

    def take_value(self) -> tuple[Any, int]:
        """The next value, and its length."""
        while True:
            try:
                value, end = JSON.raw_decode(self._text, self.at)
            except json.JSONDecodeError as error:
                self.failed_line = self.line + self._text.count("\n", self.at, error.pos)
                cut_short = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if not (cut_short and self._grow()):
                    raise Misfit(f"it is not valid JSON ({error.msg.removesuffix(' at').lower()})") from None
            except (ValueError, RecursionError):
                self.failed_line = self.line
                raise Misfit("its JSON nests too deeply, or has a number with too many digits") from None
            else:
                size = end - self.at
                self.advance(end)
                return value, size

    def at_hand(self, wanted: int) -> int:
        """How many characters lie ahead, after reading on if they are fewer than `wanted`."""
        if len(self._text) - self.at < min(wanted, limits.MAX_RECORD_BYTES):
            self._grow()
        return len(self._text) - self.at

    def take_run(self, pattern: str, most: int) -> bytes:
        """As many repeats of `pattern` as lie ahead, within `most` bytes."""
        ahead = self._text[self.at : self.at + int(most * 0.97)]
        while len(data := ahead.encode()) > most:
            ahead = ahead[: int(len(ahead) * most / len(data) * 0.99)]
        try:
            rest = pc.replace_substring_regex(as_array(data), rf"\A(?:{pattern})*", "")[0].as_py()
        except pa.ArrowInvalid:
            # The pattern is too large to compile.
            return b""
        self.advance(self.at + len(ahead) - len(rest.decode()))
        return data[: len(data) - len(rest)]

    def skip_line(self) -> bool:
        """Moves past a broken line of JSON Lines. Says no if the next line does not start a record."""
        while (end := self._text.find("\n", self.at)) in (-1, len(self._text) - 1) and self._grow():
            pass
        end = self._text.find("\n", self.at) + 1 or len(self._text)
        self.advance(end)
        return self._text[end : end + 1] in "{\r\n"
