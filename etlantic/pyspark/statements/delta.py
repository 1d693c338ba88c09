"""DELETE, UPDATE, MERGE and DESCRIBE HISTORY, which only Delta tables have."""

from __future__ import annotations

from etlantic.facade.frame import Frame
from etlantic.pyspark.delta_lake import clauses
from etlantic.pyspark.delta_lake.clauses import Clause
from etlantic.pyspark.delta_lake.table import DeltaMergeBuilder, DeltaTable
from etlantic.pyspark.statements.context import Answer, Context, not_supported
from etlantic.pyspark.warehouse.stored_tables import StoredTable
from etlantic.spark_sql.statement_text import StatementText
from etlantic.types.model import quote_name

_AFFECTED = "num_affected_rows bigint"
_GROUPS = {
    "WHEN MATCHED": clauses.MATCHED,
    "WHEN NOT MATCHED BY SOURCE": clauses.NOT_MATCHED_BY_SOURCE,
    "WHEN NOT MATCHED BY TARGET": clauses.NOT_MATCHED,
    "WHEN NOT MATCHED": clauses.NOT_MATCHED,
}
_ACTIONS = ("THEN DELETE", "THEN UPDATE SET", "THEN INSERT")


def _table(sql: StatementText, context: Context, statement: str) -> DeltaTable:
    found = context.catalogue.find(parts := sql.dotted_name())
    if not (isinstance(found, StoredTable) and found.is_delta):
        raise not_supported(f"The statement {statement} on anything but a Delta table", "Create one USING delta.")
    return DeltaTable(context.catalogue.spark, found, _alias(sql, "SET", "WHERE", "USING", "LIMIT") or parts[-1])


def _alias(sql: StatementText, *followers: str) -> str | None:
    return sql.identifier() if sql.take("AS") or sql.word not in ("", ";", *followers) else None


def _expression(sql: StatementText, *ends: str) -> str:
    """Up to the first of these phrases that is outside all brackets."""
    start = sql.at
    while True:
        sql.skip_to([end.split()[0] for end in ends])
        if sql.word not in ("WHEN", "THEN") or sql.sees(*ends):
            return sql.text[start : sql.at]
        sql.advance()


def _column(sql: StatementText) -> str:
    return ".".join(map(quote_name, sql.dotted_name()))


def _assignments(sql: StatementText, *ends: str) -> dict[str, str]:
    def assignment() -> tuple[str, str]:
        name = _column(sql)
        sql.expect("=")
        return name, _expression(sql, ",", *ends)

    if len(found := dict(pairs := sql.separated(assignment))) < len(pairs):
        raise sql.error("A column is set twice.")
    return found


def _condition(sql: StatementText) -> str | None:
    condition = _expression(sql, ";") if sql.take("WHERE") else None
    sql.end()
    return condition


def delete(sql: StatementText, context: Context) -> Answer:
    table = _table(sql, context, "DELETE")
    return _AFFECTED, [(table._delete(_condition(sql))["Deleted"],)]


def update(sql: StatementText, context: Context) -> Answer:
    table = _table(sql, context, "UPDATE")
    sql.expect("SET")
    values = _assignments(sql, "WHERE")
    return _AFFECTED, [(table._apply("UPDATE", Clause("Updated", _condition(sql), values))["Updated"],)]


def merge(sql: StatementText, context: Context) -> Frame:
    evolves = bool(sql.take("WITH SCHEMA EVOLUTION"))
    sql.expect("INTO")
    table = _table(sql, context, "MERGE")
    sql.expect("USING")
    name = None
    if sql.take("("):
        source = context.query(sql.skip_to([";"]))
        sql.expect(")")
    else:
        source, name = (
            context.query(f"SELECT * FROM {'.'.join(map(quote_name, parts := sql.dotted_name()))}"),
            parts[-1],
        )
    source = source.alias(name) if (name := _alias(sql, "ON") or name) else source
    sql.expect("ON")
    on, found = _expression(sql, *_GROUPS), []
    while words := sql.take(*_GROUPS):
        found.append((_GROUPS[words], _clause(sql, _GROUPS[words])))
    sql.end()
    return DeltaMergeBuilder(table, source, on, found, evolves).execute()


def _clause(sql: StatementText, group: str) -> Clause:
    condition = _expression(sql, *_ACTIONS) if sql.take("AND") else None
    action = sql.expect(*(_ACTIONS[2:] if group == clauses.NOT_MATCHED else _ACTIONS[:2]))
    if action == "THEN DELETE":
        return Clause("Deleted", condition)
    effect = "Inserted" if action == "THEN INSERT" else "Updated"
    if group != clauses.NOT_MATCHED_BY_SOURCE and sql.take("*"):
        return Clause(effect, condition)
    if effect == "Updated":
        return Clause(effect, condition, _assignments(sql, *_GROUPS))
    names = sql.listed(lambda: _column(sql))
    sql.expect("VALUES")
    if len(values := sql.listed(lambda: _expression(sql, ","))) != len({*names}):
        raise sql.error("One value is expected for each column.")
    return Clause(effect, condition, dict(zip(names, values, strict=True)))


def describe_history(sql: StatementText, context: Context) -> Frame:
    table = _table(sql, context, "DESCRIBE HISTORY")
    limit = int(sql.advance()) if sql.take("LIMIT") and sql.token.isdecimal() else None
    sql.end()
    return table.history(limit)
