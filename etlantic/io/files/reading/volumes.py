"""Volumes: the local disk and Arrow's file systems, as far as listing them needs."""

from __future__ import annotations

import os
from collections import defaultdict
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple, Protocol

from etlantic.io.files.filesystems import Uri, filesystem_of
from etlantic.io.files.options import File


class Entry(NamedTuple):
    name: str
    is_folder: bool
    # None for a link to nothing.
    size: int | None
    # Where a link leads in the end.
    target: str | None = None


class Volume(Protocol):
    # The path or pattern that was asked for.
    path: PurePath

    def entry(self, path: PurePath) -> Entry | None: ...

    def entries(self, folder: PurePath, *, is_walk: bool = False) -> list[Entry]:
        """`is_walk` says that all the folders below will be asked for too."""

    def real(self, path: PurePath) -> PurePath:
        """The path from the root, through no link."""

    def read(self, path: PurePath) -> bytes: ...

    def shown(self, path: PurePath) -> str: ...

    def file_at(self, path: PurePath) -> File:
        """With any credentials that the volume was given."""


class LocalVolume:
    def __init__(self, file: File) -> None:
        self.path = PurePath(file.path)

    def entry(self, path: PurePath) -> Entry | None:
        return Entry(path.name, os.path.isdir(path), os.path.getsize(path)) if os.path.exists(path) else None

    def entries(self, folder: PurePath, *, is_walk: bool = False) -> list[Entry]:
        with os.scandir(folder) as found:
            return list(map(_local_entry, found))

    def real(self, path: PurePath) -> PurePath:
        return PurePath(os.path.realpath(path))

    def read(self, path: PurePath) -> bytes:
        return Path(path).read_bytes()

    def shown(self, path: PurePath) -> str:
        return str(path)

    def file_at(self, path: PurePath) -> File:
        return File(os.path.join(os.curdir, path))


def _local_entry(found: os.DirEntry[str]) -> Entry:
    target = os.path.realpath(found) if found.is_symlink() else None
    try:
        return Entry(found.name, found.is_dir(), found.stat().st_size, target)
    except OSError:
        return Entry(found.name, False, None, target)


class ArrowVolume:
    def __init__(self, file: File) -> None:
        self.system, path = filesystem_of(file)
        self.path: PurePath = PurePosixPath(path)
        self._uri = uri = Uri.of(file)
        self._root_depth = len(self.path.parts) - len(PurePosixPath(uri.path).parts)
        self._root = f"{uri.scheme}://{uri.authority.rpartition('@')[2]}"
        self._walked: dict[PurePath, list[Entry]] = {}

    def entry(self, path: PurePath) -> Entry | None:
        from pyarrow.fs import FileType

        info = self.system.get_file_info(str(path))
        return None if info.type == FileType.NotFound else Entry(path.name, not info.is_file, info.size or 0)

    def entries(self, folder: PurePath, *, is_walk: bool = False) -> list[Entry]:
        from pyarrow.fs import FileSelector

        if folder in self._walked:
            return self._walked[folder]
        # An object store lists a whole tree in one request for each thousand files.
        found: dict[PurePath, list[Entry]] = defaultdict(list)
        for info in self.system.get_file_info(FileSelector(str(folder), recursive=is_walk)):
            path = PurePosixPath(info.path)
            found[path.parent].append(Entry(path.name, not info.is_file, info.size or 0))
            if is_walk and not info.is_file:
                found.setdefault(path, [])
        if is_walk:
            self._walked |= found
        return found[folder]

    def real(self, path: PurePath) -> PurePath:
        return path

    def read(self, path: PurePath) -> bytes:
        with self.system.open_input_stream(str(path), compression=None) as stream:
            return bytes(stream.read())

    def shown(self, path: PurePath) -> str:
        return "/".join((self._root, *path.parts[self._root_depth :]))

    def file_at(self, path: PurePath) -> File:
        scheme, authority, _, query = self._uri
        return File("/".join((f"{scheme}://{authority}", *path.parts[self._root_depth :])) + (query and f"?{query}"))


def volume_of(file: File) -> Volume:
    return ArrowVolume(file) if file.is_remote else LocalVolume(file)
