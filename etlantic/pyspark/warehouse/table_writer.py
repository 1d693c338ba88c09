"""What `frame.write` and `frame.writeTo` do to a session's tables."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.facade.column import Column
from etlantic.facade.file_writing import OVERWRITE_MODE, is_dynamic
from etlantic.facade.frame import Frame
from etlantic.facade.spark_options import is_ignored
from etlantic.pyspark.catalogue import Catalogue
from etlantic.pyspark.warehouse import creating, folders, inserting
from etlantic.pyspark.warehouse.definitions import DELTA, TableDefinition, storable
from etlantic.pyspark.warehouse.metastore import Entry
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.spark_sql.statement_text import dotted_name

if TYPE_CHECKING:
    from etlantic.facade.writer import DataFrameWriter


@attrs.frozen
class TableWriter:
    catalogue: Catalogue

    def _rows(self, writer: DataFrameWriter) -> Frame:
        return writer._frame._in(self.catalogue.spark._dialect)  # type: ignore[no-any-return]

    def save(self, writer: DataFrameWriter, name: str, properties: Mapping[str, str] | None = None) -> None:
        """`saveAsTable`. As in Spark, it passes over a temporary view of that name."""
        # `writeTo` gives properties, and makes a Delta table anew. `saveAsTable` writes to one as `save` does.
        is_as_save = properties is None and writer._format == DELTA and writer._mode in ("append", "overwrite")
        parts, rows, properties = dotted_name(name), self._rows(writer), dict(properties or {})
        definition = TableDefinition(
            format=writer._format,
            options=writer._options,
            partitioned_by=writer._keys,
            bucket_count=writer._bucket_count,
            bucketed_by=writer._bucket_keys,
            sorted_by=writer._sort_keys,
            comment=properties.pop("comment", None),
            location=properties.pop("location", None),
            properties=properties,
        )
        with self.catalogue.metastore.changing():
            table = self.catalogue.database(parts[:-1]).entries.get(parts[-1].lower())
            if is_as_save and self._saved_in_place(writer, parts, definition, table):
                return
            if writer._mode == "append" and isinstance(table, StoredTable):
                _require_alike(table, definition, len(rows.columns))
                inserting.insert(table, rows, rows.columns, options=_for_new_files(writer, table))
            else:
                if_present = "error" if writer._mode == "append" else writer._mode
                creating.create(self.catalogue, parts, definition, rows, if_present=if_present)

    def _saved_in_place(
        self, writer: DataFrameWriter, parts: Sequence[str], definition: TableDefinition, table: Entry | None
    ) -> bool:
        """To a Delta table of that name, or to the path that a new one is to have."""
        catalogue = self.catalogue
        location = creating.with_storage(
            definition, catalogue.metastore.location_of(catalogue.database(parts[:-1]))
        ).location
        if table is None and location and not definition.bucket_count:
            storable(parts[-1])
            self.save_delta(writer, location)
            creating.create(catalogue, parts, definition)
            return True
        if not (isinstance(table, StoredTable) and table.is_delta):
            return False
        if location not in (None, table.location) or definition.bucket_count:
            message = f"The table {table.name!r} has another path, or no buckets. Leave those out, or drop it first."
            raise EtlanticError(Code.BAD_ARGUMENT, message)
        table.follow_log()
        self.save_delta(writer, table.location, inserting.with_limits(table, self._rows(writer)))
        table.follow_log()
        return True

    def save_delta(self, writer: DataFrameWriter, path: str | os.PathLike[str], rows: Frame | None = None) -> None:
        from etlantic.pyspark.delta_lake.writing import DeltaWrite

        write = DeltaWrite(
            self.catalogue.spark, rows or self._rows(writer), writer._mode, writer._keys, writer._options
        )
        write.to(folders.resolved(os.fspath(path), os.curdir))

    def insert(self, writer: DataFrameWriter, name: str) -> None:
        """`insertInto`."""
        with self.catalogue.metastore.changing():
            table = self.catalogue.table(dotted_name(name))
            mode = inserting.overwrite_mode(table, self.catalogue.spark) if writer._mode == "overwrite" else None
            if table.is_delta and mode and "partitionoverwritemode" in writer._options:
                mode = "dynamic" if is_dynamic(writer._options, {}) else "static"
            asked = writer._options.get("partitionoverwritemode", mode or "").lower()
            if mode and table.definition.partitioned_by and asked != mode:
                raise EtlanticError(
                    Code.UNSUPPORTED_NAME,
                    f"In `insertInto`, Spark passes over the option 'partitionOverwriteMode'. Set {OVERWRITE_MODE}.",
                )
            inserting.insert(table, self._rows(writer), overwrite=mode, options=_for_new_files(writer, table))

    def replace(self, writer: DataFrameWriter, name: str, properties: Mapping[str, str]) -> None:
        with self.catalogue.metastore.changing():
            self.catalogue.table(dotted_name(name))
            self.save(writer.mode("overwrite"), name, properties)

    def insert_by_name(self, writer: DataFrameWriter, name: str, replaced: Column | str | None) -> None:
        """`replaced` is a condition on the rows that go, or "dynamic" for the partitions that get new ones."""
        with self.catalogue.metastore.changing():
            table, rows = self.catalogue.table(dotted_name(name)), self._rows(writer)
            if table.is_delta and replaced is None:
                self.save_delta(writer.mode("append"), table.location, inserting.with_limits(table, rows))
                return
            if isinstance(replaced, Column):
                kept = table.frame(self.catalogue.spark).filter(~replaced.eqNullSafe(True))
                rows, replaced = kept.union(inserting.as_stored(table, rows, rows.columns, by_name=True)), "static"
            inserting.insert(
                table, rows, rows.columns, overwrite=replaced, by_name=True, options=_for_new_files(writer, table)
            )


def _for_new_files(writer: DataFrameWriter, table: StoredTable) -> dict[str, str]:
    """As in Spark, the table's own options say how its files spell values."""
    if table.is_delta:
        return writer._options
    if unknown := {key for key in writer._options if not is_ignored(key, writer._format)}:
        raise EtlanticError(Code.UNSUPPORTED_NAME, f"The option {min(unknown)[:80]!r} is not supported. Leave it out.")
    return {key: text for key, text in writer._options.items() if key in ("compression", "maxrecordsperfile")}


def _require_alike(table: StoredTable, asked: TableDefinition, width: int) -> None:
    def layout(definition: TableDefinition) -> dict[str, object]:
        groups = definition.partitioned_by, definition.bucketed_by, definition.sorted_by
        keys, *buckets = ([name.lower() for name in names] for names in groups)
        return {"partitionBy": keys, "bucketBy": (definition.bucket_count, buckets)}

    own = table.definition
    differing = [name for name, value in layout(asked).items() if value != layout(own)[name]]
    differing += ["format"] * (asked.format != own.format and not (own.is_hive and asked.format == "hive"))
    if differing:
        message = f"The table {table.name!r} was made with another {differing[0]}. Give the same, or use insertInto."
        raise EtlanticError(Code.BAD_ARGUMENT, message)
    if width != len(own.columns):
        message = f"The table {table.name!r} has {len(own.columns)} columns, and the frame {width}. Give each of them."
        raise EtlanticError(Code.WRONG_TYPE, message)
