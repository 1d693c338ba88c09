"""What is new in a folder: the files that no earlier run took.

A file's mark is its place. Its size and times spare reading it again, and its checksum tells a file that was touched or
moved from one that has changed.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from pathlib import PurePath
from typing import NamedTuple

import attrs
import pyarrow as pa

from etlantic.interface.program import EngineTable
from etlantic.io.files.filesystems import storage_errors
from etlantic.io.files.options import File, os_errors
from etlantic.io.files.reading.listing import Found, Listing
from etlantic.io.files.reading.locate import data_files
from etlantic.io.files.reading.volumes import ArrowVolume
from etlantic.io.files.source import FileSource
from etlantic.io.files.tables import arrow_schema
from etlantic.io.source import ReadRequest, Source
from etlantic.ir.definition import InputPort
from etlantic.loads.incremental import Incremental
from etlantic.loads.increments import Increment, Memory, View
from etlantic.runtime.inputs import open_input
from etlantic.stores.ledger import MARKS


class _Mark(NamedTuple):
    # From the folder that the input names.
    name: str
    stamp: list[int]
    checksum: str


@attrs.frozen(eq=False, slots=False)
class _Candidate:
    """One file of those that a path of the input stands for."""

    file: File
    listing: Listing
    found: Found

    @property
    def _path(self) -> PurePath:
        return self.listing.base.joinpath(*self.found.parts)

    @property
    def place(self) -> str:
        volume = self.listing.volume
        return volume.shown(volume.real(self._path)).encode(errors="backslashreplace").decode()

    def _errors(self) -> AbstractContextManager[None]:
        return storage_errors(self.file, "read") if self.file.is_remote else os_errors(self.file.shown, "read")

    def stamp(self) -> list[int]:
        with self._errors():
            if isinstance(volume := self.listing.volume, ArrowVolume):
                remote = volume.system.get_file_info(str(self._path))
                return [remote.size, remote.mtime_ns]
            local = os.stat(self._path)
            return [local.st_size, local.st_mtime_ns, local.st_ctime_ns]

    @cached_property
    def checksum(self) -> str:
        volume, path = self.listing.volume, str(self._path)
        with (
            self._errors(),
            volume.system.open_input_file(path) if isinstance(volume, ArrowVolume) else open(path, "rb") as file,
        ):
            return hashlib.file_digest(file, "sha256").hexdigest()


class FileIncrement(Increment):
    def __init__(self, given: Incremental, port: InputPort) -> None:
        super().__init__(given, port)
        files = given.source.files if isinstance(given.source, FileSource) else None
        if files is None or any(file.path.startswith(("http://", "https://")) for file in files):
            raise self.bad("without cursor= it is the files that are new in a folder, and this is none. Name a cursor")
        self._files = files

    @property
    def stream(self) -> str:
        return f"{self.given.name or 'files'}: {self.port.name}"

    def views(self, memories: Mapping[str, Memory]) -> dict[str, Source]:
        listings = {file: data_files(file) for file in self._files}
        candidates = (_Candidate(file, listing, found) for file, listing in listings.items() for found in listing.files)
        stamps = {each: each.stamp() for each in candidates}
        new = {output: tuple(self._take(memory, stamps)) for output, memory in memories.items()}
        views = {files: View(self.given.source, partial(self._read, files, stamps)) for files in new.values()}
        return {output: views[files] for output, files in new.items()}

    def _take(self, memory: Memory, stamps: Mapping[_Candidate, list[int]]) -> list[_Candidate]:
        self.require_continuity(memory)
        if memory.is_replaced and not stamps and memory.table.kind in ("append", "merge"):
            raise self.bad(
                f"it has no files now, so a backfill would empty {memory.table.name!r}. Put back the files that "
                "earlier runs took, or drop the table"
            )
        places = memory.marks["mark"].to_pylist()
        marks = {
            place: _Mark(*json.loads(detail.as_py()))
            for place, detail in zip(places, memory.marks["detail"], strict=True)
        }
        by_content = {(mark.name, mark.checksum): place for place, mark in marks.items()}
        # As it was, since a list may name a workbook once for each of its sheets.
        known, new = dict(marks), []
        for each, stamp in stamps.items():
            if (earlier := known.get(place := each.place)) and earlier.stamp == stamp:
                continue
            marks[place] = mark = _Mark("/".join(each.found.parts), stamp, each.checksum)
            if earlier is None:
                was_at = by_content.get((mark.name, mark.checksum))
                has_moved = was_at is not None and os.path.isabs(was_at) and not os.path.exists(was_at)
                new += [] if has_moved else [each]
            elif earlier.checksum != mark.checksum:
                if memory.table.kind == "append":
                    raise self.bad(
                        f"{mark.name!r} has changed since it was appended to {memory.table.name!r}, and taking it "
                        "again might double rows. Give each delivery a name of its own, name a cursor=, or backfill"
                    )
                new.append(each)
        columns = [list(marks), list(map(json.dumps, marks.values())), [1] * len(marks)]
        memory.keep({"input": self.port.name}, pa.table(columns, schema=arrow_schema(MARKS)))
        return new

    def _read(
        self, files: Sequence[_Candidate], stamps: Mapping[_Candidate, list[int]], request: ReadRequest
    ) -> EngineTable:
        request.inferred["new files"] = str(len(files))
        by_path = {file: list(some) for file, some in groupby(files, attrgetter("file"))}
        chosen = tuple(
            attrs.evolve(some[0].listing, files=[each.found for each in some], skipped={}, underscored=())
            for some in by_path.values()
        )
        table = open_input(FileSource(tuple(by_path), chosen), request, self.port.terms)
        # From here on, the table itself notices a change.
        if changed := next((each.found for each in files if each.stamp() != stamps[each]), None):
            raise self.bad(f"{changed.name!r} is still being written. Run again when it is complete")
        return table
