"""CREATE TABLE, TRUNCATE TABLE and DROP TABLE."""

from __future__ import annotations

import re
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.facade.io_options import default_format
from etlantic.pyspark.delta_lake.table import DeltaTable
from etlantic.pyspark.statements import clauses
from etlantic.pyspark.statements.context import Context, not_supported
from etlantic.pyspark.warehouse import creating, hive_text, inserting, partitions
from etlantic.pyspark.warehouse.definitions import HIVE_TEXT, TableColumn, TableDefinition
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.spark_sql.statement_text import StatementText
from etlantic.types import model as t
from etlantic.types.parsing import parse_type

_COLUMN_CLAUSES = ("NOT", "DEFAULT", "COMMENT")
_CONSTRAINTS = ("GENERATED", "CONSTRAINT", "CHECK", "PRIMARY", "UNIQUE", "REFERENCES")


def create_table(sql: StatementText, context: Context, *, replace: bool, is_external: bool) -> None:
    if_absent, parts = sql.take("IF NOT EXISTS"), sql.dotted_name()
    if sql.take("LIKE"):
        definition = _like(sql, context)
    else:
        definition = TableDefinition(columns=_column_list(sql), format=default_format(context.conf))
    definition = with_clauses(sql, definition)
    text = sql.rest() if sql.take("AS") or sql.word in clauses.QUERY_STARTS else None
    sql.end()
    if text is not None and definition.columns:
        raise EtlanticError(Code.BAD_ARGUMENT, "A new table takes either a list of columns or AS and a query.")
    if is_external and definition.location is None and "path" not in map(str.lower, definition.options):
        raise EtlanticError(Code.BAD_ARGUMENT, "An EXTERNAL table needs a LOCATION. Give one.")
    rows, if_present = None if text is None else context.query(text), "overwrite" if replace else "error"
    creating.create(context.catalogue, parts, definition, rows, if_present="ignore" if if_absent else if_present)


def _like(sql: StatementText, context: Context) -> TableDefinition:
    parts = sql.dotted_name()
    if not isinstance(model := context.catalogue.entry(parts), StoredTable):
        return TableDefinition(columns=creating.columns_of(context.catalogue.read(parts)))
    layout = ("columns", "format", "is_hive", "options", "partitioned_by", "bucket_count", "bucketed_by", "sorted_by")
    return TableDefinition(**{name: getattr(model.definition, name) for name in layout})


def _column_list(sql: StatementText) -> list[TableColumn]:
    if sql.token != "(" or sql.sees("( SELECT", "( WITH", "( ("):
        return []
    return sql.listed(lambda: column_definition(sql.identifier(), sql))


def column_definition(name: str, sql: StatementText) -> TableColumn:
    stops = (",", *_COLUMN_CLAUSES, *_CONSTRAINTS)
    spelled = re.sub(r"(?i)\s+COLLATE\s+UTF8_BINARY\b", "", sql.skip_to(stops, in_type=True))
    if sized := re.fullmatch(r"(?i)(varchar|char|character)\s*\(\s*([0-9]{1,9})\s*\)", spelled):
        column = TableColumn(name, t.String, max_length=int(sized[2]), is_padded=sized[1].lower() != "varchar")
    elif re.search(r"(?i)\b(var)?char(acter)?\s*\(", spelled):
        raise not_supported("CHAR or VARCHAR inside another type", "Use STRING.")
    else:
        column = TableColumn(name, parse_type(spelled))
    while clause := sql.take("NOT NULL", "DEFAULT", "COMMENT"):
        if clause == "NOT NULL":
            column = attrs.evolve(column, nullable=False)
        elif clause == "DEFAULT":
            column = attrs.evolve(column, default=sql.skip_to(stops))
        else:
            column = attrs.evolve(column, comment=sql.string())
    if sql.word in _CONSTRAINTS:
        raise not_supported(f"A column with {sql.word}", "Leave it out, and check the rows before you insert them.")
    return column


def with_clauses(sql: StatementText, definition: TableDefinition) -> TableDefinition:
    columns = list(definition.columns)

    def partition_column() -> str:
        name = sql.identifier()
        if sql.token == "(":
            raise not_supported(f"Partitioning by {name}(...)", "Partition by a column.")
        if sql.token not in (",", ")"):
            columns.append(column_definition(name, sql))
        return name

    def sort_column() -> str:
        name = sql.identifier()
        sql.take("ASC")
        return name

    given: dict[str, Any] = {}
    while True:
        if clause := sql.take("USING", "STORED AS"):
            given |= {"format": ".".join(sql.dotted_name()), "is_hive": clause == "STORED AS"}
        elif sql.take("PARTITIONED BY"):
            given["partitioned_by"] = sql.listed(partition_column)
        elif sql.take("CLUSTERED BY"):
            given["bucketed_by"] = sql.listed(sql.identifier)
            given["sorted_by"] = sql.listed(sort_column) if sql.take("SORTED BY") else []
            if not (sql.expect("INTO") and re.fullmatch("[1-9][0-9]{0,5}", sql.token)):
                raise sql.error("The number of buckets is expected.")
            given["bucket_count"] = int(sql.advance())
            sql.expect("BUCKETS")
        elif clause := sql.take("TBLPROPERTIES", "OPTIONS"):
            given["options" if clause == "OPTIONS" else "properties"] = clauses.properties(sql)
        elif clause := sql.take("LOCATION", "COMMENT"):
            given[clause.lower()] = sql.string()
        elif sql.take("ROW FORMAT DELIMITED"):
            given = {"format": HIVE_TEXT, "is_hive": True, **given, "options": _delimiters(sql)}
        elif refused := sql.take("CLUSTER BY", "ROW FORMAT", "SKEWED BY", "STORED BY"):
            raise not_supported(f"CREATE TABLE with {refused}", "Write USING parquet, or USING csv with OPTIONS.")
        else:
            return attrs.evolve(definition, columns=columns, **given)


def _delimiters(sql: StatementText) -> dict[str, str]:
    options = {hive_text.DELIMITER: sql.string()} if sql.take("FIELDS TERMINATED BY") else {}
    if sql.word in ("ESCAPED", "COLLECTION", "MAP") or (sql.take("LINES TERMINATED BY") and sql.string() != "\n"):
        raise not_supported("This ROW FORMAT", "Give only the delimiter of fields, or write USING csv.")
    return options | ({hive_text.NULL: sql.string()} if sql.take("NULL DEFINED AS") else {})


def create_view_of_files(sql: StatementText, context: Context) -> Frame:
    """What follows the name in CREATE TEMPORARY VIEW ... USING."""
    definition = with_clauses(sql, TableDefinition(columns=_column_list(sql)))
    sql.end()
    reader = context.catalogue.spark.read.format(definition.format).options(**definition.options)
    columns = ", ".join(f"{t.quote_name(column.name)} {column.type}" for column in definition.columns)
    return reader.load(schema=columns or None)  # type: ignore[no-any-return]


def truncate_table(sql: StatementText, context: Context) -> None:
    parts, values, catalogue = sql.dotted_name(), clauses.partition_values(sql), context.catalogue
    sql.end()
    with catalogue.metastore.changing():
        table = catalogue.table(parts)
        if table.is_delta:
            if values:
                partitions.require_partitioned(table)
            DeltaTable(catalogue.spark, table).delete()
            return
        fixed = inserting.fixed_values(table, values, context.dialect)
        partitions.truncate(table, inserting.spec_of(table, fixed, catalogue.spark))


def drop_table(sql: StatementText, context: Context) -> None:
    if_present, parts, catalogue = sql.take("IF EXISTS"), sql.dotted_name(), context.catalogue
    sql.take("PURGE")
    sql.end()
    # As in Spark, it drops a view too.
    if home := catalogue.own_home(parts, required=not if_present):
        catalogue.remove(home, parts[-1])
