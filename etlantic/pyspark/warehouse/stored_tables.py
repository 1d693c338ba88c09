"""A table of the catalogue, and the frame that reads it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.facade.io_options import HasOptions
from etlantic.facade.spark_options import READING
from etlantic.facade.stored_schemas import declare_as_read
from etlantic.interface.program import EngineTable
from etlantic.io.session import Dataset
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark.warehouse import folders
from etlantic.pyspark.warehouse.definitions import DELTA, HIVE_TEXT, TableColumn, TableDefinition

if TYPE_CHECKING:
    from etlantic.pyspark.file_reading import FileRead


@attrs.define(eq=False)
class StoredTable:
    """It stays the same object while its definition changes, so that earlier frames follow it."""

    name: str
    definition: TableDefinition
    location: str
    # Takes in what other processes have done to the catalogue.
    catch_up: Callable[[], None]
    is_dropped: bool = False
    # Of a Delta table that is read as it was then.
    version: int | None = None
    # By session: the frame, and the columns that it has.
    _frames: dict[Any, tuple[Sequence[TableColumn], Frame]] = attrs.field(factory=dict, init=False)

    @property
    def is_external(self) -> bool:
        return self.definition.location is not None

    @property
    def is_delta(self) -> bool:
        return self.definition.format == DELTA

    @classmethod
    def delta_at(cls, path: str | os.PathLike[str], version: int | None = None) -> StoredTable:
        """One that no catalogue has. It has no columns if there is no Delta table at that path."""
        location = folders.resolved(os.fspath(path), os.curdir)
        table = cls(location, TableDefinition(format=DELTA, location=location), location, lambda: None, version=version)
        table.follow_log()
        return table

    def follow_log(self) -> None:
        if self.is_delta:
            from etlantic.pyspark.warehouse.delta_tables import as_logged

            self.definition = as_logged(self.definition, self.location, self.version)

    def frame(self, spark: Any) -> Frame:
        from etlantic.io.files.tables import in_memory

        columns, session = self.definition.columns, spark._session
        if self.is_delta and not columns:
            self._delta_rows(spark)
        if session not in self._frames or self._frames[session][0] != columns:
            schema = Schema(column.field for column in columns)
            no_rows = in_memory([], schema, session.compiler, session.connection)
            frame = Frame._of(_LatestRows(session, no_rows, stored=self), spark._dialect)
            declare_as_read(frame._relation, (column.reported for column in columns))
            spark._facts.file_names[frame._relation] = lambda: self.rows(spark, schema, True)._as_subquery()
            self._frames[session] = columns, frame
        return self._frames[session][1]

    def rows(self, spark: Any, schema: Schema, names_files: bool = False) -> Frame:
        """These columns of the files that the table has now."""
        self.catch_up()
        logged = self._delta_rows(spark, names_files) if self.is_delta and not self.is_dropped else None
        kinds = {
            column.name: column.type for column in (logged._relation.schema if logged else self.definition.columns)
        }
        if self.is_dropped or any(kinds.get(field.name) != field.type for field in schema):
            message = f"The table {self.name!r} was dropped or replaced after this frame was made. Read it again."
            raise EtlanticError(Code.BAD_INPUT, message)
        frame = logged or self._file_rows(spark, names_files)
        if (names := [*schema.names, *frame.columns[-2:] * names_files]) == frame.columns:
            return frame
        positions = {name: at for at, name in enumerate(frame.columns)}
        return frame.select(*(frame[positions[name]] for name in names))

    def _delta_rows(self, spark: Any, names_files: bool = False) -> Frame:
        from etlantic.pyspark.delta_lake import edits, errors, log

        if names_files:
            raise errors.unsupported("the name of a row's file")
        return edits.frame_of(spark, log.table_at(self.location, self.version))

    def _file_rows(self, spark: Any, names_files: bool) -> Frame:
        from etlantic.pyspark.warehouse import hive_text

        definition, is_lines = self.definition, self.definition.format == HIVE_TEXT
        stored = hive_text.stored_columns(definition) if is_lines else definition.columns
        read = attrs.evolve(
            reading(spark, definition, [self.location] if folders.exists(self.location) else []),
            schema=Schema(Field(column.name, column.type) for column in stored),
            partitions=definition.partitions if definition.partitioned_by else None,
            is_oldest_first=True,
            names_files=names_files,
        )
        return hive_text.as_rows(read.frame(), definition) if is_lines else read.frame()


def reading(spark: Any, definition: TableDefinition, paths: list[str]) -> FileRead:
    from etlantic.pyspark.file_reading import FileRead

    format, options = definition.storage
    return FileRead(
        spark, paths, format, None, HasOptions(spark.conf).format(format).options(**options)._settings(READING)
    )


@attrs.frozen(eq=False)
class _LatestRows(Dataset):
    """As in Spark, a frame or view over a table reads the rows that the table has when it runs."""

    stored: StoredTable = attrs.field(kw_only=True)

    def current(self) -> Dataset:
        frame = self.stored.rows(self.session.owner, self.table.schema)
        table = attrs.evolve(frame._dataset().runnable(), schema=self.table.schema)
        files = tuple(uri for dataset in frame._datasets_read() for uri in dataset.files)
        return Dataset(self.session, table, files=files)

    def runnable(self) -> EngineTable:
        return self.current().table

    def version(self) -> object:
        self.stored.catch_up()
        if self.stored.is_delta:
            from etlantic.pyspark.delta_lake.log import commit_times

            return self.stored.is_dropped, commit_times(self.stored.location)
        return self.stored.is_dropped, self.stored.definition.partitions, folders.stamps(self.stored.location)

    def to_native(self) -> Any:
        return self.current().to_native()
