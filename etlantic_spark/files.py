"""Spark's own readers and writers, set up so that no session setting changes what they give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import attrs
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from etlantic import types as t
from etlantic.backend import COMMON_TRAITS, Abilities, Code, EtlanticError, Files, Scan, Sink, Table
from etlantic_spark import runtime, types, writing
from etlantic_spark.catalogue.store import CatalogueStore
from etlantic_spark.storage import CSV, UNSHARED_DISK, hadoop_path, is_storable
from etlantic_spark.versions import client
from etlantic_spark.versions.numbers import Version
from etlantic_spark.versions.table import BYTE_STREAM_SPLIT

_READ_PARQUET = {"datetimeRebaseMode": "CORRECTED", "int96RebaseMode": "CORRECTED"}
_PARQUET = Abilities(
    reads=COMMON_TRAITS
    | {"dictionary", "string_view", "binary_view", "fixed_size_binary", "timestamp[s]", "zone name", "zone offset"}
    | {"INT96 in microseconds"},
    skips=frozenset({"INT96", "uint64", "timestamp[ns]", "time64[us]", "duration[us]", "null", "legacy calendar"}),
)
_ODD_FILE_NAME = re.compile(r"[._].*|.*:.*|.*\._COPYING_|.*\.(bz2|deflate|lz4|snappy|zst|zstd)", re.S)
# Past this many branches, planning a union costs more than reading the files through Arrow.
_MAX_UNION = 100
_USUAL_MAX_COLUMNS = 20_480


def _pattern(path: str) -> str:
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", hadoop_path(path))


class SparkFiles(Files[SparkSession]):
    has_workers = True

    def __init__(self, version: Version) -> None:
        newer = {"encoding BYTE_STREAM_SPLIT"} if version >= BYTE_STREAM_SPLIT else set()
        self._parquet = attrs.evolve(_PARQUET, reads=_PARQUET.reads | newer)

    def abilities(self, format: str) -> Abilities | None:
        return self._parquet if format == "parquet" else None

    def runs_elsewhere(self, connection: SparkSession) -> bool:
        return client.is_connect(connection) or not re.fullmatch(
            r"local(\[.*\])?", connection.sparkContext.master or ""
        )

    def scan(self, scan: Scan, connection: SparkSession) -> DataFrame | None:
        # Hadoop hides files with such names, cannot name them, or unpacks them.
        if any(_ODD_FILE_NAME.fullmatch(Path(path).name) for path in scan.paths):
            return None
        if scan.empty_text or not is_storable(t.Struct((*scan.columns, *scan.partitions))):
            return None
        if not scan.partitions or scan.has_plain_folders:
            return _loaded(scan, connection)
        groups: dict[tuple[Any, ...], list[str]] = {}
        for path, values in zip(scan.paths, scan.partition_values, strict=True):
            groups.setdefault(values, []).append(path)
        if len(groups) > _MAX_UNION:
            return None
        return reduce(
            lambda left, right: left.union(right),
            (_with_values(scan, paths, values, connection) for values, paths in groups.items()),
        )

    def table(self, name: str, connection: SparkSession) -> DataFrame:
        try:
            frame = connection.table(name)
            frame.schema  # noqa: B018 (Connect looks the table up only now)
        except AnalysisException:
            raise LookupError from None
        return frame

    def store(self, connection: SparkSession) -> CatalogueStore | None:
        return None if runtime.is_passing(connection) else CatalogueStore(connection)

    def write(self, native: DataFrame, sink: Sink, connection: SparkSession) -> int | None:
        return writing.write(native, sink, connection)

    def batches(self, table: Table, connection: SparkSession, folder: str) -> Iterator[pa.Table] | None:
        """The executors write Parquet, so that no row passes through the driver."""
        runtime.check(table.handle)
        return writing.batches(table, connection, folder)

    def keep(self, table: Table, connection: SparkSession) -> DataFrame | None:
        if not client.can_observe_and_checkpoint(connection):
            return None
        runtime.check(table.handle)
        # Unlike a cached frame, a checkpoint is never computed again, and goes when its frame does.
        kept: DataFrame = table.handle.localCheckpoint()
        return kept


def _loaded(scan: Scan, connection: SparkSession) -> DataFrame:
    columns = t.Struct((*scan.columns, *scan.partitions))
    # A cast reads ISO dates in the one calendar, whatever parser the session prefers.
    stored = [types.named(found, times_as_text=scan.format != "parquet") for found in columns.children]
    reader = connection.read.schema(", ".join(map("{} {}".format, map(types.quoted, columns.names), stored)))
    options: dict[str, Any] = {"ignoreCorruptFiles": False, "ignoreMissingFiles": False, "mode": "FAILFAST"}
    # Looking up recursively turns off Spark's own reading of folder names.
    options |= {"basePath": hadoop_path(scan.base)} if scan.partitions else {"recursiveFileLookup": True}
    if scan.format == "csv":
        options |= CSV | {"header": True, "sep": scan.separator, "multiLine": scan.quoted_newlines}
        options["maxColumns"] = max(len(scan.columns) + 1, _USUAL_MAX_COLUMNS)
    elif scan.format == "parquet":
        options |= _READ_PARQUET
    try:
        frame = reader.options(**options).load([*map(_pattern, scan.paths)], scan.format.removesuffix("l"))
        frame.schema  # noqa: B018 (Connect looks for the files only now)
    except AnalysisException as failure:
        if "[PATH_NOT_FOUND]" in str(failure):
            raise EtlanticError(Code.BAD_FILE, UNSHARED_DISK.format(scan.paths[0])) from None
        raise
    return frame.selectExpr(*(_read(name, found, scan.format) for name, found in columns.fields))


def _with_values(scan: Scan, paths: list[str], values: tuple[Any, ...], connection: SparkSession) -> DataFrame:
    """The files of one partition, with its values bound rather than read from the names of its folders."""
    frame = _loaded(attrs.evolve(scan, paths=tuple(paths), partitions=()), connection)
    kinds = [found for _, found in scan.partitions]
    added = ", ".join(types.typed_parameter(f":p{number}", found) for number, found in enumerate(kinds, 1))
    bound = list(map(types.bindable, values, kinds))
    template = f"SELECT *, {added} FROM {{files}}"
    return runtime.query(connection, template, {"files": frame}, bound, frozenset()).toDF(*scan.names)


def _unpushed(column: str) -> str:
    """Parquet statistics leave NaN out, so a filter that reached the scan would skip the row groups that have it."""
    return f"nanvl({column}, {column})"


def _read(name: str, found: t.DataType, format_name: str) -> str:
    column = types.quoted(name)
    if format_name == "parquet":
        return f"{_unpushed(column)} AS {column}" if found.kind == "float" else column
    return f"CAST({column} AS {types.named(found)}) AS {column}"
