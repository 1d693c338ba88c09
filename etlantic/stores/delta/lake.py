"""The folder that holds the tables, on a disk or in a bucket."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import deltalake
import pyarrow as pa
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from pyarrow.fs import FileSelector, FileType, LocalFileSystem

from etlantic.backend import Code, EtlanticError, Schema, tables
from etlantic.io.files.filesystems import filesystem_of, storage_cause
from etlantic.io.files.options import File
from etlantic.types import model as t

# Anything else is written as its bytes, since a dot, a slash or a percent sign means something in a path or a URI.
_PLAIN = re.compile(r"[A-Za-z0-9_-]")
LOG = "_delta_log"
_CREDENTIALS = {
    "access_key": "AWS_ACCESS_KEY_ID",
    "secret_key": "AWS_SECRET_ACCESS_KEY",
    "session_token": "AWS_SESSION_TOKEN",
}


def _escaped(name: str) -> str:
    return "".join(char if _PLAIN.fullmatch(char) else "".join(f"~{b:02X}" for b in char.encode()) for char in name)


def folder_names(table: tables.TableName) -> list[str]:
    """As in Spark's warehouse, a schema is a folder that ends in `.db`."""
    return [*([f"{_escaped(table.schema)}.db"] if table.schema else []), _escaped(table.table)]


def require_lake(place: File) -> None:
    if place.is_remote and not (place.path.startswith("s3://") and place.shown == place.path):
        message = "Delta tables are in a folder, or in s3://bucket/folder with its credentials in the environment."
        raise EtlanticError(Code.BAD_TABLE, message)


def held_columns(schema: Schema) -> Schema:
    return tables.held_columns(schema, "A Delta table", lambda of: of is not t.Time and of.kind != "duration")


class Lake:
    """A `folder` is a path below the root."""

    def __init__(self, place: File) -> None:
        require_lake(place)
        self.shown, self.is_remote = f"delta:{place.shown}", place.is_remote
        self.uri = place.path.rstrip("/") if place.is_remote else os.path.realpath(place.path)
        self.system, self._root = filesystem_of(place) if place.is_remote else (LocalFileSystem(), self.uri)

    def __getstate__(self) -> dict[str, Any]:
        """An engine's workers reach a bucket as this process does, though their environment is another."""
        if not self.is_remote:
            return vars(self)
        credentials = {option: os.environ[name] for option, name in _CREDENTIALS.items() if os.environ.get(name)}
        return vars(self) | {"system": self.system.__reduce__()[1][0] | credentials}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | ({"system": pa.fs.S3FileSystem(**state["system"])} if state["is_remote"] else {}))

    def uri_of(self, folder: str) -> str:
        return f"{self.uri}/{folder}" if folder else self.uri

    def path(self, *names: str) -> str:
        return "/".join(filter(None, (self._root, *names)))

    def has(self, *names: str) -> bool:
        return bool(self.system.get_file_info(self.path(*names)).type != FileType.NotFound)

    def names_in(self, folder: str) -> list[str]:
        found = self.system.get_file_info(FileSelector(self.path(folder), allow_not_found=True))
        return sorted(entry.base_name for entry in found)

    def folder_of(self, table: tables.TableName) -> str:
        """Case does not tell two tables apart, since it does not on every disk."""
        found: list[str] = []
        for name in folder_names(table):
            others = [] if self.has(*found, name) else self.names_in("/".join(found))
            found.append(next((other for other in others if other.lower() == name.lower()), name))
        return "/".join(found)

    def make(self, folder: str) -> None:
        # A bucket has no folders.
        if not self.is_remote:
            os.makedirs(self.path(folder), exist_ok=True)

    def settle(self, path: str) -> None:
        """A commit must not outlast the files that it names, should the power fail."""
        if not self.is_remote:
            with open(path, "r+b" if os.name == "nt" else "rb") as written:
                os.fsync(written.fileno())

    def remove(self, *names: str) -> None:
        try:
            self.system.delete_file(self.path(*names))
        except FileNotFoundError:
            return

    def copy(self, folder: str, old: str, new: str) -> None:
        """A bucket copies by itself, and most disks can give one file two names."""
        paths = self.path(folder, old), self.path(folder, new)
        if not self.is_remote:
            with suppress(OSError):
                os.link(*paths)
                return
        self.system.copy_file(*paths)

    def remove_named(self, folder: str, prefix: str) -> None:
        """The files and folders, at any depth, whose names start so."""
        for entry in self.system.get_file_info(FileSelector(self.path(folder), allow_not_found=True, recursive=True)):
            if entry.base_name.startswith(prefix):
                with suppress(FileNotFoundError):
                    (self.system.delete_file if entry.is_file else self.system.delete_dir)(entry.path)

    def table(self, folder: str, version: int | None = None) -> deltalake.DeltaTable | None:
        try:
            return deltalake.DeltaTable(self.uri_of(folder), version) if self.has(folder, LOG) else None
        except TableNotFoundError:
            return None

    def is_latest(self, folder: str, table: deltalake.DeltaTable) -> bool:
        """Opening a table again would cost a hundred times as much."""
        this, following = (self.has(folder, LOG, f"{table.version() + step:020}.json") for step in (0, 1))
        return not following if this else (self.table(folder) or table).version() == table.version()

    @contextmanager
    def coded(self) -> Iterator[None]:
        try:
            yield
        except CommitFailedError:
            raise tables.overtaken(self.shown) from None
        except (DeltaError, OSError, pa.ArrowException) as failure:
            tables.failed(self.shown, storage_cause(failure), failure)
