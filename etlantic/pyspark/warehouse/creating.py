"""Makes a table, with or without rows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import PurePath

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.facade.file_writing import require_storable
from etlantic.facade.frame import Frame
from etlantic.facade.io_options import format_named, require_format
from etlantic.facade.spark_options import READING
from etlantic.io.files.options import file_error
from etlantic.pyspark.catalogue import Catalogue, already_exists
from etlantic.pyspark.warehouse import folders, hive_text, inserting
from etlantic.pyspark.warehouse.definitions import (
    DELTA,
    HIVE_TEXT,
    TableColumn,
    TableDefinition,
    require_distinct_names,
    storable,
)
from etlantic.pyspark.warehouse.stored_tables import StoredTable, reading


def create(
    catalogue: Catalogue,
    parts: Sequence[str],
    definition: TableDefinition,
    rows: Frame | None = None,
    *,
    if_present: str = "error",
) -> None:
    """`if_present` is error, ignore or overwrite. Without columns, the table has those of `rows` or of its files."""
    metastore = catalogue.metastore
    names_a_path = len(parts) == 2 and parts[0].lower() == DELTA and DELTA not in metastore.databases
    if names_a_path and format_named(definition.format) == DELTA:
        _create_at_path(catalogue, parts[1], definition, rows, if_present)
        return
    with metastore.changing():
        home, name = catalogue.database(parts[:-1]), storable(parts[-1].lower())
        earlier = home.entries.get(name) or catalogue.outside(parts)
        if earlier is not None and if_present == "ignore":
            return
        if earlier is not None and not (if_present == "overwrite" and isinstance(earlier, StoredTable)):
            raise already_exists(name)
        definition = with_storage(definition, metastore.location_of(home))
        is_delta = definition.format == DELTA
        if rows is not None:
            definition = attrs.evolve(definition, columns=columns_of(rows))
        elif not (definition.columns or (is_delta and definition.location)):
            definition = _from_files(catalogue, definition)
        table = metastore.table_in(home, name, checked(catalogue, definition) if definition.columns else definition)
        replaced = earlier.location if isinstance(earlier, StoredTable) and not earlier.is_external else None
        _claim_folder(table, replaced, writes=rows is not None, overwrites=if_present == "overwrite")
        if is_delta:
            from etlantic.pyspark.warehouse import delta_tables

            delta_tables.create(catalogue.spark, definition, table.location, rows, replaces=if_present == "overwrite")
            table.follow_log()
        elif rows is not None:
            inserting.fill(table, rows)
        elif not table.is_external:
            if replaced:
                folders.remove(replaced)
            folders.make(table.location)
        metastore.put(home, table)
        if replaced and not PurePath(os.path.realpath(table.location)).is_relative_to(os.path.realpath(replaced)):
            folders.remove(replaced)


def _create_at_path(
    catalogue: Catalogue, path: str, definition: TableDefinition, rows: Frame | None, if_present: str
) -> None:
    """A Delta table that is named by its path, and so is in no database."""
    from etlantic.pyspark.warehouse import delta_tables

    if (table := StoredTable.delta_at(path)).definition.columns and if_present != "overwrite":
        if if_present == "ignore":
            return
        raise already_exists(path)
    delta_tables.create(catalogue.spark, definition, table.location, rows, replaces=if_present == "overwrite")


def _claim_folder(table: StoredTable, replaced: str | None, *, writes: bool, overwrites: bool) -> None:
    """DROP TABLE deletes a managed table's folder, so one must not start with anyone else's files."""
    if not table.is_external:
        folders.local(table.location)
    is_free = table.location == replaced or (overwrites and writes) or (table.is_external and not writes)
    if not is_free and not folders.is_empty(table.location):
        raise file_error(
            table.location,
            "it exists already, and belongs to no table of this name. To keep its rows, name it as the LOCATION of a "
            "table, and use enableHiveSupport() so that tables outlast a session. To discard them, remove it or write "
            "with mode('overwrite')",
        )


def columns_of(frame: Frame) -> list[TableColumn]:
    return list(map(TableColumn.of, frame._struct_type()))


def with_storage(definition: TableDefinition, database_location: str) -> TableDefinition:
    options, format = dict(definition.options), format_named(definition.format)
    given = {key.lower(): key for key in options}
    path = options.pop(given["path"]) if "path" in given else None
    if path is not None and definition.location not in (None, path):
        raise EtlanticError(Code.BAD_ARGUMENT, "A table has either a LOCATION or the option 'path'. Leave one out.")
    if is_hive := format == "hive":
        format = options.pop(given.get("fileformat", ""), HIVE_TEXT).lower()
    if (is_hive := is_hive or definition.is_hive) and format not in ("parquet", "orc", HIVE_TEXT):
        message = f"A Hive table stored as {format[:80]!r} is not supported. Store it as PARQUET or ORC."
        raise EtlanticError(Code.UNSUPPORTED_NAME, message)
    if not is_hive and format != DELTA:
        require_format(format, READING)
    location = (chosen := path or definition.location) and folders.resolved(chosen, database_location)
    return attrs.evolve(definition, format=format, is_hive=is_hive, options=options, location=location)


def _from_files(catalogue: Catalogue, definition: TableDefinition) -> TableDefinition:
    if definition.location is None or definition.partitioned_by or definition.format == HIVE_TEXT:
        raise EtlanticError(Code.BAD_ARGUMENT, "A new table takes a list of columns, a query, or only a LOCATION.")
    read = reading(catalogue.spark, definition, [definition.location])
    return attrs.evolve(definition, columns=columns_of(read.frame()), partitioned_by=read.keys())


def checked(catalogue: Catalogue, definition: TableDefinition) -> TableDefinition:
    """As in Spark, the columns that a table is partitioned by come last, unless it is a Delta table."""
    require_distinct_names([column.name for column in definition.columns])
    require_distinct_names(definition.partitioned_by)
    by_name = {column.name.lower(): column for column in definition.columns}
    keys = []
    for name in definition.partitioned_by:
        if (key := by_name.pop(name.lower(), None)) is None or key.type.is_nested or not by_name:
            raise EtlanticError(
                Code.BAD_ARGUMENT, f"Cannot partition by {name!r}. Name columns of plain types, and not all of them."
            )
        keys.append(key)
    for name in (*definition.bucketed_by, *definition.sorted_by):
        if name.lower() not in by_name or not definition.bucket_count:
            message = f"Cannot bucket or sort by {name!r}. Give buckets, and name columns that are no partitions."
            raise EtlanticError(Code.BAD_ARGUMENT, message)
    for column in definition.columns:
        if any(part.kind in ("null", "months", "calendar", "variant") for part in column.type.parts()):
            message = f"The column {column.name!r} of type {column.type} in a table is not supported. Cast it."
            raise EtlanticError(Code.UNSUPPORTED_NAME, message)
        inserting.default_of(column, catalogue.spark._dialect)
    if definition.format == HIVE_TEXT:
        hive_text.check(definition, list(by_name.values()))
    require_storable(definition.format, [column.type for column in by_name.values()])
    if definition.format == DELTA:
        return attrs.evolve(definition, partitioned_by=[key.name for key in keys])
    reading(catalogue.spark, definition, [])
    return attrs.evolve(definition, columns=[*by_name.values(), *keys], partitioned_by=[key.name for key in keys])
