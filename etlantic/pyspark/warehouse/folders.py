"""The folders of tables and partitions. Rows are written elsewhere, through a `FileDestination`."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from etlantic.errors import Code, EtlanticError
from etlantic.io.files import hive
from etlantic.io.files.filesystems import storage_errors
from etlantic.io.files.options import File, file_error, os_errors
from etlantic.io.files.reading.listing import Found, list_files
from etlantic.io.files.reading.volumes import volume_of
from etlantic.pyspark.warehouse.definitions import Partition


def resolved(location: str, base: str) -> str:
    """An absolute path, or a URI."""
    file = File(location)
    if file.is_remote:
        if file.shown != file.path:
            message = "A location is stored and shown, so it cannot hold credentials. Put them in the environment."
            raise EtlanticError(Code.BAD_ARGUMENT, message)
        return file.path.rstrip("/")
    if File(base).is_remote and not os.path.isabs(file.path):
        return below(base, file.path)
    return os.path.abspath(os.path.join(base, file.path))


def below(location: str, *names: str) -> str:
    return "/".join([location, *names]) if File(location).is_remote else os.path.join(location, *names)


def as_uri(location: str) -> str:
    return location if File(location).is_remote else f"file:{Path(location).as_posix()}"


def local(location: str) -> Path:
    if File(location).is_remote:
        raise EtlanticError(
            Code.UNSUPPORTED_NAME,
            f"{location}: managed tables, and changes to folders, need a local disk. Behind a URI, make an external "
            "table, and append to it or overwrite it.",
        )
    return Path(location)


def exists(location: str) -> bool:
    file = File(location)
    with storage_errors(file, "read") if file.is_remote else os_errors(location, "read"):
        volume = volume_of(file)
        return volume.entry(volume.path) is not None


def _files(location: str) -> Sequence[Found]:
    if not exists(location):
        return []
    file = File(location)
    with storage_errors(file, "read") if file.is_remote else os_errors(location, "read"):
        return list_files(volume_of(file), file).files


def stamps(location: str) -> list[tuple[object, ...]]:
    """They differ once the data files do. An overwrite may give a new file an old one's name."""
    if File(location).is_remote:
        return list(_files(location))
    with os_errors(location, "read"):
        facts = ((found, os.stat(os.path.join(location, *found.parts))) for found in _files(location))
        return [(*found, stat.st_ino, stat.st_mtime_ns) for found, stat in facts]


def is_empty(location: str) -> bool:
    if File(location).is_remote:
        return not _files(location)
    with os_errors(location, "read"):
        return not os.path.lexists(location) or (os.path.isdir(location) and not os.listdir(location))


def partitions_in(location: str, keys: Sequence[str]) -> frozenset[Partition]:
    wanted, folders = [key.lower() for key in keys], {found.parts[:-1] for found in _files(location)}
    return frozenset(
        names
        for names in folders
        if len(names) == len(wanted) and [key.lower() for key, _ in hive.pairs_of(names)] == wanted
    )


def make(location: str) -> None:
    if not File(location).is_remote:
        with os_errors(location, "make"):
            os.makedirs(location, exist_ok=True)


def _inside(location: str, partition: Partition) -> Path:
    """What a link among the partitions leads to is not the table's to delete."""
    root = local(location)
    if not (path := root.joinpath(*partition)).resolve().is_relative_to(root.resolve()):
        raise file_error(str(path), "it is a link to a folder outside the table. Remove the link")
    return path


def remove(location: str, partition: Partition = ()) -> None:
    path = _inside(location, partition)
    with os_errors(str(path), "remove"):
        if path.is_symlink():
            path.unlink()
        elif path.exists():
            shutil.rmtree(path)
    for parent in path.parents[: max(len(partition) - 1, 0)]:
        remove_if_empty(str(parent))


def remove_if_empty(location: str) -> None:
    with suppress(OSError):
        os.rmdir(location)


def move(old: str, new: str) -> None:
    if not is_empty(new):
        raise file_error(new, "it exists already. Remove it, or choose another name")
    if local(old).exists():
        with os_errors(old, "move"):
            local(new).parent.mkdir(parents=True, exist_ok=True)
            remove_if_empty(new)
            os.rename(old, new)
