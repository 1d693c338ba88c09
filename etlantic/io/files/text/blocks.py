"""Blocks of delimited text that are regular, which Arrow splits as our own `Splitter` does."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from etlantic.io.files.text.encoding import as_array
from etlantic.io.files.text.plain import has_match, matches_whole

# RE2 keeps the states of a pattern up to about this length, and is ten times slower with a longer one.
LONGEST_PATTERN = 12_000


def free_cell(separator: str, *, quoted_newlines: bool = True, escape: str = '"') -> str:
    """Where a quote has another `escape`, a quoted cell that is regular holds neither."""
    inside = r'[^"\r]' if quoted_newlines else r'[^"\r\n]'
    inside = f'(?:{inside}|"")' if escape == '"' else f"{inside[:-1]}{re.escape(escape)}]"
    return rf'(?:[^"\r\n{re.escape(separator)}]*|"{inside}*")'


def is_regular(block: bytes, separator: str, cell: str, ending: str = r"\r?\n") -> bool:
    """Whether it is whole lines of such cells. How many a line has is for `split` to find."""
    if b'"' not in block and b"\r" not in block and re.fullmatch(ending, "\n"):
        return block.endswith(b"\n")
    return matches_whole(block, f"{cell}(?:{re.escape(separator)}{cell})*{ending}")


def has_bare_rows(block: bytes, separator: str, width: int) -> bool:
    """Whether it has no quote, and so many cells in each line. It ends with a line feed."""
    gap = separator.encode()
    return b'"' not in block and all(line.count(gap) == width - 1 for line in block.split(b"\n")[:-1])


def split(block: bytes, separator: str, width: int, nulls: Sequence[str], quoted_nulls: bool) -> list[pa.Array] | None:
    """The columns of a regular block of UTF-8 with no empty line, or None if a row has another width."""
    labels = list(map(str, range(width)))
    # Arrow would drop a byte-order mark that starts a block.
    data = b"\n" + block if block.startswith("\ufeff".encode()) else block
    # It would also take `""` for a bare cell at the very end.
    data = data if data.endswith(b"\n") else data + b"\n"
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=labels, block_size=len(data) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(labels, pa.string()),
                null_values=list(nulls),
                strings_can_be_null=True,
                quoted_strings_can_be_null=quoted_nulls,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(map(whole, table.columns))


def whole(column: pa.ChunkedArray) -> pa.Array:
    """Arrow's own way copies even a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def with_byte(texts: pa.Array, old: bytes, new: bytes) -> pa.Array:
    """One byte for another leaves the offsets as they are, which is many times quicker than Arrow's way."""
    nulls, offsets, data = texts.buffers()
    data = pa.py_buffer(bytes(data or b"").replace(old, new))
    return pa.Array.from_buffers(texts.type, len(texts), [nulls, offsets, data], offset=texts.offset)


def lines_in(block: bytes) -> pa.Array:
    """As bytes, without their line feeds. The block ends with one."""
    return pc.split_pattern(as_array(block), b"\n").values[:-1]


def joined(lines: pa.Array) -> bytes:
    """The inverse of `lines_in`."""
    as_list = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    return bytes(pc.binary_join(as_list, pa.scalar(b"\n", lines.type))[0].as_py()) + b"\n"


def has_lone_return(block: bytes) -> bool:
    return b"\r" in block and has_match(block, r"\r(?:[^\n]|\z)")


def have_width(lines: pa.Array, separator: str, cell: str, width: int) -> pa.Array:
    """Which of `lines_in` a block are regular rows."""
    gap = re.escape(separator)
    if width * len(cell) <= LONGEST_PATTERN:
        return pc.match_substring_regex(lines, rf"\A{gap.join([cell] * width)}\r?\z")
    gaps = pc.count_substring(pc.replace_substring_regex(lines, '"[^"]*"', ""), separator)
    return pc.and_(pc.match_substring_regex(lines, rf"\A{cell}(?:{gap}{cell})*\r?\z"), pc.equal(gaps, width - 1))
