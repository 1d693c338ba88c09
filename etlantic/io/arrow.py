"""Arrow tables in exactly our types, on their way into an engine and out of it."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from etlantic.errors import Code, EtlanticError
from etlantic.interface.program import column_name
from etlantic.io.conversion import BadValue, converted, in_small_chunks
from etlantic.ir.schema import Field, Schema
from etlantic.ir.states import state_column
from etlantic.types import model as t
from etlantic.types.arrow import from_arrow_field, retyped, to_arrow_field, to_arrow_type
from etlantic.types.values import Misfit

ARROW_FAILURES = (pa.ArrowInvalid, TypeError, pa.ArrowNotImplementedError, OverflowError, UnicodeError)


def as_declared(data: pa.Table, schema: Schema) -> pa.Table:
    """An engine's result under the names and exact Arrow types of `schema`."""
    if not schema.fields:
        return data.select([])
    return pa.table(
        [_from_engine(column, field.type) for column, field in zip(data.columns, schema, strict=True)], schema.names
    )


def with_exact_types(data: pa.Table, schema: Schema) -> pa.Table:
    """What `as_declared` gave, so that it is read back with the same types."""
    if not any(to_arrow_field("", kind).metadata for kind in {field.type for field in schema}):
        return data
    return pa.table(data.columns, schema=pa.schema(to_arrow_field(field.name, field.type) for field in schema))


def _from_engine(column: pa.ChunkedArray, declared: t.DataType) -> Any:
    if not declared.is_nested:
        return _as_type(column, declared)
    return respelled(_as_type(column, t.stored_type(declared)), declared)


def respelled(column: Any, wanted: t.DataType) -> Any:
    """The same data under other struct field names. A cast would match fields by name."""
    arrow = to_arrow_type(wanted)
    return column if column.type == arrow else retyped(column, arrow, pa.Array.view)


def _as_type(column: pa.ChunkedArray, declared: t.DataType) -> Any:
    wanted = to_arrow_type(declared)
    if column.type == wanted and not declared.is_nested:
        return column
    # An engine holds `void` as some other type.
    return retyped(column if column.type == wanted else in_small_chunks(column), wanted, pa.Array.cast)


def normalized(data: pa.Table, contract: Schema | None, subject: str) -> tuple[pa.Table, Schema, dict[str, str]]:
    """`data` as an engine takes it, its schema, and why any column was left out."""
    declared = {field.name: field for field in contract or ()}
    read = {*declared, *map(state_column, declared)}
    present = set(data.column_names)
    fields: list[Field] = []
    columns, unreadable = [], {}
    for theirs, column in zip(data.schema, data.columns, strict=True):
        name, wanted = theirs.name, declared.get(theirs.name)
        if contract is not None and name not in read:
            # Only its name matters, to a message about a column that is absent.
            theirs, column = pa.field(name, pa.null()), pa.chunked_array([pa.nulls(len(column))])
        try:
            found = wanted.type if wanted and pa.types.is_null(column.type) else from_arrow_field(theirs)
            column = converted(column, t.stored_type(found))
        except Misfit as misfit:
            unreadable[name] = str(misfit)
            continue
        except BadValue as bad:
            raise bad.error(subject, name) from None
        if wanted and not wanted.nullable and column.null_count and state_column(name) not in present:
            raise EtlanticError(
                Code.NULL_VALUE,
                f"{subject} has nulls in {name!r}, which its contract forbids. {Code.NULL_VALUE.remedy}.",
            )
        columns.append(column)
        # Without a contract, the schema must not depend on which rows happen to be there.
        fields.append(Field(name, found, bool(column.null_count) or (not wanted and theirs.nullable)))
    names = [column_name(position) for position in range(len(columns) or 1)]
    return pa.table(columns or [pa.nulls(data.num_rows, pa.bool_())], names), Schema(fields), unreadable
