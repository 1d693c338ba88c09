"""A Parquet file: what its footer asks of a reader, and the values that Arrow leaves half read."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from etlantic.io.conversion import BadValue, Repair, exact, interval_duration, leaf_values
from etlantic.io.files.reading import calendars
from etlantic.io.files.reading.stored_file import BATCH_ROWS, StoredFile
from etlantic.io.files.reading.traits import leaves, type_traits
from etlantic.io.files.statistics import Leaf, Statistics, ordered_leaves
from etlantic.types import model as t

# Since these versions, their pages and statistics are read alike by Arrow and by the engines.
_WRITERS = {
    "parquet-cpp-arrow": (4, 0),
    "parquet-mr": (1, 10),
    "parquet-rs": (20, 0),
    "datafusion": (20, 0),
    "DuckDB": (0, 0),
    "Polars": (0, 0),
}
# The logical types that the column's Arrow type describes in full.
_DESCRIBED = frozenset({"NONE", "STRING", "INT", "DECIMAL", "DATE", "TIME", "TIMESTAMP", "FLOAT16", "NULL"})
_BATCH_BYTES = 64 << 20
_DAY_MICROSECONDS = 86_400_000_000
# INT96 counts days from 4713 BC. Spark's are signed, and Arrow reads them and their nanoseconds as unsigned.
_JULIAN_START = -2_440_588 * _DAY_MICROSECONDS
_DAYS_EXCESS, _NANOSECONDS_EXCESS = 2**32 * _DAY_MICROSECONDS % 2**64, 2**64 // 1000


class ParquetFile(StoredFile):
    def __init__(self, path: str) -> None:
        self.path = path
        with pa.OSFile(path) as source:
            # `pq.ParquetFile` would also index every column's path, in Python.
            reader = pq.ParquetReader()
            reader.open(source, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True)
            self.footer, self.schema = reader.metadata, reader.schema_arrow
        self._metadata, self._writer = self.footer.metadata or {}, self.footer.created_by or ""
        self.stated_rows = self.footer.num_rows
        self.is_small = self.stated_rows <= BATCH_ROWS
        self._is_from_spark = calendars.is_from_spark(self._metadata, self._writer)
        self._calendar = [calendars.is_legacy(self._metadata, self._writer, int96=each) for each in (False, True)]

    @cached_property
    def _leaves(self) -> list[range]:
        """Where each column's leaves are among those of the file."""
        found = [range(0)]
        for arrow in self.schema.types:
            found.append(range(found[-1].stop, found[-1].stop + len(_depths(arrow))))
        return found[1:]

    def _stored(self, position: int) -> list[Any]:
        return list(map(self.footer.schema.column, self._leaves[position]))

    @cached_property
    def _hints(self) -> dict[str, pa.Field]:
        """The Arrow types that the writer had. An engine may follow them where Arrow itself does not."""
        if b"ARROW:schema" not in self._metadata:
            return {}
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self._metadata[b"ARROW:schema"])))
        return {} if written == self.schema else {field.name: field for field in written}

    @property
    def _groups(self) -> Iterator[Any]:
        return map(self.footer.row_group, range(self.footer.num_row_groups))

    def rows(self) -> int:
        return sum(group.num_rows for group in self._groups)

    def is_laid_out_like(self, other: ParquetFile) -> bool:
        return (
            (self._calendar, self._is_from_spark) == (other._calendar, other._is_from_spark)
            and (b"ARROW:schema" in self._metadata) == (b"ARROW:schema" in other._metadata)
            and self.schema == other.schema
            and self.footer.schema.equals(other.footer.schema)
        )

    def column_traits(self, position: int) -> set[str]:
        field = self.schema.field(position)
        found = set(type_traits(field))
        if (hint := self._hints.get(field.name)) is not None and hint.type != field.type:
            found.update(type_traits(hint))
        for leaf, depths in zip(self._stored(position), _depths(field.type), strict=True):
            if (logical := _logical(leaf)) not in _DESCRIBED:
                found.add(f"logical {logical}")
            if leaf.physical_type == "INT96":
                found.add("INT96 in microseconds" if self._is_from_spark else "INT96")
            if self._is_legacy(leaf):
                found.add("legacy calendar")
            if any(depths) and _standard_depths(leaf.path) != depths:
                found.add("legacy nesting")
        return found

    def _is_legacy(self, leaf: Any) -> bool:
        if leaf.physical_type == "INT96":
            return self._calendar[1]
        return self._calendar[0] and (_logical(leaf) == "DATE" or "isAdjustedToUTC=true" in _timestamp(leaf))

    def file_traits(self, positions: Sequence[int]) -> Callable[[ParquetFile], set[str]]:
        read = [at for position in positions for at in self._leaves[position]]
        return partial(ParquetFile._own_traits, read=read, ordered=ordered_leaves(self.footer, read))

    def _own_traits(self, read: Sequence[int], ordered: Sequence[Leaf]) -> set[str]:
        found = set() if _is_known(self._writer) else {"other writer"}
        groups = list(self._groups)
        if sum(group.num_rows for group in groups) != self.footer.num_rows:
            found.add("inconsistent footer")
        if not found and self._statistics.mislead(ordered):
            found.add("wrong statistics")
        # These writers keep a column's codec throughout a file, and change its encoding only to a common one.
        first = next((group for group in groups if group.num_rows), None)
        for chunk in map(first.column, read) if first else ():
            found |= _storage_traits(chunk.compression, encodings := chunk.encodings)
            if "BYTE_STREAM_SPLIT" in encodings and chunk.physical_type not in ("FLOAT", "DOUBLE"):
                found.add("split integers")
        return found

    @cached_property
    def _statistics(self) -> Statistics:
        return Statistics(self.footer)

    def only_value(self, position: int) -> pa.Array | None:
        arrow = self.schema.field(position).type
        is_simple = pa.types.is_signed_integer(arrow) or arrow in (pa.string(), pa.large_string(), pa.date32())
        if not is_simple or self._is_legacy(self._stored(position)[0]):
            return None
        value = self._statistics.only_value(self._leaves[position][0])
        return None if value is None else pa.array([value], arrow)

    def hazards(self, position: int, found: set[str]) -> set[str]:
        if "decimal128" in found and all(map(self._statistics.show_that_decimals_fit, self._leaves[position])):
            found = found - {"decimal128"}
        # Their own maps cannot repeat a key.
        is_careful = self._writer.startswith("DuckDB") or (self._is_from_spark and not self._calendar[0])
        return found - {"map"} if is_careful else found

    def type_of(self, position: int, declared: t.DataType | None) -> t.DataType:
        found = super().type_of(position, declared)
        if found.is_numeric or found is t.String:
            return found
        stored = iter(self._stored(position))
        # Spark and Hive write instants as INT96, which Arrow would take for wall-clock times.
        is_naive = b"ARROW:schema" in self._metadata or (declared is not None and t.Naive in declared.parts())

        def meant(kind: t.DataType) -> t.DataType:
            leaf = next(stored)
            if leaf.physical_type == "INT96" and not is_naive:
                return t.Zoned
            return t.Duration if _logical(leaf) == "INTERVAL" else kind

        return t.with_leaves(found, meant)

    def batches(self, positions: Sequence[int]) -> Iterator[pa.RecordBatch]:
        yield from self._read([at for position in positions for at in self._leaves[position]], "us")

    def _read(self, columns: list[int], int96_unit: str) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(self.path) as source:
            reader = pq.ParquetFile(source, metadata=self.footer, coerce_int96_timestamp_unit=int96_unit).reader
            for number, group in enumerate(self._groups):
                rows = min(max(group.num_rows * _BATCH_BYTES // max(group.total_byte_size, 1), 1), BATCH_ROWS)
                # By position, because Arrow takes a name with a dot for a path.
                yield from reader.iter_batches(rows, [number], columns)

    def check(self, position: int) -> None:
        """INT96 has nanoseconds and any year, and Arrow reads it with only one or the other."""
        if not any(leaf.physical_type == "INT96" for leaf in self._stored(position)):
            return
        unit, agree = ("s", _have_plain_days) if self._is_from_spark else ("ns", _are_same_times)
        columns = list(self._leaves[position])
        for usual, other in zip(self._read(columns, "us"), self._read(columns, unit), strict=True):
            pairs = zip(leaf_values(usual[0]), leaf_values(other[0]), strict=True)
            if not all(a.type == b.type or agree(a.view(pa.int64()), b.view(pa.int64())) for a, b in pairs):
                raise BadValue(f"a time {'before 4713 BC' if self._is_from_spark else 'finer than a microsecond'}")

    def converted(self, position: int, values: pa.Array, ours: t.DataType) -> pa.Array:
        return exact(values, ours, map(self._repair, self._stored(position)))

    def _repair(self, leaf: Any) -> Repair | None:
        if _logical(leaf) == "INTERVAL":
            return partial(interval_duration, count=pa.uint32(), rest=pa.duration("ms"))
        if not self._is_legacy(leaf):
            return _with_signed_days if leaf.physical_type == "INT96" and self._is_from_spark else None
        if _logical(leaf) == "DATE":
            return calendars.rebased_dates
        return partial(calendars.rebased_instants, in_utc=calendars.is_in_utc(self._metadata))


@lru_cache(maxsize=64)
def _is_known(writer: str) -> bool:
    named = re.match(r"([\w-]+)(?: \(python\))?(?: version v?(\d+)\.(\d+))?", writer)
    return bool(named and named[1] in _WRITERS and (int(named[2] or 0), int(named[3] or 0)) >= _WRITERS[named[1]])


@lru_cache(maxsize=256)
def _storage_traits(codec: str, encodings: tuple[str, ...]) -> frozenset[str]:
    return frozenset((f"codec {codec}", *(f"encoding {name}" for name in encodings)))


def _depths(arrow: pa.DataType) -> list[tuple[int, int]]:
    return [(0, 0)] if type(arrow) is pa.DataType else list(leaves(arrow))


def _logical(leaf: Any) -> str:
    # pyarrow's own `type` has no name for an interval.
    return str(leaf.logical_type).partition("(")[0].upper()


def _timestamp(leaf: Any) -> str:
    return str(leaf.logical_type) if _logical(leaf) == "TIMESTAMP" else ""


def _standard_depths(path: str) -> tuple[int, int]:
    lists, maps = r"\.list\.(?:element|item)(?=\.|$)", r"\.(?:key_value|entries)\.(?:key|value)s?(?=\.|$)"
    return len(re.findall(lists, path)), len(re.findall(maps, path))


def _are_same_times(microseconds: pa.Array, nanoseconds: pa.Array) -> bool:
    import pyarrow.compute as pc

    # Outside the years that it can hold, a count of nanoseconds wraps just as this product does.
    return bool(pc.multiply(microseconds, 1000).equals(nanoseconds))


def _have_plain_days(microseconds: pa.Array, seconds: pa.Array) -> bool:
    """Whether `_with_signed_days` can tell every negative day from its microseconds alone."""
    import pyarrow.compute as pc

    is_negative = pc.greater(seconds, 2**63 // 10**6)
    return not pc.any(pc.and_(is_negative, pc.greater_equal(microseconds, _JULIAN_START))).as_py()


def _with_signed_days(instants: pa.Array) -> pa.Array:
    """Spark's count wraps to a negative day in its very last years, and wraps back when Spark reads it."""
    import pyarrow.compute as pc

    counted = instants.view(pa.int64())
    mended = pc.subtract(counted, _DAYS_EXCESS)
    julian = pc.subtract(mended, _JULIAN_START)
    is_whole_day = pc.equal(pc.multiply(pc.divide(julian, _DAY_MICROSECONDS), _DAY_MICROSECONDS), julian)
    mended = pc.if_else(is_whole_day, mended, pc.subtract(mended, _NANOSECONDS_EXCESS))
    return pc.if_else(pc.less(counted, _JULIAN_START), mended, counted).view(instants.type)
