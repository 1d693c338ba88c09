"""Polars' own scans and sinks, with every guess turned off."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import polars as pl

from etlantic import types as t
from etlantic.backend import COMMON_TRAITS, Abilities, Files, Scan, Sink, Table
from etlantic_polars import types, writing

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 1 << 16
_TYPES = (
    COMMON_TRAITS
    | {"uint64", "timestamp[ns]", "time64[us]", "time64[ns]", "duration[ms]", "duration[us]", "duration[ns]"}
    | {"zone name", "string_view", "binary_view", "dictionary", "null"}
)
_CHECKED = frozenset({"string", "large_string", "string_view", "uint64", "timestamp[ns]", "duration[ns]"})
_PARQUET = Abilities(
    reads=_TYPES | {"fixed_size_binary", "timestamp[s]", "codec BROTLI", "encoding BYTE_STREAM_SPLIT"},
    skips=frozenset({"INT96", "INT96 in microseconds", "halffloat", "legacy calendar"}),
    checks=_CHECKED,
)
_IPC = Abilities(_TYPES - {"dictionary", "map"}, checks=_CHECKED)


def _named(ours: t.DataType, *, decimals_as_text: bool = False) -> pl.DataType:
    """The type under the names that the file has."""
    children = [_named(child, decimals_as_text=decimals_as_text) for child in ours.children]
    if isinstance(ours, t.Struct):
        return pl.Struct(dict(zip(ours.names, children, strict=True)))
    if isinstance(ours, t.List):
        return pl.List(children[0])
    return pl.String() if decimals_as_text and ours.kind == "decimal" else types.dtype(ours)


class PolarsFiles(Files[None]):
    def abilities(self, format: str) -> Abilities:
        return _PARQUET if format == "parquet" else _IPC

    def scan(self, scan: Scan, connection: None) -> pl.LazyFrame | None:
        # The JSON scan always takes its paths as patterns.
        if scan.format == "jsonl" and any(re.search(r"[*?[]", path) for path in scan.paths):
            return None
        # It keeps the first file's schema, and would misread a file that has since been replaced.
        if scan.format == "ipc" and scan.is_lasting:
            return None
        if not scan.partitions:
            return _scan(scan, list(scan.paths))
        if scan.format == "parquet" and scan.has_plain_folders:
            added = {name: types.dtype(found) for name, found in scan.partitions}
            return _parquet(scan, list(scan.paths), hive_partitioning=True, hive_schema=added).select(scan.names)
        return pl.concat(
            _scan(scan, [path for _, path in group]).with_columns(
                types.constant(value, found).alias(name)
                for (name, found), value in zip(scan.partitions, values, strict=True)
            )
            for values, group in groupby(zip(scan.partition_values, scan.paths, strict=True), lambda pair: pair[0])
        )

    def write(self, native: pl.LazyFrame, sink: Sink, connection: None) -> int | None:
        return writing.write(native, sink, connection)

    def batches(self, table: Table, connection: None, folder: str) -> Iterator[pa.Table]:
        return (frame.to_arrow() for frame in table.handle.collect_batches(chunk_size=_BATCH_ROWS))


def _parquet(scan: Scan, paths: list[str], **options: Any) -> pl.LazyFrame:
    if scan.is_lasting:
        # Unless it is given a schema, Polars keeps the first footer, and would misread a file that has been replaced.
        options["schema"] = pl.scan_parquet(paths[0], glob=False, hive_partitioning=False).collect_schema()
    return pl.scan_parquet(paths, glob=False, **options)


def _scan(scan: Scan, paths: list[str]) -> pl.LazyFrame:
    if scan.format == "parquet":
        return _parquet(scan, paths, hive_partitioning=False).select(name for name, _ in scan.columns)
    if scan.format == "ipc":
        return pl.scan_ipc(paths, glob=False, hive_partitioning=False).select(name for name, _ in scan.columns)
    stored = {name: _as_scanned(found, scan.format) for name, found in scan.columns}
    if scan.format == "csv":
        frame = pl.scan_csv(
            paths,
            glob=False,
            has_header=False,
            skip_lines=1,
            separator=scan.separator,
            schema=stored,
            null_values=None if scan.empty_text else "",
            raise_if_empty=False,
        )
    else:
        frame = pl.scan_ndjson(paths, schema=stored)
    changed = [_typed(pl.col(name), found) for name, found in scan.columns if stored[name] != _named(found)]
    return frame.with_columns(changed) if changed else frame


def _as_scanned(ours: t.DataType, format: str) -> pl.DataType:
    """The scans try many layouts on each time, which is slow. The JSON one reads a decimal only as text."""
    if isinstance(ours, t.Datetime) or (ours is t.Date and format == "jsonl"):
        return pl.String()
    return _named(ours, decimals_as_text=format == "jsonl")


def _typed(column: pl.Expr, ours: t.DataType) -> pl.Expr:
    if ours is t.Date:
        return column.str.to_date("%Y-%m-%d", cache=False)
    if not isinstance(ours, t.Datetime):
        return column.cast(_named(ours))
    # Only a layout of fixed width is parsed quickly.
    seconds = column.str.head(19).str.replace("T", " ", literal=True)
    micros = seconds.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", cache=False).to_physical()
    rest = column.str.slice(19)
    if ours.zone:
        offset = pl.when(~rest.str.ends_with("Z")).then(rest.str.tail(6))
        minutes = offset.str.slice(1, 2).cast(pl.Int64) * 60 + offset.str.tail(2).cast(pl.Int64)
        micros -= (pl.when(offset.str.starts_with("-")).then(-minutes).otherwise(minutes) * 60_000_000).fill_null(0)
        rest = pl.when(offset.is_null()).then(rest.str.head(-1)).otherwise(rest.str.head(-6))
    # A double holds six digits with room to spare.
    fraction = (rest.cast(pl.Float64, strict=False) * 1e6).round().cast(pl.Int64).fill_null(0)
    return (micros + fraction).cast(types.dtype(ours))
