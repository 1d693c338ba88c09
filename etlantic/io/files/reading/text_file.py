"""What the readers of delimited text and of JSON have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import attrs
import pyarrow as pa

from etlantic.errors import may_be_data
from etlantic.io.columns import ColumnRules
from etlantic.io.files.options import File
from etlantic.io.files.parallel import in_order
from etlantic.io.files.reading.footers import Footer
from etlantic.io.files.text.cells import Cells
from etlantic.io.files.text.encoding import encoding_of, is_gzip, is_utf8
from etlantic.io.files.text.spelling import Spelling
from etlantic.io.members import Members
from etlantic.ir.schema import Field
from etlantic.types import model as t
from etlantic.types.arrow import to_arrow_type
from etlantic.types.states import MISSING_TAG, tag_of
from etlantic.types.values import conform

Item = TypeVar("Item")

_BATCH_ROWS, _BATCH_SIZE = 1 << 14, 4 << 20
# The options that do not change how a plainly spelled cell is read.
_HARMLESS = {"format", "encoding", "date_order", "time_zone", "spreadsheet_safe"}


class Batch(NamedTuple):
    """Some rows of a file: one typed column for each wanted field."""

    columns: list[Cells]
    rows: int
    line_of: Callable[[int], int]
    # Rows that could not be split into cells, with the reason.
    faults: dict[int, str]
    # The text of the cells for the field at a position, with nulls where the value says it better.
    originals: Callable[[int], pa.Array]


class Likeness(NamedTuple):
    """How to tell that other files are plain in the same way as one that has been proved so."""

    # The rows of a whole file, each with its line end. None if the file needs a proof of its own.
    body_of: Callable[[bytes], bytes | None]
    # Takes the rows of several files.
    is_plain: Callable[[bytes], bool]


@attrs.frozen
class Plain:
    """What a native reader needs to know about a plain file."""

    format: str
    # Every column of a delimited file, or the wanted keys of JSON Lines.
    columns: tuple[tuple[str, t.DataType], ...]
    # Where in `columns` each wanted field is.
    picks: tuple[int, ...]
    separator: str = ","
    quoted_newlines: bool = False
    # Whether a quoted empty cell is text or null; None if the file has no such cell.
    empty_text: bool | None = None
    likeness: Likeness | None = None
    # Whether every whole number has been seen to have at most `short_digits`.
    has_short_integers: bool = False


class TextFile(ABC):
    def __init__(self, path: str, shown: str, file: File, wanted: Sequence[str] | None, rules: ColumnRules) -> None:
        """`wanted` are the contract's names, if there is one."""
        self.path, self.shown, self.file, self.wanted, self.rules = path, shown, file, wanted, rules
        # What has been decided about the file so far, for the run's report.
        self.inferred: dict[str, str] = {}
        # Known once `batches` has ended.
        self.footer: Footer | None = None

    @abstractmethod
    def infer(self, *, whole: bool) -> t.Struct:
        """The columns that the first rows, or all of them, show."""

    @abstractmethod
    def prove(self, fields: Sequence[Field], *, closed: bool = False) -> Plain | None:
        """None unless the whole file is plain. `closed` says that `fields` are inferred, so it may have no others."""

    @abstractmethod
    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]: ...

    def is_stored_plainly(self, harmless_options: set[str]) -> bool:
        """Native readers take only UTF-8, and go by the extension for compression."""
        path = self.path
        if set(self.file.given) - _HARMLESS - harmless_options or encoding_of(path, self.file.encoding) != "utf-8":
            return False
        return is_gzip(path) == path.endswith(".gz") and not path.endswith(
            (".zst", ".bz2", ".deflate", ".lz4", ".snappy")
        )

    def members(self, fields: Sequence[Field]) -> dict[str, Members]:
        return {} if self.wanted is None else Members.of(fields, self.rules)

    def check_members(self, members: dict[str, Members]) -> None:
        for each in members.values():
            each.check(self.path)

    def can_lack(self, field: Field) -> bool:
        return field.name in self.rules.defaults or "missing" in field.states

    def in_place_of(self, field: Field) -> tuple[Any, str | None]:
        """The value, and the state's tag, of a field that is absent."""
        if "missing" in field.states:
            return None, MISSING_TAG
        default = self.rules.defaults.get(field.name)
        return (None, tag) if (tag := tag_of(default)) else (conform(default, field.type), None)

    def absent(self, field: Field, rows: int) -> Cells:
        value, tag = self.in_place_of(field)
        values = pa.repeat(pa.array([value], to_arrow_type(field.type))[0], rows)
        return Cells(values, dict.fromkeys(range(rows), tag) if tag else {})

    def place(self, line: int) -> str:
        """What a message calls the place of a row."""
        return f"line {line}"

    def called(self, name: str, position: int) -> str:
        """What a message calls a column."""
        return f"number {position + 1}" if self.wanted is None and may_be_data(name) else repr(name)

    def note_spellings(self, fields: Sequence[Field], spellings: Sequence[Spelling]) -> None:
        for at, (field, spelling) in enumerate(zip(fields, spellings, strict=True)):
            is_hidden = self.wanted is None and may_be_data(field.name)
            self.inferred |= spelling.inferred(f"column {at + 1}" if is_hidden else field.name)


def grouped(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Batches that hold neither many records nor many characters."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        if (size := size + size_of(item)) > _BATCH_SIZE or len(group) == _BATCH_ROWS:
            yield group
            group, size = [], 0
    if group:
        yield group


def all_blocks(blocks: Iterable[bytes], is_plain: Callable[[bytes], bool]) -> bool:
    return all(in_order(lambda block: is_utf8(block) and is_plain(block), blocks))
