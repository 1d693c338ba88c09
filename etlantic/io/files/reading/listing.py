"""The files below a folder or matched by a glob, on any volume."""

from __future__ import annotations

import fnmatch
import os
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

import attrs

from etlantic.errors import suggest
from etlantic.io.files import hive
from etlantic.io.files.options import File, file_error
from etlantic.io.files.reading.table_formats import refuse_tables
from etlantic.io.files.reading.volumes import Entry, Volume

_GLOB = re.compile(r"[*?[]")
_HIDDEN = (".", "_", "~$")
_SYSTEM = frozenset(("Thumbs.db", "desktop.ini", "lost+found", "$RECYCLE.BIN", "System Volume Information"))
_TEMPORARY = re.compile(r"(?is).*(\.(partial|part|tmp|temp|crdownload|inprogress|_copying_|bak|swp)|~)")
_NOTES = re.compile(r"(?is).*\.(md|rst|crc|md5|sha1|sha256)|(readme|licen[cs]e|notice)(\.txt)?|readme[-_ ][^.]*")


class Found(NamedTuple):
    # The names from the listing's base down to the file.
    parts: tuple[str, ...]
    size: int
    # How many of them the glob matched.
    matched: int = 0
    # How many of them, from the top, cannot be partitions.
    above: int = 0

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def folders(self) -> tuple[str, ...]:
        return self.parts[self.above : -1]


@attrs.frozen
class Listing:
    volume: Volume
    base: PurePath
    files: Sequence[Found]
    # The names of what may hold data and was left out, by the reason.
    skipped: dict[str, list[str]] = attrs.field(factory=dict)
    # The files that were hidden by a leading underscore.
    underscored: Sequence[str] = ()


class _Place(NamedTuple):
    parts: tuple[str, ...]
    real: PurePath
    # The parts of the glob that are still to match.
    pattern: tuple[str, ...]
    matched: int = 0


def list_files(volume: Volume, file: File, patterns: Iterable[PurePath] = ()) -> Listing:
    """A name that exists is never a glob. Otherwise `patterns`, if there are any, say what the volume's path means."""
    path = volume.path
    if (entry := volume.entry(path)) and not entry.is_folder:
        return Listing(volume, path.parent, [Found((path.name,), entry.size or 0, 1)])
    globs = [path] if entry else list(patterns) or [path]
    is_glob = not entry and (globs != [path] or _GLOB.search(str(path)))
    base = _fixed_part(volume, globs) if is_glob else path
    # The writers are not loaded for a single file.
    from etlantic.io.files.writing.recovery import settle

    settle(volume.file_at(base))
    if not _is_folder(volume, base):
        raise file_error(file.shown, f"no such file or folder. {_hint(volume, path)}")
    walk = _Walk(volume, base)
    walk.run([glob.parts[len(base.parts) :] for glob in globs])
    refuse_tables(volume, walk.folders, walk.listed)
    # The order of whole paths, in which the rows are read.
    files = sorted(walk.files.values(), key=lambda found: "/".join(found.parts))
    return Listing(volume, base, files, walk.skipped, walk.underscored)


def _is_folder(volume: Volume, path: PurePath) -> bool:
    entry = volume.entry(path)
    return entry is not None and entry.is_folder


def _fixed_part(volume: Volume, globs: Sequence[PurePath]) -> PurePath:
    base = type(globs[0])()
    for names in zip(*(glob.parts[:-1] for glob in globs), strict=False):
        if len(set(names)) > 1 or (_GLOB.search(names[0]) and not _is_folder(volume, base / names[0])):
            break
        base /= names[0]
    return base


def _hint(volume: Volume, path: PurePath) -> str:
    names = [entry.name for entry in volume.entries(path.parent)] if _is_folder(volume, path.parent) else []
    hint = suggest(path.name, names)
    return hint if hint.startswith("Did") else "Check the path"


class _Walk:
    """Links are followed last, so that a file with several names is read once, under its own."""

    def __init__(self, volume: Volume, base: PurePath) -> None:
        self._volume, self._base = volume, base
        self._waiting: deque[tuple[_Place, Entry]] = deque()
        self._visited: dict[tuple[PurePath, tuple[str, ...]], tuple[str, ...]] = {}
        self.files: dict[str, Found] = {}
        self.folders: dict[PurePath, list[str]] = defaultdict(list)
        self.listed: dict[PurePath, set[str]] = {}
        self.skipped: dict[str, list[str]] = defaultdict(list)
        self.underscored: list[str] = []

    def run(self, patterns: Iterable[tuple[str, ...]]) -> None:
        real = self._volume.real(self._base)
        for pattern in patterns:
            self._visit(_Place((), real, pattern))
        while self._waiting:
            place, entry = self._waiting.popleft()
            if entry.is_folder:
                self._visit(place._replace(parts=(*place.parts, entry.name), real=self._real(place, entry)))
            else:
                self._add(place, entry)

    def _real(self, place: _Place, entry: Entry) -> PurePath:
        return PurePath(entry.target) if entry.target else place.real / entry.name

    def _visit(self, place: _Place) -> None:
        if (place.real, place.pattern) in self._visited:
            self._note_twin(place.parts, self._visited[place.real, place.pattern])
            return
        self._visited[place.real, place.pattern] = place.parts
        step, rest = place.pattern[0] if place.pattern else None, place.pattern[1:]
        entries = sorted(self._volume.entries(self._base.joinpath(*place.parts), is_walk=step in (None, "**")))
        self.listed[place.real] = {entry.name for entry in entries}
        if step is None:
            chosen = self._data(entries)
        elif step == "**":
            self._visit(place._replace(pattern=rest, matched=len(place.parts)))
            chosen = self._data([entry for entry in entries if entry.is_folder]) if rest else []
        else:
            chosen = self._matching(entries, place)
            place = place._replace(pattern=rest, matched=len(place.parts) + 1)
        for entry in chosen:
            if entry.target is None:
                self._waiting.appendleft((place, entry))
            # A link to a folder above would lead round in a circle.
            elif not place.real.is_relative_to(entry.target):
                self._waiting.append((place, entry))

    def _matching(self, entries: list[Entry], place: _Place) -> list[Entry]:
        """A glob takes a hidden or temporary name only if it spells out that start or that end."""
        step, *rest = place.pattern
        entries = [entry for entry in entries if entry.is_folder] if rest else entries
        if exact := [entry for entry in entries if entry.name == step]:
            return exact
        names = set(fnmatch.filter((entry.name for entry in entries), step))
        matches = [entry for entry in entries if entry.name in names]
        return matches if step.startswith(_HIDDEN) else self._data(matches, is_ending_free=step.endswith("*"))

    def _data(self, entries: list[Entry], *, is_ending_free: bool = True) -> list[Entry]:
        # `_key=1` is a partition, but beside `day=1` it is someone's work in progress.
        has_partitions = any(
            entry.is_folder and hive.is_partition(entry.name) and not entry.name.startswith(_HIDDEN)
            for entry in entries
        )
        kept = []
        for entry in entries:
            name, is_partition = entry.name, entry.is_folder and hive.is_partition(entry.name)
            if name.startswith(_HIDDEN) and (has_partitions or not is_partition):
                if is_partition and name.startswith("_"):
                    self.skipped["hidden"].append(name.partition("=")[0] + "=")
                elif name.startswith("_") and not entry.is_folder:
                    self.underscored.append(name)
            elif is_partition or not is_ending_free:
                kept.append(entry)
            elif _TEMPORARY.fullmatch(name):
                self.skipped["temporary"].append(name)
            elif (
                name not in _SYSTEM
                and not name.endswith("_$folder$")
                and (entry.is_folder or not _NOTES.fullmatch(name))
            ):
                kept.append(entry)
        return kept

    def _add(self, place: _Place, entry: Entry) -> None:
        parts = (*place.parts, entry.name)
        if entry.size is None:
            raise file_error(self._volume.shown(self._base.joinpath(*parts)), "it leads to no file. Mend or remove it")
        real = entry.target or os.path.join(place.real, entry.name)
        if real in self.files:
            self._note_twin(parts, self.files[real].parts)
        else:
            self.files[real] = Found(parts, entry.size, place.matched)
            self.folders[place.real].append(entry.name)

    def _note_twin(self, parts: tuple[str, ...], earlier: tuple[str, ...]) -> None:
        if parts != earlier:
            self.skipped["a second name"].append(parts[-1])
