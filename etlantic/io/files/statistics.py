"""What an Arrow table or the footers of Parquet files say about a column, without a pass over any file's rows."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from operator import gt
from typing import Any, NamedTuple

import pyarrow as pa

from etlantic.interface.program import NO_FACTS, Facts, FactsByPosition

# Past this many row groups, reading their statistics would cost more than the checks that it could save.
_MAX_ROW_GROUPS = 5000
# Knowing that text is ASCII saves only planning time, which a pass over more than this would outweigh.
_MAX_TEXT_BYTES = 1 << 20
# A larger table in memory keeps its checks, which costs less than a second copy of it.
_MAX_COPIED_BYTES = 64 << 20
# Python looks through so few values in less time than Arrow takes to start on them.
_FEW_ROWS = 50
_INTEGERS = ("INT32", "INT64")
# The writers whose statistics may take a check away. Earlier versions misordered decimals or miscounted nulls.
_TRUSTED_SINCE = {
    "parquet-cpp-arrow": (4, 0),
    "parquet-mr": (1, 10),
    "parquet-rs": (53, 1),
    "DuckDB": (1, 0),
    "Polars": (0, 0),
}


def _rounded_out(low: Any, high: Any) -> tuple[int, int]:
    """Bounds at powers of two, so that data which differs a little can share one compiled plan."""

    def beyond(value: int) -> int:
        return 1 << value.bit_length() if value > 0 else 0

    return -beyond(-math.floor(low)), beyond(math.ceil(high))


def _is_exact(found: pa.DataType) -> bool:
    return bool(pa.types.is_signed_integer(found) or pa.types.is_decimal(found))


def with_facts(data: pa.Table) -> tuple[pa.Table, FactsByPosition | None]:
    """Arrow may share memory with an array that its owner goes on editing, so facts are taken only from a copy."""
    if data.get_total_buffer_size() > _MAX_COPIED_BYTES:
        return data, None
    columns = [pa.concat_arrays(column.chunks) if column.num_chunks else column for column in data.columns]
    copy = pa.Table.from_arrays(columns, schema=data.schema)
    return copy, _arrow_facts(copy)


def _arrow_facts(data: pa.Table) -> FactsByPosition:
    @cache
    def facts(position: int) -> Facts:
        import pyarrow.compute as pc

        column = data[position]
        is_small = len(column) <= _FEW_ROWS and column.get_total_buffer_size() <= _MAX_TEXT_BYTES
        if is_small and column.type == pa.string():
            return Facts(bool(column.null_count), None, all(map(str.isascii, filter(None, column.to_pylist()))))
        if column.type in (pa.string(), pa.large_string()) and column.nbytes <= _MAX_TEXT_BYTES:
            return Facts(bool(column.null_count), None, pc.all(pc.string_is_ascii(column), min_count=0).as_py())
        if not _is_exact(column.type):
            return Facts(bool(column.null_count), None)
        ends = column.to_pylist() if is_small else pc.min_max(column).as_py().values()
        present = [end for end in ends if end is not None] or [0]
        return Facts(bool(column.null_count), _rounded_out(min(present), max(present)))

    return facts


def parquet_facts(footers: Sequence[Any], stored: pa.Schema, names: Sequence[str]) -> FactsByPosition | None:
    """`names` are the table's first columns, and every file has the schema `stored`."""
    if sum(footer.num_row_groups for footer in footers) > _MAX_ROW_GROUPS or not all(map(_is_trusted, footers)):
        return None

    @cache
    def layout() -> tuple[dict[str, list[int]], list[Any]]:
        leaves = defaultdict(list)
        for at, column in enumerate(footers[0].schema):
            leaves[column.path].append(at)
        return leaves, [group for footer in footers for group in _row_groups(footer)]

    @cache
    def facts(position: int) -> Facts:
        if position >= len(names):
            return NO_FACTS
        field, (leaves, groups) = stored.field(names[position]), layout()
        if pa.types.is_nested(field.type) or len(leaves[field.name]) != 1:
            return NO_FACTS
        return _of_chunks(field, [(group.column(leaves[field.name][0]), group.num_rows) for group in groups])

    return facts


def _of_chunks(field: pa.Field, chunks: Sequence[tuple[Any, int]]) -> Facts:
    """Each of a column's chunks comes with the number of rows in its group."""
    # A signed integer is stored as it is, and the raw value is far quicker to get.
    is_raw = pa.types.is_signed_integer(field.type)
    has_nulls, is_bounded, lows, highs = False, is_raw or _is_exact(field.type), [], []
    for chunk, rows in chunks:
        if not (found := chunk.statistics) or chunk.num_values != rows:
            return Facts(field.nullable, None)
        has_nulls = has_nulls or not found.has_null_count or found.null_count != 0
        if is_bounded := is_bounded and found.has_min_max:
            lows.append(found.min_raw if is_raw else found.min)
            highs.append(found.max_raw if is_raw else found.max)
    if not (is_bounded and chunks):
        return Facts(field.nullable and has_nulls, None)
    if any(map(gt, lows, highs)):
        return Facts(field.nullable, None)
    return Facts(field.nullable and has_nulls, _rounded_out(min(lows), max(highs)))


class Leaf(NamedTuple):
    position: int
    is_decimal: bool
    is_unsigned: bool
    is_bytes: bool


def ordered_leaves(footer: Any, positions: Sequence[int]) -> list[Leaf]:
    """Those that are stored as integers or are decimals. Files of one layout have the same."""
    columns = zip(positions, map(footer.schema.column, positions), strict=True)
    kinds = ((at, column.converted_type, column.physical_type not in _INTEGERS) for at, column in columns)
    leaves = (Leaf(at, kind == "DECIMAL", kind.startswith("UINT"), is_bytes) for at, kind, is_bytes in kinds)
    return [leaf for leaf in leaves if leaf.is_decimal or not leaf.is_bytes]


class Statistics:
    """Those of one Parquet file, by the positions of its leaves. Raw values are far quicker to get than typed ones."""

    def __init__(self, footer: Any) -> None:
        self._footer, self._groups, self._is_trusted = footer, list(_row_groups(footer)), _is_trusted(footer)
        self._ends: dict[int, list[tuple[int, int] | None]] = {}

    def mislead(self, leaves: Sequence[Leaf]) -> bool:
        """Whether an engine that skips row groups by these columns might skip rows that it needs."""
        integers = [leaf for leaf in leaves if not leaf.is_decimal][: _MAX_ROW_GROUPS // max(len(self._groups), 1) + 1]
        for leaf in [*(leaf for leaf in leaves if leaf.is_decimal), *integers]:
            ends = list(filter(None, self._ends_of(leaf.position, leaf.is_unsigned)))
            # Writers have often ordered the bytes of a decimal as if it had no sign.
            is_suspect = not self._is_trusted and leaf.is_bytes
            if (ends and is_suspect) or any(low > high for low, high in ends):
                return True
        return False

    def show_that_decimals_fit(self, leaf: int) -> bool:
        """Whether no value has more digits than the leaf's type. One that is no decimal has none."""
        if (column := self._footer.schema.column(leaf)).converted_type != "DECIMAL":
            return True
        limit = 10**column.precision
        return all(ends and -limit < ends[0] <= ends[1] < limit for ends in self._ends_of(leaf, False))

    def only_value(self, leaf: int) -> Any:
        """The value that every row has, or None if the statistics show none."""
        found = [group.column(leaf).statistics for group in self._groups]
        if not self._is_trusted or not all(each and each.has_min_max and each.null_count == 0 for each in found):
            return None
        return found[0].min if len({end for each in found for end in (each.min_raw, each.max_raw)}) == 1 else None

    def _ends_of(self, leaf: int, is_unsigned: bool) -> list[tuple[int, int] | None]:
        if leaf not in self._ends:
            self._ends[leaf] = [_ends(group.column(leaf), is_unsigned) for group in self._groups]
        return self._ends[leaf]


def _ends(chunk: Any, is_unsigned: bool) -> tuple[int, int] | None:
    """The least and greatest stored integer, if they are given. They are out of order if the statistics are absurd."""
    if (found := chunk.statistics) is None:
        return None
    if (nulls := found.null_count) and not 0 < nulls <= chunk.num_values:
        return 1, 0
    if not found.has_min_max:
        return (0, 0) if nulls == chunk.num_values else None
    low, high = found.min_raw, found.max_raw
    if isinstance(low, bytes):
        return int.from_bytes(low, signed=True), int.from_bytes(high, signed=True)
    return (low % 2**64, high % 2**64) if is_unsigned else (low, high)


def _row_groups(footer: Any) -> Iterator[Any]:
    return (group for group in map(footer.row_group, range(footer.num_row_groups)) if group.num_rows)


def _is_trusted(footer: Any) -> bool:
    named = re.match(r"([\w-]+)(?: \(python\))?(?: version v?(\d+)\.(\d+))?", footer.created_by or "")
    if not named or named[1] not in _TRUSTED_SINCE:
        return False
    return (int(named[2] or 0), int(named[3] or 0)) >= _TRUSTED_SINCE[named[1]]
