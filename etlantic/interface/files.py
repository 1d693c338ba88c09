"""What an engine can do with files by itself. Whatever it declines is done for it, through Arrow."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from urllib.parse import unquote

import attrs

from etlantic.interface.program import EngineTable, FactsByPosition
from etlantic.interface.sink import Sink
from etlantic.types.model import DataType

if TYPE_CHECKING:
    import pyarrow as pa

    from etlantic.interface.store import Store

Connection = TypeVar("Connection")
Columns = tuple[tuple[str, DataType], ...]

# What every common writer uses for everyday data, and the start of an engine's `Abilities`.
COMMON_TRAITS = frozenset(
    {"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "float", "double", "decimal128"}
    | {"string", "large_string", "binary", "large_binary", "date32[day]", "timestamp[us]", "timestamp[ms]"}
    | {"list", "large_list", "struct", "map"}
    | {f"codec {name}" for name in ("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4")}
    | {f"encoding {name}" for name in ("PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED")}
    | {f"encoding DELTA_{name}" for name in ("BINARY_PACKED", "BYTE_ARRAY", "LENGTH_BYTE_ARRAY")}
)
_PLAIN_KINDS = ("string", "integer", "date", "boolean")
_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
# Engines differ over escapes outside ASCII, an escaped `%`, and signs that mean something in a URL.
_PLAIN_TEXT = re.compile(r"(?:[^%=+?\\\x00-\x1f]|%(?!25)[2-7][0-9A-F])+")


@attrs.frozen
class Scan:
    """Local files of one layout. A text file has been proved plain, so none of its cells can fail to parse."""

    format: str  # parquet, ipc, csv or jsonl
    # Absolute, and never patterns.
    paths: tuple[str, ...]
    # The wanted columns by name or, for CSV, all of them in order: its one header line is to be ignored.
    columns: Columns
    separator: str = ","
    quoted_newlines: bool = False
    # In CSV, a quoted empty cell is the empty string and a bare one is null. Only text columns have a quoted one.
    empty_text: bool = False
    # The frame goes to the user, so it must be right or fail even if the files are replaced later.
    is_lasting: bool = False
    # The columns that the `key=value` folders below `base` add, and their values for each path.
    base: str = ""
    partitions: Columns = ()
    partition_values: tuple[tuple[Any, ...], ...] = ()
    # What the files' statistics say of each column. Engines leave this alone.
    facts: FactsByPosition | None = None
    # Reads the files through Arrow, to raise what is wrong with them after an engine has failed. Likewise.
    verify: Callable[[], None] | None = None

    @property
    def names(self) -> list[str]:
        return [name for name, _ in (*self.columns, *self.partitions)]

    @property
    def has_plain_folders(self) -> bool:
        """Whether an engine's own reading of the `key=value` names, anywhere in a path, gives `partition_values`."""
        keys = [name for name, _ in self.partitions]
        if "=" in self.base or not all(re.fullmatch(r"[A-Za-z]\w*", key, re.ASCII) for key in keys):
            return False
        if not all(found.kind in _PLAIN_KINDS for _, found in self.partitions):
            return False
        folders = {(os.path.dirname(path), row) for path, row in zip(self.paths, self.partition_values, strict=True)}
        for folder, row in folders:
            names = os.path.relpath(folder, self.base).split(os.sep)
            if len(names) != len(keys) or not all(map(_spells, names, keys, row)):
                return False
        return not any("=" in os.path.basename(path) for path in self.paths)


def _spells(folder: str, key: str, value: Any) -> bool:
    name, _, text = folder.partition("=")
    if name != key or text == _NULL_FOLDER or value is None:
        return name == key and text == _NULL_FOLDER and value is None
    if isinstance(value, str):
        return bool(_PLAIN_TEXT.fullmatch(text)) and unquote(text) == value != _NULL_FOLDER and value.lower() != "null"
    # A number may have leading zeros, as in `month=01`.
    return text == str(value).lower() or (type(value) is int and value >= 0 and text == str(value).zfill(len(text)))


@attrs.frozen
class Abilities:
    """What an engine's reader of one columnar format is known to read exactly. Anything else goes through Arrow.

    The words are traits, as `docs/write-a-backend.md` lists them.
    """

    # What a column that is read may have.
    reads: frozenset[str]
    # What else a file may have, in columns that are left out.
    skips: frozenset[str] = frozenset()
    # The traits whose bad values make the engine fail. Those of the others are looked for before it starts.
    checks: frozenset[str] = frozenset()


class Files(Generic[Connection]):
    """A method that may return None declines by doing so."""

    # Whether `Compiler.map_batches` runs in workers of the engine's own. They then write a store's files too.
    has_workers = False

    def abilities(self, format: str) -> Abilities | None:
        """Which `parquet` or `ipc` files are offered to `scan`."""
        return Abilities(COMMON_TRAITS)

    def scan(self, scan: Scan, connection: Connection) -> Any | None:
        """A native lazy frame with the columns `scan.names`, in that order, and exactly `scan.partition_values`."""
        return None

    def runs_elsewhere(self, connection: Connection) -> bool:
        """Whether other machines may do the work, so that they do not see this one's temporary folder."""
        return False

    def table(self, name: str, connection: Connection) -> Any | None:
        """The native frame for a table in the connection's catalogue. Raises `LookupError` if there is none."""
        return None

    def store(self, connection: Connection) -> Store | None:
        """The connection's catalogue as a place to load tables into, if what is written there lasts."""
        return None

    def write(self, native: Any, sink: Sink, connection: Connection) -> int | None:
        """Writes a native frame, and gives the number of its rows."""
        return None

    def batches(self, table: EngineTable, connection: Connection, folder: str) -> Iterator[pa.Table] | None:
        """What `Compiler.to_arrow` gives, a piece at a time. `folder` is a free path for temporary files."""
        return None

    def keep(self, table: EngineTable, connection: Connection) -> Any | None:
        """Runs `table`, and gives a handle on the stored rows."""
        return None
