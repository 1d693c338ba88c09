"""Files as the source of an input."""

from __future__ import annotations

import os
from pathlib import PurePath

import attrs

from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable
from etlantic.io.files.options import File, format_of
from etlantic.io.files.reading.listing import Listing
from etlantic.io.files.reading.locate import is_archive
from etlantic.io.files.reading.opening import open_files
from etlantic.io.source import ReadRequest, Source


@attrs.frozen
class FileSource(Source):
    files: tuple[File, ...]
    # For each of them, what is to be read of it, if not all.
    only: tuple[Listing, ...] | None = attrs.field(default=None, eq=False)

    @property
    def origin(self) -> str:
        """Folders, so that each day's export may have a name of its own."""
        # An empty list may as well be one of rows.
        return f"files in {', '.join(sorted(set(map(_folder_of, self.files))))}" if self.files else super().origin

    def open(self, request: ReadRequest) -> EngineTable:
        with engine_errors(request.session.compiler.name):
            return open_files(self.files, request, self.only) if self.files else request.table([])


def _folder_of(file: File) -> str:
    shown = file.shown
    is_file = format_of(shown) or is_archive(shown) or "*" in os.path.basename(shown)
    folder = os.path.dirname(shown) if is_file else shown.rstrip("/")
    return folder if file.is_remote else PurePath(os.path.normpath(folder)).as_posix()
