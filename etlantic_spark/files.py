"""Spark's own readers and writers, set up so that no session setting changes what they give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F

from etlantic.backend import Files, Remote, Scan, Sink, Table
from etlantic.backend.program import column_name
from etlantic.errors import Code, EtlanticError
from etlantic.types import model as t
from etlantic_spark import types

_BATCH_ROWS = 1 << 16
_CSV = {"quote": '"', "escape": '"', "ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
_READ_PARQUET = {"datetimeRebaseMode": "CORRECTED", "int96RebaseMode": "CORRECTED"}
_WRITE_PARQUET = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
}
_WRITE_TIMES = {
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
    "timeZone": "UTC",
}
_UNSHARED_DISK = (
    "Spark does not see this machine's disk at {}. "
    "Use a folder that is mounted on every node, or a URI such as s3a:// or hdfs://."
)


def _uri(path: str) -> str:
    return "file://" + re.sub(r"[][{}*?\\]", r"\\\g<0>", Path(path).as_posix())


def _named(ours: t.DataType, *, times_as_text: bool = False) -> str:
    """The type under the names that the file has."""
    children = [_named(child, times_as_text=times_as_text) for child in ours.children]
    if isinstance(ours, t.Struct):
        return f"STRUCT<{', '.join(f'{_quoted(n)}: {child}' for n, child in zip(ours.names, children, strict=True))}>"
    if children:
        return f"{'ARRAY' if ours.kind == 'list' else 'MAP'}<{', '.join(children)}>"
    return "STRING" if times_as_text and ours.kind in ("date", "datetime") else types.type_name(ours)


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def _is_storable(columns: t.Struct) -> bool:
    """Spark matches names without case and expands `${...}` in them, and its Parquet lacks some of our types."""
    names = [[name.lower() for name in part.names] for part in columns.parts() if isinstance(part, t.Struct)]
    distinct = all(len(set(group)) == len(group) and all(group) and "${" not in "".join(group) for group in names)
    return distinct and not {"time", "duration", "null"} & {part.kind for part in columns.parts()}


class SparkFiles(Files[SparkSession]):
    def scan(self, scan: Scan, connection: SparkSession) -> DataFrame | None:
        columns = t.Struct((*scan.columns, *scan.partitions))
        # Hadoop hides files with such names, or cannot name them.
        if any(re.match(r"[._]|.*:", Path(path).name) for path in scan.paths):
            return None
        if scan.format == "ipc" or not _is_storable(columns):
            return None
        if scan.format == "parquet" and not _has_spark_types(pq.read_schema(scan.paths[0])):
            return None
        # A cast reads ISO dates in the one calendar, whatever parser the session prefers.
        stored = [_named(found, times_as_text=scan.format != "parquet") for found in columns.children]
        reader = connection.read.schema(", ".join(map("{} {}".format, map(_quoted, columns.names), stored)))
        if scan.partitions:
            reader = reader.option("basePath", "file://" + Path(scan.base).as_posix())
        options: dict[str, Any] = {"ignoreCorruptFiles": False, "ignoreMissingFiles": False, "mode": "FAILFAST"}
        if scan.format == "csv":
            options |= _CSV | {"header": True, "sep": scan.separator, "multiLine": scan.quoted_newlines}
        elif scan.format == "parquet":
            options |= _READ_PARQUET
        try:
            frame = reader.options(**options).load([*map(_uri, scan.paths)], scan.format.removesuffix("l"))
            frame.schema  # noqa: B018 (Connect looks for the files only now)
        except AnalysisException as failure:
            if failure.getCondition() == "PATH_NOT_FOUND":
                raise EtlanticError(Code.BAD_FILE, _UNSHARED_DISK.format(scan.paths[0])) from None
            raise
        return frame.selectExpr(*(_read(name, found, scan.format) for name, found in columns.fields))

    def scan_remote(self, remote: Remote, connection: SparkSession) -> DataFrame | None:
        if remote.spark_options is not None:
            return connection.read.load(remote.uri, remote.format, remote.spark_schema, **remote.spark_options)
        if remote.format == "ipc":
            return None
        options: dict[str, Any] = {"mode": "FAILFAST", "multiLine": remote.format != "jsonl"}
        if remote.format == "csv":
            options |= _CSV | {"header": remote.header, "sep": remote.separator, "enforceSchema": False}
        frame = connection.read.options(**options, **_READ_PARQUET).load(remote.uri, remote.format.removesuffix("l"))
        floats = [field.name for field in frame.schema if field.dataType.typeName() in ("float", "double")]
        return frame.withColumns({name: F.expr(_unpushed(_quoted(name))) for name in floats}) if floats else frame

    def table(self, name: str, connection: SparkSession) -> DataFrame:
        try:
            frame = connection.table(name)
            frame.schema  # noqa: B018 (Connect looks the table up only now)
        except AnalysisException:
            raise LookupError from None
        return frame

    def write(self, native: DataFrame, sink: Sink, connection: SparkSession) -> int | None:
        from etlantic.types.arrow import from_arrow_type

        columns = t.Struct((field.name, from_arrow_type(field.type)) for field in sink.schema)
        labelled = any(isinstance(part, t.Datetime) and part.zone not in (None, "UTC") for part in columns.parts())
        if sink.format in ("ipc", "json") or not (
            sink.is_remote or (sink.is_folder and _is_storable(columns) and not labelled)
        ):
            return None
        options: dict[str, Any] = dict(_WRITE_PARQUET if sink.format == "parquet" else _WRITE_TIMES)
        if sink.format == "csv":
            options |= _CSV | {"escape": sink.csv["escape"], "header": sink.csv["header"], "sep": sink.csv["separator"]}
        elif sink.format == "jsonl":
            options["ignoreNullFields"] = False
        if sink.compression:
            options["compression"] = sink.compression
        return _saved(
            native, sink.format.removesuffix("l"), sink.path, sink.is_remote, options, sink.partition_by, sink.mode
        )

    def batches(self, table: Table, connection: SparkSession, folder: str) -> Iterator[pa.Table] | None:
        """The executors write Parquet, so that no row passes through the driver."""
        if any(part in (t.Null, t.Time) for field in table.schema for part in field.type.parts()):
            return None
        frame = table.handle.select(*map(column_name, range(len(table.schema))))
        _saved(frame, "parquet", folder, False, _WRITE_PARQUET)
        return _rows_in(folder)

    def keep(self, table: Table, connection: SparkSession) -> DataFrame:
        # Unlike a cached frame, a checkpoint is never computed again, and goes when its frame does.
        kept: DataFrame = table.handle.localCheckpoint()
        return kept


def _has_spark_types(stored: pa.Schema) -> bool:
    return not re.search(r"\[(ns|s)\b|uint64|halffloat|extension|null\b(?<!not null)", " ".join(map(str, stored.types)))


def _unpushed(column: str) -> str:
    """Parquet statistics leave NaN out, so a filter that reached the scan would skip the row groups that have it."""
    return f"nanvl({column}, {column})"


def _read(name: str, found: t.DataType, format_name: str) -> str:
    column = _quoted(name)
    if format_name == "parquet":
        return f"{_unpushed(column)} AS {column}" if found.kind == "float" else column
    return f"CAST({column} AS {_named(found)}) AS {column}"


def _saved(
    frame: DataFrame,
    format_name: str,
    path: str,
    is_remote: bool,
    options: dict[str, Any],
    partition_by: tuple[str, ...] = (),
    mode: str = "error",
) -> int:
    seen = Observation()
    writer = frame.observe(seen, F.count(F.lit(1)).alias("rows")).write.options(**options).mode(mode)
    if partition_by:
        writer = writer.partitionBy(*partition_by)
    writer.save(path if is_remote else "file://" + Path(path).as_posix(), format_name)
    rows = int(seen.get.get("rows") or 0)
    # Executors on other machines would each write to a disk of their own, and report success.
    if not is_remote and not (
        Path(path).is_dir() and sum(pq.read_metadata(part).num_rows for part in _parts(path)) >= rows
    ):
        raise EtlanticError(Code.BAD_FILE, _UNSHARED_DISK.format(Path(path).parent.parent))
    return rows


def _parts(folder: str) -> list[Path]:
    """In the order of their rows: by task, then by the task's own count."""
    return sorted(
        Path(folder).rglob("part-*.parquet"), key=lambda part: (int(part.name.split("-")[1]), len(part.name), part.name)
    )


def _rows_in(folder: str) -> Iterator[pa.Table]:
    for part in _parts(folder):
        with pq.ParquetFile(part) as stored:
            yield from map(pa.table, stored.iter_batches(_BATCH_ROWS))
        part.unlink()
