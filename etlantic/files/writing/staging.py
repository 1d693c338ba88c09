"""Outputs are written out of sight and renamed into place only when all of them are complete."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from types import TracebackType

import attrs

from etlantic.files.options import file_error, format_of

if sys.platform != "win32":
    import fcntl

# Hidden from globs and from every engine's folder reader.
_PREFIX = ".etlantic-staging-"
_in_use: set[Path] = set()
_renaming = threading.Lock()


@attrs.define
class _Move:
    target: Path
    folder: Path
    # Whether the files of `new` join those in `target` instead of replacing them.
    append: bool

    @property
    def new(self) -> Path:
        return self.folder / "new.partial"

    @property
    def old(self) -> Path:
        return self.folder / "old.partial"


class Staging:
    """Hands out places to write. If the block ends without an error, what was written replaces the targets."""

    def __init__(self) -> None:
        self._moves: list[_Move] = []
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Staging:
        return self

    def place_for(self, path: str, *, append: bool = False) -> Path:
        """A path that does not exist yet, on the target's file system, for a file or a folder."""
        target = Path(os.path.realpath(path))
        for move in self._moves:
            if target.is_relative_to(move.target) or move.target.is_relative_to(target):
                raise file_error(path, "another output goes to the same place. Give each output a path of its own")
        _check_replaceable(target, path, append)
        # Folders are made only on success, so staging happens in the nearest one that exists.
        parent = next(folder for folder in target.parents if folder.exists())
        _remove_abandoned(parent)
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        _in_use.add(folder)
        self._cleanup.callback(_in_use.discard, folder)
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        self._cleanup.enter_context(_locked(folder))
        (folder / "locked").touch()
        self._moves.append(_Move(target, folder, append))
        return self._moves[-1].new

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        with self._cleanup:
            if error is None:
                for move in self._moves:
                    _flush(move.new)
                with _uninterrupted(), _renaming, contextlib.ExitStack() as undo:
                    for move in self._moves:
                        (_add if move.append and move.target.exists() else _replace)(move, undo)
                    undo.pop_all()


def abandon_all() -> None:
    """For a process that is about to exit: lets renames that have begun finish, and allows no more."""
    _renaming.acquire()
    for folder in list(_in_use):
        shutil.rmtree(folder, ignore_errors=True)


def _check_replaceable(target: Path, shown: str, append: bool) -> None:
    if not target.exists():
        return
    if not (target.is_file() or target.is_dir()):
        raise file_error(shown, "it is a device or a pipe. Name a file, or `-` for standard output")
    if append:
        if target.is_file():
            raise file_error(shown, "it is one file, and only a folder can be appended to")
    elif target.is_dir():
        for item in target.rglob("*"):
            if item.is_dir() and "=" in item.name:
                continue
            if not item.is_file() or not _is_part(item.name):
                raise file_error(
                    shown, f"this folder holds {item.name!r}, which no run wrote. Name another, or empty it"
                )
        if Path.cwd().is_relative_to(target):
            raise file_error(shown, "it is the working folder. Name a file or a folder inside it")


def _is_part(name: str) -> bool:
    if re.fullmatch(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|\..*\.crc|\.DS_Store", name):
        return True
    return format_of(name) is not None and re.match(r"part[-.]|data_\d|[0-9a-f]{8}", name) is not None


def _replace(move: _Move, undo: contextlib.ExitStack) -> None:
    new, old, target = move.new, move.old, move.target
    if not target.exists():
        _rename_new(new, target, undo)
        return
    if new.is_dir() == target.is_dir():
        new.chmod(stat.S_IMODE(target.stat().st_mode))
    if _exchange(new, target):
        undo.callback(_exchange, new, target)
    elif new.is_file() and target.is_file():
        try:
            os.link(target, old)
        except OSError:
            shutil.copy2(target, old)
        new.replace(target)
        undo.callback(old.replace, target)
    else:
        _rename_new(target, old, undo)
        _rename_new(new, target, undo)


def _add(move: _Move, undo: contextlib.ExitStack) -> None:
    for part in [item for item in move.new.rglob("*") if item.is_file()]:
        if not (target := move.target / part.relative_to(move.new)).exists():
            _rename_new(part, target, undo)


def _rename_new(source: Path, target: Path, undo: contextlib.ExitStack) -> None:
    for folder in reversed([folder for folder in target.parents if not folder.exists()]):
        folder.mkdir()
        undo.callback(folder.rmdir)
    source.rename(target)
    undo.callback(target.rename, source)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two paths in one step, where the system can, so that a folder is never absent."""
    if sys.platform != "linux" or not hasattr(libc := ctypes.CDLL(None), "renameat2"):
        return False
    from_working_folder, exchange = -100, 2
    return bool(libc.renameat2(from_working_folder, bytes(one), from_working_folder, bytes(other), exchange) == 0)


def _flush(path: Path) -> None:
    """Puts the data on disk before its name, so that a power cut cannot leave a short file under that name."""
    for item in path.rglob("*") if path.is_dir() else [path]:
        if item.is_file():
            with item.open("rb+") as written:
                os.fsync(written.fileno())


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C and SIGTERM back until the renames are done."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {
        n: signal.signal(n, lambda n, _: received.append(n)) for n in numbers if signal.getsignal(n) is not None
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for held in received:
            signal.raise_signal(held)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Tries for a lock that the system lets go of when its process dies."""
    if sys.platform == "win32":
        yield False
        return
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            taken = True
        except OSError:
            taken = False
        yield taken
    finally:
        os.close(handle)


def _remove_abandoned(parent: Path) -> None:
    """Removes what killed runs left, unless it holds the only copy of an old output."""
    for folder in parent.glob(f"{_PREFIX}*"):
        if (folder / "locked").exists() and not (folder / "old.partial").is_dir():
            with contextlib.suppress(OSError), _locked(folder) as abandoned:
                if abandoned:
                    shutil.rmtree(folder)
