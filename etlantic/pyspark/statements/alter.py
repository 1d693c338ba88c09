"""ALTER TABLE and MSCK REPAIR TABLE."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.pyspark.statements import clauses
from etlantic.pyspark.statements.context import Context, not_supported
from etlantic.pyspark.statements.tables import column_definition
from etlantic.pyspark.views import QueryView
from etlantic.pyspark.warehouse import creating, folders, inserting, partitions
from etlantic.pyspark.warehouse.definitions import Partition, TableColumn
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.spark_sql.statement_text import StatementText


def alter_table(sql: StatementText, context: Context) -> None:
    parts, catalogue = sql.dotted_name(), context.catalogue
    if alter_name_or_properties(sql, context, parts):
        return None
    with catalogue.metastore.changing():
        table = catalogue.table(parts)
        if sql.sees("PARTITION"):
            return _rename_partition(sql, context, table)
        if sql.sees("DROP COLUMN", "DROP COLUMNS", "ADD CONSTRAINT") or not (words := sql.take(*_CHANGES)):
            advice = "Tables of files have no such change. Use CREATE TABLE ... AS."
            raise not_supported(f"ALTER TABLE ... {sql.advance().upper()} {sql.word}"[:100], advice)
        return _CHANGES[words](sql, context, table)


def alter_name_or_properties(sql: StatementText, context: Context, parts: Sequence[str]) -> bool:
    """What tables and views have in common. Says whether the statement was one of these."""
    catalogue, change = context.catalogue, sql.take("RENAME TO", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES")
    if change == "RENAME TO":
        new = sql.dotted_name()
        sql.end()
        catalogue.rename(parts, new)
    elif change:
        sql.take("IF EXISTS")
        given: dict[str, str] = clauses.properties(sql)
        sql.end()
        with catalogue.metastore.changing():
            if not isinstance(entry := catalogue.entry(parts), StoredTable | QueryView):
                raise EtlanticError(Code.BAD_ARGUMENT, f"{parts[-1]!r} has no properties. Name a table.")
            if isinstance(entry, StoredTable) and entry.is_delta and any(key.startswith("delta.") for key in given):
                raise not_supported("Changing one of Delta's own properties", "Set it with `deltalake`.")
            comment, own = entry.definition.comment, entry.definition.properties
            if change == "SET TBLPROPERTIES":
                comment, own = given.pop("comment", comment), {**own, **given}
            else:
                comment, own = None if "comment" in given else comment, {k: own[k] for k in own if k not in given}
            entry.definition = attrs.evolve(entry.definition, comment=comment, properties=own)
    return bool(change)


def _with_columns(context: Context, table: StoredTable, columns: Sequence[TableColumn]) -> None:
    definition = creating.checked(context.catalogue, attrs.evolve(table.definition, columns=columns))
    if table.is_delta:
        from etlantic.pyspark.warehouse.delta_tables import declare

        operation = "ADD COLUMNS" if len(columns) > len(table.definition.columns) else "CHANGE COLUMN"
        declare(context.catalogue.spark, table.location, columns, definition.partitioned_by, operation)
    table.definition = definition


def _add_columns(sql: StatementText, context: Context, table: StoredTable) -> None:
    def column() -> TableColumn:
        return column_definition(sql.identifier(), sql)

    added = sql.listed(column) if sql.token == "(" else sql.separated(column)
    sql.end()
    if any(each.default is not None or not each.nullable for each in added):
        raise not_supported("Adding a column with DEFAULT or NOT NULL", "Add it without, and then SET DEFAULT.")
    _with_columns(context, table, [*table.definition.columns, *added])


def _alter_column(sql: StatementText, context: Context, table: StoredTable) -> None:
    sql.take("COLUMN")
    (old,) = inserting.columns_named(table, [sql.identifier()])
    if sql.take("COMMENT"):
        new = attrs.evolve(old, comment=sql.string())
    elif change := sql.take("SET DEFAULT", "DROP DEFAULT"):
        new = attrs.evolve(old, default=sql.skip_to([";"]) if change == "SET DEFAULT" else None)
    else:
        given = column_definition(old.name if sql.take("TYPE") else sql.identifier(), sql)
        if (given.name.lower(), given.type) != (old.name.lower(), old.type):
            raise not_supported("Changing the name or type of a column", "Use CREATE TABLE ... AS.")
        new = attrs.evolve(old, comment=given.comment or old.comment)
    sql.end()
    _with_columns(context, table, [new if column is old else column for column in table.definition.columns])


def _spec(sql: StatementText, context: Context, table: StoredTable) -> partitions.Spec:
    partitions.require_partitioned(table)
    if not (values := clauses.partition_values(sql)) or any(text is None for _, text in values):
        raise sql.error("PARTITION (name = value) is expected.")
    return inserting.spec_of(table, inserting.fixed_values(table, values, context.dialect), context.catalogue.spark)


def _add_partitions(sql: StatementText, context: Context, table: StoredTable) -> None:
    if_absent, added = sql.take("IF NOT EXISTS"), list[Partition]()
    while not added or sql.sees("PARTITION"):
        added.append(partition := partitions.named(table, _spec(sql, context, table)))
        usual = folders.below(table.location, *partition)
        if sql.take("LOCATION") and folders.resolved(sql.string(), table.location) != usual:
            raise not_supported("A partition with a LOCATION of its own", f"Move its files to {usual}.")
    sql.end()
    if not if_absent and not table.definition.partitions.isdisjoint(added):
        raise _exists(table)
    for partition in added:
        partitions.add(table, partition)


def _drop_partitions(sql: StatementText, context: Context, table: StoredTable) -> None:
    if_present = sql.take("IF EXISTS")
    groups = sql.separated(lambda: partitions.matching(table, _spec(sql, context, table)))
    sql.take("PURGE")
    sql.end()
    if not (if_present or all(groups)):
        raise partitions.not_found(table)
    partitions.drop(table, set().union(*groups), with_files=not table.is_external)


def _rename_partition(sql: StatementText, context: Context, table: StoredTable) -> None:
    old = partitions.named(table, _spec(sql, context, table))
    if not sql.take("RENAME TO") or table.is_external:
        raise not_supported("This change to a partition", "Drop it, and add another.")
    new, known = partitions.named(table, _spec(sql, context, table)), table.definition.partitions
    sql.end()
    if old not in known or new in known:
        raise _exists(table) if old in known else partitions.not_found(table)
    folders.move(folders.below(table.location, *old), folders.below(table.location, *new))
    partitions.record(table, known - {old} | {new})


def _exists(table: StoredTable) -> EtlanticError:
    return EtlanticError(Code.BAD_ARGUMENT, f"The table {table.name!r} has that partition already. Drop it first.")


def _recover(sql: StatementText, context: Context, table: StoredTable) -> None:
    sql.end()
    partitions.recover(table)


def _set_location(sql: StatementText, context: Context, table: StoredTable) -> None:
    location = folders.resolved(sql.string(), folders.below(table.location, ".."))
    sql.end()
    if not table.is_external or table.definition.partitions:
        raise not_supported("Moving a managed table, or one that has partitions,", "Create another over the files.")
    table.definition, table.location = attrs.evolve(table.definition, location=location), location


_CHANGES: dict[str, Callable[[StatementText, Context, StoredTable], None]] = {
    **dict.fromkeys(("ADD COLUMNS", "ADD COLUMN"), _add_columns),
    **dict.fromkeys(("ALTER", "CHANGE"), _alter_column),
    "ADD": _add_partitions,
    "DROP": _drop_partitions,
    "RECOVER PARTITIONS": _recover,
    "SET LOCATION": _set_location,
}


def repair_table(sql: StatementText, context: Context) -> None:
    parts, how = sql.dotted_name(), sql.take("ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS") or "ADD"
    sql.end()
    with context.catalogue.metastore.changing():
        table = context.catalogue.table(parts)
        partitions.recover(table, adds=not how.startswith("DROP"), drops=not how.startswith("ADD"))


def comment_on_table(sql: StatementText, context: Context) -> None:
    parts = sql.dotted_name()
    sql.expect("IS")
    comment = None if sql.take("NULL") else sql.string()
    sql.end()
    with context.catalogue.metastore.changing():
        table = context.catalogue.table(parts)
        table.definition = attrs.evolve(table.definition, comment=comment)
