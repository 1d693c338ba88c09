"""Tells `Load.capture` what a load by key is about to change."""

from __future__ import annotations

from etlantic.backend.toolkit.tables.changes import CHANGE, Changes
from etlantic.backend.toolkit.tables.database import Database, quote
from etlantic.interface.program import column_name
from etlantic.interface.store import Counts, Load, Selection, Snapshot
from etlantic.ir.schema import Field, Schema

_CAPTURED = "etlantic_captured"


def capture(database: Database, snapshot: Snapshot, load: Load, changes: Changes, counts: Counts) -> None:
    described = snapshot.describe(load.table)
    assert load.capture and described
    dropped = [described.schema[name] for name in load.dropped]
    fields = [*load.columns, *dropped]
    new = [f"c.{name}" for name in changes.names] + [f"CAST(NULL AS {database.type_name(f.type)})" for f in dropped]
    old = [f"t.{quote(field.name)}" for field in fields]
    found, target = f"{changes.found} AS c", f"{database.reference(load.table)} AS t"
    matches = changes.matches("t", "c") + (" AND t.is_current" if load.kind == "scd2" else "")
    is_deleted = f"EXISTS (SELECT 1 FROM {found} WHERE c.{CHANGE} = 'delete' AND {matches})"
    order = ", ".join(column_name(load.columns.names.index(name)) for name in load.key)
    for change, count, values, source in (
        ("delete", counts.deleted, old, f"{target} WHERE {is_deleted}"),
        ("update", counts.updated, new + old, f"{found} JOIN {target} ON {matches} WHERE c.{CHANGE} = 'update'"),
        ("insert", counts.inserted, new, f"{found} WHERE c.{CHANGE} = 'insert'"),
    ):
        if count:
            columns = Schema(Field(column_name(at), fields[at % len(fields)].type) for at in range(len(values)))
            selected = ", ".join(f"{value} AS {name}" for value, name in zip(values, columns.names, strict=True))
            rows = f"SELECT * FROM (SELECT {selected} FROM {source}) AS r ORDER BY {order}"
            database.execute(f"CREATE TEMPORARY TABLE {_CAPTURED} AS {rows}")
            table, selection = database.temporary(_CAPTURED), Selection(columns)
            load.capture(change, map(selection.typed, snapshot.read(table, selection)))
            database.execute(f"DROP TABLE {database.reference(table)}")
