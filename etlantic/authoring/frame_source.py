"""Whatever a user passes as an input, frames included."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs

from etlantic.analysis.provenance import with_provenance
from etlantic.errors import EtlanticError
from etlantic.facade.frame import Frame
from etlantic.interface.program import EngineTable
from etlantic.io.entrance import as_source
from etlantic.io.memory import DatasetSource
from etlantic.io.source import ReadRequest, Source
from etlantic.ir.provenance import CELL, URI


def source_for(data: Any) -> Source:
    return _FrameSource(data) if isinstance(data, Frame) else as_source(data)


class _FrameSource(DatasetSource):
    def __init__(self, frame: Frame) -> None:
        super().__init__(frame._dataset())
        self._frame = frame

    def open(self, request: ReadRequest) -> EngineTable:
        table = super().open(request)
        return attrs.evolve(table, trace=partial(self._traced, table, request))

    def _traced(self, table: EngineTable, request: ReadRequest, names: Sequence[str]) -> EngineTable:
        from etlantic.functions import input_file_name

        frame = self._frame
        try:
            if frame._dialect.session:
                frame = frame.withColumn(URI, input_file_name())
            else:
                # Its steps may have changed the values, so a file's cell stands only for one that could not be read.
                invalid = {field.name for field in frame._relation.schema if "invalid" in field.states}
                names = [name for name in names if not name.startswith(CELL) or name.removeprefix(CELL) in invalid]
                frame = frame._with(with_provenance(frame._relation, names))
        except EtlanticError:
            # Such rows, as those of a grouping, come from no one file.
            return table
        return DatasetSource(frame._dataset()).open(request)
