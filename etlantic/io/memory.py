"""Sources whose data the user passes: Python values, Arrow, an engine's own frame, or an earlier result."""

from __future__ import annotations

from typing import Any

import attrs

from etlantic.interface.compiler import Compiler
from etlantic.interface.failures import engine_errors
from etlantic.interface.program import EngineTable
from etlantic.io.session import Dataset
from etlantic.io.source import ReadRequest, Source, open_session, open_source


class MemorySource(Source):
    reads_when_opened = False

    def __init__(self, data: Any) -> None:
        self._data = data

    def open(self, request: ReadRequest) -> EngineTable:
        with engine_errors(request.session.compiler.name):
            return request.table(self._data)


# What `None` stands for.
LEFT_OUT = MemorySource(None)


class NativeSource(Source):
    reads_when_opened = False
    engine: Compiler[Any]

    def __init__(self, native: Any, engine: Compiler[Any]) -> None:
        self.native, self.engine = native, engine

    def open(self, request: ReadRequest) -> EngineTable:
        compiler = request.session.compiler
        with engine_errors(compiler.name):
            if compiler.owns(self.native):
                return compiler.adopt(self.native, request.session.connection)
            home = open_session([self], self.engine, None, request.session.zone)
            return request.table(Dataset(home, open_source(self, attrs.evolve(request, session=home))).to_arrow())


class DatasetSource(Source):
    reads_when_opened = False

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.session, self.engine = dataset, dataset.session, dataset.session.compiler

    def open(self, request: ReadRequest) -> EngineTable:
        home, wanted = self._dataset.session, request.session
        with engine_errors(wanted.compiler.name):
            if home.compiler.name == wanted.compiler.name and home.connection is wanted.connection:
                return self._dataset.runnable()
            return request.table(self._dataset.to_arrow())
