"""CSV split by Spark's rules and options, with nothing guessed. Cells stay text, for the plan to parse."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.errors import EtlanticError
from etlantic.interface.files import Scan
from etlantic.io.columns import ColumnRules
from etlantic.io.files.options import File, file_error
from etlantic.io.files.reading.delimited import DelimitedFile
from etlantic.io.files.reading.reader import Reader
from etlantic.io.files.reading.spark_lines import (
    IS_FROM_STRINGS,
    bare_lines,
    lines_of,
    marks,
    mixed_piece,
    pieces_of,
    split_lines,
)
from etlantic.io.files.text import blocks
from etlantic.io.files.text.encoding import whole_lines
from etlantic.io.files.text.records import Lines, Splitter
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t

# Where lines end otherwise, the usual line ends are text. They are hidden as what no decoded text holds.
_HIDE = str.maketrans("\r\n", "\ud800\ud801")
_SHOW = str.maketrans("\ud800\ud801", "\r\n")
_BLANKS = " \r\n" + "\r\n".translate(_HIDE)
_OPTIONS = (
    *("sep", "quote", "escape", "comment", "encoding", "header", "multiLine", "ignoreLeadingWhiteSpace"),
    *("ignoreTrailingWhiteSpace", "nullValue", "emptyValue", "lineSep", "maxColumns", "maxCharsPerColumn"),
)


@attrs.frozen
class CsvRules:
    separator: str
    quote: str
    escape: str
    comment: str
    encoding: str
    header: bool
    multi_line: bool
    trims_start: bool
    trims_end: bool
    null: str
    empty: str
    line_end: str | None
    max_columns: int
    # Negative for no limit.
    max_length: int
    # Spark does this to lines that come from no file.
    drops_repeated_headers: bool

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> CsvRules:
        values: list[Any] = [*(settings[name] for name in _OPTIONS), IS_FROM_STRINGS in settings]
        return cls(*values)

    def _lines(self, path: str) -> Lines:
        if self.line_end is None:
            return lines_of(path, self.encoding)
        texts = (line.translate(_HIDE) + "\n" for line in bare_lines(path, self.encoding, self.line_end))
        return Lines(path, "", more=lambda _: next(texts, ""))

    def rows(self, path: str) -> Iterator[tuple[list[str | None], str]]:
        """Each record's cells and its text, the header included."""
        lines = self._lines(path)
        return self.records(lines, lines)

    @cached_property
    def _splitter(self) -> Splitter:
        quote, escape = self.quote or "\0", self.escape or "\0"
        return Splitter(self.separator, escape, quote, self.trims_start, self.multi_line, lenient=True)

    def records(self, starts: Iterable[str], lines: Lines) -> Iterator[tuple[list[str | None], str]]:
        """Those that start with `starts`, which are taken from `lines`."""
        for line in starts:
            if line.strip(_BLANKS) and not (self.comment and line.startswith(self.comment)):
                number, cells, quoted, text, _ = self._splitter.record(line, lines)
                if text.endswith("\r\n"):
                    cells = [cell.replace("\r\n", "\n") for cell in cells]
                text = text.rstrip("\r\n")
                if self.line_end is not None:
                    cells, text = [cell.translate(_SHOW) for cell in cells], text.translate(_SHOW)
                if len(cells) > self.max_columns or (self.max_length >= 0 and max(map(len, cells)) > self.max_length):
                    raise file_error(
                        f"{lines.path}, line {number}", "it is past maxColumns or maxCharsPerColumn. Raise them"
                    )
                values = (cell or self.empty if at in quoted else self._bare(cell) for at, cell in enumerate(cells))
                yield [None if value == self.null else value for value in values], text

    def body(self, path: str) -> Iterator[tuple[list[str | None], str]]:
        rows = self.rows(path)
        header = [text for _, text in islice(rows, int(self.header))]
        return (row for row in rows if row[1] not in header) if self.drops_repeated_headers else rows

    def first(self, paths: Sequence[str]) -> list[str | None]:
        return next((cells for path in paths for cells, _ in self.rows(path)), [])

    def require_header(self, paths: Sequence[str], names: Sequence[str] | None) -> None:
        """Each file must start with `names`, or else as the first does."""
        wanted = [name.lower() for name in names or self.names(paths)]
        for path in paths:
            if (found := self.first([path])) and [(cell or "").lower() for cell in found] != wanted:
                raise file_error(path, "its header differs from the schema. Mend one, or leave out enforceSchema")

    def _bare(self, cell: str) -> str | None:
        cell = cell.lstrip(" \t") if self.trims_start else cell
        return (cell.rstrip(" \t") if self.trims_end else cell) or None

    def names(self, paths: Sequence[str]) -> list[str]:
        """The columns as Spark names them: by number, or from the header with its blanks and repeats made distinct."""
        first = self.first(paths)
        folded = Counter(name.lower() for name in first if name)
        return [
            f"_c{at}" if not (self.header and name) else f"{name}{at}" if folded[name.lower()] > 1 else name
            for at, name in enumerate(first)
        ]


class SparkCsvFiles(Reader):
    """Every column is text."""

    def __init__(
        self, paths: Sequence[str], rules: CsvRules, names: Sequence[str], is_marked: bool, keeps_text: bool
    ) -> None:
        """Without `keeps_text`, a record's text may be null."""
        self._keeps_text = keeps_text
        self._paths, self._rules, self._width, self._marks = paths, rules, len(names), is_marked
        self.schema = Schema([*(Field(name, t.String) for name in names), *(marks() if is_marked else ())])
        self.unreadable: Mapping[str, str] = {}

    def native(self) -> tuple[Scan, Schema] | None:
        """A plain file with no escapes in it reads the same by Spark's rules as by ours."""
        rules = self._rules
        usual = attrs.evolve(rules, quote='"', comment="", header=True, trims_start=False, trims_end=False, null="")
        usual = attrs.evolve(
            usual, empty="", line_end=None, max_length=-1, max_columns=max(rules.max_columns, self._width)
        )
        if self._marks or rules != usual or rules.encoding.upper() != "UTF-8" or rules.separator not in tuple(",;\t|"):
            return None
        for path in self._paths:
            data = whole_lines(path, "utf-8")
            if rules.escape != '"' and any(b'""' in block or rules.escape.encode() in block for block in data):
                return None
            file = DelimitedFile(path, path, File(path, separator=rules.separator, skip_lines=0), None, ColumnRules())
            try:
                plain = file.prove([Field(name, t.String) for name in file.labels], closed=True)
            except EtlanticError:
                return None
            if plain is None or plain.quoted_newlines or len(plain.columns) != self._width:
                return None
        columns = tuple((f"c{at}", t.String) for at in range(self._width))
        return Scan("csv", tuple(map(os.path.abspath, self._paths)), columns, rules.separator), self.schema

    def pieces(self, position: int) -> Iterator[tuple[list[pa.Array], int]]:
        path, rules = self._paths[position], self._rules
        is_usual = rules.quote == '"' and rules.separator.isascii() and len(rules.separator) == 1 and not rules.line_end
        has_limits = rules.max_length >= 0 or rules.max_columns < self._width
        if not is_usual or has_limits or rules.drops_repeated_headers or not self._width:
            yield from pieces_of(self._fitted(rules.body(path)), self.schema)
            return
        skip = int(rules.header)
        for columns, rows in self._with_header(path):
            if rows > skip:
                yield [column[skip:] for column in columns], rows - skip
            skip = max(skip - rows, 0)

    def _fitted(self, rows: Iterable[tuple[list[str | None], str]]) -> Iterator[list[Any]]:
        width = self._width
        return ([*cells[:width], *[None] * (width - len(cells)), len(cells) != width, text] for cells, text in rows)

    def _with_header(self, path: str) -> Iterator[tuple[list[pa.Array], int]]:
        source, number = whole_lines(path, self._rules.encoding, pair_quotes=self._rules.multi_line), 1
        for block in source:
            if (lines := split_lines(block)) is not None and (piece := self._quick_piece(block, lines, path)):
                yield piece
                number += len(lines)
                continue
            rest = Lines(
                path, block.decode(errors="replace"), number, lambda _: next(source, b"").decode(errors="replace")
            )
            yield from pieces_of(self._fitted(self._rules.records(rest.at_hand(), rest)), self.schema)
            number = rest.number

    def _quick_piece(self, block: bytes, lines: pa.Array, path: str) -> tuple[list[pa.Array], int] | None:
        rules, gap = self._rules, re.escape(self._rules.separator)
        cell = partial(blocks.free_cell, rules.separator, escape=rules.escape or "\0")
        # Arrow does not tell which cells were quoted, and only the others are trimmed.
        is_trimmed = rules.trims_start or rules.trims_end
        one_line = rf'[^"\r\n{gap}]*' if is_trimmed else cell(quoted_newlines=False)
        is_skipped = pc.match_substring_regex(
            lines, r"\A(?: *\r?\z" + f"|{re.escape(rules.comment)}" * bool(rules.comment) + ")"
        )
        is_regular = pc.and_not(blocks.have_width(lines, rules.separator, one_line, self._width), is_skipped)
        if rules.multi_line and is_regular.false_count:
            # An odd line may be a part of a record, so the block must be regular as a whole.
            if is_trimmed or self._keeps_text or is_skipped.true_count:
                return None
            if not (blocks.is_regular(block, rules.separator, cell()) and (columns := self._columns(block))):
                return None
            rows = len(columns[0])
            return columns + [pa.repeat(False, rows), pa.nulls(rows, pa.string())] * self._marks, rows

        def rows_of(text: str) -> Iterator[list[Any]]:
            return self._fitted(rules.records([text], Lines(path, "")))

        try:
            return mixed_piece(block, lines, is_regular, self._columns, rows_of, self.schema, self._keeps_text)
        except EtlanticError:
            # The other way knows the line.
            return None

    def _columns(self, block: bytes) -> list[pa.Array] | None:
        rules = self._rules
        is_usual = not (rules.null or rules.empty or rules.trims_start or rules.trims_end)
        columns = blocks.split(block, rules.separator, self._width, [""], quoted_nulls=is_usual)
        return columns if is_usual or not columns else list(map(self._values, columns))

    def _values(self, texts: pa.Array) -> pa.Array:
        rules = self._rules
        texts = pc.ascii_ltrim(texts, " \t") if rules.trims_start else texts
        texts = pc.ascii_rtrim(texts, " \t") if rules.trims_end else texts
        empty = pa.scalar(None if rules.trims_start or rules.trims_end else rules.empty, pa.string())
        texts = pc.if_else(pc.equal(texts, ""), empty, texts)
        return pc.if_else(pc.equal(texts, rules.null), None, texts)
