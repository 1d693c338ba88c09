"""pandas frames in and out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etlantic.clock import zone_info
from etlantic.errors import Code, EtlanticError
from etlantic.io.arrow import ARROW_FAILURES
from etlantic.io.conversion import leaf_values
from etlantic.io.rows import array_of
from etlantic.io.session import Dataset
from etlantic.ir.schema import Schema
from etlantic.ir.states import state_column
from etlantic.types import model as t

# The bits of a float's significand, by its width. Up to two to that power, it holds every integer.
_EXACT_BITS = {16: 11, 32: 24, 64: 53}


def from_pandas(data: Any, contract: Schema | None, subject: str) -> pa.Table:
    declared = {field.name: field.type for field in contract or ()}
    needed = {*declared, *map(state_column, declared)}
    arrays, names = [], []
    for name, series in _columns(data):
        is_needed = contract is None or name in needed
        arrays.append(_array(series, declared.get(name), subject, name) if is_needed else pa.nulls(len(series)))
        names.append(name)
    return pa.table(arrays, names)


def _columns(data: Any) -> Iterator[tuple[str, Any]]:
    """The levels of the index that hold data, under the names that `reset_index` gives them, and then the columns."""
    index = data.index
    for level, label in enumerate(index.names):
        values = index.get_level_values(level)
        if label is None and values.dtype.kind in "iu" and index.nlevels == 1:
            # Row numbers, perhaps with gaps after a filter.
            continue
        name = label if label is not None else "index" if index.nlevels == 1 else f"level_{level}"
        series = values.to_series(index=index)
        if not (name in data.columns and series.equals(data[name])):
            yield str(name), series
    for label, series in data.items():
        yield str(label), series


def _array(series: Any, wanted: t.DataType | None, subject: str, name: str) -> pa.Array:
    place = f"{subject}, column {name!r},"
    if series.dtype == object:
        cells = zip(series, series.isna(), strict=True)
        return array_of([None if absent else _listed(value) for value, absent in cells], wanted, place)
    try:
        # Arrow would share the frame's memory, which pandas edits in place.
        array = pa.array(series.copy(), from_pandas=True)
    except ARROW_FAILURES:
        message = f"{subject} cannot use column {name!r}: {series.dtype} has no portable type. Cast or drop it."
        raise EtlanticError(Code.BAD_INPUT, message) from None
    if wanted is not None and array.null_count == len(array):
        return pa.nulls(len(array))
    if isinstance(wanted, t.Integer) and array.null_count and pa.types.is_floating(array.type):
        # pandas writes a missing value as NaN, and so turns an integer column that has one into floats.
        limit = 2 ** _EXACT_BITS[array.type.bit_width]
        whole = [
            int(value) if value is not None and value.is_integer() and abs(value) < limit else value
            for value in array.to_pylist()
        ]
        return array_of(whole, wanted, place)
    return array


def _listed(value: Any) -> Any:
    if type(value).__name__ != "ndarray":
        return value
    # `tolist` would turn nanoseconds into bare counts.
    return list(map(_listed, value)) if value.dtype.kind in "mMO" else value.tolist()


def to_pandas(dataset: Dataset, *, as_pyspark: bool) -> Any:
    """pandas makes floats of integers that stand beside a null. Where that would round one, it gets another dtype."""
    import pandas as pd

    data = dataset.to_arrow()
    for position, field in enumerate(data.schema):
        # Arrow decides chunk by chunk whether the integers inside a value become floats, and engines chunk differently.
        if pa.types.is_nested(field.type):
            data = data.set_column(position, field, data.select([position]).combine_chunks()[0])
    frame = data.to_pandas(maps_as_pydicts="strict")
    for position, (field, column) in enumerate(zip(dataset.table.schema, data.columns, strict=True)):
        if as_pyspark and isinstance(field.type, t.Datetime) and field.type.zone:
            local = frame.iloc[:, position].dt.tz_convert(zone_info(dataset.session.zone))
            frame.isetitem(position, local.dt.tz_localize(None))
        elif field.type == t.Int64 and column.null_count and _has_large_integers(column):
            frame.isetitem(position, pd.Int64Dtype().__from_arrow__(column))
        elif field.type.is_nested and t.Int64 in field.type.parts() and _has_large_integers(column):
            frame.isetitem(position, pd.Series(column.to_pylist(maps_as_pydicts="strict"), dtype=object))
    return frame


def _has_large_integers(column: pa.ChunkedArray) -> bool:
    leaves = (leaf for chunk in column.chunks for leaf in leaf_values(chunk) if leaf.type == pa.int64())
    ends = (end for leaf in leaves for end in pc.min_max(leaf).as_py().values())
    return any(abs(end or 0) > 2 ** _EXACT_BITS[64] for end in ends)
