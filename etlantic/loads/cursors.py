"""What is new by a cursor column.

Each run reads a window again: the rows from the watermark on, less the lag, and those whose cursor is null. A kind that
has a key gets the whole window, since loading a row twice changes nothing and a group must be whole. `append` gets the
rows of it that it has no mark of.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from typing import Any

import attrs
import pyarrow as pa

from etlantic import functions as F
from etlantic.analysis.conformity import as_input
from etlantic.analysis.dialect import PORTABLE
from etlantic.errors import suggest
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.interface.program import EngineTable
from etlantic.io.files.tables import kept, stored
from etlantic.io.session import Dataset, Session
from etlantic.io.source import ReadRequest, Source
from etlantic.ir.definition import InputPort
from etlantic.ir.provenance import provenance_of
from etlantic.ir.schema import Field
from etlantic.loads import row_marks
from etlantic.loads.incremental import Incremental
from etlantic.loads.increments import Increment, Memory, View, digest_of
from etlantic.loads.parts import Parts
from etlantic.runtime.inputs import open_input
from etlantic.runtime.provenance import traced
from etlantic.types import model as t
from etlantic.types.values import Misfit, conform

_READ: dict[str, Any] = {
    "integer": int,
    "decimal": Decimal,
    "float": float,
    "string": str,
    "date": dt.date.fromisoformat,
    "datetime": dt.datetime.fromisoformat,
}
# A time further ahead than any zone explains is a mistake or a stand-in. As a watermark it would hide all later rows.
_AHEAD = dt.timedelta(days=1)


class CursorIncrement(Increment):
    def __init__(self, given: Incremental, port: InputPort, accepted: Sequence[tuple[str, str]]) -> None:
        """If there are `accepted` outputs and columns, the watermark goes no higher than their values."""
        super().__init__(given, port)
        self._accepted = accepted
        contract, name = port.contract, str(given.cursor)
        if name not in contract.names:
            raise self.bad(f"its contract has no field {name!r} to be the cursor. {suggest(name, contract.names)[:-1]}")
        self._field = contract[name]
        if (kind := self._field.type.kind) not in _READ:
            raise self.bad(f"a cursor is a number, a date, a timestamp or text, and {name!r} is {self._field.type}")
        self.initial = None if given.initial is None else self._typed(given.initial)
        self._lag = self._checked_lag(given.lag, kind)
        self._memories: list[Memory] = []
        self._window: Frame | None = None
        self.parts: Mapping[Memory, Parts] = {}

    def _typed(self, value: Any) -> Any:
        of = self._field.type
        try:
            value = _READ[of.kind](value) if isinstance(value, str) else value
            if of.kind == "datetime" and type(value) is dt.date:
                value = dt.datetime.combine(value, dt.time())
            if isinstance(value, dt.datetime) and of != t.Naive and value.tzinfo is None:
                value = value.replace(tzinfo=dt.UTC)
            return conform(value, of)
        except (Misfit, ValueError, ArithmeticError):
            raise self.bad(
                f"initial= or the stored watermark is not a {of}, as the cursor is. Mend it, or backfill"
            ) from None

    def _checked_lag(self, lag: Any, kind: str) -> Any:
        if lag is None:
            return None
        if kind in ("date", "datetime") and isinstance(lag, dt.timedelta) and lag >= dt.timedelta():
            return dt.timedelta(days=-(-lag // dt.timedelta(days=1))) if kind == "date" else lag
        if (
            self._field.type.is_numeric
            and isinstance(lag, int if kind == "integer" else int | float | Decimal)
            and lag >= 0
        ):
            return _READ[kind](str(lag))
        wanted = {"string": "nothing: cast the cursor", "date": "a timedelta", "datetime": "a timedelta"}
        raise self.bad(
            f"for a cursor that is {self._field.type}, lag= takes {wanted.get(kind, 'such a number')}, 0 or more"
        )

    @property
    def stream(self) -> str:
        return f"{self.given.name or self.given.source.origin}: {self.port.name}.{self._field.name}"

    @property
    def outside_name(self) -> str:
        fields = self.port.terms.of_fields(self.port.source.schema)
        return next(said.names(field.name)[0] for field, said in fields if field is self._field)

    def views(self, memories: Mapping[str, Memory]) -> dict[str, Source]:
        self._memories = list(memories.values())
        views: dict[object, Source] = {}
        chosen = {}
        for output, memory in memories.items():
            self.require_continuity(memory)
            needs: object = self._lowest(memory)
            if self._skips_seen_rows(memory):
                needs = repr(memory.position), digest_of(memory.marks)
            if memory in self.parts and self.parts[memory].are_known:
                needs = memory
            chosen[output] = views.setdefault(needs, View(self.given.source, partial(self._rows_for, memory)))
        return chosen

    @staticmethod
    def _skips_seen_rows(memory: Memory) -> bool:
        return memory.table.kind == "append" and memory.position is not None

    def typed(self, kept: str | None) -> Any:
        return None if kept is None else self._typed(kept)

    def start_at(self, watermark: str | None) -> Any:
        return _highest(self.initial, self._less_lag(self.typed(watermark)))

    def _kept(self, memory: Memory, name: str) -> Any:
        return self.typed((memory.position or {}).get(name))

    def _lowest(self, memory: Memory) -> Any:
        """Where a table's window begins, or None for all rows."""
        # The marks do not reach below the last run's window, even if the lag has grown.
        marked_from = self._kept(memory, "marked_from") if memory.table.kind == "append" else None
        return _highest(self.start_at((memory.position or {}).get("watermark")), marked_from)

    def _less_lag(self, value: Any) -> Any:
        try:
            return value if value is None or not self._lag else conform(value - self._lag, self._field.type)
        except (OverflowError, Misfit):
            return None

    def _rows_for(self, memory: Memory, request: ReadRequest) -> EngineTable:
        if self._window is None:
            # It is the widest that any table needs.
            bounds = [self._lowest(each) for each in self._memories]
            self._window = self._read(self.given.source, request, None if None in bounds else min(bounds))
        rows = self._since(self._window, lowest := self._lowest(memory))
        if self._skips_seen_rows(memory):
            with self._telling_rows_apart():
                rows = self._unseen(rows, memory)
        if lowest is not None and memory in self.parts and (backlog := self.parts[memory].backlog):
            rows = rows.union(self._read(backlog, request, self.initial).filter(self._cursor < self._literal(lowest)))
        return rows._dataset().runnable()

    def settle(self, outputs: Mapping[str, Dataset]) -> None:
        assert self._window is not None
        highest = self._highest_in(self._window, self._field)
        if self._accepted and highest is not None:
            frames = ((Frame._of(outputs[output], PORTABLE), column) for output, column in self._accepted)
            accepted = _highest(*(self._highest_in(rows, rows.schema[column]) for rows, column in frames))
            highest = None if accepted is None else min(highest, accepted)
        with self._telling_rows_apart():
            self._advance(self._window, self.given.source.watermark(highest))

    @contextmanager
    def _telling_rows_apart(self) -> Iterator[None]:
        try:
            yield
        except row_marks.CannotTell:
            raise self.bad(
                "it has lost a column since an earlier run, so its late rows cannot be told from those that were "
                "appended then. Run with the column until those rows are older than the lag, or backfill"
            ) from None

    def _read(self, source: Source, request: ReadRequest, lowest: Any) -> Frame:
        """The rows from `lowest` on. They are kept, so that the watermark is that of the rows loaded."""
        contract = self.port.source.schema
        since = (attrs.evolve(self._field, name=self.outside_name), lowest) if lowest is not None else None
        table = open_input(source, attrs.evolve(request, since=since), self.port.terms)
        table = traced(table, provenance_of(contract), request.session)
        # Marks are made of text, which must not depend on the run's zone.
        session = Session(request.session.compiler, request.session.connection, "UTC")
        rows = Frame._of(Dataset(session, table), PORTABLE)
        rows = rows._with(as_input(rows._relation, contract, request.subject, PORTABLE))
        window = self._since(rows, lowest)._dataset()
        if session.compiler.files.has_workers:
            held = kept(window)
        else:
            held = stored(window.pieces(), window.table.schema, session.compiler, session.connection)
        return Frame._of(Dataset(session, held, planned=window.planned), PORTABLE)

    @property
    def _cursor(self) -> Column:
        return row_marks.plain(self._field)

    def _since(self, rows: Frame, lowest: Any) -> Frame:
        return rows if lowest is None else rows.filter((self._cursor >= self._literal(lowest)) | self._cursor.isNull())

    def _literal(self, value: Any) -> Column:
        return F.lit(value).cast(self._field.type)

    def _unseen(self, rows: Frame, memory: Memory) -> Frame:
        assert memory.position is not None
        if "layouts" not in memory.position:
            # Another kind loaded the table until now, and kept no marks.
            watermark = self._kept(memory, "watermark")
            return rows.filter(
                self._cursor.isNotNull() if watermark is None else self._cursor > self._literal(watermark)
            )
        return row_marks.unseen(rows, self._field, memory.position["layouts"], memory.marks)

    def _advance(self, window: Frame, highest: Any) -> None:
        for memory in self._memories:
            watermark = _highest(highest, self._kept(memory, "watermark"))
            position: dict[str, Any] = {"input": self.port.name, "watermark": _text(watermark)}
            marks: pa.Table | None = None
            if memory.table.kind == "append":
                lowest = _highest(self._lowest(memory), self._less_lag(watermark))
                earlier = row_marks.since(memory.marks, self._field.type, lowest)
                layouts = (memory.position or {}).get("layouts", [])
                layouts, marks = row_marks.renewed(self._since(window, lowest), self._field, layouts, earlier)
                position |= {"marked_from": _text(lowest), "layouts": layouts}
            elif memory.position and "layouts" in memory.position:
                marks = memory.marks.slice(0, 0)
            memory.keep(position, marks)

    def _highest_in(self, window: Frame, field: Field) -> Any:
        of, cursor = field.type, row_marks.plain(field)
        if of.kind in ("date", "datetime"):
            window = window.filter(cursor <= self._literal(dt.datetime.now(dt.UTC) + _AHEAD))
        elif of.kind == "float":
            window = window.filter(cursor < float("inf"))
        return window.agg(F.max(cursor)).toArrow()[0][0].as_py()


def _highest(*values: Any) -> Any:
    return max((value for value in values if value is not None), default=None)


def _text(value: Any) -> str | None:
    return None if value is None else value.isoformat() if isinstance(value, dt.date) else str(value)
