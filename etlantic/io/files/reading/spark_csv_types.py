"""The types that Spark's `inferSchema` gives the columns of a CSV file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.io.files.text import forms
from etlantic.io.files.text.blocks import whole
from etlantic.io.files.text.plain import plain_pattern
from etlantic.types import model as t

_NUMERAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_HEXADECIMAL = r"0[xX](?:[0-9a-fA-F]+\.?[0-9a-fA-F]*|\.[0-9a-fA-F]+)[pP][-+]?[0-9]+"
# What Java reads as a double.
DOUBLE = rf"[\x00-\x20]*[-+]?(?:NaN|Infinity|(?:{_NUMERAL}|{_HEXADECIMAL})[dDfF]?)[\x00-\x20]*"
# Cells that cannot change a column of this type. Leaving them out keeps the rest few.
_SETTLED: dict[t.DataType, str] = {
    t.Int32: "[-+]?[0-9]{1,9}",
    t.Int64: "[-+]?[0-9]{1,18}",
    t.Float64: DOUBLE,
    t.Boolean: "(?i:true|false)",
}
_DIGITS: dict[t.DataType, int] = {t.Int32: 10, t.Int64: 20}


def column_types(
    pieces: Iterable[pa.Table], width: int, header: Sequence[str | None] | None, float_words: Collection[str]
) -> list[t.DataType]:
    """A column that may hold dates or timestamps is `Zoned` here, as only a plan can tell which it is."""
    kinds: list[t.DataType] = [t.Null] * width
    for piece in pieces:
        if header:
            # Spark infers nothing from a line that repeats the header.
            cells = zip(piece.columns, header, strict=False)
            same = (pc.equal(column, name).fill_null(False) if name else column.is_null() for column, name in cells)
            piece = piece.filter(pc.invert(reduce(pc.and_, same)))
        kinds = [_widened(kind, piece[at].drop_null(), float_words) for at, kind in enumerate(kinds)]
    return [t.String if kind is t.Null else kind for kind in kinds]


class PlainMoments:
    """Notes, as pieces pass, the columns that hold only dates or only times in ISO form. Those need no plan."""

    def __init__(self, width: int) -> None:
        self.columns = {kind: set(range(width) if rewrites.are_on() else ()) for kind in (t.Date, t.Naive, t.Zoned)}
        self.rows = 0

    def watching(self, pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for piece in pieces:
            self.rows += len(piece)
            for kind, positions in self.columns.items():
                pattern = plain_pattern(kind) or ""
                fits = forms.matcher(pattern)
                texts = {at: whole(piece[at]) for at in positions}
                likely = [at for at in positions if all(map(fits, texts[at][:4].drop_null().to_pylist()))]
                positions &= forms.fitting(texts, dict.fromkeys(likely, pattern))
            yield piece


def _widened(kind: t.DataType, texts: pa.ChunkedArray, float_words: Collection[str]) -> t.DataType:
    while len(texts) and kind not in (t.String, t.Zoned):
        if kind in _SETTLED:
            texts = texts.filter(pc.invert(pc.match_substring_regex(texts, f"^(?:{_SETTLED[kind]})$")))
        for at, text in enumerate(texts):
            if (wider := _wider(kind, _type_of(text.as_py(), float_words))) != kind:
                kind, texts = wider, texts[at + 1 :]
                break
        else:
            break
    return kind


def _type_of(text: str, float_words: Collection[str]) -> t.DataType:
    for kind in (t.Int32, t.Int64) if re.fullmatch("[-+]?[0-9]{1,400}", text) else ():
        if kind.min <= int(text) <= kind.max:
            return kind
    if re.fullmatch(f"[-+]?{_NUMERAL}", text) and not re.search("[eE][-+]?[0-9]{4}", text):
        _, digits, exponent = Decimal(text).as_tuple()
        if exponent == 0 and len(digits) <= t.MAX_PRECISION:
            return t.Decimal(len(digits), 0)
    if text in float_words or re.fullmatch(DOUBLE, text):
        return t.Float64
    if text.lower() in ("true", "false"):
        return t.Boolean
    return t.Zoned if re.search("[0-9]", text) else t.String


def _wider(one: t.DataType, other: t.DataType) -> t.DataType:
    if one in (t.Null, other):
        return other
    if not (one.is_numeric and other.is_numeric):
        return t.String
    if t.Float64 in (one, other):
        return t.Float64
    if {one, other} == {t.Int32, t.Int64}:
        return t.Int64
    return t.Decimal(max(kind.precision if isinstance(kind, t.Decimal) else _DIGITS[kind] for kind in (one, other)), 0)
