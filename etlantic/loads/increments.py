"""Gives each table of a run the part of an incremental input that is new to it."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import attrs
import pyarrow as pa

from etlantic.errors import Code, EtlanticError
from etlantic.interface.program import EngineTable
from etlantic.io.session import Dataset
from etlantic.io.source import ReadRequest, Source
from etlantic.ir.definition import InputPort
from etlantic.loads.incremental import Incremental
from etlantic.stores import ledger
from etlantic.stores.destination import TableDestination
from etlantic.stores.loading import Loading


class Memory:
    """What one table has kept of one stream: a small `position`, and `marks` of single rows or files."""

    def __init__(self, loading: Loading, place: TableDestination, stream: str) -> None:
        self._loading, self._place, self._stream = loading, place, stream
        self.table = place.table
        # None before the first run, and for a backfill.
        self.position = place.state.streams.get(stream)
        # Whether a backfill is about to replace rows that came from this stream.
        self.is_replaced = place.is_backfill and place.was_fed_by(stream)
        self.others = {name: kept for name, kept in place.state.streams.items() if name != stream}

    @cached_property
    def _stored_marks(self) -> pa.Table:
        return ledger.marks_of(self._loading.transaction, self._place.identity, self._stream)

    @property
    def marks(self) -> pa.Table:
        return self._stored_marks if self.position is not None else self._stored_marks.slice(0, 0)

    def keep(self, position: Mapping[str, Any], marks: pa.Table | None) -> None:
        """What the next run finds, if this one commits. None leaves the marks as they are."""
        place = self._place
        place.state = attrs.evolve(place.state, streams={**place.state.streams, self._stream: position})
        if marks is not None:
            self._loading.entries.marks(place.identity, self._stream, self._stored_marks, marks)


class Increment(ABC):
    """One way to tell what is new in one input. It refuses what it can as it is made, before anything is read."""

    def __init__(self, given: Incremental, port: InputPort) -> None:
        self.given, self.port = given, port

    @property
    @abstractmethod
    def stream(self) -> str:
        """Tells this input from the others that feed a table. Runs with one stream go on from each other."""

    @abstractmethod
    def views(self, memories: Mapping[str, Memory]) -> dict[str, Source]:
        """A source for each output. Outputs that need the same rows get the same object, and share their work."""

    def settle(self, outputs: Mapping[str, Dataset]) -> None:  # noqa: B027
        """Is shown the run's outputs just before they commit."""

    def require_continuity(self, memory: Memory) -> None:
        """Starting again would double rows, if this is a known source in another place or read in another way."""
        if memory.table.kind == "append" and memory.position is None and self.given.name is None:
            for stream in (stream for stream, kept in memory.others.items() if kept["input"] == self.port.name):
                name, _, how = stream.rpartition(": ")
                same = f"name={name!r} to go on from there" if self.stream.endswith(f": {how}") else "backfill=True"
                raise self.bad(
                    f"earlier runs appended to {memory.table.name!r} from {stream!r}, and this is {self.stream!r}. "
                    f"Pass {same}, or a new name= if this is a second source"
                )

    def bad(self, problem: str) -> EtlanticError:
        return EtlanticError(Code.BAD_INCREMENT, f"Input {self.port.name!r}: {problem}.")


class View(Source):
    """Rows that are worked out when the run opens them, and already follow the input's contract."""

    has_own_names = True

    def __init__(self, of: Source, rows: Callable[[ReadRequest], EngineTable]) -> None:
        self.engine, self.native, self.session, self._rows = of.engine, of.native, of.session, rows

    def open(self, request: ReadRequest) -> EngineTable:
        return self._rows(request)


def digest_of(marks: pa.Table) -> str:
    """Equal for equal marks, so that two tables can be seen to need the same rows."""
    ordered = marks.sort_by("mark")
    return hashlib.sha256(repr([ordered["mark"].to_pylist(), ordered["times"].to_pylist()]).encode()).hexdigest()
