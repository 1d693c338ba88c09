"""The tables of a catalogue whose format is `delta`. Their logs, not the catalogue, say what they hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from etlantic.errors import Code
from etlantic.facade.frame import Frame
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark.delta_lake import log, schemas
from etlantic.pyspark.delta_lake.edits import editing, require_properties
from etlantic.pyspark.delta_lake.errors import refused, unsupported
from etlantic.pyspark.delta_lake.writing import DeltaWrite
from etlantic.pyspark.warehouse.definitions import TableColumn, TableDefinition
from etlantic.types.spark import StructField


def as_logged(definition: TableDefinition, location: str, version: int | None) -> TableDefinition:
    """Only the catalogue knows a column's default and its greatest length."""
    if (draft := log.found_at(location, version)) is None:
        return definition
    if draft.unreadable:
        raise unsupported(f"the type of the column {min(draft.unreadable)!r}", "Read the table with `deltalake`.")
    known, columns = {(column.name, column.type): column for column in definition.columns}, []
    for field in draft.schema or ():
        logged = TableColumn.of(StructField.fromJson(draft.declared[field.name]))
        own = known.get((field.name, field.type), logged)
        columns.append(attrs.evolve(logged, default=own.default, max_length=own.max_length, is_padded=own.is_padded))
    return attrs.evolve(definition, columns=columns, partitioned_by=list(draft.keys), options={})


def create(spark: Any, definition: TableDefinition, location: str, rows: Frame | None, *, replaces: bool) -> None:
    if definition.bucket_count:
        raise refused("DELTA_OPERATION_NOT_ALLOWED", "Bucketing is not supported for Delta tables. Leave it out.")
    require_properties(definition.properties)
    if rows is not None:
        options: Mapping[str, str] = {key.lower(): text for key, text in definition.options.items()}
        options = {**options, "overwriteschema": "true", "partitionoverwritemode": "static"}
        operation = f"CREATE{' OR REPLACE' * replaces} TABLE AS SELECT"
        mode = "overwrite" if replaces else "error"
        DeltaWrite(spark, rows, mode, definition.partitioned_by, options, operation=operation).to(location)
    elif definition.columns and (replaces or not log.found_at(location)):
        declare(
            spark, location, definition.columns, definition.partitioned_by, f"CREATE{' OR REPLACE' * replaces} TABLE"
        )
    else:
        draft, keys = log.table_at(location), [key.lower() for key in definition.partitioned_by]
        given, stored = ({(f.name.lower(), f.type) for f in each or ()} for each in (definition.columns, draft.schema))
        if (given and given != stored) or (keys and keys != [key.lower() for key in draft.keys]):
            message = f"The specified schema does not match the existing schema at {location}. Give only the LOCATION."
            raise refused("DELTA_CREATE_TABLE_SCHEME_MISMATCH", message, Code.WRONG_TYPE)


def declare(spark: Any, location: str, columns: Sequence[TableColumn], keys: Sequence[str], operation: str) -> None:
    """Gives the table these columns. An operation that creates it also empties it."""
    schema, anew = Schema(Field(column.name, column.type) for column in columns), operation.startswith("CREATE")
    described = [StructField(c.name, c.reported.dataType, c.nullable, c.reported.metadata) for c in columns]
    with editing(spark, location) as edit:
        edit.draft.require_plain()
        schemas.require_names(Schema(field for field in schema if anew or field.name not in edit.draft.declared))
        edit.define(schema, described, keys, anew=anew)
        for field in described:
            edit.draft.declared[field.name]["metadata"] = dict(field.metadata)
        edit.commit(operation, {}, {})
