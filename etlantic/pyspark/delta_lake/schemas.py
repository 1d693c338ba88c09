"""Delta's rules for the columns of what is written. They are stricter than those of a load."""

from __future__ import annotations

import re
from collections.abc import Sequence

from etlantic.errors import Code, EtlanticError
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark.delta_lake.errors import refused
from etlantic.types import model as t

_UPCAST = (t.Int8, t.Int16, t.Int32)


def require_names(columns: Schema) -> None:
    for struct in t.Struct((str(at), field.type) for at, field in enumerate(columns)).parts():
        if isinstance(struct, t.Struct):
            _require_names(struct.names)
    _require_names(columns.names)


def _require_names(names: Sequence[str]) -> None:
    if len({name.lower() for name in names}) < len(names):
        message = "Found duplicate column(s) in the data to save. Rename one."
        raise refused("DELTA_DUPLICATE_COLUMNS_FOUND", message, Code.DUPLICATE_COLUMN)
    if odd := [name for name in names if re.search(r"[ ,;{}()\n\t=]", name)]:
        message = f"Found invalid character(s) among ' ,;{{}}()\\n\\t=' in the column names of your schema: {odd[0]!r}."
        raise refused("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", f"{message} Rename it.")


def merged(table: Schema, given: Schema) -> Schema:
    """The table's columns, with what `given` adds to them. Names are matched without regard to case."""
    columns = {field.name.lower(): field for field in table}
    for field in given:
        old = columns.get(field.name.lower(), field)
        columns[field.name.lower()] = Field(old.name, _merged(old.name, old.type, field.type))
    return Schema(columns.values())


def _merged(name: str, old: t.DataType, new: t.DataType) -> t.DataType:
    if old == new or new is t.Null:
        return old
    if old in _UPCAST and new in _UPCAST:
        return max(old, new, key=_UPCAST.index)
    if isinstance(old, t.Struct) and isinstance(new, t.Struct):
        members = old.by_name | new.by_name
        if len({each.lower() for each in members}) == len(members):
            return t.Struct((each, _merged(each, old.by_name.get(each, of), of)) for each, of in members.items())
    elif old.is_nested and old.kind == new.kind:
        return t.with_children(old, [_merged(name, *pair) for pair in zip(old.children, new.children, strict=True)])
    message = f"Failed to merge fields '{name}' and '{name}', which are {old} in the table and {new} here. Cast it."
    raise refused("DELTA_FAILED_TO_MERGE_FIELDS", message, Code.WRONG_TYPE)


def mismatch(table: Schema, wanted: Schema) -> EtlanticError:
    changed = ", ".join(repr(field.name) for field in wanted if field not in table.fields)
    return refused(
        "DELTA_METADATA_MISMATCH",
        f"A schema mismatch detected when writing to the Delta table: {changed} would be added or changed. Set the "
        "option mergeSchema to true, or overwrite with overwriteSchema.",
        Code.WRONG_TYPE,
    )


def partition_columns(columns: Schema, asked: Sequence[str]) -> tuple[str, ...]:
    """As the table spells them."""
    names = {name.lower(): name for name in columns.names}
    if absent := [key for key in asked if key.lower() not in names]:
        message = f"Partition column `{absent[0]}` not found in schema. Name one of the columns."
        raise refused("DELTA_PARTITION_COLUMN_NOT_FOUND", message, Code.UNKNOWN_COLUMN)
    _require_names(asked)
    if len(asked) == len(names):
        message = "Cannot use all columns for partition columns. Leave one out."
        raise refused("DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION", message)
    return tuple(names[key.lower()] for key in asked)
