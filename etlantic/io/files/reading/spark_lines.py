"""Text files as Spark splits them into lines, and what its CSV and JSON readers share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etlantic import rewrites
from etlantic.io.files.reading.reader import Reader
from etlantic.io.files.reading.text_file import grouped
from etlantic.io.files.text import blocks
from etlantic.io.files.text.encoding import chunks, is_utf8, whole_lines
from etlantic.io.files.text.records import Lines
from etlantic.ir.schema import Field, Schema
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type

# Among a reader's settings, it says that the file stands for an RDD or a frame of strings.
IS_FROM_STRINGS = "is_from_strings"


def marks() -> list[Field]:
    """The columns that say whether a record is malformed, and what its text was."""
    return [Field("$malformed", t.Boolean), Field("$text", t.String)]


def lines_of(path: str, encoding: str) -> Lines:
    # Often only the first line is wanted.
    source = whole_lines(path, encoding, 1 << 16)
    return Lines(path, "", more=lambda _: next(source, b"").decode(errors="replace"))


def bare_lines(path: str, encoding: str, separator: str | None) -> Iterator[str]:
    """Each line without its end, which is `separator` or else any of the usual three."""
    if separator is None:
        yield from (line.rstrip("\r\n") for line in lines_of(path, encoding))
        return
    rest = ""
    for block in whole_lines(path, encoding):
        *whole, rest = (rest + block.decode(errors="replace")).split(separator)
        yield from whole
    if rest:
        yield rest


def pieces_of(rows: Iterator[Sequence[Any]], schema: Schema) -> Iterator[tuple[list[pa.Array], int]]:
    """Each row ends with its text."""
    for batch in grouped(rows, lambda row: len(row) + len(row[-1])):
        yield [pa.array([row[at] for row in batch], to_arrow_type(f.type)) for at, f in enumerate(schema)], len(batch)


def split_lines(block: bytes) -> pa.Array | None:
    """The lines of a block as bytes, each with any carriage return. None if only Python may split them."""
    if not rewrites.are_on() or blocks.has_lone_return(block) or not is_utf8(block):
        return None
    return blocks.lines_in(block if block.endswith(b"\n") else block + b"\n")


def as_texts(lines: pa.Array) -> pa.Array:
    return pc.ascii_rtrim(lines.cast(pa.string()), "\r")


def lines_of_block(block: bytes) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in Lines("", block.decode(errors="replace")))


def mixed_piece(
    block: bytes,
    lines: pa.Array,
    is_regular: pa.Array,
    read_regular: Callable[[bytes], list[pa.Array] | None],
    rows_of: Callable[[str], Iterable[Sequence[Any]]],
    schema: Schema,
    keeps_text: bool,
) -> tuple[list[pa.Array], int] | None:
    """The rows of a block's `lines`, of which Arrow reads the regular ones. None if it cannot, or if they are few."""
    if is_regular.true_count * 3 <= is_regular.false_count:
        return None
    regular = lines.filter(is_regular) if is_regular.false_count else lines
    if (columns := read_regular(blocks.joined(regular) if is_regular.false_count else block)) is None:
        return None
    count = len(regular)
    if len(columns) < len(schema):
        columns += [pa.repeat(False, count), as_texts(regular) if keeps_text else pa.nulls(count, pa.string())]
    odd = pc.indices_nonzero(pc.invert(is_regular))
    texts = as_texts(lines.take(odd)).to_pylist()
    rows = [(at, row) for at, text in zip(odd.to_pylist(), texts, strict=True) for row in rows_of(text)]
    if not rows:
        return columns, count
    places = pa.concat_arrays([pc.indices_nonzero(is_regular), pa.array([at for at, _ in rows], pa.uint64())])
    others = (pa.array([row[at] for _, row in rows], column.type) for at, column in enumerate(columns))
    order = pc.sort_indices(places)
    return [pa.concat_arrays(both).take(order) for both in zip(columns, others, strict=True)], len(order)


class SparkTextFiles(Reader):
    """A row for each line, or with `is_whole` for each file."""

    def __init__(self, paths: Sequence[str], name: str, separator: str | None, is_whole: bool) -> None:
        self._paths, self._separator, self._is_whole = paths, separator, is_whole
        self.schema = Schema([Field(name, t.String)])
        self.unreadable: Mapping[str, str] = {}

    def native(self) -> None:
        return None

    def pieces(self, position: int) -> Iterator[tuple[list[pa.Array], int]]:
        path = self._paths[position]
        if self._is_whole:
            texts = filter(None, [b"".join(chunks(path)).decode(errors="replace")])
            yield from pieces_of(zip(texts, strict=True), self.schema)
        elif self._separator is not None:
            yield from pieces_of(zip(bare_lines(path, "utf-8", self._separator), strict=True), self.schema)
        else:
            for block in whole_lines(path, "utf-8"):
                if (lines := split_lines(block)) is None:
                    yield from pieces_of(zip(lines_of_block(block), strict=True), self.schema)
                else:
                    yield [as_texts(lines)], len(lines)
