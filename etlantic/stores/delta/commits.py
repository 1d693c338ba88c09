"""One commit to one Delta table."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

import attrs
import deltalake
import pyarrow as pa
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, CommitProperties, RemoveAction, Transaction, create_table_with_add_actions

from etlantic.backend import tables
from etlantic.stores.delta import partitions
from etlantic.stores.delta.lake import Lake
from etlantic.stores.delta.parts import DataFile, Part

# Opening a table reads each commit since its last checkpoint.
_SETTINGS = {"delta.checkpointInterval": "10"}
# Nobody needs the earlier versions of the ledger and the journal, so their logs stay short.
LEDGER_SETTINGS = _SETTINGS | dict.fromkeys(
    ("delta.logRetentionDuration", "delta.deletedFileRetentionDuration"), "interval 5 minutes"
)


@attrs.frozen
class Change:
    folder: str
    # The version that it was worked out from. None for a new table.
    version: int | None
    # As Delta's JSON.
    schema: str
    # Whether all the table's files go, which is how its schema can change.
    overwrites: bool
    added: Sequence[Part]
    removed: Sequence[str]
    # The partition columns.
    keys: Sequence[str] = ()

    def apply(self, lake: Lake, table: deltalake.DeltaTable | None, properties: CommitProperties) -> None:
        schema, added, keys = (
            deltalake.Schema.from_json(self.schema),
            [AddAction(**a) for a in self.added],
            [*self.keys],
        )
        # `deltalake` changes the partitions only as it makes a table anew.
        if table is None or table.metadata().partition_columns != keys:
            usual = LEDGER_SETTINGS if self.folder.startswith(f"{tables.LEDGER}.db/") else _SETTINGS
            lake.make(self.folder)
            create_table_with_add_actions(
                lake.uri_of(self.folder),
                schema,
                added,
                "overwrite" if table else "error",
                keys,
                configuration=table.metadata().configuration if table else usual,
                commit_properties=properties,
            )
            return
        now = time.time_ns() // 10**6
        removed = [] if self.overwrites else [RemoveAction(path, True, now) for path in self.removed]
        mode = "overwrite" if self.overwrites else "append"
        table.create_write_transaction([*added, *removed], mode, schema, keys, commit_properties=properties)

    def commit_alone(
        self,
        lake: Lake,
        table: deltalake.DeltaTable | None,
        notes: dict[str, Any],
        marks: Mapping[str, int],
        *,
        is_blind: bool,
    ) -> None:
        """Without a journal. `marks` are applications' numbers. Only a blind append may follow another's commit."""
        if table and not (is_blind or lake.is_latest(self.folder, table)):
            raise tables.overtaken(lake.shown)
        numbers = [Transaction(name, number) for name, number in marks.items()]
        try:
            self.apply(lake, table, CommitProperties(notes, None if table and is_blind else 0, numbers))
        except DeltaError:
            if table is None and lake.table(self.folder):
                raise tables.overtaken(lake.shown) from None
            raise


def files_of(table: deltalake.DeltaTable) -> tuple[dict[str, DataFile], set[str]]:
    """By their paths, and the paths of those that `deltalake` cannot remove.

    It would spell their paths in another way than the log does, and so leave them in the table.
    """
    actions, files, fixed = pa.table(table.get_add_actions()), {}, set()
    wanted = [name for name in ("path", "num_records", "partition") if name in actions.column_names]
    keys = table.metadata().partition_columns
    for action in actions.select(wanted).to_pylist():
        path, values = unquote(action["path"]), action.get("partition") or {}
        files[path] = DataFile(action["num_records"], {key: _text(key, values, path) for key in keys})
        if quote(path, "/!$&'()+,:;=@") != action["path"]:
            fixed.add(path)
    return files, fixed


def _text(key: str, values: Mapping[str, object], path: str) -> str | None:
    """`deltalake` writes and reads empty text, but lists it as null."""
    text = partitions.text_of(values.get(key))
    return "" if text is None and partitions.folders_of({key: ""})[0] in path.split("/") else text
