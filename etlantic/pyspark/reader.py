"""`spark.read`. It follows Spark's options and defaults, and guesses nothing."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Sequence
from typing import Any, Self

import attrs

from etlantic.authoring.contracts import schema_of
from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.facade.io_options import HasOptions, in_order_of
from etlantic.facade.lacking import Lacks
from etlantic.facade.origins import step
from etlantic.facade.spark_options import READING, is_ignored
from etlantic.io.files.reading.spark_lines import IS_FROM_STRINGS
from etlantic.ir.schema import Schema
from etlantic.pyspark.file_reading import FileRead
from etlantic.pyspark.warehouse import folders
from etlantic.pyspark.warehouse.definitions import DELTA
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.scratch.paths import scratch_path
from etlantic.types import model as t
from etlantic.types.spark import StructField, as_spark_type

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def _listed(path: Paths | None, option: str | None) -> list[Any]:
    if (path is None) == (option is None):
        raise EtlanticError(Code.BAD_ARGUMENT, "Give the path once: as an argument, or as the option 'path'.")
    path = option if path is None else path
    return [path] if isinstance(path, str | os.PathLike) or not isinstance(path, Iterable) else list(path)


class DataFrameReader(Lacks, HasOptions):
    def __init__(self, spark: Any) -> None:
        super().__init__(spark.conf)
        self._spark = spark
        self._schema: Schema | None = None
        self._fields: list[StructField] = []

    def schema(self, schema: Any) -> Self:
        self._schema = self._schema if schema is None else schema_of(schema)
        if isinstance(schema, str) or hasattr(schema, "jsonValue"):
            self._fields = getattr(as_spark_type(schema), "fields", [])
        if any(t.Variant in field.type.parts() for field in self._schema or ()):
            raise EtlanticError(
                Code.UNSUPPORTED_NAME, "A file cannot be read as variant. Read text, and use F.parse_json."
            )
        return self

    @step
    def csv(self, path: Any, schema: Any = None, *args: object, **options: object) -> Frame:
        """Files, or an RDD or a frame of lines."""
        self.options(**in_order_of("sep encoding quote escape comment header inferSchema", args))
        return self._load_texts(path, "csv", schema, options)

    @step
    def json(self, path: Any, schema: Any = None, **options: object) -> Frame:
        """Files, or an RDD or a frame of documents."""
        return self._load_texts(path, "json", schema, options)

    def parquet(self, *paths: str | os.PathLike[str], **options: object) -> Frame:
        return self.load(paths, "parquet", None, **options)

    def orc(self, path: Paths, mergeSchema: bool | None = None, **options: object) -> Frame:
        return self.load(path, "orc", None, mergeSchema=mergeSchema, **options)

    def text(self, paths: Paths, wholetext: bool | None = None, lineSep: str | None = None, **options: object) -> Frame:
        return self.load(paths, "text", None, wholetext=wholetext, lineSep=lineSep, **options)

    @step
    def table(self, tableName: str) -> Frame:
        """The same as `spark.table`."""
        if {"versionasof", "timestampasof", "readchangefeed", "readchangedata"} & self._options.keys():
            from etlantic.pyspark.delta_lake.table import DeltaTable

            return self._delta(DeltaTable.forName(self._spark, tableName)._stored.location)
        return self._spark.table(tableName)  # type: ignore[no-any-return]

    @step
    def load(self, path: Paths | None = None, format: str | None = None, schema: Any = None, **more: object) -> Frame:
        if self.format(format or self._format).schema(schema).options(**more)._format == DELTA:
            return self._delta(path)
        frame = (read := self._files(path)).frame()
        self._spark._facts.file_names[frame._relation] = lambda: (
            attrs.evolve(read, names_files=True).frame()._as_subquery()
        )
        return frame

    def _delta(self, path: Paths | None) -> Frame:
        from etlantic.pyspark.delta_lake import errors, log

        paths = _listed(path, self._options.get("path"))
        if len(paths) != 1:
            raise errors.refused("DELTA_MULTIPLE_LOAD_PATH", "Delta does not support multiple input paths. Give one.")
        if self._schema is not None:
            message = "Delta does not support specifying the schema at read time. Leave it out."
            raise errors.refused("DELTA_UNSUPPORTED_SCHEMA_DURING_READ", message)
        for name, text in self._options.items():
            if (name in ("readchangefeed", "readchangedata") and text.lower() != "false") or not is_ignored(
                name, DELTA
            ):
                raise errors.unsupported(f"the option {name[:80]!r}")
        location = folders.resolved(os.fspath(paths[0]), os.curdir)
        return StoredTable.delta_at(location, log.version_asked(self._spark, location, self._options)).frame(
            self._spark
        )

    def _files(self, path: Paths | None) -> FileRead:
        settings = self._settings(READING)
        paths = _listed(path, settings["path"])
        return FileRead(self._spark, paths, self._format, self._schema, settings, fields=self._fields)

    def _load_texts(self, source: Any, format: str, schema: Any, options: dict[str, object]) -> Frame:
        if not hasattr(type(source), "collect"):
            return self.load(source, format, schema, **options)
        if isinstance(source, Frame):
            if [field.type for field in source._relation.schema][:1] != [t.String]:
                raise EtlanticError(Code.WRONG_TYPE, f"A frame to read as {format} starts with a column of strings.")
            texts = (row[0] or "" for row in source.toLocalIterator())
        else:
            texts = (item.decode() if isinstance(item, bytes) else str(item) for item in source.collect())
        # A text may have line ends of its own.
        separator = f"{uuid.uuid4().hex}\n"
        with open(path := scratch_path(), "w", encoding="utf-8", newline="") as file:
            file.writelines(text + separator for text in texts)
        read = self.format(format).schema(schema).options(**options)._files(path)
        layout = {"lineSep": separator, "multiLine": False, "encoding": "UTF-8", IS_FROM_STRINGS: True}
        return attrs.evolve(read, settings={**read.settings, **layout}).frame()
