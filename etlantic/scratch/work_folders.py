"""Folders for work in progress. Each is locked while its process lives, so a later run can tell an abandoned one."""

from __future__ import annotations

import atexit
import contextlib
import errno
import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK = "lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS)
_held: set[WorkFolder] = set()


class WorkFolder:
    def __init__(self, path: Path, lock: BaseFileLock | None) -> None:
        self.path, self._lock, self._process = path, lock, os.getpid()

    @classmethod
    def create(cls, parent: Path, prefix: str, mode: int = 0o700) -> WorkFolder:
        while True:
            path = parent / f"{prefix}{uuid.uuid4().hex}"
            path.mkdir(mode)
            try:
                lock = _try_lock(path)
                # Until it was locked, another run may have taken it for abandoned.
                if lock is None or not (path / LOCK).exists():
                    continue
            except (FileNotFoundError, FileExistsError):
                # `Path.mkdir` in the lock raises the second if the folder goes just after it was found.
                continue
            except OSError as failure:
                if failure.errno not in _NO_LOCKS:
                    shutil.rmtree(path, ignore_errors=True)
                    raise
                lock = None
            if (found := stat.S_IMODE(path.stat().st_mode)) & 0o777 != mode:
                with contextlib.suppress(OSError):
                    path.chmod(found & ~0o777 | mode)
            _held.add(folder := cls(path, lock))
            return folder

    @classmethod
    def if_abandoned(cls, path: Path) -> WorkFolder | None:
        """Takes over the folder of a process that has ended."""
        with contextlib.suppress(OSError):
            if path.is_dir() and (lock := _try_lock(path)):
                return cls(path, lock)
        return None

    def outlast(self) -> WorkFolder:
        """It is not removed when the process ends."""
        _held.discard(self)
        return self

    def release(self) -> None:
        """Leaves the folder to a later run."""
        _held.discard(self)
        if self._lock:
            self._lock.release()

    def remove(self) -> None:
        # A forked child inherits the object, but not the folder.
        if self._process != os.getpid():
            return
        with contextlib.suppress(OSError):
            for item in list(self.path.iterdir()):
                if item.name != LOCK:
                    _remove(item)
            (self.path / LOCK).unlink()
        self.release()
        with contextlib.suppress(OSError):
            self.path.rmdir()


def work_folders(parent: Path, prefix: str) -> list[Path]:
    pattern = re.compile(rf"{re.escape(prefix)}[0-9a-f]{{32}}")
    with contextlib.suppress(OSError):
        found = [parent / name for name in os.listdir(parent) if pattern.fullmatch(name)]
        return [path for path in found if not os.path.islink(path)]
    return []


def remove_abandoned(parent: Path, prefix: str, may_go: Callable[[Path], bool] = bool) -> None:
    for path in work_folders(parent, prefix):
        if folder := WorkFolder.if_abandoned(path):
            (folder.remove if may_go(path) else folder.release)()


@atexit.register
def remove_all() -> None:
    """For a process that is about to exit."""
    for folder in list(_held):
        folder.remove()


def _try_lock(folder: Path) -> BaseFileLock | None:
    from filelock import FileLock, Timeout

    # Whoever can see the folder may test its lock.
    lock = FileLock(folder / LOCK, mode=0o666, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def _remove(item: Path) -> None:
    if not stat.S_ISDIR(item.lstat().st_mode):
        item.unlink()
        return
    shutil.rmtree(item, ignore_errors=True)
    if item.exists():
        # It may hold folders that took an output's read-only mode.
        for folder, _, _ in os.walk(item):
            os.chmod(folder, 0o700)
        shutil.rmtree(item)
