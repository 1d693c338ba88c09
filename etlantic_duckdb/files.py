"""DuckDB's own readers and writers, with every guess turned off."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from functools import partial
from typing import Any

import duckdb
import pyarrow as pa

from etlantic import types as t
from etlantic.backend import COMMON_TRAITS, Abilities, Files, Scan, Sink, Table, tables
from etlantic_duckdb import runtime, types, writing
from etlantic_duckdb.runtime import Bound, Connection, FileScan, Relation
from etlantic_duckdb.store import ConnectionStore
from etlantic_duckdb.structs import has_durations

_BATCH_ROWS = 1 << 16
_CSV = "quote = '\"', escape = '\"'"
_TYPES = COMMON_TRAITS | {"uint64", "timestamp[ns]", "time64[us]", "duration[us]", "zone name", "zone offset"}
_PARQUET = Abilities(
    reads=_TYPES
    | {"dictionary", "string_view", "binary_view", "fixed_size_binary", "timestamp[s]", "INT96 in microseconds"}
    | {"codec BROTLI", "encoding BYTE_STREAM_SPLIT", "extension arrow.json", "logical JSON"},
    skips=frozenset({"INT96", "null", "halffloat", "legacy calendar", "extension arrow.uuid", "logical UUID"}),
    checks=frozenset({"string", "large_string", "string_view", "uint64", "timestamp[ns]"}),
)
_IPC = Abilities(
    _TYPES | {"string_view", "binary_view", "compressed views"},
    frozenset({"dictionary", "null"}),
    frozenset({"uint64"}),
)


class DuckDBFiles(Files[Connection]):
    def abilities(self, format: str) -> Abilities:
        return _PARQUET if format == "parquet" else _IPC

    def scan(self, scan: Scan, connection: Connection) -> Relation | FileScan | None:
        kinds = {part.kind for _, found in scan.columns for part in found.parts()}
        # DuckDB has no reader for Arrow files, and reads a duration in Parquet as a bare number.
        if scan.format == "ipc" or (scan.format == "parquet" and "duration" in kinds):
            return None if scan.partitions or scan.is_lasting else _through_arrow(scan, connection)
        is_hive = bool(scan.partitions) and scan.has_plain_folders
        patterns = [glob.escape(path) for path in scan.paths]
        sample = runtime.query(connection, f"FROM {_call(scan, patterns[:1], is_hive, bound := Bound())}", {}, bound)
        theirs = dict(zip(sample.columns, sample.types, strict=True))
        call, bound = partial(_call, scan, patterns, is_hive), Bound()
        columns = [_read(name, ours, theirs[name], scan) for name, ours in scan.columns]
        if is_hive:
            columns += [tables.quote(name) for name, _ in scan.partitions]
        elif scan.partitions and "file_index" in map(str.lower, theirs):
            return None
        else:
            for position, (_, ours) in enumerate(scan.partitions):
                by_file = bound.add([_as_text(row[position], ours) for row in scan.partition_values])
                text = f"CAST({by_file} AS VARCHAR[])[CAST(file_index AS BIGINT) + 1]"
                columns.append(types.typed_parameter(text, ours))
        if columns == list(map(tables.quote, theirs)):
            return FileScan(connection, call, sample)
        named = ", ".join(f"{column} AS {tables.quote(name)}" for column, name in zip(columns, scan.names, strict=True))
        return runtime.query(connection, f"SELECT {named} FROM {call(bound)}", {}, bound)

    def table(self, name: str, connection: Connection) -> Relation:
        try:
            # `query_table` alone would take an unknown name for a file, and might install an extension to read it.
            runtime.statement(connection, "SELECT count(*) FROM pragma_table_info($1)", {}, [name])
            return runtime.query(connection, "FROM query_table($1)", {}, [name])
        except (duckdb.CatalogException, duckdb.ParserException, duckdb.BinderException):
            raise LookupError from None

    def store(self, connection: Connection) -> ConnectionStore | None:
        return None if runtime.is_own(connection) else ConnectionStore(connection)

    def write(self, native: Relation, sink: Sink, connection: Connection) -> int | None:
        return writing.write(native, sink, connection)

    def batches(self, table: Table, connection: Connection, folder: str) -> Iterator[pa.Table] | None:
        if isinstance(table.handle, pa.Table) or any(has_durations(field.type) for field in table.schema):
            return None
        return _batches(runtime.relation_of(table.handle), connection)


def _call(scan: Scan, patterns: list[str], is_hive: bool, bound: Bound) -> str:
    """The table function that reads the files."""
    files = bound.add(patterns)
    options = ["hive_partitioning = false"]
    if is_hive:
        hive_types = bound.add({name: types.type_under_own_names(found) for name, found in scan.partitions})
        options = ["hive_partitioning = true", "hive_types_autocast = false", f"hive_types = {hive_types}"]
    if scan.format == "parquet":
        # Statistics leave NaN out, so a filter would skip the row groups that have it.
        return f"read_parquet({files}, {', '.join(options)}, can_have_nan = true, binary_as_string = false)"
    columns = bound.add({name: types.type_under_own_names(found) for name, found in scan.columns})
    options.append(f"auto_detect = false, columns = {columns}")
    if scan.format == "jsonl":
        return f"read_json({files}, {', '.join(options)}, format = 'newline_delimited', records = true)"
    options.append(f"allow_quoted_nulls = {'false' if scan.empty_text else 'true'}")
    return f"read_csv({files}, {', '.join(options)}, header = true, delim = {bound.add(scan.separator)}, {_CSV})"


def _read(name: str, ours: t.DataType, theirs: Any, scan: Scan) -> str:
    column = tables.quote(name)
    if scan.is_lasting:
        # DuckDB looks at the files again each time that a relation runs, and then folds this away.
        is_same = f"typeof({column}) = typeof(CAST(NULL AS {theirs}))"
        column = f"CASE WHEN {is_same} THEN {column} ELSE error('A file has changed since it was opened') END"
    # DuckDB takes Spark's INT96 instants for wall-clock times.
    return f"make_timestamptz(epoch_us({column}))" if ours == t.Zoned and theirs.id == "timestamp" else column


def _as_text(value: Any, ours: t.DataType) -> str | None:
    return None if value is None else str(types.bindable(value, ours))


def _batches(relation: Relation, connection: Connection) -> Iterator[pa.Table]:
    with runtime.turn_on(connection), relation.to_arrow_reader(_BATCH_ROWS) as reader:
        yield from map(pa.table, reader)


def _through_arrow(scan: Scan, connection: Connection) -> Relation | None:
    import pyarrow.dataset

    dataset = pyarrow.dataset.dataset(list(scan.paths), format=scan.format)
    columns = ", ".join(map(tables.quote, scan.names))
    return runtime.query(connection, f"SELECT {columns} FROM etlantic_dataset", {"etlantic_dataset": dataset})
