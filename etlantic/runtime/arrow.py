"""In-memory data as Arrow tables of exactly our types."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from etlantic.backend.program import column_name
from etlantic.errors import Code, EtlanticError
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import state_column
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_type, to_arrow_type
from etlantic.types.states import MISSING, Invalid, Missing, tag_of
from etlantic.types.values import Misfit, conform

_ARROW_FAILURES = (pa.ArrowInvalid, TypeError, pa.ArrowNotImplementedError, OverflowError, UnicodeError)


def as_declared(data: pa.Table, schema: Schema) -> pa.Table:
    """An engine's result under the names and exact Arrow types of `schema`."""
    if not schema.fields:
        return data.select([])
    return pa.table(
        [_from_engine(column, field.type) for column, field in zip(data.columns, schema, strict=True)], schema.names
    )


def _from_engine(column: pa.ChunkedArray, declared: t.DataType) -> Any:
    return _respelled(_as_type(column, t.stored_type(declared)), declared)


def _respelled(column: Any, wanted: t.DataType) -> Any:
    """The same data under other struct field names. A cast would match fields by name."""
    arrow = to_arrow_type(wanted)
    return column if column.type == arrow else pa.chunked_array([chunk.view(arrow) for chunk in column.chunks], arrow)


def _as_type(column: pa.ChunkedArray, declared: t.DataType) -> Any:
    wanted = to_arrow_type(declared)
    if column.type == wanted and not declared.is_nested:
        return column
    if t.Null in declared.parts():
        return pa.chunked_array([_with_void(chunk, declared) for chunk in column.chunks], wanted)
    return column.cast(wanted)


def _with_void(array: pa.Array, declared: t.DataType) -> pa.Array:
    """An engine holds `void` as some other type, and Arrow casts nothing to it."""
    wanted = to_arrow_type(declared)
    if declared is t.Null:
        return pa.nulls(len(array))
    if t.Null not in declared.parts():
        return array.cast(wanted)
    # Arrow takes a mask only with offsets that are not a slice.
    array = pa.concat_arrays([array])
    if isinstance(declared, t.Struct):
        fields = list(map(_with_void, array.flatten(), declared.children))
        return pa.StructArray.from_arrays(fields, fields=list(wanted), mask=array.is_null())
    if isinstance(declared, t.List):
        items = _with_void(array.values, declared.element)
        return pa.ListArray.from_arrays(array.offsets.cast(pa.int32()), items, wanted, mask=array.is_null())
    keys, items = map(_with_void, (array.keys, array.items), declared.children)
    return pa.MapArray.from_arrays(array.offsets, keys, items, wanted, mask=array.is_null())


def normalized(data: pa.Table, contract: Schema | None, subject: str) -> tuple[pa.Table, Schema, dict[str, str]]:
    """`data` as an engine takes it, its schema, and why any column was left out."""
    declared = None if contract is None else {field.name: field for field in contract}
    fields: list[Field] = []
    columns, unreadable = [], {}
    for name, column in zip(data.column_names, data.columns, strict=True):
        wanted = declared.get(name) if declared else None
        try:
            found = wanted.type if wanted and pa.types.is_null(column.type) else from_arrow_type(column.type)
            column = _respelled(_as_type(column, found), t.stored_type(found))
        except Misfit as misfit:
            unreadable[name] = str(misfit)
            continue
        except _ARROW_FAILURES:
            if declared is None or wanted:
                break
            continue
        if wanted and not wanted.nullable and column.null_count and state_column(name) not in data.column_names:
            raise EtlanticError(
                Code.NULL_VALUE,
                f"{subject} has nulls in {name!r}, which its contract forbids. {Code.NULL_VALUE.remedy}.",
            )
        columns.append(column)
        # Without a contract, the schema must not depend on which rows happen to be there.
        nullable = bool(column.null_count) if wanted else data.schema.field(len(fields)).nullable or bool(unreadable)
        fields.append(Field(name, found, nullable or bool(column.null_count)))
    else:
        names = [column_name(position) for position in range(len(columns) or 1)]
        return pa.table(columns or [pa.nulls(data.num_rows, pa.bool_())], names), Schema(fields), unreadable
    raise EtlanticError(
        Code.LOSSY_INPUT, f"{subject} has a value in {name!r} that {found} cannot hold. {Code.LOSSY_INPUT.remedy}."
    )


def from_rows(rows: Sequence[Any], contract: Schema | None, subject: str) -> pa.Table:
    """A table from dicts, or from objects or tuples that have the contract's fields."""
    if contract is None:
        if not rows or not all(isinstance(row, Mapping) for row in rows):
            raise EtlanticError(Code.BAD_INPUT, f"{subject} needs a schema: only dicts can be read without one.")
        if names := dict.fromkeys(name for row in rows for name in row):
            return from_columns({name: [row.get(name) for row in rows] for name in names}, None, subject)
    if contract is None or not contract.fields:
        return pa.table([pa.nulls(len(rows))], ["row"]).select([])
    if any(type(row) in (tuple, list) and len(row) > len(contract) for row in rows):
        raise EtlanticError(Code.BAD_INPUT, f"{subject} has a row with more values than its {len(contract)} columns.")
    columns = {
        field.name: [_cell(row, position, field, subject) for row in rows] for position, field in enumerate(contract)
    }
    if rows and all(isinstance(row, Mapping) for row in rows):
        # A key that no row has is more likely misspelt than always null.
        present = {name for row in rows for name in row}
        for name in [name for name in columns if name not in present and not _may_be_absent(contract[name])]:
            del columns[name]
        columns.update({name: [None] * len(rows) for name in present - columns.keys() if isinstance(name, str)})
    return from_columns(columns, contract, subject)


def _may_be_absent(field: Field) -> bool:
    return field.nullable or "missing" in field.states


def _cell(row: Any, position: int, field: Field, subject: str) -> Any:
    if isinstance(row, Mapping):
        return row.get(field.name, MISSING if "missing" in field.states else None)
    if hasattr(row, field.name) and (not isinstance(row, tuple) or field.name in getattr(row, "_fields", ())):
        return getattr(row, field.name)
    if isinstance(row, tuple | list) and position < len(row):
        return row[position]
    raise EtlanticError(Code.BAD_INPUT, f"{subject} has a row, a {type(row).__name__}, without {field.name!r}.")


def from_columns(columns: Mapping[str, Sequence[Any]], contract: Schema | None, subject: str) -> pa.Table:
    declared = {field.name: field.type for field in contract or ()}
    if (
        not all(isinstance(values, list | tuple) for values in columns.values())
        or len(set(map(len, columns.values()))) > 1
    ):
        raise EtlanticError(Code.BAD_INPUT, f"{subject} is a dict, so its values must be lists of one length.")
    columns = _with_state_columns(columns)
    arrays = [_array(values, declared.get(name), f"{subject}, column {name!r},") for name, values in columns.items()]
    return pa.table(arrays, [str(name) for name in columns])


def _with_state_columns(columns: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """Moves `MISSING`, `Invalid` and `$dtcs` tokens into columns of their own."""
    plain, tagged = dict(columns), {}
    for name, values in columns.items():
        if not {Missing, Invalid, dict}.isdisjoint(map(type, values)) and any(tags := list(map(tag_of, values))):
            plain[name] = [None if tag else value for value, tag in zip(values, tags, strict=True)]
            tagged[state_column(name)] = tags
    return plain | tagged


def _array(values: Sequence[Any], declared: t.DataType | None, subject: str) -> pa.Array:
    reason = "its values have no one portable type"
    try:
        if declared is None:
            inferred = pa.array(values)
            # Arrow would read a mix of naive and zoned datetimes, or of dates and datetimes, as one kind.
            declared = from_arrow_type(inferred.type)
            if declared.kind not in ("date", "datetime"):
                return inferred
        return pa.array([conform(value, declared) for value in values], to_arrow_type(declared))
    except Misfit as misfit:
        reason = str(misfit)
    except _ARROW_FAILURES:
        pass
    raise EtlanticError(Code.BAD_INPUT, f"{subject} has a value that does not fit: {reason}.")


def from_pandas(data: Any, contract: Schema | None, subject: str) -> pa.Table:
    """pandas writes a missing value as NaN, and so turns an integer column that has one into floats."""
    declared = {field.name: field.type for field in contract or ()}
    arrays, names = [], []
    for label, series in data.items():
        name, wanted = str(label), declared.get(str(label))
        if contract is not None and wanted is None and name not in map(state_column, declared):
            array = pa.nulls(len(series))
        elif series.dtype == object:
            values = [None if absent else value for value, absent in zip(series, series.isna(), strict=True)]
            array = _array([_listed(value) for value in values], wanted, f"{subject}, column {name!r},")
        else:
            try:
                array = pa.array(series, from_pandas=True)
            except _ARROW_FAILURES:
                message = f"{subject} cannot use column {name!r}: {series.dtype} has no portable type. Cast or drop it."
                raise EtlanticError(Code.BAD_INPUT, message) from None
            if wanted is not None and array.null_count == len(array):
                array = pa.nulls(len(array))
            elif isinstance(wanted, t.Integer) and array.null_count and pa.types.is_floating(array.type):
                whole = [int(value) if _is_exact_integer(value) else value for value in array.to_pylist()]
                array = _array(whole, wanted, f"{subject}, column {name!r},")
        arrays.append(array)
        names.append(name)
    return pa.table(arrays, names)


def _listed(value: Any) -> Any:
    return value.tolist() if type(value).__name__ == "ndarray" else value


def _is_exact_integer(value: float | None) -> bool:
    return value is not None and value.is_integer() and abs(value) <= 2**53
