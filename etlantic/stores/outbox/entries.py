"""An outbox as it is stored. `docs/stores.md` has the format."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import attrs

from etlantic.ir.schema import Field, Schema
from etlantic.stores import ledger
from etlantic.stores.outbox.values import reader_of
from etlantic.types import model as t
from etlantic.types.parsing import parse_type

QUEUED, SUBMITTED, REJECTED, SUPERSEDED = STATES = ("queued", "submitted", "rejected", "superseded")

ENTRIES = ledger.kept(
    "outbox",
    "position bigint, table_name string, id string, change string, step bigint, layout int, key string, row string,"
    "before string, state string, attempts int, reason string, job bigint, job_ref string, is_removed boolean",
    "merge",
    key=("position", "table_name"),
    deleted_when="is_removed",
)
# What has been delivered and rejected since a table's push was last finalized.
TALLIES = ledger.kept("pushes", "table_name string, succeeded bigint, failed bigint", "merge", key=("table_name",))


@attrs.frozen
class Layout:
    """The table as it was when a change was made. A change keeps its columns and types, whatever comes later."""

    kind: str
    key: tuple[str, ...]
    columns: Schema
    # Keys can be compared only within one era.
    era: int

    def typed(self, row: str) -> dict[str, Any]:
        values = json.loads(row, parse_float=Decimal)
        return {field.name: reader_of(field.type)(values[field.name]) for field in self.columns}


def layout_record(kind: str, key: Sequence[str], columns: Schema) -> dict[str, Any]:
    return {"kind": kind, "key": list(key), "columns": [[field.name, str(field.type)] for field in columns]}


def layouts_of(records: Sequence[Mapping[str, Any]]) -> list[Layout]:
    layouts: list[Layout] = []
    era, last = 0, None
    for record in records:
        columns = Schema(Field(name, parse_type(declared)) for name, declared in record["columns"])
        # Integers of all widths are written alike.
        key = [(name, t.Int64 if (of := columns[name].type).kind == "integer" else of) for name in record["key"]]
        era, last = era + (key != last), key
        layouts.append(Layout(record["kind"], tuple(record["key"]), columns, era))
    return layouts


@attrs.frozen(repr=False)
class Entry:
    """One change."""

    position: int
    id: str
    change: str
    # Of two changes with one key, the lower step goes first. Those of one step may go in any order.
    step: int
    layout: Layout
    key: str
    row: str
    before: str | None
    state: str
    attempts: int
    reason: str | None
    # The position of the first change of its batch, which alone holds the job.
    job: int | None
    job_ref: str | None

    def as_pushed(self) -> dict[str, Any]:
        row = self.layout.typed(self.row) | {"_id": self.id, "_change": self.change}
        return row if self.before is None else row | {"_before": self.layout.typed(self.before)}
