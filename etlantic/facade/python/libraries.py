"""Batches as the objects of pandas or Arrow that a vectorised function takes and gives, converted as Spark does."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.clock import zone_info
from etlantic.facade.python.results import column_maker
from etlantic.io.arrow import ARROW_FAILURES
from etlantic.runtime.python.failures import BadResult
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_type, retyped, to_arrow_type


class Library(Protocol):
    def argument(self, column: Any, kind: t.DataType, name: str) -> Any: ...
    def key(self, columns: Sequence[Any], kinds: Sequence[t.DataType]) -> tuple[Any, ...]:
        """The values of columns that have one row."""

    def table(self, columns: Sequence[Any], row: t.Struct) -> Any: ...
    def batch(self, columns: Sequence[Any], row: t.Struct) -> Any: ...
    def from_column(self, result: Any, kind: t.DataType) -> pa.Array: ...
    def from_values(self, results: list[Any], kind: t.DataType) -> pa.Array: ...
    def from_table(self, result: Any, row: t.Struct) -> list[pa.Array]: ...
    def from_batch(self, result: Any, row: t.Struct) -> list[pa.Array]: ...


def _require(result: object, classes: tuple[type, ...], wanted: str) -> None:
    if not isinstance(result, classes):
        raise BadResult(f"gave a {type(result).__name__}, where {wanted} is expected.")


def _positions(names: Sequence[Any], row: t.Struct, *, by_name: bool) -> Sequence[int]:
    """Where each declared field is among the columns of a result."""
    if not by_name:
        if len(names) != len(row.names):
            raise BadResult(f"gave {len(names)} columns, and its schema has {len(row.names)}.")
        return range(len(names))
    if absent := [name for name in row.names if name not in names]:
        raise BadResult(f"gave columns that do not match its schema. Missing: {', '.join(absent)}.")
    if len(names) > len(row.names):
        raise BadResult(f"gave columns that do not match its schema: {len(names)}, not {len(row.names)}.")
    return list(map(names.index, row.names))


def whole(column: Any) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _is_instant(kind: t.DataType) -> bool:
    return isinstance(kind, t.Datetime) and kind.zone is not None


class Pandas:
    """An instant is a naive time in the session's zone."""

    def __init__(self, zone: str) -> None:
        import pandas

        self._pd, self._zone = pandas, zone

    def argument(self, column: Any, kind: t.DataType, name: str) -> Any:
        if isinstance(kind, t.Struct):
            return self.table(column.flatten(), kind)
        return self._series(column, kind).rename(name)

    def _series(self, column: Any, kind: t.DataType) -> Any:
        if any(map(_is_instant, kind.parts())):
            column = self._on_wall_clock(whole(column), kind)
        return column.to_pandas(
            coerce_temporal_nanoseconds=True, integer_object_nulls=kind.is_nested, maps_as_pydicts="strict"
        )

    def _on_wall_clock(self, array: pa.Array, kind: t.DataType) -> pa.Array:
        if not kind.is_nested:
            return pc.local_timestamp(array.cast(pa.timestamp("us", self._zone))) if _is_instant(kind) else array
        # Arrow takes a mask only with offsets that are not a slice.
        array = pa.concat_arrays([array])
        if isinstance(kind, t.Struct):
            fields = list(map(self._on_wall_clock, array.flatten(), kind.children))
            return pa.StructArray.from_arrays(fields, kind.names, mask=array.is_null())
        parts = (array.keys, array.items) if isinstance(kind, t.Map) else (array.values,)
        return type(array).from_arrays(
            array.offsets, *map(self._on_wall_clock, parts, kind.children), mask=array.is_null()
        )

    def key(self, columns: Sequence[Any], kinds: Sequence[t.DataType]) -> tuple[Any, ...]:
        return tuple(series.iloc[0] for series in map(self._series, columns, kinds))

    def table(self, columns: Sequence[Any], row: t.Struct) -> Any:
        frame = self._pd.DataFrame(dict(enumerate(map(self._series, columns, row.children))))
        frame.columns = list(map(str, row.names))
        return frame

    batch = table

    def from_column(self, result: Any, kind: t.DataType) -> pa.Array:
        if not isinstance(kind, t.Struct):
            _require(result, (self._pd.Series,), "a pandas.Series")
            return self._array(result, kind)
        fields = self.from_table(result, kind)
        return pa.StructArray.from_arrays(fields, fields=list(to_arrow_type(kind)))

    def _array(self, series: Any, kind: t.DataType) -> pa.Array:
        if isinstance(series.dtype, self._pd.CategoricalDtype):
            series = series.astype(object)
        if series.dtype == object and (kind.kind in ("map", "object") or any(map(_is_instant, kind.parts()))):
            values = [None if absent else value for value, absent in zip(series, series.isna(), strict=True)]
            return column_maker(kind, as_arrow=True, instant=self._instant)(values)
        if _is_instant(kind) and series.dtype.kind == "M" and series.dt.tz is None:
            series = series.dt.tz_localize(zone_info(self._zone), ambiguous=False)
        arrow = to_arrow_type(kind)
        try:
            try:
                return whole(pa.Array.from_pandas(series, type=arrow))
            except pa.ArrowInvalid:
                return whole(pa.Array.from_pandas(series).cast(arrow))
        except ARROW_FAILURES:
            message = f"gave a Series of {series.dtype} that does not fit {kind}. Convert it, or declare another type."
            raise BadResult(message) from None

    def _instant(self, time: dt.datetime) -> dt.datetime:
        return time if time.tzinfo else time.replace(tzinfo=zone_info(self._zone), fold=1)

    def from_values(self, results: list[Any], kind: t.DataType) -> pa.Array:
        return self._array(self._pd.Series(results, dtype=object if kind.kind == "integer" else None), kind)

    def from_table(self, result: Any, row: t.Struct) -> list[pa.Array]:
        _require(result, (self._pd.DataFrame,), "a pandas.DataFrame")
        if not (names := list(result.columns)) and not len(result):
            return [pa.nulls(0, to_arrow_type(kind)) for kind in row.children]
        positions = _positions(names, row, by_name=any(isinstance(name, str) for name in names))
        return [self._array(result.iloc[:, at], kind) for at, kind in zip(positions, row.children, strict=True)]

    def from_batch(self, result: Any, row: t.Struct) -> list[pa.Array]:
        """Spark ignores the columns of a batch that come after the declared ones."""
        _require(result, (self._pd.DataFrame,), "a pandas.DataFrame")
        return self.from_table(result.iloc[:, : len(row.names)], row)


class Arrow:
    def __init__(self, zone: str) -> None:
        self._zone = zone

    def argument(self, column: Any, kind: t.DataType, name: str = "") -> Any:
        labelled = t.with_leaves(kind, lambda leaf: t.Datetime(self._zone) if _is_instant(leaf) else leaf)
        return retyped(whole(column), to_arrow_type(labelled), pa.Array.view)

    def key(self, columns: Sequence[Any], kinds: Sequence[t.DataType]) -> tuple[Any, ...]:
        return tuple(array[0] for array in map(self.argument, columns, kinds))

    def table(self, columns: Sequence[Any], row: t.Struct) -> Any:
        return pa.table(self.batch(columns, row))

    def batch(self, columns: Sequence[Any], row: t.Struct) -> Any:
        return pa.record_batch(list(map(self.argument, columns, row.children)), row.names)

    def from_column(self, result: Any, kind: t.DataType) -> pa.Array:
        _require(result, (pa.Array, pa.ChunkedArray), "a pyarrow.Array")
        try:
            return whole(result).cast(to_arrow_type(kind))
        except ARROW_FAILURES:
            raise BadResult(f"gave an array of {result.type} that does not fit {kind}.") from None

    def from_values(self, results: list[Any], kind: t.DataType) -> pa.Array:
        return pa.concat_arrays([self.from_column(pa.array([result]), kind) for result in results])

    def from_table(self, result: Any, row: t.Struct) -> list[pa.Array]:
        _require(result, (pa.Table, pa.RecordBatch), "a pyarrow.Table")
        if not result.num_columns and not len(result):
            return [pa.nulls(0, to_arrow_type(kind)) for kind in row.children]
        return self._exactly(result, _positions(result.column_names, row, by_name=True), row)

    def from_batch(self, result: Any, row: t.Struct) -> list[pa.Array]:
        _require(result, (pa.RecordBatch,), "a pyarrow.RecordBatch")
        return self._exactly(result, _positions(result.column_names, row, by_name=False), row)

    def _exactly(self, result: Any, positions: Sequence[int], row: t.Struct) -> list[pa.Array]:
        def plain(kind: t.DataType) -> t.DataType:
            return t.with_leaves(kind, lambda leaf: t.Zoned if _is_instant(leaf) else t.held_as(leaf))

        for at, (name, kind) in zip(positions, row.fields, strict=True):
            if plain(from_arrow_type(result[at].type)) != plain(kind):
                raise BadResult(f"gave {name!r} as {result[at].type}, and its schema says {kind}.")
        return [self.from_column(result[at], kind) for at, kind in zip(positions, row.children, strict=True)]


LIBRARIES: dict[str, type[Pandas | Arrow]] = {"pandas": Pandas, "arrow": Arrow}
