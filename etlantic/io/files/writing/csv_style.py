"""Which cells of a CSV file are quoted, so that what is written reads back unchanged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.io.files.text import formulas
from etlantic.io.files.text.plain import plain_pattern
from etlantic.io.files.text.shapes import DOTTED_DATE
from etlantic.io.files.writing.render import by_distinct, changed_at, changed_where, filled, may_hold
from etlantic.ir.schema import Field
from etlantic.types import model as t

_BREAKS_A_ROW = r"[\r\n]"
_LOOKS_BLANK = r"^\s*$|^```"
# Another separator would let a spreadsheet that expects it split the text, and so find a formula inside.
_LOOKS_LIKE_LAYOUT = (
    r"[,;\t|]|^(?:$|[\s\pZ\x1a\x{feff}]|```|(?i:(?:grand |sub)?(?:totals?|sum|summe|gesamt|totaal|totale):?$))|[\s\pZ]$"
)
_LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
_UNLIKE_A_NAME = r"^(?:[^\pL_]|sep=)|@"


@attrs.frozen
class CsvStyle:
    separator: str = ","
    header: bool = True
    escape: str = '"'
    # Null is written as the first of these, or as nothing.
    null_words: tuple[str, ...] = ()
    quote_all: bool = False
    spreadsheet_safe: bool = True
    # Spark quotes only what would break a row.
    follows_spark: bool = False
    quote: str = '"'
    # Without this, a quote is no reason to quote a cell unless it comes first.
    quotes_quotes: bool = True
    # What stands for the empty string, in place of two quotes.
    empty: str | None = None

    def guarded(self, texts: pa.Array) -> pa.Array:
        if not self.spreadsheet_safe:
            return texts
        # Every formula has one of these, or a wide form of one.
        if not may_hold(texts, b"=+-@{\xef"):
            return texts
        # No formula starts with a letter or a digit, and one byte is far quicker to test than a pattern.
        first = pc.binary_slice(texts.view(pa.binary()), 0, 1).view(pa.string())
        return changed_at(texts, pc.invert(pc.ascii_is_alnum(first)), formulas.guarded)

    def header_line(self, names: Sequence[str]) -> pa.Array:
        also = None if self.follows_spark else _UNLIKE_A_NAME
        cells = self._cells(self.guarded(pa.array(names, pa.string())), also=also)
        return pa.array([self.separator.join(cells.to_pylist())])

    def lines(self, columns: Sequence[pa.Array], fields: Iterable[Field], end: str) -> pa.Array:
        """`columns` are already text. Each line has its `end`."""
        pairs = [(self._unambiguous(texts, field), field) for texts, field in zip(columns, fields, strict=True)]
        # Spark quotes a first cell that would read as a comment.
        comment = "^#" if self.follows_spark else None
        cells = [
            self._cells(texts, is_free_text=_is_free_text(field), also=None if at else comment)
            for at, (texts, field) in enumerate(pairs)
        ]
        cells[-1] = pc.binary_join_element_wise(cells[-1], end, "")
        lines = pc.binary_join_element_wise(*cells, self.separator)
        if self.follows_spark and len(cells) == 1:
            # Spark writes no empty line.
            return lines.filter(pc.not_equal(lines, end))
        # A row of nulls would read as a blank one. Quotes mark it, in a column where they cannot mean an empty value.
        typed = [at for at, (_, field) in enumerate(pairs) if field.type not in (t.String, t.Binary)]
        # Without a contract, only a column of plain values shows that it is not text.
        shown = (at for at in typed if plain_pattern(pairs[at][1].type) and columns[at].null_count < len(lines))
        marked = next(chain(shown, typed), None)
        if marked is not None and not self.follows_spark and all(column.null_count for column in columns):
            blank = self.separator * (len(cells) - 1)
            row = self.separator.join('""' if at == marked else "" for at in range(len(cells)))
            lines = pc.if_else(pc.equal(lines, blank + end), row + end, lines)
        return lines

    def _unambiguous(self, texts: pa.Array, field: Field) -> pa.Array:
        """Between semicolons, `1.234` may be a whole number with its thousands marked, and `1.2340` cannot."""
        if self.separator != ";" or self.follows_spark or field.type.kind not in ("float", "decimal"):
            return texts
        return changed_where(texts, _LIKE_THOUSANDS, lambda some: pc.binary_join_element_wise(some, "0", ""))

    def _cells(self, texts: pa.Array, *, is_free_text: bool = True, also: str | None = None) -> pa.Array:
        null = next(iter(self.null_words), "")
        if self.empty is not None:
            cells = attrs.evolve(self, empty=None)._cells(texts, is_free_text=is_free_text, also=also)
            empty = self._quoted(pa.array([self.empty]))[0] if self.quote_all else self.empty
            return pc.if_else(pc.equal(texts, "").fill_null(False), empty, cells)
        if self.quote_all:
            return self._quoted(texts.fill_null(null))
        patterns = [also] if also else []
        if is_free_text or self.separator not in ",;\t|":
            patterns += [_BREAKS_A_ROW, _literal(self.separator), "^" * (not self.quotes_quotes) + _literal(self.quote)]
            patterns.append(_LOOKS_BLANK if self.follows_spark else _LOOKS_LIKE_LAYOUT)
        if not self.follows_spark:
            # Bare, such text would put the decimal mark in doubt.
            patterns += [DOTTED_DATE.pattern] if is_free_text and self.separator not in ",;" else []
            patterns += [f"^{_literal(word)}$" for word in self.null_words if word]
        if patterns:
            texts = by_distinct(texts, lambda some: changed_where(some, "|".join(patterns), self._quoted))
        return filled(texts, null)

    def _quoted(self, texts: pa.Array) -> pa.Array:
        if self.escape != self.quote:
            texts = pc.replace_substring(texts, self.escape, self.escape * 2)
        if may_hold(texts, self.quote.encode()):
            texts = pc.replace_substring(texts, self.quote, self.escape + self.quote)
        return pc.binary_join_element_wise(self.quote, texts, self.quote, "")


def _is_free_text(field: Field) -> bool:
    return bool(field.states) or field.type.is_nested or field.type.kind in ("string", "binary", "duration")


def _literal(text: str) -> str:
    return "".join(f"\\x{{{ord(char):x}}}" for char in text)
