"""Files as the destination of an output."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from pathlib import Path, PurePath, PurePosixPath

from etlantic.io.destination import Destination
from etlantic.io.files.filesystems import Uri, storage_errors
from etlantic.io.files.options import os_errors
from etlantic.io.files.writing.contents import Names, table_folders
from etlantic.io.files.writing.local import LocalFile, LocalFolder
from etlantic.io.files.writing.parts import write_parts
from etlantic.io.files.writing.placement import Placement, StandardOutput
from etlantic.io.files.writing.target import Target
from etlantic.io.session import Dataset
from etlantic.ir.schema import Schema


class FileDestination(Destination):
    takes_all_rows = True

    def __init__(self, target: Target) -> None:
        self._target = target
        self._placement: Placement | None = None
        self._is_written = False
        # The partitions that got rows.
        self.partitions: set[Names] = set()

    @property
    def shown(self) -> str:
        return self._target.file.shown

    @property
    def commit_order(self) -> tuple[bool, str]:
        return self._target.file.is_remote, str(table_folders(self._place())[0])

    @property
    def may_hold_rows(self) -> bool:
        return self._target.file.is_remote or os.path.exists(self._target.file.path)

    def check(self, schema: Schema) -> None:
        self._target.check(schema)

    def overlaps(self, other: Destination) -> bool:
        if not isinstance(other, FileDestination) or "-" in (self.shown, other.shown):
            return False
        ours, theirs = self._place(), other._place()
        return ours.is_relative_to(theirs) or theirs.is_relative_to(ours)

    def prepare(self, rows: Dataset) -> int:
        runs_elsewhere = rows.session.compiler.files.runs_elsewhere(rows.session.connection)
        with self._errors():
            self._placement = placement = _placement(self._target, runs_elsewhere)
            if not placement.begin():
                return 0
            is_shared = not (runs_elsewhere and self._target.file.is_remote)
            count, parts = write_parts(rows, placement.target, placement.stage, engine_sees_stage=is_shared)
            placement.take(parts)
        self._is_written, self.partitions = True, {part.folders for part in parts if part.folders}
        return count

    def bytes_prepared(self) -> int:
        return self._placement.size() if self._placement else 0

    def commit(self) -> None:
        if self._placement and self._is_written:
            with self._errors():
                self._placement.commit()

    def abort(self) -> None:
        if self._placement:
            with self._errors():
                self._placement.undo()

    def close(self) -> None:
        if self._placement:
            self._placement.close()

    def _errors(self) -> AbstractContextManager[None]:
        file = self._target.file
        return storage_errors(file, "write") if file.is_remote else os_errors(file.path, "write")

    def _place(self) -> PurePath:
        if not self._target.file.is_remote:
            return Path(os.path.realpath(self._target.file.path))
        uri = Uri.of(self._target.file)
        # Only Azure has more than credentials before the `@`.
        store = uri.authority if uri.scheme.startswith("abfs") else uri.authority.rpartition("@")[2]
        return PurePosixPath("s3" if uri.scheme.startswith("s3") else uri.scheme, store, uri.path)


def _placement(target: Target, runs_elsewhere: bool) -> Placement:
    if target.file.path == "-":
        return StandardOutput(target)
    if target.file.is_remote:
        from etlantic.io.files.writing.remote import remote_placement

        return remote_placement(target)
    return (LocalFolder if target.is_folder else LocalFile)(target, may_stage_apart=not runs_elsewhere)
