"""Which parts of an incremental source a table has read, such as the parents of a fetch that depends on another.

The parts share one watermark, which holds only for those that the last run read.
"""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from etlantic.io.files.tables import arrow_schema
from etlantic.io.source import Source
from etlantic.loads.increments import Memory
from etlantic.stores import ledger


class Reached(NamedTuple):
    """How far a part was read, as text. One that is new has neither."""

    watermark: str | None = None
    began: str | None = None

    @property
    def last_run(self) -> dt.datetime | None:
        return None if self.began is None else dt.datetime.fromisoformat(self.began)


class Parts:
    def __init__(self, memory: Memory, reached: Reached) -> None:
        """`reached` is where the last run left the source as a whole."""
        self._memory, self._reached = memory, reached
        self.is_appended = memory.table.kind == "append"
        # Once the source is open: the rows of the parts that are behind, if there are any.
        self.backlog: Source | None = None

    @property
    def are_known(self) -> bool:
        return self._memory.position is not None

    @cached_property
    def _details(self) -> dict[str, str]:
        marks = self._memory.marks
        return dict(zip(marks["mark"].to_pylist(), marks["detail"].to_pylist(), strict=True))

    def behind(self, part: str) -> Reached | None:
        """None for a part that the watermark holds for."""
        detail = self._details.get(part, "[]") if self.are_known else ""
        return Reached(*json.loads(detail)) if detail else None

    def keep(self, read: Collection[str]) -> None:
        """A part that is absent stays where it was, since it may come back."""
        left_at = json.dumps(self._reached)
        details = {part: detail or left_at for part, detail in self._details.items()} | dict.fromkeys(read, "")
        columns = [list(details), list(details.values()), [1] * len(details)]
        self._memory.keep({"input": None}, pa.table(columns, schema=arrow_schema(ledger.MARKS)))
