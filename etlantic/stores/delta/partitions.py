"""The partitions of a Delta table. Their columns are in no file: the log has their values, as text."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from etlantic.io.files import hive
from etlantic.types import model as t

# The value of each partition column.
Texts = Mapping[str, str | None]


def can_partition(of: t.DataType) -> bool:
    """Writers spell the other types in ways of their own."""
    return of.kind in ("string", "integer", "boolean", "date", "datetime", "decimal")


def text_of(value: Any) -> str | None:
    if isinstance(value, dt.datetime):
        if value.tzinfo is None:
            return value.isoformat(" ", "microseconds")
        return value.astimezone(dt.UTC).isoformat("T", "microseconds").replace("+00:00", "Z")
    if isinstance(value, bool | Decimal):
        return f"{value:f}" if isinstance(value, Decimal) else str(value).lower()
    return None if value is None else str(value)


def values_of(texts: Sequence[str | None], of: pa.DataType) -> pa.Array:
    return pa.array(texts, pa.string()).cast(of)


def folders_of(texts: Texts) -> list[str]:
    return [hive.folder_name(key, text) for key, text in texts.items()]


def split(rows: pa.Table, keys: Sequence[str]) -> Iterator[tuple[Texts, pa.Table]]:
    """Each partition's rows, without the columns of `keys`."""
    names = [f"k{at}" for at in range(len(keys))]
    numbered = pa.table([*rows.select(keys).columns, pa.arange(0, len(rows))], [*names, "at"])
    groups = numbered.group_by(names, use_threads=False).aggregate([("at", "list")])
    others = rows.drop_columns(list(keys)).combine_chunks()
    for values, positions in zip(groups.select(names).to_pylist(), groups["at_list"], strict=True):
        yield dict(zip(keys, map(text_of, values.values()), strict=True)), others.take(positions.values)
