"""A text file as UTF-8 blocks, whatever its compression and encoding."""

from __future__ import annotations

import codecs
import gzip
import struct
import zlib
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa

from etlantic.errors import EtlanticError
from etlantic.io.files.options import file_error
from etlantic.io.files.text import limits

BLOCK_BYTES = 4 << 20
# Most lines are shorter.
_LINE_BYTES = 4 << 10
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"
OLD_WORKBOOK = "an Excel workbook of the old .xls kind, or one with a password. Save it as a plain .xlsx"
_NOT_TEXT = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ\0": "compressed with xz",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0": "an Arrow IPC file",
}


def is_gzip(path: str) -> bool:
    with open(path, "rb", buffering=0) as raw:
        return raw.read(2) == b"\x1f\x8b"


def chunks(path: str, size: int | None = None) -> Iterator[bytes]:
    """The file's bytes, unpacked."""
    try:
        with gzip.open(path) if is_gzip(path) else open(path, "rb") as stream:
            while chunk := stream.read(size or BLOCK_BYTES):
                yield chunk
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise file_error(path, "its gzip data is damaged or cut short. Copy or export it again") from None


def _chunks_of_lines(path: str, size: int) -> Iterator[bytes]:
    """As `chunks`, but most end where a line does, and so need no second copy to be a block."""
    if is_gzip(path) or size <= _LINE_BYTES:
        yield from chunks(path, size)
        return
    with open(path, "rb") as stream:
        while True:
            start = stream.tell()
            stream.seek(start + size - _LINE_BYTES)
            end = stream.read(_LINE_BYTES).rfind(b"\n") + 1 or _LINE_BYTES
            stream.seek(start)
            if not (chunk := stream.read(size - _LINE_BYTES + end)):
                return
            yield chunk


def as_array(block: bytes) -> pa.Array:
    """One value, with no copy."""
    offsets = pa.py_buffer(struct.pack("qq", 0, len(block)))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(block)])


def is_utf8(block: bytes) -> bool:
    try:
        as_array(block).cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def encoding_of(path: str, given: str | None) -> str:
    """What a byte-order mark says, or else `given`, or else UTF-8."""
    head = next(chunks(path, 8), b"")
    if head.startswith(OLD_WORKBOOK_START):
        raise file_error(path, f"it is {OLD_WORKBOOK}")
    for magic, kind in _NOT_TEXT.items():
        if head.startswith(magic):
            raise file_error(path, f"it is {kind}, not text. Save or unpack it as text, or give it its true extension")
    named = next((name for mark, name in _MARKS if head.startswith(mark)), given)
    if named is None and b"\0" in head[:2]:
        problem = "it starts with a zero byte, so it is not UTF-8 text, and it has no byte-order mark"
        raise file_error(f"{path}, line 1", problem, "`encoding`, for example to 'utf-16-le'")
    return codecs.lookup(named or "utf-8").name.removesuffix("-sig")


def texts(path: str, encoding: str, size: int | None = None) -> Iterator[str]:
    """The file's text, piece by piece, without a byte-order mark."""
    line, is_first = 1, True
    try:
        for text in codecs.iterdecode(chunks(path, size), encoding):
            yield text.removeprefix("\ufeff") if is_first else text
            line, is_first = line + text.count("\n"), False
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        raise _undecodable(path, line + before.count(b"\n"), encoding) from None


def decode(block: bytes, path: str, first_line: int) -> str:
    try:
        return block.decode()
    except UnicodeDecodeError as error:
        raise _undecodable(path, first_line + block.count(b"\n", 0, error.start), "utf-8") from None


def _undecodable(path: str, line: int, encoding: str) -> EtlanticError:
    if encoding != "utf-8":
        return file_error(
            f"{path}, line {line}", f"it is not valid {encoding}, so it is damaged or in another encoding", "`encoding`"
        )
    problem = "it is not UTF-8, and its bytes mean different letters in different encodings"
    return file_error(f"{path}, line {line}", problem, "`encoding`, for example to 'cp1252' for Excel in the West")


def whole_lines(path: str, encoding: str, size: int | None = None, *, pair_quotes: bool = False) -> Iterator[bytes]:
    """Blocks of UTF-8 that end where a line does and, with `pair_quotes`, outside quotes if those are regular.

    A file that is said to be UTF-8 passes through unchecked.
    """
    if codecs.lookup(encoding).name == "utf-8":
        source = _chunks_of_lines(path, size or BLOCK_BYTES)
        source = chain([next(source, b"").removeprefix(codecs.BOM_UTF8)], source)
    else:
        source = (text.encode(errors="surrogatepass") for text in texts(path, encoding, size))
    held: list[bytes] = []
    length = quotes = 0
    for chunk in source:
        # A last carriage return may be the first half of a line end.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end:
            end = (pair_quotes and _outside_quotes(chunk, 0, end, quotes)) or end
            yield b"".join((*held, memoryview(chunk)[:end])) if length else chunk[:end]
            held, length, quotes = [], 0, 0
        held.append(rest := chunk[end:])
        length, quotes = length + len(rest), quotes + rest.count(b'"')
        if length > limits.MAX_RECORD_BYTES:
            raise limits.record_too_long(path)
    if length:
        yield b"".join(held)


def _outside_quotes(chunk: bytes, start: int, end: int, quotes_before: int) -> int:
    """The last line end from `start` up to `end`, itself one, that is not inside quotes; 0 if none is near."""
    quotes = _quotes_that_count(chunk, start, end, quotes_before)
    for _ in range(1000):
        if quotes % 2 == 0 or not end:
            return end
        earlier = chunk.rfind(b"\n", start, end - 1) + 1
        quotes, end = quotes - chunk.count(b'"', earlier, end), earlier
    return 0


def _quotes_that_count(chunk: bytes, start: int, end: int, quotes_before: int) -> int:
    """An even number lie up to a quote that follows a letter or digit, so counting seldom has to begin at `start`."""
    for count in range(16):
        if (end := chunk.rfind(b'"', start, end)) < 0:
            return quotes_before + count
        if end > start and chunk[end - 1 : end].isalnum():
            return count
    return quotes_before + 16 + chunk.count(b'"', start, end)


def has_record_over(size: int, block: bytes, *, quoted_newlines: bool = False) -> bool:
    start = 0
    while len(block) - start > size:
        end = block.rfind(b"\n", start, start + size) + 1
        if not (start := _outside_quotes(block, start, end, 0) if quoted_newlines and end else end):
            return True
    return False
