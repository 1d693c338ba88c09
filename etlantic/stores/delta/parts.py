"""The Parquet files of a Delta table."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import attrs
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from etlantic.backend import Code, EtlanticError, tables
from etlantic.stores.delta import partitions
from etlantic.stores.delta.lake import Lake
from etlantic.stores.delta.partitions import Texts

# A load by key rewrites each file that has one of its keys, so files are kept moderate.
_FILE_BYTES = 64 << 20
_GROUP_BYTES = 4 << 20
GROUP_ROWS = 1 << 17
# What a commit says of a file: the arguments of `deltalake`'s `AddAction`.
Part = dict[str, Any]


class DataFile(NamedTuple):
    # None if the log does not say.
    rows: int | None
    partition: Texts


@attrs.frozen
class PartWriter:
    """Its files are no part of the table until a commit names them. It can be sent to an engine's workers."""

    lake: Lake
    folder: str
    run: str
    columns: pa.Schema
    # The columns that may not be null, or have a part that may not, as the table declares them.
    strict: tuple[pa.Field, ...]
    keys: tuple[str, ...]
    # Delta takes a partition's empty text for null, though some writers keep it.
    takes_empty_text: bool

    def write(self, pieces: Iterable[pa.Table]) -> list[Part]:
        checked = map(self._checked, pieces)
        if not self.keys:
            return list(self._files({}, checked))
        groups = (group for rows in tables.joined(checked, _FILE_BYTES) for group in partitions.split(rows, self.keys))
        return [part for texts, rows in groups for part in self._files(texts, [rows])]

    def new_name(self, texts: Texts) -> str:
        """The path for a new file of this partition, whose folder then exists."""
        if not self.takes_empty_text and (empty := [key for key, text in texts.items() if text == ""]):
            message = f"Delta would read empty text in the partition column {empty[0]!r} as null. Replace it first."
            raise EtlanticError(Code.BAD_TABLE, message)
        folders = partitions.folders_of(texts)
        self.lake.make("/".join(filter(None, (self.folder, *folders))))
        return "/".join([*folders, f"{file_prefix(self.run)}{uuid.uuid4().hex[:16]}.parquet"])

    def finished(self, name: str, texts: Texts) -> Part:
        self.lake.settle(path := self.lake.path(self.folder, name))
        return {
            "path": name,
            "size": self.lake.system.get_file_info(path).size,
            "partition_values": dict(texts),
            "modification_time": time.time_ns() // 10**6,
            "data_change": True,
            "stats": _statistics(pq.read_metadata(path, filesystem=self.lake.system), self.columns),
        }

    def _checked(self, piece: pa.Table) -> pa.Table:
        """A piece may lack columns, and have others narrower."""
        own, columns = {*piece.column_names}, []
        for field in self.columns:
            columns.append(
                piece[field.name].cast(field.type) if field.name in own else pa.nulls(len(piece), field.type)
            )
        whole = pa.table(columns, self.columns.names)
        for field in self.strict:
            if any(_breaks(chunk, field) for chunk in whole[field.name].chunks):
                message = f"The Delta table declares {field.name!r}, or a part of it, NOT NULL. Filter or fill it."
                raise EtlanticError(Code.NULL_VALUE, message)
        return whole

    def _files(self, texts: Texts, pieces: Iterable[pa.Table]) -> Iterator[Part]:
        rest = tables.joined(pieces, _GROUP_BYTES)
        for first in rest:
            path, size = self.lake.path(self.folder, name := self.new_name(texts)), 0
            # For numbers and times, a dictionary costs more time than it saves space.
            worded = [field.name for field in first.schema if field.type in (pa.string(), pa.large_string())]
            with pq.ParquetWriter(path, first.schema, self.lake.system, use_dictionary=worded) as writer:
                piece: pa.Table | None = first
                while piece is not None:
                    writer.write_table(piece, GROUP_ROWS)
                    piece = next(rest, None) if (size := size + piece.nbytes) < _FILE_BYTES else None
            yield self.finished(name, texts)


def file_prefix(run: str) -> str:
    return f"part-{run}-"


def _members(of: pa.DataType) -> list[pa.Field]:
    return [of.key_field, of.item_field] if pa.types.is_map(of) else [of.field(at) for at in range(of.num_fields)]


def is_strict(field: pa.Field) -> bool:
    """Whether it, or a part of it other than a map's key, may not be null."""
    return not field.nullable or any(map(is_strict, _members(field.type)[pa.types.is_map(field.type) :]))


def _breaks(values: pa.Array, field: pa.Field) -> bool:
    if values.null_count and not field.nullable:
        return True
    if not (members := _members(field.type)):
        return False
    if pa.types.is_map(field.type):
        entries = values.cast(pa.list_(pa.struct(_members(values.type)))).flatten()
        return _breaks(entries.field(1), members[1])
    inner = values.drop_null().flatten()
    return any(map(_breaks, inner if pa.types.is_struct(field.type) else [inner], members))


def _statistics(footer: pq.FileMetaData, schema: pa.Schema) -> str:
    """Only of integers and dates, whose bounds every reader takes alike."""
    exact = {field.name for field in schema if pa.types.is_integer(field.type) or pa.types.is_date(field.type)}
    found: dict[str, Any] = {"numRecords": footer.num_rows, "minValues": {}, "maxValues": {}, "nullCount": {}}
    for position in range(footer.num_columns):
        if (column := footer.schema.column(position)).name == column.path and column.name in exact:
            groups = [footer.row_group(at).column(position).statistics for at in range(footer.num_row_groups)]
            if not all(
                group and group.has_null_count and (group.has_min_max or not group.num_values) for group in groups
            ):
                continue
            found["nullCount"][column.name] = sum(group.null_count for group in groups)
            if bounded := [group for group in groups if group.has_min_max]:
                found["minValues"][column.name] = min(group.min for group in bounded)
                found["maxValues"][column.name] = max(group.max for group in bounded)
    return json.dumps(found, default=str)


def read_parts(
    lake: Lake, folder: str, files: Mapping[str, DataFile], columns: pa.Schema, where: ds.Expression | None = None
) -> Iterator[pa.Table]:
    """A file that lacks a column gives nulls, and one that has it narrower is widened."""
    layout = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us", pre_buffer=lake.is_remote)
    for name, file in files.items():
        known = [_has_value(columns.field(key), text) for key, text in file.partition.items() if key in columns.names]
        part = layout.make_fragment(lake.path(folder, name), lake.system, reduce(and_, known) if known else None)
        # A scan of a whole file would run ahead of a slow consumer, and hold all of it.
        for group in part.split_by_row_group(where, columns):
            yield from map(pa.table, group.to_batches(columns, filter=where, batch_size=GROUP_ROWS, use_threads=False))


def _has_value(key: pa.Field, text: str | None) -> ds.Expression:
    column = ds.field(key.name)
    return column.is_null() if text is None else column == partitions.values_of([text], key.type)[0]
