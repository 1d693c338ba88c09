"""Putting a file or a folder in its place on a local disk."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path, PurePath

import pyarrow as pa

from etlantic.io.files.options import File, file_error
from etlantic.io.files.writing.access import check_writable, copy_access
from etlantic.io.files.writing.changes import Change, Part, is_left_alone, not_ours, plan_change
from etlantic.io.files.writing.contents import SUCCESS, Contents, Entry, Names, is_work, table_folders
from etlantic.io.files.writing.formats import Encoding
from etlantic.io.files.writing.journal import Step, Turn, finish_interrupted, replace_file
from etlantic.io.files.writing.placement import Placement
from etlantic.io.files.writing.staging import flush, homes_of, make_folders, nearest_folder, open_stage
from etlantic.io.files.writing.target import Target

_MODELS_COMPARED = 100
_FLUSHED_TOGETHER = 16


class LocalContents(Contents):
    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path

    def kind_of(self, path: PurePath) -> str | None:
        return "folder" if os.path.isdir(path) else "file" if os.path.lexists(path) else None

    def names_in(self, folder: PurePath) -> list[str]:
        return os.listdir(folder) if os.path.isdir(folder) else []

    def entries(self, below: Names = ()) -> Iterator[Entry]:
        # Another run may be changing it. The look that counts is taken in our turn.
        with contextlib.suppress(FileNotFoundError), os.scandir(self.path.joinpath(*below)) as listed:
            for item in listed:
                names = (*below, item.name)
                if item.is_dir(follow_symlinks=False):
                    if not is_work(item.name):
                        yield Entry(names, "folder")
                        yield from self.entries(names)
                else:
                    kind = "file" if item.is_file(follow_symlinks=False) else "other"
                    yield Entry(names, kind, item.stat(follow_symlinks=False).st_size)

    def open(self, names: Names) -> pa.NativeFile:
        return pa.OSFile(str(self.path.joinpath(*names)))


class _Local(Placement):
    def __init__(self, target: Target, *, may_stage_apart: bool = True) -> None:
        """An engine on other machines may see only the output's own surroundings, so it may not stage apart."""
        super().__init__(target)
        # A link stays, and what it points at is replaced.
        self._path = Path(os.path.realpath(target.file.path))
        self._may_stage_apart = may_stage_apart

    def take(self, parts: Sequence[Part]) -> None:
        super().take(parts)
        if len(parts) < _FLUSHED_TOGETHER:
            for part in parts:
                flush(part.staged)
            return
        # A disk serves the flushes that wait side by side in one go.
        with ThreadPoolExecutor(_FLUSHED_TOGETHER) as pool:
            list(pool.map(flush, (part.staged for part in parts)))

    def _is_left_alone(self) -> bool:
        if is_left_alone(self.target, os.path.lexists(self._path) or os.path.lexists(self.target.file.path)):
            return True
        if self._path.exists():
            if not (self._path.is_file() or self._path.is_dir()):
                raise file_error(self._shown, "it is a device or a pipe. Name a file, or `-` for standard output")
            check_writable(self._path, self._shown)
        return False

    def _open_stage(self, homes: Sequence[Path]) -> None:
        make_folders(homes[0], self._cleanup)
        goal = nearest_folder(self._path)
        if self._may_stage_apart:
            # The folder that holds an output is often read whole.
            homes = [homes[0].parent, *homes]
        self._stage = open_stage(homes, goal, self._cleanup, may_be_temporary=self._may_stage_apart)


class LocalFile(_Local):
    def begin(self) -> bool:
        if self._is_left_alone():
            return False
        if self._path.is_dir():
            raise file_error(self._shown, "it is a folder. Name a file")
        folder = self._path.parent
        self._open_stage([folder] if table_folders(folder) == [folder] else homes_of(folder))
        return True

    def commit(self) -> None:
        new = self._parts[0].staged
        make_folders(self._path.parent, self._undo)
        if self._is_left_alone():
            return
        if self.target.mode == "overwrite":
            if self._path.is_file():
                copy_access(self._path, new)
            replace_file(new, self._path, self._undo)
            return
        try:
            _create(new, self._path)
        except FileExistsError:
            is_left_alone(self.target, exists=True)
        else:
            self._undo.callback(self._path.unlink)


class LocalFolder(_Local):
    def begin(self) -> bool:
        finish_interrupted(self._path, self._shown)
        if self._is_left_alone():
            return False
        self._planned()
        self._open_stage(homes_of(self._path))
        return True

    def commit(self) -> None:
        make_folders(homes_of(self._path)[0], self._undo)
        turn = Turn(self._path, self._shown)
        self._cleanup.callback(turn.end)
        if self._is_left_alone():
            return
        change = self._planned(folds_case=turn.folds_case)
        models = _Models(self._path, change.old_parts)
        for names, staged in change.added.items():
            models.lend(names, staged)
        if not self._path.is_dir():
            self._place_whole(change, models)
        elif change.added and not self._swap(change, models):
            turn.apply(self._steps(change.over_old_names(), models), self.stage, self._undo)

    def _planned(self, *, folds_case: bool = False) -> Change:
        change = plan_change(self.target, LocalContents(self._path), self._parts, folds_case=folds_case)
        swapped = None if change.swappable is None else self._path.joinpath(*change.swappable)
        if swapped and swapped.is_dir() and Path.cwd().is_relative_to(swapped):
            raise file_error(self._shown, "it is the working folder. Name a file or a folder inside it")
        for names in {old[:depth] for old in change.removed for depth in range(1, len(old) + 1)}:
            if (path := self._path.joinpath(*names)).exists():
                check_writable(path, self._shown, "a part of it")
        return change

    def _place_whole(self, change: Change, models: _Models) -> None:
        tree = self._tree(change, (), models, self._undo)
        if self._path.is_file():
            copy_access(self._path, next(path for path in tree.rglob("part-*") if path.is_file()))
            if _exchange(tree, self._path):
                self._undo.callback(_exchange, tree, self._path)
                return
            self._path.rename(old := self.stage / "old")
            self._undo.callback(old.rename, self._path)
        make_folders(self._path.parent, self._undo)
        tree.rename(self._path)
        self._undo.callback(self._path.rename, tree)

    def _swap(self, change: Change, models: _Models) -> bool:
        """Makes the whole change in one step, where the system can."""
        if change.swappable is None:
            return False
        folder, depth = self._path.joinpath(*change.swappable), len(change.swappable)
        with contextlib.ExitStack() as undo:
            tree = self._tree(change, change.swappable, models, undo)
            if not _exchange(tree, folder):
                return False
            undo.callback(_exchange, tree, folder)
            known = {names[depth:] for names in (*change.removed, *change.added)}
            for entry in LocalContents(tree).entries():
                if entry.kind != "folder" and entry.names not in known:
                    raise not_ours(self.target, entry.names[-1])
            self._undo.push(undo.pop_all())
        return True

    def _tree(self, change: Change, top: Names, models: _Models, undo: contextlib.ExitStack) -> Path:
        """The new folder `top`, complete but still in the stage."""
        tree = self.stage / "tree"
        for names in [top, *_folders(change, len(top))]:
            (folder := tree.joinpath(*names[len(top) :])).mkdir()
            models.lend(names, folder)
        for names, staged in change.added.items():
            staged.rename(place := tree.joinpath(*names[len(top) :]))
            undo.callback(place.rename, staged)
        return tree

    def _steps(self, change: Change, models: _Models) -> list[Step]:
        """Partition by partition, so that few are between old and new at any time."""
        steps: list[Step] = []
        for at, names in enumerate(_folders(change, 0)):
            if not (place := self._path.joinpath(*names)).exists():
                (folder := self.stage / f"{at}.folder").mkdir()
                models.lend(names, folder)
                steps.append((folder.name, place))
        files = {names: staged.name for names, staged in change.added.items()} | dict.fromkeys(change.removed)
        # A checksum goes before the file that it describes is replaced.
        order = sorted(files, key=lambda n: (n == (SUCCESS,), n[:-1], not n[-1].endswith(".crc"), files[n] is None))
        return steps + [(files[names], self._path.joinpath(*names)) for names in order]


@contextlib.contextmanager
def text_file(file: File) -> Iterator[Callable[[str], None]]:
    """Refuses at once if `file` cannot be replaced, and gives the function that replaces it."""
    if file.is_remote:
        raise file_error(file.shown, "it can be saved only on a local disk. Name a local file")

    def save(text: str) -> None:
        (staged := placement.stage / "text.partial").write_text(text, encoding="utf-8")
        placement.take([Part((), "", staged)])
        placement.commit()

    with contextlib.closing(LocalFile(Target(file, Encoding("json"), is_folder=False))) as placement:
        placement.begin()
        yield save


class _Models:
    """For each new file and folder, the old one whose access rights it takes."""

    def __init__(self, root: Path, old_parts: Sequence[Names]) -> None:
        self._root = root
        by_folder: dict[Names, list[Names]] = {}
        for names in old_parts:
            by_folder.setdefault(names[:-1], []).append(names)
        self._by_folder = by_folder
        self._usual = self._most_private(old_parts)

    def lend(self, names: Names, new: Path) -> None:
        model: Names | None = names
        if not self._root.joinpath(*names).exists() or self._root.is_file():
            if new.is_dir():
                model = self._usual[: len(names)] if self._usual and len(self._usual) > len(names) else None
            else:
                model = self._most_private(self._by_folder.get(names[:-1], ())) or self._usual
        if model is not None:
            copy_access(self._root.joinpath(*model), new)

    def _most_private(self, parts: Sequence[Names]) -> Names | None:
        def rights(names: Names) -> int:
            return (self._root.joinpath(*names).stat().st_mode & 0o077).bit_count()

        return min(islice(parts, _MODELS_COMPARED), key=rights, default=None)


def _folders(change: Change, below: int) -> list[Names]:
    """The folders of the new files, parents first."""
    return sorted({names[:depth] for names in change.added for depth in range(below + 1, len(names))})


def _create(new: Path, target: Path) -> None:
    """Raises `FileExistsError` if another writer came first, which a rename would not."""
    try:
        os.link(new, target)
    except FileExistsError:
        raise
    except OSError:
        target.touch(exist_ok=False)
        try:
            new.replace(target)
        except OSError:
            target.unlink()
            raise


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two paths in one step, where the system can."""
    if sys.platform != "linux" or not hasattr(libc := ctypes.CDLL(None), "renameat2"):
        return False
    from_working_folder, exchange = -100, 2
    return bool(libc.renameat2(from_working_folder, bytes(one), from_working_folder, bytes(other), exchange) == 0)
