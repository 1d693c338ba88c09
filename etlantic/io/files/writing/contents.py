"""What an output folder holds, and which of it a run wrote."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from etlantic.io.files.options import format_of

if TYPE_CHECKING:
    import pyarrow as pa

# The steps of a path below the output folder.
Names = tuple[str, ...]
AnyPath = TypeVar("AnyPath", bound=PurePath)

SUCCESS = "_SUCCESS"
WORK_PREFIX = ".etlantic-"
# Our own names and those of Spark's executors. Each holds the random id of the run that wrote it.
_PART = re.compile(
    r"part-\d{5,}-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}(?:[-.]c\d{3,})?"
    r"(?:\.(?:snappy|gz|zstd|zlib))?\.(?:parquet|arrow|orc|xlsx|(?:csv|tsv|txt|jsonl?)(?:\.gz)?)"
)
_WORK = re.compile(rf"{re.escape(WORK_PREFIX)}(?:staging-\w{{8}}|(?:.*-)?[0-9a-f]{{32}})")
_TABLE_LOGS = {"_delta_log": "a Delta table", ".hoodie": "a Hudi table", "_spark_metadata": "a Spark stream's output"}


class Entry(NamedTuple):
    names: Names
    kind: str  # file, folder, or other for a link or a device
    size: int = 0

    @property
    def is_data(self) -> bool:
        """Whether a reader of the folder takes rows from it."""
        *folders, name = self.names
        is_shown = all(map(is_partition, folders)) and not name.upper().startswith((".", "_", "README"))
        return self.kind != "folder" and is_shown and format_of(name) is not None and self.size > 0


class Contents(ABC):
    """A look at the path of an output folder, on disk or behind a URI."""

    path: PurePath

    @abstractmethod
    def kind_of(self, path: PurePath) -> str | None:
        """`file`, `folder`, or None if nothing is there."""

    @abstractmethod
    def names_in(self, folder: PurePath) -> list[str]: ...

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """All that is below the folder, other than work in progress."""

    @abstractmethod
    def open(self, names: Names) -> pa.NativeFile: ...

    def is_in_finished_output(self) -> bool:
        """Whether this is a partition of a folder that a run wrote."""
        return any(self.kind_of(folder / SUCCESS) == "file" for folder in table_folders(self.path)[:-1])

    def table_format(self) -> str | None:
        """What the folder belongs to, if a log says which of its files count."""
        root = table_folders(self.path)[0]
        for name, table in _TABLE_LOGS.items():
            if self.kind_of(root / name) == "folder":
                return table
        metadata = (root.parent if root.name == "data" else root) / "metadata"
        if self.kind_of(metadata) == "folder" and any(".metadata.json" in name for name in self.names_in(metadata)):
            return "an Iceberg table"
        return None


def is_part(name: str) -> bool:
    return _PART.fullmatch(name) is not None


def is_work(name: str) -> bool:
    return _WORK.fullmatch(name) is not None


def is_partition(name: str) -> bool:
    return "=" in name[1:] and not name.startswith(".")


def table_folders(path: AnyPath) -> list[AnyPath]:
    """From the folder that readers are pointed at down to `path`, which may be one of its partitions."""
    chain = [path, *path.parents]
    depth = len(list(takewhile(lambda folder: is_partition(folder.name), chain)))
    return chain[: depth + 1][::-1]
