"""Every statement by its first words."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from etlantic.facade.frame import Frame
from etlantic.pyspark.statements import (
    alter,
    databases,
    delta,
    functions,
    inserts,
    listings,
    settings,
    table_facts,
    tables,
    variables,
    views,
)
from etlantic.pyspark.statements.context import Answer, Context, not_supported
from etlantic.pyspark.statements.immediate import execute_immediate
from etlantic.spark_sql.statement_text import StatementText

Statement = Callable[[StatementText, Context], Answer | Frame | None]
_SCOPES = {"": "", "TEMP": "TEMPORARY", "TEMPORARY": "TEMPORARY", "GLOBAL TEMP": "GLOBAL", "GLOBAL TEMPORARY": "GLOBAL"}


def _create(sql: StatementText, context: Context) -> None:
    replace, scope = bool(sql.take("OR REPLACE")), _SCOPES[sql.take(*filter(None, _SCOPES))]
    if sql.take("VIEW"):
        views.create_view(sql, context, replace=replace, scope=scope)
    elif not scope and (words := sql.take("TABLE", "EXTERNAL TABLE")):
        tables.create_table(sql, context, replace=replace, is_external=words != "TABLE")
    elif scope == "TEMPORARY" and sql.take("FUNCTION"):
        functions.create_function(sql, context, replace=replace)
    elif not scope and not replace and sql.take(*databases.WORDS):
        databases.create_database(sql, context)
    else:
        raise _lacked(f"CREATE {scope} {sql.word}")


def _describe_history(sql: StatementText, context: Context) -> Answer | Frame | None:
    """Unless a table is called `history`."""
    if sql.token not in ("", "."):
        return delta.describe_history(sql, context)
    sql.move_to(sql.text.upper().rindex("HISTORY", 0, sql.at))
    return listings.describe(sql, context)


# Of two that begin alike, the longer comes first.
_STATEMENTS: dict[str, Statement] = {
    "CREATE": _create,
    "ALTER VIEW": views.alter_view,
    "ALTER TABLE": alter.alter_table,
    **{f"ALTER {word}": databases.alter_database for word in databases.WORDS},
    **dict.fromkeys(("MSCK REPAIR TABLE", "REPAIR TABLE"), alter.repair_table),
    "COMMENT ON TABLE": alter.comment_on_table,
    "DROP VIEW": views.drop_view,
    "DROP TABLE": tables.drop_table,
    **{f"DROP {word}": databases.drop_database for word in databases.WORDS},
    "TRUNCATE TABLE": tables.truncate_table,
    "USE": databases.use,
    "EXECUTE IMMEDIATE": execute_immediate,
    "DECLARE": variables.declare,
    **{f"SET {word}": variables.set_variables for word in ("VAR", "VARIABLE")},
    **{
        f"DROP {word} {what}": variables.drop_variable for word in ("TEMP", "TEMPORARY") for what in ("VAR", "VARIABLE")
    },
    **{f"DROP {word} FUNCTION": functions.drop_function for word in ("TEMP", "TEMPORARY")},
    "SET CATALOG": databases.set_catalog,
    "SET TIME ZONE": settings.set_time_zone,
    "SET": settings.set_value,
    "RESET": settings.reset,
    "DELETE FROM": delta.delete,
    "UPDATE": delta.update,
    "MERGE": delta.merge,
    **dict.fromkeys(("DESCRIBE HISTORY", "DESC HISTORY"), _describe_history),
    "DESCRIBE": listings.describe,
    "DESC": listings.describe,
    "SHOW TABLES": listings.show_tables,
    "SHOW PARTITIONS": table_facts.show_partitions,
    "SHOW TBLPROPERTIES": table_facts.show_properties,
    "SHOW CREATE TABLE": table_facts.show_create_table,
    "SHOW VIEWS": listings.show_views,
    "SHOW COLUMNS": listings.show_columns,
    **{f"SHOW {word}S": listings.show_databases for word in databases.WORDS},
    **{f"SHOW CURRENT {word}": listings.show_current_database for word in databases.WORDS},
    "SHOW CATALOGS": listings.show_catalogs,
    "SHOW FUNCTIONS": listings.show_functions,
    **{f"SHOW {scope} FUNCTIONS": partial(listings.show_functions, scope=scope) for scope in ("ALL", "SYSTEM", "USER")},
    "CACHE TABLE": views.cache_table,
    "CACHE LAZY TABLE": partial(views.cache_table, is_lazy=True),
    "UNCACHE TABLE": views.uncache_table,
    "REFRESH": views.refresh,
    "CLEAR CACHE": views.clear_cache,
    "ANALYZE TABLE": views.analyze_table,
    "ANALYZE TABLES": views.analyze_tables,
}
_OTHER_VERBS = "ADD BEGIN CALL EXPLAIN GRANT LIST LOAD OPTIMIZE REPLACE RESTORE VACUUM"
_VERBS = {*(words.split()[0] for words in _STATEMENTS), *_OTHER_VERBS.split()}


def statement_at(sql: StatementText) -> Statement | None:
    """Moves past the first words of a statement, and gives what runs the rest. A query gives None."""
    if sql.word in ("WITH", "FROM") and "INSERT" in sql.text.upper():
        while sql.skip_to(["INSERT"]) and not sql.sees("INSERT INTO", "INSERT OVERWRITE"):
            sql.advance()
    start = sql.at
    if sql.take("INSERT"):
        return partial(inserts.insert, start=start)
    if sql.word not in _VERBS:
        return None
    if sql.sees("SET VAR =", "SET VAR .", "SET CATALOG =", "SET CATALOG ."):
        sql.advance()
        return settings.set_value
    if not (words := sql.take(*_STATEMENTS)):
        raise _lacked(f"{sql.advance()} {sql.word}".upper())
    return _STATEMENTS[words]


def _lacked(words: str) -> Exception:
    return not_supported(
        f"The statement {' '.join(words[:80].split())}", "Use queries, views, CREATE TABLE and INSERT."
    )
