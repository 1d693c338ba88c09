"""Spark's grammar of FROM: tables, joins, lateral views, pivots and aliases."""

from __future__ import annotations

import attrs
from sqlglot import exp

from etlantic.errors import Code
from etlantic.spark_sql import clauses as c
from etlantic.spark_sql.grammar.cursor import Cursor
from etlantic.spark_sql.steering import function_name

UNNAMED = "__auto_generated_subquery_name"
_NEVER_AN_ALIAS = {"FROM", "WHERE", "SELECT", "UNION", "INTERSECT", "EXCEPT", "MINUS", "AS"}
# Spark reserves few words. These are an alias where no clause can start.
_STARTS_A_CLAUSE = {
    *("HAVING", "WINDOW", "QUALIFY", "LIMIT", "OFFSET", "LATERAL", "PIVOT", "UNPIVOT", "TABLESAMPLE", "FOR", "WITH"),
    *("JOIN", "NATURAL", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "ON", "USING"),
}
_JOINS = {
    **{(): "inner", ("INNER",): "inner", ("CROSS",): "cross"},
    **{(side, *outer): side.lower() for side in ("LEFT", "RIGHT", "FULL") for outer in ((), ("OUTER",))},
    **{(*left, kind): kind.lower() for kind in ("SEMI", "ANTI") for left in ((), ("LEFT",))},
}


def sees_alias(cursor: Cursor) -> bool:
    if not cursor.sees_name() or cursor.peek() in _NEVER_AN_ALIAS or cursor.peek(1) == "NEAREST":
        return False
    return cursor.peek() not in _STARTS_A_CLAUSE or cursor.peek(1) in ("", ",", ")", "FROM")


def _alias_name(cursor: Cursor) -> str | None:
    if cursor.peek(1) != "(" and cursor.take("AS"):
        return cursor.name()
    return cursor.name() if sees_alias(cursor) else None


def aliased_expression(cursor: Cursor) -> c.Expression:
    value, name = cursor.expression(), _alias_name(cursor)
    return value if name is None else attrs.evolve(value, names=[name])


def table_alias(cursor: Cursor) -> list[c.Step]:
    at = cursor.at
    if (name := _alias_name(cursor)) is None:
        return []
    return [c.Alias(at, name, cursor.bracketed(cursor.name) if cursor.sees("(") else ())]


def read_from(cursor: Cursor) -> c.Rows:
    """Commas and joins have one precedence, and apply from left to right."""
    first = _source(cursor)
    steps: list[c.Step] = []
    while True:
        at = cursor.at
        if cursor.take(","):
            is_lateral = cursor.take("LATERAL")
            steps.append(c.Join(at, "cross", _source(cursor), is_lateral=is_lateral))
        elif found := _lateral_view(cursor) or read_extension(cursor):
            steps += found
        else:
            return c.then(first, *steps)


def read_extension(cursor: Cursor) -> list[c.Step]:
    """A join, a pivot or an unpivot, if one follows."""
    at = cursor.at
    if cursor.take("PIVOT"):
        return [_pivot(cursor, at), *table_alias(cursor)]
    if cursor.take("UNPIVOT"):
        return [_unpivot(cursor, at), *table_alias(cursor)]
    is_natural = cursor.take("NATURAL")
    kind = next((kind for words, kind in _JOINS.items() if cursor.take(*words, "JOIN")), None)
    if kind is None:
        if is_natural:
            raise cursor.unexpected("JOIN")
        return []
    is_lateral = cursor.take("LATERAL")
    join = c.Join(at, kind, _source(cursor), is_natural=is_natural, is_lateral=is_lateral)
    if not (is_natural or is_lateral) and (cursor.take("EXACT", "NEAREST") or cursor.take("APPROX", "NEAREST")):
        count = 1 if cursor.sees("BY") else int(read_number(cursor))
        cursor.expect("BY")
        return [c.NearestJoin(at, kind, join.right, count, cursor.name().lower(), cursor.expression())]
    if not is_natural and cursor.take("ON"):
        return [attrs.evolve(join, on=cursor.expression())]
    if not is_natural and cursor.take("USING"):
        return [attrs.evolve(join, using=cursor.bracketed(cursor.name))]
    return [join]


def _source(cursor: Cursor) -> c.Rows:
    at = cursor.at
    cursor.take("LATERAL")
    if query := cursor.nested_query():
        return c.then(query, *read_sample(cursor), *(table_alias(cursor) or [c.Alias(at, UNNAMED)]))
    if cursor.take("("):
        rows = read_from(cursor)
        cursor.expect(")")
    elif cursor.sees("VALUES") and cursor.peek(1) not in ("", ",", ")", ".", "WHERE"):
        return read_values(cursor)
    elif cursor.peek(1) == "(" and cursor.sees_name():
        is_unnest = cursor.sees("UNNEST")
        rows = c.TableFunction(at, cursor.call(), is_unnest and cursor.take("WITH", "ORDINALITY"))
    else:
        rows = c.Table(at, cursor.dotted_name())
        if cursor.peek(1) == "AS" and cursor.peek(2) == "OF":
            advice = "Read a Delta table with the option versionAsOf or timestampAsOf."
            raise cursor.error(Code.UNSUPPORTED_NAME, f"{cursor.peek()} AS OF is not supported. {advice}")
    return c.then(rows, *read_sample(cursor), *table_alias(cursor))


def read_values(cursor: Cursor) -> c.Rows:
    at = cursor.at
    cursor.expect("VALUES")
    rows = [[c.Expression(row.at, cell) for cell in _cells(row.tree)] for row in cursor.listed(cursor.expression)]
    return c.then(c.Values(at, rows), *table_alias(cursor))


def _cells(row: exp.Expr) -> list[exp.Expr]:
    row = row.unnest() if isinstance(row, exp.Paren) else row
    return row.expressions if isinstance(row, exp.Tuple) or function_name(row) == "struct" else [row]


def read_sample(cursor: Cursor) -> list[c.Step]:
    at = cursor.at
    if not cursor.take("TABLESAMPLE", "("):
        return []
    if cursor.take("BUCKET"):
        part = read_number(cursor)
        cursor.expect("OUT", "OF")
        percent = 100 * part / (read_number(cursor) or 1)
    elif cursor.peek(1) == "PERCENT":
        percent = read_number(cursor)
        cursor.expect("PERCENT")
    else:
        count = cursor.expression()
        cursor.expect("ROWS", ")")
        return [c.Limit(at, count, None)]
    cursor.expect(")")
    seed = None
    if cursor.take("REPEATABLE", "("):
        seed = int(read_number(cursor))
        cursor.expect(")")
    return [c.Sample(at, percent, seed)]


def read_number(cursor: Cursor) -> float:
    word = cursor.peek()
    if not (word.isascii() and word.replace(".", "", 1).isdigit() and len(word) < 16):
        raise cursor.unexpected("a number")
    cursor.expect(word)
    return float(word)


def _lateral_view(cursor: Cursor) -> list[c.Step]:
    at = cursor.at
    if not cursor.take("LATERAL", "VIEW"):
        return []
    is_outer, call = cursor.take("OUTER"), cursor.call()
    name = cursor.name() if sees_alias(cursor) else UNNAMED
    columns = cursor.listed(cursor.name) if cursor.take("AS") or sees_alias(cursor) else ()
    return [c.LateralView(at, call, is_outer, c.Alias(at, name, columns))]


def _column(cursor: Cursor) -> c.Expression:
    at = cursor.at
    first, *rest = (exp.to_identifier(part, quoted=True) for part in cursor.dotted_name())
    column = exp.Column(this=first)
    return c.Expression(at, exp.Dot.build([column, *rest]) if rest else column)


def _pivot(cursor: Cursor, at: int) -> c.Pivot:
    cursor.expect("(")
    measures = cursor.listed(lambda: aliased_expression(cursor))
    cursor.expect("FOR")
    by = cursor.one_or_bracketed(lambda: _column(cursor))
    cursor.expect("IN")
    categories = cursor.bracketed(lambda: aliased_expression(cursor))
    cursor.expect(")")
    return c.Pivot(at, measures, by, categories)


def _unpivot(cursor: Cursor, at: int) -> c.Unpivot:
    keeps_nulls = not cursor.take("EXCLUDE", "NULLS") and cursor.take("INCLUDE", "NULLS")
    cursor.expect("(")
    values = cursor.one_or_bracketed(cursor.name)
    cursor.expect("FOR")
    name = cursor.name()
    cursor.expect("IN")
    groups = cursor.bracketed(lambda: (cursor.one_or_bracketed(lambda: _column(cursor)), _alias_name(cursor)))
    cursor.expect(")")
    return c.Unpivot(at, values, name, groups, keeps_nulls)
