"""One Delta table, as a transaction has left it so far."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import deltalake
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from etlantic.backend import Code, EtlanticError, Field, Schema, conversions
from etlantic.io.files.tables import arrow_schema
from etlantic.stores.delta.commits import Change, files_of
from etlantic.stores.delta.lake import Lake
from etlantic.stores.delta.partitions import can_partition, values_of
from etlantic.stores.delta.parts import DataFile, Part, PartWriter, is_strict, read_parts
from etlantic.types.arrow import from_arrow_field

_TINY_ROWS, _TINY_FILES = 2048, 6
_NAIVE = "timestampNtz"
_HARMLESS = {_NAIVE, "appendOnly", "invariants", "vacuumProtocolCheck"}
_NEEDS_ITS_WRITER = (
    "delta.constraints.",
    "delta.enableChangeDataFeed",
    "delta.enableDeletionVectors",
    "delta.appendOnly",
    "delta.columnMapping.mode",
)


class Draft:
    """`run` goes into the names of new files. Without a `version` it starts from the latest."""

    def __init__(self, lake: Lake, folder: str, run: str = "", version: int | None = None) -> None:
        self.lake, self.folder, self._run = lake, folder, run
        self.table = table = lake.table(folder, version)
        self._stored, self._fixed = files_of(table) if table else ({}, set())
        self._added: dict[str, Part] = {}
        self.files = dict(self._stored)
        self.schema: Schema | None = None
        self.unreadable: dict[str, str] = {}
        # The partition columns.
        self.keys: tuple[str, ...] = ()
        # What the log says of each column, as JSON. Without a "type" there, `schema` gives it.
        self.declared: dict[str, dict[str, Any]] = {}
        if table:
            self.schema, self.unreadable = _columns(pa.schema(table.schema().to_arrow()))
            self.keys = tuple(table.metadata().partition_columns)
            self.declared = {field["name"]: field for field in json.loads(table.schema().to_json())["fields"]}
        self._stored_types = {field.name: field.type for field in self.schema or ()}
        self._stored_layout = self._fields(), self.keys
        self.feature = self._special_feature(table) if table else None

    def require_plain(self) -> None:
        if feature := self.feature or (self.unreadable and "a column of an unknown type"):
            raise self._refusal(f"{feature}, so it can be read but not changed")

    def _refusal(self, what: str) -> EtlanticError:
        message = f"The Delta table {self.folder or self.lake.uri!r} has {what}. Write to a table of another name."
        return EtlanticError(Code.BAD_TABLE, message)

    def read(
        self, columns: Schema, where: ds.Expression | None = None, files: Iterable[str] | None = None
    ) -> Iterator[pa.Table]:
        if self.table and self.feature:
            return (pa.table(batch) for batch in self.table.scan(columns.names or None))
        chosen = {path: self.files[path] for path in (self.files if files is None else files)}
        return read_parts(self.lake, self.folder, chosen, arrow_schema(columns), where)

    def count(self, files: Iterable[str]) -> int:
        def in_footer(path: str) -> int:
            return int(pq.read_metadata(self.lake.path(self.folder, path), filesystem=self.lake.system).num_rows)

        return sum(in_footer(path) if (rows := self.files[path].rows) is None else rows for path in files)

    def partition_values(self, files: Collection[str]) -> dict[str, pa.Array]:
        """For each partition column, its value in each file."""
        types = arrow_schema(self.schema or Schema())
        return {
            key: values_of([self.files[f].partition[key] for f in files], types.field(key).type) for key in self.keys
        }

    def writer(self) -> PartWriter:
        assert self.schema is not None
        if odd := [key for key in self.keys if not can_partition(self.schema[key].type)]:
            message = f"A Delta table cannot be partitioned by {odd[0]!r}, which is {self.schema[odd[0]].type}."
            raise EtlanticError(Code.BAD_TABLE, f"{message} Cast it to text, an integer, a decimal or a date.")
        declared = pa.schema(deltalake.Schema.from_json(self._schema_text()).to_arrow())
        has_empty = any("" in file.partition.values() for file in self._stored.values())
        strict = tuple(filter(is_strict, declared))
        return PartWriter(self.lake, self.folder, self._run, arrow_schema(self.schema), strict, self.keys, has_empty)

    def write(self, pieces: Iterable[pa.Table]) -> list[str]:
        return self.add(self.writer().write(pieces))

    def add(self, parts: Iterable[Part]) -> list[str]:
        """Gives their paths."""
        self._added |= (new := {part["path"]: part for part in parts})
        for path, part in new.items():
            self.files[path] = DataFile(json.loads(part["stats"])["numRecords"], part["partition_values"])
        return list(new)

    def remove(self, files: Iterable[str]) -> None:
        for path in list(files):
            if path in self._fixed:
                raise self._refusal("a file whose path `deltalake` would misspell, so its rows can only be added to")
            del self.files[path]
            if self._added.pop(path, None):
                self.lake.remove(self.folder, path)

    def compact(self) -> None:
        """Joins tiny files, which would otherwise make each run slower than the last."""
        assert self.schema is not None
        tiny = defaultdict(list)
        for path, file in self.files.items():
            if file.rows is not None and file.rows < _TINY_ROWS and path not in self._fixed:
                tiny[tuple(file.partition.values())].append(path)
        for paths in tiny.values():
            if len(paths) > _TINY_FILES:
                self.write(self.read(self.schema, files=paths))
                self.remove(paths)

    def narrower_files(self) -> list[str]:
        """Those that have a column in another type than the table now has. They must be written again."""
        is_widened = any(self._stored_types.get(field.name, field.type) != field.type for field in self.schema or ())
        return [path for path in self.files if is_widened and path in self._stored]

    @property
    def is_reshaped(self) -> bool:
        return (self._fields(), self.keys) != self._stored_layout

    @property
    def is_changed(self) -> bool:
        return self.schema is not None and (self.is_reshaped or self.files != self._stored)

    def change(self) -> Change:
        """What is left to commit."""
        assert self.schema is not None
        table, declared = self.table, self._schema_text()
        if narrower := self.narrower_files():
            self.write(self.read(self.schema, files=narrower))
            self.remove(narrower)
        if self.is_reshaped:
            self._rename_stored_files()
        if table and '"timestamp_ntz"' in declared and _NAIVE not in (table.protocol().reader_features or ()):
            table.alter.add_feature(
                deltalake.TableFeatures.TimestampWithoutTimezone, allow_protocol_versions_increase=True
            )
        removed = [path for path in self._stored if path not in self.files]
        version = table.version() if table else None
        return Change(self.folder, version, declared, self.is_reshaped, [*self._added.values()], removed, self.keys)

    def _rename_stored_files(self) -> None:
        """`deltalake` changes a schema only in a commit that replaces every file."""
        writer = self.writer()
        for path in [path for path in self.files if path in self._stored]:
            texts = self.files[path].partition
            self.remove([path])
            self.lake.copy(self.folder, path, name := writer.new_name(texts))
            self.add([writer.finished(name, texts)])

    def _fields(self) -> list[dict[str, Any]]:
        if not self.schema:
            return []
        fields = json.loads(deltalake.Schema.from_arrow(arrow_schema(self.schema)).to_json())["fields"]
        for field, ours in zip(fields, self.schema, strict=True):
            is_kept = self._stored_types.get(ours.name) == ours.type
            field |= self.declared.get(ours.name, {}) | ({} if is_kept else {"type": field["type"]})
        return list(fields)

    def _schema_text(self) -> str:
        return json.dumps({"type": "struct", "fields": self._fields()})

    def _special_feature(self, table: deltalake.DeltaTable) -> str | None:
        """What makes a table more than its schema and a list of whole Parquet files in its folder."""
        protocol = table.protocol()
        features = sorted({*(protocol.reader_features or ()), *(protocol.writer_features or ())} - _HARMLESS)
        features += [key for key, value in table.metadata().configuration.items() if needs_its_writer(key, value)]
        if any(key.startswith("delta.") for field in self.declared.values() for key in field["metadata"]):
            features.append("generated or constrained columns")
        if not all(key in self._stored_types and can_partition(self._stored_types[key]) for key in self.keys):
            features.append("partitions by a float or by bytes")
        if any(":/" in path or path.startswith("/") or ".." in path.split("/") for path in self._stored):
            features.append("files outside its folder")
        return ", ".join(features) or None


def needs_its_writer(setting: str, value: str) -> bool:
    return setting.lower().startswith(tuple(map(str.lower, _NEEDS_ITS_WRITER))) and value.lower() not in (
        "false",
        "none",
    )


def _columns(schema: pa.Schema) -> tuple[Schema, dict[str, str]]:
    fields, unreadable = [], {}
    for field in schema:
        try:
            fields.append(Field(field.name, from_arrow_field(field)))
        except conversions.Misfit as misfit:
            unreadable[field.name] = str(misfit)
    return Schema(fields), unreadable
