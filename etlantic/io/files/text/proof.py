"""The proof that a block of a CSV file is plain, so that every engine's own reader gives the same rows."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence
from functools import cached_property, partial

from etlantic.io.files.text import blocks
from etlantic.io.files.text.encoding import has_record_over
from etlantic.io.files.text.forms import all_fit
from etlantic.io.files.text.formulas import may_be_guarded
from etlantic.io.files.text.layout import Layout
from etlantic.io.files.text.plain import (
    has_blank_row,
    has_long_fraction,
    has_match,
    matches_whole,
    plain_pattern,
    row_pattern,
)
from etlantic.ir.schema import Field
from etlantic.types import model as t

# DuckDB's reader takes no line of 2 MB.
_NATIVE_RECORD_BYTES = 1 << 20
# Polars takes a file that starts so for zlib data, whatever its name.
_LIKE_ZLIB = (b"x\x01", b"x^", b"x\xda")
# No pattern of a row with more cells than this is short enough.
_MOST_CELLS = 400


def is_plain_header(line: bytes, separator: str) -> bool:
    if line.startswith(_LIKE_ZLIB) or len(line) > _NATIVE_RECORD_BYTES:
        return False
    return blocks.is_regular(line + b"\n", separator, blocks.free_cell(separator, quoted_newlines=False))


class RowProof:
    """`fields` has None for a column that is not wanted. If they are `inferred`, no cell may ask for another type."""

    def __init__(self, layout: Layout, fields: Sequence[Field | None], ending: str, *, inferred: bool) -> None:
        self._separator, self._quoted_nulls = layout.splitter.separator, layout.quotes_everything
        self._fields, self._ending, self._inferred = fields, ending, inferred
        self._has_states = any(field and field.states for field in fields)
        self._may_lose_digits = inferred and any(field and field.type == t.Float64 for field in fields)
        self.has_quoted_newlines = self.has_quoted_empty = self.has_long_numbers = False

    def holds_for(self, block: bytes) -> bool:
        """The block is UTF-8."""
        if not block:
            return True
        separator, block = self._separator, block if block.endswith(b"\n") else block + self._ending.encode()
        if has_blank_row(block, separator, self._quoted_nulls) or may_be_guarded(block):
            return False
        if self._has_states and b"$dtcs" in block:
            return False
        # Blocks are proved side by side, so what is noted of them is only ever set.
        may_have_empty = not self.has_quoted_empty and b'"' in block and has_match(block, '""')
        if may_have_empty and has_match(block, rf'(?:^|[{separator}\n])""[{separator}\r\n]'):
            self.has_quoted_empty = True
        for newlines in (False, True) if b'"' in block else (False,):
            if self._has_plain_cells(block, newlines):
                if newlines:
                    self.has_quoted_newlines = True
                return not has_record_over(_NATIVE_RECORD_BYTES, block, quoted_newlines=newlines)
        return False

    def holds_alike_for(self, block: bytes) -> bool:
        """For the rows of other files, if they ask no more of a reader. Each file says what its `""` means."""
        other = copy.copy(self)
        other.has_quoted_empty = False
        if not other.holds_for(block) or other.has_quoted_empty:
            return False
        return (other.has_quoted_newlines, other.has_long_numbers) == (self.has_quoted_newlines, self.has_long_numbers)

    def _has_plain_cells(self, block: bytes, newlines: bool) -> bool:
        for short in (True, False):
            if (pattern := self._row_pattern(block, newlines, short)) is None:
                return self._has_plain_columns(block, newlines)
            if matches_whole(block, pattern):
                return short or self._takes_long_numbers(block)
        return False

    def _row_pattern(self, block: bytes, newlines: bool, short: bool) -> str | None:
        """None if it would be too long. The like columns that end a wide table repeat one, and are counted apart."""
        row = partial(row_pattern, self._separator, quoted_nulls=self._quoted_nulls, inferred=self._inferred)
        row, fields = partial(row, quoted_newlines=newlines, short=short), self._fields
        if len(fields) <= _MOST_CELLS and len(pattern := row(fields, self._ending)) <= blocks.LONGEST_PATTERN:
            return pattern
        if self._like_from > _MOST_CELLS or not blocks.has_bare_rows(block, self._separator, len(fields)):
            return None
        rest = f"(?:{re.escape(self._separator)}{row(fields[-1:], '')})*{self._ending}"
        return pattern if len(pattern := row(fields[: self._like_from + 1], rest)) <= blocks.LONGEST_PATTERN else None

    @cached_property
    def _like_from(self) -> int:
        """The first of the last columns, which all have one pattern."""
        kinds = [field and (field.type, field.nullable) for field in self._fields]
        return max((at + 1 for at, kind in enumerate(kinds) if kind != kinds[-1]), default=0)

    def _has_plain_columns(self, block: bytes, newlines: bool) -> bool:
        """For a table that is too wide for one pattern."""
        separator = self._separator
        if not blocks.is_regular(block, separator, blocks.free_cell(separator, quoted_newlines=newlines), self._ending):
            return False
        if not (columns := blocks.split(block, separator, len(self._fields), [""], self._quoted_nulls)):
            return False
        kinds = {}
        for at, (field, texts) in enumerate(zip(self._fields, columns, strict=True)):
            if field and not field.nullable and texts.null_count:
                return False
            if field and field.type is not t.String:
                kinds[at] = field.type
        for short in (True, False):
            # A void column has no pattern, and so this one, which nothing matches.
            patterns = {
                at: plain_pattern(of, inferred=self._inferred, short=short) or r"\z." for at, of in kinds.items()
            }
            if all_fit(columns, patterns):
                return short or self._takes_long_numbers(block)
        return False

    def _takes_long_numbers(self, block: bytes) -> bool:
        self.has_long_numbers = True
        return not (self._may_lose_digits and has_long_fraction(block))
