"""A result table as rows of Python values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from etlantic.clock import machine_time
from etlantic.errors import Code, EtlanticError
from etlantic.facade.variant_values import VariantVal
from etlantic.garbage import collected_later
from etlantic.ir.schema import Schema
from etlantic.types import model as t
from etlantic.types.row import Row as Row
from etlantic.types.row import named_row as named_row
from etlantic.types.row import named_rows
from etlantic.types.states import marker_of

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_A_TIME = 1 << 16


class NoPythonValueError(EtlanticError, NotImplementedError):
    """PySpark raises NotImplementedError for an interval that it cannot collect."""


def require_python_values(schema: Schema) -> None:
    """Python has no value for a number of months, so PySpark does not collect one either."""
    for field in schema:
        if any(part.kind in ("months", "calendar") for part in field.type.parts()):
            raise NoPythonValueError(
                Code.UNSUPPORTED_NAME, f"Python has no value of type {field.type}. Cast the column to a string first."
            )


def rows_of(table: pa.Table, schema: Schema, *, local_times: bool = False) -> list[Row]:
    """The table's rows, with structs as rows and maps as dicts.

    With `local_times`, an instant becomes the naive time on this machine's clock, as PySpark returns it.
    """
    names = list(map(str, schema.names))
    if not names:
        return named_rows(names, [()] * table.num_rows)
    rows = []
    with collected_later():
        for start in range(0, table.num_rows, _ROWS_AT_A_TIME):
            rows += named_rows(names, _records(table.slice(start, _ROWS_AT_A_TIME), schema, local_times))
    return rows


def _records(table: pa.Table, schema: Schema, local_times: bool) -> Iterable[Sequence[Any]]:
    columns = []
    arrays = iter(table.columns)
    for field in schema:
        values = python_values(next(arrays), field.type, local_times=local_times, subject=f"Column {field.name!r}")
        if field.states:
            tags = next(arrays).to_pylist()
            values = [value if tag is None else marker_of(tag) for value, tag in zip(values, tags, strict=True)]
        columns.append(values)
    return zip(*columns, strict=True)


def python_values(column: Any, kind: t.DataType, *, local_times: bool, subject: str = "An argument") -> list[Any]:
    """The values of one Arrow column, as a row holds them."""
    from etlantic.io.plain_values import plain_list

    try:
        values = plain_list(column)
    except (OverflowError, ValueError):
        message = f"{subject} holds a date that Python cannot represent. Use `toArrow()`."
        raise EtlanticError(Code.OVERFLOW, message) from None
    convert = _converter(kind, local_times)
    return values if convert is _same else list(map(convert, values))


def _same(value: Any) -> Any:
    return value


def _converter(kind: t.DataType, local_times: bool) -> Callable[[Any], Any]:
    parts = [_converter(child, local_times) for child in kind.children]
    convert: Callable[[Any], Any]
    match kind:
        case t.Struct():
            names = list(map(str, kind.names))

            def convert(value: dict[str, Any]) -> Row:
                return named_row(names, [part(value[name]) for part, name in zip(parts, names, strict=True)])

        case t.Map():

            def convert(entries: list[tuple[Any, Any]]) -> dict[Any, Any]:
                return {_hashable(parts[0](key)): parts[1](item) for key, item in entries}

        case t.List() if parts[0] is not _same:

            def convert(items: list[Any]) -> list[Any]:
                return list(map(parts[0], items))

        case t.Datetime() if kind.zone and local_times:
            convert = machine_time
        case t.Variant:
            convert = VariantVal
        case _:
            return _same
    return lambda value: None if value is None else convert(value)


def _hashable(key: Any) -> Any:
    if isinstance(key, Row):
        return named_row(key.__fields__, map(_hashable, key))
    return tuple(map(_hashable, key)) if isinstance(key, list) else key
