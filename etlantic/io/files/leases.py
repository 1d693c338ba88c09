"""What a lazy table needs from the disk until it runs."""

from __future__ import annotations

import contextlib
import os
import time
import weakref
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from etlantic.io.files.options import file_error

# A native frame can outlive everything of ours, so what it reads is kept until the process ends.
_pinned: set[Lease] = set()
# Up to this size, all of a file goes into its checksum.
_SMALL_BYTES = 1 << 18
# Some file systems keep times this coarsely, so a file as young as this can change again under the same time.
_TICK_NANOSECONDS = 2 * 10**9


class _Version(NamedTuple):
    # Tools such as `cp -p` can leave all of these as they were.
    stamp: tuple[int, ...]
    # Any write moves this time, but so does a new mode or link. None where it may not move at all.
    changed_at: int | None
    checksum: int | None


def absolute(path: str) -> str:
    """The very same string if it is absolute already, as a folder's paths are held in several places."""
    return path if (found := os.path.abspath(path)) == path else found


def _stamp(found: os.stat_result) -> tuple[int, ...]:
    return found.st_ino, found.st_size, found.st_mtime_ns


def _checksum(path: str, size: int) -> int | None:
    """Of the bytes that decided how a file is read, where those are few: a Parquet footer, or a small file."""
    with open(path, "rb", buffering=0) as file:
        file.seek(max(size - 8, 0))
        if (tail := file.read(8)).endswith(b"PAR1"):
            file.seek(max(size - 8 - int.from_bytes(tail[:4], "little"), 0))
        elif size <= _SMALL_BYTES:
            file.seek(0)
        else:
            return None
        return zlib.crc32(file.read())


def _version(path: str) -> _Version:
    found = os.stat(path)
    checksum = _checksum(path, found.st_size)
    # On Windows, this is the time of creation.
    is_telling = os.name != "nt" and time.time_ns() - found.st_ctime_ns > _TICK_NANOSECONDS
    return _Version(_stamp(found), found.st_ctime_ns if is_telling or checksum is None else None, checksum)


def _is_unchanged(path: str, earlier: _Version) -> bool:
    try:
        if _stamp(found := os.stat(path)) != earlier.stamp:
            return False
        if found.st_ctime_ns == earlier.changed_at:
            return True
        return earlier.checksum is not None and _checksum(path, found.st_size) == earlier.checksum
    except OSError:
        return False


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


class Lease:
    """Files as they were when their layout was decided. Temporary ones go when nothing needs them any more."""

    def __init__(self, paths: Iterable[str], *, temporary: bool = False) -> None:
        self._versions = {path: _version(path) for path in map(absolute, paths)}
        self._temporary = temporary
        for path in self._versions if temporary else ():
            weakref.finalize(self, _remove, path).atexit = False

    @property
    def size(self) -> int:
        return sum(version.stamp[1] for version in self._versions.values())

    def check(self) -> None:
        for path, version in self._versions.items():
            if not _is_unchanged(path, version):
                raise file_error(
                    path,
                    "it has changed since it was opened. Open it again; "
                    "to write over an input, write all the outputs in one `et.write` call",
                )

    def pin(self) -> None:
        if self._temporary:
            _pinned.add(self)


class JointLease(Lease):
    def __init__(self, parts: Sequence[Lease]) -> None:
        super().__init__(())
        self._parts = parts
        self._versions = {path: version for part in parts for path, version in part._versions.items()}

    def pin(self) -> None:
        for part in self._parts:
            part.pin()
