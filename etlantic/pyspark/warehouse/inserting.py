"""Puts a frame's rows into a table, with Spark's defaults, store-assignment casts and partitions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any

from etlantic import functions as F
from etlantic.analysis import relations
from etlantic.analysis import syntax as s
from etlantic.analysis.assignment import is_assignable
from etlantic.analysis.dialect import ENFORCE_NOT_NULL, Dialect
from etlantic.analysis.field_order import in_shape, same_field_names
from etlantic.analysis.scope import Scope
from etlantic.catalog.registry import call, cast
from etlantic.catalog.terms import fail_if, null
from etlantic.errors import Code, EtlanticError, suggest, within
from etlantic.facade.column import Column, unwrapped
from etlantic.facade.file_writing import is_dynamic
from etlantic.facade.frame import Frame
from etlantic.facade.io_options import option_named
from etlantic.facade.sql_text import sql_column
from etlantic.ir import relations as r
from etlantic.ir.expressions import AGGREGATES, VOLATILE, WINDOWS, Expr
from etlantic.ir.schema import Field, Schema
from etlantic.pyspark.warehouse import folders, hive_text, partitions
from etlantic.pyspark.warehouse.definitions import HIVE_TEXT, Partition, TableColumn, require_distinct_names
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.types import model as t

# The partition columns that a statement gives one value.
Fixed = Mapping[TableColumn, Expr]
Options = Mapping[str, str]


def overwrite_mode(table: StoredTable, spark: Any) -> str:
    """A Hive table keeps its other partitions whatever the setting says."""
    chosen = {option_named(key): text for key, text in table.definition.options.items()}
    keeps_others = table.definition.is_hive or is_dynamic(chosen, spark.conf)
    return "dynamic" if keeps_others else "static"


def insert(
    table: StoredTable,
    rows: Frame,
    names: Sequence[str] | None = None,
    fixed: Fixed | None = None,
    *,
    overwrite: str | None = None,
    by_name: bool = False,
    options: Options | None = None,
) -> None:
    """Adds `rows`, whose columns are those `names`, or without names all that are not `fixed`.

    An `overwrite` that is "static" removes every row that has the fixed values, and one that is "dynamic" the
    partitions that get new rows. With `by_name`, struct fields too are matched by their names.
    """
    stored, keys = as_stored(table, rows, names, fixed, by_name=by_name), table.definition.partitioned_by
    if table.is_delta:
        _insert_into_delta(table, stored, fixed or {}, overwrite, options or {})
        return
    spec = spec_of(table, fixed or {}, rows.sparkSession)
    is_one_partition = bool(keys) and len(spec) == len(keys)
    replaces_all = overwrite is not None and not spec and (overwrite == "static" or not keys)
    is_cleared = overwrite == "static" or (overwrite is not None and is_one_partition)
    stale = partitions.matching(table, spec) if is_cleared and not replaces_all else set()
    if stale and not is_one_partition:
        folders.local(table.location)
    written = _write(table, stored, overwrite and ("static" if replaces_all else "dynamic"), options or {})
    partitions.record(table, written if replaces_all else table.definition.partitions | written)
    # The new rows are in place before any old partition goes.
    partitions.drop(table, stale - written, with_files=True)
    if is_one_partition:
        partitions.add(table, partitions.named(table, spec))


def _insert_into_delta(table: StoredTable, rows: Frame, fixed: Fixed, overwrite: str | None, options: Options) -> None:
    from etlantic.pyspark.delta_lake.writing import DeltaWrite

    same = [F.col(t.quote_name(key.name)).eqNullSafe(Column(s.Resolved(value, ""))) for key, value in fixed.items()]
    is_fixed = same and (overwrite == "static" or len(same) == len(table.definition.partitioned_by))
    mode, options = "overwrite" if overwrite else "append", {**options, "partitionoverwritemode": overwrite or "static"}
    DeltaWrite(rows.sparkSession, rows, mode, (), options, reduce(and_, same) if is_fixed else None).to(table.location)


def fill(table: StoredTable, rows: Frame) -> None:
    """Writes a new table's first rows. An external one's folder keeps other partitions if the mode is dynamic."""
    mode = overwrite_mode(table, rows.sparkSession) if table.is_external else "static"
    _write(table, as_stored(table, rows, rows.columns), mode, {})
    if keys := table.definition.partitioned_by:
        partitions.record(table, folders.partitions_in(table.location, keys))


def _write(table: StoredTable, rows: Frame, overwrite: str | None, options: Options) -> set[Partition]:
    definition = table.definition
    rows = rows.orderBy(*map(t.quote_name, definition.sorted_by)) if definition.sorted_by else rows
    rows = hive_text.as_lines(rows, definition) if definition.format == HIVE_TEXT else rows
    format, own = definition.storage
    writer = rows.write.format(format).options(**own).options(**options)
    mode = "overwrite" if overwrite else "append"
    return writer._files().to(table.location, mode, definition.partitioned_by, is_dynamic=overwrite == "dynamic")


def as_stored(
    table: StoredTable, rows: Frame, names: Sequence[str] | None, fixed: Fixed | None = None, *, by_name: bool = False
) -> Frame:
    """`rows` with the table's columns."""
    fixed, given, dialect = fixed or {}, rows._relation.schema, rows._dialect
    dialect.check("insert")
    targets = targets_of(table, names, fixed)
    if len(targets) != len(given) or not fixed.keys().isdisjoint(targets):
        raise EtlanticError(
            Code.WRONG_TYPE,
            f"The table {table.name!r} takes {len(set(targets) - fixed.keys())} columns here, and the query gives "
            f"{len(given)}. Give one for each, or list the columns after the table's name.",
        )
    values: dict[TableColumn, Expr] = {column: field.ref for column, field in zip(targets, given, strict=True)}
    if by_name:
        values = {column: _by_name(column, value, dialect) for column, value in values.items()}
    columns = []
    for column in table.definition.columns:
        with within(column.name):
            value = _assigned(column, fixed.get(column) or values.get(column) or default_of(column, dialect))
            value = _checked(column, value, Scope(rows._relation, dialect))
        columns.append((Field.of(column.name, value), value))
    return rows._with(relations.project(rows._relation, columns))


def with_limits(table: StoredTable, rows: Frame) -> Frame:
    """`rows`, whichever columns they have, held to the table's greatest lengths and with its defaults."""
    known, scope = (
        {column.name.lower(): column for column in table.definition.columns},
        Scope(rows._relation, rows._dialect),
    )
    values: list[tuple[str, Expr]] = []
    for field in rows._relation.schema:
        column = known.pop(field.name.lower(), None)
        values.append(
            (field.name, _checked(column, field.ref, scope) if column and field.type is t.String else field.ref)
        )
    values += [(column.name, default_of(column, rows._dialect)) for column in known.values() if column.default]
    return rows._with(relations.project(rows._relation, [(Field.of(name, value), value) for name, value in values]))


def targets_of(table: StoredTable, names: Sequence[str] | None, fixed: Fixed) -> list[TableColumn]:
    if names is not None:
        return columns_named(table, names)
    return [column for column in table.definition.columns if column not in fixed]


def spec_of(table: StoredTable, fixed: Fixed, spark: Any) -> partitions.Spec:
    """The `fixed` values as their folders spell them. A folder's name does not tell empty text from null."""
    texts = (Column(s.Resolved(cast(value, t.String), "")) for value in fixed.values())
    row = spark.range(1).select(*texts).first() if fixed else ()
    keys = table.definition.partition_columns
    return {keys.index(column): text or None for column, text in zip(fixed, row, strict=True)}


def fixed_values(table: StoredTable, partition: Sequence[tuple[str, str | None]], dialect: Dialect) -> Fixed:
    """The values in a PARTITION clause. Spark reads each as text, and so converts it as a cast would."""
    columns = columns_named(table, [name for name, _ in partition])
    if stray := [column for column in columns if column not in table.definition.partition_columns]:
        raise EtlanticError(Code.BAD_ARGUMENT, f"The table {table.name!r} is not partitioned by {stray[0].name!r}.")
    return {
        column: cast(cast(_constant(text, dialect), t.String), column.type)
        for column, (_, text) in zip(columns, partition, strict=True)
        if text is not None
    }


def default_of(column: TableColumn, dialect: Dialect) -> Expr:
    return null(column.type) if column.default is None else _assigned(column, _constant(column.default, dialect))


def _constant(text: str, dialect: Dialect) -> Expr:
    value = Scope(r.Source(Schema(), ""), dialect).bind(unwrapped(sql_column(text)))
    if value.traits & (AGGREGATES | WINDOWS | VOLATILE):
        raise EtlanticError(Code.MISPLACED, "A default, or the value of a partition, is a constant. Write one.")
    return value


def columns_named(table: StoredTable, names: Sequence[str]) -> list[TableColumn]:
    require_distinct_names(names)
    by_name = {column.name.lower(): column for column in table.definition.columns}
    if absent := [name for name in names if name.lower() not in by_name]:
        message = f"The table {table.name!r} has no column {absent[0][:200]!r}. {suggest(absent[0], by_name)}"
        raise EtlanticError(Code.UNKNOWN_COLUMN, message)
    return [by_name[name.lower()] for name in names]


def _by_name(column: TableColumn, value: Expr, dialect: Dialect) -> Expr:
    value = in_shape(value, column.type, dialect, allow_missing=False)
    if not same_field_names(value.type, column.type):
        raise EtlanticError(Code.WRONG_TYPE, f"The column {column.name!r} is {column.type}. Give it those fields.")
    return value


def _assigned(column: TableColumn, value: Expr) -> Expr:
    name, kind = column.name, column.type
    if not is_assignable(value.type, kind):
        raise EtlanticError(Code.WRONG_TYPE, f"The column {name!r} is {kind}, and cannot take {value.type}. Cast it.")
    return cast(value, kind)


def _checked(column: TableColumn, value: Expr, scope: Scope) -> Expr:
    """Holds a value to its column's NOT NULL and greatest length."""
    # Spark's own file formats let nulls into a NOT NULL column unless a setting says otherwise.
    if not column.nullable and scope.dialect.is_on(ENFORCE_NOT_NULL):
        value = fail_if(call("dtcs:is_null", value), Code.NULL_VALUE, value)
    if column.max_length is None:
        return value
    text, length = Column(s.Resolved(value, "")), column.max_length
    # Spaces past the end are cut off, and anything else there is an error.
    fitted = F.rpad(text, length, " ") if column.is_padded else F.left(text, F.lit(length))
    is_too_long, kept = (scope.bind(unwrapped(each)) for each in (F.length(F.rtrim(text)) > length, fitted))
    with within(f"at most {length} characters"):
        return fail_if(is_too_long, Code.BAD_VALUE, kept)
