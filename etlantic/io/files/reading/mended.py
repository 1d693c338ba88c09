"""Rejected rows that come back from a table or a frame, where every cell is still text."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

import attrs

from etlantic.interface.program import EngineTable
from etlantic.io.files.options import File, os_errors
from etlantic.io.files.reading.fetching import copying
from etlantic.io.files.reading.opening import open_files
from etlantic.io.files.tables import arrow_schema
from etlantic.io.files.writing.formats import Encoding
from etlantic.io.session import Dataset
from etlantic.io.source import ReadRequest
from etlantic.ir.provenance import CELL


def read_as_csv(table: EngineTable, request: ReadRequest) -> EngineTable:
    """They go through a private CSV file, so that they mean what they would in one of the user's."""
    with os_errors(None, "write"), copying() as (folder, leased):
        path = folder / "rejects.csv"
        with closing(Encoding("csv").open(path, table.schema, arrow_schema(table.schema))) as writer:
            for piece in filter(len, Dataset(request.session, table).pieces()):
                writer.add(writer.encode(piece))
        lease = leased([path]).lease
    typed = open_files([File(path, separator=",", skip_lines=0, skip_footer=0)], request)

    def holding(found: EngineTable) -> EngineTable:
        return attrs.evolve(found, leases=found.leases | {lease}, remake=None)

    def trace(names: Sequence[str]) -> EngineTable:
        assert typed.trace
        return holding(typed.trace([name for name in names if name.startswith(CELL)]))

    return attrs.evolve(holding(typed), trace=trace)
